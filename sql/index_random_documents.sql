-- Random queries of jsonb give a sequential scan's rows.
-- sql/include/index_run.sql says how to run other seeds.
\set family documents
\set count 900
\i sql/include/index_run.sql
DROP SCHEMA plan_test CASCADE;
