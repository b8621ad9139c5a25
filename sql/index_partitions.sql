-- The index trusts no partition's bounds, and partitions share no subquery's state.
\set ECHO none
\i sql/include/index_helpers.sql
\set ECHO all
\pset format unaligned
\pset tuples_only on
\pset fieldsep ' | '

-- PostgreSQL does not invalidate the cached bounds of a default partition's own partitions.
CREATE TABLE e (region integer, kind integer) PARTITION BY LIST (region);
CREATE TABLE e1 PARTITION OF e FOR VALUES IN (1);
CREATE TABLE rest PARTITION OF e DEFAULT PARTITION BY HASH (kind);
CREATE TABLE rest0 PARTITION OF rest FOR VALUES WITH (MODULUS 1, REMAINDER 0);
CREATE INDEX ON e USING bitmap (region, kind);
INSERT INTO e SELECT 2, n % 5 FROM generate_series(1, 20000) AS n;
VACUUM ANALYZE e;
PREPARE elsewhere AS SELECT count(*) FROM e WHERE region <> 1 OR region IS NULL;
SELECT checked('SELECT count(*) FROM e WHERE region <> 1 OR region IS NULL');
SELECT rows FROM by_index('EXECUTE elsewhere');
ALTER TABLE e DETACH PARTITION e1;
INSERT INTO e SELECT 1, 0 FROM generate_series(1, 100);
SELECT rows FROM by_index('EXECUTE elsewhere');
SELECT checked('SELECT count(*) FROM e WHERE region <> 1 OR region IS NULL',
               'SELECT count(*) FROM rest0 WHERE region <> 1 OR region IS NULL',
               'SELECT count(*) FILTER (WHERE region <> 1 OR region IS NULL), count(*) FROM e',
               'SELECT region, count(*) FROM e GROUP BY 1');

-- The same by ranges, where a partition is dropped and the index lacks the key.
CREATE TABLE r (day integer, kind integer) PARTITION BY RANGE (day);
CREATE TABLE r1 PARTITION OF r FOR VALUES FROM (MINVALUE) TO (10);
CREATE TABLE later PARTITION OF r DEFAULT PARTITION BY HASH (kind);
CREATE TABLE later0 PARTITION OF later FOR VALUES WITH (MODULUS 1, REMAINDER 0);
CREATE INDEX ON r USING bitmap (kind);
INSERT INTO r SELECT 10 + n % 3, n % 2 FROM generate_series(1, 600) AS n;
VACUUM ANALYZE r;
SELECT fault('SELECT count(*) FROM r WHERE day >= 10 OR day IS NULL', must_use => false);
DROP TABLE r1;
INSERT INTO r VALUES (5, 0);
SELECT fault('SELECT count(*) FROM r WHERE day >= 10 OR day IS NULL', must_use => false);

-- A subquery with a parameter is run again for each outer row, for all partitions.
CREATE TABLE h (p integer, a integer) PARTITION BY LIST (p);
CREATE TABLE h0 PARTITION OF h FOR VALUES IN (0);
CREATE TABLE h1 PARTITION OF h FOR VALUES IN (1);
INSERT INTO h SELECT p, a FROM generate_series(0, 1) AS p, generate_series(1, 3) AS a, generate_series(1, a * 1000);
CREATE INDEX ON h USING bitmap (p, a);
CREATE TABLE wanted AS SELECT n AS who, n AS a FROM generate_series(1, 3) AS n;
VACUUM ANALYZE h, wanted;
SELECT checked(format('SELECT n, (%s) FROM generate_series(1, 3) AS n', query)) FROM unnest(ARRAY[
    'SELECT count(*) FILTER (WHERE a IN (SELECT a FROM wanted WHERE who = n)) FROM h',
    'SELECT count(*) FILTER (WHERE a NOT IN (SELECT a FROM wanted WHERE who = n)) FROM h',
    'SELECT count(*) FROM h WHERE a NOT IN (SELECT a FROM wanted WHERE who = n)',
    'SELECT count(*) FROM h WHERE a = 9 OR a IN (SELECT a FROM wanted WHERE who = n)',
    'SELECT count(*) FROM h WHERE a = (SELECT a FROM wanted WHERE who = n)',
    'SELECT count(*) FROM h WHERE a = ANY (ARRAY(SELECT a FROM wanted WHERE who <= n))',
    'SELECT sum((a IN (SELECT a FROM wanted WHERE who = n))::integer) FROM h',
    'SELECT count(*) FROM h GROUP BY a IN (SELECT a FROM wanted WHERE who = n) ORDER BY 1 LIMIT 1',
    'SELECT count(*) FROM h WHERE p = n - 1',
    'SELECT count(*) FROM h JOIN wanted USING (a) WHERE who = n']) AS query;

DROP SCHEMA plan_test CASCADE;
