-- Questions to database.sql. answers.txt has what release 1.0 printed for them.
SET search_path = app, public;
SET jit = off;

SELECT name, cardinality(value), md5(value::text), bitmap_hash(value) FROM bitmaps ORDER BY 1;
SELECT name, md5(value::text), value @> 1, value @> 2 FROM blooms WHERE name !~ 'guava' ORDER BY 1;
SELECT name, md5(bf_export(value)) FROM blooms WHERE name ~ 'guava' ORDER BY 1;
SELECT name, md5(value::text), value @> 1, value @> 2 FROM cuckoos ORDER BY 1;
SELECT name, md5(value::text), bsi_sum(value) FROM bsis ORDER BY 1;
SELECT count(*), md5(string_agg(posts::text, '' ORDER BY id)) FROM posts;

SELECT tableoid::regclass::text, count(*), sum(id) FROM by_hash GROUP BY 1
UNION SELECT tableoid::regclass::text, count(*), sum(id) FROM by_range GROUP BY 1
UNION SELECT tableoid::regclass::text, count(*), sum(id) FROM by_list GROUP BY 1
UNION SELECT tableoid::regclass::text, count(*), sum(id) FROM by_shard GROUP BY 1 ORDER BY 1;
SELECT (SELECT id FROM by_hash WHERE tags = '{-9,2,9}'), (SELECT id FROM by_range WHERE tags = '{-9,2,9}'),
       (SELECT id FROM by_list WHERE tags = '{-2,2}');

SELECT kind, md5(totals::text) FROM totals ORDER BY 1;
SELECT count(*), md5(string_agg(running::text, '' ORDER BY id)) FROM running;
SELECT count(*), sum(id) FROM chosen;
SELECT sum(shared), md5(string_agg(apart::text, '' ORDER BY tag)) FROM overlap;
SELECT tagged(), tagged('{0,30}');

-- One question for each index.
SET enable_seqscan = off;
SELECT id FROM posts WHERE tags >= '{-3,3}' ORDER BY tags;
SELECT id FROM posts WHERE readers = '{42,79,116}'::bitmap;
SELECT count(*), sum(id) FROM posts WHERE tags && '{29,30}'::bitmap;
SELECT count(*) FROM posts WHERE cardinality(readers & tags) = 0;
SELECT count(*), sum(id) FROM posts WHERE tags @> 5 AND kind = 'kind 1';
RESET enable_seqscan;

-- Shapes that the planner's hooks look at, some of them without any of the extension's types.
SELECT id FROM posts WHERE id <@ tagged() ORDER BY id DESC LIMIT 3;
SELECT min(id), count(*) FROM by_shard WHERE id <@ (SELECT tagged()) OR id = 7;
SELECT count(*) FROM posts WHERE EXISTS (SELECT FROM tag_posts WHERE tag IN ('8', '9') AND id <@ ids);
SELECT count(*) FROM posts WHERE id <@ ANY (SELECT ids FROM tag_posts WHERE tag > '7');
SELECT count(*) FROM posts WHERE (SELECT (summary).seen FROM posts WHERE id = 5) @> id;
SELECT count(*) FROM posts LEFT JOIN tag_posts ON tag = id::text WHERE cardinality(tags & ids) > 0;
SELECT count(*), sum(id) FROM secrets WHERE id <@ '{1..100}'::bitmap;
SELECT kind, count(*), count(DISTINCT id % 100), sum(tag_count) FROM posts
WHERE tag_count = 2 OR kind <> 'kind 0' GROUP BY 1 ORDER BY 1;
