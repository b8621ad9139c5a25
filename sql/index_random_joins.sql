-- Random joins of up to five tables give a sequential scan's rows.
-- sql/include/index_run.sql says how to run other seeds.
\set family joins
\set count 400
\i sql/include/index_run.sql
DROP SCHEMA plan_test CASCADE;
