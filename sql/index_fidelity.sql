-- An expression sees the table's own values and types, and runs in PostgreSQL's order.
\set ECHO none
\i sql/include/index_helpers.sql
\set ECHO all
\pset format unaligned
\pset tuples_only on
\pset fieldsep ' | '

-- Values that the table holds with a short header, compressed, and out of line. Each is there in two forms.
CREATE TABLE stored (a integer, b integer, c integer, d integer, body text, x numeric, price numeric(6, 2),
                     code varchar(3), list integer[]);
CREATE VIEW new_stored (a, b, c, d, body, x, price, code, list) AS
SELECT 1, 2, 3, n, repeat('text', (ARRAY[1, 100, 900, 90000])[1 + n % 4]), n, n, 'ab', array_fill(1, ARRAY[n])
FROM generate_series(1, 8) AS n;
INSERT INTO stored TABLE new_stored;
ALTER TABLE stored ALTER body SET STORAGE EXTERNAL;
INSERT INTO stored TABLE new_stored;
CREATE INDEX ON stored USING bitmap (a, b, c, d, body, x, price, code, list);
VACUUM ANALYZE stored;

-- Only the table knows how it stores a value, so these need not use the index.
CREATE FUNCTION size_of(text) RETURNS integer LANGUAGE internal STABLE STRICT AS 'pg_column_size';
SELECT query, fault(query, must_use => false) FROM unnest(ARRAY[
    'SELECT sum(pg_column_size(body)) FROM stored',
    'SELECT sum(pg_column_size(x)), sum(pg_column_size(code)), sum(pg_column_size(list)) FROM stored',
    'SELECT sum(pg_column_size(coalesce(body, code))), sum(pg_column_size(body::varchar)) FROM stored',
    'SELECT count(*) FROM stored WHERE pg_column_size(body) > 3000',
    'SELECT pg_column_compression(body), count(*) FROM stored GROUP BY 1',
    'SELECT count(*) FILTER (WHERE pg_column_compression(body) IS NULL) FROM stored',
    'SELECT d, pg_column_size(body), pg_column_compression(body) FROM stored WHERE a = 1',
    'SELECT d, pg_column_size(body) FROM stored ORDER BY 2 DESC, 1 LIMIT 3',
    'SELECT sum(size_of(body)) FROM stored']) AS query;

-- A column has its own typmod, wherever it is in the table or the index.
SELECT checked(
    $$SELECT json_populate_record(ROW(x), '{"f1": 12345.678}')::text, count(*) FROM stored GROUP BY 1$$,
    $$SELECT json_populate_record(ROW(price), '{"f1": 1.239}')::text, count(*) FROM stored GROUP BY 1$$,
    $$SELECT json_populate_record(ROW(price), '{"f1": 12345.678}')::text, count(*) FROM stored GROUP BY 1$$,
    $$SELECT max(jsonb_populate_record(ROW(code), '{"f1": "abc"}')::text) FROM stored$$,
    $$SELECT max(jsonb_populate_record(ROW(code), '{"f1": "abcd"}')::text) FROM stored$$,
    $$SELECT count(*) FROM stored WHERE json_populate_record(ROW(x, price), '{"f1": 0.125}')::text = '(0.125,1.00)'$$,
    'SELECT pg_typeof(price), pg_collation_for(code), count(*) FROM stored GROUP BY 1, 2',
    'SELECT max(to_json(ROW(x, code))::text) FROM stored');
SET enable_seqscan = off;
CREATE TABLE copied AS SELECT x, price, code, max(price) FROM stored GROUP BY 1, 2, 3;
RESET enable_seqscan;
SELECT attname, format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 'copied'::regclass AND attnum > 0
ORDER BY attnum;

