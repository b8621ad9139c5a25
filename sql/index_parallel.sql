-- The index's nodes under a Gather give a sequential scan's answers.
\set ECHO none
\i sql/include/index_helpers.sql
\set ECHO all
\pset format unaligned
\pset tuples_only on
\pset fieldsep ' | '

-- Unlogged, since the notes that a process keeps on changed pages would make it prefer to work alone.
CREATE UNLOGGED TABLE visits (id integer, zero integer, site integer, visitor bigint, url text, paid numeric, note text)
WITH (autovacuum_enabled = off);
CREATE INDEX ON visits USING bitmap (zero, site, visitor, url, paid) WITH (segment_rows = 7000, pending_rows = 900);
INSERT INTO visits
SELECT n, 0, nullif(n % 7, 3), n % 9000 * 1000000007::bigint, md5((n % 12000)::text),
       round(n % 50 / 2.0, 1 + n % 2), 'note ' || n
FROM generate_series(1, 30000) AS n;
CREATE TABLE sites AS SELECT n % 9 AS site, 'name ' || n % 4 AS name FROM generate_series(1, 12) AS n;
CREATE TABLE people AS SELECT n * 1000000007::bigint AS visitor, n % 5 AS age FROM generate_series(2000, 12000) AS n;
VACUUM ANALYZE visits, sites, people;

-- Some pages are not all-visible, and some rows are in the log.
DELETE FROM visits WHERE id % 97 = 0;
UPDATE visits SET site = 8 WHERE id % 101 = 0;

CREATE TABLE parted (LIKE visits) PARTITION BY HASH (id);
CREATE TABLE parted_0 PARTITION OF parted FOR VALUES WITH (MODULUS 3, REMAINDER 0);
CREATE TABLE parted_1 PARTITION OF parted FOR VALUES WITH (MODULUS 3, REMAINDER 1);
CREATE TABLE parted_2 PARTITION OF parted FOR VALUES WITH (MODULUS 3, REMAINDER 2);
INSERT INTO parted TABLE visits;
CREATE INDEX ON parted USING bitmap (zero, site, visitor, url);
VACUUM ANALYZE parted;

-- It is called once for each piece of the index, which leaves the workers time to come and take theirs.
CREATE FUNCTION dawdle(zero integer) RETURNS boolean LANGUAGE plpgsql STABLE PARALLEL SAFE COST 100000
AS 'BEGIN PERFORM pg_sleep(0.004); RETURN true; END';

