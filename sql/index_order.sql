-- A comparison or an expression is taken to keep the order of a column's values only if it does.
\set ECHO none
\i sql/include/index_helpers.sql
\set ECHO all
\pset format unaligned
\pset tuples_only on
\pset fieldsep ' | '

-- A local time in a gap comes after the times that follow the gap.
CREATE TABLE seconds AS SELECT generate_series(timestamp '2024-03-10', '2024-03-10 05:00', '1 second') AS at;
CREATE INDEX ON seconds USING bitmap (at);
VACUUM ANALYZE seconds;
SET timezone = 'America/New_York';
SELECT checked($$SELECT count(*) FROM seconds WHERE at < timestamptz '2024-03-10 03:10-04'$$);
SELECT * FROM by_scan($$SELECT count(*) FROM seconds WHERE at < timestamptz '2024-03-10 03:10-04'$$);

-- Gaps and overlaps: of an hour, at midnight, over midnight, of half an hour, and of a whole day.
CREATE TABLE changes (zone text, change timestamptz);
INSERT INTO changes VALUES
    ('America/New_York', '2024-03-10 07:00Z'), ('America/New_York', '2024-11-03 06:00Z'),
    ('America/Sao_Paulo', '2017-10-15 03:00Z'), ('America/St_Johns', '2006-10-29 02:31Z'),
    ('Australia/Lord_Howe', '2006-10-28 15:30Z'), ('Pacific/Apia', '2011-12-30 10:00Z');
CREATE TABLE moments AS
SELECT at, at AT TIME ZONE 'UTC' AS wall, (at AT TIME ZONE 'UTC')::date AS day
FROM changes, generate_series(-144, 144) AS n, LATERAL (SELECT change + n * interval '20 minutes') AS moment (at)
WHERE abs(n) <= 45 OR n % 24 = 0;
INSERT INTO moments VALUES ('infinity', 'infinity', 'infinity'), ('-infinity', '-infinity', '-infinity'),
                           (NULL, NULL, '300000-01-01');
CREATE INDEX ON moments USING bitmap (at, wall, day);
VACUUM ANALYZE moments;

CREATE FUNCTION faults(zone text, queries text[], OUT tried bigint, OUT faults text) LANGUAGE plpgsql SET timezone = 'UTC' AS $$
BEGIN
    PERFORM set_config('timezone', zone, true);
    SELECT count(*), string_agg(E'\n' || query || ': ' || fault(query), '') INTO tried, faults FROM unnest(queries) AS query;
END $$;

-- Each column against values of the other two types, which are parameters or in an array.
SELECT zone, faults.* FROM changes, faults(zone, ARRAY(
    SELECT format('SELECT v, (SELECT count(*) FROM moments WHERE %s) FROM unnest(%L::%s[]) AS v',
                  format(form, name), bounds, type)
    FROM (VALUES ('at', 'timestamptz'), ('wall', 'timestamp'), ('day', 'date')) AS columns (name, own_type),
         LATERAL (SELECT type, array_agg(DISTINCT CASE type
                      WHEN 'timestamptz' THEN (change + step)::text
                      WHEN 'timestamp' THEN ((change - interval '1 minute') AT TIME ZONE zone + step)::text
                      ELSE ((change AT TIME ZONE zone) + step * 24)::date::text END) AS bounds
                  FROM unnest('{timestamptz,timestamp,date}'::text[]) AS type,
                       unnest('{-61 min,-20 min,0,1 min,20 min,21 min,1 hour,61 min}'::interval[]) AS step
                  WHERE type <> own_type GROUP BY 1) AS others,
         unnest(ARRAY['%s < v', '%s <= v', '%s = v', '%s >= v', 'v < %s', '%s = ANY (ARRAY[v, v])']) AS form));

-- Buckets and conditions that pass through a time zone
SELECT zone, faults.* FROM changes, faults(zone, ARRAY(
    SELECT format($$SELECT %s, count(*) FROM moments WHERE at BETWEEN %L::timestamptz - interval '2 days' $$ ||
                  $$AND %2$L::timestamptz + interval '2 days' GROUP BY 1$$, key, change)
    FROM unnest(ARRAY[
        'at::date', 'at::timestamp', 'wall::timestamptz', 'day::timestamptz', $$date_trunc('hour', at)$$,
        $$date_trunc('day', at)$$, $$date_trunc('hour', wall::timestamptz)$$, $$date_trunc('hour', at + interval '1 day')$$,
        $$(wall + interval '1 month')::date$$, $$date_bin('2 hours', at::timestamp, '2000-01-01')$$,
        'floor(extract(epoch FROM wall::timestamptz) / 7200)', $$to_char(at, 'YYYY-MM-DD HH24')$$,
        format('wall < %L::timestamptz', change + interval '20 minutes')]) AS key));
RESET timezone;

-- The scale of a quotient depends on that of its dividend, so a larger value can give a smaller quotient.
CREATE TABLE numbers AS
SELECT trim_scale(2 + n % 101 / 100.0) AS x, (n % 101 - 50) / 4.0::float8 AS f, n % 101 - 50 AS i,
       9007199254740992 + n % 101 AS big, timestamp '2024-01-28' + n % 101 * interval '1 hour' AS wall
FROM generate_series(1, 2020) AS n;
CREATE INDEX ON numbers USING bitmap (x, f, i, big, wall);
VACUUM ANALYZE numbers;
SELECT checked('SELECT floor((x + 1e20) / 4), count(*) FROM numbers GROUP BY 1');

-- Every step that rounds, after every step that may not keep order.
SELECT * FROM faults('UTC', ARRAY(
    SELECT format('SELECT (%s)::text, count(*) FROM numbers GROUP BY %1$s', format(step, value))
    FROM unnest(ARRAY['floor(%s)', 'ceil(%s)', 'trunc(%s)', 'round(%s)', 'round(%s, 1)', 'trunc(%s, -1)',
                      '(%s)::numeric(30, 0)', 'width_bucket(%s, 0, 1e20, 7)']) AS step,
         unnest(ARRAY['(x + 1e20) / 4', '(x + 1e20) / -4', '(1e20 - x) / 3', '(x + 1e18) / 7 * 7', '3 / x', 'x % 0.3 * 9',
                      'abs(x - 2.5) * 9', '(x - 2.5) * (x - 2.5) * 9', 'sqrt(x + 1e40)', 'big::float8::numeric']) AS value));
SELECT * FROM faults('UTC', ARRAY(
    SELECT format('SELECT count(*), min(i), max(i) FROM numbers GROUP BY %s', key)
    FROM unnest(ARRAY[
        'i / 7', 'i / -7', 'i % 7', '100 / nullif(i, 0)', 'i * 0', 'abs(i) / 9', 'i >> 2', 'i << 27', 'i::text', 'big::real',
        'big::float8', 'round(f)', 'f::integer', 'floor(f * -0.1)', $$floor(f * 'Infinity')$$, $$f + 'NaN'$$,
        'floor(f + 1e16)', 'width_bucket(f, 9, -9, 4)', 'x::integer', $$(wall + interval '1 month')::date$$,
        $$date_trunc('hour', wall + interval '1 month')$$, 'extract(day FROM wall)', 'wall::time',
        $$to_char(wall, 'DD')$$, $$date_trunc('day', wall - timestamp '2024-01-30 05:00')$$]) AS key));

DROP SCHEMA plan_test CASCADE;
