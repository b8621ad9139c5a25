-- Aggregates under every kind of plan, against plain SQL.
\set ECHO none
\i sql/include/bitmap_helpers.sql
\set ECHO all
\pset null NULL

-- Groups of 1 to 30,000 rows, with narrow and wide ids and NULLs.
CREATE TABLE event AS
SELECT g, i % 3 AS part,
	CASE WHEN i % 50 > 0 THEN noise(i, g, 40000) * CASE WHEN g % 4 = 0 AND i > 20 THEN -999999937 ELSE 1 END END AS id
FROM generate_series(1, 24) AS g, generate_series(1, (1.54 ^ g)::integer - 1) AS i;
CREATE TABLE tagged AS
SELECT g % 3 AS g, bitmap_agg(id) | ARRAY[-7, g % 2] AS b FROM event GROUP BY event.g, part
UNION ALL SELECT g, NULL FROM generate_series(0, 2) AS g;
ANALYZE event, tagged;

CREATE TABLE plain_ids AS
SELECT g, part, coalesce(array_agg(DISTINCT id) FILTER (WHERE id IS NOT NULL), '{}') AS ids
FROM event GROUP BY CUBE (g, part);
CREATE TABLE plain_sets AS
SELECT g, array_agg(id ORDER BY id) AS in_any, array_agg(id ORDER BY id) FILTER (WHERE n % 2 = 1) AS in_odd,
	array_agg(id ORDER BY id) FILTER (WHERE n = sets) AS in_all
FROM (SELECT g, id, count(*) AS n FROM tagged, unnest(b) AS id GROUP BY g, id) AS counted
	JOIN (SELECT g, count(b) AS sets FROM tagged GROUP BY g) AS sizes USING (g)
GROUP BY g;

-- Whether each query has such a plan, and gives the rows of plain SQL.
CREATE FUNCTION judge(node text) RETURNS TABLE (aggregate text, planned boolean, wrong_rows bigint)
LANGUAGE plpgsql AS $f$
DECLARE
	ours text;
	plain text;
