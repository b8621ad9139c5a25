SELECT format('CREATE INDEX ON %s USING bitmap (id, k2, k20, k1000, k50000, skewed, scattered, at, name, who, price, qty)', name)
FROM unnest('{small,narrow,wide,btrees,partitioned,churned}'::text[]) AS name \gexec
VACUUM ANALYZE;

-- One row in twenty changes, and is not vacuumed. The scan sets hint bits, which would otherwise fall to the first query.
UPDATE churned SET qty = qty + 1, k20 = (k20 + 1) % 20 WHERE scattered % 20 = 0;
ANALYZE churned;
SELECT count(ctid) FROM churned;
