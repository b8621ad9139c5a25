-- Rules that hold for everything that the extension installs.
CREATE TEMP VIEW own_function AS
SELECT p.*, p.oid::regprocedure AS signature
FROM pg_proc AS p JOIN pg_depend AS d ON (d.classid, d.objid, d.deptype) = ('pg_proc'::regclass, p.oid, 'e')
WHERE d.refobjid = (SELECT oid FROM pg_extension WHERE extname = 'bitmap');

SELECT count(*) > 50 AS found FROM own_function;
SELECT signature AS uncommented FROM own_function WHERE obj_description(oid, 'pg_proc') IS NULL;

-- The planner's and ANALYZE's own hooks are declared as PostgreSQL declares its own.
CREATE TEMP VIEW callable AS
SELECT * FROM own_function WHERE oid NOT IN (
	SELECT prosupport FROM pg_proc UNION SELECT typanalyze FROM pg_type
	UNION SELECT oprrest FROM pg_operator UNION SELECT oprjoin FROM pg_operator);
SELECT signature AS unnamed_arguments FROM callable WHERE pronargs > 0 AND (proargnames IS NULL OR '' = ANY (proargnames));
SELECT signature AS not_immutable FROM callable WHERE provolatile <> 'i';
SELECT signature AS not_parallel_safe FROM callable WHERE proparallel <> 's';
SELECT signature AS cannot_run_on_workers FROM own_function JOIN pg_aggregate ON aggfnoid = oid
WHERE aggcombinefn = 0 OR aggtranstype = 'internal'::regtype;
SELECT opcname AS invalid_class FROM pg_opclass WHERE opcintype = 'bitmap'::regtype AND NOT amvalidate(oid);

-- No query changes its meaning: each of our operators and overloaded functions, between an untyped
-- literal or parameter and each of these types, resolves as it does without the extension.
-- The rows at the end are the exceptions.
CREATE TEMP TABLE query AS
WITH operand AS (
	SELECT 'NULL::' || type AS operand FROM unnest(ARRAY[
		'smallint', 'integer', 'bigint', 'numeric', 'float8', 'oid', 'text', 'varchar', 'bytea', 'uuid', 'boolean',
		'date', 'timestamptz', 'interval', 'bit', 'varbit', 'inet', 'macaddr', 'json', 'jsonb', 'point', 'box',
		'tsvector', 'tsquery', 'pg_lsn', 'smallint[]', 'integer[]', 'bigint[]', 'text[]', 'varchar[]',
		'int4range', 'int8range', 'tstzrange', 'int8multirange']) AS type
	UNION ALL VALUES ('NULL'), ('$1')),
operator AS (SELECT DISTINCT oprname FROM pg_operator WHERE oprcode IN (SELECT oid FROM own_function))
SELECT format(shape, operand, oprname, untyped) AS expression
FROM operand, operator, unnest(ARRAY['NULL', '$1']) AS untyped,
	unnest(ARRAY['%1$s %2$s %3$s', '%3$s %2$s %1$s', '%1$s %2$s %1$s']) AS shape
UNION SELECT format('%s(%s)', name, operand) FROM operand, unnest('{cardinality,unnest}'::text[]) AS name;

CREATE FUNCTION pg_temp.meaning(expression text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	meaning text;
BEGIN
	EXECUTE format('PREPARE probe AS SELECT pg_typeof(%s)', expression);
	SELECT parameter_types INTO meaning FROM pg_prepared_statements WHERE name = 'probe';
	IF meaning = '{}' THEN
		EXECUTE 'EXECUTE probe' INTO meaning;
	END IF;
	DEALLOCATE probe;
	RETURN coalesce(meaning, 'no rows');
EXCEPTION WHEN syntax_error_or_access_rule_violation THEN
	RETURN NULL;
END $$;

CREATE TEMP TABLE installed AS SELECT expression, pg_temp.meaning(expression) FROM query;
BEGIN;
SET LOCAL client_min_messages = warning;
DROP EXTENSION bitmap CASCADE;
CREATE TEMP TABLE compared AS SELECT *, pg_temp.meaning(expression) AS original FROM installed;
SELECT count(original) > 1000 AS many_are_valid FROM compared;
SELECT * FROM compared WHERE original IS NOT NULL AND meaning IS DISTINCT FROM original ORDER BY expression;
ROLLBACK;
