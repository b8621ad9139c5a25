-- Six tables with the same columns, for generated queries.  psql -v rows=200000 -f data.sql
-- A column kN has the values from 0 to N - 1. The same rows make each table, or the first of them.
SELECT setseed(0.71);
CREATE TABLE narrow AS
SELECT n AS id, floor(2 * random())::int AS k2, floor(20 * random())::int AS k20, floor(1000 * random())::int AS k1000,
  floor(50000 * random())::int AS k50000, floor(1000 * random() ^ 4)::int AS skewed, hashint8extended(n, 0) AS scattered,
  timestamp '2025-01-01' + interval '365 days' * ((n - random()) / :rows) AS at,
  'name ' || floor(5000 * random() ^ 2) AS name, md5(floor(:rows / 4 * random())::text)::uuid AS who,
  (1000 * random() ^ 2)::numeric(10, 2) AS price, CASE WHEN random() < .8 THEN floor(100 * random())::int END AS qty
FROM generate_series(1, :rows) AS n;
CREATE TABLE small AS SELECT * FROM narrow WHERE id <= :rows / 100;
CREATE TABLE wide AS SELECT *, repeat(md5(id::text), 20) AS padding FROM narrow WHERE id <= :rows / 2;
CREATE TABLE churned WITH (autovacuum_enabled = off) AS TABLE narrow;

CREATE TABLE btrees AS TABLE narrow;
ALTER TABLE btrees ADD PRIMARY KEY (id);
SELECT format('CREATE INDEX ON btrees (%s)', name) FROM unnest('{k1000,k50000,skewed,at,name,who,price}'::text[]) AS name \gexec

CREATE TABLE partitioned (LIKE narrow) PARTITION BY RANGE (at);
SELECT format('CREATE TABLE partitioned_%s PARTITION OF partitioned FOR VALUES FROM (%L) TO (%L)',
              k, date '2025-01-01' + 31 * k, date '2025-02-01' + 31 * k) FROM generate_series(0, 11) AS k \gexec
INSERT INTO partitioned TABLE narrow;
CREATE INDEX ON partitioned (k50000);

CREATE TABLE lookup1000 AS SELECT n AS key, n % 10 AS kind, 'label ' || n AS label FROM generate_series(0, 999) AS n;
CREATE TABLE lookup50000 AS SELECT n AS key, n % 10 AS kind, 'label ' || n AS label FROM generate_series(0, 49999) AS n;
ALTER TABLE lookup1000 ADD PRIMARY KEY (key);
ALTER TABLE lookup50000 ADD PRIMARY KEY (key);
