# A writer's share of upkeep is bounded, survives a cancel, and never waits for a long merge.
# ANALYZE and autovacuum do the rest.
use strict;
use warnings;

use IndexTest qw(start_index_node add_pause_points refill index_is_sound);
use Session;
use Test::More;

my $node = start_index_node('writers', conf => 'autovacuum_naptime = 1s');

add_pause_points($node);

my ($session, $held) = map { Session->new($node) } 1 .. 2;
my $compact = q{SELECT bitmap_index_compact('facets')};

sub info
{
	my ($fields, $index) = @_;

	return $session->run(sprintf q{SELECT %s FROM bitmap_index_info('%s')}, $fields, $index // 'facets');
}

# The next row seals the log, and makes an eighth segment for the writer to merge.
for my $point (qw(seal-begun page-written before-publish merge-begun batch-written))
{
	$session->run('TRUNCATE items; CALL add_items(1, 127)');
	like(
		$session->attempt("SELECT pause_at('$point', 'cancel', 0); CALL add_items(128, 128)"),
		qr/canceling statement/, "an insert is cancelled at $point");
	is(info('pending_rows, segments'), '0|1', 'it leaves the next writer nothing to do');
}

# A writer that cannot be cancelled must not wait, so nobody may take a lock that it will need.
$session->run('TRUNCATE items; CALL add_items(1, 127)');
$held->hold('merge-begun', 'CALL add_items(128, 128)');
like($session->attempt(<<~'SQL'), qr/lock timeout/, 'a merging writer keeps the lock that it needs to publish');
	SET lock_timeout = '10ms';
	INSERT INTO items (id, tags) VALUES (0, many_tags());
	RESET lock_timeout
	SQL
is($session->attempt('CALL add_items(129, 200)'), '', 'ordinary rows do not wait for it');
is($held->resume, '', 'and it ends');

# A merge's WAL is a measure of its work that does not depend on the machine.
$session->run(<<~'SQL');
	CREATE TABLE visits (url text, visit uuid) WITH (autovacuum_enabled = off);
	CREATE INDEX visited ON visits USING bitmap (url, visit);
	CREATE FUNCTION most_wal(batches integer, batch integer, width integer) RETURNS numeric
	LANGUAGE plpgsql AS $$
	DECLARE
		start pg_lsn;
		most numeric = 0;
	BEGIN
		FOR i IN 1..batches LOOP
			start = pg_current_wal_insert_lsn();
			INSERT INTO visits SELECT repeat(md5(i || ' ' || n), width), md5(n || ' ' || i)::uuid
			FROM generate_series(1, batch) AS n;
			most = greatest(most, pg_current_wal_insert_lsn() - start);
		END LOOP;
		RETURN most;
	END $$
	SQL

for my $case ([ 'narrow rows', '70, 1024, 1' ], [ 'rows too wide for the log', '600, 1, 400' ])
{
	my ($name, $arguments) = @$case;

	$session->run('TRUNCATE visits');
	cmp_ok($session->run("SELECT most_wal($arguments)"), '<', 2e6, "$name: no insert writes much");
	cmp_ok(info('segments', 'visited'), '<', 20, 'yet writers merge');
	$session->run('ANALYZE visits');
	is(info('segments', 'visited'), 1, 'ANALYZE merges the rest');
	is($session->attempt(q{SELECT bitmap_index_verify('visited')}), '', 'and loses nothing');
}

# Scattered integers take much sorting, and most of their range is unused.
cmp_ok($session->run(<<~'SQL'), '<', 1.5e6, 'a merge of scattered elements writes little too');
	CREATE TABLE lists (ids integer[]) WITH (autovacuum_enabled = off);
	CREATE INDEX ON lists USING bitmap (ids);
	CREATE TEMP TABLE positions (place pg_lsn);
	DO $$ BEGIN
		FOR i IN 0..1099 LOOP
			INSERT INTO lists SELECT array_agg((n * 7919::bigint % 1000003)::integer)
			FROM generate_series(i * 300, i * 300 + 299) AS n;
			INSERT INTO positions VALUES (pg_current_wal_insert_lsn());
		END LOOP;
	END $$;
	SELECT max(written) FROM (SELECT place - lag(place) OVER (ORDER BY place) FROM positions) AS steps (written)
	SQL

# A merge of several batches of pages, each of which other writers must leave alone.
sub fill_with_wide_rows
{
	return $session->run(<<~'SQL');
		TRUNCATE items;
		INSERT INTO items (id, brand) SELECT -n, repeat(md5(n::text), 400) FROM generate_series(1, 250) AS n;
		DELETE FROM items WHERE id % 50 = 0
		SQL
}

for my $case ([ 'merge-begun', 0 ], [ 'batch-written', 0 ], [ 'batch-written', 1 ])
{
	fill_with_wide_rows();
	$held->hold($case->[0], 'VACUUM items', $case->[1]);
	is( $session->attempt(<<~'SQL'), '', "writers do not wait for VACUUM at @$case");
		SET lock_timeout = '10s';
		CALL add_items(1, 500);
		INSERT INTO items (id, tags) VALUES (0, many_tags())
		SQL
	cmp_ok(info('pending_rows'), '<', 16, 'the log stays short');
	is($held->resume, '', 'VACUUM ends');
	index_is_sound($session, 'the index is sound');
}

fill_with_wide_rows();

my @sizes = map {
	$session->attempt("SELECT pause_at('batch-written', 'cancel', 1); $compact; SELECT pg_relation_size('facets')")
} 1 .. 4;

like($sizes[0], qr/canceling statement.*\n\d+\z/s, 'a long merge can be cancelled');
cmp_ok($sizes[-1] =~ s/.*\n//sr, '<', ($sizes[0] =~ s/.*\n//sr) * 1.1, 'and its pages are used again');

# The log grows while a seal is held up. No one writer then has to seal all of it.
refill($session, 100);
$held->hold('seal-begun', 'CALL add_items(101, 120)');
$session->run(q{INSERT INTO items (id, brand) SELECT -n, repeat('x', 5000) FROM generate_series(1, 300) AS n});
$held->resume;

my $backlog = info('pending_rows');

$session->run('CALL add_items(121, 121)');
is($backlog + 1 - info('pending_rows'), 48, 'a writer seals only a part of a very long log');
$session->run('CALL add_items(122, 130)');
cmp_ok(info('pending_rows'), '<', 16, 'the next writers seal the rest');
index_is_sound($session, 'no row is lost');

# A process reports its inserts at the latest when it ends.
$node->safe_psql('postgres', <<~'SQL');
	TRUNCATE visits;
	ALTER TABLE visits SET (autovacuum_enabled = on, autovacuum_vacuum_insert_threshold = -1,
		autovacuum_analyze_scale_factor = 0);
	SELECT most_wal(6, 1024, 1)
	SQL
is(info('segments', 'visited'), 6, 'writers leave a few small segments');
$session->run('ALTER SYSTEM SET autovacuum = on; SELECT pg_reload_conf()');
$session->await(q{(SELECT segments = 1 FROM bitmap_index_info('visited'))});
is($session->run(q{SELECT autovacuum_count FROM pg_stat_user_tables WHERE relname = 'visits'}),
	0, "autovacuum's ANALYZE merges them");

done_testing();
