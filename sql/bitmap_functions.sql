-- Functions of a set, against plain SQL.
\set ECHO none
\i sql/include/bitmap_helpers.sql
\set ECHO all

SELECT count(*), bool_and(cardinality(b) = cardinality(ids)) AS cardinality,
	bool_and(ARRAY(SELECT unnest(b)) = ids AND ARRAY(SELECT * FROM unnest(b)) = ids) AS unnest,
	bool_and(bitmap_min(b) IS NOT DISTINCT FROM ids[1]) AS min,
	bool_and(bitmap_max(b) IS NOT DISTINCT FROM ids[cardinality(ids)]) AS max
FROM sample;

SELECT count(*), bool_and(bitmap_nth(b, up) = id AND bitmap_nth(b, -down) = id) AS nth,
	bool_and(bitmap_rank(b, id) = up) AS rank,
	bool_and(bitmap_rank(b, id - 1) = up - 1) FILTER (WHERE id > -9223372036854775808) AS rank_below,
	bool_and(bitmap_next_absent(b, id) IS NOT DISTINCT FROM nullif(run_end, 9223372036854775807) + 1) AS next_absent
FROM sample JOIN (
	SELECT *, max(id) OVER (PARTITION BY name, id::numeric - up) AS run_end
	FROM (SELECT *, rank() OVER (PARTITION BY name ORDER BY id) AS up,
			rank() OVER (PARTITION BY name ORDER BY id DESC) AS down FROM member) AS ranked) AS runs USING (name);

SELECT count(*), bool_and(bitmap_slice(b, start, count)::bigint[] = ids[first:first + count - 1]) AS slice
FROM sample, unnest('{1,2,257,5000,20000,-1,-3,-5000,-20000}'::integer[]) AS start,
	unnest('{0,1,4,300,30000}'::integer[]) AS count,
	LATERAL (SELECT CASE WHEN start > 0 THEN start ELSE cardinality(ids) + start + 1 END) AS t (first);

SELECT count(*), bool_and(bitmap_shift(b, delta) = (SELECT bitmap_agg(id + delta) FROM unnest(ids) AS id)) AS shift
FROM sample, unnest('{0,1,-1,64,65535,-65536,1000000007,-5000000000}'::bigint[]) AS delta
WHERE name <> 'extremes';

CREATE TABLE width AS SELECT unnest('{0,5,16,20,63}'::integer[]) AS bits;
SELECT bits, bool_and(ours.ids IS NOT DISTINCT FROM plain.ids) AS chunks
FROM (SELECT bits, name, chunk, c.ids::bigint[] FROM width, sample, bitmap_chunks(b, bits) AS c) AS ours
	FULL JOIN (SELECT bits, name, id >> bits AS chunk, array_agg(id ORDER BY id) AS ids
			   FROM width, member GROUP BY 1, 2, 3) AS plain USING (bits, name, chunk)
GROUP BY bits ORDER BY bits;

\pset format unaligned
SELECT expression, outcome(expression) FROM unnest(ARRAY[
	$$bitmap_nth('{1,2}', 0)$$, $$bitmap_nth('{1,2}', 3)$$, $$bitmap_nth('{1,2}', -3)$$,
	$$bitmap_nth('{1,2}', -9223372036854775808)$$, $$bitmap_nth('{0..4294967295}', 4294967296)$$,
	$$bitmap_rank('{}', 5)$$, $$bitmap_rank('{0..4294967295}', 9223372036854775807)$$,
	$$SELECT bitmap_slice(bitmap_agg(id), 2, 2) FROM unnest(ARRAY[40, 10, 30, 20]) AS id$$,
	$$bitmap_slice('{1,2,3}', 2, 9223372036854775807)$$,
	$$bitmap_slice('{1,2,3}', -9223372036854775808, 9223372036854775807)$$,
	$$bitmap_slice(b => '{1,2,3}', count => 2, start => -4)$$, $$bitmap_slice('{1}', 0, 1)$$,
	$$bitmap_slice('{1}', 1, -1)$$, $$bitmap_slice('{1}', 1, NULL)$$,
	$$bitmap_next_absent('{}')$$, $$bitmap_next_absent('{-5..300000}')$$, $$bitmap_next_absent('{1}', -7)$$,
	$$bitmap_shift('{}', 9223372036854775807)$$, $$bitmap_shift('{-9223372036854775808,0}', 9223372036854775807)$$,
	$$bitmap_shift('{0,1}', 9223372036854775807)$$, $$bitmap_shift('{-1,0}', -9223372036854775808)$$,
	$$ARRAY(SELECT bitmap_chunks('{-1,1048575,1048576}'))$$, $$ARRAY(SELECT bitmap_chunks('{}'))$$,
	$$bitmap_chunks('{1}', 64)$$, $$bitmap_chunks('{1}', -1)$$,
	$$ARRAY(SELECT unnest('{1..100000000000}'::bitmap) LIMIT 2)$$]) AS expression;

DROP SCHEMA bitmap_test CASCADE;
