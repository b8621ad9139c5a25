-- The family "aggregates": keys and arguments of one column each, grouping sets, and unnested lists.

INSERT INTO new_rule SELECT 'key', name FROM scalar_column, generate_series(1, 2) ORDER BY position;
CALL rules('unit', $$'hour'$$, $$'day'$$, $$'day'$$, $$'week'$$, $$'month'$$);
CALL rules('key', 'other % 10', 'date_trunc(#unit, at)', 'date_trunc(#unit, at, #zone)', 'date_trunc(#unit, logged)',
           'at::date', 'logged::date', '(at AT TIME ZONE #zone)::date', 'extract(hour FROM at)', 'extract(dow FROM logged)',
           $$date_bin('7 hours', logged, '2000-01-01')$$, 'extract(month FROM day)', 'width_bucket(price, 0, 200, 7)',
           'width_bucket(weight, 90, 10, 3)', 'floor(price / 50)', 'round(price, -1)', 'ceil(weight)', 'qty / 25',
           'id / (100 + OUTER)', 'big / -100000000000', 'qty % 4', 'lower(brand)', 'length(brand)', 'nick::text',
           'amount::text', 'coalesce(small, 0)', $$'all'::text$$, 'qty IS NULL', 'price > 100', 'RISKY',
           $$CASE WHEN qty < 10 THEN 'few' ELSE 'many' END$$);
CALL rules('list', 'tags', 'sizes', 'amounts', 'members');

INSERT INTO new_rule SELECT 'scalar', name FROM scalar_column ORDER BY position;
CALL rules('extreme', 'min', 'max');
CALL rules('total', 'sum', 'sum', 'avg');
CALL rules('ordered', 'id', 'small', 'qty', 'big', 'price', 'weight', 'brand', 'code', 'padded', 'mood', 'grade', 'day',
           'at', 'logged', 'lower(brand)', 'at::date');
CALL rules('number', 'id', 'small', 'qty', 'big', 'price', 'amount', 'ratio', 'weight', 'grade', 'qty * 2', 'other % 10',
           'price / 7', 'RISKY');
CALL rules('ids', 'id', 'small', 'qty', 'big', 'grade', 'qty / 3');
CALL rules('filter', '', '', '', ' FILTER (WHERE #condition)');
CALL rules('aggregate', 'count(*)#filter', 'count(*)#filter', 'count(#scalar)#filter', 'count(DISTINCT #scalar)#filter',
           'count(DISTINCT #key)#filter', '#extreme(#ordered)#filter', '#extreme(#ordered)#filter',
           'spelled(#extreme(amount)#filter)', 'spelled(#extreme(ratio))', 'spelled(#extreme(span))',
           'spelled(#extreme(nick))', 'bool_and(flag)#filter', 'bool_or(flag)#filter', 'bool_or(qty > 200)',
           '#total(#number)#filter', '#total(#number)#filter', '#total(#number)#filter', '#total(#number)',
           'bitmap_agg(#ids)#filter', 'cardinality(bitmap_agg(#ids))', 'bsi_count_agg(#ids)#filter',
           'bsi_count_agg(members)#filter', 'bsi_agg(#ids, qty)#filter', 'count(#list)');
CALL rules('having', '', '', '', '', 'HAVING count(*) > OUTER', 'HAVING sum(qty) > 100 OR min(small) IS NULL');
CALL rules('grouping', '%s', '%s', '%s', '%s', 'ROLLUP (%s)', 'CUBE (%s)', 'GROUPING SETS (%s)',
           'GROUPING SETS ((%s), (), ())');

-- One spelling for equal values, since a plan may show any of those that a group has.
CREATE FUNCTION spelled(numeric) RETURNS numeric LANGUAGE sql RETURN trim_scale($1);
CREATE FUNCTION spelled(bigint) RETURNS bigint LANGUAGE sql RETURN $1;
CREATE FUNCTION spelled(float8) RETURNS float8 LANGUAGE sql RETURN $1 + 0;
CREATE FUNCTION spelled(interval) RETURNS interval LANGUAGE sql RETURN justify_interval($1);
CREATE FUNCTION spelled(citext) RETURNS text LANGUAGE sql RETURN lower($1::text);

CREATE FUNCTION shown(key text, source text) RETURNS text LANGUAGE sql
RETURN CASE WHEN source ~ '^(amount|ratio|nick|span|unnest\(amounts\))$' THEN format('spelled(%s)', key) ELSE key END;

CREATE FUNCTION random_aggregate() RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    source text := 'SOURCE';
    keys text[] := '{}';
    outputs text[] := '{}';
    groups text := expand('#grouping');
    unnested text := CASE WHEN roll(6) = 0 THEN expand('unnest(#list)') END;
    conditions text := expand('#risky_where');
    key text;
    tail text := '';
BEGIN
    IF unnested IS NOT NULL THEN
        key := one_of('element', unnested);
        groups := CASE key WHEN 'element' THEN groups ELSE '%s' END;
        source := source || CASE key WHEN 'element' THEN format(', %s AS element', unnested) ELSE '' END;
        keys := keys || key;
        outputs := outputs || shown(key, unnested);
    END IF;
    FOR i IN 1..one_of('0', '0', '1', '1', '1', '2', '2', '3')::integer - cardinality(keys) LOOP
        key := expand('#key');
        CONTINUE WHEN key ~ 'OUTER' AND groups <> '%s';
        keys := keys || key;
        outputs := outputs || shown(key, key);
    END LOOP;
    IF keys <> '{}' AND keys = outputs AND roll(8) = 0 THEN
        RETURN format('SELECT DISTINCT %s FROM %s %s', array_to_string(keys, ', '), source, conditions);
    END IF;
    IF keys <> '{}' AND groups <> '%s' THEN
        outputs := outputs || format('GROUPING(%s)', array_to_string(keys, ', '));
    END IF;
    IF keys <> '{}' AND roll(5) = 0 THEN
        tail := format('ORDER BY count(*) DESC, %s LIMIT 7',
                       (SELECT string_agg(n::text, ', ') FROM generate_subscripts(outputs, 1) AS n));
    END IF;
    FOR i IN 0..roll(3) LOOP
        outputs := outputs || expand('#aggregate');
    END LOOP;
    RETURN concat_ws(' ', 'SELECT', array_to_string(outputs, ', '), 'FROM', source, conditions,
                     CASE WHEN keys <> '{}' THEN 'GROUP BY ' || format(groups, array_to_string(keys, ', ')) END,
                     expand('#having'), tail);
END $$;

INSERT INTO family (name, maker, may_fail, least_used, least_aggregated)
VALUES ('aggregates', 'random_aggregate()', true, 0.8, 0.7);
