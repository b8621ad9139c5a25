# A snapshot can see a table's rows, and yet be older than their keys. Its probes must be true.
# "says_true" is the answer for a key that no row has.

setup
{
	SELECT bf_create('f', 1000, 1e-9);
	CREATE TABLE t (k integer) PARTITION BY RANGE (k);
	CREATE TABLE low PARTITION OF t FOR VALUES FROM (0) TO (10);
	CREATE TABLE high AS SELECT 11 AS k;
	INSERT INTO t VALUES (1), (2);
}

teardown { DROP TABLE IF EXISTS high, t, f; }

session reader
step repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1 AS snapshot; }
step committed { BEGIN; }
step check
{
	SELECT count(*) AS rows, count(*) FILTER (WHERE NOT bf_exists('f', k)) AS missed, bf_exists('f', -1) AS says_true
	FROM t;
}
step commit { COMMIT; }

session writer
step track { SELECT bf_track('f', 't', 'k'); }
step attach { ALTER TABLE t ATTACH PARTITION high FOR VALUES FROM (10) TO (20); }
step delete { DELETE FROM t WHERE k = 1; }
step disable { ALTER TABLE low DISABLE TRIGGER ALL; INSERT INTO t VALUES (3); }
step enable { ALTER TABLE low ENABLE TRIGGER ALL; }
step freeze { BEGIN; TRUNCATE low; COPY low FROM PROGRAM 'echo 4' FREEZE; COMMIT; }

# The reader sees a row that was gone before the filter was filled.
permutation check repeatable delete track check commit check
permutation track check repeatable attach check commit check
permutation track repeatable freeze check commit check

# The reader has its locks already, and so hears of nothing unless it asks.
permutation track committed check disable check commit
permutation track disable repeatable enable check commit check
