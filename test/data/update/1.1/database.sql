-- A database as a user of 1.1 could have it, with what 1.1 added. It is made by the database's owner.
CREATE EXTENSION bitmap VERSION '1.1';
CREATE SCHEMA app;
SET search_path = app, public;

\i test/data/update/1.1/dumped.sql

-- Filters of a size that has shards, in the rows that 1.1 wrote.
CREATE TABLE large_bloom (LIKE tokens INCLUDING ALL);
CREATE TABLE large_cuckoo (LIKE names INCLUDING ALL);
\copy large_bloom FROM 'test/data/golden/1.1-shared-bloom.tsv'
\copy large_cuckoo FROM 'test/data/golden/1.1-shared-cuckoo.tsv'

-- Each bitmap index is then given the pages that 1.1 wrote for it, so the rows must keep their
-- values and their places. The last rows of "posts" stay in the log, and fit no earlier page.
CREATE VIEW made AS
SELECT n AS id, 'kind ' || nullif(n % 7, 0) AS kind, ('{sad,calm,glad}'::text[])[n % 3 + 1] AS mood,
       date '2020-01-01' + n / 50 AS day, round(n % 40 / 4.0, 2) AS price, inet '10.0.0.0' + n % 12 AS origin,
       ARRAY[n % 5, n % 60] AS tags, ARRAY[n % 6, -1]::bitmap AS readers,
       repeat('x', CASE WHEN n > 2000 THEN 7000 ELSE 0 END) AS filler
FROM generate_series(1, 2003) AS n;
CREATE TABLE posts (LIKE made) WITH (autovacuum_enabled = off);
ALTER TABLE posts ALTER filler SET STORAGE plain;
INSERT INTO posts SELECT * FROM made WHERE id <= 2000;
CREATE INDEX posts_columns ON posts USING bitmap (kind, mood, day, price, origin, tags, readers)
    WITH (segment_rows = 1500);
CREATE INDEX posts_partial ON posts USING bitmap ((id % 10), upper(kind)) WHERE id > 1000;
DELETE FROM posts WHERE id % 101 = 0;
VACUUM (INDEX_CLEANUP on) posts;
INSERT INTO posts SELECT * FROM made WHERE id > 2000;

CREATE TABLE events (day date, kind text, price numeric) PARTITION BY RANGE (day);
CREATE TABLE events_early PARTITION OF events FOR VALUES FROM (MINVALUE) TO ('2020-01-20');
CREATE TABLE events_other PARTITION OF events DEFAULT;
INSERT INTO events SELECT day, kind, price FROM made;
CREATE INDEX ON events USING bitmap (day, kind, price);

-- Views, which hold the OIDs of 1.1's functions, operators and aggregates.
CREATE VIEW spending AS
SELECT kind, bsi_avg(-bsi_min_agg(id % 9, id) * 3 / 2) AS least, bsi_percentiles(bsi_max_agg(id % 9, id), '{0.5}'),
       bitmap_pick(bitmap_agg(id), 3, 7) AS picked, bitmap_match_agg(mood, readers, 'sad | glad', false)
FROM posts GROUP BY kind;
CREATE VIEW known AS
SELECT name, cf_exists('names', name) AS listed, bf_exists('tokens', token) AS seen,
       bitmap_lookup('words', name) AS word, bitmap_lookup('devices', token) AS device
FROM users;

CREATE SEQUENCE new_keys START 10000;
ANALYZE;
