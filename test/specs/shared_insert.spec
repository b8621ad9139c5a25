# Two transactions change one root of a shared filter. In "old" the root has a row already; in
# "fresh" they race to create it. There is one root, so that all keys meet.

setup
{
	SELECT bf_create('old', 1), bf_create('fresh', 1), cf_create('copies', 1);
	UPDATE old SET roots = 1;
	UPDATE fresh SET roots = 1;
	UPDATE copies SET roots = 1;
	DO $$ BEGIN PERFORM bf_insert('old', 'first'), cf_insert('copies', 'once'); END $$;
}

teardown { DROP TABLE old, fresh, copies; }

session a
setup { BEGIN; }
step a_add { SELECT bf_insert('old', 'k') AS old, bf_insert('fresh', 'k') AS fresh; }
step a_save { SAVEPOINT s; }
step a_undo { ROLLBACK TO s; }
step a_delete { SELECT cf_delete('copies', 'once'); }
step a_hold { SELECT cf_insert('copies', 'held'); }
step a_overflow { SELECT cardinality(bf_insert_all('old', ARRAY(SELECT generate_series(1, 200)))); }
step a_batch { SELECT true = ALL (bf_insert_all('old', ARRAY(SELECT generate_series(1001, 2000)))) AS all_new; }
step a_rewrite { ALTER TABLE old SET UNLOGGED; }
step a_commit { COMMIT; }
step a_rollback { ROLLBACK; }

session b
step b_repeatable { BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT bf_exists('old', 'k'); }
step b_serializable { BEGIN ISOLATION LEVEL SERIALIZABLE; SELECT bf_exists('old', 'k'); }
step b_old { SELECT bf_insert('old', 'k'); }
step b_fresh { SELECT bf_insert('fresh', 'k'); }
step b_known { SELECT bf_insert('old', 'first'); }
step b_hasty_known { SELECT bf_insert('old', 'first', false); }
step b_probe { SELECT bf_exists('old', 'first'); }
step b_hasty { SELECT bf_insert_all('old', ARRAY['k', 'b'], false) AS old, bf_insert_all('fresh', ARRAY['k', 'b'], false) AS fresh; }
step b_delete { SELECT cf_delete('copies', 'once'); }
step b_hasty_copies { SELECT cf_insert_all('copies', ARRAY['b', 'b'], false), cf_delete_all('copies', ARRAY['once', 'b', 'none'], false); }
step b_empty { DELETE FROM old WHERE shard >= 0; }
step b_batch
{
	SELECT count(*) FILTER (WHERE is_new) AS new, min(n) FILTER (WHERE is_new) AS first
	FROM unnest(bf_insert_all('old', ARRAY(SELECT generate_series(1, 2100)))) WITH ORDINALITY AS answers (is_new, n);
}
step b_commit { COMMIT; }

session c
step look
{
	SELECT bf_exists_all('old', ARRAY['first', 'k', 'b']) AS old, bf_exists_all('fresh', ARRAY['k', 'b']) AS fresh,
	       (SELECT count(*) FROM (TABLE old UNION ALL TABLE fresh) AS rows WHERE part <> 0) AS side_rows;
}
step fold { SELECT bf_insert('old', 'c') AS old, bf_insert('fresh', 'c') AS fresh, cf_insert('copies', 'c') AS copies; }
step empty { DELETE FROM old WHERE shard >= 0; }
step refill { SELECT cardinality(bf_insert_all('old', ARRAY(SELECT generate_series(201, 400)))); }
step spread
{
	DELETE FROM old WHERE shard >= 0;
	UPDATE old SET roots = 3, fan_out = 2;
	SELECT cardinality(bf_insert_all('old', ARRAY(SELECT generate_series(1, 1000))));
}
step shard_rows { SELECT shard, count(*) FROM old WHERE shard > 0 GROUP BY shard; }
step count { SELECT cf_exists_all('copies', ARRAY['once', 'b', 'held']), keys FROM cf_stats('copies'); }

# Of two callers with one key, one is told that it is new.
permutation a_add b_old a_commit look
permutation a_add b_fresh a_commit look
permutation a_add b_old a_rollback look
permutation a_add b_fresh a_rollback look
permutation a_save a_add b_fresh a_undo a_commit look
permutation a_delete b_delete a_commit count

# A batch reads the shards while it waits, and must notice the keys that reach them meanwhile.
permutation spread a_batch b_batch a_commit
permutation spread a_batch b_batch a_rollback

# A key that is there already needs no lock.
permutation a_add b_known a_commit
permutation b_repeatable a_add a_commit b_known b_commit

# But it is written if only an old snapshot still has it.
permutation b_repeatable a_commit empty b_hasty_known b_commit look
permutation b_repeatable a_add a_commit empty b_hasty_known b_commit look
permutation b_repeatable a_commit empty b_known b_commit

# A probe that has waited for a rewrite of the table cannot see its rows.
permutation a_rewrite b_probe a_commit b_probe

# A snapshot that cannot be renewed fails, unless the other transaction does.
permutation b_repeatable a_add b_old a_commit b_commit look
permutation b_repeatable a_add a_commit b_fresh b_commit look
permutation b_serializable a_add b_fresh a_commit b_commit look
permutation b_repeatable a_add b_old a_rollback b_commit look

# Without waiting, keys go to side rows, which readers see and the next writer folds in.
permutation a_add b_hasty look a_commit look fold look
permutation a_add b_hasty a_rollback look fold look
permutation b_repeatable a_add a_commit b_hasty b_hasty look b_commit look fold look
permutation a_hold b_hasty_copies count a_commit count fold count

# Emptying the filter misses a shard that is added meanwhile. Its successor takes over its row.
permutation a_overflow b_empty a_commit shard_rows refill shard_rows
