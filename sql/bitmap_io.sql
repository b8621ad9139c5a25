-- Text and binary input and output, and casts.
\set ECHO none
\i sql/include/bitmap_helpers.sql
\set ECHO all
\pset format unaligned

SELECT literal, outcome(format('%L::bitmap', literal)) FROM unnest(ARRAY[
	'{}', ' { } ', '{3,2,1,1}', '{1..9}', '{1..10}', '{1..5,4..12,13,20}', '{-12..-3}', '{7..7}',
	'{ 1 .. 3 , "5..6" }', '{65530..65540}', '42', ' -42 ', '+7', '{9223372036854775798..9223372036854775807}',
	'{3,-1,-9223372036854775808}', 'base64:EQA=',
	'', '{', '{1', '{1,}', '{,1}', '{1 2}', '{1}x', '{1}}', '1,2', '1..5', '[1,2]', '{{1},{2}}', '{a}', '{1.5}',
	'{"1}', '{5..1}', '{1..}', '{..1}', '{1..2..3}', '{1-5}', '[1:3]={1}', '{1,NULL}', '{9223372036854775808}',
	'-9223372036854775809', '{0..9223372036854775807}', 'base64:', 'base64:EQ', 'base64:!!!!', 'base64:EgA=',
	'base64:EQAA', 'base64:OjAAAAAAAAA=']) AS literal;

-- Whatever bigint[] takes means the same.
SELECT count(*), bool_and(literal::bitmap = literal::bigint[]::bitmap) AS same FROM unnest(ARRAY[
	'{"1", " 2 "}', E'\t{\n1,\r\n2}\n', '{+1,-0,007}', '{\1\2,"\3"}', '[0:1]={5,6}', '[-2:-1] = {5,6}',
	'[2]={5,6}', '{000000000000000000000012}', '{-9223372036854775808,9223372036854775807}']) AS literal;

-- Ranges at boundaries, and signs.
SELECT cardinality('{0..4294967295}'::bitmap), cardinality('{0..16842752}'::bitmap),
	cardinality('{9223372036854775805..9223372036854775807}'::bitmap);
SELECT bitmap_max(b), b @> 4294967295, b @> 259 FROM CAST('{3,-1,-9223372036854775808}' AS bitmap) AS b;

-- Past 10,000 items the text is base64, on one line. A run is one item.
SELECT items, left(b::text, 7), b::text::bitmap = b AS returns, strpos(b::text, E'\n') AS newline
FROM generate_series(10000, 10001) AS items,
	LATERAL (SELECT bitmap_agg(2 * i) | int8range(-99, -9) FROM generate_series(2, items) AS i) AS t (b);

SELECT count(*), bool_and(b::bigint[] = ids) AS to_array, bool_and(ids::text::bitmap = b) AS from_text,
	bool_and(b::text::bitmap = b) AS own_text, bool_and(b::int8multirange::bitmap = b) AS multirange,
	bool_and(to_json(ids)::bitmap = b AND to_jsonb(ids)::bitmap = b) AS json,
	bool_and(('base64:' || encode(bitmap_send(b), 'base64'))::bitmap = b) AS broken_lines,
	bool_and(length(bitmap_send(b)) <= cardinality(ids) * 8.08 + 16) AS compact
FROM sample;
SELECT count(*), bool_and(b::integer[] = ids::integer[]) AS integers,
	bool_and(b::int8multirange = (SELECT range_agg(int8range(id, id + 1)) FROM unnest(ids) AS id)) AS ranges
FROM sample WHERE name NOT IN ('extremes', 'wide', 'empty');

SELECT expression, outcome(expression) FROM unnest(ARRAY[
	$$'{{3,1},{-2,1}}'::smallint[]::bitmap$$, $$'[5:6]={2,1}'::integer[]::bitmap$$, $$'{}'::bigint[]::bitmap$$,
	$$ARRAY[1, NULL]::bitmap$$, $$'{}'::bitmap::integer[]$$, $$'{-2147483648,2147483647}'::bitmap::integer[]$$,
	$$'{1,2147483648}'::bitmap::integer[]$$, $$'{-2147483649,1}'::bitmap::integer[]$$,
	$$'{1..200000000}'::bitmap::bigint[]$$, $$int4range(-1, 2, '(]')::bitmap$$, $$'empty'::int8range::bitmap$$,
	$$int8range(1, NULL)::bitmap$$, $$'{[1,3),[7,8]}'::int8multirange::bitmap$$, $$'{}'::int8multirange::bitmap$$,
	$$'{}'::bitmap::int8multirange$$, $$'{9223372036854775807}'::bitmap::int8multirange$$,
	$$'[3, 1.0, 1e2]'::json::bitmap$$, $$'[]'::jsonb::bitmap$$, $$'[1.5]'::jsonb::bitmap$$,
	$$'["1"]'::jsonb::bitmap$$, $$'[[1]]'::jsonb::bitmap$$, $$'[null]'::jsonb::bitmap$$, $$'5'::jsonb::bitmap$$,
	$$'{"a": 1}'::json::bitmap$$, $$'[1e19]'::jsonb::bitmap$$]) AS expression;

-- Arrays are cast on assignment, and nothing implicitly.
CREATE TABLE assigned (b bitmap, ids integer[]);
INSERT INTO assigned VALUES (ARRAY[2, 1], '{4,3}'::bitmap) RETURNING *;
SELECT count(*) AS implicit FROM pg_cast WHERE 'bitmap'::regtype IN (castsource, casttarget) AND castcontext = 'i';
SELECT (json_populate_record(NULL::assigned, to_json(assigned))).* FROM assigned;

-- COPY, as text and as binary.
CREATE TABLE copied (LIKE sample);
\copy sample TO 'results/bitmap_io.data'
\copy copied FROM 'results/bitmap_io.data'
\copy sample TO 'results/bitmap_io.data' (FORMAT binary)
\copy copied FROM 'results/bitmap_io.data' (FORMAT binary)
SELECT count(*), bool_and(b::bigint[] = ids) AS same FROM copied;

-- Every proper prefix is refused.
SELECT left(outcome(format('%L::bitmap', 'base64:' || encode(substr(bytes, 1, size), 'base64'))), 5) AS code,
	count(*)
FROM unnest('{"{1,5}","{-1,70000,5000000000}","{1..99,70000}"}'::bitmap[]) AS b, bitmap_send(b) AS bytes,
	generate_series(0, length(bytes) - 1) AS size
GROUP BY 1;

-- From 16, bad input is a soft error.
SELECT current_setting('server_version_num')::integer < 160000 OR
	outcome(format($$SELECT sql_error_code FROM pg_input_error_info(%L, 'bitmap')$$, literal)) = code AS soft
FROM (VALUES ('{1}', 'NULL'), ('{1', '22P02'), ('{x}', '22P02'), ('{1..99999999999999999999}', '22003'),
	('{NULL}', '22004'), ('base64:EQAA', '22P03'), ('{0..9223372036854775807}', '54000')) AS t (literal, code);

DROP SCHEMA bitmap_test CASCADE;
