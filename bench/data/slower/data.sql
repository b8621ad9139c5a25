-- Tables on which the index could easily cost more time or room than it saves.  psql -v scale=1 -f data.sql
SELECT setseed(0.11);

CREATE TABLE days (day integer, uid bigint) PARTITION BY LIST (day);
SELECT format('CREATE TABLE days_%s PARTITION OF days FOR VALUES IN (%1$s)', d) FROM generate_series(1, 200) AS d \gexec
INSERT INTO days SELECT 1 + n % 200, n::bigint * 7919 % 50000000 FROM generate_series(1, (400000 * :scale)::int) AS n;
CREATE TABLE audience AS SELECT bitmap_agg(n::bigint * 7919 % 50000000) AS ids FROM generate_series(1, (4000000 * :scale)::int) AS n;

CREATE TABLE sales AS SELECT floor(6000 * random())::int AS product, floor(52 * random())::int AS week
FROM generate_series(1, (500000 * :scale)::int);
CREATE TABLE new_sales WITH (autovacuum_enabled = off) AS TABLE sales;

CREATE TABLE visits (at timestamptz, who uuid, page integer) PARTITION BY RANGE (at);
SELECT format('CREATE TABLE visits_%s PARTITION OF visits FOR VALUES FROM (%L) TO (%L)',
              k, date '2026-01-01' + 8 * k, date '2026-01-09' + 8 * k) FROM generate_series(0, 11) AS k \gexec
INSERT INTO visits SELECT timestamptz '2026-01-01' + n * interval '8 s', md5(floor(1e5 * random())::text)::uuid, floor(5000 * random() ^ 4)
FROM generate_series(1, (1000000 * :scale)::int) AS n;
CREATE INDEX ON visits (who);

CREATE TABLE goods AS SELECT n % 20 AS brand, jsonb_build_object('color', n % 50, 'sku', n) AS attrs,
       to_tsvector('simple', 'w' || n % 25 || ' sku' || n) AS words FROM generate_series(1, (500000 * :scale)::int) AS n;
CREATE INDEX ON goods USING gin (attrs jsonb_path_ops);
CREATE INDEX ON goods USING gin (words);

CREATE TABLE hits AS SELECT timestamp '2024-03-01' + n * interval '13 min' AS at FROM generate_series(1, 29000) AS n
UNION ALL SELECT '9999-12-31';
