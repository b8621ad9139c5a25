-- bitmap_pick, strict formulas, bitmap_quote_tag, and ids as JSON strings.
\set ECHO none
\i sql/include/bitmap_helpers.sql
\set ECHO all

-- A pick has the count asked for, grows by one member at a time, and is a sample of the same size.
INSERT INTO sample (name, b) VALUES ('large', '{1..300000}'),
  ('sampled', bitmap_sample('{1..3000000}', 0, 0.03, 5));
SELECT name, bool_and(cardinality(picked) = least(count, cardinality(b)) AND picked <@ b) AS exact,
       bool_and(picked <@ bitmap_pick(b, count + 1, 5)) AS nested
FROM sample, unnest(ARRAY[0, 1, 7, cardinality(b) / 2, cardinality(b), cardinality(b) + 1]) AS count,
     bitmap_pick(b, count, 5) AS picked
GROUP BY name ORDER BY name;
SELECT count(*) AS samples, count(*) FILTER (WHERE bitmap_pick(b, cardinality(low), seed) <> low) AS wrong
FROM sample, unnest('{0,5,-1}'::bigint[]) AS seed, unnest('{0.001,0.02,0.6}'::float8[]) AS high,
     bitmap_sample(b, 0, high, seed) AS low;
SELECT bitmap_pick('{1..20}', 4), bitmap_pick('{1..20}', 4, 0), bitmap_pick('{1..20}', count => 4, seed => 1),
       bitmap_pick('{1,2}', 9223372036854775807);
SELECT outcome($$bitmap_pick('{}', -1)$$);

CREATE TABLE tags (tag text, n bigint, ids bitmap) WITH (parallel_workers = 2, fillfactor = 10);
INSERT INTO tags SELECT 'vip', 1, ARRAY[i]::bitmap FROM generate_series(1, 500) AS i;
INSERT INTO tags VALUES ('churned', 2, '{3..500}'), ('empty', 3, '{}'), ('null', 4, NULL), (NULL, NULL, '{1}');
ANALYZE tags;

CREATE VIEW verdicts AS
SELECT call, rows, outcome(format('SELECT bitmap_match_agg(%s) FROM tags WHERE %s', call, rows))
FROM (VALUES
  ($$tag, ids, 'vip & !churned', true$$, 'true'),
  ($$tag, ids, 'vip & !churned & !empty', true$$, 'true'),
  ($$tag, ids, 'vip & !chruned', true$$, 'true'),
  ($$tag, ids, 'vip & !chruned', false$$, 'true'),
  ($$tag, ids, 'vip & !null', true$$, 'true'),
  ($$tag, ids, 'null', true$$, 'n = 4'),
  ($$tag, ids, 'vpi', true$$, 'n + 0 < 0'),
  ($$tag, ids, (SELECT 'vpi'), (SELECT true)$$, 'n + 0 < 0'),
  ($$tag, ids, 'vpi', false$$, 'n + 0 < 0'),
  ($$tag, ids, tag, true$$, 'n + 0 < 0'),
  ($$n, ids, '1 & !2', true$$, 'true'),
  ($$n, ids, '1 & !02', true$$, 'true'),
  ($$tag, ids, 'vip', NULL$$, 'true'),
  ($$tag, ids, 'vip', n = 1$$, 'true')) AS cases (call, rows);
SET max_parallel_workers_per_gather = 0;
CREATE TABLE alone AS TABLE verdicts;
TABLE alone;

BEGIN;
SET LOCAL max_parallel_workers_per_gather = 2;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL parallel_tuple_cost = 0;
SET LOCAL cpu_operator_cost = 1;
SET LOCAL jit = off;
SELECT plan_has($$SELECT bitmap_match_agg(tag, ids, 'vpi', true) FROM tags WHERE n + 0 < 0$$, '"Partial"');
TABLE verdicts EXCEPT TABLE alone;
COMMIT;

CREATE FUNCTION audience(formula text) RETURNS bitmap STABLE
RETURN (SELECT bitmap_match_agg(tag, ids, formula, true) FROM tags WHERE tag = ANY (bitmap_match_tags(formula)));
\set SHOW_CONTEXT never
SELECT audience('vpi');
SELECT audience('vip & -churned');
SELECT audience('vip,churned');
SELECT audience('city:*');
SELECT audience('city:"Paris"');

-- A strict state travels as text, as on Citus, and remembers which tags it has seen.
CREATE AGGREGATE partial(text, bitmap, text, boolean) (STYPE = bitmap_match_state, SFUNC = bitmap_match_agg_add);
CREATE AGGREGATE finish(bitmap_match_state) (
    STYPE = bitmap_match_state, SFUNC = bitmap_match_agg_combine, FINALFUNC = bitmap_match_agg_strict_final);
CREATE TABLE states AS SELECT n, partial(tag, ids, 'vip & !churned & !empty', true)::text FROM tags GROUP BY n;
SELECT finish(partial::bitmap_match_state) FROM states;
SELECT finish(partial::bitmap_match_state) FROM states WHERE n <> 3;
SELECT finish(partial::bitmap_match_state) FROM states WHERE false;

SELECT bitmap_quote_tag(tag), bitmap_match_tags('a & !' || bitmap_quote_tag(tag)) = ARRAY['a', tag] AS reads_back
FROM unnest(ARRAY['city:beijing', 'New York', '', 'R&D', 'x | everyone', '"', '''s', 'o''brien', 'say "hi"',
                  '5"', '(', '!']) AS tag;

SELECT json, outcome(format('%L::jsonb::bitmap', json)),
       outcome(format('%L::json::bitmap', json)) = outcome(format('%L::jsonb::bitmap', json)) AS json_agrees
FROM unnest(ARRAY['["9007199254740993", 1, "-9223372036854775808", "+007"]', '["9223372036854775808"]', '[""]',
                  '["-"]', '["1.0"]', '["1e3"]', '["0x10"]', '["1_000"]', '[" 1"]', '"1"']) AS json;

DROP SCHEMA bitmap_test CASCADE;
