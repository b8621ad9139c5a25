-- Tables of random rows with a column of each kind, and random changes to them.
CREATE SEQUENCE ids;

CREATE TYPE mood AS ENUM ('sad', 'calm', 'glad');
ALTER TYPE mood ADD VALUE 'bored' BEFORE 'calm';
CREATE DOMAIN grade AS integer CHECK (VALUE >= 0);

-- Floats are quarters, so that their sums are the same in any order. The times lie around a night in
-- which some clocks went back and others forward.
-- Equal values are spelled in several ways in amount, ratio, nick, span and amounts.
CREATE VIEW new_thing AS SELECT
    nextval('ids')::integer AS id,
    mostly(roll(3) = 0) AS flag,
    mostly(roll(7) - 2)::smallint AS small,
    mostly(roll(1 + roll(300))) AS qty,
    mostly(CASE WHEN roll(200) = 0 THEN one_of('-9223372036854775808', '9223372036854775807')::bigint
                ELSE (roll(900) - 100) * 1000000007::bigint END) AS big,
    mostly(roll(30000) / 100.0 - 20)::numeric(8, 2) AS price,
    mostly(CASE WHEN roll(100) = 0 THEN one_of('NaN', 'Infinity', '-Infinity', '1e30', '1e-25')::numeric
                ELSE round(roll(12) / 2.0 - 1, 1 + roll(3)) END) AS amount,
    mostly(CASE WHEN roll(100) = 0 THEN one_of('NaN', 'Infinity', '-Infinity')::float8
                ELSE roll(20)::float8 / 4 * (roll(2) * 2 - 1) END) AS ratio,
    mostly(roll(400) / 4.0)::real AS weight,
    mostly(one_of('', 'a', 'A', 'ab', 'ä', repeat('long', 40)) || roll(1 + roll(9))) AS brand,
    mostly(one_of('7', '12', '-3', '007', ''))::varchar(10) AS code,
    mostly(one_of('x', 'x ', 'xy', ''))::char(4) AS padded,
    mostly(one_of('ann', 'Ann', 'ANN', 'bo', 'Bo', 'cy'))::citext AS nick,
    mostly(one_of('sad', 'bored', 'calm', 'glad'))::mood AS mood,
    (roll(40) * 5)::grade AS grade,
    mostly(date '2006-10-01' + roll(90)) AS day,
    mostly(CASE WHEN roll(300) = 0 THEN one_of('infinity', '-infinity')::timestamptz
                ELSE timestamptz '2006-10-27 UTC' + roll(400000) * interval '1 second' END) AS at,
    timestamp '1999-12-30' + currval('ids') * interval '61 seconds' AS logged,
    mostly(timestamp '2006-10-28 23:00' + roll(300) * interval '1 minute') AS wall,
    mostly(one_of('1 day', '24 hours', '30 days', '1 mon', '-1 hour', '0'))::interval AS span,
    mostly(md5(roll(500)::text))::uuid AS token,
    mostly((ARRAY[mostly('t' || roll(4)), 't' || roll(8), 't' || roll(60), 't0'])[1:roll(5)]) AS tags,
    mostly((ARRAY[roll(5), roll(5), mostly(roll(200))])[1:roll(4)]) AS sizes,
    mostly((ARRAY[round(roll(3), roll(3)), round(roll(9), roll(2))])[1:roll(3)]) AS amounts,
    mostly((ARRAY[roll(4), roll(30) - 3, roll(3) * 5000000000])[1:roll(4)])::bitmap AS members,
    roll(1000) AS other,
    'unindexed' AS note
FROM (SELECT generate_series(1, 1000000000)) AS endless;

CREATE VIEW thing_column AS
SELECT attname::text AS name, format_type(atttypid, NULL) AS type, attnum AS position
FROM pg_attribute WHERE attrelid = 'new_thing'::regclass;

CREATE FUNCTION thing_columns() RETURNS text LANGUAGE sql
RETURN (SELECT string_agg(name, ', ' ORDER BY position) FROM thing_column);

CREATE PROCEDURE add_things(target text, count integer) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('INSERT INTO %s (%s) TABLE new_thing LIMIT %s', target, thing_columns(), count);
END $$;

