-- Every kind of type, by itself and as an array's element, in scans and under aggregates.
\set ECHO none
\i sql/include/index_helpers.sql
\set ECHO all

CREATE TYPE mood AS ENUM ('sad', 'glad');
ALTER TYPE mood ADD VALUE 'calm' BEFORE 'glad';
CREATE TYPE pair AS (number numeric, word text);
CREATE TYPE float_range AS RANGE (subtype = float8);
CREATE DOMAIN positive AS integer CHECK (VALUE > 0);
CREATE DOMAIN small_positive AS positive CHECK (VALUE < 100);
CREATE DOMAIN email AS citext;
CREATE DOMAIN label AS varchar(5);

-- Each query runs once for every row of the table, with that row's value as "x".
CREATE FUNCTION each_value(query text) RETURNS text LANGUAGE sql
RETURN format('SELECT x.id, ARRAY(%s) FROM sample AS x', query);

CREATE FUNCTION check_type(type text, literals text[], OUT wrong text[], OUT not_scanned text[], OUT declined text[])
LANGUAGE plpgsql AS $$
DECLARE
    conditions text[] := ARRAY['v = x.v', 'v < x.v', 'v <= x.v', 'v > x.v', 'x.v <= v', 'v = ANY (x.list)',
                               'list @> x.list', 'list && x.list', 'list <@ x.list', 'list IS NULL'];
    queries text[] := ARRAY[
        'SELECT count(*), min(id), count(v), count(DISTINCT v) FROM sample GROUP BY ROLLUP (v)',
        'SELECT v::text, count(*) FROM sample GROUP BY 1',
        'SELECT count(*), bitmap_agg(id) FROM sample GROUP BY unnest(list)'];
    condition text;
    query text;
    found record;
BEGIN
    EXECUTE format('CREATE TABLE sample (id serial, v %s, list %1$s[])', type);
    query := format($q$INSERT INTO sample (v, list) SELECT $1[n]::%s, (CASE WHEN n > 0 THEN (NULL::text || $1)[n:n + $2] END)::%1$s[]
                       FROM generate_series(0, cardinality($1) + 2) AS n$q$, type);
    EXECUTE query USING literals, 0;
    CREATE INDEX sample_index ON sample USING bitmap (id, v, list) WITH (segment_rows = 16, pending_rows = 6);
    EXECUTE query USING literals, 2;
    PERFORM bitmap_index_compact('sample_index');
    EXECUTE query USING literals, 1;
    PERFORM bitmap_index_verify('sample_index');
    FOREACH condition IN ARRAY conditions LOOP
        query := each_value('SELECT id FROM sample WHERE ' || condition || ' ORDER BY id');
        found := by_scan(query);
        IF NOT found.used THEN not_scanned := not_scanned || condition; END IF;
        IF found.rows <> by_table(query) OR found.rows[1] ~ '^ERROR' THEN wrong := wrong || query; END IF;
        queries := queries || each_value(format('SELECT bitmap_agg(id) FROM sample WHERE NOT (%s)', condition));
    END LOOP;
    queries := queries || each_value('SELECT bitmap_agg(id) FROM sample WHERE x.v = ANY (list)');
    FOREACH query IN ARRAY queries LOOP
        found := by_node(query);
        IF NOT found.used THEN declined := declined || query; END IF;
        IF found.rows <> by_table(query) OR found.rows[1] ~ '^ERROR' THEN wrong := wrong || query; END IF;
    END LOOP;
    DROP TABLE sample;
END $$;

