-- Cuckoo filters.
\pset format unaligned
\pset tuples_only on
CREATE FUNCTION pg_temp.state_of(query text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE query;
    RETURN 'no error';
EXCEPTION WHEN OTHERS THEN
    RETURN SQLSTATE;
END $$;
CREATE FUNCTION pg_temp.hits(f cuckoo, low integer, high integer, step integer = 1) RETURNS bigint
    LANGUAGE sql AS 'SELECT count(*) FROM generate_series(low, high, step) n WHERE f @> n';
CREATE FUNCTION pg_temp.span(low integer, high integer, step integer = 1) RETURNS integer[]
    LANGUAGE sql AS 'SELECT array(SELECT generate_series(low, high, step))';
-- The stored bytes can never change.
SELECT cuckoo_send(cf_add_all(cf_new(4), '{-5,-5,7}'::smallint[]));
SELECT md5(cuckoo_send(cf_add_all(cf_new(100, 1e-6), pg_temp.span(1, 1000))));
SELECT cf_new(1e8), cf_info(cf_new(1e8)), cf_new(1e8) @> 1, cf_info(cf_remove_all(cf_new(1), ARRAY[1]));
-- NULL wipes nothing out.
SELECT cf_add(f, NULL::text) @> 1, cf_remove(f, NULL::text) @> 1, cf_add_all(f, NULL::text[]) @> 1,
       cf_remove_all(f, ARRAY[NULL]) @> 1, cf_add(NULL, 1) IS NULL, cf_remove(NULL, 1) IS NULL
FROM cf_add(cf_new(10), 1) f;
SELECT cf_info(cf_agg(n)), cf_agg(n, 10) IS NULL FROM generate_series(1, 0) n;
-- The functions behind @>, for each type of key.
SELECT key, cf_contains(f => c, key => key::bigint), cf_contains(c, key), cf_contains(c, md5(key)::uuid),
       cf_contains(c, key::bytea), bf_contains(f => b, key => key::bigint), bf_contains(b, key),
       bf_contains(b, md5(key)::uuid), bf_contains(b, key::bytea)
FROM unnest('{7,8}'::text[]) AS key, cf_add(cf_add(cf_new(100), 7), md5('7')::uuid) AS c,
     bf_add(bf_add(bf_new(100), 7), md5('7')::uuid) AS b;
-- Parameters.
SELECT capacity, fpp, pg_temp.state_of(format('SELECT cf_new(%L, %L)', capacity, fpp)),
       pg_temp.state_of(format('SELECT cf_agg(1, %L, %L)', capacity, fpp))
FROM (VALUES ('100', '0'), ('100', '1'), ('100', '5'), ('100', '-0.1'), ('100', 'NaN'), ('100', '0.04'),
             ('-1', '0.01'), ('0.01', '100'), ('1e9', '0.01'), ('1', '1e-9'), ('1', '0.03'))
     AS cases (capacity, fpp);
-- Copies are counted, and an absent key is not removed.
SELECT (cf_info(f)).keys, cf_remove(f, 'a') @> 'a', cf_remove_all(f, ARRAY['a', 'a']) @> 'a',
       cuckoo_send(cf_remove(f, 'c')) = cuckoo_send(f), cuckoo_send(cf_remove_all(f, ARRAY['c'])) = cuckoo_send(f)
FROM (SELECT cf_agg(key) FROM unnest(ARRAY['a', 'b', NULL, 'a']) key) AS filter (f);
-- Repeats of one key take no room, and repeats of all keys little.
SELECT (cf_info(many)).bytes = (cf_info(one)).bytes, (cf_info(many)).keys,
       cf_remove_all(many, array_fill(1, '{99999}')) @> 1, cf_remove_all(many, array_fill(1, '{100000}')) @> 1
FROM cf_add(cf_new(1000), 1) one, cf_add_all(cf_new(1000), array_fill(1, '{100000}')) many;
SELECT capacity, keys, layers, 8 * bytes / capacity
FROM (SELECT cf_agg(n % 20000) FROM generate_series(1, 60000) n) AS filter (f), cf_info(f);
-- Growth keeps the rate, and removal loses no other key.
SELECT bool_and(pg_temp.hits(halved, start + 2, start + 100000, 2) = 50000),
       bool_and(pg_temp.hits(grown, -20000, -1) <= 250), max((cf_info(grown)).current_fpp) <= 0.01
FROM generate_series(0, 400000, 100000) start,
     cf_add_all(cf_new(64), pg_temp.span(start + 1, start + 100000)) grown,
     cf_remove_all(grown, pg_temp.span(start + 1, start + 100000, 2)) halved;
SELECT pg_temp.hits(f, 1, 5000), pg_temp.hits(f, -100000, -1) <= 1000
FROM (SELECT cf_agg(n, 100) FROM generate_series(1, 5000) n) AS filter (f);
-- Tiny filters keep their rate: 1,000 filters and 500 probes each allow 50 false positives.
SELECT capacity, sum(pg_temp.hits(f, -500 * n, -500 * n + 499)) <= 50
FROM unnest('{1,2,10,100}'::integer[]) capacity, generate_series(1, 1000) n,
     cf_add_all(cf_new(capacity, 1e-4), pg_temp.span(100 * n, 100 * n + capacity - 1)) f
GROUP BY capacity ORDER BY capacity;
-- A window's final function leaves its state usable.
SELECT n, (cf_info(cf_agg(n / 2) OVER (ORDER BY n))).keys FROM generate_series(1, 3) n;
-- A parallel plan counts every row.
CREATE TABLE cuckoo_rows AS SELECT n, 'key ' || n % 40000 AS key FROM generate_series(1, 60000) n;
ALTER TABLE cuckoo_rows SET (parallel_workers = 2);
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
EXPLAIN (COSTS OFF) SELECT cf_agg(key, 1e6) FROM cuckoo_rows;
CREATE TABLE cuckoo_filter AS SELECT cf_agg(key, 1e6) AS f FROM cuckoo_rows;
SET max_parallel_workers_per_gather = 0;
SELECT count(*) FROM cuckoo_rows WHERE (SELECT f FROM cuckoo_filter) @> key;
SELECT (cf_info(cf_remove_all(f, array(SELECT key FROM cuckoo_rows)))).current_fpp FROM cuckoo_filter;
-- A trigger keeps a filter current.
UPDATE cuckoo_filter SET f = (SELECT cf_agg(key) FROM cuckoo_rows);
CREATE FUNCTION pg_temp.track() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE cuckoo_filter SET f = cf_add(cf_remove(f, OLD.key), NEW.key);
    RETURN NULL;
END $$;
CREATE TRIGGER track AFTER INSERT OR UPDATE OR DELETE ON cuckoo_rows
    FOR EACH ROW EXECUTE FUNCTION pg_temp.track();
DELETE FROM cuckoo_rows WHERE n % 1000 = 0;
UPDATE cuckoo_rows SET key = upper(key) WHERE n % 1000 = 1;
INSERT INTO cuckoo_rows VALUES (0, 'new'), (0, NULL);
SELECT bool_and(f @> key), count(key), min((cf_info(f)).keys) FROM cuckoo_rows, cuckoo_filter;
SELECT cuckoo_send(f::text::cuckoo) = cuckoo_send(f) FROM cuckoo_filter;
DROP TABLE cuckoo_rows, cuckoo_filter;
-- Every prefix, and a wrong count, is refused.
SELECT pg_temp.state_of(format('SELECT %L::cuckoo', 'base64:' || encode(substr(b, 1, n), 'base64'))), count(*)
FROM cuckoo_send(cf_add(cf_new(10), 1)) b, generate_series(0, length(b) - 1) n GROUP BY 1;
SELECT ('base64:' || encode(set_byte(b, 40, 2), 'base64'))::cuckoo FROM cuckoo_send(cf_add(cf_new(10), 1)) b;
SELECT bf_new(1)::text::cuckoo;
