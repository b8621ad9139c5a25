-- Bring a set from Redis: the value of a key after SETBIT 1, 9 and 20.
SELECT bitmap_import('\x404008', 'redis') AS ids;

-- Hand a month of users to a Java, Go or Python service, in the format that it reads.
SELECT format, pg_size_pretty(length(data)::bigint) AS size,
       bitmap_import(data, format) = users AS reads_back
FROM (SELECT bitmap_or_agg(users) AS users FROM daily) AS month,
     unnest(ARRAY['roaring', 'roaring64', 'ewah', 'bitset', 'redis']) AS format,
     bitmap_export(users, format) AS data;
