-- Set-up: Crawling a million URLs, and finding 200,000 links
CREATE TABLE crawled AS
SELECT 'https://www.example.com/article/' || md5(n::text) AS url FROM generate_series(1, 1000000) AS n;
CREATE INDEX crawled_url ON crawled (url);
CREATE TABLE links AS
SELECT 'https://www.example.com/article/' || md5(n::text) AS url FROM generate_series(990001, 1190000) AS n;
ANALYZE crawled, links;

-- Have we seen this URL? A Bloom filter remembers them all, and errs once in a thousand times.
CREATE TABLE seen AS SELECT bf_agg(url, 1e6, 0.001) AS urls FROM crawled;

-- It is far smaller than an index.
SELECT pg_size_pretty(pg_relation_size('crawled_url')) AS index,
       pg_size_pretty((bf_info(urls)).bytes) AS filter
FROM seen;

-- It never misses a key, so looking up only the links that it accepts gives the exact answer.
SELECT count(*) AS already_crawled FROM links JOIN crawled USING (url)
WHERE (SELECT urls FROM seen) @> links.url;
-- Plain SQL
SELECT count(*) FROM links JOIN crawled USING (url);

-- A cuckoo filter can also forget.
SELECT blocked @> '203.0.113.7' AS before, cf_remove(blocked, '203.0.113.7') @> '203.0.113.7' AS after
FROM cf_add_all(cf_new(1000), ARRAY['203.0.113.7', '198.51.100.23']) AS blocked;