-- A cursor gets no workers, so these do not loop.
CREATE FUNCTION digest(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE digest text;
BEGIN
    EXECUTE format('SELECT count(*) || '' rows '' || md5(string_agg(q::text, '' '' %s)) FROM (%s) AS q',
                   CASE WHEN query !~ 'LIMIT' THEN 'ORDER BY q::text' END,
                   query || CASE WHEN query !~ 'LIMIT' THEN ' OFFSET 0' ELSE '' END) INTO digest;
    RETURN digest;
END $$;

CREATE FUNCTION alone(query text) RETURNS text LANGUAGE sql
SET bitmap.enable_index_aggregate = off SET enable_bitmapscan = off SET enable_seqscan = on SET work_mem = '64MB'
SET max_parallel_workers_per_gather = 0
RETURN digest(replace(query, 'SLOWLY', 'true'));

CREATE FUNCTION divided(query text, OUT aware text, OUT digest text) LANGUAGE sql
SET max_parallel_workers_per_gather = 2 SET parallel_setup_cost = 0 SET parallel_tuple_cost = 0 SET enable_sort = on SET enable_hashagg = on
SET min_parallel_table_scan_size = 0 SET enable_bitmapscan = off SET enable_hashjoin = off
SET enable_mergejoin = off SET enable_nestloop = off AS $$
    -- If tuples were free, PostgreSQL's own nodes would do the sorting and grouping.
    SELECT set_config('parallel_tuple_cost', '1', true) WHERE query ~ 'WITHIN GROUP';
    SELECT set_config('enable_sort', 'off', true) WHERE query !~ 'GROUP BY 1 ORDER|bit_xor';
    SELECT set_config('enable_hashagg', 'off', true) WHERE query !~ 'bit_xor';
    SELECT (SELECT coalesce(string_agg(DISTINCT name #>> '{}', ', '), 'not divided')
            FROM jsonb_path_query(plan_of(slow), 'strict $.** ? (@."Parallel Aware" == true)."Custom Plan Provider"',
                                  silent => true) AS name),
           digest(slow)
    FROM replace(query, 'SLOWLY', 'dawdle(zero) IS NOT NULL') AS slow $$;

CREATE TABLE queries (name, query) AS VALUES
    ('one group', 'SELECT count(*), sum(paid), avg(paid), min(url), stddev(site), bitmap_agg(visitor) FROM visits WHERE SLOWLY'),
    ('no rows', 'SELECT count(*), max(url) FROM visits WHERE SLOWLY AND site + zero = 99'),
    ('many groups', 'SELECT url, count(*), max(visitor), sum(paid) FROM visits WHERE SLOWLY GROUP BY 1'),
    ('equal but not alike', 'SELECT round(paid, 3), count(*), mode() WITHIN GROUP (ORDER BY url) FROM visits WHERE SLOWLY GROUP BY paid'),
    ('distinct values', 'SELECT site, count(DISTINCT url), sum(DISTINCT visitor), count(*) FROM visits WHERE SLOWLY GROUP BY 1'),
    ('percentiles', 'SELECT percentile_cont(0.3) WITHIN GROUP (ORDER BY paid), count(DISTINCT paid) FROM visits WHERE SLOWLY'),
    ('grouping sets', 'SELECT site, visitor, grouping(site), count(*) FROM visits WHERE SLOWLY GROUP BY CUBE (1, 2) HAVING count(*) > 1'),
    ('top groups', 'SELECT url, sum(site) FROM visits WHERE SLOWLY GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 9'),
    ('join', 'SELECT name, age, count(*) FROM visits JOIN sites USING (site) LEFT JOIN people USING (visitor) WHERE SLOWLY GROUP BY 1, 2'),
    ('rows', 'SELECT site, visitor, url FROM visits WHERE SLOWLY AND paid > 20'),
    ('another aggregate', 'SELECT site, bit_xor(visitor) FROM visits WHERE SLOWLY GROUP BY 1'),
    ('page', 'SELECT id, note, count(*) OVER () FROM visits WHERE SLOWLY ORDER BY url DESC, id LIMIT 20'),
    ('long page', 'SELECT site, visitor, url FROM visits WHERE SLOWLY ORDER BY visitor % 1000, 2, 3, 1 LIMIT 2500'),
    ('partitions', 'SELECT age, count(*), max(url) FROM parted JOIN people USING (visitor) WHERE SLOWLY GROUP BY 1'),
    ('page of partitions', 'SELECT id, note FROM parted WHERE SLOWLY ORDER BY visitor % 1000, id LIMIT 20 OFFSET 40'),
    ('full join', 'SELECT name, count(*), count(url) FROM visits FULL JOIN sites USING (site) GROUP BY 1');
ALTER TABLE queries ADD expected text;
UPDATE queries SET expected = alone(query);

SELECT name, aware, split_part(expected, ' ', 1), digest = expected FROM queries, divided(query);

CREATE VIEW faults AS SELECT count(*) || ' tried, wrong: ' || coalesce(string_agg(name, ', ') FILTER (WHERE digest <> expected), 'none')
FROM queries, divided(query);

-- Groups go from process to process in files, and a lookup in parts has each read its own pieces again.
SET work_mem = '64kB';
SET parallel_leader_participation = off;
TABLE faults;

-- The workers that were planned never start.
SET max_parallel_workers = 0;
TABLE faults;
RESET max_parallel_workers;
RESET parallel_leader_participation;
RESET work_mem;

SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SET enable_seqscan = off;
SET enable_bitmapscan = off;

-- A Gather that is run again.
SET enable_material = off;
PREPARE again AS
SELECT n, site, urls FROM generate_series(1, 2) AS n
LEFT JOIN (SELECT site, count(DISTINCT url) AS urls FROM visits WHERE dawdle(zero) AND site < 2 GROUP BY 1) AS counted
ON site < n;
EXPLAIN (COSTS OFF) EXECUTE again;
CREATE TEMP TABLE repeated AS EXECUTE again;
SELECT n, site, urls, urls = (SELECT count(DISTINCT url) FROM visits WHERE site = repeated.site AND id > 0)
FROM repeated ORDER BY 1, 2;
RESET enable_material;

-- Ties of a page come in the order of the table, as they do without workers.
CREATE TABLE tied AS SELECT id FROM visits WHERE dawdle(zero) ORDER BY site LIMIT 5 OFFSET 400;
SELECT array_agg(id) = ARRAY(SELECT id FROM visits WHERE site = 0 ORDER BY ctid LIMIT 5 OFFSET 400) FROM tied;

-- The processes would not agree on a limit that is volatile.
CREATE FUNCTION few() RETURNS integer LANGUAGE plpgsql VOLATILE PARALLEL SAFE AS 'BEGIN RETURN 3; END';
SELECT volatility, aware
FROM (VALUES ('stable', 'length(current_schema)'), ('volatile', 'few()')) AS cases (volatility, count),
     divided('SELECT id, count(*) OVER () FROM visits WHERE SLOWLY ORDER BY url LIMIT ' || count);

-- A function that is not parallel safe keeps the workers away.
ALTER FUNCTION dawdle PARALLEL RESTRICTED;
SELECT DISTINCT aware FROM queries, divided(query) WHERE name IN ('one group', 'join', 'rows', 'page');

-- At the default costs so small a table gets none either.
RESET parallel_setup_cost;
EXPLAIN (COSTS OFF) SELECT url, count(*) FROM visits GROUP BY 1;

-- A sketch of the counts is shared.  It finds the largest groups, or else gives up for all.
CREATE TABLE hits AS
SELECT 0 AS zero, CASE WHEN n % 10 = 0 THEN n % 70 ELSE n END AS skewed, n AS even FROM generate_series(1, 150000) AS n;
CREATE INDEX ON hits USING bitmap (zero, skewed, even);
ALTER TABLE hits ALTER skewed SET (n_distinct = -1);
VACUUM ANALYZE hits;
ALTER FUNCTION dawdle PARALLEL SAFE;
SELECT key, count, aware, digest = alone(query)
FROM (VALUES ('skewed', 3), ('skewed', 9), ('even', 3)) AS cases (key, count),
     format('SELECT %s, count(*) FROM hits WHERE SLOWLY GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT %s', key, count) AS query,
     divided(query);

DROP EXTENSION citext;
DROP SCHEMA plan_test CASCADE;
