-- A value that a connection has read before is looked for where it was, and never mistaken there.
\set ECHO none
\i sql/include/plan_helpers.sql
\set ECHO all

-- From two chunks to twenty, so that values share pages and their ends fill earlier gaps.
CREATE FUNCTION spaced_ids(n integer, step integer) RETURNS bitmap LANGUAGE sql
    AS 'SELECT bitmap_agg(i * step) FROM generate_series(1, 1100 + n * n * 50) AS i';
CREATE TABLE placed (n integer, step integer, ids bitmap) WITH (autovacuum_enabled = off, toast.autovacuum_enabled = off);
CREATE PROCEDURE fill_placed(step integer) LANGUAGE sql
    AS 'INSERT INTO placed SELECT n, step, spaced_ids(n, step) FROM generate_series(0, 20) AS n';

-- Each is read whole and in slices, and twice: first by the index, and then by its places.
CREATE VIEW misread AS
SELECT count(*) AS read, count(*) FILTER (WHERE NOT is_right) AS misread
FROM generate_series(1, 2) AS pass,
     LATERAL (SELECT bitmap_send(ids) = bitmap_send(spaced_ids(n, step))
                     AND ids @> step * (pass + n * n * 20) AND NOT ids @> step * (pass + n * n * 40) + 1
              FROM placed OFFSET 0) AS checks (is_right);

CALL fill_placed(17);
TABLE misread;

-- The count of a set then takes the table's page and one more.
SELECT cardinality(ids) FROM placed WHERE n = 20;
SELECT min(pages(run('SELECT cardinality(ids) FROM placed WHERE n = 20'))) AS pages FROM generate_series(1, 5);

-- Other values take the places.
DELETE FROM placed WHERE n % 2 = 0;
VACUUM placed;
CALL fill_placed(19);
TABLE misread;

-- The values move, and keep their ids.
VACUUM FULL placed;
TABLE misread;

-- Their places are past the end of the table, and then in use again.
DELETE FROM placed WHERE step = 19;
VACUUM placed;
TABLE misread;
CALL fill_placed(23);
TABLE misread;

-- Values that are not committed, and values that are deleted but still seen.
BEGIN;
CALL fill_placed(29);
TABLE misread;
DECLARE earlier CURSOR FOR TABLE misread;
DELETE FROM placed;
FETCH earlier;
ROLLBACK;
TABLE misread;

DROP SCHEMA plan_test CASCADE;