-- PostgreSQL runs the cheaper conditions first, of HAVING as of WHERE.
CREATE TABLE balances AS SELECT n % 3 AS account, CASE n % 3 WHEN 0 THEN 0 ELSE n % 3 END AS x FROM generate_series(1, 300) AS n;
CREATE INDEX ON balances USING bitmap (account, x);
VACUUM ANALYZE balances;
SELECT checked(
    'SELECT account FROM balances GROUP BY 1 HAVING 100 * count(*) / sum(x) > 1 AND sum(x) <> 0',
    'SELECT account FROM balances GROUP BY 1 HAVING sum(x) <> 0 AND 100 * count(*) / sum(x) > 1',
    'SELECT account FROM balances GROUP BY 1 HAVING sum(x) + 0 + 0 + 0 <> 0 AND 100 / sum(x) > 0',
    'SELECT count(*) FROM balances WHERE account = 0 HAVING 100 * count(*) / sum(x) > 1 AND sum(x) <> 0',
    'SELECT account FROM balances GROUP BY ROLLUP (1) HAVING 100 * count(*) / sum(x) > 1 AND sum(x) <> 0',
    'SELECT account, 1000 / sum(x) FROM balances GROUP BY 1 HAVING sum(x) <> 0',
    'SELECT account, sum(10 / x) FROM balances GROUP BY 1 HAVING account <> 0',
    'SELECT count(*) FROM balances WHERE 10 / x > 1 AND x <> 0',
    'SELECT count(*) FROM balances WHERE 10 / x > 1 AND account <> 0',
    'SELECT count(*) FILTER (WHERE x <> 0 AND 10 / x > 1) FROM balances',
    'SELECT count(*) FILTER (WHERE 10 / x > 1 AND x <> 0) FROM balances');

-- Some functions give a negative integer whose datum is not negative.
CREATE TABLE hashed AS SELECT n AS id, md5(n::text) AS word FROM generate_series(1, 500) AS n;
CREATE INDEX ON hashed USING bitmap (id, word);
CREATE TABLE hashes AS SELECT hashtext(word) AS hash, word FROM hashed;
VACUUM ANALYZE hashed, hashes;
SELECT checked(
    'SELECT count(*), sum(hashint4(id)), sum(id::bigint + hashtext(''k1'')) FROM hashed WHERE hashtext(word) < 0',
    'SELECT hashtext(word) % 3, count(*) FROM hashed GROUP BY 1',
    'SELECT id % 50, max(hashtext(word)) FROM hashed GROUP BY 1 ORDER BY 2 DESC LIMIT 2',
    'SELECT count(*) FROM hashed JOIN hashes ON hash = hashtext(hashed.word)',
    'SELECT count(*) FROM hashed WHERE -id IN (SELECT hashtext(word) % 500 FROM hashes)');

-- A value that lies between two wanted ones may be one that no function must see.
CREATE TABLE readings AS
SELECT CASE WHEN n = 0 THEN 'infinity' WHEN n > 3000 THEN 1e15 + n ELSE 1.7e9 + n END::float8 AS epoch,
       CASE WHEN n > 3000 THEN (n - 3000) * 5e-324::float8 ELSE n - 1500 END AS level, n <= 3000 AS ok
FROM generate_series(0, 4000) AS n;
CREATE INDEX ON readings USING bitmap (epoch, level, ok);
VACUUM ANALYZE readings;
SELECT checked(
    $$SELECT date_trunc('hour', to_timestamp(epoch)), count(*) FROM readings WHERE ok GROUP BY 1$$,
    'SELECT floor(level / 10000), count(*) FROM readings WHERE ok GROUP BY 1',
    'SELECT count(*) FROM readings WHERE ok AND floor(level / 10000) = 0');

-- Long values go a few at a time.
CREATE TABLE letters AS SELECT n AS id, repeat(md5((n % 200)::text), 400) AS body FROM generate_series(1, 300) AS n;
CREATE INDEX ON letters USING bitmap (id, body);
VACUUM ANALYZE letters;
SELECT checked(
    'SELECT sum(length(body || id)), count(DISTINCT md5(body)) FROM letters',
    'SELECT md5(body), count(*) FROM letters WHERE md5(body) < ''8'' GROUP BY 1',
    'SELECT id, md5(body) FROM letters WHERE id % 7 > 0');

DROP SCHEMA plan_test CASCADE;
