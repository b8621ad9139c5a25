-- The families "words" and "documents": searches of tsvector and jsonb columns.

-- Words that are prefixes of one another, with and without positions and weights.
CALL rules('word', 'a', 'a', 'ab', 'ab', 'abc', 'b', 'b', 'ba', 'red', 'red', 'redder', 'ä', 'äb', 'z9', 'A',
           $$''two words''$$, repeat('long', 100), 'w#digit#digit');
CALL rules('digit', '0', '1', '2', '3', '4', '5', '6', '7', '8', '9');
CALL rules('place', '1', '2', '2', '3', '3', '4', '5', '1A', '2B', '3C', '4A', '1,3', '2A,5', '16383');
CALL rules('lexeme', '#word:#place', '#word:#place', '#word:#place', '#word:#place', '#word:#place', '#word');
CALL rules('lexemes', '', '#lexeme', '#lexeme #lexeme #lexeme', '#lexeme #lexeme #lexemes',
           '#lexeme #lexeme #lexeme #lexeme #lexemes');
CALL rules('term', '#word', '#word', '#word', '#word', '#word:*', '#word:*', '#word:A', '#word:BD', '#word:*AC', 'w:*', 'absent');
CALL rules('terms', '#term', '#term', '#term', '#term', '#term', '!#term', '!(#terms)', '(#terms & #terms)',
           '(#terms | #terms)', '(#terms | #term)', '(#term & !#term)', '(#terms <-> #terms)', '(#term <2> !#term)',
           '(#term <0> #term)');
CALL rules('tsquery', $$'#terms'::tsquery$$, $$'#terms'::tsquery$$, $$'#terms'::tsquery$$, $$'#terms | #terms'::tsquery$$,
           $$(SELECT '#terms'::tsquery)$$, $$(!! '#terms'::tsquery)$$, $$(ARRAY['a', '', '!b', NULL]::tsquery[])[1 + OUTER]$$,
           $$websearch_to_tsquery('simple', 'red -ab or "a b"')$$);
