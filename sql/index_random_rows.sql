-- Random queries for rows, and for aggregates of PostgreSQL's own, give a sequential scan's rows or error.
-- sql/include/index_run.sql says how to run other seeds.
\set family rows
\set count 400
\i sql/include/index_run.sql
DROP SCHEMA plan_test CASCADE;
