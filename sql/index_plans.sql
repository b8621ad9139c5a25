-- When BitmapAggregate is chosen, what it shows of itself, and the queries around it.
\set ECHO none
\i sql/include/index_helpers.sql
\set ECHO all
\pset format unaligned
\pset tuples_only on
\pset fieldsep ' | '
\set SHOW_CONTEXT never

CREATE TABLE items (id integer PRIMARY KEY, brand text, size integer, price numeric, tags varchar[], note text)
WITH (autovacuum_enabled = off);
INSERT INTO items SELECT id, 'b' || id % 3, id % 5, id % 100, ARRAY['t' || id % 2, 'u'], 'n'
FROM generate_series(1, 12000) AS id;
CREATE INDEX items_index ON items USING bitmap (id, brand, size, price, tags);
VACUUM ANALYZE items;
CREATE VIEW facets AS SELECT brand, size, count(*) FROM items GROUP BY 1, 2;

-- It is chosen unprompted, by the first query of a connection that has not loaded the library.
\connect
EXPLAIN (COSTS OFF) SELECT brand, count(*) FROM plan_test.items WHERE size < 2 AND 't1' = ANY (tags) GROUP BY 1;
\connect
EXPLAIN (COSTS OFF) SELECT * FROM plan_test.facets WHERE size = 1 AND count > 5;
SET search_path = plan_test, public;
SET client_min_messages = notice;
SET jit = off;
EXPLAIN (COSTS OFF) SELECT count(*) FROM items GROUP BY ROLLUP (brand, size / 2);
EXPLAIN (COSTS OFF) SELECT DISTINCT unnest(tags) FROM items ORDER BY 1 LIMIT 1;
EXPLAIN (COSTS OFF, VERBOSE) SELECT size + 1, sum(price) FILTER (WHERE brand = 'b1') FROM items GROUP BY size;

-- Rows come from the index alone, or by a bitmap index scan from the table.
BEGIN;
SET LOCAL enable_seqscan = off;
SET LOCAL enable_bitmapscan = off;
EXPLAIN (COSTS OFF) SELECT id FROM items WHERE brand = 'b1';
SET LOCAL enable_bitmapscan = on;
SET LOCAL bitmap.enable_index_aggregate = off;
EXPLAIN (COSTS OFF) SELECT id FROM items WHERE brand = 'b1' AND size = 1 AND price < 10;
ROLLBACK;

-- A scan combines with other indexes, and runs in a parallel plan.
CREATE TABLE mixed AS SELECT id, id % 100 AS a, id % 101 AS b FROM items;
CREATE INDEX mixed_a ON mixed USING bitmap (a);
CREATE INDEX mixed_b ON mixed (b);
ANALYZE mixed;
EXPLAIN (COSTS OFF) SELECT id FROM mixed WHERE a = 1 OR b = 2;
SELECT * FROM by_scan('SELECT id FROM mixed WHERE a = 1 AND b = 2');
BEGIN;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL min_parallel_table_scan_size = 0;
SET LOCAL enable_seqscan = off;
SET LOCAL cpu_tuple_cost = 1;
EXPLAIN (COSTS OFF) SELECT sum(id) FROM mixed WHERE a < 50;
SELECT sum(id) FROM mixed WHERE a < 50;
ROLLBACK;
SET max_parallel_workers_per_gather = 0;

-- The aggregate stands back where it would lose.
SELECT query, uses_node(query) FROM unnest(ARRAY[
    'SELECT max(id) FROM items', 'SELECT count(*) FROM items WHERE id = 7',
    'SELECT id, count(*) FROM items GROUP BY id ORDER BY id LIMIT 3']) AS query;

