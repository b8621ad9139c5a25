-- What a release stored or dumped still opens, whole, and is still written and hashed the same way.
-- See docs/compatibility.md.
CREATE SCHEMA golden;
SET search_path = golden, public;

-- The files leave out a text form that is only "base64:" and the bytes.
CREATE TABLE released (type text, name text, bytes bytea, printed text);
\copy released FROM 'test/data/golden/1.0.tsv'
CREATE FUNCTION as_base64(bytes bytea) RETURNS text LANGUAGE sql
RETURN 'base64:' || replace(encode(bytes, 'base64'), E'\n', '');

-- Input may rewrite what it accepts, so these casts stand in for a table that holds the old bytes.
CREATE CAST (bytea AS bitmap) WITHOUT FUNCTION;
CREATE CAST (bytea AS bloom) WITHOUT FUNCTION;
CREATE CAST (bytea AS cuckoo) WITHOUT FUNCTION;
CREATE CAST (bytea AS bsi) WITHOUT FUNCTION;

-- Each value as it lies on disk, as its bytes are input, and as its text is.
SELECT format($$
    CREATE TABLE old_%1$s AS SELECT name, value FROM released, LATERAL (VALUES
        (bytes::%1$s), (as_base64(bytes)::%1$s), (coalesce(printed, as_base64(bytes))::%1$s)) AS t (value)
    WHERE type = %1$L$$, type)
FROM unnest('{bitmap,bloom,cuckoo,bsi}'::text[]) AS type \gexec

-- bitmap: every form, width and kind of block
CREATE TABLE sets (name text, ids bigint[]);
INSERT INTO sets VALUES
    ('empty', '{}'), ('small 2', '{-5,-1}'), ('extremes', '{-9223372036854775808,0,9223372036854775807}');
INSERT INTO sets SELECT 'small ' || width, ARRAY[-5, 1::bigint << 8 * (width - 1)] FROM generate_series(3, 8) AS width;
INSERT INTO sets SELECT name, array_agg(id ORDER BY id) FROM (
    SELECT 'array', generate_series(0, 60000, 200)
    UNION SELECT 'bitset', generate_series(-65536, -1, 3)
    UNION SELECT 'lists', generate_series(-100000, 30000000, 100000)
    UNION SELECT 'wide lists', i << 54 FROM generate_series(-150::bigint, 150) AS i
    UNION SELECT 'runs', i FROM generate_series(0, 70000) AS i WHERE i < 10 OR i BETWEEN 20 AND 28 OR i > 60000
    UNION SELECT 'pages', key * 65536 + i FROM generate_series(-1, 130) AS key, generate_series(1, 10) AS i
) AS t (name, id) GROUP BY name;

-- Indexes and partitions rest on the order and the hash.
SELECT name, bool_and(value::bigint[] = ids AND value @> ids AND value = ids::bitmap AND
                      bitmap_rank(value, 65540) = (SELECT count(*) FROM unnest(ids) AS id WHERE id <= 65540)) AS whole,
       bitmap_hash(value), bitmap_hash_extended(value, 0) AS seed_0, bitmap_hash_extended(value, 1) AS seed_1
FROM old_bitmap JOIN sets USING (name) GROUP BY name, value ORDER BY value;

-- bsi: both signs, every kind of slice, and several pages
CREATE TABLE entries (name text, id bigint, value bigint);
INSERT INTO entries VALUES
    ('small', 1, 3), ('small', 2, -7), ('small', 5, 0), ('zero', 9, 0),
    ('extremes', -9223372036854775808, 9223372036854775807), ('extremes', 9223372036854775807, -9223372036854775808);
INSERT INTO entries SELECT 'slices', i, i % 2 + (i % 1000 = 0)::integer * 2 - i / 6000 * 8 FROM generate_series(1, 12000) AS i;
INSERT INTO entries SELECT 'pages', i, i / 22000 FROM generate_series(1, 66000) AS i;
CREATE TABLE counters AS
SELECT name, array_agg((id, value)::text ORDER BY id) AS pairs, bsi_agg(id, value) AS built FROM entries GROUP BY name
UNION ALL SELECT 'empty', '{}', '{}';

SELECT name, bool_and(ARRAY(SELECT entry::text FROM unnest(value) AS entry) = pairs AND value = built) AS whole,
       min(value -> 65999) AS one_value, min(bsi_sum(value)) AS sum
