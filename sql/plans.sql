-- "id <@ set" is never a trap: it reads at most twice the pages of the better of two plain plans.
\set ECHO none
\i sql/include/plan_helpers.sql
\i sql/include/plan_judge.sql
\set ECHO all

CREATE TABLE cases (query text, rival text);
INSERT INTO cases VALUES
    -- Another index is selective.
    ('SELECT count(name) FROM users WHERE id <@ #most AND g BETWEEN 10 AND 12'),
    ('SELECT count(name) FROM users WHERE id <@ #few AND g BETWEEN 10 AND 900'),
    ('SELECT name FROM users WHERE id <@ #most AND g = 7 ORDER BY id'),
    ('SELECT count(name) FROM users WHERE id <@ #most AND id BETWEEN 100 AND 2000'),
    ('SELECT count(name) FROM users WHERE id <@ #most AND created <@ #few'),
    ('SELECT count(name) FROM users WHERE id <@ #most'),
    -- In the order of the id.
    ('SELECT * FROM users WHERE id <@ #few ORDER BY id LIMIT 5'),
    ('SELECT * FROM users WHERE id <@ #late ORDER BY id LIMIT 5'),
    ('SELECT * FROM users WHERE id <@ #most ORDER BY id DESC LIMIT 5'),
    ('SELECT * FROM users WHERE id <@ #few AND id > 1000 ORDER BY id LIMIT 5'),
    ('SELECT * FROM users WHERE id <@ #most AND id > 20000 ORDER BY id LIMIT 5'),
    ('SELECT min(id), max(id) FROM users WHERE id <@ #few'),
    ('SELECT min(id), max(id) FROM users WHERE id <@ #late'),
    ('SELECT 1 FROM users WHERE id <@ #late LIMIT 1'),
    -- In another order.
    ('SELECT g FROM users WHERE id <@ #few ORDER BY g LIMIT 5'),
    ('SELECT g FROM users WHERE id <@ #most ORDER BY g LIMIT 5'),
    ('SELECT * FROM users WHERE id <@ #few ORDER BY g, name LIMIT 5'),
    -- The first groups, or the first rows of a window.
    ('SELECT DISTINCT g FROM users WHERE id <@ #few ORDER BY g LIMIT 2'),
    ('SELECT g, count(name) FROM users WHERE id <@ #few GROUP BY g ORDER BY g LIMIT 2'),
    ('SELECT g, count(name) FROM users WHERE id <@ #most GROUP BY g ORDER BY g LIMIT 2'),
    ('SELECT g, rank() OVER (ORDER BY g) FROM users WHERE id <@ #few ORDER BY g LIMIT 2'),
    -- Under OR.
    ('SELECT count(name) FROM users WHERE id <@ #few OR g = 7'),
    ('SELECT count(name) FROM users WHERE id <@ #most OR g = 7'),
    ('SELECT count(name) FROM users WHERE id <@ #few OR id <@ #other'),
    ('SELECT count(name) FROM users WHERE (id <@ #few AND g > 0) OR g <@ #groups'),
    -- Other indexes on the key.
    ('SELECT count(name) FROM users WHERE id + 1 <@ #few'),
    ('SELECT count(name) FROM users WHERE id + 1 <@ #most'),
    ('SELECT id FROM users WHERE id + 1 <@ #few ORDER BY id + 1 LIMIT 5'),
    ('SELECT count(*) FROM users WHERE g <@ #groups');

-- A window over all rows cannot stop early.
INSERT INTO cases VALUES
    ('SELECT g, count(*) OVER () FROM users WHERE id <@ #old ORDER BY g LIMIT 2', 'SELECT g FROM users WHERE id <= 400');

-- Behind a sublink or a join.
INSERT INTO cases
SELECT format(shape, 'EXISTS (SELECT FROM segs WHERE k IN (''few'', ''other'') AND id <@ b)'),
       format(shape, 'id BETWEEN 29001 AND 29015')
FROM unnest(ARRAY['SELECT name FROM users WHERE %s', 'SELECT name FROM users WHERE %s FOR UPDATE',
                  'SELECT name FROM users WHERE %s ORDER BY id LIMIT 5']) AS shape;
INSERT INTO cases VALUES
    ($$SELECT name FROM users WHERE id <@ ANY (SELECT b FROM segs WHERE k IN ('few', 'other'))$$,
     'SELECT name FROM users WHERE id BETWEEN 29001 AND 29015'),
    ($$SELECT count(name) FROM users WHERE id <@ ANY (SELECT b FROM segs)$$, NULL),
    ($$SELECT count(name) FROM users WHERE NOT EXISTS (SELECT FROM segs WHERE k < 'm' AND id <@ b)$$, NULL),
    ($$SELECT name FROM segs JOIN users ON id <@ b WHERE k = 'few' ORDER BY id LIMIT 5$$,
     'SELECT name FROM users WHERE id <@ #few'),
    ($$SELECT name FROM segs JOIN users ON id + 1 <@ b OR g = 7 WHERE k = 'few'$$,
     'SELECT name FROM users WHERE id + 1 <@ #few OR g = 7'),
    ($$SELECT name FROM segs JOIN users ON id <@ b AND g = 7 WHERE k = 'most'$$, NULL);
