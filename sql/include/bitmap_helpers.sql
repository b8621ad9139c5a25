-- What the bitmap_* tests share. It all lives in the schema bitmap_test, which each drops at its end.
SET client_min_messages = warning;
CREATE SCHEMA bitmap_test;
SET search_path = bitmap_test, public;

\i sql/include/outcome.sql

CREATE FUNCTION plan_has(query text, node text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
	plan json;
BEGIN
	EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
	RETURN strpos(plan::text, node) > 0;
END $$;

-- Seeded numbers that are the same on every version.
CREATE FUNCTION noise(i bigint, seed bigint, bound bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (hashint8extended(i, seed) & 9223372036854775807) % bound;

-- Sets of every shape, as rows, as ascending arrays and as bitmaps.
CREATE TABLE member AS
SELECT 'one' AS name, 70000::bigint AS id
UNION SELECT 'few', unnest('{-65537,-1,0,1,65535,65536,70000}'::bigint[])
UNION SELECT 'extremes', unnest('{-9223372036854775808,0,9223372036854775806,9223372036854775807}'::bigint[])
UNION SELECT 'array', noise(i, 1, 200000) - 50000 FROM generate_series(1, 600) AS i
UNION SELECT 'bitsets', noise(i, 2, 131072) FROM generate_series(1, 12000) AS i
UNION SELECT 'runs', i FROM generate_series(60000, 72000) AS i WHERE i % 1000 < 400
UNION SELECT 'lists', noise(i, 3, 20000000) FROM generate_series(1, 1000) AS i
UNION SELECT 'wide', hashint8extended(i, 4) FROM generate_series(1, 12000) AS i
UNION SELECT 'pages', noise(i, 3, 20000000) FROM generate_series(1, 6000) AS i;

CREATE TABLE sample AS
SELECT name, ids, ids::bitmap AS b
FROM (SELECT name, array_agg(id ORDER BY id) FROM member GROUP BY name
	  UNION ALL SELECT 'empty', '{}') AS t (name, ids);
CREATE INDEX ON member (name, id);
ANALYZE member, sample;