CREATE PROCEDURE index_things(target text, tail text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('CREATE INDEX %s_index ON %1$s USING bitmap (%s) %s', target,
                   replace(thing_columns(), 'other, note', '(other % 10)'), tail);
END $$;

-- Inserts, updates (HOT ones too) and deletes, of which one in four is rolled back.
CREATE PROCEDURE churn(target text, changes integer) LANGUAGE plpgsql AS $$
DECLARE some_rows text;
BEGIN
    FOR i IN 1..changes LOOP
        some_rows := one_of('id % 23 = ' || roll(23), 'id / 60 = ' || roll(currval('ids')::integer / 60),
                            'grade = ' || roll(40) * 5);
        BEGIN
            CASE roll(6)
                WHEN 0, 1 THEN CALL add_things(target, 1 + roll(120));
                WHEN 2 THEN EXECUTE format('DELETE FROM %s WHERE %s', target, some_rows);
                WHEN 3 THEN EXECUTE format('UPDATE %s SET note = %L WHERE %s', target, i, some_rows);
                ELSE EXECUTE format('UPDATE %s SET %s = (SELECT %2$s FROM new_thing LIMIT 1) WHERE %s', target,
                                    one_of('small', 'qty', 'brand', 'nick', 'amount', 'tags', 'members', 'other'),
                                    some_rows);
            END CASE;
            IF roll(4) = 0 THEN RAISE 'rolled back'; END IF;
        EXCEPTION WHEN raise_exception THEN
        END;
    END LOOP;
END $$;

-- The layouts of the table "things"

CREATE PROCEDURE make_plain(count integer, options text) LANGUAGE plpgsql AS $$
BEGIN
    CREATE TABLE things (LIKE new_thing) WITH (fillfactor = 90, autovacuum_enabled = off);
    CALL add_things('things', count);
    CALL index_things('things', format('WITH (%s)', options));
END $$;

-- One partition has its columns in another order, one a partial index, and one no index. The default
-- partition has partitions itself, and a default among them.
CREATE PROCEDURE make_parted(count integer, options text) LANGUAGE plpgsql AS $$
BEGIN
    CREATE TABLE things (LIKE new_thing) PARTITION BY LIST (small);
    CREATE TABLE plain PARTITION OF things FOR VALUES IN (0, 1) WITH (autovacuum_enabled = off);
    CREATE TABLE partial PARTITION OF things FOR VALUES IN (2) WITH (autovacuum_enabled = off);
    CREATE TABLE bare PARTITION OF things FOR VALUES IN (3) WITH (autovacuum_enabled = off);
    CREATE TABLE rest PARTITION OF things DEFAULT PARTITION BY RANGE (day);
    CREATE TABLE autumn PARTITION OF rest FOR VALUES FROM (MINVALUE) TO ('2006-11-05') WITH (autovacuum_enabled = off);
    EXECUTE (SELECT format('CREATE TABLE reversed (%s) WITH (autovacuum_enabled = off)',
                           string_agg(attname || ' ' || format_type(atttypid, atttypmod), ', ' ORDER BY attnum DESC))
             FROM pg_attribute WHERE attrelid = 'new_thing'::regclass);
    ALTER TABLE rest ATTACH PARTITION reversed DEFAULT;
    CALL add_things('things', count);
    CALL index_things('plain', '');
    CALL index_things('rest', format('WITH (%s)', options));
    CALL index_things('partial', 'WHERE flag');
END $$;

-- Adds constraints that the rows of an older snapshot break.
CREATE PROCEDURE constrain_things() LANGUAGE plpgsql AS $$
BEGIN
    UPDATE things SET qty = coalesce(qty, 0), price = coalesce(price, 0), brand = coalesce(brand, 'a0'),
                      flag = coalesce(flag, true)
    WHERE num_nulls(qty, price, brand, flag) > 0;
    DELETE FROM things WHERE qty > 150 OR small = 0;
    ALTER TABLE things ALTER qty SET NOT NULL, ALTER price SET NOT NULL, ALTER brand SET NOT NULL,
                       ALTER flag SET NOT NULL, ADD CHECK (qty <= 150), ADD CHECK (small <> 0);
    IF to_regclass('plain') IS NOT NULL THEN
        ALTER TABLE things DETACH PARTITION plain;
        ALTER TABLE things ATTACH PARTITION plain FOR VALUES IN (1);
        ALTER TABLE things DETACH PARTITION bare;
    END IF;
END $$;
