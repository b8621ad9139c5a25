-- The grammar of conditions on things, and the family "scans".

-- For each column, #its_name is a value that it may have.
DO $$
DECLARE col record;
BEGIN
    CREATE TEMP TABLE samples AS SELECT * FROM (TABLE new_thing LIMIT 2000) AS things WHERE id % 50 = 0;
    FOR col IN SELECT * FROM thing_column ORDER BY position LOOP
        EXECUTE format($q$INSERT INTO new_rule SELECT %L, quote_nullable(%1$s::text) || '::' || %L
                          FROM samples WHERE %1$s IS NOT NULL OR id %% 150 = 0$q$,
                       col.name, CASE col.type WHEN 'character' THEN 'bpchar' ELSE col.type END);
    END LOOP;
    DROP TABLE samples;
    ALTER SEQUENCE ids RESTART;
END $$;

CREATE VIEW scalar_column AS
SELECT * FROM thing_column WHERE type !~ '\[|bitmap' AND name NOT IN ('other', 'note');

CALL rules('compares', '=', '=', '<', '<=', '>', '>=');
CALL rules('holds', '@>', '&&', '<@');
CALL rules('is', 'IS', 'IS NOT');

-- Sao Paulo's clocks skipped a midnight, and those of St John's went back over one.
CALL rules('zone', $$'America/St_Johns'$$, $$'Europe/London'$$, $$'Australia/Lord_Howe'$$, $$'Australia/Sydney'$$,
           $$'America/Sao_Paulo'$$, $$'UTC'$$);
INSERT INTO new_rule
SELECT 'instant', format('timestamptz %L', change + minutes * interval '1 minute')
FROM unnest('{2006-10-28 16:00Z, 2006-10-28 15:30Z, 2006-10-29 01:00Z, 2006-10-29 02:31Z}'::timestamptz[]) AS change,
     unnest('{-40,-1,0,10,29,70}'::integer[]) AS minutes;

-- OUTER becomes a parameter or an outer row's column.
CALL rules('integer', '#qty', '#small', '#small', '3000000000', '(SELECT #qty)', 'OUTER', 'OUTER',
           $$length(current_setting('timezone'))$$);
CALL rules('set', '#members', $$bitmap '{-2..1,5,100..900}'$$, '(SELECT #members | #members)',
           $$(bitmap '{3,1000..1500}' | OUTER)$$);

-- What a bitmap index scan serves
INSERT INTO new_rule
SELECT 'search', replace(form, '@', name) FROM scalar_column, unnest(ARRAY[
    '@ #compares #@', '@ #compares #@', '#@ #compares @', '@ IN (#@, #@, #@)', '@ #is NULL',
    '@ #compares ANY (ARRAY[#@, #@])', '@ BETWEEN SYMMETRIC #@ AND #@']) AS form
WHERE name <> 'flag' OR form ~ 'NULL' ORDER BY position, form;
INSERT INTO new_rule
SELECT 'search', replace(form, '@', name) FROM unnest('{tags,sizes,amounts,members}'::text[]) AS name, unnest(ARRAY[
    '@ #holds #@', '@ #holds #@', '@ #holds #@', '@ #holds #@', '@ #holds #@', '#@ #holds @',
    '@ #holds (SELECT #@)', '@ #is NULL']) AS form ORDER BY name, form;
CALL rules('search', 'flag', 'NOT flag', 'small #compares #integer', 'qty #compares #integer',
           'big #compares #integer', 'grade #compares #integer', 'other % 10 #compares #integer',
           'weight #compares #ratio', 'day #compares #at', 'at #compares #day', 'logged #compares #at',
           'wall #compares #instant', 'wall #compares #instant', 'wall BETWEEN #instant AND #instant',
           'wall = ANY (ARRAY[#instant, #instant])', 'at #compares #wall', 'day #compares #instant',
           'qty = ANY (#sizes)', 'brand = ANY (#tags || #brand)', 'members @> #integer', 'members #holds #set',
           'members @> array_remove(#sizes, NULL)', 'members && array_remove(#sizes, NULL)',
           'members && int8range(OUTER, OUTER + 9)', 'members && ANY (ARRAY[#members, #members])');
CALL rules('searches', '#search', '#search', '#search AND #searches', '(#searches OR #search)');

-- What only the index's own nodes serve. Those that could fail are guarded.
INSERT INTO new_rule
SELECT 'test', replace(form, '@', name) FROM scalar_column, unnest(ARRAY[
    '@ <> #@', '@ NOT IN (#@, #@)', '@ IS DISTINCT FROM #@']) AS form ORDER BY position, form;
