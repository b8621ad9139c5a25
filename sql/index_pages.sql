-- BitmapPage: its rows are a sequential scan's, and it reads few others.
\set ECHO none
\i sql/include/index_helpers.sql
\set ECHO all
\pset format unaligned
\pset tuples_only on
\pset fieldsep ' | '

-- Equal amounts are spelled in three ways. The index lacks "note", and has only the elements of "tags".
CREATE TABLE t WITH (autovacuum_enabled = off) AS
SELECT n AS id, n % 3 AS kind, round(nullif(n * 7 % 101, 50) / 2, n % 3) AS amount, md5(n::text) COLLATE "C" AS name,
       ARRAY[[n % 5], [n % 7]] AS tags, 'note ' || n AS note
FROM generate_series(1, 6000) AS n;
CREATE INDEX ON t USING bitmap (id, kind, amount, name, tags) WITH (segment_rows = 1500);
CREATE TABLE kinds AS SELECT * FROM (VALUES (0, 'zero'), (1, 'one'), (7, 'seven')) AS kinds (kind, label);

-- One partition has no index, and one has its columns in another order.
CREATE TABLE parted (LIKE t) PARTITION BY LIST (kind);
CREATE TABLE part0 PARTITION OF parted FOR VALUES IN (0);
CREATE TABLE part1 PARTITION OF parted FOR VALUES IN (1);
CREATE TABLE part2 AS SELECT note, tags, name, amount, kind, id FROM t WHERE false;
ALTER TABLE parted ATTACH PARTITION part2 FOR VALUES IN (2);
INSERT INTO parted TABLE t;
CREATE INDEX ON part0 USING bitmap (id, kind, amount);
CREATE INDEX ON part2 USING bitmap (amount, kind, id);
VACUUM ANALYZE t, kinds, parted;

CREATE FUNCTION page_plan(query text) RETURNS jsonb LANGUAGE sql SET enable_seqscan = off SET enable_sort = off
RETURN jsonb_path_query_first(plan_of(query), '$.** ? (@."Custom Plan Provider" == "BitmapPage")');

CREATE FUNCTION paged(VARIADIC queries text[]) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT concat_ws(' | ', abridged(by_table(query)), fault(query), CASE WHEN page_plan(query) IS NULL THEN 'NO PAGE' END)
    FROM unnest(queries) AS query $$;

SELECT paged(
    'SELECT id, amount FROM t ORDER BY amount, id DESC LIMIT 4',
    'SELECT id, amount FROM t ORDER BY amount DESC, id LIMIT 3 OFFSET 58',
    'SELECT id, amount FROM t ORDER BY amount DESC NULLS LAST, name LIMIT 3',
    'SELECT * FROM t WHERE tags @> ''{3}'' ORDER BY name DESC LIMIT 1',
    'SELECT t, ctid, tableoid::regclass FROM t ORDER BY amount NULLS FIRST, id LIMIT 2',
    'SELECT tags FROM t ORDER BY amount, note DESC LIMIT 3',
    'SELECT name FROM parted ORDER BY id DESC, note LIMIT 2',
    'SELECT id, note FROM t ORDER BY amount * kind DESC NULLS LAST, id LIMIT 3',
    'SELECT id, count(*) OVER () / 2 FROM t WHERE kind = 1 ORDER BY name LIMIT 2 OFFSET 1999',
    'SELECT sum(id), count(*) FROM (SELECT id FROM t ORDER BY amount FETCH FIRST 2 ROWS WITH TIES) AS page',
    'SELECT sum(id), count(*) FROM (SELECT id FROM t ORDER BY kind + 1 FETCH FIRST 2 ROWS WITH TIES) AS page',
    'SELECT id FROM t WHERE (amount, id) > (7.0, 5000) ORDER BY amount, id LIMIT 5',
    'SELECT id FROM t WHERE (amount, kind, id) <= (7, NULL, 1) ORDER BY amount DESC, id LIMIT 5',
    'SELECT id, label, note FROM t JOIN kinds USING (kind) ORDER BY amount DESC, id LIMIT 2',
    'SELECT label, note, count(*) OVER () FROM t RIGHT JOIN kinds USING (kind) ORDER BY id DESC LIMIT 2',
    'SELECT tag, note FROM t, unnest(tags) AS tag ORDER BY id DESC, tag LIMIT 3',
    'SELECT parted, tableoid::regclass FROM parted ORDER BY id DESC LIMIT 3',
    'SELECT id, note, count(*) OVER () FROM parted ORDER BY amount, id LIMIT 3 OFFSET 4000');

