-- The index's nodes serve the same queries on every version, and keep PostgreSQL's counters.
\set ECHO none
\i sql/include/index_helpers.sql
\set ECHO all
\pset format unaligned
\pset tuples_only on
\pset fieldsep ' | '

CREATE TABLE t WITH (autovacuum_enabled = off) AS
SELECT n AS id, n % 2 AS g, nullif(n % 3, 0) AS x, chr(65 + n % 2) AS name, n AS unindexed FROM generate_series(1, 600) AS n;
CREATE INDEX t_index ON t USING bitmap (id, g, x, lower(name), (unindexed % 2));
VACUUM ANALYZE t;

-- From PostgreSQL 18, a key of grouping sets is marked as nullable by the grouping.
SELECT * FROM compared(
    'SELECT lower(name), count(*) FROM t GROUP BY ROLLUP (1)',
    'SELECT lower(name), unindexed % 2, count(*) FROM t GROUP BY GROUPING SETS (1, 2)',
    'SELECT GROUPING(lower(name)), upper(lower(name)), sum(x) FROM t GROUP BY CUBE (lower(name))',
    'SELECT coalesce(x, 0), count(*) FROM t GROUP BY ROLLUP (1)',
    'SELECT x IS NULL, g + 1, count(*) FROM t GROUP BY GROUPING SETS (1, 2)',
    'SELECT lower(name), count(*) FROM t GROUP BY ROLLUP (1) HAVING lower(name) IS NULL',
    'SELECT lower(name), count(*) FROM t GROUP BY ROLLUP (1) ORDER BY 1 DESC');

-- The count of a NOT NULL column needs no place in the index.
CREATE TABLE required (g integer, unindexed integer NOT NULL);
INSERT INTO required SELECT g, id FROM t;
CREATE INDEX ON required USING bitmap (g);
VACUUM ANALYZE required;
SELECT * FROM compared('SELECT g, count(unindexed) FROM required GROUP BY 1');

-- What a query adds to idx_scan, idx_tup_read and idx_tup_fetch of pg_stat_user_indexes.
CREATE FUNCTION counted(query text, OUT scanned boolean, OUT read boolean, OUT fetched boolean) LANGUAGE plpgsql AS $$
DECLARE
    index regclass := 't_index';
    scans bigint := pg_stat_get_xact_numscans(index);
    reads bigint := pg_stat_get_xact_tuples_returned(index);
    fetches bigint := pg_stat_get_xact_tuples_fetched(index);
BEGIN
    PERFORM by_index(query);
    scanned := pg_stat_get_xact_numscans(index) > scans;
    read := pg_stat_get_xact_tuples_returned(index) > reads;
    fetched := pg_stat_get_xact_tuples_fetched(index) > fetches;
END $$;

-- The pages of new rows are not all visible.  Only a visit to one counts as a fetch, and with no WAL
-- to say that they are unchanged, each of these must visit them.
ALTER TABLE t SET UNLOGGED;
INSERT INTO t SELECT * FROM t;
SELECT query, counted.* FROM unnest(ARRAY[
    'SELECT count(*) FROM t WHERE g = 1',
    'SELECT x, sum(id) FROM t GROUP BY 1',
    'SELECT id FROM t WHERE x = 1',
    'SELECT unindexed FROM t WHERE g = 1 ORDER BY id LIMIT 3',
    'SELECT count(*) FROM t WHERE id < 0']) AS query, counted(query);

DROP SCHEMA plan_test CASCADE;
