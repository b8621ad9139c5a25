-- The index's own arithmetic on numerics gives the server's results, to the last digit and the scale.
\set ECHO none
\i sql/include/index_helpers.sql
\set ECHO all
\pset format unaligned
\pset tuples_only on
\pset fieldsep ' | '

-- Digits at the limits of a square's 44 bits, of a packed numeric's 56, of 64, and of a sum's 120 and 128,
-- at scales around those of the table of powers, of a product, and of the short form.
CREATE TABLE numbers AS
SELECT row_number() OVER (ORDER BY bits, step, scale, sign)::integer AS id, bits, scale,
       (sign * (round(2::numeric ^ bits) + step) || 'e-' || scale)::numeric AS a
FROM unnest('{0,13,27,28,44,55,56,60,63,64,120,127,128}'::integer[]) AS bits, generate_series(-1, 1) AS step,
     unnest('{0,1,2,3,4,5,18,19,31,32,63,64}'::integer[]) AS scale, unnest('{1,-1}'::integer[]) AS sign;
INSERT INTO numbers SELECT -n, -n / 2, 0, a::numeric
FROM unnest('{NULL,NaN,1e16,1e17,1e20,Infinity,-Infinity}'::text[]) WITH ORDINALITY AS odd (a, n);

-- One value that does not fit sends its whole batch to the server, so each is also tried among its like.
CREATE TABLE pairs AS
SELECT x.id, x.bits, x.scale, x.a, y.a AS b, y.bits AS b_bits
FROM numbers AS x, generate_series(1, 6) AS turn, numbers AS y
WHERE y.id = CASE turn WHEN 1 THEN x.id WHEN 2 THEN x.id # 1 ELSE abs(hashint4(x.id * 7 + turn)) % (turn * 60) + 1 END;
CREATE INDEX ON pairs USING bitmap (id, bits, scale, a, b, b_bits);
CREATE INDEX ON numbers USING bitmap (id, bits, scale, a) WITH (segment_rows = 100);
VACUUM ANALYZE numbers, pairs;

SELECT expression, node, same FROM unnest(ARRAY[
    'a + b', 'a - b', 'a * b', 'a * b * b', 'a * id + b', '(a < b)::integer', '(a = b)::integer',
    '(a + b >= b)::integer']) AS expression,
    compared(format('SELECT n, ARRAY(SELECT (b::text, sum(%s))::text FROM pairs WHERE id = n GROUP BY b::text ORDER BY 1)
                     FROM generate_series(-7, 936) AS n ORDER BY 1', expression));

-- Sums that outgrow their bits, whole and by way of the disk
CREATE FUNCTION faults(aggregate text) RETURNS text[] LANGUAGE sql AS $$
    SELECT array_agg(query) FROM unnest(ARRAY['numbers', 'pairs']) AS source,
        unnest(ARRAY['id', 'id / 5', 'bits', 'scale', 'bits, scale, id % 2', 'id > 0']) AS key,
        compared(format('SELECT %1$s, %2$s FROM %3$s GROUP BY %1$s', key, aggregate, source))
    WHERE NOT (node AND same) $$;
CREATE VIEW faulty AS SELECT aggregate, faults(aggregate) FROM unnest(ARRAY[
    'sum(a), avg(a)', 'sum(a * a), sum(abs(a))', 'var_pop(a), var_samp(a)', 'stddev_pop(a), stddev_samp(a)']) AS aggregate;
TABLE faulty;
SET work_mem = '64kB';
TABLE faulty;
RESET work_mem;

-- A root's last digit, in thousands of small groups of every size of number
CREATE TABLE samples AS
SELECT n / 3 AS trio, (hash >> 48)::smallint AS small, (hash >> 32 + n / 3 % 31)::integer AS whole, hash >> n / 3 % 63 AS big,
       ((hash >> 10 + n / 3 % 53) || 'e-' || n / 3 % 23)::numeric AS amount
FROM generate_series(1, 9000) AS n, hashint8extended(n, 0) AS hash;
CREATE INDEX ON samples USING bitmap (trio, small, whole, big, amount);
VACUUM ANALYZE samples;
SELECT name, node, same FROM unnest('{small,whole,big,amount}'::text[]) AS name,
    compared(format('SELECT trio, avg(%1$s), variance(%1$s), stddev(%1$s), stddev_pop(%1$s) FROM samples GROUP BY 1', name));

DROP SCHEMA plan_test CASCADE;
