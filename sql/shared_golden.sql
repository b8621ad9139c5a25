-- Shared filters as release 1.1 stored them still have their keys. Each has two roots with lists, side
-- rows, and two top shards below each root: lists, and a filter that has overflowed. See docs/format.md.
CREATE SCHEMA shared_golden;
SET search_path = shared_golden, public;

SELECT bf_create('b', 1), cf_create('c', 1);
SELECT string_agg(attname || ' ' || atttypid::regtype, ', ' ORDER BY attnum) AS columns
FROM pg_attribute WHERE attrelid = 'b'::regclass AND attnum > 0;
TRUNCATE b, c;
\copy b FROM 'test/data/golden/1.1-shared-bloom.tsv'
\copy c FROM 'test/data/golden/1.1-shared-cuckoo.tsv'

-- The cuckoo filter has 1 to 20 twice, and its side rows have removed 21 and 22.
CREATE TABLE keys AS
SELECT n::text AS key FROM generate_series(-5, 15000) AS n WHERE n <> 0 AND (n <= 800 OR bitmap_shard(n, 2) = 1)
UNION ALL VALUES ('aside'), ('side');

SELECT count(*) AS keys, count(*) FILTER (WHERE bf_exists('b', key)) AS bloom,
       array_agg(key) FILTER (WHERE NOT cf_exists('c', key)) AS not_in_cuckoo
FROM keys;
SELECT count(*) FILTER (WHERE bf_exists('b', n)) AS bloom, count(*) FILTER (WHERE cf_exists('c', n)) AS cuckoo
FROM generate_series(20001, 30000) AS n;
SELECT capacity, fpp, keys, shards, bytes FROM cf_stats('c');

-- The page's formulas agree with the lists: each hash is on its path, and -5 has the page's hash.
WITH listed AS (
    SELECT shard, (SELECT sum(get_byte(keys, at + n) * 256::numeric ^ n) FROM generate_series(0, 7) AS n) AS hash
    FROM b, generate_series(0, length(keys) - 1, 8) AS at),
paths AS (
    SELECT shard, hash, root, 2 + root * 2 + div(div(hash, 2::numeric ^ 32) * 2, 2::numeric ^ 32) AS top
    FROM listed, generate_series(0, 1) AS root),
placed AS (SELECT * FROM paths WHERE shard IN (root, top, 2 * top + 2 * 2 - 2 + hash % 2))
SELECT (SELECT count(*) FROM listed) - count(*) AS astray, count(*) FILTER (WHERE shard >= 6) > 500 AS low_lists,
       count(*) FILTER (WHERE hash = x'7C5D4310C97E23A0'::bigint AND root = (bitmap_id(-5) & 1)) AS minus_five
FROM placed;

-- They can still be changed, and every copy is where a removal looks for it.
SELECT false = ALL (bf_insert_all('b', array_agg(key))) AS none_new,
       true = ALL (cf_delete_all('c', array_agg(key) FILTER (WHERE key NOT IN ('21', '22')))) AS all_deleted
FROM keys;
SELECT true = ALL (cf_delete_all('c', ARRAY(SELECT generate_series(1, 20)))) AS second_copies;
SELECT keys, current_fpp FROM cf_stats('c');

SET client_min_messages = warning;
DROP SCHEMA shared_golden CASCADE;
