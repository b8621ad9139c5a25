-- Runs generated queries by the index and by sequential scans, and compares their rows and errors.

CREATE TABLE family (
    name text PRIMARY KEY,
    maker text,                         -- an expression that makes a query; if NULL, the symbol of this name does
    may_fail boolean DEFAULT false,     -- whether every plan must evaluate RISKY for the same rows
    least_used numeric,                 -- the share of its queries that must use the index
    least_aggregated numeric DEFAULT 0, -- the share that must use BitmapAggregate or BitmapPage
    -- What index_run.sql does to its tables. The first takes a layout, a count of rows and the index's options.
    source text DEFAULT 'things',
    make text DEFAULT 'CALL make_%s(%s, %L)',
    churn text DEFAULT $$CALL churn('things', 10)$$,
    constrain text DEFAULT 'CALL constrain_things()',
    least_parallel numeric DEFAULT 0);  -- if not 0, workers are allowed, and this share must divide the index

CREATE TABLE trial (family text, query text, settings jsonb, used boolean, aggregated boolean, divided boolean,
                    actual text[], expected text[]);

-- OUTER becomes an outer row's column, so that the query is run again, or else a parameter.
CREATE FUNCTION with_outer_row(query text) RETURNS text LANGUAGE sql
RETURN CASE WHEN query ~ 'OUTER' AND roll(2) = 0
            THEN format('SELECT * FROM unnest(ARRAY[2, 0, 2]) AS outer_row, LATERAL (%s) AS inner_rows '
                        'ORDER BY 1, inner_rows::text',
                        replace(query, 'OUTER', 'outer_row') || CASE WHEN query !~ 'OFFSET' THEN ' OFFSET 0' ELSE '' END)
            ELSE replace(query, 'OUTER', format('(SELECT %s)', roll(4))) END;

