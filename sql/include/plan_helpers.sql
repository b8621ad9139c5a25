-- What the tests of plans share. It all lives in the schema plan_test, which each drops at its end.
SET client_min_messages = warning;
CREATE SCHEMA plan_test;
SET search_path = plan_test, public;
SET jit = off;
SET max_parallel_workers_per_gather = 0;
SET max_parallel_maintenance_workers = 0;

CREATE FUNCTION run(query text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (ANALYZE, BUFFERS, TIMING OFF, FORMAT JSON) ' || query INTO plan;
    RETURN plan -> 0 -> 'Plan';
END $$;

CREATE FUNCTION plan_of(query text) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE plan jsonb;
BEGIN
    EXECUTE 'EXPLAIN (VERBOSE, FORMAT JSON) ' || query INTO plan;
    RETURN plan -> 0 -> 'Plan';
END $$;

CREATE FUNCTION pages(plan jsonb) RETURNS bigint LANGUAGE sql
RETURN (plan -> 'Shared Hit Blocks')::bigint + (plan -> 'Shared Read Blocks')::bigint;

-- The kinds of our own nodes in a plan.
CREATE FUNCTION our_nodes(plan jsonb) RETURNS text LANGUAGE sql
RETURN (SELECT string_agg(DISTINCT name #>> '{}', ', ')
        FROM jsonb_path_query(plan, '$.**."Custom Plan Provider"') AS name);

-- A query's rows, in their order if it asks for one.
CREATE FUNCTION answer(query text) RETURNS text[] LANGUAGE plpgsql AS $$
DECLARE
    rows text[] := '{}';
    next record;
BEGIN
    FOR next IN EXECUTE query LOOP
        rows := rows || next::text;
    END LOOP;
    RETURN CASE WHEN query ~ 'ORDER BY' THEN rows ELSE ARRAY(SELECT unnest(rows) ORDER BY 1) END;
END $$;

CREATE FUNCTION plain_answer(query text) RETURNS text[] LANGUAGE sql
SET bitmap.enable_id_scan = off RETURN answer(query);
