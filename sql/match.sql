-- Tag formulas select the ids that the same condition does in plain SQL, under every plan.
CREATE SCHEMA match_test;
SET search_path = match_test, public;
SELECT FROM setseed(0.4);

CREATE TABLE users AS
SELECT id * 37 AS id, random() < 0.5 AS a, random() < 0.5 AS b, random() < 0.2 AS c,
       random() < 0.9 AS d, false AS e, true AS z
FROM generate_series(1, 3000) AS id;

-- Each tag is spread over many rows.
CREATE TABLE tag_users WITH (parallel_workers = 2, fillfactor = 10) AS
SELECT tag, bitmap_agg(id) AS ids
FROM users, LATERAL (VALUES ('a', a), ('b', b), ('c', c), ('d', d), ('z', z), ('other', b)) AS t (tag, has)
WHERE has GROUP BY tag, id % 7
UNION ALL VALUES (NULL, '{1}'::bitmap), ('a', NULL);

CREATE FUNCTION draw(depth integer) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    RETURN repeat('!', (random() * random() * 2.4)::integer) || CASE
        WHEN depth = 0 OR random() < 0.2 THEN chr(97 + floor(random() * 5)::integer)
        ELSE '(' || draw(depth - 1) || (SELECT string_agg(
            CASE WHEN random() < 0.5 THEN ' & ' ELSE '|' END || draw(depth - 1), '')
            FROM generate_series(0, (random() * 2)::integer)) || ')' END;
END $$;

CREATE FUNCTION by_sql(formula text) RETURNS bitmap LANGUAGE plpgsql AS $$
DECLARE ids bitmap;
BEGIN
    EXECUTE 'SELECT bitmap_agg(id) FROM users WHERE '
        || replace(replace(replace(formula, '!', ' NOT '), '&', ' AND '), '|', ' OR ') INTO ids;
    RETURN ids;
END $$;

CREATE TABLE formulas AS
SELECT formula, by_sql(formula) AS answer
FROM (SELECT DISTINCT 'z & ' || draw(n % 4) AS formula FROM generate_series(1, 200) AS n) AS drawn;
ANALYZE tag_users, formulas;

CREATE VIEW verdict AS
SELECT count(*) > 100 AS enough, count(*) FILTER (WHERE ids <> answer) AS wrong
FROM formulas JOIN (SELECT formula, bitmap_match_agg(tag, ids, formula) AS ids
                    FROM tag_users, formulas GROUP BY formula) AS matched USING (formula);
TABLE verdict;

BEGIN;
SET LOCAL parallel_setup_cost = 0;
SET LOCAL parallel_tuple_cost = 0;
SET LOCAL cpu_operator_cost = 1;
SET LOCAL jit = off;
EXPLAIN (COSTS OFF) SELECT bitmap_match_agg(tag, ids, 'a & !b | c') FROM tag_users;
SELECT bitmap_match_agg(tag, ids, 'a & !b | c') = by_sql('a & !b | c') AS same FROM tag_users;
SET LOCAL parallel_leader_participation = off;
TABLE verdict;
ROLLBACK;

CREATE TABLE few (n integer, tag text, ids bitmap);
INSERT INTO few VALUES (1, 'a', '{1,2}'), (2, 'b', '{2,5,8}'), (3, 'a', '{5}'), (-4, 'New York', '{8}');
SELECT bitmap_match_agg(tag, ids, 'a & b') AS both, bitmap_match_agg(tag, ids, 'a & nothing') AS none,
       bitmap_match_agg(tag, ids, 'A | "New York"') AS quoted,
       bitmap_match_agg(n, ids, '2 & !3 & !-4') AS numbered,
       bitmap_match_agg(tag, ids, 'a') FILTER (WHERE false) AS no_rows
FROM few;
SELECT n, bitmap_match_agg(tag, ids, 'b & !a') OVER (ORDER BY n DESC) AS running FROM few;

SELECT bitmap_match_tags(E' city:北京&(o''brien|''it''''s''|"a ""b"" & c")\n\t& !\'\' & "o''brien"');
SELECT cardinality(bitmap_match_tags(string_agg('t' || n % 50000, '|'))) FROM generate_series(1, 99999) AS n;
SELECT bitmap_match_agg(tag, ids, repeat('b & (a | ', 1000) || 'c' || repeat(')', 1000)) AS deep,
       bitmap_match_agg(tag, ids, repeat('!', 100000) || 'a') AS negated
FROM few;

CREATE FUNCTION error_of(query text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE query;
    RETURN NULL;
EXCEPTION WHEN OTHERS THEN
    RETURN SQLSTATE || ' ' || SQLERRM;
END $$;

\pset format unaligned
SELECT error_of(format('SELECT bitmap_match_tags(%L)', formula))
FROM unnest(ARRAY['', 'a &', 'a && b', '北京 上海', '(a', 'a)', '()', 'a | "b', '"a"b',
                  repeat('(', 1001) || 'a' || repeat(')', 1001)]) AS formula;
\pset format aligned
SELECT bitmap_match_tags('a AND b');
SELECT bitmap_match_agg(tag, ids, '!churned') FROM few;
SELECT bitmap_match_agg(tag, ids, 'a | !b') FROM few;
SELECT bitmap_match_agg(tag, ids, n::text) FROM few;
SELECT bitmap_match_agg(tag, ids, NULL) FROM few;

-- The state travels as text, as on Citus, and is validated.
CREATE AGGREGATE partial(text, bitmap, text) (STYPE = bitmap_match_state, SFUNC = bitmap_match_agg_add);
CREATE AGGREGATE finish(bitmap_match_state) (
    STYPE = bitmap_match_state, SFUNC = bitmap_match_agg_combine, FINALFUNC = bitmap_match_agg_final);
CREATE TABLE states AS SELECT partial(tag, ids, 'a & b') AS state FROM few GROUP BY n;
SELECT finish(state::text::bitmap_match_state) FROM states;
SELECT finish(state) FROM (SELECT partial(tag, ids, n::text) FROM few GROUP BY n ORDER BY n) AS t (state);
SELECT bitmap_match_agg_add(state, 'a', '{1}', 'a & b') FROM states;
SELECT DISTINCT left(error_of(format('SELECT %L::bitmap_match_state',
           'base64:' || encode(substr(bytes || '\x00', 1, size), 'base64'))), 5) AS cut_or_padded
FROM states, bitmap_match_state_send(state) AS bytes, generate_series(0, length(bytes) + 1) AS size
WHERE size <> length(bytes);

SET client_min_messages = warning;
DROP SCHEMA match_test CASCADE;
