-- Seeded choices, and grammars that are made of them. The sequence "dice" is the seed.
CREATE SEQUENCE dice CACHE 1000;

CREATE FUNCTION roll(bound integer) RETURNS integer LANGUAGE sql
RETURN (hashint8extended(nextval('dice'), 1) & 9223372036854775807) % bound;

CREATE FUNCTION one_of(VARIADIC choices text[]) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN choices[1 + roll(cardinality(choices))];
END $$;

CREATE FUNCTION mostly(value anyelement) RETURNS anyelement LANGUAGE sql AS
'SELECT CASE WHEN roll(10) > 0 THEN value END';

CREATE TABLE rule (symbol text PRIMARY KEY, texts text[]);

-- Adds to a symbol's rules. A rule's weight is how often it is there.
CREATE PROCEDURE rules(symbol text, VARIADIC texts text[]) LANGUAGE sql AS
'INSERT INTO rule VALUES ($1, $2) ON CONFLICT (symbol) DO UPDATE SET texts = rule.texts || excluded.texts';

-- #name stands for one of that symbol's rules. With a digit, as in #name1, it stands for the same text
-- throughout the phrase.
CREATE FUNCTION expand(phrase text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    next text;
    choices text[];
BEGIN
    LOOP
        next := substring(phrase FROM '#[a-z_]+[0-9]?');
        EXIT WHEN next IS NULL;
        SELECT texts INTO choices FROM rule WHERE symbol = btrim(next, '#0123456789');
        ASSERT FOUND, next || ' has no rules';
        IF right(next, 1) BETWEEN '0' AND '9' THEN
            phrase := replace(phrase, next, expand(one_of(VARIADIC choices)));
        ELSE
            phrase := overlay(phrase PLACING one_of(VARIADIC choices) FROM strpos(phrase, next) FOR length(next));
        END IF;
    END LOOP;
    RETURN phrase;
END $$;

-- For rules that a query makes.
CREATE VIEW new_rule AS SELECT symbol, unnest(texts) AS text FROM rule;
CREATE FUNCTION add_rule() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN CALL rules(NEW.symbol, NEW.text); RETURN NEW; END';
CREATE TRIGGER add_rule INSTEAD OF INSERT ON new_rule FOR EACH ROW EXECUTE FUNCTION add_rule();
