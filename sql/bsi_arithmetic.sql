-- Arithmetic, comparisons and summaries of a bsi against a plain table.
CREATE SCHEMA arithmetic_test;
SET search_path = arithmetic_test, public;

\set ECHO none
\i sql/include/outcome.sql
\set ECHO all

-- An id has x, y or both. Values have either sign, and y is often 0.
CREATE TABLE pairs AS
SELECT shape, CASE shape WHEN 'sparse' THEN hashint8extended(n, 0) ELSE n - 500 END AS id,
       CASE WHEN shape = 'same' OR n % 11 <> 0 THEN hashint8extended(n, 1) % bound END AS x,
       CASE WHEN shape = 'same' OR n % 13 <> 0 THEN hashint8extended(n, 2) % (bound / 30) END AS y
FROM (VALUES ('pages', 80000, 1000), ('same', 5000, 100), ('sparse', 3000, 10000000000))
     AS shapes (shape, size, bound), generate_series(1, size) AS n;
CREATE TABLE stored AS
SELECT shape, bsi_agg(id, x) AS s, bsi_agg(id, y) AS t FROM pairs GROUP BY shape;
SELECT shape, cardinality(s), cardinality(t) FROM stored ORDER BY shape;

SELECT shape, -s = negated AS "-s", bsi_subtract(s, t) = difference AS subtract,
       s * t = product AS "s * t", s / t = quotient AS "s / t", s * -77 = scaled AS "s * n",
       s / -7 = divided AS "s / n", bsi_offset(s, 12345) = moved AS "offset",
       bsi_fill(bsi_ids(t), 0) + s = filled AS fill
FROM stored JOIN (
  SELECT shape, bsi_agg(id, -x) AS negated,
         bsi_agg(id, coalesce(x - y, x, -y)) AS difference, bsi_agg(id, x * y) AS product,
         bsi_agg(id, x / nullif(y, 0)) AS quotient, bsi_agg(id, x * -77) AS scaled,
         bsi_agg(id, x / -7) AS divided, bsi_agg(id, x + 12345) AS moved,
         bsi_agg(id, coalesce(x, y * 0)) AS filled
  FROM pairs GROUP BY shape) AS plain USING (shape)
ORDER BY shape;

SELECT shape, ARRAY(SELECT bsi_compare(s, op, t) FROM unnest('{=,<>,!=,<,<=,>,>=}'::text[]) AS op) = sets AS compare,
       bsi_avg(s) = avg AS avg, bsi_percentiles(s, '{0.99,0,NULL,0.5,1}') = few AS percentiles,
       bsi_percentiles(s, ARRAY(SELECT generate_series(1, 0, -0.004))) = many AS many
FROM stored JOIN (
  SELECT shape, avg(x),
         ARRAY[bitmap_agg(id) FILTER (WHERE x = y), bitmap_agg(id) FILTER (WHERE x <> y),
               bitmap_agg(id) FILTER (WHERE x != y), bitmap_agg(id) FILTER (WHERE x < y),
               bitmap_agg(id) FILTER (WHERE x <= y), bitmap_agg(id) FILTER (WHERE x > y),
               bitmap_agg(id) FILTER (WHERE x >= y)] AS sets,
         percentile_disc('{0.99,0,NULL,0.5,1}'::float8[]) WITHIN GROUP (ORDER BY x) AS few,
         percentile_disc(ARRAY(SELECT generate_series(1, 0, -0.004))) WITHIN GROUP (ORDER BY x) AS many
  FROM pairs GROUP BY shape) AS plain USING (shape)
ORDER BY shape;

SELECT width, bool_and(ARRAY(SELECT bsi_histogram(s, width)) = ARRAY(
         SELECT (x - (x % width + width) % width, count(*)) FROM pairs
         WHERE shape = stored.shape AND x IS NOT NULL GROUP BY x - (x % width + width) % width ORDER BY 1))
FROM stored, unnest('{1,64,300000000}'::bigint[]) AS width GROUP BY width ORDER BY width;

SELECT count(*) FILTER (WHERE s @> id) AS found, count(*) FILTER (WHERE (s @> id) <> (x IS NOT NULL)) AS wrong
FROM pairs JOIN stored USING (shape) WHERE shape = 'sparse';

