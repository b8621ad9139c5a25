-- Lookups, groups, distinct values and percentiles that outgrow work_mem.
\set ECHO none
\i sql/include/index_helpers.sql
\set ECHO all
\pset format unaligned
\pset tuples_only on
\pset fieldsep ' | '

-- Keys repeat on both sides, some are NULL, and each side has some that the other lacks.
CREATE TABLE sales AS
SELECT nullif(n % 5000, 7) AS near, nullif(n % 5000, 7) * 1000000007::bigint AS far, md5(nullif(n % 5000, 7)::text) AS word,
       n % 11 AS qty
FROM generate_series(1, 8000) AS n;
CREATE INDEX ON sales USING bitmap (near, far, word, qty) WITH (segment_rows = 3000);
CREATE TABLE parts AS
SELECT key AS near, key * 1000000007::bigint AS far, md5(key::text) AS word, n % 13 AS size, lpad(n::text, 30) AS name
FROM generate_series(1, 6000) AS n, nullif(1000 + n % 4500, 1009) AS key;
VACUUM ANALYZE sales, parts;

CREATE FUNCTION forced(query text) RETURNS jsonb LANGUAGE sql
SET enable_seqscan = off SET enable_bitmapscan = off SET enable_hashjoin = off SET enable_mergejoin = off
SET enable_nestloop = off SET enable_hashagg = off SET enable_sort = off
RETURN run(query);

