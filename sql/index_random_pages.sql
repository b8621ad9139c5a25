-- Random sorted pages are those of a sequential scan.
-- sql/include/index_run.sql says how to run other seeds.
\set family pages
\set count 600
\i sql/include/index_run.sql
DROP SCHEMA plan_test CASCADE;
