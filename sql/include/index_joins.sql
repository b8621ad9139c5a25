-- The family "joins": things with up to four other tables.

-- A server without ICU still gets a collation that is not the default.
DO $$
BEGIN
    CREATE COLLATION caseless (provider = icu, locale = '@colStrength=secondary', deterministic = false);
EXCEPTION WHEN feature_not_supported THEN
    CREATE COLLATION caseless FROM "POSIX";
END $$;

-- Keys that meet the columns of things, many in another type or collation.
CREATE VIEW new_lookup AS SELECT
    mostly(roll(30) - 2) AS k_int, mostly(roll(12) * 5)::bigint AS k_big, amount AS k_amount, ratio::real AS k_ratio,
    brand::varchar AS k_brand, brand COLLATE caseless AS k_caseless, nick AS k_nick, padded::char(6) AS k_padded,
    day::timestamp AS k_day, token AS k_token, span AS k_span, mostly(roll(20))::smallint AS parent,
    mostly('label ' || roll(5)) AS label, mostly(round(roll(9), roll(3))) AS rate
FROM new_thing;

CREATE PROCEDURE add_tags(count integer) LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO tagged SELECT mostly(roll(currval('ids')::integer)), mostly(roll(1 + roll(12)))
    FROM generate_series(1, count);
END $$;

CREATE PROCEDURE make_lookups(count integer, options text) LANGUAGE plpgsql AS $$
BEGIN
    CREATE TABLE uniques AS
    SELECT DISTINCT ON (k_int) * FROM (TABLE new_lookup LIMIT 25) AS lookup WHERE k_int IS NOT NULL ORDER BY k_int;
    ALTER TABLE uniques ADD PRIMARY KEY (k_int);
    CREATE TABLE repeats AS TABLE new_lookup LIMIT 14;
    INSERT INTO repeats SELECT * FROM repeats LIMIT 3;
    CREATE TABLE vacant (LIKE new_lookup);
    CREATE TABLE indexed AS TABLE new_lookup LIMIT 20;
    CREATE INDEX ON indexed USING bitmap (k_int, k_big, k_amount, k_brand, k_caseless, k_nick, k_day, parent, label, rate);
    CREATE TABLE split (LIKE new_lookup) PARTITION BY RANGE (k_int);
    CREATE TABLE split_low PARTITION OF split FOR VALUES FROM (MINVALUE) TO (5);
    CREATE TABLE split_rest PARTITION OF split DEFAULT;
    INSERT INTO split TABLE new_lookup LIMIT 16;
    CREATE TABLE tagged (thing bigint, tag integer) WITH (autovacuum_enabled = off);
    CALL add_tags(count * 2);
    EXECUTE format('CREATE INDEX ON tagged USING bitmap (thing, tag) WITH (%s)', options);

    -- A view applies the policies of its owner, so the superuser sees these tables both ways.
    ALTER TABLE things ENABLE ROW LEVEL SECURITY;
    ALTER TABLE repeats ENABLE ROW LEVEL SECURITY;
    ALTER TABLE tagged ENABLE ROW LEVEL SECURITY;
    CREATE POLICY own ON things USING (grade < 120 AND small <> 1);
    CREATE POLICY own ON repeats USING (parent % 3 > 0);
    CREATE POLICY own ON tagged USING (thing % 4 > 0);
    CREATE VIEW own_things AS TABLE things;
    CREATE VIEW own_repeats AS TABLE repeats;
    CREATE VIEW own_tagged AS TABLE tagged;
    ALTER VIEW own_things OWNER TO pg_read_all_data;
    ALTER VIEW own_repeats OWNER TO pg_read_all_data;
    ALTER VIEW own_tagged OWNER TO pg_read_all_data;
END $$;

CREATE PROCEDURE churn_lookups() LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM tagged WHERE roll(15) = 0;
    CALL add_tags(60);
    UPDATE indexed SET k_int = roll(20) WHERE roll(5) = 0;
END $$;