-- A lookup that does not fit is held in parts, for each of which the index's three segments are read again.
SET work_mem = '64kB';
SELECT forced('SELECT count(name) FROM sales AS s JOIN parts AS p USING (word)') #> '{Plans, 0, Steps}';
CREATE TABLE joins (name, form) AS VALUES
    ('inner', 'SELECT qty, name FROM sales AS s JOIN parts AS p ON %s'),
    ('left', 'SELECT qty, name FROM sales AS s LEFT JOIN parts AS p ON %s AND qty < size'),
    ('right', 'SELECT qty, name FROM sales AS s RIGHT JOIN parts AS p ON %s AND qty < size'),
    ('full', 'SELECT qty, name FROM sales AS s FULL JOIN parts AS p ON %s'),
    ('semi', 'SELECT s.near FROM sales AS s WHERE EXISTS (SELECT FROM parts AS p WHERE %s AND length(name) - size > qty + 15)'),
    ('anti', 'SELECT s.near FROM sales AS s WHERE NOT EXISTS (SELECT FROM parts AS p WHERE %s AND length(name) - size > qty + 15)'),
    ('right semi', 'SELECT name FROM parts AS p WHERE EXISTS (SELECT FROM sales AS s WHERE %s AND qty < size)'),
    ('right anti', 'SELECT name FROM parts AS p WHERE NOT EXISTS (SELECT FROM sales AS s WHERE %s AND qty < size)'),
    ('grouped', 'SELECT size, count(*), sum(qty), count(DISTINCT name) FROM sales AS s FULL JOIN parts AS p ON %s GROUP BY 1'),
    ('twice', 'SELECT qty, count(p.name), count(DISTINCT q.name), count(*) FROM sales AS s FULL JOIN parts AS p ON %s
               FULL JOIN parts AS q ON q.near = s.near + 600 GROUP BY 1'),
    ('again', 'SELECT n, (SELECT count(name) FROM sales AS s RIGHT JOIN parts AS p ON %s AND qty = n) FROM generate_series(1, 2) AS n');
SELECT name, bool_and(used AND rows = by_table(query)) AS same,
       bool_and(forced(query) @? '$.** ? (@."Segments Read" > 6)') AS in_parts
FROM joins, unnest(ARRAY['s.near = p.near', '(s.word, s.far) = (p.word, p.far)']) AS key, format(form, key) AS query,
     by_index(query)
GROUP BY name ORDER BY name;

-- Many groups share one pass among their filters, and keys that seldom repeat go to disk unsearched.
CREATE TABLE orders AS SELECT CASE WHEN n < 40000 THEN n ELSE n % 300 END AS buyer, n % 7 AS size FROM generate_series(1, 80000) AS n;
CREATE INDEX ON orders USING bitmap (buyer, size) WITH (segment_rows = 5000);
VACUUM ANALYZE orders;
SELECT checked('SELECT buyer, count(*), sum(12 / size) FILTER (WHERE size > 0), max(size) FILTER (WHERE size % 2 = 1),
                       count(DISTINCT size) FILTER (WHERE size < 4), count(*) FILTER (WHERE size = 9)
                FROM orders GROUP BY 1');

-- The largest of many groups: where a few stand out, where none does, and where a FILTER leaves them few rows.
CREATE TABLE clicks AS
SELECT CASE WHEN n % 4 = 0 THEN nullif(n % 97 * (n % 89) % 60, 5) ELSE n END AS who, (n % 3)::numeric(5, 1) AS size,
       timestamp '2025-01-01' + n * interval '1 second' AS at, md5((n / 2)::text) AS page
FROM generate_series(1, 240000) AS n;
CREATE INDEX ON clicks USING bitmap (who, size, at, page) WITH (segment_rows = 100000);
VACUUM ANALYZE clicks;
RESET work_mem;
SELECT checked(query), forced(query) @? '$.** ? (@."Segments Read" == 6)' AS twice, forced(query) @? '$.** ? (@."Segments Read" == 9)' AS thrice
FROM unnest(ARRAY[
    'SELECT who, size, count(*), max(page) FROM clicks GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 3',
    'SELECT who, size, extract(hour FROM at), count(who) FROM clicks GROUP BY 1, 2, 3 ORDER BY 4 DESC, 1, 2, 3 LIMIT 2 OFFSET 5',
    'SELECT left(page, 8), size, count(*) FROM clicks GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 2',
    'SELECT who, size, count(*) FILTER (WHERE who > 100) FROM clicks GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 3',
    'SELECT who, size, count(*), sum(1 / (who - 1001)) FROM clicks GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 3']) AS query
WHERE query !~ '1001' OR fault(query) IS NOT NULL;
SET work_mem = '64kB';

-- This function looks at the connection's memory now and then, while rows come in and while groups go out.
CREATE TABLE visits AS SELECT n AS id, n % 25000 AS visitor, n % 2 AS side FROM generate_series(1, 50000) AS n;
CREATE INDEX ON visits USING bitmap (id, visitor, side) WITH (segment_rows = 5000);
VACUUM ANALYZE visits;
CREATE FUNCTION memory_used() RETURNS numeric LANGUAGE sql RETURN (SELECT sum(total_bytes) FROM pg_backend_memory_contexts);
CREATE FUNCTION watched(id bigint) RETURNS text LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
    IF id % 2000 = 0 THEN
        PERFORM set_config('index_test.peak', greatest(memory_used(), current_setting('index_test.peak')::numeric)::text, false);
    END IF;
    RETURN lpad(id::text, 300);
END $$;

-- The rows' values come to 15 MB.
CREATE FUNCTION measured(query text, memory text, OUT taken numeric, OUT written numeric) LANGUAGE plpgsql
SET work_mem = '4MB' SET hash_mem_multiplier = 1 AS $$
DECLARE
    before numeric := set_config('index_test.peak', memory_used()::text, false);
    plan jsonb;
BEGIN
    PERFORM set_config('work_mem', memory, true);
    plan := forced(query);
    ASSERT plan ->> 'Custom Plan Provider' = 'BitmapAggregate';
    taken := (current_setting('index_test.peak')::numeric - before) / 1e6;
    written := (plan -> 'Temp Written Blocks')::numeric * current_setting('block_size')::integer / 1e6;
END $$;

-- With enough memory they show.
SELECT taken > 20, written = 0 FROM measured('SELECT watched(sum(id)) FROM visits GROUP BY watched(id)', '200MB');

-- With little, each goes to disk once. For a percentile it also goes through the passes of a sort.
SELECT query, taken < 12 AS bounded, written BETWEEN 10 AND 20 * times AS spilled
FROM (VALUES
    (1, 'SELECT watched(sum(id)) FROM visits GROUP BY watched(id)'),
    (1, 'SELECT watched(sum(id)), max(watched(id)) FROM visits GROUP BY id'),
    (1, 'SELECT watched(count(DISTINCT watched(id))) FROM visits'),
    (1, 'SELECT watched(count(DISTINCT watched(id)) + sum(id)) FROM visits GROUP BY visitor'),
    (3, 'SELECT watched(count(*)), percentile_disc(0.5) WITHIN GROUP (ORDER BY watched(id)) FROM visits GROUP BY side'),
    (4, 'SELECT watched(sum(id)), mode() WITHIN GROUP (ORDER BY watched(id)) FROM visits GROUP BY visitor')) AS cases (times, query),
    measured(query, '2MB');

-- A state that is larger than a buffer of the spill does not stay in memory.
CREATE TABLE essays AS SELECT generate_series(1, 80) AS id;
CREATE INDEX ON essays USING bitmap (id);
SELECT taken < 12 AS bounded, written > 15 AS spilled
FROM measured('SELECT watched(length(max(repeat(md5(id::text), 8000)))) FROM essays GROUP BY id', '2MB');

-- A FILTER gives its memory back before the next one starts.
SET work_mem = '100MB';
CREATE TABLE roots AS SELECT id, sqrt(id) AS root FROM generate_series(1, 12000) AS id;
CREATE INDEX ON roots USING bitmap (id, root);
SELECT set_config('index_test.peak', memory_used()::text, false) AS before \gset
SELECT (by_node(format('SELECT %s, max(watched(id)) FILTER (WHERE id = 2000) FROM roots',
                       string_agg(format('sum(root) FILTER (WHERE id > %s)', n), ', ')))).used
FROM generate_series(1, 100) AS n;
SELECT current_setting('index_test.peak')::numeric - :before BETWEEN 1 AND 5e6;

DROP SCHEMA plan_test CASCADE;
