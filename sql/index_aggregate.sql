-- Random queries over the whole grammar give the same rows, or the same error, with BitmapAggregate as
-- without it. test/t/slow/index_generator.pl is the long run.
\set ECHO none
\i sql/include/index_generator.sql
\set ECHO all
\pset format unaligned
\pset tuples_only on

-- One segment of several zones: fresh, vacuumed, churned, and vacuumed again.
CREATE TABLE things (LIKE new_thing) WITH (fillfactor = 90, autovacuum_enabled = off);
CALL add_things('things', 4500);
CALL index_things('things', '');
CALL try('aggregates', 'things', 50);
VACUUM ANALYZE things;
CALL try('aggregates', 'things', 100);
CALL churn('things', 12);
CALL try('aggregates', 'things', 50);
VACUUM things;
CALL try('aggregates', 'things', 50);
SELECT verdict();

-- Many segments, each with its own codes, and the transaction's own changes.
CREATE TABLE pieces (LIKE new_thing) WITH (fillfactor = 90, autovacuum_enabled = off);
CALL index_things('pieces', 'WITH (segment_rows = 120, pending_rows = 20)');
CALL add_things('pieces', 500);
CALL try('aggregates', 'pieces', 150);
CALL churn('pieces', 15);
VACUUM ANALYZE pieces;
CALL try('aggregates', 'pieces', 150);
SELECT verdict();
BEGIN;
CALL churn('pieces', 8);
CALL try('aggregates', 'pieces', 150);
SELECT verdict();
ROLLBACK;

DROP SCHEMA plan_test CASCADE;
