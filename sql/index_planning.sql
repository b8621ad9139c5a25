-- Plans in which the index's nodes meet other parts of the planner.
\set ECHO none
\i sql/include/index_helpers.sql
\set ECHO all
\pset format unaligned
\pset tuples_only on

CREATE TABLE items AS
SELECT n AS id, nullif(n % 10, 0) AS a, n % 10 AS b, 'x' || n % 5 || ',y' || n % 3 AS s, repeat('x', n / 1000 * 5000) AS body
FROM generate_series(1, 1000) AS n;
CREATE INDEX ON items USING bitmap (a, b, s, string_to_array(s, ','), body);
CREATE TABLE kinds AS SELECT n AS k, n % 3 AS z FROM generate_series(0, 9) AS n;
CREATE TABLE mixed (side integer, a integer, b integer, s text) PARTITION BY LIST (side);
CREATE TABLE bare PARTITION OF mixed FOR VALUES IN (0);
CREATE TABLE indexed PARTITION OF mixed FOR VALUES IN (1);
INSERT INTO mixed SELECT (n > 100)::integer, n % 10, CASE WHEN n > 100 THEN n % 7 + 1 ELSE n % 2 END, 'X' || n % 5
FROM generate_series(1, 2000) AS n;
CREATE INDEX ON indexed USING bitmap (a, b, s, lower(s), (100 / b));
VACUUM ANALYZE items, kinds, mixed;

-- The index may answer these or not.
CREATE FUNCTION agreed(VARIADIC queries text[]) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT concat_ws(' | ', abridged(by_table(query)), fault(query, false)) FROM unnest(queries) AS query $$;

-- An indexed expression that a condition uses is also in the select list, or fails in a partition with no index.
SELECT agreed(
    $$SELECT string_to_array(s, ',') FROM items WHERE string_to_array(s, ',') @> '{x1,y2}'$$,
    $$SELECT lower(s), z FROM mixed JOIN kinds ON a = k WHERE lower(s) = 'x1'$$,
    'SELECT sum(CASE WHEN b <> 0 THEN 100 / b END) FROM mixed');

-- A hashed subquery changes from one run to the next. PostgreSQL 18.6's own hash join misses that in a key.
SET enable_hashjoin = off;
SELECT agreed(format('SELECT o, (SELECT %s) FROM generate_series(1, 3) AS o', query)) FROM unnest(ARRAY[
    'count(*) FROM items WHERE o IN (SELECT k FROM kinds WHERE k = o)',
    'cardinality(array_agg(a)) FROM items WHERE o IN (SELECT k FROM kinds WHERE k = o)',
    'count(*) FROM mixed WHERE a IN (SELECT k FROM kinds WHERE k <= o) OR a = 99',
    'count(*) FROM items JOIN kinds ON a::numeric + (b IN (SELECT k FROM kinds WHERE k = o))::integer = k::numeric']) AS query;
RESET enable_hashjoin;

-- What PostgreSQL does not evaluate raises no error.
SET index_test.wanted = '';
SELECT agreed(
    'SELECT count(*) FROM items WHERE (a, 10 / b) > (1, 2)',
    'SELECT o, (SELECT count(*) FROM items JOIN kinds ON a = k WHERE o <> 0 AND b / o > 1) FROM generate_series(0, 1) AS o',
    $$SELECT count(*) FILTER (WHERE current_setting('index_test.wanted') <> '' AND a = current_setting('index_test.wanted')::integer)
      FROM items$$);

-- The index does not know how the table stores a value.
SELECT agreed(
    'SELECT sum((SELECT pg_column_size(body))) FROM items',
    'SELECT sum(size) FROM items, pg_column_size(body) AS size');

-- The first few rows of partitions come sooner from a sequential scan, and rare ones from the index.
CREATE TABLE events (id integer, kind integer) PARTITION BY HASH (id);
CREATE TABLE even_events PARTITION OF events FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE odd_events PARTITION OF events FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO events SELECT n, n % 1000 FROM generate_series(1, 40000) AS n;
CREATE INDEX ON events USING bitmap (kind);
VACUUM ANALYZE events;
SELECT condition, coalesce(our_nodes(plan_of(format('SELECT 1 FROM events WHERE %s LIMIT 10', condition))) ~ 'BitmapRows', false)
FROM unnest(ARRAY['kind % 2 >= 0', 'kind = 7']) AS condition;

-- A few keys are searched for, by the column's own order, and may be repeated or NULL.
CREATE TABLE people AS
SELECT n AS id, md5(n::text)::uuid AS token, ('Name ' || n)::varchar AS name, ('Nick' || n)::citext AS nick
FROM generate_series(1, 3000) AS n;
CREATE INDEX ON people USING bitmap (id, token, name, nick);
CREATE TABLE wanted AS
SELECT id, token, name::text, (CASE WHEN id % 2 = 0 THEN lower(nick) ELSE nick END)::text AS nick
FROM people, generate_series(1, id % 3) WHERE id < 10 UNION ALL SELECT NULL, NULL, NULL, NULL;
VACUUM ANALYZE people, wanted;
SELECT key, checked(format('SELECT count(*), sum(w.id) FROM people AS p JOIN wanted AS w ON p.%s = w.%1$s', key),
                    format('SELECT count(*) FROM people AS p WHERE p.%s IN (SELECT w.%1$s FROM wanted AS w)', key))
FROM unnest(ARRAY['id', 'token', 'name', 'nick::text']) AS key;

-- A page is planned after the server has weighed its parallel sorts, and has freed some paths.
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SET max_parallel_workers_per_gather = 2;
SELECT our_nodes(plan_of('SELECT * FROM events ORDER BY kind LIMIT 5')) ~ 'BitmapPage',
       our_nodes(plan_of('SELECT * FROM even_events ORDER BY kind, id LIMIT 5 OFFSET 600')) ~ 'BitmapPage';

-- A cursor can be updated through.
BEGIN;
SET LOCAL enable_seqscan = off;
DECLARE walk CURSOR FOR SELECT a FROM items WHERE b = 3 AND a = 3;
FETCH walk;
UPDATE items SET id = -id WHERE CURRENT OF walk RETURNING id;
ROLLBACK;

DROP SCHEMA plan_test CASCADE;
