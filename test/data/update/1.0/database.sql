-- A database as a user of 1.0 could have it: the values that 1.0 wrote, under every kind of index,
-- view and partition. It is made by the database's owner, and uses nothing that came after 1.0.
CREATE EXTENSION bitmap VERSION '1.0';
CREATE SCHEMA app;
SET search_path = app, public;

CREATE TEMP TABLE released (type text, name text, bytes bytea, printed text);
\copy released FROM 'test/data/golden/1.0.tsv'
SELECT format($$CREATE TABLE %1$ss AS
                SELECT name, ('base64:' || translate(encode(bytes, 'base64'), E'\n', ''))::%1$s AS value
                FROM released WHERE type = %1$L$$, type)
FROM released GROUP BY type \gexec

-- Indexes, constraints, defaults and a generated column. Row 1 lies in TOAST.
CREATE DOMAIN some_ids AS bitmap CHECK (cardinality(VALUE) > 0);
CREATE TYPE summary AS (sets bitmap[], seen bloom, listed cuckoo, counts bsi);
CREATE TABLE posts (
    id integer PRIMARY KEY, kind text, tags bitmap NOT NULL DEFAULT '{1..3}', readers some_ids,
    summary summary, tag_count bigint GENERATED ALWAYS AS (cardinality(tags & int8range(0, 20))) STORED,
    CHECK ((summary).seen @> id), EXCLUDE USING hash (readers WITH =));
ALTER TABLE posts ALTER readers SET STORAGE extended;
INSERT INTO posts (id, kind, tags, readers, summary)
SELECT id, 'kind ' || id % 3, ARRAY[id % 7, id % 31, -id], readers,
       (ARRAY[readers, '{}'], bf_add(bf_new(10), id), cf_add(cf_new(10), id), counts)::summary
FROM generate_series(1, 2000) AS id,
     LATERAL (SELECT bitmap_agg(n * 37 + id) AS readers, bsi_agg(n, n * id) AS counts
              FROM generate_series(1, CASE id WHEN 1 THEN 50000 ELSE 3 END) AS n) AS made;
CREATE UNIQUE INDEX posts_btree ON posts (tags);
CREATE INDEX posts_gin ON posts USING gin (tags);
CREATE INDEX posts_expression ON posts (cardinality(readers & tags));
CREATE INDEX posts_partial ON posts (kind) WHERE tags @> 5;
CREATE STATISTICS posts_statistics ON (bitmap_max(tags)), kind FROM posts;

CREATE TABLE secrets AS SELECT id, tags FROM posts;
ALTER TABLE secrets ADD PRIMARY KEY (id), ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
CREATE POLICY tagged ON secrets USING (tags && '{3,4}'::bitmap);

-- Partitions, whose places are worked out again on restore.
CREATE TABLE by_hash (id integer, tags bitmap) PARTITION BY HASH (tags);
CREATE TABLE hash_0 PARTITION OF by_hash FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE hash_1 PARTITION OF by_hash FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE TABLE by_range (LIKE by_hash) PARTITION BY RANGE (tags);
CREATE TABLE range_low PARTITION OF by_range FOR VALUES FROM (MINVALUE) TO ('{-500,3}');
CREATE TABLE range_high PARTITION OF by_range FOR VALUES FROM ('{-500,3}') TO (MAXVALUE);
CREATE TABLE by_list (LIKE by_hash) PARTITION BY LIST (tags);
CREATE TABLE list_named PARTITION OF by_list FOR VALUES IN ('{-1,1}', '{-2,2}');
CREATE TABLE list_other PARTITION OF by_list DEFAULT;
CREATE TABLE by_shard (LIKE by_hash) PARTITION BY LIST (bitmap_shard(id, 2));
CREATE TABLE shard_0 PARTITION OF by_shard FOR VALUES IN (0);
CREATE TABLE shard_1 PARTITION OF by_shard FOR VALUES IN (1);
CREATE INDEX ON by_shard (id);
SELECT format('INSERT INTO by_%s SELECT id, tags FROM posts', kind)
FROM unnest('{hash,range,list,shard}'::text[]) AS kind \gexec

-- Views and routines, which hold the OIDs of 1.0's functions, operators and aggregates.
CREATE TABLE tag_posts AS
SELECT tag::text, bitmap_agg(id) AS ids FROM posts, unnest(tags) AS tag WHERE tag >= 0 GROUP BY 1;
CREATE VIEW totals AS
SELECT kind, bitmap_or_agg(tags) - '{5..20}'::bitmap AS any_tags, bitmap_and_agg(tags) AS all_tags,
       bitmap_xor_agg(readers) AS odd_readers, bsi_sum_agg((summary).counts) AS counts,
       bf_or_agg((summary).seen) FILTER (WHERE id < 9) @> 3 AS saw_3, cf_agg(id) @> 4 AS lists_4
FROM posts GROUP BY kind;
CREATE VIEW running AS
SELECT id, bitmap_or_agg(tags) OVER (ORDER BY id ROWS 2 PRECEDING) AS tags,
       bsi_count_agg(id % 3) OVER (ORDER BY id ROWS 4 PRECEDING) AS counts
FROM posts WHERE id <= 40;
CREATE VIEW chosen WITH (security_barrier) AS
SELECT id, tags FROM posts
WHERE id <@ (SELECT bitmap_match_agg(tag, ids, '(1 | 2) & 9 & !3') FROM tag_posts);
CREATE MATERIALIZED VIEW overlap AS
SELECT a.tag, cardinality(a.ids & b.ids) AS shared, a.ids # b.ids AS apart
FROM tag_posts AS a, tag_posts AS b WHERE b.tag = '5';
CREATE FUNCTION tagged(wanted bitmap DEFAULT '{3,9}') RETURNS bitmap LANGUAGE sql STABLE
BEGIN ATOMIC
    SELECT bitmap_agg(id) FROM posts WHERE tags @> wanted;
END;
ANALYZE;
