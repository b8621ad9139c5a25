-- Set-up: Generating 3 million events of 500,000 users over 30 days
SELECT setseed(0.5);
CREATE TABLE events AS
SELECT date '2025-06-01' + n / 100000 AS day, floor(500000 * random() ^ 2)::bigint AS user_id
FROM generate_series(0, 2999999) AS n;
ANALYZE events;

-- Roll the events up, once, into a set of users for each day.
CREATE TABLE daily AS
SELECT day, bitmap_agg(user_id) AS users FROM events GROUP BY day;

-- The sets are exact, and small.
SELECT pg_size_pretty(pg_table_size('events')) AS events,
       pg_size_pretty(pg_table_size('daily')) AS daily;

-- Daily active users in the first week.
SELECT day, cardinality(users) AS actives FROM daily WHERE day < '2025-06-08' ORDER BY day;
-- Plain SQL
SELECT day, count(DISTINCT user_id) FROM events WHERE day < '2025-06-08' GROUP BY day ORDER BY day;

-- Monthly active users: the union of the days.
SELECT cardinality(bitmap_or_agg(users)) AS actives FROM daily;
-- Plain SQL
SELECT count(DISTINCT user_id) FROM events;

-- Retention: how many of the first day's users came back 1, 7 and 28 days later.
SELECT later.day, cardinality(first.users & later.users) AS returned
FROM daily first JOIN daily later ON later.day - first.day IN (1, 7, 28)
WHERE first.day = '2025-06-01' ORDER BY later.day;
-- Plain SQL
SELECT day, count(DISTINCT user_id) FROM events
WHERE day IN ('2025-06-02', '2025-06-08', '2025-06-29')
  AND user_id IN (SELECT user_id FROM events WHERE day = '2025-06-01')
GROUP BY day ORDER BY day;
