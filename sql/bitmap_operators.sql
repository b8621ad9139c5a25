-- Operators, order and hash, against plain SQL.
\set ECHO none
\i sql/include/bitmap_helpers.sql
\set ECHO all

CREATE TABLE pair AS
SELECT x.b AS a, y.b AS b, x.ids AS a_ids, y.ids AS b_ids, plain.*
FROM sample AS x, sample AS y, LATERAL (
	SELECT coalesce(array_agg(id) FILTER (WHERE i = j), '{}') AS in_both,
		coalesce(array_agg(id), '{}') AS in_either,
		coalesce(array_agg(id) FILTER (WHERE j IS NULL), '{}') AS in_a_only,
		coalesce(array_agg(id) FILTER (WHERE i IS NULL OR j IS NULL), '{}') AS in_one
	FROM (SELECT coalesce(i, j) AS id, i, j
		  FROM unnest(x.ids) AS i FULL JOIN unnest(y.ids) AS j ON i = j ORDER BY 1) AS joined) AS plain;

CREATE VIEW verdict AS
SELECT count(*),
	bool_and((a & b)::bigint[] = in_both AND a & b_ids = a & b) AS "&",
	bool_and((a | b)::bigint[] = in_either AND a | b_ids = a | b) AS "|",
	bool_and((a - b)::bigint[] = in_a_only AND a - b_ids = a - b) AS "-",
	bool_and((a # b)::bigint[] = in_one) AS "#",
	bool_and(cardinality(a & b) = cardinality(in_both) AND cardinality(a # b) = cardinality(in_one)) AS counts,
	bool_and((a && b) = (in_both <> '{}') AND (a && b_ids) = (a && b)) AS "&&",
	bool_and((a @> b) = (in_both = b_ids) AND (a @> b_ids) = (a @> b)) AS "@>",
	bool_and((a <@ b) = (in_both = a_ids)) AS "<@",
	bool_and(ARRAY[a = b, a <> b, a < b, a <= b, a > b, a >= b] =
		ARRAY[a_ids = b_ids, a_ids <> b_ids, a_ids < b_ids, a_ids <= b_ids, a_ids > b_ids, a_ids >= b_ids]) AS order,
	bool_and(bitmap_send(a | b) = bitmap_send(in_either::bitmap)) AS bytes,
	bool_and(bitmap_jaccard(a, b) =
		coalesce(cardinality(in_both)::float8 / nullif(cardinality(in_either), 0), 1)) AS jaccard
FROM pair;
TABLE verdict;
SET bitmap.simd = portable;
TABLE verdict;
RESET bitmap.simd;

-- Ranges, of which only | and # need bounds.
SELECT count(*), bool_and((b & r)::bigint[] = inside) AS "&", bool_and(b - r = b - inside) AS "-",
	bool_and((b && r) = (inside <> '{}')) AS "&&",
	bool_and(b | r = b | built AND b # r = b # built) FILTER (WHERE built IS NOT NULL) AS "| and #"
FROM (SELECT r, CASE WHEN isempty(r) THEN '{}' WHEN upper(r) - lower(r) > 0 THEN
			(SELECT bitmap_agg(i) FROM generate_series(lower(r), upper(r) - 1) AS i) END AS built
	  FROM unnest('{empty,"(,)","(,0)","[65536,)","[0,1)","[-70000,65536)","[65535,70000]"}'::int8range[]) AS r
	  OFFSET 0) AS ranges,
	sample, LATERAL (SELECT ARRAY(SELECT id FROM unnest(ids) AS id WHERE r @> id) OFFSET 0) AS t (inside);

-- Single ids.
SELECT count(*), bool_and((b @> id) = (id = ANY (ids)) AND (id <@ b) = (b @> id)) AS contains,
	bool_and(b | id = (ids || id)::bitmap) AS adds, bool_and((b - id)::bigint[] = array_remove(ids, id)) AS removes
FROM sample, (SELECT id FROM member WHERE name IN ('few', 'extremes') OR id % 2000 = 0) AS probe;

-- A search for a key skips no container.
SELECT count(*), bool_and(a & one = one AND one & a = one AND a && one AND one && a AND a @> one AND a @> k) AS found
FROM (SELECT bitmap_agg(i) FROM generate_series(0, 458752, 65536) AS i) AS t (a),
	generate_series(0, 458752, 65536) AS k, CAST(ARRAY[k] AS bitmap) AS one;

-- A NULL never wipes out a set.
\pset null NULL
SELECT a, b, a | b AS "|", a - b AS "-", a # b AS "#", a & b AS "&", a @> b AS "@>", a && b AS "&&"
FROM (VALUES ('{1,2}'::bitmap), (NULL)) AS x (a), (VALUES ('{2,3}'::bitmap), (NULL)) AS y (b) ORDER BY a, b;
SELECT a, id, a | id AS "| id", a - id AS "- id", a | ids AS "| array", a - ids AS "- array",
	a | r AS "| range", a - r AS "- range", a # r AS "# range"
FROM (VALUES ('{1,2}'::bitmap), (NULL)) AS x (a),
	(VALUES (2, ARRAY[2, 3], int4range(2, 4)), (NULL, NULL, NULL)) AS y (id, ids, r) ORDER BY a, id;

CREATE DOMAIN user_id AS integer;
CREATE TYPE int2range AS RANGE (subtype = smallint);
\pset format unaligned
SELECT operation, outcome($$'{-5,1,2,3}'::bitmap $$ || operation) FROM unnest(ARRAY[
	'@> (-5)::smallint', '@> -5', '@> 4294967291', $$@> '2'$$, $$@> '{}'$$, $$&& '{}'$$, '| NULL', '| 7::smallint',
	'- 2::user_id', '& ARRAY[2, 9]::smallint[]', '& ARRAY[2::user_id]', '& ARRAY[[1], [3]]', $$& int2range('-5', '3', '(]')$$,
	'| ARRAY[4, NULL]', '& ARRAY[1.5]', $$&& ARRAY['1']$$, '& numrange(1, 2)', '| int8range(0, NULL)',
	$$| '{9}' & '{9}'$$, $$| '{9}'::bitmap - 1$$]) AS operation;
\pset format aligned

-- Equal sets are one group, hashed or sorted.
CREATE TABLE spelled (b bitmap);
INSERT INTO spelled VALUES ('{1,2,3}'), ('{3,2,1,1}'), ('{1..3}'), ('{4}');
SELECT count(DISTINCT b) FROM spelled;
SET enable_sort = off;
SELECT plan_has('SELECT DISTINCT b FROM spelled', 'Hashed'), count(*) FROM (SELECT DISTINCT b FROM spelled) AS t;
RESET enable_sort;

-- Indexes and partitions rest on these values for ever.
SELECT b, bitmap_hash(b), bitmap_hash_extended(b, 0) AS seed_0, bitmap_hash_extended(b, 1) AS seed_1
FROM unnest('{"{}","{1,2,3}","{-1,65536..200000}"}'::bitmap[]) AS b;

CREATE TABLE indexed AS SELECT ARRAY[i % 7, noise(i, 5, 300)]::bitmap AS b FROM generate_series(1, 3000) AS i;
CREATE VIEW matches AS SELECT sum((SELECT count(*) FROM indexed WHERE b = ARRAY[3, i]::bitmap)) =
	sum((SELECT count(*) FROM indexed WHERE b::bigint[] = ARRAY[3, i]::bigint[])) AS agree
FROM generate_series(4, 40) AS i;
SET enable_seqscan = off;
SET jit = off;
CREATE INDEX by_hash ON indexed USING hash (b);
SELECT plan_has('TABLE matches', 'by_hash'), * FROM matches;
DROP INDEX by_hash;
CREATE INDEX by_order ON indexed (b);
SELECT plan_has('TABLE matches', 'by_order'), * FROM matches;
SELECT ARRAY(SELECT b::bigint[]::text FROM indexed ORDER BY indexed.b) =
	ARRAY(SELECT b::bigint[]::text FROM indexed ORDER BY indexed.b::bigint[]) AS ordered;

DROP SCHEMA bitmap_test CASCADE;
