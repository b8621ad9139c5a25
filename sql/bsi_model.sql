-- Every function against GROUP BY on a plain table. Each query lists the shapes that disagree.
SELECT setseed(0.25) \g /dev/null
CREATE TABLE bsi_rows AS
SELECT shape, n % 4 AS part,
  CASE shape WHEN 'dense' THEN (random() * 90000)::bigint - 20000
    WHEN 'sparse' THEN (random() * 4000)::bigint * 2305843009213693 - 4611686018427387904
    WHEN 'extreme' THEN n
    ELSE (random() * 400000)::bigint END AS id,
  CASE shape WHEN 'dense' THEN (random() * 50)::bigint
    WHEN 'extreme' THEN ('{-9223372036854775808,9223372036854775807,0,-1}'::bigint[])[1 + (random() * 3)::int]
    ELSE (random() * 2e12)::bigint - 1000000000000 END AS value
FROM (VALUES ('dense', 130000), ('sparse', 6000), ('scattered', 6000), ('extreme', 300)) AS shapes (shape, size),
  generate_series(1, size) AS n;
CREATE TABLE bsi_sums AS
SELECT shape, id, sum(value)::bigint AS value, count(*), count(DISTINCT part) AS parts,
  coalesce(sum(value) FILTER (WHERE part = 1), sum(value))::bigint AS replaced
FROM bsi_rows GROUP BY shape, id;
CREATE TABLE bsi_parts AS
SELECT shape, part, bsi_agg(id, value) AS s, bitmap_agg(id) AS ids FROM bsi_rows GROUP BY shape, part;
CREATE TABLE bsi_stored AS SELECT shape, bsi_agg(id, value) AS s FROM bsi_rows GROUP BY shape;
ANALYZE bsi_rows, bsi_sums, bsi_parts, bsi_stored;

SELECT shape, cardinality(s) > 65536 AS has_two_pages FROM bsi_stored ORDER BY shape;

-- Entries
SELECT DISTINCT shape FROM bsi_sums FULL JOIN (SELECT shape, (unnest(s)).* FROM bsi_stored) AS listed USING (shape, id)
WHERE bsi_sums.value IS DISTINCT FROM listed.value;
SELECT shape FROM bsi_stored
WHERE EXISTS (SELECT FROM bsi_sums WHERE shape = bsi_stored.shape AND s -> id IS DISTINCT FROM value)
  OR bsi_send(s::text::bsi) <> bsi_send(s);

-- Summaries
SELECT shape FROM bsi_stored, LATERAL (
  SELECT bitmap_agg(id) AS ids, count(*), sum(value), min(value), max(value),
    percentile_disc(ARRAY[0.001, 0.5, 0.99]) WITHIN GROUP (ORDER BY value) AS percentiles
  FROM bsi_sums WHERE shape = bsi_stored.shape) AS plain
WHERE (bsi_ids(s), cardinality(s), bsi_sum(s), bsi_min(s), bsi_max(s),
    ARRAY[bsi_percentile(s, 0.001), bsi_percentile(s, 0.5), bsi_percentile(s, 0.99)])
  IS DISTINCT FROM (ids, count, sum, min, max, percentiles);
SELECT shape FROM bsi_stored
WHERE ARRAY(SELECT bsi_top(s, 200))
    <> ARRAY(SELECT (id, value) FROM bsi_sums WHERE shape = bsi_stored.shape ORDER BY value DESC, id LIMIT 200)
  OR ARRAY(SELECT bsi_bottom(s, 200))
    <> ARRAY(SELECT (id, value) FROM bsi_sums WHERE shape = bsi_stored.shape ORDER BY value, id LIMIT 200)
  OR ARRAY(SELECT bsi_histogram(s))
    <> ARRAY(SELECT (value, count(*)) FROM bsi_sums WHERE shape = bsi_stored.shape GROUP BY value ORDER BY value);

