-- Files with one id on each line are read as people save them, or refused with the line and cause.
\set ECHO none
\i sql/include/bitmap_helpers.sql
\set ECHO all

SELECT count(*) AS sets,
       count(*) FILTER (WHERE file <> convert_to(array_to_string(ids || NULL::bigint, E'\n', ''), 'UTF8')
                           OR bitmap_import(file, 'Lines') <> b) AS wrong
FROM sample, bitmap_export(b, 'lines') AS file;
SELECT outcome($$bitmap_export('{1..100000000000}', 'lines')$$);

CREATE FUNCTION read(file bytea) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	hint text;
BEGIN
	RETURN bitmap_import(file, 'lines');
EXCEPTION WHEN OTHERS THEN
	GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
	RETURN concat_ws(E'\n    ', SQLSTATE || ' ' || SQLERRM, nullif(hint, ''));
END $$;

\pset format unaligned
\pset tuples_only on

-- Ordinary files
SELECT read(convert_to(file, 'UTF8')), count(*) FROM (VALUES
  (E'17\n-3\n5\n17\n'),
  (E'\uFEFF17\r\n-3\r\n5'),
  (E'17\r-3\r5\r'),
  (E'\n\n17\r\n\r-3\n \t\n""\n,,\n;\n5\r\n\r\n'),
  (E'  17\t\n\u00A0-3\u202F\n\t5\u3000\n'),
  (E'"17"\n " -3 " \n"5",""\n'),
  (E'+17\n-03\n00000000000000000000000005\n'),
  (E'17,\n-3;;\n5\t\t\n'),
  (E'17.0\n-3.00\n0005.000\n'),
  (E'sep=,\nQ3 customers,,\n\nExported 2025-06-01\n"id","name"\n\u7F16\u53F7\n17\n-3\n5\n'),
  (E'\uFEFF"user id"\r\n"17"\r\n-3\r\n\uFEFF5\r\n'),
  (E'#1\n#2\n#3\n#4\n#5\n#6\nid\n17\n  # 4\n-3\n5\n#'),
  (''), (E'\uFEFF'), (E'\n \r\n,\n')) AS files (file)
GROUP BY 1 ORDER BY 1;

-- Others
SELECT read(convert_to(file, 'UTF8')) FROM (VALUES
  ('Access denied'), (E'\nid\n'), ('# nothing'), (E'<html>\na\nb\nc\nd\ne\n17\n'),
  (E'id\n1.38E+10\n'), ('1e5'), ('17.5'), ('17.'), ('1.000'), ('1,234'), ('"1,234"'), ('1 234'),
  (E'id,name\n17,ann\n'), (',17'), (E'17\t18'), (E'17\r\n\r\n\\.\r\n5'), (E'17\r5\rn/a'),
  (E'17\nTotal: 1'), (E'2024 customers\n17'), (E'17 apples\n5'), (E'"17\n5'), (E'$17\n5'), (E'-\n5'),
  (E'\uFF11\uFF17\n5'), (E'\u221217\n5'),
  ('9223372036854775808'), ('-9223372036854775809'),
  (repeat(E'1\r\n', 100000) || '12345678901234567890'), (repeat('1,', 600000))) AS files (file);

-- UTF-16 with and without a mark, Latin-1 in a title and in a comment, and a character cut short
SELECT read(file) FROM unnest('{"\\xfffe31000a00","\\x31000a003200","\\x0031000a","\\x4ee90a31","\\x310a23e9",
                                "\\x310ac2"}'::bytea[]) AS file;
SELECT read(bitmap_export('{1,2}', 'roaring'));

-- bitmap_lines() has the same rules, but leaves the values as they are.
SELECT * FROM bitmap_lines(convert_to(E'\uFEFFphone\r\n\r\n" +86 138-0013 ",\r\n# x\r\n(0086) 1\u20132\r-\n17\n17', 'UTF8'));
SELECT count(*) FROM bitmap_lines('');
SELECT * FROM bitmap_lines('Access denied');
SELECT * FROM bitmap_lines(E'1\n2;3');
SELECT * FROM bitmap_lines('\x3100');

-- A file of other keys is refused, and does not lose the first ones as headings.
SELECT * FROM bitmap_lines(convert_to(md5('e')::uuid || E'\n' || md5('a')::uuid, 'UTF8'));
SELECT * FROM bitmap_lines(E'phone\n1.38E+10');

DROP SCHEMA bitmap_test CASCADE;