SELECT query, judge.* FROM cases, judge(query, rival);

-- The first rows in order, when the members of a large set are all at the far end, or elsewhere.
CREATE FUNCTION plain_pages(query text) RETURNS bigint LANGUAGE sql
SET bitmap.enable_id_scan = off RETURN pages(run(query));
SELECT our_nodes(run(query)), pages(run(query)) < plain_pages(query) / 3 AS quick,
       answer(query) = plain_answer(query) AS same
FROM unnest(ARRAY[
    $$SELECT * FROM users WHERE id <@ (SELECT hidden('old')) ORDER BY created DESC LIMIT 1$$,
    $$SELECT g FROM parts WHERE id <@ (SELECT hidden('most')) ORDER BY g LIMIT 5$$,
    $$SELECT * FROM segs JOIN users ON id <@ b WHERE k = 'old' ORDER BY created DESC LIMIT 1$$,
    $$SELECT * FROM segs JOIN users ON id <@ b WHERE k = 'late' ORDER BY id LIMIT 5$$,
    $$SELECT k, id FROM segs JOIN users ON id <@ b
      WHERE k IN ('late', 'few') AND id <@ (SELECT bitmap_or_agg(b) FROM segs WHERE k IN ('late', 'few'))
      ORDER BY id LIMIT 5$$,
    $$SELECT * FROM users WHERE id <@ ANY (SELECT b FROM segs WHERE k IN ('late', 'few'))
      ORDER BY id LIMIT 5$$]) AS query;

-- A cached plan still chooses, after its set has changed.
PREPARE cached AS SELECT count(name) FROM users WHERE id <@ (SELECT b FROM segs WHERE k = 'other') AND g < 30;
BEGIN;
SELECT pages(run('EXECUTE cached')) < 30 AS looks_up;
UPDATE segs SET b = '{1..30000}' WHERE k = 'other';
SELECT run('EXECUTE cached') @? '$.**."Node Type" ? (@ == "Custom Scan")' AS same_plan,
       run('EXECUTE cached') @? '$.** ? (@."Custom Plan Provider" == "BitmapIdScan" && @."Actual Loops" == 0)' AS does_not;
ROLLBACK;

-- Workers are for a set that is known to be large, and each plan also runs inside one.
BEGIN;
SET LOCAL max_parallel_workers_per_gather = 2;
SET LOCAL min_parallel_table_scan_size = 0;
SET LOCAL parallel_setup_cost = 100;
SELECT set, plan_of('SELECT count(name) FROM users WHERE id <@ ' || set) @? '$.**."Workers Planned"' AS parallel
FROM unnest(ARRAY[$$(SELECT b FROM segs WHERE k = 'most')$$, $$(SELECT b FROM segs WHERE k = 'few')$$,
                  $$(SELECT b FROM segs WHERE lower(k) = 'few')$$]) AS set;
CREATE TEMP TABLE spelt AS
SELECT query, plain_answer(query) AS expected
FROM (SELECT spell(query, 'constant', NULL) AS query FROM cases WHERE query !~ 'FOR UPDATE') AS queries;
SELECT FROM pg_settings, set_config(name, 'on', true) WHERE name IN ('force_parallel_mode', 'debug_parallel_query');
CREATE FUNCTION in_worker(query text, OUT rows text[]) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('SELECT array_agg(t::text ORDER BY t::text) FROM (%s) AS t', query) INTO rows;
END $$;
SELECT count(*) FILTER (WHERE in_worker(query) = ARRAY(SELECT unnest(expected) ORDER BY 1)) = count(*) AS same
FROM spelt;
ROLLBACK;