-- Why it was not used
CREATE TABLE halves AS SELECT id, brand FROM items;
CREATE INDEX ON halves USING bitmap (brand) WHERE id > 6000;
CREATE TABLE unindexed AS SELECT 1 AS id;
SET bitmap.explain_declined = on;
SELECT uses_node('SELECT count(*) FROM items');
SELECT uses_node('SELECT count(*) FROM unindexed');
SELECT uses_node('SELECT id FROM items');
SELECT uses_node($$SELECT count(*) FROM items WHERE note = 'n'$$);
SELECT uses_node('SELECT count(*) FROM items WHERE size < random()');
SELECT uses_node('SELECT count(*) FROM items WHERE size = (SELECT id FROM unindexed WHERE id = size)');
SELECT uses_node('SELECT count(*) FROM items GROUP BY tags');
SELECT uses_node('SELECT array_agg(size) FROM items');
SELECT uses_node('SELECT count(*) FROM items JOIN unindexed ON items.id < unindexed.id');
SELECT uses_node('SELECT count(*) FROM items TABLESAMPLE SYSTEM (50)');
SELECT uses_node('SELECT count(*) FROM items WHERE id = 7');
SELECT uses_node('SELECT count(*) FROM halves WHERE id > 5000');
SET bitmap.enable_index_aggregate = off;
SELECT uses_node('SELECT count(*) FROM items');
RESET bitmap.enable_index_aggregate;
RESET bitmap.explain_declined;
SET client_min_messages = warning;

-- EXPLAIN ANALYZE counts the pages that are not all-visible and have a row that matches.
CREATE TEMP TABLE paged AS SELECT id, id % 4 AS kind FROM generate_series(1, 2000) AS id;
CREATE INDEX ON paged USING bitmap (id, kind);
CREATE FUNCTION checked(condition text) RETURNS jsonb LANGUAGE sql SET enable_seqscan = off SET enable_bitmapscan = off
RETURN jsonb_path_query_first(run('SELECT count(*) FROM paged WHERE ' || condition), '$.**."Heap Pages Checked"');
SELECT checked('true'), checked('id = 1');
VACUUM paged;
SELECT checked('true');
DELETE FROM paged WHERE id IN (1, 1000);
SELECT checked('true'), checked('id > 500'), checked('id > 1500');

-- Those pages are in its cost.
CREATE FUNCTION cost() RETURNS numeric LANGUAGE sql SET enable_seqscan = off
RETURN (plan_of('SELECT count(*) FROM paged') -> 'Total Cost')::numeric;
SELECT cost() AS clean \gset
DELETE FROM paged WHERE id % 200 = 3;
ANALYZE paged;
SELECT cost() > :clean + 5;

-- The transaction's own changes count, but not those of the statement itself or after a cursor's opening.
SET enable_seqscan = off;
SET enable_bitmapscan = off;
\set total 'SELECT count(*), sum(kind) FROM paged'
BEGIN;
DECLARE earlier SCROLL CURSOR FOR SELECT kind, count(*) FROM paged WHERE kind IN (0, 9) GROUP BY 1;
INSERT INTO paged VALUES (0, 9);
UPDATE paged SET kind = 9 WHERE id = 4;
SAVEPOINT kept;
DELETE FROM paged WHERE kind = 9;
SELECT * FROM compared(:'total');
ROLLBACK TO kept;
SELECT * FROM compared(:'total');
WITH gone AS (DELETE FROM paged RETURNING id) SELECT (SELECT count(*) FROM gone), count(*) FROM paged;
SELECT * FROM compared(:'total');
FETCH ALL earlier;
FETCH BACKWARD ALL earlier;
ROLLBACK;
DROP TABLE paged;

-- Under SERIALIZABLE it locks the table, as a sequential scan does.
BEGIN ISOLATION LEVEL SERIALIZABLE;
SELECT * FROM by_node('SELECT count(*) FROM items WHERE size = 77');
SELECT locktype FROM pg_locks WHERE mode = 'SIReadLock' AND relation = 'items'::regclass AND pid = pg_backend_pid();
COMMIT;

