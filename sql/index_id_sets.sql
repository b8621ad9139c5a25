-- A group's ids are gathered across segments whose ranges differ.
\set ECHO none
\i sql/include/index_helpers.sql
\set ECHO all
\pset format unaligned
\pset tuples_only on

-- Each segment ends at another id, so NULL's place in one is an id's in another.  Some leave the first chunk.
CREATE TABLE visits (day integer, kind integer, visitor bigint);
INSERT INTO visits
SELECT n / 4500, n % 3,
       CASE WHEN n % 11 > 0 THEN n * 7 % (ARRAY[600, 500, 601, 400, 300, 700])[1 + n / 3000 % 6] * 2
                                 + (ARRAY[0, 1, 0, 0, 65000, -300, 0])[1 + n / 3000 % 7] END
FROM generate_series(0, 35999) AS n;
CREATE INDEX ON visits USING bitmap (day, kind, visitor) WITH (segment_rows = 3000);
VACUUM ANALYZE visits;

CREATE VIEW outcomes AS SELECT checked(
    'SELECT count(DISTINCT visitor), md5(bitmap_agg(visitor)::text) FROM visits',
    'SELECT count(DISTINCT visitor), md5(bitmap_agg(visitor)::text) FROM visits WHERE day < 2',
    'SELECT day, count(DISTINCT visitor), bitmap_agg(visitor) FILTER (WHERE kind = 1) FROM visits GROUP BY 1',
    'SELECT day, kind, bitmap_agg(visitor) FROM visits GROUP BY CUBE (1, 2)',
    'SELECT n, (SELECT count(DISTINCT visitor) FROM visits WHERE day < n) FROM generate_series(0, 3) AS n');
TABLE outcomes;

-- The groups spill while some ids are held back.
SET work_mem = '64kB';
SET hash_mem_multiplier = 1;
TABLE outcomes;

DROP EXTENSION citext;
DROP SCHEMA plan_test CASCADE;