-- A constant set leaves out the partitions that have no member.
SELECT set, ARRAY(SELECT DISTINCT jsonb_path_query(plan_of('SELECT FROM parts WHERE id <@ bitmap ' || quote_literal(set)),
                                                   '$.**."Relation Name"') #>> '{}' ORDER BY 1) AS scanned
FROM unnest(ARRAY['{5,7}', '{5,29000}', '{5,8000,29000}', '{1..7000}']) AS set;

-- Estimates are within a factor of two.
CREATE FUNCTION error(query text) RETURNS float8 LANGUAGE plpgsql AS $$
DECLARE actual bigint;
BEGIN
    EXECUTE format('SELECT count(*) FROM (%s) AS t', query) INTO actual;
    RETURN abs(ln((plan_of(query) -> 'Plan Rows')::float8 / actual));
END $$;
CREATE TABLE posts AS SELECT id, ARRAY[id % 100, 100 + id % 7]::bitmap AS tags FROM generate_series(1, 5000) AS id;
CREATE TABLE wanted AS SELECT ARRAY[n]::bitmap AS tags FROM generate_series(1, 40) AS n;
CREATE TABLE bands AS SELECT int8range(n * 300, n * 300 + 300)::bitmap AS b FROM generate_series(1, 50) AS n;
ANALYZE posts, wanted, bands;
SELECT query, error(spell(query, form, spelling)) < ln(2) AS close
FROM forms, unnest(ARRAY[
    'SELECT FROM users WHERE id <@ #most',
    'SELECT FROM users WHERE id <@ #few',
    'SELECT FROM users WHERE id <@ (#most & #late)',
    'SELECT FROM users WHERE id <@ (#most - #old)',
    'SELECT FROM users WHERE id <@ (SELECT bitmap_or_agg(b) FROM bands)',
    'SELECT FROM users WHERE id <@ (SELECT bitmap_agg(id) FROM posts)',
    'SELECT FROM users a JOIN users b USING (g) WHERE a.id <@ #most AND b.id <@ #most',
    'SELECT FROM users WHERE EXISTS (SELECT FROM bands WHERE id <@ b)',
    'SELECT FROM users WHERE NOT EXISTS (SELECT FROM bands WHERE id <@ b)',
    'SELECT FROM bands WHERE EXISTS (SELECT FROM users WHERE id <@ b)',
    'SELECT FROM posts p WHERE EXISTS (SELECT FROM wanted w WHERE p.tags && w.tags)',
    'SELECT FROM posts p WHERE NOT EXISTS (SELECT FROM wanted w WHERE p.tags && w.tags)',
    'SELECT FROM posts WHERE tags && #old']) AS query
WHERE form = 'subquery';

-- The union of several sets also serves "&&", through GIN.
CREATE INDEX ON posts USING gin (tags);
SET enable_seqscan = off;
SELECT our_nodes(plan_of(query)), plan_of(query) @? '$.**."Index Cond"' AS by_index, answer(query) = plain_answer(query) AS same
FROM concat('SELECT id FROM posts WHERE tags && ANY (SELECT tags FROM wanted)') AS query;

-- Where rows are locked the union would come in parts, and a row's tags can overlap several.
INSERT INTO wanted VALUES ('{101}');
SELECT answer(query) = plain_answer(query) AS same
FROM concat('SELECT id FROM posts WHERE tags && ANY (SELECT tags FROM wanted WHERE tags && ARRAY[1, 101]) FOR UPDATE') AS query;
RESET enable_seqscan;

-- A set is looked at beforehand only by a user who may read its whole table.
BEGIN;
CREATE ROLE regress_planner;
GRANT USAGE ON SCHEMA plan_test TO regress_planner;
GRANT SELECT ON users, segs TO regress_planner;
CREATE FUNCTION sees_sets() RETURNS boolean LANGUAGE sql
RETURN plan_of($$SELECT FROM users WHERE id <@ (SELECT b FROM segs WHERE k = 'few')$$) -> 'Plan Rows'
    <> plan_of($$SELECT FROM users WHERE id <@ (SELECT b FROM segs WHERE k = 'most')$$) -> 'Plan Rows';
SET LOCAL ROLE regress_planner;
SELECT sees_sets();
RESET ROLE;
ALTER TABLE segs ENABLE ROW LEVEL SECURITY;
CREATE POLICY only_few ON segs USING (k = 'few');
SET LOCAL ROLE regress_planner;
SELECT sees_sets();
ROLLBACK;

-- Nor does the look run a condition that could fail.
SELECT count(*) FROM users WHERE now() IS NULL AND id <@ (SELECT b FROM segs WHERE 1 / (length(k) - 3) = 1);

-- enable_indexscan is obeyed.
SET enable_indexscan = off;
SELECT query, plan_of(spell(query, 'constant', NULL))::text ~ 'BitmapIdScan|"Index (Only )?Scan' AS scans_index
FROM cases WHERE query ~ '#few' LIMIT 3;
RESET enable_indexscan;

-- The count rewrite is strict where its operator is, and calls nothing that is forbidden.
SELECT op, plan_of(format('SELECT FROM segs a LEFT JOIN segs z ON a.k < z.k WHERE cardinality(a.b %s z.b) > 0', op))
           ->> 'Join Type' AS join_type
FROM unnest('{&,|,-}'::text[]) AS op;
BEGIN;
CREATE ROLE regress_planner;
GRANT USAGE ON SCHEMA plan_test TO regress_planner;
GRANT SELECT ON users, segs TO regress_planner;
REVOKE EXECUTE ON FUNCTION bitmap_count(bitmap, bitmap), bitmap_to_bigint_array(bitmap) FROM PUBLIC;
SET LOCAL ROLE regress_planner;
SELECT sum(cardinality(b & b)) FROM segs;
SELECT count(*) FROM users WHERE id + 1 <@ (SELECT b FROM segs WHERE k = 'few');
ROLLBACK;

DROP SCHEMA plan_test CASCADE;
