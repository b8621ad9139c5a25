-- A table gives the same rows through a scan that looks ahead as without it.
CREATE SCHEMA probe_scan;
SET search_path = probe_scan, public;
SET jit = off;
SET max_parallel_workers_per_gather = 0;

CREATE TABLE events (n integer, id integer, small smallint, big bigint, url varchar, token uuid,
                     raw bytea) PARTITION BY RANGE (n);
CREATE TABLE many PARTITION OF events FOR VALUES FROM (100) TO (MAXVALUE);
CREATE TABLE few PARTITION OF events DEFAULT;
INSERT INTO events
SELECT n, id, n % 60000 - 30000, id, id, md5(id::text)::uuid, int4send(id)
FROM generate_series(1, 101000) AS n, nullif(n * 7919 % 10000000 * sign(n % 50)::integer, 0) AS id;
UPDATE events SET url = repeat('long', 5000) WHERE n IN (300, 301);

-- Each large value has over a megabyte.
CREATE TABLE stored (name text, ids bitmap, bloom bloom, cuckoo cuckoo);
INSERT INTO stored
SELECT 'large', (SELECT bitmap_agg(n) FROM generate_series(-13000, 10000000, 13) AS n),
       bf_agg(key, 1e6), cf_agg(key, 1e6)
FROM events, unnest(ARRAY[url, token::text, small::text]) AS key WHERE n % 7 = 6;
UPDATE stored SET bloom = bf_add_all(bloom, keys), cuckoo = cf_add_all(cuckoo, keys)
FROM (SELECT array_agg(raw) AS keys FROM events WHERE n % 5 = 1) AS raws;
INSERT INTO stored VALUES ('null', NULL, NULL, NULL), ('empty', '{}', bf_new(10), cf_new(10)),
    ('small', '{1..900000}', bf_add(bf_new(10), 799819), cf_add(cf_new(10), 799819));
ANALYZE events, stored;
CREATE VIEW large AS SELECT * FROM stored WHERE name = 'large';
SELECT least(pg_column_size(ids), pg_column_size(bloom), pg_column_size(cuckoo)) > 2 ^ 20 FROM large;

