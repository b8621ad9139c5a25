-- Random aggregates over partitions of every kind give a sequential scan's rows or error.
-- sql/include/index_run.sql says how to run other seeds.
\set family aggregates
\set count 300
\set layout parted
\i sql/include/index_run.sql
DROP SCHEMA plan_test CASCADE;
