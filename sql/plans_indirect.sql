-- Sets in a join, an array or a sublink, and sets that workers or partitions share.
\set ECHO none
\i sql/include/plan_helpers.sql
\i sql/include/plan_judge.sql
\set ECHO all
\pset format unaligned
\pset tuples_only on
\pset fieldsep ' | '
CREATE TABLE others (LIKE users INCLUDING INDEXES) WITH (fillfactor = 40);
INSERT INTO others TABLE users;
VACUUM ANALYZE others;
DELETE FROM forms WHERE form IN ('aggregate', 'computed');

-- The rule of plans.sql, for each way to write a set. A join under a LIMIT tests the ordered table.
SELECT query, judge.* FROM (VALUES
    ('SELECT b.g FROM users a JOIN others b USING (id) WHERE b.id <@ #few ORDER BY b.g LIMIT 2', NULL),
    ('SELECT b.g FROM users a JOIN others b USING (id) WHERE a.id <@ #most ORDER BY b.g LIMIT 1', NULL),
    ('SELECT b.g FROM users a JOIN others b ON b.id = a.g WHERE a.id <@ #few ORDER BY b.g LIMIT 2', NULL),
    ('SELECT b.id FROM users a JOIN others b USING (id) WHERE b.id <@ #old ORDER BY b.created DESC LIMIT 1',
     'SELECT (SELECT name FROM others WHERE id = a.id) FROM users a WHERE id = ANY (#old::bigint[])'),
    ('WITH j AS MATERIALIZED (SELECT b.* FROM users a JOIN others b USING (id) WHERE a.id <@ #old) '
     'SELECT id FROM j ORDER BY created DESC LIMIT 1',
     'SELECT (SELECT name FROM others WHERE id = a.id) FROM users a WHERE id = ANY (#old::bigint[])'),
    ('WITH kinds AS MATERIALIZED (SELECT generate_series(0, 1) AS n) '
     'SELECT b.g FROM users a JOIN others b ON b.id = a.g JOIN kinds ON n = b.g % 2 WHERE a.id <@ #few ORDER BY b.g LIMIT 1', NULL),
    ('SELECT count(b.name) FROM users a JOIN others b USING (id) WHERE a.id <@ #few', NULL),
    ('SELECT a.id FROM users a JOIN others b ON b.g = a.g WHERE a.id <@ #most AND b.id <@ #few ORDER BY a.id LIMIT 5', NULL),
    ('SELECT count(*) FROM users a JOIN others b ON a.g < b.g WHERE a.id <@ #few AND b.id <@ #other', NULL),
    ('SELECT name FROM users WHERE id <@ ANY (ARRAY[#few, NULL, #other])',
     'SELECT name FROM users WHERE id BETWEEN 29001 AND 29015'),
    ('SELECT name FROM users WHERE id <@ ANY (ARRAY[#few, #other]) OR g = 7',
     'SELECT name FROM users WHERE id = ANY (bitmap ''{29001..29015}''::bigint[]) OR g = 7'),
    ('SELECT count(name) FROM users WHERE id <@ ANY (ARRAY[#few, #most]) OR g = 7',
     'SELECT count(name) FROM users'),
    ('SELECT id FROM users WHERE id <@ ANY (ARRAY[#few, #late]) ORDER BY id LIMIT 5',
     'SELECT name FROM users WHERE id >= 15000 ORDER BY id LIMIT 5')) AS cases (query, rival),
    judge(query, rival);

SELECT condition, judge.*
FROM unnest(ARRAY[
    'id <@ ANY (ARRAY(SELECT b FROM segs WHERE %s))',
    'id <@ ANY (SELECT b FROM segs WHERE %s) OR g = 7',
    'EXISTS (SELECT FROM segs WHERE %s AND id <@ b) OR g = 7',
    'EXISTS (SELECT FROM segs WHERE %s AND b @> id + 1 AND g %% 5 < length(k)) OR g = 7',
    'EXISTS (SELECT FROM segs WHERE %s AND id <@ b AND g %% 5 < length(k))',
    'EXISTS (SELECT FROM segs WHERE %s AND b @> id + 1 AND g %% 5 = length(k))',
    'id <@ ANY (SELECT b FROM segs WHERE %s AND g %% 5 < length(k)) OR g = 7']) AS condition,
    judge('SELECT name FROM users WHERE ' || format(condition, $$k IN ('few', 'other')$$),
          'SELECT name FROM users WHERE id = ANY (bitmap ''{29001..29015}''::bigint[]) OR g = 7');

