\pset tuples_only on
\pset format unaligned
\pset null NULL

-- Text
SELECT t::bsi FROM unnest(ARRAY['{}', ' { } ', '{1:3,2:-7}', E'{ 2 : +0,\n-1: 007 }', '{"5": 1, "4": "2"}',
  '{9223372036854775807:-9223372036854775808,-9223372036854775808:9223372036854775807}']) AS t;
CREATE FUNCTION pg_temp.error_of(query text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE query;
  RETURN 'no error';
EXCEPTION WHEN OTHERS THEN
  RETURN SQLSTATE || ' ' || SQLERRM;
END $$;
SELECT pg_temp.error_of(format('SELECT %L::bsi', t))
FROM unnest(ARRAY['', '1:2', '{1}', '{1:}', '{1:2', '{1:2,}', '{,}', '{1:2 3:4}', '{1:2}x', '{"1:2}',
  '{1:2.5}', '{1:2,3:4,1:2}', '{1:null}', '{NULL:1}', '{1:9223372036854775808}']) AS t;
SELECT n, left(s::text, 7), s::text::bsi = s
FROM (VALUES (10000), (10001)) AS sizes (n),
  LATERAL (SELECT bsi_agg(i, i) AS s FROM generate_series(1, n) AS i) AS built;

-- The bytes are frozen. Every proper prefix is refused, as are a bit with no id and a bitmap.
SELECT bsi_send('{}'), bsi_send('{1:3,2:-7,5:0}');
SELECT bsi_send(bsi_count_agg(b)) FROM (VALUES ('{0..69999}'::bitmap), ('{1}')) AS sets (b);
CREATE FUNCTION pg_temp.input_of(bytes bytea) RETURNS text LANGUAGE sql AS $$
  SELECT pg_temp.error_of(format('SELECT %L::bsi', 'base64:' || encode(bytes, 'base64'))) $$;
SELECT DISTINCT left(pg_temp.input_of(substr(bytes, 1, n)), 5)
FROM bsi_send('{1:3,2:-7,5:0}') AS bytes, generate_series(0, length(bytes) - 1) AS n;
SELECT pg_temp.input_of(set_byte(bytes, length(bytes) - 1, 3)) FROM bsi_send('{1:1}') AS bytes;
SELECT pg_temp.input_of(bitmap_send('{1}'));

-- Operators, and what they do with NULL
SELECT s + t, s || t
FROM (VALUES ('{1:3,2:-7}'::bsi, '{2:7,3:0}'::bsi), ('{1:-3}', '{2:1000}'), ('{1:1}', '{}'),
  ('{1:1}', NULL), (NULL, '{1:1}'), (NULL, NULL)) AS pairs (s, t);
SELECT s & b, s - b, s - id, s -> id
FROM (VALUES ('{1:3,2:0}'::bsi, '{2,9}'::bitmap, 2), ('{1:3}', '{}', 9), ('{}', '{1}', 1),
  ('{1:3}', NULL, NULL), (NULL, '{1}', 1)) AS cases (s, b, id);
SELECT s = t, s <> t
FROM (VALUES ('{1:0}'::bsi, '{}'::bsi), ('{1:1}', '{2:1}'), ('{1:1}', '{1:-1}'),
  ('{1:1000}'::bsi + '{1:-999}', '{1:1}')) AS pairs (s, t);

-- An untyped right side is an id or a set, but text is neither.
SELECT s - '{1,2}', s - '3', s - NULL, s & '2', bsi_drop(s, '{1..9}') FROM CAST('{1:3,2:3,3:7}' AS bsi) AS s;
PREPARE drop_untyped AS SELECT '{1:3,2:3,3:7}'::bsi - $1;
EXECUTE drop_untyped('2');
EXECUTE drop_untyped('{2,3}');
SELECT pg_temp.error_of('SELECT ''{1:3}''::bsi - ' || operand) FROM unnest(ARRAY[$$'x'$$, $$'1'::text$$]) AS operand;

-- Bounds wider than the slices, and at the ends of bigint
SELECT bsi_between(s, 2, 1024), bsi_eq(s, 11), bsi_between(s, 7, 3), bsi_lt(s, -9223372036854775808),
  bsi_gt(s, 9223372036854775807), ARRAY(SELECT id FROM bsi_top(s, 2)), ARRAY(SELECT bsi_bottom(s, 9)),
  ARRAY(SELECT bsi_top(s, 0))
FROM CAST('{1:3,2:3,3:7}' AS bsi) AS s;
SELECT bsi_ids(s), cardinality(s), bsi_ge(s, 0), bsi_sum(s), bsi_min(s), bsi_max(s), bsi_percentile(s, 0.5),
  ARRAY(SELECT unnest(s)), ARRAY(SELECT bsi_top(s, 1)), ARRAY(SELECT bsi_histogram(s))
FROM CAST('{}' AS bsi) AS s;
SELECT pg_temp.error_of(format('SELECT bsi_percentile(''{1:1}'', %L)', f))
FROM unnest(ARRAY['-0.1', '50', 'NaN']) AS f;
SELECT bsi_top('{1:1}', -1);

-- Overflow is judged on the final sum.
SELECT '{7:9223372036854775807}'::bsi + '{6:1,7:1}';
SELECT bsi_agg(7, v) FROM unnest('{-9223372036854775808,-1}'::bigint[]) AS v;
SELECT bsi_agg(7, CASE WHEN n <= 5001 THEN 1 ELSE -1 END * 9223372036854775807)
FROM generate_series(1, 10001) AS n;

-- Aggregates skip NULL, give an empty value over no rows, and run as window functions.
SELECT bsi_agg(id, v), bsi_count_agg(id), bsi_count_agg(id) FILTER (WHERE false),
  bsi_count_agg(NULL::bitmap), bsi_sum_agg(NULL)
FROM (VALUES (NULL, 1), (1, NULL), (2, 5), (2, -5)) AS entries (id, v);
SELECT bsi_agg(n % 2, n) OVER (ORDER BY n), bsi_count_agg(n % 2) OVER (ORDER BY n ROWS 1 PRECEDING)
FROM generate_series(1, 4) AS n;
SELECT bsi_agg_add(NULL, 1, 1);
SELECT bsi_agg_final('base64:QQIAAAARAA=='), pg_temp.error_of('SELECT ''base64:QQIAAAARAAA=''::bsi_state');

-- Runs stay small, however many ids they have.
SELECT cardinality(s), bsi_sum(s), bsi_eq(s, 2), bsi_max(s), pg_column_size(s) < 100000
FROM (SELECT bsi_count_agg(b) AS s FROM (VALUES ('{0..99999999}'::bitmap), ('{70000..70009}')) AS sets (b))
  AS counted;

-- Untyped literals and parameters mean what they mean without the extension.
SELECT '7' - 5, '7' - 5::bigint, '7' + 5, 'a' || 'b', '6' & 3, 'a' = 'a', 'a' <> 'a',
  '[4,5]'::jsonb -> '0', '[4,5]'::jsonb -> 0, '{"a":1}'::jsonb - 'a', '{1}' || ARRAY[2];
PREPARE untyped AS SELECT $1 || $2, $3 - 5, $4 = $5, $6::json -> $7, $8 + 1::bigint, $9 & '{1}'::bitmap,
  $10 - '{1}'::bitmap;
SELECT parameter_types FROM pg_prepared_statements WHERE name = 'untyped';
SELECT pg_temp.error_of(query)
FROM unnest(ARRAY['PREPARE p AS SELECT $1 -> 0', 'PREPARE p AS SELECT $1 -> $2',
  'PREPARE p AS SELECT $1 + $2', 'PREPARE p AS SELECT $1 - $2']) AS query;