-- A rescan starts from nothing, also after one that was cut short.
PREPARE sized(integer, text) AS SELECT count(*), sum(price) FROM items WHERE size <= $1 AND brand LIKE $2;
SET plan_cache_mode = force_generic_plan;
SELECT uses_node($$EXECUTE sized(1, 'b1')$$);
EXECUTE sized(1, 'b1');
EXECUTE sized(4, 'b_');
EXECUTE sized(NULL, 'b_');
RESET plan_cache_mode;
SELECT node, same, answer FROM compared(
    'SELECT n, (SELECT count(*) FROM items WHERE size < n) FROM unnest(ARRAY[2, 0, NULL, 2]) AS n',
    'SELECT n, (SELECT count(*) FROM items GROUP BY size / n ORDER BY 1 DESC LIMIT 1) FROM generate_series(1, 3) AS n',
    'SELECT n, (SELECT sum(size * n) FILTER (WHERE price < n) FROM items) FROM generate_series(1, 3) AS n',
    'SELECT n FROM generate_series(1, 3) AS n WHERE EXISTS (SELECT FROM items WHERE id < 5 GROUP BY brand HAVING count(*) >= n)',
    'SELECT n, (SELECT count(*) FROM items WHERE size IN (SELECT generate_series(0, n)) OR id = 4) FROM generate_series(0, 2) AS n',
    'SELECT n, (SELECT count(*) FROM items WHERE id <@ (SELECT bitmap_agg(id) FROM items WHERE price < n)) FROM generate_series(0, 2) AS n',
    'WITH RECURSIVE r (n) AS (SELECT 12000::bigint UNION SELECT c FROM r, LATERAL (SELECT count(*) FROM items WHERE id < n AND size = 1) AS s (c)) TABLE r');

-- Queries around the groups
SELECT * FROM compared(
    'SELECT brand, rank() OVER (ORDER BY sum(id)), sum(count(*)) OVER () FROM items GROUP BY brand',
    'SELECT size, (SELECT count(*) FROM unindexed WHERE id = size) FROM items GROUP BY size',
    'SELECT (SELECT max(size) + id FROM unindexed) FROM items',
    'SELECT size FROM items GROUP BY size HAVING size IN (SELECT id FROM unindexed) OR min(id) = 2',
    'SELECT size, (SELECT GROUPING(size)) FROM items WHERE size < 2 GROUP BY ROLLUP (size)',
    'SELECT size + 1, coalesce(brand, ''all'') FROM items WHERE id = 1 GROUP BY CUBE (size, brand) HAVING size IS NULL',
    'SELECT size, size / 2, count(*) FROM items WHERE size = 3 GROUP BY GROUPING SETS (size, size / 2)',
    'SELECT size, brand, count(*) FROM items WHERE size = 3 AND id < 9 GROUP BY size, brand',
    'SELECT ''one'', size, count(*) FROM items WHERE size < 2 GROUP BY 1, 2',
    'SELECT size < 2 AND price < 2 FROM items WHERE size < 2 AND price < 2 GROUP BY size, price',
    'SELECT id, brand FROM items WHERE id < 3 GROUP BY id',
    'SELECT id, brand FROM items WHERE id < 3 GROUP BY id, brand',
    'SELECT count(*), generate_series(1, 2) FROM items',
    'SELECT count(*) + random() * 0 FROM items',
    'SELECT DISTINCT count(*) FROM items GROUP BY size',
    'SELECT DISTINCT size / 2, 1 FROM items ORDER BY 1 DESC',
    'SELECT count(*) FROM items GROUP BY DISTINCT ROLLUP (brand), ROLLUP (brand)',
    'SELECT count(*) FROM items WHERE now() IS NULL',
    'SELECT count(*) FROM items WHERE size IN (SELECT id FROM unindexed)',
    'SELECT count(*) FROM items, unnest(tags) AS tag WHERE tag = brand',
    'SELECT upper(tag), max(tag), count(*) FROM items, unnest(tags) AS tag WHERE tag <> ''u'' GROUP BY 1',
    'SELECT count(*) FROM halves WHERE id > 6000',
    'SELECT count(*) FROM items WHERE size = ANY (ARRAY(SELECT id FROM unindexed))',
    'SELECT * FROM facets AS a JOIN facets AS b USING (brand, size) WHERE size = 0',
    'SELECT min(size) FROM items UNION ALL SELECT max(size) FROM items');

