-- Keys, and the functions that split by a hash.
\pset format unaligned
\pset tuples_only on
-- XXH3-64 of the key's text. These values can never change.
SELECT bitmap_id(''), bitmap_id('hello'), bitmap_id(-5), bitmap_id('é漢');
-- An integer is its digits, whatever its type.
SELECT bool_and(bitmap_id(n) = bitmap_id(n::text) AND bitmap_id(n) = bitmap_id(n::text::bytea))
FROM (SELECT (sign * 10::numeric ^ power)::bigint + step
      FROM generate_series(0, 18) power, generate_series(-1, 1) sign, generate_series(-1, 1) step
      UNION VALUES (9223372036854775807), (-9223372036854775808)) AS numbers (n);
SELECT bitmap_id(42::smallint) = bitmap_id('42'), bitmap_id(42) = bitmap_id('042');
-- A uuid is its lower-case text. Only text of exactly that shape is folded, and bytea never.
SELECT bool_and(bitmap_id(u) = bitmap_id(u::text) AND bitmap_id(u) = bitmap_id(upper(u::text)))
FROM (SELECT md5(n::text)::uuid FROM generate_series(1, 1000) n) AS uuids (u);
SELECT t, bitmap_id(t) = bitmap_id(lower(t)), bitmap_id(t) = bitmap_id(t::bytea)
FROM (VALUES ('A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11'), ('A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A1G'),
             ('A0EEBC99-9C0B-4EF8-BB6D_6BB9BD380A11'), ('A0EEBC999C0B4EF8BB6D6BB9BD380A11')) AS texts (t);
-- A long key, compressed or not.
CREATE TEMP TABLE long_keys AS SELECT repeat('key', 100000) AS key;
SELECT bitmap_id(key) = bitmap_id(repeat('key', 100000)), pg_column_size(key) < 10000 FROM long_keys;
-- A shard is the unsigned id modulo the number of shards.
SELECT bool_and(bitmap_shard(n, shards) = (bitmap_id(n) + 2::numeric ^ 64) % (2::numeric ^ 64) % shards)
FROM generate_series(1, 300) n, unnest('{1,7,64,2147483647}'::integer[]) shards;
SELECT bitmap_shard('x', 0);
-- Filters find a key whichever type it was added as.
SELECT f @> -5, f @> '-5', f @> -5::bigint, f @> '-5'::bytea, f @> 5
FROM bf_add(bf_new(10), -5::smallint) f;
SELECT f @> 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid
FROM cf_add(cf_new(10), 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11') f;
CREATE DOMAIN pg_temp.small AS smallint;
SELECT count(*), count(DISTINCT bloom_send(f))
FROM (VALUES (bf_add(bf_add(bf_new(10), 1), '-2')),
             (bf_add_all(bf_new(10), '{1,NULL,-2}'::smallint[])),
             (bf_add_all(bf_new(10), '{{1},{-2}}'::integer[])),
             (bf_add_all(bf_new(10), '{1,-2}'::bigint[])),
             (bf_add_all(bf_new(10), '{1,-2}'::pg_temp.small[])),
             (bf_add_all(bf_new(10), '{1,-2}'::text[])),
             (bf_add_all(bf_new(10), '{1,-2}'::varchar[])),
             (bf_add_all(bf_new(10), '{1,-2}'::char(5)[])),
             (bf_add_all(bf_new(10), '{1,-2}'::name[])),
             (bf_add_all(bf_new(10), '{1,-2}'::bytea[]))) AS filters (f);
SELECT bf_add_all(bf_new(10), ARRAY[md5('a')::uuid]) @> md5('a')::uuid::text;
SELECT bf_add_all(bf_new(10), ARRAY[1.5]);
-- Samples split a set, and an id's group does not depend on the set.
CREATE TEMP TABLE population AS
SELECT '{-70000..200000}'::bitmap | bitmap_agg(bitmap_id(n)) AS ids FROM generate_series(1, 30000) n;
SELECT (a | b) = ids, a && b, round(cardinality(a) / cardinality(ids)::numeric, 2),
       bitmap_sample(ids & int8range(0, 1000), 0, 0.3) = (a & int8range(0, 1000)),
       round(cardinality(a & bitmap_sample(ids, 0, 0.3, seed => 1)) / cardinality(ids)::numeric, 2)
FROM population, bitmap_sample(ids, 0, 0.3) a, bitmap_sample(ids, 0.3, 1) b;
SELECT bitmap_sample('{1..20}', 0, 0.5), bitmap_sample('{-10..10}', 0.25, 0.75, -1);
SELECT bitmap_sample('{1..20}', 0, 1), bitmap_sample('{1..20}', 0.5, 0.5),
       bitmap_sample('{1..20}', 1, 1), bitmap_sample('{}', 0, 0.5);
SELECT bitmap_sample('{1}', 0.5, 0.4);
SELECT bitmap_sample('{1}', 0, 50);
SELECT bitmap_sample('{1}', 'NaN', 1);
-- Untyped literals and parameters mean what they did without the filters' operators.
SELECT '{"a":1}' @> '{}'::jsonb, '{"a":1}'::jsonb @> '{}', '{1,2}' @> ARRAY[1],
       ARRAY['a'] @> '{a}', int8range(1, 9) @> 5::bigint, int4range(1, 9) @> '[2,3)', '1' | 2, B'01' | '10';
PREPARE untyped AS SELECT $1 @> ARRAY['a'], $2 @> '1'::jsonb, int8range(1, 9) @> $3, $4 | 1::bigint;
PREPARE probe AS SELECT bf_new(1) @> $1, cf_new(1) @> $2;
SELECT name, parameter_types FROM pg_prepared_statements ORDER BY name;