CREATE PROCEDURE constrain_lookups() LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM repeats WHERE k_int IS NULL OR k_big IS NULL;
    ALTER TABLE repeats ALTER k_int SET NOT NULL, ALTER k_big SET NOT NULL;
    DELETE FROM tagged WHERE thing IS NULL;
    ALTER TABLE tagged ALTER thing SET NOT NULL;
END $$;

-- THIS is the alias of the table that is being joined, and THAT of one before it.
CALL rules('facts', 'SOURCE', 'SOURCE', 'SOURCE', 'own_SOURCE');
CALL rules('links', 'tagged', 'tagged', 'own_tagged');
CALL rules('lookup', 'uniques', 'uniques', 'uniques', 'uniques', 'repeats', 'repeats', 'own_repeats', 'indexed', 'indexed',
           'split', 'split', 'vacant', '(SELECT * FROM repeats WHERE parent > OUTER)',
           '(SELECT * FROM uniques order by k_int LIMIT 9)', '(TABLE uniques UNION ALL TABLE indexed)');
CALL rules('link', 'qty = THIS.k_int', 'qty = THIS.k_int', 'small = THIS.k_int', 'THIS.k_int = small', 'grade = THIS.k_big',
           'qty % 20 = THIS.k_int', 'qty + small = THIS.k_int', 'small = THIS.k_amount', 'amount = THIS.k_amount',
           'ratio = THIS.k_ratio', 'brand = THIS.k_brand', 'brand = THIS.k_caseless', 'nick = THIS.k_nick',
           'padded = THIS.k_padded AND small = THIS.parent', 'day = THIS.k_day', 'token = THIS.k_token',
           'span = THIS.k_span AND qty = THIS.k_int', 'coalesce(small, 0) = THIS.k_int');
CALL rules('next_link', '#link', '#link', 'THAT.parent = THIS.k_int', 'THAT.k_int = THIS.k_int');
CALL rules('picks', $$THIS.label <> 'label 1'$$, 'THIS.rate > 2', 'THIS.parent #compares #small', 'THIS.label #is NULL',
           'THIS.k_int IN (0, 1, 2, 3, 5, 8)', 'coalesce(THIS.rate, 0) < 5', 'THIS.parent > OUTER');
CALL rules('mixes', '#picks', '#picks', '#picks', 'THIS.rate < qty', '(#picks OR flag)', '#search');
CALL rules('join', 'JOIN', 'JOIN', 'LEFT JOIN', 'LEFT JOIN', 'LEFT JOIN', 'RIGHT JOIN');
CALL rules('on', '', '', '', ' AND #mixes');
CALL rules('joined', '#join #lookup THIS ON LINK#on', '#join #lookup THIS ON LINK#on', '#join #lookup THIS ON LINK#on',
           '#join #lookup THIS ON LINK#on', '#join #lookup THIS ON LINK', 'FULL JOIN #lookup THIS ON qty = THIS.k_int');
CALL rules('not', '', 'NOT');
CALL rules('exists', '#not EXISTS (SELECT FROM #lookup THIS WHERE #link#on)',
           '#not EXISTS (SELECT FROM #lookup THIS WHERE #link#on)',
           'qty #not IN (SELECT k_int FROM #lookup THIS)', 'small #not IN (SELECT k_int FROM #lookup THIS WHERE #picks)',
           'amount #not IN (SELECT k_amount FROM #lookup THIS WHERE #picks)',
           'brand #not IN (SELECT k_caseless FROM #lookup THIS WHERE #picks)',
           '(small, grade) #not IN (SELECT k_int, k_big FROM #lookup THIS)',
           'id #not IN (SELECT thing FROM #links WHERE tag = #tag)',
           'id #not IN (SELECT thing FROM #links WHERE tag = #tag AND thing IS NOT NULL)',
           '#not EXISTS (SELECT FROM #links WHERE thing = id AND tag IN (#tag, #tag))',
           '#not EXISTS (SELECT FROM #links JOIN #lookup THIS ON tag = k_int WHERE thing = id AND #picks)',
           'id IN (SELECT thing FROM #links WHERE tag IN (0, 1) GROUP BY thing HAVING count(*) = 2)');