INSERT INTO new_rule SELECT 'test', form FROM generate_series(1, 3), unnest(ARRAY[
    'flag #is TRUE', 'flag #is UNKNOWN', '#brand = ANY (tags)', $$'t1' = ANY (tags)$$, '#small::integer = ANY (sizes)',
    'OUTER = ANY (sizes)', '#amount = ANY (amounts)', 'id <@ #set', 'small <@ #set', '#set @> qty', 'qty <> ALL (#sizes)',
    'qty IN (SELECT generate_series(0, 90, 3))', $$brand LIKE 'a%'$$, $$brand ILIKE '_1'$$, 'lower(brand) = #brand',
    $$nick ~ '^a'$$, $$nick::text = 'Ann'$$, $$amount::text LIKE '%.50'$$, 'length(code) #compares OUTER', 'qty % 3 = OUTER',
    'coalesce(small, 1) > 0', 'at::date #compares #day', $$date_trunc('day', at) = date_trunc('day', #at)$$,
    'extract(hour FROM logged) < #small', 'round(price) #compares #qty', 'small <> 0 AND 10 / small > 3',
    '(small = 0 OR 10 / small > 3)', 'CASE WHEN small > 0 THEN 10 / small END = 5', 'qty IN (SELECT generate_series(OUTER, 90, 4))',
    'qty NOT IN (SELECT generate_series(OUTER, 9))',
    $$(code = '' OR code::integer = 7)$$]) AS form;
CALL rules('condition', '#search', '#search', '#search', '#test', '#test', '#test', 'NOT (#condition)',
           '(#condition AND #condition)', '(#condition OR #condition)', '(#condition OR #condition)');
CALL rules('where', '', 'WHERE #condition', 'WHERE #condition', 'WHERE #condition', 'WHERE #condition AND #condition',
           'WHERE #condition AND #condition', 'WHERE (OUTER > 1 OR #condition) AND OUTER < 3');

-- RISKY becomes an integer expression that raises one error on some rows. A query has only one such
-- expression, so the order of rows cannot change its error. A risky condition comes after the others in any
-- plan, or else a plan could rightly skip the rows that fail.
CALL rules('hazard', '10 / small', '100 / (qty - 77)', 'qty % (small + 1)', 'grade / (qty - small)', 'big / abs(small)',
           'sign(price / small)::integer', 'sign(weight / (qty - 30))::integer', 'sign(price % grade)::integer',
           'qty * grade * 50000', '2147483600 + qty - grade', '-2147483647 - small', '(big / 400)::integer',
           'small * 9000::smallint', '(qty * grade)::smallint', 'big + small', 'big - qty', 'big * small', 'abs(big)',
           '-big', 'big / (-1 - grade)', 'big * qty * 100000', '(price * qty * 50000)::integer',
           'sign((price * small)::numeric(5, 2))::integer', 'sign(weight * (small * 1e36)::real)::integer',
           'sign(weight::float8 * qty * 1e304)::integer', '(ratio * small)::integer', 'sqrt(small + grade)::integer',
           'day - qty * 20000 * sign(grade)::integer - day', 'code::integer + small',
           $$extract(year FROM wall + qty * interval '1500 years')::integer$$,
           $$extract(year FROM small * interval '50000000 years')::integer$$);
CALL rules('guard', 'flag', 'small > 0', 'small <> 0', 'qty < 20', 'qty < small', 'grade = 0', 'price IS NULL',
           'big BETWEEN 0 AND 9000000000', $$brand = 'a1'$$, 'id % 97 = 5');
CALL rules('risk', '(#hazard)', 'CASE WHEN #guard THEN #hazard END', 'CASE WHEN #guard THEN #hazard ELSE qty END',
           'CASE WHEN #guard THEN qty WHEN #guard THEN #hazard END', 'coalesce(qty, #hazard)');
CALL rules('risky_where', '#where', '#where', '#where', '#where', '#where',
           '#where', '#where', '#where', '#where', '#where', '#where', '#where', '#where', '#where',
           'WHERE RISKY > 3', 'WHERE CASE WHEN #condition THEN RISKY > 3 END', 'WHERE #condition OR RISKY > 3',
           'WHERE qty < #qty AND RISKY > 3', 'WHERE small > 0 AND RISKY > 3');

CALL rules('scans', 'SELECT count(*), sum(hashint4(id)) FROM SOURCE WHERE #searches');
INSERT INTO family (name, least_used) VALUES ('scans', 0.8);
