-- w01 top users
SELECT user_id, count(*) FROM views GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;
-- w02 top urls
SELECT url, count(*) FROM views GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;
-- w03 top phrases
SELECT phrase, count(*) FROM views WHERE phrase <> '' GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;
-- w04 top engines and phrases
SELECT engine, phrase, count(*) FROM views WHERE phrase <> '' GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 10;
-- w05 top users and phrases
SELECT user_id, phrase, count(*) FROM views GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 10;
-- w06 top users and urls, with measures
SELECT user_id, url, count(*), sum(is_refresh), max(width) FROM views GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 10;
-- w07 top users, minutes and phrases
SELECT user_id, extract(minute FROM ts), phrase, count(*) FROM views GROUP BY 1, 2, 3 ORDER BY 4 DESC, 1, 2, 3 LIMIT 10;
-- w08 top urls, regions and systems of a week
SELECT url, region, os, count(*) FROM views WHERE ts >= '2025-07-08' AND ts < '2025-07-15' AND is_refresh = 0 GROUP BY 1, 2, 3 ORDER BY 4 DESC, 1, 2, 3 LIMIT 10;
-- w09 distinct users
SELECT count(DISTINCT user_id) FROM views;
-- w10 distinct urls
SELECT count(DISTINCT url) FROM views;
-- w11 distinct phrases
SELECT count(DISTINCT phrase) FROM views;
-- w12 distinct users by region, with measures
SELECT region, count(DISTINCT user_id), count(*), sum(is_refresh), round(avg(width), 2) FROM views GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;
-- w13 distinct users by phrase
SELECT phrase, count(DISTINCT user_id) FROM views WHERE phrase <> '' GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;
-- w14 distinct urls by system
SELECT os, count(DISTINCT url) FROM views GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;
-- w15 like count
SELECT count(*) FROM views WHERE url LIKE '%travel%';
-- w16 like by phrase
SELECT phrase, min(url), count(*) FROM views WHERE url LIKE '%travel%' AND phrase <> '' GROUP BY 1 ORDER BY 3 DESC, 1 LIMIT 10;
-- w17 regular expression as the key
SELECT regexp_replace(url, '^https?://(?:www\.)?([^/]+)/.*$', '\1'), count(*), sum(length(url)) FROM views GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10;
-- w18 first phrases by time
SELECT ts, phrase FROM views WHERE phrase <> '' ORDER BY ts, phrase LIMIT 10;
-- w19 first phrases by text
SELECT phrase FROM views WHERE phrase <> '' ORDER BY phrase LIMIT 10;
-- w20 first whole rows that match
SELECT * FROM views WHERE url LIKE '%travel%' ORDER BY ts, id LIMIT 10;
