# A page that locks its rows tests the version of a row that it waited for, and takes the next row in the
# place of one that is gone or skipped.

setup
{
	CREATE TABLE tasks AS SELECT id, id % 2 AS queue, 0 AS runs FROM generate_series(1, 1000) AS id;
	CREATE INDEX ON tasks USING bitmap (id, queue);
}
setup { VACUUM ANALYZE tasks; }

teardown { DROP TABLE tasks; }

session first
setup { BEGIN; }
step change { UPDATE tasks SET runs = 1 WHERE id = 3; }
step move_out { UPDATE tasks SET queue = 0 WHERE id = 3; }
step remove { DELETE FROM tasks WHERE id = 3; }
step commit { COMMIT; }

session second
setup { SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_sort = off; SET jit = off; }
step page { SELECT id, runs FROM tasks WHERE queue = 1 ORDER BY id LIMIT 3 FOR UPDATE; }
step skip { SELECT id, runs FROM tasks WHERE queue = 1 ORDER BY id LIMIT 3 FOR UPDATE SKIP LOCKED; }
step write { WITH done AS (UPDATE tasks SET runs = runs + 10 WHERE queue = 1 AND id < 6 RETURNING id, runs) TABLE done ORDER BY id; }
step claim { WITH done AS (UPDATE tasks SET runs = runs + 10 WHERE id = ANY (ARRAY(SELECT id FROM tasks WHERE queue = 1 ORDER BY id LIMIT 3)) RETURNING id, runs) TABLE done ORDER BY id; }

permutation change page commit
permutation move_out page commit
permutation remove page commit
permutation change skip commit
permutation change write commit
permutation move_out write commit
permutation change claim commit