-- The answers, with NULL sets and keys, with no set at all, under NOT, and in outer joins.
INSERT INTO segs VALUES ('null', NULL), ('none', '{}');
INSERT INTO users VALUES (0, NULL, NULL, 'no group');
CREATE TABLE picks AS SELECT * FROM (VALUES ('{few,null}'::text[]), ('{null}'), ('{}'), ('{groups,old,none}')) AS t (keys);
ANALYZE picks;
SELECT query, our_nodes(plan_of(each)), answer(each) = plain_answer(each)
FROM unnest(ARRAY[
    'sum(id) FROM users WHERE g <@ ANY (ARRAY(#))',
    'sum(id) FROM users WHERE id <@ ANY (nullif(ARRAY(#), ''{}''))',
    'sum(id) FROM users WHERE NOT g <@ ANY (ARRAY(#))',
    'sum(id) FROM users WHERE id <@ ALL (ARRAY(#))',
    'sum(id) FROM users WHERE created < 9000 AND (id <@ ANY (ARRAY(#)) OR (g = 9 AND (id <@ ANY (ARRAY(#))) IS NULL))',
    'sum(id) FROM users WHERE g <@ ANY (#) OR id = 0',
    'sum(id) FROM users WHERE id < 999 AND (NOT g <@ ANY (#) OR id = 1)',
    'sum(id) FROM users WHERE id < 999 AND ((g <@ ANY (#)) IS NULL OR id = 1)',
    'sum(id) FROM users WHERE id < 999 AND (id <@ ANY (# ORDER BY k LIMIT 1) OR g = 7)',
    'sum(id) FROM users WHERE id < 999 AND (id <@ ANY (# AND random() < 2) OR g = 7)',
    'sum(id) FROM users WHERE EXISTS (# AND id <@ b AND g <@ b) OR (g = 7 AND EXISTS (# AND created <@ b))',
    'sum(id) FROM users WHERE id < 999 AND NOT EXISTS (# AND id <@ b AND g > length(k))',
    'sum(id) FROM users WHERE EXISTS (# AND id <@ b AND g % 5 < length(k))',
    'sum(id) FROM parts WHERE EXISTS (# AND id <@ b AND g % 5 = length(k)) AND EXISTS (# AND g <@ b AND id > length(k))',
    'id FROM users WHERE EXISTS (# AND id <@ b AND g % 5 < length(k)) ORDER BY created DESC LIMIT 3 FOR UPDATE',
    'count(*) FROM users a LEFT JOIN others b ON b.id = a.g - 99
     WHERE a.id < 999 AND EXISTS (# AND coalesce(b.id, 7) <@ segs.b AND a.g > length(k))',
    'count(*) FROM users a LEFT JOIN others b ON b.id = a.g AND EXISTS (# AND a.id <@ segs.b AND a.g > length(k)) WHERE a.id < 999',
    'min(id) + max(id) FROM users WHERE id <@ ANY (#) OR g = 7',
    'count(b.id) FROM users a LEFT JOIN others b ON b.id = a.g AND (b.id <@ ANY (#) OR b.g = 7) WHERE a.id < 999',
    'count(*) FROM users a LEFT JOIN others b ON b.id = a.g - 99 WHERE a.id < 999 AND (b.id <@ ANY (#) OR a.g = 7)',
    'b.id FROM users a JOIN others b USING (id) WHERE b.id <@ ANY (ARRAY(#)) ORDER BY b.created DESC LIMIT 1',
    'b.id FROM users a JOIN others b USING (id) LEFT JOIN users c ON c.id = b.g - 99
     WHERE b.id <@ ANY (ARRAY(#)) AND coalesce(c.g, 0) < 900 ORDER BY b.created LIMIT 3 FOR UPDATE OF a']) AS query,
    format('SELECT keys, ARRAY(SELECT %s) FROM picks', replace(query, '#', 'SELECT b FROM segs WHERE k = ANY (keys)')) AS each;

-- HAVING makes a row out of none, and a second condition may be what keeps the key from failing.
SELECT condition, answer(query), plain_answer(query)
FROM unnest(ARRAY['EXISTS (# AND id <@ b HAVING true) OR g = 7',
                  'EXISTS (# AND g <> 0 AND 100 / g <@ b) OR g = 7']) AS condition,
     concat('SELECT count(*) FROM users WHERE ', replace(condition, '#', $$SELECT FROM segs WHERE k = 'old'$$)) AS query;

-- A trial that finds too few rows in time leaves none behind, and the next set gets its own trial.
SELECT run(query) @? '$.** ? (@."Index Name" == "others_created_idx" && @."Actual Loops" == 3)',
       answer(query) = plain_answer(query)
FROM concat('SELECT ARRAY(SELECT id FROM others WHERE id <@ ids ORDER BY created DESC LIMIT 2)
             FROM unnest(ARRAY[''{1..900,29998}'', ''{1..900,29997,29999}'', ''{2..899}'']::bitmap[]) AS ids') AS query;

-- A computed set is not computed again for each row, whatever else the conditions hold.
CREATE FUNCTION counted(ids bitmap) RETURNS bitmap LANGUAGE plpgsql STABLE
    AS 'BEGIN PERFORM set_config(''plan_test.calls'', current_setting(''plan_test.calls'') || ''.'', false); RETURN ids; END';
CREATE FUNCTION calls(query text) RETURNS integer LANGUAGE sql
    AS $$SET plan_test.calls = ''; SELECT answer(query); SELECT length(current_setting('plan_test.calls'))$$;
SELECT shape, calls(query) < 10, answer(query) = plain_answer(query)
FROM unnest(ARRAY['count(*) FROM users WHERE id <@ %s OR g = 7',
                  'name FROM users WHERE (id <@ %s OR g = 7) AND now() IS NOT NULL AND tableoid <> 0',
                  'u FROM users u WHERE id <@ %s AND g < 90 AND u IS NOT NULL']) AS shape,
     format('SELECT ' || shape, 'counted((SELECT bitmap ''{1..9000}''))') AS query;

-- For a large union the table is read, and the sublink is run at most for the union's members.
SELECT condition, jsonb_path_query_array(run(query), 'strict $.** ? (@."Parent Relationship" == "SubPlan")."Actual Loops".floor() ? (@ > 0)') -> 0,
       answer(query) = plain_answer(query)
FROM unnest(ARRAY['id <@ ANY (#)', 'EXISTS (# AND id <@ b)', 'EXISTS (# AND id <@ b AND g > length(k))']) AS condition,
     format('SELECT sum(id) FROM users WHERE %s OR g = 7',
            replace(condition, '#', $$SELECT b FROM segs WHERE k IN ('late', 'null')$$)) AS query;

-- All partitions share one union.
SELECT jsonb_array_length(jsonb_path_query_array(
    plan_of($$SELECT FROM parts WHERE id <@ ANY (SELECT b FROM segs WHERE k = 'few') OR g = 7$$),
    'strict $.** ? (@."Node Type" == "Aggregate")'));

-- The union is not built where that could take longer than the query, nor of rows that a policy hides.
CREATE TABLE bands AS SELECT n, int8range(n * 9, n * 9 + 3)::bitmap AS b FROM generate_series(1, 1200) AS n;
ANALYZE bands;
SELECT condition, plan_of(format('SELECT FROM users WHERE %s AND (id <@ ANY (SELECT b FROM bands) OR g = 7)', condition))::text
                  ~ 'bitmap_or_agg'
FROM unnest('{id = 5, id > 5}'::text[]) AS condition;
BEGIN;
CREATE ROLE regress_uniter;
GRANT USAGE ON SCHEMA plan_test TO regress_uniter;
GRANT SELECT ON users, segs TO regress_uniter;
ALTER TABLE segs ENABLE ROW LEVEL SECURITY;
CREATE POLICY only_few ON segs USING (k = 'few');
SET LOCAL ROLE regress_uniter;
SELECT count(*) FROM users WHERE id <@ ANY (SELECT b FROM segs) OR g = -1;
SELECT count(*) FROM users WHERE id <@ ANY (SELECT b FROM bands WHERE n = 1) OR g = -1;
ROLLBACK;

-- Workers aggregate the rows of a set that turns out large, and are not started for a small one.
BEGIN;
SET LOCAL max_parallel_workers_per_gather = 2;
SET LOCAL min_parallel_table_scan_size = 0;
SET LOCAL parallel_setup_cost = 100;
SELECT shape, set, run(query) @? '$.** ? (@."Node Type" starts with "Gather" && @."Actual Loops" > 0)',
       answer(query) = plain_answer(query)
FROM unnest(ARRAY['SELECT count(name), 7, sum(g) + 1 FROM users WHERE id <@ %s',
                  'SELECT count(name) FROM users WHERE id <@ %s OR g = 7 HAVING count(*) > 99',
                  'SELECT name IS NULL, max(g) FROM users WHERE id <@ %s GROUP BY 1']) AS shape,
     unnest('{few,most}'::text[]) AS set, format(shape, format('(SELECT hidden(%L))', set)) AS query;
ROLLBACK;

-- A kept plan has one copy of a large constant in a subquery, however many partitions it reads.
CREATE TABLE days (day integer, id integer) PARTITION BY HASH (day);
SELECT format('CREATE TABLE day%s PARTITION OF days FOR VALUES WITH (MODULUS 10, REMAINDER %1$s)', n)
FROM generate_series(0, 9) AS n \gexec
INSERT INTO days SELECT n, n * 500 FROM generate_series(1, 2000) AS n;
SELECT bitmap_agg(n * 1000) AS large, pg_column_size(bitmap_agg(n * 1000)) AS size FROM generate_series(1, 200000) AS n \gset
PREPARE kept AS SELECT count(*) FROM days WHERE id <@ (SELECT :'large'::bitmap);
EXECUTE kept;
SELECT sum(used_bytes) / :size < 3 FROM pg_backend_memory_contexts WHERE name = 'CachedPlan' AND ident LIKE 'PREPARE kept%';

DROP SCHEMA plan_test CASCADE;