CALL rules('tag', '0', '0', '1', '2', '5', '99', 'OUTER');
CALL rules('join_key', 'THIS.label', 'THIS.label', 'THIS.parent', 'THIS.k_int', 'THIS.k_brand', 'THIS.rate::text',
           $$coalesce(THIS.label, 'none')$$, 'THIS.k_int IS NULL', 'THIS.parent + small', 'small', 'mood', '#bucket');
CALL rules('join_measure', 'count(*)', 'count(*)', 'count(THIS.k_int)', '#total(THIS.rate)', 'sum(price * THIS.rate)',
           '#total(#int)', 'sum(price)', 'count(DISTINCT id)', 'count(DISTINCT THIS.label)', '#extreme(THIS.label)',
           'count(DISTINCT THIS.k_caseless)', 'count(*) FILTER (WHERE #mixes)', '#measure',
           'sum(CASE WHEN THIS.parent <> 0 THEN qty / THIS.parent END)');

CREATE FUNCTION about(alias text, phrase text) RETURNS text LANGUAGE sql RETURN replace(expand(phrase), 'THIS', alias);

CREATE FUNCTION random_join() RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    aliases text[] := ('{a,b,c,d}'::text[])[1:one_of('1', '1', '1', '2', '2', '3', '4')::integer];
    tables text := about('a', replace(expand('#joined'), 'LINK', '#link'));
    conditions text[] := '{true}';
    keys text[] := '{}';
    outputs text[];
BEGIN
    IF roll(6) = 0 THEN
        tables := '#keyed';
        FOR i IN 0..1 + roll(2) LOOP
            tables := replace(expand('#pair_of_keyed'), 'FIRST', tables);
        END LOOP;
        RETURN format('SELECT v %% 4, count(*), sum(k) FROM %s AS nested GROUP BY 1', tables);
    ELSIF roll(3) = 0 THEN
        RETURN about('a', '#special_join');
    END IF;
    tables := '#facts ' || tables;
    FOR i IN 2..cardinality(aliases) LOOP
        tables := tables || ' ' || replace(about(aliases[i], replace(expand('#joined'), 'LINK', '#next_link')),
                                           'THAT', aliases[1 + roll(i - 1)]);
    END LOOP;
    FOR i IN 1..roll(3) LOOP
        conditions := conditions || CASE WHEN cardinality(aliases) < 3 AND roll(4) = 0 THEN about('e', '#exists')
                                         ELSE about(one_of(VARIADIC aliases), one_of('#mixes', '#condition')) END;
    END LOOP;
    FOR i IN 1..roll(3) LOOP
        outputs := outputs || about(one_of(VARIADIC aliases), '#join_key');
        keys := keys || i::text;
    END LOOP;
    FOR i IN 0..roll(2) LOOP
        outputs := outputs || about(one_of(VARIADIC aliases), '#join_measure');
    END LOOP;
    RETURN format('SELECT %s FROM %s WHERE %s %s', array_to_string(outputs, ', '), tables,
                  array_to_string(conditions, ' AND '), 'GROUP BY ' || nullif(array_to_string(keys, ', '), ''));
END $$;

-- Relations of a key "k" and a value "v". Nested, they make one key equal in many tables, and the planner may
-- then join any of those by any other.
CALL rules('keyed', '(SELECT id AS k, qty AS v FROM #facts)', '(SELECT id AS k, small AS v FROM #facts WHERE #search)',
           '(SELECT thing AS k, tag AS v FROM #links)', '(SELECT thing AS k, tag AS v FROM #links WHERE tag > #tag)',
           '(SELECT k_int AS k, parent AS v FROM #lookup l)');