-- At the ends of bigint, each gives what bigint's own operator does, or overflows where that does.
CREATE TABLE ends AS
SELECT unnest('{-9223372036854775808,-9223372036854775807,-4294967296,-3037000500,-2,-1,0,1,2,
                3037000499,2147483648,9223372036854775806,9223372036854775807}'::bigint[]) AS n;
SELECT ours, count(*) FILTER (WHERE expected LIKE '22003%') AS overflows,
       count(*) FILTER (WHERE regexp_replace(got, ':.*', '') <> regexp_replace(expected, ':.*', '')) AS wrong
FROM (VALUES ('bsi_subtract(%3$s, %4$s)', '%s - %s'), ('%3$s * %4$s', '%s * %s'), ('%3$s * %2$s', '%s * %s'),
             ('%3$s / %4$s', '%s / nullif(%s, 0)'), ('%3$s / %2$s', '%s / %s'),
             ('bsi_offset(%3$s, %2$s)', '%s + %s'), ('-%3$s', '-%s')) AS calls (ours, plain),
     (SELECT format('%L::bigint', n) FROM ends) AS x (x), (SELECT format('%L::bigint', n) FROM ends) AS y (y),
     outcome(format('(' || ours || ') -> 7', x, y, format('bsi_fill(''7'', %s)', x),
                    format('bsi_fill(''7'', %s)', y))) AS got,
     outcome(format(plain, x, y)) AS expected
GROUP BY ours ORDER BY ours;

\pset format unaligned
SELECT expression, outcome(expression) FROM (VALUES
  ($$-'{5:-9223372036854775808}'::bsi$$),
  ($$bsi_subtract('{1:1,5:-2}', '{5:9223372036854775807}')$$),
  ($$'{1:1,5:4611686018427387904}'::bsi * 2$$),
  ($$'{5:-9223372036854775808}'::bsi / '{5:-1}'$$),
  ($$bsi_offset('{5:1}', 9223372036854775807)$$),
  ($$'{}'::bsi / 0$$),
  ($$'{1:7,2:-7,3:7,4:7}'::bsi / '{1:2,2:2,3:0,5:1}'$$),
  ($$'{1:7}'::bsi / '{1:0}'$$),
  ($$'{100:7,5:200}'::bsi - 100$$),
  ($$bsi_subtract('{1:7}', NULL)$$),
  ($$bsi_subtract(NULL, '{1:7}')$$),
  ($$bsi_subtract(NULL, NULL)$$),
  ($$bsi_subtract('{1:7}', '{1:7}')$$),
  ($$'{1:7}'::bsi * NULL::bsi$$),
  ($$(-'{}'::bsi, '{}'::bsi * 3, '{}'::bsi * '{1:1}', '{1:1}'::bsi / '{}', bsi_fill('{}', 1))$$),
  ($$bsi_compare('{}', '=', '{}')$$),
  ($$bsi_compare('{1:1}', '==', '{1:1}')$$),
  ($$bsi_fill('{-1..1}', -9223372036854775808)$$),
  ($$bsi_fill('{0..999999999999}', 9223372036854775807)$$),
  ($$bsi_avg('{}')$$),
  ($$bsi_avg('{1:9223372036854775807,2:9223372036854775806}')$$),
  ($$bsi_percentiles('{}', '{0.5}')$$),
  ($$bsi_percentiles('{1:1}', '{}')$$),
  ($$bsi_percentiles('{1:10,2:20}', '[0:1][3:4]={{1,NULL},{0.5,0.51}}')$$),
  ($$bsi_percentiles('{}', '{0.5,1.5}')$$),
  ($$bsi_percentiles('{1:1}', '{NaN}')$$),
  ($$ARRAY(SELECT bsi_histogram('{1:-11,2:-10,3:-1,4:0,5:9,6:10}', 10))$$),
  ($$ARRAY(SELECT bsi_histogram('{1:-9223372036854775808,2:9223372036854775807}', 2))$$),
  ($$ARRAY(SELECT bsi_histogram('{1:-9223372036854775808}', 10))$$),
  ($$ARRAY(SELECT bsi_histogram('{}', 10))$$),
  ($$ARRAY(SELECT bsi_histogram('{}', 0))$$),
  ($$'{1:0}'::bsi @> '1'$$),
  ($$('{1,2}' @> 1, '6' * 2, '6' / 2::bigint, '1 day'::interval * '2')$$)
) AS cases (expression);

SET client_min_messages = warning;
DROP SCHEMA arithmetic_test CASCADE;
