-- Seeded random rows, changes and queries for the index. index_run.sql runs one family of queries.
\i sql/include/index_helpers.sql
\i sql/include/index_dice.sql
\i sql/include/index_trials.sql
\i sql/include/index_things.sql
\i sql/include/index_conditions.sql
\i sql/include/index_aggregates.sql
\i sql/include/index_expressions.sql
\i sql/include/index_joins.sql
\i sql/include/index_pages.sql
\i sql/include/index_documents.sql
VACUUM ANALYZE rule;
