-- bitmap_import and bitmap_export.  The tests in test/t/peers/ check against the other programs.
\pset format unaligned
\pset tuples_only on
\set SHOW_CONTEXT never
CREATE TEMP TABLE formats (name, first, last) AS VALUES
	('roaring', 0, 4294967295), ('roaring_signed', -2147483648, 2147483647),
	('roaring64', -9223372036854775808, 9223372036854775807), ('ewah', 0, 2147483583),
	('ewah32', 0, 2147483615), ('bitset', 0, 2147483647), ('redis', 0, 4294967295);

CREATE FUNCTION pg_temp.outcome(query text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	result text;
BEGIN
	EXECUTE 'SELECT ' || query INTO result;
	RETURN result;
EXCEPTION WHEN OTHERS THEN
	GET STACKED DIAGNOSTICS result = PG_EXCEPTION_HINT;
	RETURN concat_ws(' / ', SQLSTATE, SQLERRM, nullif(result, ''));
END $$;
CREATE FUNCTION pg_temp.import(data bytea, format text) RETURNS text
RETURN pg_temp.outcome(format('bitmap_import(%L, %L)', data, format));

-- The bytes of an empty set and of a small one.
SELECT name, bitmap_export('{}', name), bitmap_export('{1,9}', name) FROM formats;
SELECT bitmap_export('{-1,1}', 'roaring_signed'), bitmap_export('{-1,1}', 'roaring64');
SELECT bitmap_import(data, 'roaring'), bitmap_import(data, 'roaring_signed')
FROM bitmap_export('{-1,1}', 'roaring_signed') AS data;

-- Names.
SELECT bitmap_import(format => 'ReDiS', data => 'hi'), bitmap_export(b => '{0}', format => 'BITSET');
SELECT pg_temp.import('', name) FROM unnest(ARRAY['', 'roaring32', 'guava_long']) AS name;
SELECT bitmap_import(NULL, 'redis') IS NULL, bitmap_export('{}', NULL) IS NULL;

-- Values stored out of line, plain and compressed, of every kind of container.
CREATE TEMP TABLE stored (b bitmap, compressed bitmap);
ALTER TABLE stored ALTER compressed SET STORAGE extended;
INSERT INTO stored SELECT b, b FROM (
	SELECT bitmap_agg(i * step + step * 1000) | int8range(3000000, 3200000) AS b
	FROM generate_series(1, 30000) AS i, unnest(ARRAY[3, 50, 30011]) AS step WHERE i * step < 2e7) AS s;
CREATE TEMP TABLE exported AS SELECT name, bitmap_export(b, name) AS data FROM stored, formats;
SELECT count(*) FROM exported, stored
WHERE bitmap_import(data, name) = b AND data = bitmap_export(compressed, name);

-- Members at each format's limits, and past them.
SELECT name, bitmap_import(bitmap_export(ARRAY[first, last]::bitmap, name), name)
FROM formats WHERE name <> 'redis';
SELECT pg_temp.outcome(format('bitmap_export(''{5,%s}'', %L)', id, name))
FROM formats, LATERAL (VALUES (first::numeric - 1), (last::numeric + 1)) AS past (id)
WHERE name <> 'roaring64';
SELECT bitmap_import(bitmap_export('{0..4294967295}', 'roaring'), 'roaring_signed');
SELECT bitmap_export('{0..2147483583}', 'ewah'), length(bitmap_export('{0..2147483615}', 'ewah32'));

-- Valid encodings that we do not write.
SELECT what, pg_temp.import(decode(hex, 'hex'), name) FROM (VALUES
	('runs that touch', 'roaring', '3b300000 01 00000b00 0200 00000500 06000500'),
	('no run flag set', 'roaring', '3b300000 00 01000000 0700'),
	('empty bucket', 'roaring64', '0100000000000000 05000000 3a300000 00000000'),
	('empty markers', 'ewah32', '00000020 00000003 00000001 00000003 00000000 00000000'),
	('uniform literals', 'ewah32', '00000040 00000003 00040000 00000000 ffffffff 7fffffff'),
	('zeros at the end', 'bitset', '020000')) AS t (what, name, hex);

-- Inconsistent bytes, and counts that the length does not justify.
SELECT pg_temp.import(decode(hex, 'hex'), name) FROM (VALUES
	('roaring', ''),
	('roaring', '3a300000 01000000 00000000 00000000 0700'),
	('roaring', '3a300000 ffffffff'),
	('roaring', '3a300000 00000100'),
	('roaring', '3b300100 00 01000000 01000000 0700 0800'),
	('roaring', '3b300000 00 00000100 0700 0700'),
	('roaring', '3b300000 01 00000100 0100 ffff0100'),
	('roaring', '3b300000 01 00000300 0200 00000100 01000100'),
	('roaring', '3b300000 01 00000000 0000'),
	('roaring', '3b300000 00 00000010' || repeat('00', 8192)),
	('roaring', '3a300000 00000000 0000'),
	('roaring64', 'ffffffff00000000 00000000 3a300000 00000000'),
	('roaring64', '0200000000000000 ffffffff 3a300000 00000000 00000000 3a300000 00000000'),
	('ewah', 'ffffffff 00000001 0000000000000000 00000000'),
	('ewah', '00000000 00000000 00000000'),
	('ewah', '00000000 7fffffff 0000000000000000 00000000'),
	('ewah', '00000040 00000001 00000001fffffffe 00000000'),
	('ewah32', '00000020 00000001 00020000 00000000'),
	('ewah32', '00000040 00000001 00000003 00000000'),
	('ewah32', '0000001f 00000001 00000003 00000000'),
	('ewah32', '00000004 00000002 00020000 00000010 00000000')) AS t (name, hex);
SELECT bitmap_import(bitmap_export('{2147483649}', 'redis'), 'bitset');

-- Every proper prefix is refused.
SELECT name, bool_and(pg_temp.import(substr(data, 1, n), name) ~ '^22P03 / invalid \w+ data at offset')
FROM formats, bitmap_export('{1,100..200,70000,140000,210000}', name) AS data,
	 generate_series(0, length(data) - 1) AS n
WHERE name NOT IN ('bitset', 'redis') GROUP BY name ORDER BY name COLLATE "C";

-- Hints.
SELECT written.name, read.name, split_part(pg_temp.import(data, read.name), ' / ', 3)
FROM formats AS written, formats AS read, bitmap_export('{1,9}', written.name) AS data
WHERE ARRAY[written.name, read.name] <@ '{roaring,roaring64,ewah,ewah32}' AND written.name <> read.name
ORDER BY written.name COLLATE "C", read.name COLLATE "C";
SELECT split_part(pg_temp.import(data, 'roaring'), ' / ', 3) FROM (VALUES
	(bitmap_export('{1}', 'roaring') || '\x0a'::bytea),
	(bf_export(bf_new(10, 0.01, 'guava_long'))),
	('\x0000000001000000003a3000000100000000000000100000000700'),
	('\xaced0005'),
	('3a30000000000000'),
	(bitmap_send('{1,2}'))) AS t (data);
