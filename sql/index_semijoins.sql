-- Where three columns are equal, the planner may take the value from the inner side of a semijoin.
\set ECHO none
\i sql/include/index_helpers.sql
\set ECHO all
\pset format unaligned
\pset tuples_only on
\pset fieldsep ' | '

CREATE TABLE items AS SELECT n AS id, n % 3 AS color FROM generate_series(1, 3000) AS n;
CREATE TABLE tagged AS SELECT id AS item, unnest(ARRAY[id % 4 / 3, id % 5 / 3 + 2]) AS tag FROM items;
CREATE TABLE plain_items AS TABLE items;
CREATE TABLE plain_tagged AS TABLE tagged;
CREATE INDEX ON items USING bitmap (id, color);
CREATE INDEX ON tagged USING bitmap (item, tag);
VACUUM ANALYZE items, tagged, plain_items, plain_tagged;

-- Either side of the semijoin has the index, and it matches by keys alone or also by a condition.
SELECT left_side, right_side, condition,
       checked(format('SELECT t.tag, count(*) FROM (SELECT * FROM %s WHERE color < 2 AND EXISTS '
                      '(SELECT FROM %s AS s WHERE s.item = id AND %s)) AS found JOIN tagged AS t ON t.item = id GROUP BY 1',
                      left_side, right_side, condition))
FROM unnest('{items,plain_items}'::text[]) AS left_side, unnest('{tagged,plain_tagged}'::text[]) AS right_side,
     unnest(ARRAY['s.tag = 0', 's.tag <= color']) AS condition;

DROP SCHEMA plan_test CASCADE;
