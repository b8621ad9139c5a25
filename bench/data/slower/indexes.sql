CREATE INDEX ON days USING bitmap (day, uid);
CREATE INDEX ON sales USING bitmap (product, week);
CREATE INDEX ON new_sales USING bitmap (product, week);
CREATE INDEX ON visits USING bitmap (at, who, page);
CREATE INDEX ON goods USING bitmap (brand, attrs, words);
CREATE INDEX ON hits USING bitmap (at);
VACUUM ANALYZE;

-- These rows stay in the index's log.
INSERT INTO new_sales SELECT n * 17 % 6000, n % 52 FROM generate_series(1, 1000) AS n;
