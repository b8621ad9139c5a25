-- Random expressions of several columns, under every aggregate, give a sequential scan's rows or error.
-- sql/include/index_run.sql says how to run other seeds.
\set family expressions
\set count 800
\i sql/include/index_run.sql
DROP SCHEMA plan_test CASCADE;
