# Two workers are held up, each with the first piece of a shared view, while the index changes under them.

setup
{
	CREATE TABLE readings (id integer, zero integer, sensor integer, value integer) WITH (autovacuum_enabled = off);
	CREATE INDEX readings_index ON readings USING bitmap (zero, sensor, value) WITH (pending_rows = 100);
	CREATE PROCEDURE add_readings(first integer, last integer) LANGUAGE sql
	AS 'INSERT INTO readings SELECT n, 0, n % 3, n FROM generate_series(first, last) AS n';
	CALL add_readings(1, 750);

	CREATE FUNCTION held(zero integer) RETURNS boolean LANGUAGE plpgsql STABLE PARALLEL SAFE COST 1
	AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN true; END';

	CREATE FUNCTION answer(query text) RETURNS text LANGUAGE plpgsql STABLE AS $$
	DECLARE rows text;
	BEGIN
		EXECUTE format('SELECT string_agg(q::text, '' '' ORDER BY q::text) FROM (%s OFFSET 0) AS q', query) INTO rows;
		RETURN rows;
	END $$;

	CREATE FUNCTION by_workers(query text) RETURNS text LANGUAGE plpgsql STABLE
	SET parallel_setup_cost = 0 SET parallel_tuple_cost = 0 SET min_parallel_table_scan_size = 0 SET seq_page_cost = 0
	SET max_parallel_workers_per_gather = 2 SET parallel_leader_participation = off
	SET enable_seqscan = off SET enable_bitmapscan = off SET enable_hashagg = off SET enable_sort = off SET jit = off AS $$
	BEGIN
		RETURN answer(query);
	EXCEPTION
		WHEN query_canceled THEN RETURN 'cancelled';
		WHEN admin_shutdown THEN RETURN 'a worker was ended';
	END $$;

	CREATE FUNCTION by_table(query text) RETURNS text LANGUAGE sql STABLE
	SET bitmap.enable_index_aggregate = off SET enable_bitmapscan = off RETURN answer(query);

	CREATE FUNCTION compared(query text, OUT answer text, OUT same boolean) LANGUAGE sql STABLE
	AS 'SELECT answer, answer = by_table(replace(query, ''held(zero)'', ''true'')) FROM by_workers(query) AS answer';

	CREATE VIEW waiting AS SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND NOT granted;
	CREATE PROCEDURE await(workers integer) LANGUAGE plpgsql AS $$
	BEGIN
		WHILE (SELECT count(*) FROM waiting) < workers LOOP
			PERFORM pg_sleep(0.01);
		END LOOP;
	END $$;
}
setup { VACUUM (INDEX_CLEANUP off) readings; }
setup { DELETE FROM readings WHERE id % 10 = 0; }

teardown
{
	DROP VIEW waiting;
	DROP TABLE readings;
	DROP ROUTINE add_readings, held, compared, by_table, by_workers, answer, await;
}

session reader
setup { SET max_parallel_workers = 2; }
step one_worker { SET max_parallel_workers = 1; }
step groups { SELECT * FROM compared('SELECT sensor, count(*), sum(value) FROM readings WHERE held(zero) GROUP BY 1'); }
step page { SELECT * FROM compared('SELECT id, count(*) OVER () FROM readings WHERE held(zero) ORDER BY value DESC LIMIT 2'); }

session other
setup { DO 'BEGIN PERFORM pg_advisory_lock(1); END'; }
step await_both { CALL await(2); }
step await_one { CALL await(1); }
step merge
{
	DO $$
	BEGIN
		FOR i IN 1..4 LOOP
			CALL add_readings(1000 * i, 1000 * i + 300);
			PERFORM bitmap_index_compact('readings_index');
		END LOOP;
	END $$;
}
step vacuum { VACUUM readings; }
step refill { CALL add_readings(9001, 9100); }
step cancel { SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE application_name LIKE '%/reader' AND backend_type = 'client backend'; }
step end_worker { SELECT pg_terminate_backend(min(pid)) FROM waiting; }
step release { DO 'BEGIN PERFORM pg_advisory_unlock(1); END'; }

permutation groups await_both merge release
permutation page await_both merge release
permutation groups await_both vacuum refill release
permutation page await_both vacuum refill merge release
permutation groups await_both cancel(groups) release
permutation groups await_both end_worker(groups) release

# Of the two that are planned, one never starts.
permutation one_worker groups await_one merge release
