-- No query changes its meaning: each of our operators and overloaded functions, between an untyped
-- literal or parameter and each of these types, resolves as it does without the extension.
-- The rows at the end are the exceptions. test/t/neighbours.pl runs this beside other extensions.
CREATE TEMP VIEW member AS
SELECT extname, classid, objid AS oid FROM pg_depend JOIN pg_extension ON refobjid = pg_extension.oid
WHERE deptype = 'e';

CREATE TEMP TABLE query AS
WITH operand AS (
	SELECT 'NULL::' || type AS operand FROM unnest(ARRAY[
		'smallint', 'integer', 'bigint', 'numeric', 'float8', 'oid', 'text', 'varchar', 'bytea', 'uuid', 'boolean',
		'date', 'timestamptz', 'interval', 'bit', 'varbit', 'inet', 'macaddr', 'json', 'jsonb', 'point', 'box',
		'tsvector', 'tsquery', 'pg_lsn', 'smallint[]', 'integer[]', 'bigint[]', 'text[]', 'varchar[]',
		'int4range', 'int8range', 'tstzrange', 'int8multirange']) AS type
	UNION ALL SELECT 'NULL::' || oid::regtype FROM member
	WHERE extname <> 'bitmap' AND classid = 'pg_type'::regclass
	UNION ALL VALUES ('NULL'), ('$1')),
operator AS (
	SELECT DISTINCT oprname FROM pg_operator JOIN member USING (oid)
	WHERE extname = 'bitmap' AND classid = 'pg_operator'::regclass)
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