-- The errors of the limits, and those of a key or a condition in a row that is not on the page.
SELECT paged(
    'SELECT id FROM t ORDER BY id LIMIT (SELECT -1)',
    'SELECT id FROM t ORDER BY id LIMIT 1 OFFSET (SELECT -1)',
    'SELECT note FROM t ORDER BY id LIMIT (SELECT 9223372036854775807) OFFSET 5998',
    'SELECT id FROM t ORDER BY id, 1 / (id - 5000) LIMIT 1',
    'SELECT id FROM t WHERE 1 / (id - 5000) = 0 ORDER BY id LIMIT 1');

-- Deep pages, with a rescan for each offset.
CREATE VIEW deep AS
SELECT format('SELECT skip, page FROM generate_series(490, 6010, 690) AS skip, LATERAL '
              '(SELECT id, note FROM t ORDER BY %s, id LIMIT 3 OFFSET skip) AS page ORDER BY 1, 2', key) AS query
FROM unnest(ARRAY['amount', 'amount DESC', 'amount NULLS FIRST', 'amount DESC NULLS LAST', 'name DESC', 'kind']) AS key;
SELECT paged(query) FROM deep;

-- Rows that tie come in the order of the table, so pages neither overlap nor leave a row out.
SET enable_seqscan = off;
SET enable_sort = off;
SELECT count(DISTINCT note) FROM generate_series(0, 5999, 100) AS skip,
    LATERAL (SELECT note FROM t ORDER BY kind LIMIT 100 OFFSET skip) AS page;

-- How many rows are sorted, and how many are fetched.
CREATE FUNCTION work(query text) RETURNS text LANGUAGE sql
RETURN (SELECT concat_ws(' | ', plan -> 'Rows Sorted', plan -> 'Rows Fetched') FROM run(query) AS plan);
SELECT work('SELECT * FROM t ORDER BY id LIMIT 5');
SELECT work('SELECT id, name FROM t ORDER BY kind DESC, name LIMIT 5');
SELECT work('SELECT * FROM t ORDER BY name LIMIT 5 OFFSET 4000');

EXPLAIN (COSTS OFF)
SELECT note, count(*) OVER () FROM t WHERE (kind, id) > (1, 10)
ORDER BY amount DESC NULLS LAST, name USING ~<~ OFFSET 3 FETCH FIRST 5 ROWS WITH TIES;

BEGIN;
DECLARE page SCROLL CURSOR FOR SELECT id, note FROM t ORDER BY id DESC LIMIT 3;
FETCH 2 FROM page;
FETCH PRIOR FROM page;
COMMIT;
RESET enable_seqscan;
RESET enable_sort;

-- The first rows are dead or changed, and a sort spills.
DELETE FROM t WHERE amount < 5 AND id % 200 > 0;
UPDATE t SET note = 'changed' WHERE id = 101 * 2;
UPDATE t SET amount = -1 WHERE id = 5999;
SET work_mem = '64kB';
SELECT paged(
    'SELECT id, note FROM t ORDER BY amount, id LIMIT 4',
    'SELECT id, note FROM t WHERE name LIKE ''%abc%'' ORDER BY amount, id LIMIT 4',
    'SELECT * FROM t ORDER BY name || '''' LIMIT 2000 OFFSET 100',
    'SELECT * FROM parted ORDER BY amount, id LIMIT 3000');
SELECT paged(query) FROM deep;
RESET work_mem;

-- By its own costs, the planner leaves a short page to a B-tree, unless the page needs a total.
CREATE INDEX ON t (id);
VACUUM ANALYZE t;
SELECT coalesce(our_nodes(plan_of(query)), 'none') FROM unnest(ARRAY[
    'SELECT * FROM t WHERE kind = 1 ORDER BY id LIMIT 5',
    'SELECT * FROM t WHERE kind = 1 ORDER BY id LIMIT (SELECT 5)',
    'SELECT *, count(*) OVER () FROM t WHERE kind = 1 ORDER BY id LIMIT 5',
    'SELECT * FROM t WHERE kind = 1 ORDER BY name LIMIT 5']) AS query;

SET client_min_messages = notice;
SET bitmap.explain_declined = on;
SELECT FROM t ORDER BY name LIMIT 1 \gset
SELECT FROM t ORDER BY id LIMIT 1 \gset
SELECT FROM t ORDER BY note LIMIT 1 \gset
SELECT FROM t WHERE note > '' ORDER BY name LIMIT 1 \gset
SELECT FROM t ORDER BY name LIMIT 1 FOR UPDATE \gset
SELECT xmin FROM t ORDER BY name LIMIT 1 \gset
SELECT random() FROM t ORDER BY name LIMIT 1 \gset
SELECT sum(id) OVER () FROM t ORDER BY name LIMIT 1 \gset
SELECT DISTINCT ON (name) id FROM t ORDER BY name LIMIT 1 \gset
RESET bitmap.explain_declined;
SET client_min_messages = warning;

DROP SCHEMA plan_test CASCADE;
