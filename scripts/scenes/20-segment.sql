-- Set-up: Tagging the users
SELECT setseed(0.5);
CREATE TABLE user_tags AS
SELECT user_id, tag
FROM generate_series(0, 499999) AS user_id,
     (VALUES ('mobile', 0.7), ('newsletter', 0.4), ('churned', 0.25), ('vip', 0.1)) AS tags (tag, share)
WHERE random() < share + 0 * user_id;
CREATE INDEX ON user_tags (tag, user_id);
ANALYZE user_tags;

-- A set of users for each tag.
CREATE TABLE tag_users AS
SELECT tag, bitmap_agg(user_id) AS users FROM user_tags GROUP BY tag;

-- A segment: VIPs on mobile who have not churned.
SELECT cardinality((vip.users & mobile.users) - churned.users) AS users
FROM tag_users vip, tag_users mobile, tag_users churned
WHERE vip.tag = 'vip' AND mobile.tag = 'mobile' AND churned.tag = 'churned';
-- Plain SQL
SELECT count(*) FROM user_tags vip JOIN user_tags mobile USING (user_id)
WHERE vip.tag = 'vip' AND mobile.tag = 'mobile'
  AND NOT EXISTS (SELECT FROM user_tags WHERE tag = 'churned' AND user_id = vip.user_id);

-- Facets: the last day's users by tag.
SELECT tag, cardinality(tag_users.users & daily.users) AS actives
FROM tag_users, daily WHERE day = '2025-06-30' ORDER BY tag;
-- Plain SQL
SELECT tag, count(*) FROM user_tags
WHERE user_id IN (SELECT user_id FROM events WHERE day = '2025-06-30')
GROUP BY tag ORDER BY tag;
