-- Builds with parallel workers. test/t/index_build_workers.pl has progress, failures and other sessions.
\set ECHO none
\i sql/include/index_helpers.sql
\set ECHO all
\pset format unaligned
\pset tuples_only on
\pset fieldsep ' | '

CREATE TABLE goods (id integer, kind integer, note text, tags integer[], attrs jsonb, search tsvector)
WITH (parallel_workers = 3, fillfactor = 50, autovacuum_enabled = off);
INSERT INTO goods
SELECT n, nullif(n % 7, 0), 'note ' || n % 500, ARRAY[n % 5, n % 11], jsonb_build_object('side', n % 4, 'sku', 's' || n),
       to_tsvector('simple', 'w' || n % 90 || ' wool')
FROM generate_series(1, 6000) AS n;
DELETE FROM goods WHERE id % 13 = 0 OR id BETWEEN 1000 AND 1500;
UPDATE goods SET kind = 9 WHERE id % 17 = 0;

CREATE VIEW faults AS
SELECT count(fault(query)) FROM (VALUES
    ('SELECT kind, count(*), sum(id), max(note) FROM goods GROUP BY 1'),
    ('SELECT id, note FROM goods WHERE id BETWEEN 900 AND 4100 AND tags @> ''{3}'''),
    ('SELECT kind, count(*) FROM goods WHERE attrs @> ''{"side": 1}'' GROUP BY 1'),
    ('SELECT sum(id) FROM goods WHERE search @@ ''w7 & wool''')) AS queries (query);

-- Each process makes one segment of so few rows, so the segments count the processes.
CREATE FUNCTION built(index regclass, OUT segments bigint, OUT reltuples real) LANGUAGE sql AS $$
    SELECT bitmap_index_verify(index);
    SELECT segments, reltuples FROM bitmap_index_info(index), pg_class WHERE oid = index $$;

SET max_parallel_maintenance_workers = 2;
SET maintenance_work_mem = '96MB';
CREATE INDEX goods_all ON goods USING bitmap (id, kind, note, tags, attrs, search);
-- From 18, a build does not count the rows of a table that has autovacuum off.
SELECT segments, (SELECT reltuples IN (count, -1) FROM pg_class WHERE oid = 'goods'::regclass), count
FROM built('goods_all'), (SELECT count(*) FROM goods) AS counted;
TABLE faults;

VACUUM FULL goods;
SELECT * FROM built('goods_all'), faults;
REINDEX INDEX goods_all;
SELECT * FROM built('goods_all'), faults;
REINDEX INDEX CONCURRENTLY goods_all;
SELECT * FROM built('goods_all'), faults;
ALTER TABLE goods SET UNLOGGED;
SELECT * FROM built('goods_all'), faults;

-- The segments are listed in the table's order, whichever process finished first.
CREATE TABLE ordered WITH (parallel_workers = 2) AS SELECT n FROM generate_series(1, 30000) AS n;
VACUUM ANALYZE ordered;
CREATE INDEX ON ordered USING bitmap (n) WITH (segment_rows = 1000);
SELECT * FROM by_index('SELECT ARRAY(SELECT n FROM ordered WHERE n > 0) = ARRAY(SELECT generate_series(1, 30000))');

-- Each process needs 32 MB, and a worker must be allowed and free.
SET maintenance_work_mem = '64MB';
REINDEX INDEX goods_all;
SELECT * FROM built('goods_all'), faults;
SET maintenance_work_mem = '63MB';
REINDEX INDEX goods_all;
SELECT * FROM built('goods_all');
SET maintenance_work_mem = '96MB';
SET max_parallel_maintenance_workers = 0;
REINDEX INDEX goods_all;
SELECT * FROM built('goods_all');
SET max_parallel_maintenance_workers = 2;
SET max_parallel_workers = 0;
REINDEX INDEX goods_all;
SELECT * FROM built('goods_all'), faults;
SET max_parallel_workers = 1;
REINDEX INDEX goods_all;
SELECT * FROM built('goods_all'), faults;
RESET max_parallel_workers;