CALL rules('match', 'search @@ #tsquery', 'search @@ #tsquery', 'search @@ #tsquery', '#tsquery @@ search',
           $$to_tsvector('simple', title) @@ #tsquery$$, 'NOT search @@ #tsquery', '(#match AND #match)',
           '(#match OR #match)', '(#match AND kind < 3)', '(#match OR kind = OUTER)', '(#match) IS NOT TRUE',
           '(search #is NULL AND #match OR search @@ #tsquery)', 'search @@ ANY (ARRAY[#tsquery, #tsquery])',
           $$search #compares '#lexeme'$$);

-- Documents in which a name may hold anything, but for "n", which holds an integer or null.
CALL rules('name', 'a', 'a', 'a', 'b', 'b', 'color', 'color', '0', '1', 'a.b', 'ä', repeat('long', 100));
CALL rules('atom', '1', '1', '1.0', '1.00', '2', '0', '-1', '1e3', '"1"', '"a"', '"a"', '"b"', '"red"', '"color"', '""', 'true',
           '"true"', 'false', 'null', 'null', '"null"', format('"%s"', repeat('long', 100)));
CALL rules('value', '#atom', '#atom', '#atom', '#atom', '#atom', '#atom', '#array', '#array', '#object', '#object');
CALL rules('array', '[]', '[#value]', '[#value]', '[#atom, #value]', '[#atom1, #value, #atom1]');
CALL rules('object', '{}', '{"#name": #value}', '{"#name": #value}', '{"#name": #value}', '{"#name": #value, "#name": #atom}');
CALL rules('document', '{"n": #digit, "a": #value, "b": #value, "#name": #value}', '{"n": null, "a": #value, "color": #atom}',
           '{"n": #digit, "a": #object, "color": #array}', '{"a": #atom, "": #atom, "\"\\": #atom, "#name": #value}',
           '{"n": #digit, "color": #atom, "#name": #value}', '#object', '#array', '#atom');
CALL rules('part', '{"#name": #atom}', '{"a": #atom}', '{"a": #value}', '{"color": [#atom]}', '{"a": {"#name": #atom}}',
           '{"n": #digit}', '{"n": #digit, "a": #atom}', '{"a": {}}', '{"#name": []}', '#object', '#value', '{"": #atom}');
CALL rules('step', $$'#name'$$, $$'a'$$, $$'a'$$, $$'color'$$, '0', '-1', $$''$$);
CALL rules('steps', $$'{#name}'$$, $$'{a,#name}'$$, $$'{a,#name}'$$, $$'{color,0}'$$, $$'{color,-1}'$$, $$'{}'$$, $$'{a,NULL}'$$);
CALL rules('field', '(attrs -> #step)', '(attrs -> #step)', $$(attrs -> 'a' -> #step)$$, '(attrs #> #steps)', '(attrs[#step])',
           $$(attrs['a'][#step])$$);
CALL rules('field_text', '(attrs ->> #step)', '(attrs ->> #step)', $$(attrs -> 'a' ->> #step)$$, '(attrs #>> #steps)');
CALL rules('field_number', $$(attrs ->> 'n')::integer$$, $$(attrs #>> '{n}')::numeric$$,
           $$CASE jsonb_typeof(#field1) WHEN 'number' THEN #field1::numeric END$$);
CALL rules('spelling', $$'1'$$, $$'1.0'$$, $$'a'$$, $$'red'$$, $$'true'$$, $$'null'$$, $$''$$, $$'[]'$$, $$'{}'$$, $$'1000'$$);
CALL rules('mode', '', '', 'strict ');
CALL rules('path', '$."#name"', '$.a', '$.a', '$.a."#name"', '$.color[*]', '$.color[0]', '$.color[last]', '$.*', '$.**', '$[*]',
           '$.a.size()', '$.n');
CALL rules('path_test', '#path == #atom', '#path == #atom', '#path == #atom', '#path != #atom', '#path > 0', 'exists(#path)',
           '!(#path_test)', '(#path_test && #path_test)', '(#path_test || #path_test)', '(#path_test) is unknown',
           '#path starts with "r"');
CALL rules('names', $$ARRAY['#name', '#name']$$, $$ARRAY['a', 'n']$$, $$ARRAY['#name', NULL]$$, $$'{}'::text[]$$);
CALL rules('probe', $$attrs @> '#part'$$, $$attrs @> '#part'$$, $$attrs @> '#part'$$, $$'#part' <@ attrs$$,
           $$attrs @> (SELECT '#part'::jsonb)$$, $$attrs @> jsonb_build_object('n', OUTER)$$, $$attrs <@ '#document'$$,
           $$attrs ? '#name'$$, 'attrs ?| #names', 'attrs ?& #names', $$#field @> '#value'$$, $$#field ? '#name'$$,
           $$#field = '#value'$$, $$#field #compares '#atom'$$, '#field #is NULL', '#field_text #is NULL',
           '#field_text = #spelling', '#field_text <> #spelling', '#field_text IN (#spelling, #spelling)',
           '#field_text #compares #spelling', $$#field_text LIKE '1%'$$, '#field_number #compares #digit',
           $$attrs @? '#mode#path'$$, $$attrs @? '#mode#path ? (@ == #atom)'$$, $$attrs @@ '#mode#path_test'$$,
           $$attrs @@ '#mode#path_test'$$, $$attrs #compares '#value'$$,
           $$attrs = ANY (ARRAY['#value', '#atom']::jsonb[])$$, $$attrs @> ANY (ARRAY['#part', '#part']::jsonb[])$$,
           '#field_text NOT IN (#spelling, #spelling)', $$#field @? '#mode#path'$$, 'attrs #is NULL', 'NOT (#probe)', 'NOT (#probe)',
           '(#probe AND #probe)', '(#probe OR #probe)', '(#probe OR #probe)', '(#probe OR #match)', '(#probe AND kind < 3)',
           '(#probe) IS NOT TRUE');

CREATE FUNCTION spelled(jsonb) RETURNS text LANGUAGE sql RETURN regexp_replace($1::text, '\.0+', '', 'g');

CALL rules('words',
    'SELECT count(*), sum(id) FROM SOURCE WHERE #match',
    'SELECT count(*) FROM SOURCE WHERE #match',
    'SELECT kind, count(*), sum(id) FROM SOURCE WHERE #match GROUP BY 1',
    'SELECT count(*) FILTER (WHERE #match), count(*) FILTER (WHERE #match), count(search) FROM SOURCE',
    'SELECT #match, count(*) FROM SOURCE GROUP BY 1',
    'SELECT id, search FROM SOURCE WHERE #match',
    'SELECT id, title, count(*) OVER () FROM SOURCE WHERE #match ORDER BY kind#way, id #page',
    $$SELECT id, ts_rank(search, '#terms1') FROM SOURCE WHERE search @@ '#terms1' ORDER BY 2 DESC, id LIMIT 10$$);
CALL rules('documents',
    'SELECT count(*), sum(id) FROM SOURCE WHERE #probe',
    'SELECT count(*) FROM SOURCE WHERE #probe',
    'SELECT kind, count(*), sum(id) FROM SOURCE WHERE #probe GROUP BY 1',
    'SELECT count(*) FILTER (WHERE #probe), count(#field), count(DISTINCT #field), count(attrs) FROM SOURCE',
    'SELECT #field_text, count(*), #total(#field_number) FROM SOURCE WHERE #probe GROUP BY 1',
    'SELECT #field_text, #field_text, count(*) FROM SOURCE GROUP BY 1, 2',
    'SELECT spelled(k), n FROM (SELECT #field, count(*) FROM SOURCE WHERE #probe GROUP BY 1) AS g (k, n)',
    'SELECT key, value, count(*) FROM SOURCE, jsonb_each_text(attrs) ' ||
        $$WHERE attrs @> '{}' AND #probe GROUP BY 1, 2$$,
    'SELECT id, #field, attrs FROM SOURCE WHERE #probe',
    'SELECT * FROM SOURCE WHERE #field_text = #spelling AND #probe',
    'SELECT #probe, #field_text, count(*) FROM SOURCE GROUP BY 1, 2',
    $$SELECT kind, count(*) FROM SOURCE, jsonb_each(attrs) WHERE attrs @> '{}' AND #probe GROUP BY 1$$,
    $$SELECT v, count(*), sum(id) FROM SOURCE JOIN (VALUES ('1'), ('red'), ('a'), ('a')) AS l (v) ON v = #field_text GROUP BY 1$$,
    'SELECT id, edits, attrs, search FROM SOURCE WHERE #probe AND #match ORDER BY kind#way, #field_text#way, id #page',
    'SELECT id, count(*) OVER () FROM SOURCE WHERE #probe ORDER BY #field_number#way, id #page');

CREATE VIEW new_paper AS SELECT
    nextval('ids')::integer AS id,
    mostly(roll(6)) AS kind,
    mostly(expand('#word #word #word')) AS title,
    mostly(replace(expand('#lexemes'), $$''$$, $$'$$))::tsvector AS search,
    mostly(expand('#document'))::jsonb AS attrs,
    0 AS edits
FROM (SELECT generate_series(1, 1000000000)) AS endless;

-- A few rows are larger than a page of the index.
CREATE PROCEDURE add_papers(count integer) LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO papers TABLE new_paper LIMIT count;
    INSERT INTO papers
    SELECT nextval('ids'), 1, 'large', to_tsvector('simple', 'red ab ' || string_agg('w' || n, ' ')),
           jsonb_object_agg('k' || n, n % 3) || '{"a": 1, "n": 2}', 0
    FROM generate_series(1, 900) AS n;
END $$;

CREATE PROCEDURE make_papers(layout text, count integer, options text) LANGUAGE plpgsql AS $$
BEGIN
    IF layout = 'parted' THEN
        CREATE TABLE papers (LIKE new_paper) PARTITION BY LIST (kind);
        CREATE TABLE first_papers PARTITION OF papers FOR VALUES IN (0, 1) WITH (autovacuum_enabled = off);
        CREATE TABLE other_papers PARTITION OF papers DEFAULT WITH (autovacuum_enabled = off);
    ELSE
        CREATE TABLE papers (LIKE new_paper) WITH (fillfactor = 90, autovacuum_enabled = off);
    END IF;
    CALL add_papers(count);
    EXECUTE format($q$CREATE INDEX ON papers USING bitmap (id, kind, search, attrs, to_tsvector('simple', title))
                      WITH (%s)$q$, options);
END $$;

CREATE PROCEDURE churn_papers() LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM papers WHERE roll(20) = 0;
    UPDATE papers SET edits = edits + 1 WHERE roll(20) = 0;
    UPDATE papers SET search = strip(search), attrs = attrs -> 'a' WHERE roll(30) = 0;
    CALL add_papers(50);
END $$;

CREATE PROCEDURE constrain_papers() LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM papers WHERE search IS NULL OR attrs IS NULL OR jsonb_typeof(attrs) <> 'object';
    ALTER TABLE papers ALTER search SET NOT NULL, ALTER attrs SET NOT NULL, ADD CHECK (jsonb_typeof(attrs) = 'object');
END $$;

INSERT INTO family (name, least_used, least_aggregated, source, make, churn, constrain)
SELECT name, 0.7, 0.4, 'papers', 'CALL make_papers(%L, %s, %L)', 'CALL churn_papers()', 'CALL constrain_papers()'
FROM unnest('{words,documents}'::text[]) AS name;
