-- Regulars: the users who were active on at least 10 of the 30 days.
SELECT cardinality(bsi_ge(bsi_count_agg(users), 10)) AS regulars FROM daily;
-- Plain SQL
SELECT count(*) FROM (SELECT FROM events GROUP BY user_id HAVING count(DISTINCT day) >= 10) AS regulars;

-- A number for each user, in one value: how many events they had.
CREATE TABLE activity AS SELECT bsi_count_agg(user_id) AS events FROM events;

-- The users who were seen exactly once.
SELECT cardinality(bsi_eq(events, 1)) AS once FROM activity;
-- Plain SQL
SELECT count(*) FROM (SELECT FROM events GROUP BY user_id HAVING count(*) = 1) AS once;

-- The three busiest VIPs.
SELECT top.* FROM activity, tag_users, bsi_top(events & users, 3) AS top WHERE tag = 'vip';
-- Plain SQL
SELECT user_id, count(*) FROM events JOIN user_tags USING (user_id)
WHERE tag = 'vip' GROUP BY user_id ORDER BY count(*) DESC, user_id LIMIT 3;