-- Only the last segment of each process is not full.
ALTER INDEX goods_all SET (segment_rows = 100);
REINDEX INDEX goods_all;
SELECT segments BETWEEN ceil(reltuples / 100) AND ceil(reltuples / 100) + 2, faults.* FROM built('goods_all'), faults;

-- The index goes on as any other.
UPDATE goods SET kind = 8 WHERE id % 3 = 0;
VACUUM goods;
SELECT bitmap_index_verify('goods_all'), * FROM faults;
DROP INDEX goods_all;
VACUUM FULL goods;

-- Expressions and predicates. Only a worker finds rows for the second index, and no process for the third.
CREATE INDEX CONCURRENTLY goods_odd ON goods USING bitmap (upper(note), (kind + 1)) WHERE id % 2 = 1;
SELECT *, (SELECT count(*) FROM goods WHERE id % 2 = 1),
       fault('SELECT upper(note), count(*) FROM goods WHERE id % 2 = 1 AND kind + 1 = 3 GROUP BY 1')
FROM built('goods_odd');
CREATE INDEX goods_first ON goods USING bitmap (kind) WHERE id = 1;
SELECT * FROM built('goods_first');
CREATE INDEX goods_none ON goods USING bitmap (kind) WHERE id < 0;
SELECT * FROM built('goods_none');

-- No worker runs an unsafe function or a user's comparison, or reads a temporary table.
CREATE FUNCTION unsafe(n integer) RETURNS integer IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN n; END';
CREATE INDEX goods_unsafe ON goods USING bitmap (unsafe(kind));
SELECT * FROM built('goods_unsafe');
CREATE TYPE mood AS ENUM ('low', 'high');
CREATE FUNCTION mood_cmp(a mood, b mood) RETURNS integer IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN enum_cmp(a, b); END';
CREATE FUNCTION mood_lt(a mood, b mood) RETURNS boolean IMMUTABLE LANGUAGE sql RETURN mood_cmp(a, b) < 0;
CREATE OPERATOR <<< (LEFTARG = mood, RIGHTARG = mood, FUNCTION = mood_lt);
CREATE OPERATOR CLASS mood_ops DEFAULT FOR TYPE mood USING btree AS OPERATOR 1 <<<, FUNCTION 1 mood_cmp(mood, mood);
CREATE TABLE moods WITH (parallel_workers = 2) AS SELECT (enum_range(NULL::mood))[1 + id % 2] AS mood FROM goods;
CREATE INDEX moods_mood ON moods USING bitmap (mood);
SELECT * FROM built('moods_mood');
CREATE TEMP TABLE scratch WITH (parallel_workers = 2) AS TABLE goods;
CREATE INDEX scratch_kind ON scratch USING bitmap (kind);
SELECT * FROM built('scratch_kind');
DROP TABLE scratch;

-- Fewer blocks than processes, and none.
CREATE TABLE few WITH (parallel_workers = 2) AS SELECT generate_series(1, 300) AS n;
CREATE INDEX few_n ON few USING bitmap (n);
SELECT * FROM built('few_n');
TRUNCATE few;
SELECT segments FROM built('few_n');

-- Workers see the transaction's own rows. A broken HOT chain counts though only a worker meets it, in the first block.
CREATE TABLE chains (id integer, kind integer) WITH (parallel_workers = 2, fillfactor = 50);
BEGIN;
INSERT INTO chains SELECT n, n % 5 FROM generate_series(1, 3000) AS n;
CREATE INDEX chains_whole ON chains USING bitmap (id);
UPDATE chains SET kind = 7 WHERE id = 1;
CREATE INDEX chains_broken ON chains USING bitmap (kind);
COMMIT;
SELECT indexrelid::regclass, indcheckxmin, built.* FROM pg_index, built(indexrelid)
WHERE indrelid = 'chains'::regclass ORDER BY indexrelid;

-- A worker's error is the statement's.
\set VERBOSITY terse
CREATE INDEX ON chains USING bitmap ((1 / (id - 1)));

DROP SCHEMA plan_test CASCADE;