CALL rules('also', '', '', '', ' AND x.v > y.v', ' AND y.v < 4');
CALL rules('pair_of_keyed', '(SELECT * FROM FIRST x WHERE EXISTS (SELECT FROM #keyed y WHERE y.k = x.k#also))',
           '(SELECT * FROM FIRST x WHERE #not EXISTS (SELECT FROM #keyed y WHERE y.k = x.k#also))',
           '(SELECT * FROM #keyed x WHERE #not EXISTS (SELECT FROM FIRST y WHERE y.k = x.k#also))',
           '(SELECT x.k, coalesce(y.v, 1) AS v FROM FIRST x #join #keyed y ON y.k = x.k#also)',
           '(SELECT y.k, x.v FROM FIRST x JOIN #keyed y ON y.k = x.k#also)',
           '(SELECT k, x.v FROM FIRST x FULL JOIN #keyed y USING (k))');

CALL rules('special_join',
    'SELECT count(*), sum(price) FROM #facts WHERE #exists',
    'SELECT small, #measure FROM #facts WHERE #exists AND #condition GROUP BY 1',
    'SELECT count(*) FROM #facts WHERE #exists AND #exists',
    'SELECT mood, count(*) FROM #facts WHERE #exists OR #search GROUP BY 1',
    'SELECT label, count(*) FROM #lookup THIS WHERE #not EXISTS (SELECT FROM #facts WHERE #link AND #condition) GROUP BY 1',
    'SELECT count(*) FROM #lookup THIS WHERE k_int #not IN (SELECT qty FROM #facts #where)',
    'SELECT #join_key, count(id), #join_measure FROM #lookup THIS LEFT JOIN #facts ON #link#on GROUP BY 1',
    'SELECT #join_key, #join_measure FROM #facts LEFT JOIN (#lookup THIS JOIN #lookup b ON THIS.parent = b.k_int) '
        'ON #link GROUP BY 1',
    $$SELECT v.name, #measure FROM #facts #join (VALUES (1, 'x'), (1, 'y'), (2, 'x'), (NULL, 'z'), (99, NULL)) $$ ||
        'AS v (n, name) ON small = v.n #where GROUP BY 1',
    'SELECT one, count(*), sum(one) FROM #facts LEFT JOIN (SELECT k_int, 1 FROM #lookup l) AS v (n, one) ON qty = n GROUP BY 1',
    'SELECT THIS.label, small, count(*) FROM #facts #join #lookup THIS ON #link GROUP BY ROLLUP (1, 2)',
    'SELECT id, amount, THIS.label, THIS.rate FROM #facts #join #lookup THIS ON #link#on WHERE #search',
    'SELECT count(*), count(DISTINCT id), sum(price) FROM #facts JOIN #links ON thing = id WHERE tag IN (#tag, #tag)',
    'SELECT tag, count(*), #measure FROM #facts #join #links ON thing = id #where GROUP BY 1',
    'SELECT #join_key, count(DISTINCT id), #join_measure FROM #facts #join #links ON thing = id '
        '#join #lookup THIS ON tag = THIS.k_int #where GROUP BY 1',
    'SELECT brand, count(*) FROM #facts JOIN #links x ON x.thing = id JOIN #links y ON y.thing = id '
        'WHERE x.tag = #tag AND y.tag = #tag GROUP BY 1',
    'SELECT tag, count(*) FROM #links WHERE thing #not IN (SELECT id FROM #facts #where) GROUP BY 1',
    'SELECT t.small, count(*), sum(u.qty) FROM #facts t #join (SELECT token, qty FROM #facts WHERE #search) u '
        'USING (token) GROUP BY 1');

INSERT INTO family (name, maker, least_used, least_aggregated, make, churn, constrain)
VALUES ('joins', 'random_join()', 0.8, 0.5, 'CALL make_%s(%s, %L); CALL make_lookups(%2$s, %3$L)',
        $$CALL churn('things', 10); CALL churn_lookups()$$, 'CALL constrain_things(); CALL constrain_lookups()');