FROM old_bsi JOIN counters USING (name) GROUP BY name ORDER BY name;

-- Filters hold the integers up to "last", some number of times, and a key of each other type.
CREATE TABLE other_keys AS
SELECT 'é漢' AS word, 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid AS token, '\x00ff'::bytea AS raw;
CREATE FUNCTION integers(last integer, copies integer = 1) RETURNS integer[] LANGUAGE sql
RETURN ARRAY(SELECT key FROM generate_series(1, copies), generate_series(1, last) AS key ORDER BY key);

CREATE TABLE blooms AS
SELECT name, last, has_others,
       CASE WHEN has_others THEN bf_add(bf_add(bf_add(filled, word), token), raw) ELSE filled END AS built
FROM other_keys, (VALUES
    ('empty', bf_new(100), 0, false),
    ('one layer', bf_new(100), 90, true),
    ('grown', bf_new(20), 200, true),
    ('many lanes', bf_new(50, 1e-9), 40, true),
    ('guava empty', bf_new(100, 0.01, 'guava_string'), 0, false),
    ('guava_string', bf_new(100, 0.01, 'guava_string'), 90, true),
    ('guava_bytes', bf_new(100, 0.01, 'guava_bytes'), 90, true),
    ('guava_long', bf_new(100, 0.01, 'guava_long'), 90, false),
    ('guava_int', bf_new(100, 0.01, 'guava_int'), 90, false),
    ('guava strategy 0', bf_import(decode(rpad('000300000008', 140, '0'), 'hex'), 'guava_string'), 50, true)
) AS t (name, blank, last, has_others), bf_add_all(blank, integers(last)) AS filled;

-- The keys that are wrongly present pin the hash too.
SELECT name, (bf_info(value)).layers, (SELECT sum(key) FROM generate_series(-3000, -1) AS key WHERE value @> key) AS wrong,
       value @> ALL (integers(last)) AND CASE WHEN has_others THEN value @> word AND value @> token AND value @> raw
                                              ELSE true END AS whole, count(*)
FROM old_bloom JOIN blooms USING (name), other_keys GROUP BY 1, 2, 3, 4 ORDER BY 1;

CREATE TABLE cuckoos AS
SELECT name, last, copies,
       CASE WHEN last > 0 THEN cf_add(cf_add(cf_add(filled, word), token), raw) ELSE filled END AS built
FROM other_keys, (VALUES
    ('empty', cf_new(100), 0, 1),
    ('one layer', cf_new(100), 90, 1),
    ('grown', cf_new(20), 200, 1),
    ('wide', cf_new(50, 1e-9), 40, 1),
    ('tally', cf_new(100), 2, 300),
    ('counters', cf_new(200), 150, 3)
) AS t (name, blank, last, copies), cf_add_all(blank, integers(last, copies)) AS filled;

-- Once every copy of the integers is removed, only the other keys are left.
SELECT name, (cf_info(value)).layers, (SELECT sum(key) FROM generate_series(-3000, -1) AS key WHERE value @> key) AS wrong,
       value @> ALL (integers(last)) AND (last = 0 OR value @> word AND value @> token AND value @> raw) AS whole,
       (cf_info(cf_remove_all(value, integers(last, copies)))).keys AS left, count(*)
FROM old_cuckoo JOIN cuckoos USING (name), other_keys GROUP BY 1, 2, 3, 4, 5 ORDER BY 1;

-- What is written today
CREATE VIEW written (type, name, bytes, printed) AS
SELECT 'bitmap', name, bitmap_send(ids::bitmap), ids::bitmap::text FROM sets
UNION ALL SELECT 'bloom', name, bloom_send(built), built::text FROM blooms
UNION ALL SELECT 'cuckoo', name, cuckoo_send(built), built::text FROM cuckoos
UNION ALL SELECT 'bsi', name, bsi_send(built), built::text FROM counters;

SELECT type, count(*), string_agg(name, ', ') FILTER (WHERE written.bytes IS DISTINCT FROM released.bytes OR
    written.printed IS DISTINCT FROM coalesce(released.printed, as_base64(released.bytes))) AS changed
FROM written FULL JOIN released USING (type, name) GROUP BY type ORDER BY type;

DROP CAST (bytea AS bitmap);
DROP CAST (bytea AS bloom);
DROP CAST (bytea AS cuckoo);
DROP CAST (bytea AS bsi);
SET client_min_messages = warning;
DROP SCHEMA golden CASCADE;
