-- Processes that divide the rows by ranges of a key's values give a sequential scan's answers.
\set ECHO none
\i sql/include/index_helpers.sql
\set ECHO all
\pset format unaligned
\pset tuples_only on
\pset fieldsep ' | '

-- The last segment has visitors beyond both ends of the others'.
CREATE UNLOGGED TABLE visits (id integer, zero integer, site integer, visitor bigint, url varchar, login citext,
                              mostly_one integer)
WITH (autovacuum_enabled = off);
CREATE INDEX ON visits USING bitmap (id, zero, site, visitor, url, login, mostly_one)
WITH (segment_rows = 7000, pending_rows = 900);
INSERT INTO visits
SELECT n, 0, nullif(n % 7, 3), CASE WHEN n % 50 > 0 THEN hashint4(n % 9000) * (1 + n / 28000 * 9::bigint) END,
       CASE WHEN n % 61 = 0 THEN '' WHEN n % 67 > 0 THEN md5((n % 12000)::text) END,
       CASE WHEN n % 2 = 0 THEN 'A' ELSE 'a' END || abs(hashint4(n % 5001)),
       CASE WHEN n % 10 = 0 THEN hashint4(n) ELSE 0 END
FROM generate_series(1, 30000) AS n;
CREATE TABLE sites AS SELECT n % 9 AS site, 'name ' || n % 4 AS name FROM generate_series(1, 12) AS n;
VACUUM ANALYZE visits, sites;
DELETE FROM visits WHERE id % 97 = 0;
UPDATE visits SET site = 8 WHERE id % 101 = 0;

CREATE TABLE parted (LIKE visits) PARTITION BY HASH (id);
CREATE TABLE parted_0 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE parted_1 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 1);
INSERT INTO parted TABLE visits;
CREATE INDEX ON parted_0 USING bitmap (zero, site, visitor, url);
CREATE INDEX ON parted_1 USING bitmap (url, visitor, site, zero);
CREATE TABLE by_url (LIKE visits) PARTITION BY RANGE (url);
CREATE TABLE by_url_0 PARTITION OF by_url FOR VALUES FROM (MINVALUE) TO ('8');
CREATE TABLE by_url_1 PARTITION OF by_url DEFAULT;
INSERT INTO by_url TABLE visits;
CREATE INDEX ON by_url USING bitmap (zero, url);
VACUUM ANALYZE parted, by_url;

-- It is called once for each segment, which leaves the workers time to come and take their ranges.
CREATE FUNCTION dawdle(zero integer) RETURNS integer LANGUAGE plpgsql STABLE PARALLEL SAFE
AS 'BEGIN PERFORM pg_sleep(0.003); RETURN zero; END';

CREATE FUNCTION digest(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE digest text;
BEGIN
    EXECUTE format('SELECT count(*) || '' '' || md5(string_agg(q::text, '' '' ORDER BY q::text)) FROM (%s OFFSET 0) AS q', query)
    INTO digest;
    RETURN digest;
END $$;

CREATE FUNCTION alone(query text) RETURNS text LANGUAGE sql
SET bitmap.enable_index_aggregate = off SET enable_bitmapscan = off SET enable_seqscan = on
SET max_parallel_workers_per_gather = 0
RETURN digest(replace(query, 'dawdle', ''));

CREATE FUNCTION ranges(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, FORMAT JSON) ' || query INTO plan;
    RETURN coalesce(jsonb_path_query_first(plan, 'strict $.**."Value Ranges"', silent => true)::text,
                    CASE WHEN plan::text ~ 'Gather' THEN 'by segments' ELSE 'alone' END);
END $$;

CREATE TABLE queries (name, query) AS VALUES
    ('group key', 'SELECT url, count(*), max(visitor), max(dawdle(zero)) FROM visits GROUP BY 1'),
    ('two keys', 'SELECT visitor, site, max(dawdle(zero)) FROM visits WHERE site <> 2 GROUP BY 1, 2'),
    ('distinct values', 'SELECT count(DISTINCT visitor), count(*), max(dawdle(zero)) FROM visits'),
    ('of two columns', 'SELECT site, count(DISTINCT url), sum(DISTINCT visitor), max(dawdle(zero)) FROM visits GROUP BY 1'),
    ('also sorted', 'SELECT site, count(DISTINCT url), mode() WITHIN GROUP (ORDER BY url), max(dawdle(zero)) FROM visits GROUP BY 1'),
    ('sorted by group', 'SELECT url, percentile_disc(0.5) WITHIN GROUP (ORDER BY visitor), max(dawdle(zero)) FROM visits GROUP BY 1'),
    ('grouping sets', 'SELECT url, site, grouping(url, site), count(*), max(dawdle(zero)) FROM visits GROUP BY CUBE (1, 2)'),
    ('join', 'SELECT name, count(DISTINCT url), max(dawdle(zero)) FROM visits JOIN sites USING (site) GROUP BY 1'),
    ('partitions', 'SELECT url, count(*), max(dawdle(zero)) FROM parted GROUP BY 1'),
    ('the key of the partitions', 'SELECT url, count(*), max(dawdle(zero)) FROM by_url GROUP BY 1'),
    ('equal but not alike', 'SELECT lower(login), count(*), max(dawdle(zero)) FROM visits GROUP BY login'),
    ('in the order of the table', 'SELECT id, max(dawdle(zero)) FROM visits GROUP BY 1'),
    ('one common value', 'SELECT mostly_one, site, max(dawdle(zero)) FROM visits GROUP BY 1, 2'),
    ('few rows', 'SELECT url, max(dawdle(zero)) FROM visits WHERE id % 100 = 1 GROUP BY 1');
ALTER TABLE queries ADD expected text;
UPDATE queries SET expected = alone(query);

SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SET enable_hashjoin = off;
SET enable_mergejoin = off;
SET enable_nestloop = off;
SET enable_bitmapscan = off;
SET enable_hashagg = off;
SET enable_sort = off;

SELECT name, ranges(query), split_part(expected, ' ', 1), digest(query) = expected FROM queries;

CREATE VIEW faults AS
SELECT count(*) || ' tried, wrong: ' || coalesce(string_agg(name, ', ') FILTER (WHERE digest(query) <> expected), 'none')
FROM queries;

-- A process spills its own groups, and takes a second range when a worker does not start.
SET work_mem = '64kB';
SET parallel_leader_participation = off;
TABLE faults;
SET max_parallel_workers = 1;
TABLE faults;
RESET work_mem;
RESET parallel_leader_participation;

-- The leader knows how many it got.
SELECT ranges(query) FROM queries WHERE name = 'group key';
SET max_parallel_workers = 0;
SELECT ranges(query) FROM queries WHERE name = 'group key';
RESET max_parallel_workers;

-- A Gather that is run again draws the ranges anew.
SET enable_material = off;
RESET enable_nestloop;
SELECT ranges(query), digest(query) = alone(query)
FROM (VALUES ('SELECT n, site, urls FROM generate_series(1, 3) AS n LEFT JOIN
               (SELECT site, count(DISTINCT url) + max(dawdle(zero)) AS urls FROM visits GROUP BY 1) AS counted ON site < n'))
     AS again (query);

DROP TABLE visits, parted, by_url;
DROP EXTENSION citext;
DROP SCHEMA plan_test CASCADE;
