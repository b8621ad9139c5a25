# A query that waited for a row tests the version that it waited for, whichever way a set led to it.
# The table is so small that the trial fails at its first row, which the lookups must then see too.

setup
{
	CREATE TABLE jobs AS
	SELECT id, id * 37 % 101 % 10 AS queue, 0 AS runs FROM generate_series(1, 1000) AS id;
	ALTER TABLE jobs ADD PRIMARY KEY (id);
	CREATE INDEX ON jobs ((queue + 1), id);
	CREATE TABLE lists (b bitmap);
	INSERT INTO lists VALUES (ARRAY[3,102]::bitmap), (ARRAY[3,103]::bitmap);
	ANALYZE jobs, lists;
	CREATE FUNCTION first_node(statement text) RETURNS text LANGUAGE plpgsql AS $$
	DECLARE plan jsonb;
	BEGIN
		EXECUTE 'EXPLAIN (FORMAT JSON) EXECUTE ' || statement INTO plan;
		RETURN jsonb_path_query_first(plan, 'strict $.**."Custom Plan Provider"') ->> 0;
	END $$;
}

teardown { DROP TABLE jobs, lists; DROP FUNCTION first_node; }

session first
setup { BEGIN; }
step change { UPDATE jobs SET runs = 1 WHERE id = 3; }
step move_out { UPDATE jobs SET id = -1, queue = 99 WHERE id = 3; }
step commit { COMMIT; }

session second
setup
{
	SET enable_seqscan = off;
	SET jit = off;
	PREPARE choice AS SELECT id, runs FROM jobs WHERE id <@ ARRAY[3,102]::bitmap OR id = 7 FOR UPDATE;
	PREPARE trial AS SELECT id, runs FROM jobs WHERE queue + 1 <@ (SELECT int4range(1, 16)::bitmap)
		ORDER BY queue + 1, id LIMIT 1 FOR UPDATE;
	PREPARE parts AS SELECT id, runs FROM jobs WHERE id <@ ANY (SELECT b FROM lists) FOR UPDATE;
}
step plans { SELECT first_node('choice'), first_node('trial'), first_node('parts'); }
step by_choice { EXECUTE choice; }
step by_trial { EXECUTE trial; }
step by_union { EXECUTE parts; }
teardown { DEALLOCATE ALL; }

permutation plans commit
permutation change by_choice commit
permutation move_out by_choice commit
permutation change by_trial commit
permutation move_out by_trial commit
permutation change by_union commit
permutation move_out by_union commit
