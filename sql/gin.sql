-- A GIN index gives the answers that plain arrays do.
CREATE SCHEMA gin_test;
SET search_path = gin_test, public;
SELECT FROM setseed(0.1);

CREATE FUNCTION draw(count integer, scale float8) RETURNS bigint[] LANGUAGE sql AS $$
    SELECT ARRAY(SELECT DISTINCT (scale * random() ^ 3)::bigint - 2
                 FROM generate_series(1, count) ORDER BY 1) $$;

CREATE TABLE posts (n serial, ids bigint[], tags bitmap GENERATED ALWAYS AS (ids::bitmap) STORED)
    WITH (autovacuum_enabled = off);
INSERT INTO posts (ids) SELECT draw(n % 6, 10 ^ (n % 5 + 1)) FROM generate_series(1, 1000) AS n;
CREATE INDEX CONCURRENTLY posts_gin ON posts USING gin (tags);
-- These stay in the pending list.
INSERT INTO posts (ids) SELECT draw(n % 60, 10 ^ (n % 7 + 1)) FROM generate_series(1, 200) AS n;
INSERT INTO posts (ids) VALUES (NULL), ('{-9223372036854775808,9223372036854775807}');
SELECT amvalidate(c.oid) FROM pg_opclass c JOIN pg_am a ON a.oid = opcmethod
WHERE opcintype = 'bitmap'::regtype AND amname = 'gin';

-- Exact keys, stretches, one stretch over a toasted set, rows' own sets, and those but for one id.
CREATE TABLE queries AS
SELECT ids, ids::bitmap AS b, ids[1] AS id, int8range(ids[1], ids[2]) AS span
FROM (SELECT draw(count, scale)
      FROM unnest('{0,1,2,3,40,120,2000}'::integer[]) AS count, unnest('{10,1e3,1e6}'::float8[]) AS scale
      UNION ALL SELECT ids FROM posts WHERE n % 53 = 0 OR n > 1200
      UNION ALL SELECT ids || 9999999::bigint FROM posts WHERE n BETWEEN 1050 AND 1059) AS drawn (ids);

CREATE FUNCTION plan_of(query text) RETURNS json LANGUAGE plpgsql AS $$
DECLARE plan json;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
    RETURN plan -> 0 -> 'Plan';
END $$;

CREATE FUNCTION compare(ours text, plain text, OUT indexed boolean, OUT wrong bigint)
LANGUAGE plpgsql SET enable_seqscan = off SET jit = off AS $$
DECLARE query text := format(
    'SELECT count(*) FROM queries q WHERE ARRAY(SELECT n FROM posts p WHERE %s ORDER BY n)
                                       <> ARRAY(SELECT n FROM posts p WHERE %s ORDER BY n)',
    ours, plain);
BEGIN
    indexed := plan_of(query)::text LIKE '%posts_gin%';
    EXECUTE query INTO wrong;
END $$;

SELECT ours, compare.* FROM (VALUES
    ('tags @> q.b', 'p.ids @> q.ids'),
    ('q.b <@ tags', 'p.ids @> q.ids'),
    ('tags <@ q.b', 'p.ids <@ q.ids'),
    ('tags && q.b', 'p.ids && q.ids'),
    ('tags = q.b', 'p.ids = q.ids'),
    ('tags @> q.ids', 'p.ids @> q.ids'),
    ('tags && q.ids', 'p.ids && q.ids'),
    ('tags && q.span', 'q.span @> ANY (p.ids)'),
    ('tags @> q.id', 'q.id = ANY (p.ids)'),
    ('(q.id % 99)::integer <@ tags', 'q.id % 99 = ANY (p.ids)'),
    ('(q.id % 99)::smallint <@ tags', 'q.id % 99 = ANY (p.ids)'),
    ('tags && q.b AND tags @> -2', 'p.ids && q.ids AND -2 = ANY (p.ids)')
) AS forms (ours, plain), compare(ours, plain);

-- Billions of ids are not expanded.
SET enable_seqscan = off;
SELECT (SELECT count(*) FROM posts WHERE tags && '{500..90000000000}')
     = (SELECT count(*) FROM posts WHERE int8range(500, 90000000001) @> ANY (ids)) AS overlap,
       (SELECT count(*) FROM posts WHERE tags <@ '{500..90000000000}')
     = (SELECT count(*) FROM posts WHERE int8range(500, 90000000001) @> ALL (ids)) AS within,
       (SELECT count(*) FROM posts WHERE tags @> '{500..90000000000}') AS containing;