-- Keys of no column, and one that the primary key makes needless
SELECT * FROM compared(
    'SELECT current_user = session_user, brand, count(*) FROM items GROUP BY 1, 2',
    'SELECT DISTINCT (SELECT 1), brand FROM items',
    'SELECT s.* FROM generate_series(1, 2) AS n, LATERAL (SELECT n, sum(size + n) FROM items WHERE size = n GROUP BY 1) AS s',
    'SELECT GROUPING(brand), count(*) FROM items WHERE id < 3 GROUP BY id, brand');

-- Queries that only look like its own
SELECT * FROM compared(
    'SELECT count(*) FROM halves WHERE id > 7000',
    'SELECT count(*) FROM items TABLESAMPLE BERNOULLI (0)',
    'SELECT sum(DISTINCT size), avg(size ORDER BY id) FROM items',
    'SELECT count(items), max(tags) FROM items',
    'SELECT DISTINCT ON (brand) brand, size FROM items ORDER BY brand, size DESC',
    'SELECT DISTINCT size, count(*) OVER () FROM items WHERE size < 2',
    'SELECT DISTINCT size, generate_series(1, 2) FROM items WHERE size < 2',
    'SELECT count(*) FROM (SELECT size FROM items LIMIT 5) AS few',
    'SELECT count(*) FROM (SELECT size FROM items UNION ALL SELECT 1) AS more',
    'SELECT count(*) FROM items LEFT JOIN unnest(tags) AS tag ON tag = ''t1''',
    'SELECT count(*) FROM items, unnest(tags) AS a, unnest(tags) AS b',
    'SELECT unnest(tags), count(*) FROM items, unnest(tags) AS a GROUP BY 1',
    'SELECT unnest(tags), count(*) FROM items GROUP BY tags',
    'SELECT max(n) FROM items, unnest(tags) WITH ORDINALITY AS t (tag, n)',
    'SELECT ''one'', count(*) FROM items GROUP BY ROLLUP (1)',
    'SELECT size AS a, size AS b FROM items WHERE size = 1 GROUP BY a, ROLLUP (b)',
    'SELECT 1 FROM items HAVING true');

-- Which of these it answers depends on the server's version.
SELECT same, answer FROM compared(
    'SELECT size, count(*) FROM items WHERE size = 7 GROUP BY size',
    'SELECT ''one'', count(*) FROM items WHERE size = 7 GROUP BY 1',
    'SELECT count(*) FROM items, unnest(tags) WHERE now() IS NULL',
    'SELECT size / (SELECT 2) + 1, count(*) FROM items GROUP BY size / (SELECT 2)',
    'SELECT count(*) FROM items GROUP BY size / (SELECT 2) HAVING size / (SELECT 2) < count(*)',
    'SELECT x, y FROM (SELECT size AS x, size AS y FROM items WHERE size = 1) AS twice GROUP BY GROUPING SETS (x, y)',
    'SELECT x, count(*) FROM (SELECT size / 3 AS x FROM items) AS thirds GROUP BY ROLLUP (x)');

-- A group for each row keeps to work_mem, by way of the disk.
SET enable_indexscan = off;
SET work_mem = '64kB';
SELECT node, same, answer, (run(query) -> 'Temp Written Blocks')::integer > 0 AS spilled
FROM compared(
    'SELECT id, count(*), min(brand), sum(price), avg(size) FROM items GROUP BY id',
    'SELECT id / 2, count(DISTINCT brand) FROM items GROUP BY ROLLUP (id / 2, size)',
    'SELECT count(DISTINCT id::text) FROM items');

-- Nothing that it remembers outlives the extension.
BEGIN;
DROP EXTENSION bitmap CASCADE;
SELECT * FROM compared('SELECT count(*) FROM items');
CREATE EXTENSION bitmap SCHEMA public;
CREATE INDEX ON items USING bitmap (id, (ARRAY[size]::bitmap));
SELECT * FROM compared('SELECT bitmap_agg(id) FROM items WHERE id <@ bitmap ''{1..9}'' AND ARRAY[size]::bitmap @> 2');
ROLLBACK;
SELECT * FROM compared('SELECT bitmap_agg(id) FROM items WHERE id <@ bitmap ''{1..9}'' AND size = 2');

DROP SCHEMA plan_test CASCADE;
