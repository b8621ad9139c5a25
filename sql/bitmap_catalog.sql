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
	SELECT prosupport FROM pg_proc UNION SELECT typanalyze FROM pg_type UNION SELECT amhandler FROM pg_am
	UNION SELECT oprrest FROM pg_operator UNION SELECT oprjoin FROM pg_operator);
SELECT signature AS unnamed_arguments FROM callable WHERE pronargs > 0 AND (proargnames IS NULL OR '' = ANY (proargnames));

-- Only a function that makes, names or is given a table may depend on more than its arguments.
CREATE TEMP VIEW of_values AS
SELECT * FROM callable
WHERE NOT (coalesce(proallargtypes, proargtypes::oid[]) || prorettype) && '{regclass,trigger,event_trigger}'::regtype[]::oid[];
SELECT signature AS not_immutable FROM of_values WHERE provolatile <> 'i';
SELECT signature AS not_parallel_safe FROM of_values WHERE proparallel <> 's';
SELECT signature AS cannot_run_on_workers FROM own_function JOIN pg_aggregate ON aggfnoid = oid
WHERE aggcombinefn = 0 OR aggtranstype = 'internal'::regtype;
SELECT opcname AS invalid_class FROM pg_opclass WHERE opcintype = 'bitmap'::regtype AND NOT amvalidate(oid);