-- Comparisons
SELECT shape, bound FROM bsi_stored, unnest(ARRAY[bsi_min(s), -1, bsi_percentile(s, 0.7), bsi_max(s)]) AS bound,
  LATERAL (SELECT ARRAY[bitmap_agg(id) FILTER (WHERE value = bound), bitmap_agg(id) FILTER (WHERE value < bound),
      bitmap_agg(id) FILTER (WHERE value <= bound), bitmap_agg(id) FILTER (WHERE value > bound),
      bitmap_agg(id) FILTER (WHERE value >= bound), bitmap_agg(id) FILTER (WHERE value BETWEEN -5 AND bound)] AS sets
    FROM bsi_sums WHERE shape = bsi_stored.shape) AS plain
WHERE sets <> ARRAY[bsi_eq(s, bound), bsi_lt(s, bound), bsi_le(s, bound), bsi_gt(s, bound), bsi_ge(s, bound),
  bsi_between(s, -5, bound)];

-- Operators
SELECT shape FROM bsi_stored AS whole JOIN bsi_parts AS one USING (shape), LATERAL (
  SELECT bsi_agg(id, value) FILTER (WHERE id <@ one.ids) AS kept,
    bsi_agg(id, value) FILTER (WHERE NOT id <@ one.ids) AS dropped, bsi_agg(id, replaced) AS replaced
  FROM bsi_sums WHERE shape = whole.shape) AS plain,
  LATERAL (SELECT bsi_agg(id, value) AS others FROM bsi_rows WHERE shape = whole.shape AND part <> 1) AS rest
WHERE part = 1
  AND (whole.s & ids <> kept OR whole.s - ids <> dropped OR whole.s || one.s <> replaced OR others + one.s <> whole.s);

-- Aggregates, in one process and then in several
CREATE VIEW bsi_disagreements AS
SELECT shape
FROM (SELECT shape, bsi_agg(id, value) AS sums, bsi_count_agg(id) AS counts FROM bsi_rows GROUP BY shape) AS of_rows
  JOIN (SELECT shape, bsi_sum_agg(s) AS sums, bsi_count_agg(ids) AS counts FROM bsi_parts GROUP BY shape) AS of_parts
    USING (shape)
  JOIN (SELECT shape, bsi_agg(id, value) AS sums, bsi_agg(id, count) AS counts, bsi_agg(id, parts) AS parts
    FROM bsi_sums GROUP BY shape) AS plain USING (shape)
WHERE of_rows.sums <> plain.sums OR of_parts.sums <> plain.sums OR of_rows.counts <> plain.counts
  OR of_parts.counts <> plain.parts;
SET max_parallel_workers_per_gather = 0;
SELECT * FROM bsi_disagreements;
SET max_parallel_workers_per_gather = 2;
SET parallel_setup_cost = 0;
SET parallel_tuple_cost = 0;
SET min_parallel_table_scan_size = 0;
SELECT * FROM bsi_disagreements;

-- The partial sums are far past a bigint.
CREATE TABLE bsi_swings AS
SELECT n % 300 AS id, CASE WHEN n <= 30000 THEN 1 ELSE -1 END * 9223372036854775807 AS value
FROM generate_series(1, 60000) AS n;
EXPLAIN (COSTS OFF) SELECT bsi_agg(id, value) FROM bsi_swings;
SELECT bsi_eq(bsi_agg(id, value), 0) FROM bsi_swings;

-- Many small groups, which spill
SET work_mem = '256kB';
SET enable_sort = off;
SELECT count(*) AS groups, count(*) FILTER (WHERE bsi_sum(s) <> total) AS wrong
FROM (SELECT bsi_agg(part, value) AS s, sum(value) AS total FROM bsi_rows WHERE shape = 'dense' GROUP BY id % 5000)
  AS grouped;

DROP VIEW bsi_disagreements;
DROP TABLE bsi_rows, bsi_sums, bsi_parts, bsi_stored, bsi_swings;
