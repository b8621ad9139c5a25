-- The planner's helpers and the custom scans give a role nothing that it could not have without them.
-- Policies under each scan are in id_scan.sql and probe_scan.sql.
CREATE SCHEMA rights;
SET search_path = rights, public;
CREATE ROLE regress_reader;
GRANT USAGE ON SCHEMA rights TO regress_reader;

-- Nine rows in ten have the tag 7 and the kind 7.
CREATE TABLE posts AS
SELECT id, kind, ARRAY[kind]::bitmap AS tags, id % 2 = 1 AS secret
FROM generate_series(1, 2000) AS id, LATERAL (SELECT CASE WHEN id % 10 > 0 THEN 7 ELSE id END) AS t (kind);
ALTER TABLE posts ADD PRIMARY KEY (id);
CREATE INDEX ON posts USING gin (tags);
ANALYZE posts;
CREATE VIEW open_posts WITH (security_barrier) AS SELECT id, kind, tags FROM posts WHERE NOT secret;
GRANT SELECT ON posts, open_posts TO regress_reader;

CREATE FUNCTION plan_of(query text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (VERBOSE, FORMAT JSON) ' || query INTO plan;
    RETURN plan -> 0 -> 'Plan';
END $$;

-- Do the estimates tell the common value from one that no row has?
CREATE FUNCTION revealed(source text, OUT tag boolean, OUT kind boolean) LANGUAGE sql AS $$
    SELECT plan_of(format('SELECT FROM %s WHERE tags @> 7', source)) -> 'Plan Rows'
        <> plan_of(format('SELECT FROM %s WHERE tags @> 8', source)) -> 'Plan Rows',
           plan_of(format('SELECT FROM %s WHERE kind <@ bitmap ''{7}''', source)) -> 'Plan Rows'
        <> plan_of(format('SELECT FROM %s WHERE kind <@ bitmap ''{8}''', source)) -> 'Plan Rows' $$;

SET ROLE regress_reader;
SELECT * FROM revealed('posts');

-- Behind a barrier and under a policy, neither statistics nor the GIN index serve, and an error
-- cannot quote a hidden row: only row 1 overflows, and it is secret.
RESET ROLE;
UPDATE posts SET tags = '{9223372036854775807}' WHERE id = 1;
SET ROLE regress_reader;
SELECT id FROM posts WHERE bitmap_shift(tags, 1) @> 11;
SELECT * FROM revealed('open_posts');
SELECT id FROM open_posts WHERE bitmap_shift(tags, 1) @> 11;
SELECT id FROM open_posts WHERE id <@ '{1..4}'::bitmap;

RESET ROLE;
ALTER TABLE posts ENABLE ROW LEVEL SECURITY;
CREATE POLICY open ON posts USING (NOT secret);
SELECT plan_of('SELECT FROM posts WHERE tags @> 10') -> 'Node Type' AS for_the_owner;
SET ROLE regress_reader;
SELECT plan_of('SELECT FROM posts WHERE tags @> 10') -> 'Node Type' AS under_the_policy;
SELECT * FROM revealed('posts');
SELECT id FROM posts WHERE bitmap_shift(tags, 1) @> 11;
SELECT count(*) AS statistics FROM pg_stats WHERE schemaname = 'rights';

-- A column that only a scan's own condition reads needs its privilege too.
RESET ROLE;
ALTER TABLE posts DISABLE ROW LEVEL SECURITY;
REVOKE SELECT ON posts FROM regress_reader;
GRANT SELECT (kind) ON posts TO regress_reader;
SET ROLE regress_reader;
SELECT kind FROM posts WHERE id <@ '{10}'::bitmap;
SELECT count(*) FROM posts WHERE tags @> 10;
SELECT attname FROM pg_stats WHERE schemaname = 'rights';
RESET ROLE;
GRANT SELECT (id, tags) ON posts TO regress_reader;

-- The outcome of a query for the reader, once it may not call a function.
CREATE FUNCTION without(revoked regprocedure, query text, OUT outcome text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('REVOKE EXECUTE ON FUNCTION %s FROM PUBLIC', revoked);
    SET LOCAL ROLE regress_reader;
    EXECUTE query INTO outcome;
    RAISE '%', outcome;
EXCEPTION WHEN insufficient_privilege OR raise_exception THEN
    outcome := SQLERRM;
END $$;

\set by_id 'SELECT kind FROM posts WHERE id <@ ''{10}''::bitmap'
SELECT plan_of(:'by_id') -> 'Custom Plan Provider' AS scan, without('bitmap_member(integer, bitmap)', :'by_id');

\set counted 'SELECT sum(cardinality(tags & tags)) FROM posts'
SELECT plan_of(:'counted')::text LIKE '%bitmap_count(%' AS rewritten;
SELECT revoked, without(revoked, :'counted')
FROM unnest(ARRAY['cardinality(bitmap)', 'bitmap_and(bitmap, bitmap)',
                  'bitmap_count(bitmap, bitmap, "char")']::regprocedure[]) AS revoked;

SET client_min_messages = warning;
DROP SCHEMA rights CASCADE;
DROP ROLE regress_reader;