CREATE FUNCTION scans(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
    RETURN (SELECT string_agg(CASE WHEN node @> '{"Parallel Aware": true}' THEN 'Parallel ' ELSE '' END
                              || (node ->> 'Custom Plan Provider'), ', ')
            FROM jsonb_path_query(plan, 'strict $.** ? (exists (@."Custom Plan Provider"))') AS node);
END $$;

-- In the first query of a connection.
\connect
SELECT probe_scan.scans('SELECT FROM probe_scan.many WHERE (SELECT cuckoo FROM probe_scan.large) @> url');
SET search_path = probe_scan, public;
SET jit = off;
SET max_parallel_workers_per_gather = 0;

-- "same" is NULL for a query without rows.
CREATE FUNCTION compare(query text, OUT scans text, OUT same boolean) LANGUAGE plpgsql AS $$
DECLARE
    digest text := format('SELECT sum(hashtext(t::text)) FROM (%s) AS t', query);
    ours bigint;
    plain bigint;
BEGIN
    scans := scans(query);
    EXECUTE digest INTO ours;
    SET LOCAL bitmap.enable_id_scan = off;
    ASSERT scans(query) IS NULL;
    EXECUTE digest INTO plain;
    SET LOCAL bitmap.enable_id_scan = on;
    same := ours = plain;
END $$;

-- Every type of value and key.  The subquery is scanned again for each value.
SELECT value, key, compare.*
FROM unnest('{ids,bloom,cuckoo}'::text[]) AS value,
     unnest('{small,id,big,url,token,raw}'::text[]) AS key,
     compare(format('SELECT name, (SELECT sum(n) FROM many WHERE %s @> %s) FROM stored', value, key))
WHERE value <> 'ids' OR key IN ('small', 'id', 'big') ORDER BY 1, 2;

SELECT label, compare.* FROM (VALUES
    ('whole rows', 'SELECT ctid, tableoid, e FROM events e WHERE id <@ (SELECT ids FROM large)'),
    ('in order', 'SELECT array_agg(n) FROM many WHERE id <@ (SELECT ids FROM large)'),
    ('conditions', $$SELECT n FROM many WHERE small > 29000 AND (SELECT bloom FROM large) @> url
                     AND id <@ (SELECT ids FROM large) AND n % 2 = 0$$),
    ('limit', $$SELECT ARRAY(SELECT n FROM many WHERE n > least_n AND id <@ (SELECT ids FROM large) LIMIT 3)
                FROM unnest('{0,5000,100990,200000,7}'::integer[]) AS least_n$$),
    ('gated', 'SELECT n FROM many WHERE id <@ (SELECT ids FROM large) AND now() IS NOT NULL'),
    ('small table', 'SELECT n FROM few WHERE id <@ (SELECT ids FROM large)'),
    ('small constant', $$SELECT n FROM many WHERE id <@ '{1..9999}'::bitmap$$),
    ('expression', 'SELECT n FROM many WHERE id + 1 <@ (SELECT ids FROM large)'),
    ('value from the row', 'SELECT count(*) FROM many WHERE id <@ ARRAY[coalesce(big, 0)]::bitmap'),
    ('volatile value', $$SELECT n FROM many WHERE id <@ ('{799819}'::bitmap - random()::bigint)$$),
    ('leaky precheck', $$SELECT n FROM many WHERE url LIKE '1%' AND (SELECT bloom FROM large) @> url$$),
    ('locking', 'SELECT n FROM many WHERE id <@ (SELECT ids FROM large) FOR UPDATE'),
    ('sample', $$SELECT n FROM many TABLESAMPLE BERNOULLI (50) REPEATABLE (1)
                 WHERE id <@ (SELECT ids FROM large)$$)
) AS queries (label, query), compare(query);
SELECT scans('DELETE FROM many WHERE id <@ (SELECT ids FROM large)');

-- A key that the filter refuses is no error while it is only read ahead.
BEGIN;
UPDATE many SET url = 'word' WHERE n = 101000;
SELECT * FROM compare($$SELECT n FROM many WHERE n > 100990
    AND (SELECT bf_add(bf_new(2e6, 0.01, 'guava_long'), 100999 * 7919 % 10000000)) @> url LIMIT 1$$);
ROLLBACK;

SET plan_cache_mode = force_generic_plan;
PREPARE total (bitmap) AS SELECT count(*) FROM many WHERE n < 1000 AND id <@ $1 AND n % 2 = 1;
EXPLAIN (COSTS OFF) EXECUTE total('{}');
EXECUTE total('{799819}');
EXECUTE total(NULL);
RESET plan_cache_mode;

-- Cursors know their row, and go backwards unless told not to.
BEGIN;
SELECT n FROM many WHERE id % 13 = 0 LIMIT 3;
DECLARE ahead NO SCROLL CURSOR FOR SELECT n FROM events WHERE id <@ (SELECT ids FROM large);
FETCH 2 FROM ahead;
UPDATE events SET small = 0 WHERE CURRENT OF ahead RETURNING n;
DECLARE back CURSOR FOR SELECT n FROM many WHERE id <@ (SELECT ids FROM large);
FETCH 2 FROM back;
FETCH BACKWARD FROM back;
DELETE FROM many WHERE CURRENT OF back RETURNING n;
ROLLBACK;

-- In parallel, also when the workers start again.
BEGIN;
SET LOCAL max_parallel_workers_per_gather = 2;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL parallel_tuple_cost = 0;
SET LOCAL enable_material = off;
SELECT compare.* FROM (VALUES
    ('SELECT n FROM events WHERE id <@ (SELECT ids FROM large)'),
    ('SELECT sum(n) FROM many WHERE (SELECT cuckoo FROM large) @> token'),
    ($$SELECT * FROM (VALUES (1), (2), (3)) AS turns
       LEFT JOIN (SELECT sum(n) FROM many WHERE (SELECT bloom FROM large) @> url) AS total ON true$$)
) AS queries (query), compare(query);
ROLLBACK;

-- The id scan looks ahead too when it reads the table.
BEGIN;
CREATE INDEX ON many (id);
SET LOCAL enable_seqscan = off;
SELECT * FROM compare('SELECT name, (SELECT sum(n + tableoid::bigint) FROM many WHERE id <@ ids) FROM stored');
ROLLBACK;

-- Not under a policy, and not without the right to call the function.
BEGIN;
CREATE ROLE regress_probe_scan;
GRANT USAGE ON SCHEMA probe_scan TO regress_probe_scan;
GRANT SELECT ON many, large TO regress_probe_scan;
ALTER TABLE many ENABLE ROW LEVEL SECURITY;
CREATE POLICY early ON many USING (n < 1000);
SET LOCAL ROLE regress_probe_scan;
SELECT * FROM compare('SELECT n FROM many WHERE (SELECT bloom FROM large) @> url');
RESET ROLE;
ALTER TABLE many DISABLE ROW LEVEL SECURITY;
REVOKE EXECUTE ON FUNCTION bf_contains(bloom, text) FROM PUBLIC;
SET LOCAL ROLE regress_probe_scan;
SELECT count(*) FROM many WHERE (SELECT bloom FROM large) @> url;
ROLLBACK;

SET client_min_messages = warning;
DROP SCHEMA probe_scan CASCADE;
