-- A stored value is fetched and held once, however many scans and call sites read it.
\set ECHO none
\i sql/include/plan_helpers.sql
\set ECHO all

CREATE TABLE stored AS
SELECT bitmap_agg(n * 8) AS ids, bf_agg(n * 8) AS bloom, cf_agg(n * 8) AS cuckoo,
       bsi_agg(n * 8, n % 4) AS counters
FROM generate_series(1, 1000000) AS n;
CREATE TABLE parts (id integer, plain integer) PARTITION BY HASH (id);
DO $$ BEGIN
    FOR n IN 0..11 LOOP
        EXECUTE format('CREATE TABLE part%s PARTITION OF parts FOR VALUES WITH (MODULUS 12, REMAINDER %1$s)', n);
    END LOOP;
END $$;
INSERT INTO parts SELECT n * 333, n * 333 FROM generate_series(1, 24000) AS n;
CREATE INDEX ON parts (id);
ANALYZE parts, stored;

-- How many times a value's size the backend has grown by, once a cursor has given its last row.
CREATE FUNCTION copies(condition text, value text) RETURNS numeric LANGUAGE plpgsql AS $$
DECLARE
    rows refcursor; size bigint; before numeric; grown numeric;
BEGIN
    EXECUTE format('SELECT pg_column_size(%s) FROM stored', value) INTO size;
    SELECT sum(total_bytes) INTO before FROM pg_backend_memory_contexts;
    OPEN rows NO SCROLL FOR EXECUTE
        'SELECT id FROM parts WHERE ' || format(condition, format('(SELECT %s FROM stored)', value));
    MOVE ALL FROM rows;
    SELECT sum(total_bytes) - before INTO grown FROM pg_backend_memory_contexts;
    CLOSE rows;
    RETURN grown / size;
END $$;

CREATE VIEW copies AS
SELECT condition, value, our_nodes(plan_of('SELECT FROM parts WHERE ' || format(condition, format('(SELECT %s FROM stored)', value)))),
       copies(condition, value) < 4 AS one_copy
FROM (VALUES ('id <@ %s', 'ids'), ('id <@ %s ORDER BY id LIMIT 9999', 'ids'), ('id <@ %s OR id = 1', 'ids'),
             ('plain <@ %s', 'ids'), ('id <@ (%s - 8)', 'ids'), ('%s @> plain', 'bloom'),
             ('%s @> plain', 'cuckoo'), ('bsi_get(%s, plain) > 0', 'counters')) AS cases (condition, value);
TABLE copies;

-- The partitions are too small for a probe scan, unless the planner is told otherwise.
BEGIN;
UPDATE pg_class SET reltuples = 100000 WHERE oid IN (SELECT relid FROM pg_partition_tree('parts'));
SELECT * FROM copies WHERE condition ~ 'plain';
SELECT copies('plain <@ (%s - 8)', 'ids') < 4 AS one_copy;
ROLLBACK;
SELECT count(*) AS left_over FROM pg_backend_memory_contexts WHERE name = 'bitmap shared value';

-- A rescan does not fetch the set again.
SELECT our_nodes(plan), pages(plan) / 200 < pg_column_size(ids) / 8192 / 4 AS fetched_once
FROM stored, run('SELECT (SELECT count(*) FROM part0 WHERE id <@ (SELECT ids FROM stored) AND plain > n)
                  FROM generate_series(1, 200) AS n') AS plan;

-- A scan's set outlasts the table that a function took it from.
CREATE FUNCTION stored_ids() RETURNS bitmap LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT ids FROM stored); END';
BEGIN;
DECLARE rows NO SCROLL CURSOR FOR SELECT id FROM parts WHERE id <@ (SELECT stored_ids()) ORDER BY id LIMIT 9999;
FETCH rows;
TRUNCATE stored;
MOVE 2998 FROM rows;
FETCH ALL FROM rows;
ROLLBACK;

-- An array in a PL/pgSQL variable is converted once for a query, and anew when it has changed.
-- A conversion leaves 700 kB in the memory of the row, where row_memory() finds it.
CREATE TABLE posts AS SELECT ARRAY[n, n + 100000]::bitmap AS tags FROM generate_series(1, 3) AS n;
CREATE FUNCTION row_memory(bitmap) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN RETURN (SELECT max(total_bytes) FROM pg_backend_memory_contexts WHERE name = 'ExprContext'); END $$;
CREATE FUNCTION loop_over(wanted bigint[]) RETURNS TABLE (matches bigint, conversions bigint)
LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan AS $$
BEGIN
    FOR turn IN 1..3 LOOP
        RETURN QUERY SELECT count(*) FILTER (WHERE hit), count(*) FILTER (WHERE bytes > 400000)
                     FROM (SELECT tags && wanted AS hit, row_memory(tags) AS bytes FROM posts OFFSET 0) AS t;
        wanted[turn] := turn;
    END LOOP;
END $$;
SELECT * FROM loop_over(ARRAY(SELECT n * 1000003::bigint FROM generate_series(1, 50000) AS n));

-- An expression keeps its call site while the variable changes.
DO $$
DECLARE wanted integer[] := '{1,2}';
BEGIN
    FOR n IN 1..4 LOOP
        wanted[2] := n;
        ASSERT bitmap '{3}' && wanted = (n = 3);
    END LOOP;
    wanted[2] := NULL;
    PERFORM bitmap '{3}' && wanted;
END $$;

DROP SCHEMA plan_test CASCADE;
