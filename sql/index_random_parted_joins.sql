-- Random joins of a partitioned table give a sequential scan's rows.
-- sql/include/index_run.sql says how to run other seeds.
\set family joins
\set count 160
\set layout parted
\i sql/include/index_run.sql
DROP SCHEMA plan_test CASCADE;
