-- Questions to database.sql. answers.txt has what release 1.1 printed for them. They are asked many
-- times over, so each change uses a new key and is undone.
SET search_path = app, public;
SET jit = off;

-- Indexes: rows, then aggregates.
SET enable_seqscan = off;
SELECT bitmap_index_verify(indexrelid), indexrelid::regclass::text FROM pg_index
WHERE indrelid IN ('posts'::regclass, 'events'::regclass) ORDER BY 2;
SELECT string_agg(id::text, ',' ORDER BY id) FROM posts WHERE tags @> '{22}' AND price < 6;
SELECT count(*), sum(id) FROM posts WHERE kind IS NULL AND readers @> 3;
SELECT count(*), sum(id) FROM posts WHERE origin = '10.0.0.5' OR day >= '2020-02-10';
SELECT count(*), sum(id) FROM posts WHERE id > 1000 AND id % 10 = 2 AND upper(kind) = 'KIND 1';
SELECT kind, count(*), count(DISTINCT day), sum(price), max(day) - min(day) FROM posts
WHERE mood <> 'sad' GROUP BY 1 ORDER BY 1;
SELECT mood, origin, count(*) FROM posts WHERE tags && '{7,8}' GROUP BY GROUPING SETS (mood, origin) ORDER BY 1, 2;
SELECT tag, count(*) FROM posts, unnest(tags) AS tag WHERE kind = 'kind 2' GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 5;
SELECT kind, count(*), sum(price) FROM events WHERE day BETWEEN '2020-01-15' AND '2020-01-25' GROUP BY 1 ORDER BY 1;
RESET enable_seqscan;
SELECT * FROM spending ORDER BY kind;

-- Shared filters and dictionaries, as stored.
SELECT * FROM known ORDER BY device;
SELECT cf_exists('names', 'user 3'), bf_exists('tokens', md5('absent')::uuid), bitmap_lookup('words', 'user 3'),
       cf_exists_all('pages', ARRAY[0, 400, 1500, 1501]);
SELECT count(*) FILTER (WHERE bf_exists('large_bloom', n)), count(*) FILTER (WHERE cf_exists('large_cuckoo', n))
FROM generate_series(-5, 1500) AS n;
SELECT capacity, fpp, keys FROM cf_stats('names');

-- The triggers go on tracking, in a new partition too.
SELECT nextval('new_keys') AS key \gset
INSERT INTO users VALUES ('new ' || :key, md5(:'key')::uuid);
SELECT cf_exists('names', 'new ' || :key), bf_exists('tokens', md5(:'key')::uuid);
UPDATE users SET name = 'renamed ' || :key WHERE name = 'new ' || :key;
SELECT cf_exists('names', 'new ' || :key), cf_exists('names', 'renamed ' || :key);
DELETE FROM users WHERE name = 'renamed ' || :key;
SELECT cf_exists('names', 'renamed ' || :key);
CREATE TABLE visits_2 PARTITION OF visits FOR VALUES FROM (20) TO (30);
INSERT INTO visits VALUES (15, :key);
INSERT INTO visits_2 VALUES (25, -:key);
SELECT cf_exists('pages', :key), cf_exists('pages', -:key);
DELETE FROM visits WHERE page IN (:key, -:key);
SELECT cf_exists('pages', :key), cf_exists('pages', -:key);
DROP TABLE visits_2;

-- They take new keys.
SELECT cf_insert('large_cuckoo', 'new ' || :key) IS NOT NULL;
SELECT cf_delete('large_cuckoo', 'new ' || :key);
SELECT bitmap_intern('words', 'user 4'), bitmap_intern('words', 'new ' || :key) > 7;
DELETE FROM words WHERE key = 'new ' || :key;
