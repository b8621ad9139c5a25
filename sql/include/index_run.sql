-- Runs one family of generated queries, from the root of the source tree, in a database with the extension:
--
--     psql -X -v family=joins -v seed=7 -v count=400 -f sql/include/index_run.sql
--
-- family   scans, aggregates, expressions, rows, joins, pages, words or documents
-- seed     any positive number
-- count    queries, shared among four states of the tables
-- rows     of the main table
-- layout   plain or parted
-- options  of the index
-- parallel if not 0, the share of the queries that must run in parallel
--
-- It stops at the first state in which a query differs, and prints the statements that repeat it. The tables stay
-- in the schema plan_test until the next run. After a crash, log_min_messages = debug1 logs each query.
\set ECHO none
\set QUIET on
\pset format unaligned
\pset tuples_only on
\if :{?seed} \else \set seed 1 \\ \endif
\if :{?count} \else \set count 400 \\ \endif
\if :{?rows} \else \set rows 600 \\ \endif
\if :{?layout} \else \set layout plain \\ \endif
\if :{?parallel} \else \set parallel 0 \\ \endif
\if :{?options} \else \set options 'segment_rows = 250, pending_rows = 40' \\ \endif
SET client_min_messages = warning;
DROP SCHEMA IF EXISTS plan_test CASCADE;
\i sql/include/index_generator.sql
SELECT setval('dice', :seed * 1000000000::bigint) AS dice, source, format(make, :'layout', :rows, :'options') AS make,
       churn, constrain
FROM family WHERE name = :'family' \gset
-- Where some partitions have no index, PostgreSQL's own grouping over the index's rows is often cheaper.
UPDATE family SET least_aggregated = least_aggregated * 0.6 WHERE :'layout' = 'parted';
UPDATE family SET least_parallel = :parallel;
CREATE VIEW progress AS SELECT NOT EXISTS (SELECT FROM trial WHERE differs(trial)) AS agreed;
CREATE VIEW upkeep AS
SELECT 'VACUUM ANALYZE ' || string_agg(oid::regclass::text, ', ') FROM pg_class
WHERE relnamespace = 'plan_test'::regnamespace AND relkind IN ('r', 'p') AND NOT relispartition
  AND relname NOT IN ('rule', 'trial');

\echo vacuumed
:make;
TABLE upkeep \gexec
CALL try(:'family', :'source', :count / 4);
TABLE progress \gset

\if :agreed
\echo changed
:churn;
CALL try(:'family', :'source', :count / 4);
TABLE progress \gset
\endif

\if :agreed
\echo vacuumed again, and changed
TABLE upkeep \gexec
:churn;
CALL try(:'family', :'source', :count / 4);
TABLE progress \gset
\endif

\if :agreed
\echo constrained after the snapshot
CALL try(:'family', :'source', :count / 4, meanwhile => :'constrain');
\endif

SELECT verdict();
SELECT count(bitmap_index_verify(pg_class.oid)::text) > 0 AS verified FROM pg_class JOIN pg_am ON pg_am.oid = relam
WHERE relnamespace = 'plan_test'::regnamespace AND relkind = 'i' AND amname = 'bitmap' \gset
