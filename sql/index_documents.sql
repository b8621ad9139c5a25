-- Columns of tsvector and jsonb: which queries their keys answer, and documents of every size.
-- index_random_words.sql and index_random_documents.sql have the operators at length.
\set ECHO none
\i sql/include/index_helpers.sql
\set ECHO all
\pset format unaligned
\pset tuples_only on
\pset fieldsep ' | '

CREATE DOMAIN attributes AS jsonb;
CREATE TABLE goods (id integer, kind integer, note text, attrs attributes, search tsvector) WITH (autovacuum_enabled = off);
CREATE VIEW new_goods (id, kind, note, attrs, search) AS
SELECT n, n % 7, 'note ' || n,
       jsonb_build_object('color', ('{red,green,blue}'::text[])[1 + n % 3], 'sku', 's' || n, 'weight', n % 700,
                          'box', jsonb_build_object('side', n % 4), 'tags', jsonb_build_array('t' || n % 5, n % 2),
                          'parts', jsonb_build_array(jsonb_build_object('a', n % 3, 'b', n))),
       setweight(to_tsvector('simple', 'w' || n), 'A') ||
       to_tsvector('simple', ('{red wool,wool red,red soft wool,steel}'::text[])[1 + n % 4])
FROM generate_series(1, 5000) AS n;
INSERT INTO goods TABLE new_goods;
INSERT INTO goods VALUES (0, 0, 'none', NULL, NULL), (-1, 0, 'empty', '{}', '');
CREATE INDEX goods_keys ON goods USING bitmap (id, kind, attrs, search);
VACUUM ANALYZE goods;
SELECT opcname FROM pg_index, unnest(indclass::oid[]) WITH ORDINALITY AS c (oid, place) JOIN pg_opclass USING (oid)
WHERE indexrelid = 'goods_keys'::regclass ORDER BY place;