CREATE TABLE few (tags bitmap);
CREATE INDEX ON few USING gin (tags);
INSERT INTO few VALUES ('{}'), ('{1}'), ('{1,9}'), (NULL);
SELECT ARRAY(SELECT tags FROM few WHERE tags <@ '{1,2}') AS within,
       ARRAY(SELECT tags FROM few WHERE tags @> '{}') AS containing,
       ARRAY(SELECT tags FROM few WHERE tags && '{}') AS overlap,
       ARRAY(SELECT tags FROM few WHERE tags = '{}') AS equal;
INSERT INTO few VALUES ('{0..1000000}');

-- A large query is answered from some of its members, and each of the others is still required.
INSERT INTO few SELECT '{1..100}'::bitmap - n FROM generate_series(0, 100) AS n;
SELECT tags FROM few WHERE tags @> '{1..100}';

CREATE EXTENSION btree_gin;
DROP INDEX posts_gin;
CREATE INDEX posts_gin ON posts USING gin ((n % 3), tags);
SELECT * FROM compare('n % 3 = 1 AND tags && q.b', 'n % 3 + 0 = 1 AND p.ids && q.ids');
RESET enable_seqscan;

-- Estimates, on skewed tags.
CREATE TABLE skewed AS
SELECT n, CASE WHEN n % 4 > 0 THEN draw(n % 9, 200)::bitmap END AS tags
FROM generate_series(1, 20000) AS n;
-- Sets too wide for the standard statistics, and too many to read them all.
CREATE TABLE wide AS
SELECT n, noise | (n % 7) AS tags
FROM generate_series(1, 8000) AS n,
     (SELECT bitmap_agg(i << 54) FROM generate_series(1::bigint, 300) AS i) AS t (noise);
CREATE TABLE huge AS SELECT int8range(0, n * 1000000000)::bitmap AS tags FROM generate_series(1::bigint, 9) AS n;
ANALYZE skewed, wide, huge;

CREATE FUNCTION within_2x(rows_of text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE actual float8;
BEGIN
    EXECUTE 'SELECT count(*) FROM ' || rows_of INTO actual;
    RETURN (plan_of('SELECT FROM ' || rows_of) ->> 'Plan Rows')::float8 / actual BETWEEN 0.5 AND 2;
END $$;

SELECT rows_of, within_2x(rows_of) FROM (VALUES
    ($$skewed WHERE tags @> -2$$),
    ($$skewed WHERE 50 <@ tags$$),
    ($$skewed WHERE tags @> '{-2,0}'$$),
    ($$skewed WHERE tags @> ARRAY[-2, -1, 0]$$),
    ($$skewed WHERE '{-1,3}' <@ tags$$),
    ($$skewed WHERE tags @> '{}'$$),
    ($$skewed WHERE tags && '{5,6,70}'$$),
    ($$skewed WHERE tags && int4range(100, NULL)$$),
    ($$skewed WHERE tags <@ '{-2..20}'$$),
    ($$skewed WHERE tags <@ '{}'$$),
    ($$skewed WHERE tags = '{-2}'$$),
    ($$skewed WHERE NOT tags @> -2$$),
    ($$skewed WHERE n <@ '{15000..9000000}'::bitmap$$),
    ($$skewed JOIN generate_series(1, 200) AS tag ON tag - 3 <@ tags$$),
    ($$wide WHERE tags @> 3$$),
    ($$wide WHERE tags @> (5::bigint << 54)$$),
    ($$huge WHERE tags && int8range(0, 9000000000)$$)) AS cases (rows_of);

SELECT tablename, elem_count_histogram[1] AS smallest, elem_count_histogram[100] AS largest, null_frac
FROM pg_stats WHERE tablename IN ('skewed', 'huge') AND attname = 'tags' ORDER BY 1;

CREATE TABLE rare AS SELECT ARRAY[0, i]::bitmap AS tags FROM generate_series(1, 100000) AS i;
CREATE INDEX ON rare USING gin (tags);
ANALYZE rare;
EXPLAIN (COSTS OFF) SELECT * FROM rare WHERE tags && '{-5}' LIMIT 1;

-- Columns with nothing to record, and operands that only running the query may refuse.
CREATE TABLE blank AS SELECT '{}'::bitmap AS empty, NULL::bitmap AS missing;
ANALYZE blank;
SELECT count(*) FROM blank WHERE empty <@ '{1}' AND (missing && ARRAY[1, NULL] OR missing && ARRAY['a']);

-- The estimator, borrowed for other types.
CREATE OPERATOR @@@ (LEFTARG = integer, RIGHTARG = integer, FUNCTION = int4eq, RESTRICT = bitmap_sel);
SELECT count(*) FROM skewed WHERE n @@@ 7;

SET client_min_messages = warning;
DROP SCHEMA gin_test CASCADE;