CREATE FUNCTION random_query(kind family, source text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE query text := '#' || kind.name;
BEGIN
    IF kind.maker IS NOT NULL THEN
        EXECUTE 'SELECT ' || kind.maker INTO query;
    END IF;
    query := replace(expand(query), 'RISKY', CASE WHEN kind.may_fail THEN expand('#risk') ELSE 'qty' END);
    RETURN with_outer_row(replace(query, 'SOURCE', source));
END $$;

CREATE FUNCTION switched(state text, VARIADIC methods text[]) RETURNS jsonb LANGUAGE sql STABLE
RETURN (SELECT jsonb_object_agg('enable_' || method, state) FROM unnest(methods) AS method);

-- Workers come to a small table only if they cost nothing, and get a row only if the leader leaves it to them.
CREATE FUNCTION parallel_settings() RETURNS jsonb LANGUAGE sql
RETURN jsonb_build_object('parallel_setup_cost', 0, 'parallel_tuple_cost', 0, 'min_parallel_table_scan_size', 0,
                          'seq_page_cost', 0, 'max_parallel_workers_per_gather', 1 + roll(3),
                          'parallel_leader_participation', one_of('on', 'off', 'off'));

-- The tables are small, so the other plans are put at a disadvantage. PostgreSQL's joins and grouping are
-- sometimes left on, so that they also run over rows from the index.
CREATE FUNCTION random_settings(kind family) RETURNS jsonb LANGUAGE sql
RETURN jsonb_build_object('timezone', trim(expand('#zone'), ''''), 'work_mem', one_of('64kB', '4MB', '4MB'))
    || switched('off', 'seqscan', 'indexscan', 'indexonlyscan')
    || CASE WHEN kind.least_parallel > 0 THEN parallel_settings() ELSE '{}' END
    || CASE kind.name
       WHEN 'scans' THEN '{"bitmap.enable_index_aggregate": "off"}'
       ELSE switched('off', 'bitmapscan')
           || switched(one_of('on', 'off', 'off'), 'hashjoin', 'mergejoin', 'nestloop')
           || switched(one_of('on', 'off', 'off'), 'hashagg', 'sort')
           || switched(one_of('on', 'off', 'off', 'off'), 'partitionwise_aggregate') END;

CREATE FUNCTION apply(settings jsonb) RETURNS bigint LANGUAGE plpgsql AS $$
BEGIN
    RETURN (SELECT count(set_config(key, value, true)) FROM jsonb_each_text(settings));
END $$;

-- A loop over the query would have a cursor, which gets no workers.
CREATE FUNCTION rows_of(query text) RETURNS SETOF text LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN QUERY EXECUTE format('SELECT tried::text FROM (%s) AS tried', query);
END $$;

-- A query's rows or its error, and its plan. The rows keep their order if the query says ORDER BY in
-- capitals, which the grammars write only for a total order. It is STABLE to use its caller's snapshot.
CREATE FUNCTION attempt(query text, settings jsonb, explained boolean, OUT rows text[], OUT plan jsonb)
LANGUAGE plpgsql STABLE AS $$
DECLARE next record;
BEGIN
    rows := '{}';
    PERFORM apply(settings);
    IF explained THEN
        plan := plan_of(query);
    END IF;
    IF settings ? 'parallel_setup_cost' THEN
        rows := ARRAY(SELECT rows_of(query));
    ELSE
        FOR next IN EXECUTE query LOOP
            rows := rows || next::text;
        END LOOP;
    END IF;
    IF query !~ 'ORDER BY' THEN
        rows := ARRAY(SELECT unnest(rows) ORDER BY 1);
    END IF;
    RAISE SQLSTATE 'UNDO0'; -- restores the settings
EXCEPTION
    WHEN SQLSTATE 'UNDO0' THEN
    WHEN data_exception THEN rows := ARRAY['ERROR: ' || SQLERRM];
    WHEN OTHERS THEN rows := ARRAY['BROKEN: ' || SQLERRM];
END $$;

CREATE FUNCTION perform(command text) RETURNS void LANGUAGE plpgsql STRICT AS 'BEGIN EXECUTE command; END';

-- It is STABLE so that the queries have a snapshot from before the command "meanwhile".
CREATE FUNCTION completed(trials trial[], meanwhile text) RETURNS SETOF trial LANGUAGE plpgsql STABLE AS $$
DECLARE
    trial trial;
    plan jsonb;
    sequential jsonb := switched('on', 'seqscan', 'hashjoin', 'mergejoin', 'nestloop', 'hashagg', 'sort')
        || switched('off', 'bitmapscan', 'partitionwise_aggregate')
        || '{"bitmap.enable_index_aggregate": "off", "work_mem": "4MB", "max_parallel_workers_per_gather": 0}';
BEGIN
    PERFORM perform(meanwhile);
    FOREACH trial IN ARRAY trials LOOP
        RAISE DEBUG 'trying % with %', trial.query, trial.settings;
        SELECT * INTO trial.actual, plan FROM attempt(trial.query, trial.settings, true);
        trial.expected := (attempt(trial.query, trial.settings || sequential, false)).rows;
        trial.aggregated := coalesce(plan::text ~ '"Bitmap(Aggregate|Page)"', false);
        trial.divided := coalesce(
            plan @? '$.** ? (@."Custom Plan Provider" == "BitmapSegments" && @."Parallel Aware" == true)', false);
        trial.used := trial.aggregated OR coalesce(strpos(plan::text, CASE trial.family
            WHEN 'scans' THEN '"Bitmap Index Scan"' ELSE '"BitmapRows"' END) > 0, false);
        RETURN NEXT trial;
    END LOOP;
END $$;

CREATE PROCEDURE try(kind text, source text, count integer, meanwhile text DEFAULT NULL) LANGUAGE plpgsql AS $$
DECLARE
    chosen family;
    trial trial;
    trials trial[] := '{}';
BEGIN
    SELECT * INTO STRICT chosen FROM family WHERE name = kind;
    FOR i IN 1..count LOOP
        trial := ROW(kind, random_query(chosen, source), random_settings(chosen), NULL, NULL, NULL, NULL, NULL);
        trials := trials || trial;
    END LOOP;
    INSERT INTO trial SELECT * FROM completed(trials, meanwhile);
END $$;

CREATE FUNCTION differs(trial trial) RETURNS boolean LANGUAGE sql
RETURN trial.actual IS DISTINCT FROM trial.expected OR coalesce(trial.expected[1] ~ '^BROKEN', false);

-- The statements that repeat a trial, and the first row that is wrong.
CREATE FUNCTION report(trial trial) RETURNS text LANGUAGE sql
RETURN format(E'-- differs: %s rows for %s; %s\n%s\n%s;', cardinality(trial.actual), cardinality(trial.expected),
              (SELECT format('%L for %L', left(actual, 200), left(expected, 200))
               FROM unnest(trial.actual, trial.expected) AS pair (actual, expected)
               WHERE actual IS DISTINCT FROM expected OR expected ~ '^BROKEN' LIMIT 1),
              (SELECT string_agg(format('SET %s = %L;', key, value), ' ') FROM jsonb_each_text(trial.settings)),
              trial.query);

-- Trials cannot pass by going round the index, by finding no rows, or by failing.
CREATE FUNCTION verdict() RETURNS SETOF text LANGUAGE sql AS $$
    WITH done AS (DELETE FROM trial RETURNING trial, trial.*)
    (SELECT report(trial) FROM done WHERE differs(trial) ORDER BY length(query))
    UNION ALL
    SELECT CASE WHEN avg(used::integer) < max(least_used)
                THEN format('only %s of %s used the index', sum(used::integer), count(*))
                WHEN avg(aggregated::integer) < max(least_aggregated)
                THEN format('only %s of %s used BitmapAggregate or BitmapPage', sum(aggregated::integer), count(*))
                WHEN avg(divided::integer) < max(least_parallel)
                THEN format('only %s of %s divided the index among workers', sum(divided::integer), count(*))
                WHEN count(*) FILTER (WHERE expected[1] !~ '^ERROR|^\([0,]*\)$') < count(*) / 2
                THEN 'too few had an answer'
                ELSE count(*) || ' tried' END
    FROM done JOIN family ON name = done.family $$;
