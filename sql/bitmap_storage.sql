-- Answers do not depend on how a value is stored, nor on what a call site saw before.
\set ECHO none
\i sql/include/bitmap_helpers.sql
\set ECHO all

-- Large enough to be read in slices, and regular enough to compress.
INSERT INTO sample SELECT name, ids, ids::bitmap
FROM (VALUES ('large', 17, 150000), ('regular', 2, 10000)) AS t (name, step, count),
	LATERAL (SELECT ARRAY(SELECT step * i::bigint FROM generate_series(1, count) AS i)) AS a (ids);

CREATE TABLE stored (name text, way text, b bitmap);
INSERT INTO stored SELECT name, 'external', ids FROM sample;
ALTER TABLE stored ALTER b SET STORAGE extended;
INSERT INTO stored SELECT name, 'extended', ids FROM sample;
CREATE TABLE aligned (LIKE stored);
ALTER TABLE aligned ALTER b SET STORAGE plain;
INSERT INTO aligned SELECT name, 'plain', ids FROM sample WHERE pg_column_size(b) < 4000;
CREATE VIEW every_way AS TABLE stored UNION ALL TABLE aligned;

SELECT way, count(*) FILTER (WHERE pg_column_size(b) = length(bitmap_send(b)) + 1) AS short_header,
	count(*) FILTER (WHERE pg_column_size(b) = length(bitmap_send(b)) + 4) AS long_header,
	count(*) FILTER (WHERE pg_column_size(b) = length(bitmap_send(b))) > 0 AS external,
	bool_or(pg_column_compression(b) IS NOT NULL AND pg_column_size(b) < 1000) AS compressed_inline,
	bool_or(pg_column_compression(b) IS NOT NULL AND pg_column_size(b) > 2100) AS compressed_external
FROM every_way GROUP BY way ORDER BY way;

SELECT way, bool_and(w.b::bigint[] = ids AND ARRAY(SELECT unnest(w.b)) = ids) AS members,
	bool_and(w.b = s.b AND bitmap_hash(w.b) = bitmap_hash(ids::bitmap) AND w.b::text = s.b::text) AS equal,
	bool_and(bitmap_nth(w.b, 4000) IS NOT DISTINCT FROM ids[4000]) AS nth,
	bool_and(bitmap_slice(w.b, 3, 5000)::bigint[] = ids[3:5002]) AS slice,
	bool_and((SELECT bitmap_or_agg(c.ids) FROM bitmap_chunks(w.b, 18) AS c) = s.b) AS chunks
FROM every_way AS w JOIN sample AS s USING (name) GROUP BY way ORDER BY way;

-- Both arguments change, and come back, with and without room to keep them.
CREATE TABLE common AS
SELECT x.name AS x, y.name AS y, cardinality(x.b & y.b) AS count
FROM (SELECT name, ids::bitmap AS b FROM sample OFFSET 0) AS x, (SELECT name, ids::bitmap AS b FROM sample OFFSET 0) AS y;
CREATE VIEW verdict AS
SELECT count(*), bool_and(cardinality(x.b & y.b) = count AND (x.b && y.b) = (count > 0)) AS agree
FROM every_way AS x, every_way AS y, common WHERE (x.name, y.name) = (common.x, common.y);
TABLE verdict;
SET work_mem = '64kB';
TABLE verdict;
RESET work_mem;

-- One stored set against many rows: first in slices, then whole.
SELECT way, bool_and((b @> id) = (id % 17 = 0) AND bitmap_rank(b, id) = id / 17) AS agree
FROM stored, (SELECT 1 + noise(i, 7, 2550000) FROM generate_series(1, 5000) AS i) AS t (id)
WHERE name = 'large' GROUP BY way ORDER BY way;

-- PL/pgSQL keeps a call site while its variables change, also across transactions.
CREATE TABLE changing AS SELECT b FROM sample WHERE name = 'large';
DO $$
DECLARE
	v bitmap;
	expected bigint;
	wanted bigint[] := '{0}';
BEGIN
	FOR turn IN 1..3 LOOP
		FOR v, expected IN SELECT w.b, cardinality(ids) FROM every_way AS w JOIN sample USING (name) LOOP
			ASSERT cardinality(v) = expected AND bitmap_rank(v, 9223372036854775807) = expected;
		END LOOP;
	END LOOP;
	FOR i IN 1..12 LOOP
		UPDATE changing SET b = (b - (1 - i)) | -i RETURNING b INTO v;
		wanted[1] := -i;
		ASSERT bitmap_min(v) = -i AND v @> wanted AND v && ARRAY[-i] AND NOT v @> ARRAY[1 - i];
		IF i % 3 = 0 THEN
			COMMIT;
		END IF;
	END LOOP;
	v := '{}';
	FOR i IN 1..300 LOOP
		v := v | 3 * i;
		ASSERT cardinality(v) = i AND v @> 3 * i;
	END LOOP;
END $$;

-- A result that is its own argument outlives the table that it came from.
CREATE TABLE unchanged AS SELECT b | NULL::bigint AS x, b | 17 AS y FROM changing;
DROP TABLE changing;
SELECT cardinality(x), x = y AS same FROM unchanged;

DROP SCHEMA bitmap_test CASCADE;
