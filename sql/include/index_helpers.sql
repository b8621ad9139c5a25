-- What the tests of the index share: a query's outcome by each kind of plan. See plan_helpers.sql.
\i sql/include/plan_helpers.sql
LOAD 'bitmap';
CREATE EXTENSION citext;
SET datestyle = 'ISO, YMD';
SET intervalstyle = postgres;
SET timezone = 'UTC';

-- A query's rows, or its error.
CREATE FUNCTION outcome(query text) RETURNS text[] LANGUAGE plpgsql AS $$
BEGIN
    RETURN answer(query);
EXCEPTION WHEN data_exception OR check_violation THEN
    RETURN ARRAY['ERROR: ' || SQLERRM];
END $$;

CREATE FUNCTION by_table(query text) RETURNS text[] LANGUAGE sql
SET bitmap.enable_index_aggregate = off SET enable_bitmapscan = off SET enable_seqscan = on
RETURN outcome(query);

CREATE FUNCTION by_scan(query text, OUT used boolean, OUT rows text[]) LANGUAGE sql
SET bitmap.enable_index_aggregate = off SET enable_seqscan = off AS $$
    SELECT plan_of(query) @? '$.** ? (@."Node Type" == "Bitmap Index Scan")', outcome(query) $$;

CREATE FUNCTION uses_node(query text) RETURNS boolean LANGUAGE sql
RETURN coalesce(our_nodes(plan_of(query)) ~ 'BitmapAggregate', false);

-- The tables are small, so the other plans are put at a disadvantage.
CREATE FUNCTION by_node(query text, OUT used boolean, OUT rows text[]) LANGUAGE sql
SET enable_seqscan = off SET enable_bitmapscan = off SET enable_indexscan = off SET enable_indexonlyscan = off
SET enable_hashagg = off SET enable_sort = off AS $$
    SELECT uses_node(query), outcome(query) $$;

CREATE FUNCTION abridged(rows text[]) RETURNS text LANGUAGE sql
RETURN CASE WHEN length(array_to_string(rows, ' ')) > 70 THEN cardinality(rows) || ' rows'
            ELSE array_to_string(rows, ' ') END;

-- Each query by the aggregate node, against a sequential scan.
CREATE FUNCTION compared(VARIADIC queries text[])
RETURNS TABLE (query text, node boolean, same boolean, answer text) LANGUAGE sql AS $$
    SELECT query, used, rows = by_table(query), abridged(rows)
    FROM unnest(queries) AS query, by_node(query) $$;

-- By any of the index's nodes, with PostgreSQL's own scans and joins at a disadvantage.
CREATE FUNCTION by_index(query text, OUT used boolean, OUT rows text[]) LANGUAGE sql
SET enable_seqscan = off SET enable_bitmapscan = off SET enable_indexscan = off SET enable_indexonlyscan = off
SET enable_hashjoin = off SET enable_mergejoin = off SET enable_nestloop = off
SET enable_hashagg = off SET enable_sort = off AS $$
    SELECT coalesce(our_nodes(plan_of(query)) ~ 'Bitmap(Aggregate|Rows)', false), outcome(query) $$;

-- What is wrong with a query's answers by the index's nodes and by a bitmap index scan, or NULL.
CREATE FUNCTION fault(query text, must_use boolean DEFAULT true) RETURNS text LANGUAGE sql AS $$
    SELECT CASE WHEN node.rows <> expected THEN 'WRONG by the node: ' || abridged(node.rows)
                WHEN scan.rows <> expected THEN 'WRONG by the scan: ' || abridged(scan.rows)
                WHEN must_use AND NOT node.used THEN 'NOT BY THE INDEX' END
    FROM by_table(query) AS expected, by_index(query) AS node, by_scan(query) AS scan $$;

-- A sequential scan's answer to each query, and any fault.
CREATE FUNCTION checked(VARIADIC queries text[]) RETURNS SETOF text LANGUAGE sql AS $$
    SELECT concat_ws(' | ', abridged(by_table(query)), fault(query)) FROM unnest(queries) AS query $$;
