-- computed_set a computed set, on 200 partitions
SELECT count(*) FROM days WHERE uid <@ (SELECT bitmap_or_agg(ids) FROM audience);
-- pivot 52 filtered counts for each of 6,000 groups
SELECT product,
  count(*) FILTER (WHERE week = 0), count(*) FILTER (WHERE week = 1), count(*) FILTER (WHERE week = 2), count(*) FILTER (WHERE week = 3),
  count(*) FILTER (WHERE week = 4), count(*) FILTER (WHERE week = 5), count(*) FILTER (WHERE week = 6), count(*) FILTER (WHERE week = 7),
  count(*) FILTER (WHERE week = 8), count(*) FILTER (WHERE week = 9), count(*) FILTER (WHERE week = 10), count(*) FILTER (WHERE week = 11),
  count(*) FILTER (WHERE week = 12), count(*) FILTER (WHERE week = 13), count(*) FILTER (WHERE week = 14), count(*) FILTER (WHERE week = 15),
  count(*) FILTER (WHERE week = 16), count(*) FILTER (WHERE week = 17), count(*) FILTER (WHERE week = 18), count(*) FILTER (WHERE week = 19),
  count(*) FILTER (WHERE week = 20), count(*) FILTER (WHERE week = 21), count(*) FILTER (WHERE week = 22), count(*) FILTER (WHERE week = 23),
  count(*) FILTER (WHERE week = 24), count(*) FILTER (WHERE week = 25), count(*) FILTER (WHERE week = 26), count(*) FILTER (WHERE week = 27),
  count(*) FILTER (WHERE week = 28), count(*) FILTER (WHERE week = 29), count(*) FILTER (WHERE week = 30), count(*) FILTER (WHERE week = 31),
  count(*) FILTER (WHERE week = 32), count(*) FILTER (WHERE week = 33), count(*) FILTER (WHERE week = 34), count(*) FILTER (WHERE week = 35),
  count(*) FILTER (WHERE week = 36), count(*) FILTER (WHERE week = 37), count(*) FILTER (WHERE week = 38), count(*) FILTER (WHERE week = 39),
  count(*) FILTER (WHERE week = 40), count(*) FILTER (WHERE week = 41), count(*) FILTER (WHERE week = 42), count(*) FILTER (WHERE week = 43),
  count(*) FILTER (WHERE week = 44), count(*) FILTER (WHERE week = 45), count(*) FILTER (WHERE week = 46), count(*) FILTER (WHERE week = 47),
  count(*) FILTER (WHERE week = 48), count(*) FILTER (WHERE week = 49), count(*) FILTER (WHERE week = 50), count(*) FILTER (WHERE week = 51)
FROM sales GROUP BY 1;
-- uuids distinct uuids by group
SELECT page, count(DISTINCT who) FROM visits GROUP BY 1;
-- last_visit a maximum for each outer row, beside a B-tree
SELECT (SELECT max(at) FROM visits WHERE who = md5(n::text)::uuid) FROM generate_series(1, 200) AS n;
-- jsonb nearly unique jsonb, beside GIN
SELECT brand, count(*) FROM goods WHERE attrs @> '{"color": 7}' GROUP BY 1;
-- tsvector nearly unique tsvector, beside GIN
SELECT brand, count(*) FROM goods WHERE words @@ 'w7' GROUP BY 1;
-- far_date counts by day, with one date in 9999
SELECT date(at), count(*) FROM hits GROUP BY 1;
