-- Random queries that workers divide give a sequential scan's rows.
-- sql/include/index_run.sql says how to run other seeds.
\set family expressions
\set count 120
\set parallel 0.2
\i sql/include/index_run.sql
DROP SCHEMA plan_test CASCADE;
