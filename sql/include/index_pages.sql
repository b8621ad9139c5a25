-- The family "pages": a few rows in a given order. The id is unique, so an order that has it is total.

CALL rules('nulls', '', '', ' NULLS FIRST', ' NULLS LAST');
CALL rules('sort', '#scalar#way#nulls', '#scalar#way#nulls', '#scalar#way#nulls', '#scalar#way#nulls', 'amount#way', 'nick#way',
           'span#way#nulls', 'brand COLLATE caseless#way', 'brand USING ~>~', '#int#way#nulls', 'other % 10#way');
CALL rules('sorts', '#sort', '#sort', '#sort, #sort', 'flag#way#nulls, #sort, #sort');
CALL rules('page', 'LIMIT 1', 'LIMIT 5', 'LIMIT 24', 'LIMIT 24', 'LIMIT 24 OFFSET 24', 'LIMIT 3 OFFSET 200', 'LIMIT 0',
           'LIMIT 20 OFFSET 500', 'LIMIT 5000', 'LIMIT OUTER', 'LIMIT 4 OFFSET OUTER', 'LIMIT (SELECT NULL::integer)', 'FETCH FIRST 7 ROWS ONLY');
CALL rules('columns', 'id', 'id, note', 'id, note, other, #list', 'id AS n, amount AS a, nick AS b, ratio AS c, span AS d',
           'id, note || #string', 'SOURCE::text');
CALL rules('pages',
    'SELECT #columns FROM SOURCE #where ORDER BY #sorts, id#way #page',
    'SELECT #columns FROM SOURCE #where ORDER BY #sorts, id#way #page',
    'SELECT #columns FROM SOURCE #where ORDER BY #sort, other#way, note, id #page',
    'SELECT * FROM SOURCE #sieve ORDER BY #sorts, id#way #page',
    'SELECT #columns FROM SOURCE #where ORDER BY id#way #page',
    'SELECT #columns, count(*) OVER () FROM SOURCE #where ORDER BY #sorts, id#way #page',
    'SELECT id, count(*) OVER (), sum(qty) OVER () FROM SOURCE #where ORDER BY #sort, id #page',
    'SELECT #columns FROM SOURCE #where order by #sorts FETCH FIRST 5 ROWS WITH TIES',
    'SELECT id, count(*) OVER () FROM SOURCE #where order by #sort FETCH FIRST 1 ROW WITH TIES',
    'SELECT qty FROM SOURCE #where order by qty#way#nulls OFFSET 9 FETCH FIRST 20 ROWS WITH TIES',
    'SELECT #columns FROM SOURCE ORDER BY #sorts, id#way LIMIT 7 OFFSET 520',
    'SELECT #columns FROM SOURCE WHERE (qty, small, id) >= (OUTER, 1, #id) ORDER BY #sort, id #page',
    'SELECT #columns FROM SOURCE WHERE (price, id) > (#price, #id) AND #condition ORDER BY price, id #page',
    'SELECT #columns FROM SOURCE WHERE (amount, at, id) < (#amount, #at, #id) ORDER BY amount DESC, at DESC, id DESC #page',
    'SELECT #columns FROM SOURCE WHERE nick < #nick1 OR (nick = #nick1 AND id > #id) ORDER BY nick DESC, id #page',
    'SELECT id, a.label FROM #facts #join uniques a ON qty = a.k_int #where ORDER BY #sort, id, a.k_int #page',
    'SELECT id, a.label, count(*) OVER () FROM #facts #join #lookup a ON small = a.k_int #where '
        'ORDER BY #sort, id, a.label #page',
    'SELECT id, note FROM #facts WHERE #exists ORDER BY #sorts, id #page');

INSERT INTO family (name, maker, least_used, least_aggregated, make, churn, constrain)
SELECT 'pages', $$about('a', '#pages')$$, 0.7, 0.6, make, churn, constrain FROM family WHERE name = 'joins';