-- How many rows the index's nodes read from the table.
CREATE FUNCTION fetches(query text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    before bigint = pg_stat_get_xact_tuples_fetched('goods_keys'::regclass);
BEGIN
    ASSERT (by_index(query)).used;
    RETURN pg_stat_get_xact_tuples_fetched('goods_keys'::regclass) - before;
END $$;

-- Only phrases and weights need the table, and only for the rows that the words leave in doubt.
SELECT condition, checked(query), fetches(query)
FROM unnest(ARRAY[
    $$search @@ 'red & !soft'$$, $$search @@ 'w12:* | steel'$$, $$search @@ (SELECT 'red & wool'::tsquery)$$,
    $$search @@ 'soft <-> wool'$$, $$search @@ 'steel | soft <-> wool'$$, $$NOT search @@ 'soft <-> red'$$,
    $$search @@ 'w7:A'$$, $$search = 'steel:2 w3:1A'$$, 'search IS NULL',
    $$attrs @> '{"box": {"side": 1.0}, "tags": ["t2"]}'$$, $$attrs @> '{"parts": [{"a": 1, "b": 4}]}'$$,
    $$attrs @> '{"parts": [{"a": 1, "b": 5}]}'$$, $$id < 9 AND attrs @> '{"parts": [{"a": 1}]}'$$,
    $$attrs ? 'sku'$$, $$id < 9 AND attrs ? 'sku'$$, $$attrs -> 'tags' ? 't1'$$, $$attrs ->> 'sku' IN ('s1', 's77', 'x')$$,
    $$(attrs ->> 'weight')::integer > 690$$, $$attrs #>> '{box,side}' <> '1'$$, $$attrs ->> 'box' = '{"side": 2}'$$,
    $$attrs @? '$.box ? (@.side == 3)'$$, $$attrs @@ '$.parts.b == 9 || $.sku == "s8"'$$]) AS condition,
    concat('SELECT count(*) FROM goods WHERE ', condition) AS query;

-- Paths as keys, arguments, join keys and sort keys; members; and the whole value.
CREATE TABLE colors (name text, is_warm boolean);
INSERT INTO colors VALUES ('red', true), ('blue', false), ('pink', true);
ANALYZE colors;
SELECT checked(
    $$SELECT attrs -> 'color', count(*) FROM goods GROUP BY 1$$,
    $$SELECT attrs['box']['side'], sum((attrs -> 'weight')::integer) FROM goods GROUP BY ROLLUP (1)$$,
    $$SELECT min(attrs ->> 'sku'), count(DISTINCT attrs -> 'tags'), count(attrs), count(search) FROM goods$$,
    $$SELECT attrs ? 'sku', search @@ 'red <-> wool', count(*) FROM goods GROUP BY 1, 2$$,
    $$SELECT is_warm, count(*) FROM goods JOIN colors ON name = attrs ->> 'color' GROUP BY 1$$,
    $$SELECT name, count(attrs -> 'sku') FROM colors LEFT JOIN goods ON name = attrs ->> 'color' GROUP BY 1$$,
    $$SELECT key, count(DISTINCT value) FROM goods, jsonb_each_text(attrs) WHERE kind = 1 GROUP BY 1$$,
    $$SELECT key, jsonb_typeof(value), count(*) FROM goods, jsonb_each(attrs) WHERE key < 'd' GROUP BY 1, 2$$,
    $$SELECT count(*) FROM goods, jsonb_each_text(attrs)$$,
    $$SELECT id, key, value FROM goods, jsonb_each_text(attrs) WHERE id < 900$$,
    $$SELECT * FROM goods WHERE attrs ->> 'sku' IN ('s7', 's4000')$$,
    $$SELECT sum(length(attrs::text)), sum(length(search)) FROM goods$$,
    $$SELECT * FROM goods WHERE search @@ 'wool <-> red' AND attrs ->> 'sku' LIKE '%77' ORDER BY kind DESC, id LIMIT 9$$,
    $$SELECT note, search FROM goods WHERE search @@ 'steel' ORDER BY attrs ->> 'sku', id LIMIT 2$$);

-- A query may have more paths than a node has columns.
SELECT checked(format($$SELECT kind, max(concat(%s)) FROM goods GROUP BY 1$$,
                      string_agg(format('attrs ->> %L', CASE n WHEN 40 THEN 'sku' ELSE 'k' || n END), ', ')))
FROM generate_series(1, 40) AS n;

-- Long queries that nest deeply.
CREATE FUNCTION nested(before text, after text) RETURNS text LANGUAGE sql IMMUTABLE
RETURN (SELECT string_agg(format(before, n), '') || format(after, 0) || repeat(')', 1500) FROM generate_series(1, 1500) AS n);
SELECT checked(format('SELECT count(*) FROM goods WHERE %s', condition))
FROM unnest(ARRAY[
    format('search @@ %L', nested('(w%s | ', 'w%s')), format('search @@ %L', nested('!(w%s | ', 'red <-> wool')),
    format('id < 99 AND attrs @@ %L', nested('($.sku == "s%s0" || ', '$.weight == %s'))]) AS condition;

-- The planner tries a search on the index, unless another index makes the query quick.
CREATE FUNCTION pages_to_plan(query text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
    before bigint = pg_stat_get_xact_blocks_fetched('goods_keys'::regclass);
BEGIN
    EXECUTE 'EXPLAIN ' || query;
    RETURN pg_stat_get_xact_blocks_fetched('goods_keys'::regclass) - before;
END $$;
CREATE VIEW tried AS
SELECT condition, pages_to_plan('SELECT id FROM goods WHERE ' || condition) >
                  pages_to_plan($$SELECT id FROM goods WHERE search @@ 'w7 & steel'$$)
FROM unnest(ARRAY[$$search @@ 'w7 <-> steel'$$, $$attrs @? '$.sku ? (@ == "s7")'$$, $$attrs @> '{"parts": [{"b": 4}]}'$$,
                  $$search @@ 'red:B'$$, $$search @@ 'red:B' AND 7 = id$$,
                  $$length(attrs ->> 'sku') = 2 AND id IN (7, 8)$$]) AS condition;
TABLE tried;
BEGIN;
CREATE INDEX ON goods USING gin (attrs, search);
CREATE INDEX ON goods (id);
TABLE tried;
ROLLBACK;

-- As in a sequential scan, only a row that is visible and meets the conditions raises an error.
INSERT INTO goods VALUES (-2, 9, 'array', '[1]', ''), (-3, 8, 'text', '{"weight": "heavy"}', ''), (-4, 1, 'dead', '2', '');
DELETE FROM goods WHERE id = -4;
SELECT checked(
    $$SELECT count(key) FROM goods, jsonb_each_text(attrs)$$,
    $$SELECT count(key) FROM goods, jsonb_each_text(attrs) WHERE kind < 9$$,
    $$SELECT sum((attrs ->> 'weight')::integer) FROM goods$$,
    $$SELECT sum((attrs ->> 'weight')::integer) FROM goods WHERE kind <> 8$$);

-- A search needs the right to call what it stands in for.
BEGIN;
CREATE ROLE regress_shopper;
GRANT SELECT ON goods TO regress_shopper;
GRANT USAGE ON SCHEMA plan_test TO regress_shopper;
REVOKE EXECUTE ON FUNCTION jsonb_object_field_text FROM PUBLIC;
SET ROLE regress_shopper;
\set VERBOSITY terse
SELECT by_index($$SELECT count(*) FROM goods WHERE attrs ->> 'color' = 'red'$$);
ROLLBACK;

-- A partition with no index, and one whose index stores whole values.
CREATE TABLE shelves (LIKE goods) PARTITION BY LIST (kind);
CREATE TABLE by_keys PARTITION OF shelves DEFAULT;
CREATE TABLE by_values PARTITION OF shelves FOR VALUES IN (1);
CREATE TABLE by_nothing PARTITION OF shelves FOR VALUES IN (2);
INSERT INTO shelves SELECT * FROM new_goods LIMIT 700;
CREATE INDEX ON by_keys USING bitmap (kind, attrs, search);
CREATE INDEX ON by_values USING bitmap (kind, attrs bitmap_ops, search bitmap_ops);
VACUUM ANALYZE shelves;
SELECT checked(
    $$SELECT attrs ->> 'color', count(*) FILTER (WHERE attrs @> '{"tags": [1]}'),
             count(*) FILTER (WHERE search @@ 'red <-> wool') FROM shelves WHERE search @@ 'red' GROUP BY 1$$,
    $$SELECT key, count(*) FROM shelves, jsonb_each(attrs) WHERE attrs ->> 'sku' LIKE '%1' GROUP BY 1$$,
    $$SELECT attrs -> 'color', count(*) FROM by_values WHERE search @@ 'red <-> wool' GROUP BY 1$$);

-- Large documents, inserted and then built. The last four are stored in pieces: for a value of more than a megabyte,
-- for a long name above many values, for their depth, and for numbers that take long to spell.
CREATE TABLE large (id integer, attrs jsonb, search tsvector) WITH (autovacuum_enabled = off);
CREATE INDEX large_keys ON large USING bitmap (id, attrs, search);
INSERT INTO large
SELECT size, jsonb_object_agg('k' || n, n) || '{"a": {"b": 1}}', array_to_tsvector(array_agg(to_hex(n)))
FROM unnest('{30,900,5000,100000}'::integer[]) AS size, generate_series(1, size) AS n GROUP BY 1;
INSERT INTO large SELECT 1, jsonb_agg(n % 3), array_to_tsvector(array_agg(to_hex(n))) FROM generate_series(1, 220000) AS n;
INSERT INTO large VALUES
    (2, jsonb_build_object('a', '{"b": 1.0}'::jsonb, 'long', repeat('x', 1100000))),
    (3, jsonb_build_object(repeat('n', 100000), array_fill(7, '{5000}'), 'a', 'b')),
    (4, (repeat('{"a": ', 300) || '1' || repeat('}', 300))::jsonb),
    (5, ('[' || repeat('1e100000, ', 9) || '"a"]')::jsonb);
CREATE VIEW large_answers AS SELECT checked(
    $$SELECT id FROM large WHERE attrs @> '{"a": {"b": 1}}'$$,
    $$SELECT id FROM large WHERE NOT attrs @> '{"a": {"b": 1}}'$$,
    $$SELECT id FROM large WHERE attrs ? 'a' AND attrs -> 'a' ->> 'b' IS NULL$$,
    $$SELECT id FROM large WHERE attrs ->> 'k99999' = '99999' OR attrs ->> 'a' = 'b' OR attrs @> '2'$$,
    $$SELECT id FROM large WHERE attrs @? '$.a.a.a'$$,
    $$SELECT left(attrs #>> '{a,b}', 9), count(*) FROM large GROUP BY 1$$,
    $$SELECT id, md5(attrs::text) FROM large$$,
    $$SELECT count(*), sum(length(key)), sum(length(value)) FROM large, jsonb_each_text(attrs) WHERE id NOT IN (1, 5)$$,
    $$SELECT id FROM large WHERE search @@ '383 & 1388 & !35b60'$$);
TABLE large_answers;
CREATE TABLE as_inserted AS TABLE large_answers;
SELECT bitmap_index_verify('large_keys');
REINDEX INDEX large_keys;
TABLE large_answers EXCEPT TABLE as_inserted;

-- Rows that share their pieces are put together one at a time. The function looks while the segment is open.
TRUNCATE large;
INSERT INTO large SELECT id, attrs FROM generate_series(1, 40) AS id, jsonb_build_object('long', repeat('x', 1100000)) AS attrs;
REINDEX INDEX large_keys;
CREATE FUNCTION memory_at(key text) RETURNS numeric LANGUAGE plpgsql IMMUTABLE
AS $$ BEGIN RETURN (SELECT sum(total_bytes) FROM pg_backend_memory_contexts); END $$;
SELECT * FROM by_index($$SELECT max(memory_at(key)) < 30e6 FROM large, jsonb_each(attrs)$$);

-- Rows of a few pages each go through the log, which is sealed between them.
TRUNCATE large;
INSERT INTO large
SELECT id, NULL, array_to_tsvector(array_agg('word' || n)) FROM generate_series(1, 40) AS id, generate_series(id, id * 200) AS n
GROUP BY 1 ORDER BY 1;
SELECT rows, pending_rows > 0, bitmap_index_verify('large_keys') FROM bitmap_index_info('large_keys');
SELECT checked($$SELECT count(*), sum(id) FROM large WHERE search @@ 'word30 & word4001'$$);

SET client_min_messages = warning;
DROP SCHEMA plan_test CASCADE;