CREATE TABLE kind AS SELECT type, string_to_array(literals, '|') AS literals FROM (VALUES
    ('boolean', 't|f'),
    ('smallint', '0|-32768|32767|-1'),
    ('integer', '0|-2147483648|2147483647|-1'),
    ('bigint', '0|-9223372036854775808|9223372036854775807|-1'),
    ('numeric', '1.0|1.00|-1e-40|NaN|Infinity|-Infinity|1e300'),
    ('real', '0|-0|NaN|-Infinity|1e-40|-1.5'),
    ('double precision', '0|-0|NaN|-NaN|Infinity|-1.5'),
    ('money', '0|-1|2'),
    ('oid', '0|4294967295|2147483648|7'),
    ('regclass', 'pg_class|pg_type'),
    ('text', '|a|A|a |ä'),
    ('varchar(3)', '|a|a |b'),
    ('bpchar', '|a|a |b| '),
    ('name', '|a|B'),
    ('"char"', 'a|B|'),
    ('citext', 'a|A|B|b|'),
    ('bytea', '\x|\x00|\x0000|\xff'),
    ('bit(3)', '000|101|010'),
    ('varbit', '|0|00|1'),
    ('uuid', '00000000-0000-0000-0000-000000000001|ff000000-0000-0000-0000-000000000000'),
    ('date', '2000-01-01|1999-12-31|infinity|-infinity|4000-01-01 BC'),
    ('time', '00:00|24:00|12:00:00.000001'),
    ('timetz', '12:00+00|13:00+01|00:00-12'),
    ('timestamp', '2000-01-01|1969-12-31 23:59|infinity|-infinity'),
    ('timestamptz', '2000-01-01|1969-12-31 23:59|infinity|-infinity'),
    ('interval', '1 day|24 hours|1 mon|30 days|-1 s'),
    ('inet', '10.0.0.1|10.0.0.1/8|::1'),
    ('cidr', '10.0.0.0/8|10.0.0.0/16|::/0'),
    ('macaddr', '00:00:00:00:00:01|ff:00:00:00:00:00'),
    ('macaddr8', '00:00:00:00:00:00:00:01|ff:00:00:00:00:00:00:00'),
    ('pg_lsn', '0/1|FFFFFFFF/0'),
    ('xid8', '1|18446744073709551615'),
    ('tid', '(0,1)|(65536,1)|(1,300)'),
    ('jsonb', '1|1.0|null|[]|{"a": [1]}|"a"'),
    ('tsvector', '|a b|a:1'),
    ('tsquery', 'a|a & b'),
    ('int4range', 'empty|[1,2)|(,)|[1,)'),
    ('nummultirange', '{}|{[1,2)}|{[1.0,2)}|{[1,2),[3,4)}'),
    ('float_range', 'empty|[0,1)|[-0,1)'),
    ('mood', 'glad|sad|calm'),
    ('pair', '(1.0,a)|(1.00,a)|(,)|(1,)'),
    ('positive', '1|7'),
    ('small_positive', '1|7'),
    ('email', 'a@b|A@B|c'),
    ('label', 'a|b|')) AS kinds (type, literals);

SELECT count(*) FROM kind;
-- Keys that cannot be hashed are left to PostgreSQL's own grouping.
SELECT type, wrong, not_scanned, unnest(coalesce(declined, '{NULL}')) AS declined
FROM kind, check_type(type, literals) AS checked WHERE NOT checked IS NULL;

-- Arrays of more dimensions and other bounds, domains over an array and a bitmap, and an array of bitmaps.
CREATE DOMAIN numbers AS integer[];
CREATE DOMAIN audience AS bitmap;
CREATE TABLE lists (id serial, plain integer[], wrapped numbers, members audience, sets bitmap[]);
CREATE INDEX ON lists USING bitmap (id, plain, wrapped, members, sets);
INSERT INTO lists (plain, wrapped, members, sets)
SELECT list::integer[], list::numbers, members::audience, ARRAY[members::bitmap] FROM (VALUES
    ('{{1,2},{2,NULL}}', '{-9223372036854775808,9223372036854775807}'), ('[5:6]={1,3}', '{1..3000}'),
    ('{}', '{}'), ('{NULL}', '{1}'), (NULL, NULL)) AS rows (list, members);
SELECT condition, used, rows = by_table(query) AS same, rows
FROM unnest(ARRAY[
    $$plain @> '{2,1,1}'$$, $$plain @> '{}'$$, $$plain @> '{NULL}'$$, $$plain <@ '{{1},{3}}'$$, $$plain && '{NULL,3}'$$,
    $$wrapped @> '{1}'$$, $$wrapped <@ '{}'$$, 'wrapped IS NOT NULL', $$id = ANY ('{{1,2},{NULL,5}}')$$,
    $$id = ANY ('{}')$$, 'members @> 9223372036854775807', $$members @> bitmap '{1..3000}'$$,
    $$members <@ bitmap '{0..5000}'$$, $$members && int8range(3001, NULL)$$,
    $$members && int4range(NULL, 1)$$, $$members && 'empty'::int8range$$, $$members && int4range(3000, NULL)$$,
    $$members @> '{}'::smallint[]$$, $$sets && ARRAY[bitmap '{1}']$$]) AS condition,
    format('SELECT id FROM lists WHERE %s', condition) AS query, by_scan(query);

DROP SCHEMA plan_test CASCADE;