BEGIN
	FOR aggregate, ours, plain IN VALUES
		('ids', 'SELECT g, bitmap_agg(id)::bigint[] FROM event GROUP BY g',
		 'SELECT g, ids FROM plain_ids WHERE g IS NOT NULL AND part IS NULL'),
		('sets', 'SELECT g, bitmap_or_agg(b)::bigint[] AS o, bitmap_xor_agg(b)::bigint[] AS x,
			bitmap_and_agg(b)::bigint[] AS a FROM tagged GROUP BY g', 'TABLE plain_sets')
	LOOP
		planned := plan_has(ours, node);
		EXECUTE 'CREATE TABLE answer AS ' || ours;
		EXECUTE format('SELECT count(*) FROM ((TABLE answer EXCEPT ALL %1$s) UNION ALL (%1$s EXCEPT ALL TABLE answer)) AS t',
			plain) INTO wrong_rows;
		DROP TABLE answer;
		RETURN NEXT;
	END LOOP;
END $f$;

SET jit = off;
SET enable_sort = off;
SELECT * FROM judge('Hashed');
SET work_mem = '64kB';
SELECT * FROM judge('Hashed');
RESET work_mem;
RESET enable_sort;
SET enable_hashagg = off;
SELECT * FROM judge('Sorted');
RESET enable_hashagg;

CREATE VIEW cube_verdict AS
SELECT count(*) AS wrong_rows
FROM (TABLE plain_ids EXCEPT SELECT g, part, bitmap_agg(id)::bigint[] FROM event GROUP BY CUBE (g, part)) AS t;
TABLE cube_verdict;
SET enable_hashagg = off;
TABLE cube_verdict;
RESET enable_hashagg;

SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
ALTER TABLE event SET (parallel_workers = 2);
ALTER TABLE tagged SET (parallel_workers = 2);
SET parallel_leader_participation = off;
SELECT * FROM judge('"Partial"');
SET enable_hashagg = off;
SELECT * FROM judge('"Partial"');
RESET enable_hashagg;

-- A parallel merge loses nothing to NULL rows, nor to a worker that gets no rows.
CREATE TABLE single WITH (parallel_workers = 2) AS
SELECT i, CASE WHEN i <= 5000 THEN ARRAY[i]::bitmap END AS b FROM generate_series(1, 5500) AS i;
SELECT plan_has('SELECT bitmap_or_agg(b) FROM single', '"Partial"');
SELECT bitmap_or_agg(b), bitmap_xor_agg(b), bitmap_and_agg(b), bitmap_agg(i::smallint) FROM single;
SELECT bitmap_or_agg(b), bitmap_xor_agg(b), bitmap_and_agg(b), bitmap_agg(i) FROM single WHERE i = 7;
SELECT bitmap_or_agg(b), bitmap_xor_agg(b), bitmap_and_agg(b), bitmap_agg(i) FROM single WHERE i < 0;
SET max_parallel_workers_per_gather = 0;

-- No rows, and only NULLs.
SELECT '{8,9}' # bitmap_agg(i) FILTER (WHERE false) AS kept, bitmap_agg(NULL::bigint), bitmap_or_agg(b),
	bitmap_xor_agg(b), bitmap_and_agg(b)
FROM single WHERE b IS NULL;

-- Stored inputs of very different sizes, in either order.
CREATE TABLE unequal AS SELECT unnest('{"{1..60000000}","{5,59999999,70000000}"}'::bitmap[]) AS b;
SELECT bitmap_and_agg(b ORDER BY b), bitmap_and_agg(b ORDER BY b DESC) FROM unequal;

-- A rewrite must not change the total row.
SELECT cardinality(a & b), count(*) FROM (VALUES ('{1,2}'::bitmap, '{2,3}'::bitmap)) AS t (a, b)
GROUP BY ROLLUP (a & b) ORDER BY 1;

-- A final function leaves its state usable.
SELECT b, bitmap_or_agg(b) OVER w, bitmap_and_agg(b) OVER w, bitmap_xor_agg(b) OVER w
FROM unnest('{"{1,2}","{2,3}","{9}"}'::bitmap[]) AS b WINDOW w AS (ORDER BY b);
SELECT count(*), bool_and(running = (so_far)::bitmap) AS running, bool_and(moving = nearby::bitmap) AS moving,
	bool_and(lagged = (so_far[:i - 1])::bitmap) AS kept
FROM (SELECT *, lag(running, 1, '{}') OVER (ORDER BY i) AS lagged FROM (
	SELECT i, bitmap_agg(id) OVER up AS running, array_agg(id) OVER up AS so_far,
		bitmap_agg(id) OVER near AS moving, array_agg(id) OVER near AS nearby
	FROM generate_series(1, 1200) AS i, noise(i, 6, 300000) AS id
	WINDOW up AS (ORDER BY i), near AS (ORDER BY i ROWS BETWEEN 20 PRECEDING AND 3 FOLLOWING)) AS framed) AS t;

-- Anyone can call a state's functions.
CREATE AGGREGATE state_of(bigint) (STYPE = bitmap_state, SFUNC = bitmap_agg_add);
CREATE AGGREGATE seeded(bigint) (STYPE = bitmap_state, SFUNC = bitmap_agg_add, FINALFUNC = bitmap_agg_final,
	INITCOND = '{100..200}');
CREATE AGGREGATE merged(bitmap_state) (STYPE = bitmap_state, SFUNC = bitmap_or_agg_combine,
	FINALFUNC = bitmap_agg_final);
CREATE TABLE states AS SELECT n, state_of(i) AS state FROM unnest('{3,20,3000}'::integer[]) AS n,
	generate_series(1, n) AS i GROUP BY n;
SELECT n, state, bitmap_agg_final(state), bitmap_state_send(state) = bitmap_send(state::text::bitmap) AS sent
FROM states ORDER BY n;
SELECT merged(state), seeded(n) FROM states;
\pset format unaligned
SELECT expression, left(outcome(expression), 5) AS outcome FROM unnest(ARRAY[
	$$bitmap_agg_add(NULL, 1)$$, $$bitmap_agg_add('{1}', 2::bigint)$$, $$bitmap_or_agg_add('{1}', '{2}')$$,
	$$bitmap_xor_agg_combine('{1}', '{2}')$$, $$SELECT bitmap_agg_add(state_of(i), 0) FROM generate_series(1, 3) AS i$$,
	$$SELECT bitmap_agg_add(state_of(i), 0) FROM generate_series(1, 3000) AS i$$,
	$$SELECT bitmap_or_agg_add(state_of(i), '{0}') FROM generate_series(1, 3000) AS i$$,
	$$bitmap_agg_final(NULL)$$, $$bitmap_agg_final('{2,1}')$$, $$'base64:8QT//w=='::bitmap_state$$,
	$$'{1}'::bitmap::bitmap_state$$]) AS expression;

-- No state is handed to another's inverse function.
CREATE FUNCTION inverse(state bitmap_state, id integer) RETURNS bitmap_state
LANGUAGE plpgsql AS 'BEGIN RETURN state; END';
CREATE AGGREGATE moving(integer) (
	STYPE = bitmap_state, SFUNC = bitmap_agg_add, FINALFUNC = bitmap_agg_final,
	MSTYPE = bitmap_state, MSFUNC = bitmap_agg_add, MFINALFUNC = bitmap_agg_final, MINVFUNC = inverse);
SELECT max(cardinality(b)) FROM (SELECT moving(i) OVER (ROWS 1000 PRECEDING) FROM generate_series(1, 3000) AS i) AS t (b);

DROP SCHEMA bitmap_test CASCADE;
