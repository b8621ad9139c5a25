-- A month of page views, in the manner of ClickBench's table.  psql -v rows=5000000 -f data.sql
-- There are about a fifth as many users as rows, with scattered ids, and as many skewed URLs of about 70 bytes.
-- Seven search phrases in eight are empty. There is no B-tree, since no query is selective.
SELECT setseed(0.57);
CREATE TABLE views (id bigint NOT NULL, ts timestamp NOT NULL, user_id bigint NOT NULL, url text NOT NULL, phrase text NOT NULL,
  engine smallint NOT NULL, region int NOT NULL, os smallint NOT NULL, width smallint NOT NULL, is_refresh smallint NOT NULL);
INSERT INTO views
SELECT n, date_trunc('second', timestamp '2025-07-01' + interval '30 days' * ((n - random()) / :rows)), hashint8extended(visitor, 1),
  'https://' || CASE WHEN site % 3 = 0 THEN '' ELSE 'www.' END || words[1 + site % 20] || site || '.example/' || words[1 + page % 19] || '/' ||
    left(md5(page::text), 16 + page % 17) || '?item=' || page,
  CASE WHEN searched THEN words[1 + search % 20] || ' ' || words[1 + search / 20 % 20] || ' ' || left(md5(search::text), 4 + search % 9) ELSE '' END,
  CASE WHEN searched THEN 1 + floor(30 * random() ^ 4) ELSE 0 END,
  floor(2000 * ((hashint4(visitor) & 65535) / 65536::float8) ^ 4), floor(40 * ((hashint4(-visitor) & 65535) / 65536::float8) ^ 3),
  ('{360,390,412,768,1280,1366,1440,1536,1920,2560}'::smallint[])[1 + visitor % 10], (random() < .07)::int
FROM (SELECT n, floor(:rows * .21 * random() ^ 2)::int AS visitor, floor(:rows * .225 * random() ^ 3)::int AS page,
        floor(:rows * .08 * random() ^ 3)::int AS search, random() < .125 AS searched FROM generate_series(1, :rows) AS n) AS draws,
  LATERAL (SELECT floor(3000 * ((hashint4(page) & 65535) / 65536::float8) ^ 3)::int AS site) AS sites,
  (SELECT '{news,sport,weather,travel,music,video,games,market,health,recipes,cars,jobs,homes,books,films,fashion,finance,science,garden,forum}'::text[] AS words) AS vocabulary;
VACUUM ANALYZE views;
