-- A segment as a formula over the tags.
SELECT cardinality(bitmap_match_agg(tag, users, '(vip | newsletter) & mobile & !churned')) AS users
FROM tag_users;
-- Plain SQL
SELECT count(*) FROM (
  SELECT FROM user_tags GROUP BY user_id
  HAVING bool_or(tag IN ('vip', 'newsletter')) AND bool_or(tag = 'mobile')
     AND NOT bool_or(tag = 'churned')) AS matching;

-- Set-up: Tagging 200,000 posts, with a GIN index
SELECT setseed(0.5);
CREATE TABLE posts AS
SELECT id, ARRAY(SELECT floor(1000 * random() ^ 3)::integer FROM generate_series(0, id % 8))::bitmap AS tags
FROM generate_series(1, 200000) AS id;
CREATE INDEX ON posts USING gin (tags);
ANALYZE posts;

-- The other layout, a set of tags on each row: posts with two given tags.
SELECT count(*) AS posts, max(id) AS latest FROM posts WHERE tags @> '{3,20}';
