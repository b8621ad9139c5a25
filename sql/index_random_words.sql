-- Random searches of text give a sequential scan's rows.
-- sql/include/index_run.sql says how to run other seeds.
\set family words
\set count 800
\i sql/include/index_run.sql
DROP SCHEMA plan_test CASCADE;
