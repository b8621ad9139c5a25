# A parallel build reports its progress, shares out the work of a slow process, is right beside writers and
# after a crash, and leaves nothing behind if a process fails.
use strict;
use warnings;

use IndexTest qw(start_index_node index_is_sound start_writers clients_succeed);
use Session;
use Test::More;

my $rows = 20000;
my $node = start_index_node('main', rows => 0, conf => <<'CONF');
wal_level = minimal
max_wal_senders = 0
wal_skip_threshold = 0
max_parallel_maintenance_workers = 1
CONF
my ($builder, $watcher) = map { Session->new($node) } 1 .. 2;

# The worker begins with the first half of the rows, and the leader with the second. At three rows,
# gate() waits for the advisory lock with the row's id.
my ($worker_first, $worker_later, $leader_first) = (1, 3000, 10100);

$builder->run(<<"SQL");
ALTER TABLE items SET (parallel_workers = 1, fillfactor = 10);
DROP INDEX facets;
CALL add_items(1, $rows);
CREATE FUNCTION gate(id integer) RETURNS integer IMMUTABLE PARALLEL SAFE LANGUAGE plpgsql AS \$\$
BEGIN
	IF id IN ($worker_first, $worker_later, $leader_first) THEN
		PERFORM pg_advisory_lock_shared(id), pg_advisory_unlock_shared(id);
	END IF;
	RETURN id;
END \$\$
SQL

my $blocks = $builder->run(q{SELECT pg_relation_size('items') / 8192});
my $gated = 'CREATE INDEX gated ON items USING bitmap (gate(id), brand) WITH (segment_rows = 500)';
my $worker = "FROM pg_stat_activity WHERE leader_pid = $builder->{pid}";
my $progress = 'FROM pg_stat_progress_create_index';
my $files = q{(SELECT count(*) FROM pg_ls_dir('base/pgsql_tmp', true, false))};

sub hold_at
{
	my (@ids) = @_;

	$watcher->run("SELECT pg_advisory_lock($_)") for @ids;
	$builder->start($gated);
	return $watcher->await('(SELECT count(*) FROM pg_locks WHERE NOT granted) = ' . @ids);
}

sub let_leader_finish
{
	$watcher->run("SELECT pg_advisory_unlock($leader_first)");
	return $watcher->await(
		"(SELECT wait_event = 'Extension' FROM pg_stat_activity WHERE pid = $builder->{pid})");
}

sub gated_is_whole
{
	my ($name) = @_;

	$watcher->run('SELECT pg_advisory_unlock_all()');
	is( $builder->result
		  . $builder->attempt(q{SELECT bitmap_index_verify('gated'); SELECT rows FROM bitmap_index_info('gated')}),
		$rows, $name);
	return $builder->run('DROP INDEX gated');
}

hold_at($worker_later, $leader_first);
is($watcher->run("SELECT query $worker"), "$gated;", 'the worker shows the statement');
is($watcher->run("SELECT blocks_total $progress"), $blocks, 'the total is the whole table');
let_leader_finish();

# The worker keeps its step, a quarter of what it had left, and fewer than 256 blocks after that.
$watcher->await("(SELECT blocks_done > blocks_total - 512 AND tuples_done > 0.75 * $rows $progress)");
my ($blocks_done, $rows_done) = split /\|/, $watcher->run("SELECT blocks_done, tuples_done $progress");
cmp_ok($blocks_done, '<', $blocks, 'the leader takes over most blocks of a slow worker, and waits for the rest');
cmp_ok(abs($rows_done / $rows - $blocks_done / $blocks), '<', 0.01, 'rows and blocks are counted alike');
gated_is_whole('the index has every row');

hold_at($worker_first, $leader_first);
$watcher->run("SELECT pg_advisory_unlock($worker_first)");
$watcher->await("NOT EXISTS (SELECT $worker)");
cmp_ok($watcher->run(<<'SQL'), '>', 0.6 * $rows / 500, 'a worker takes over from a slow leader, and never waits');
SELECT count(*) FROM pg_ls_dir('base/pgsql_tmp') AS folder, pg_ls_dir('base/pgsql_tmp/' || folder)
SQL
gated_is_whole('the index has every row, though the leader was the last to finish');

for my $case (
	[ 'the worker is cancelled', "pg_cancel_backend(pid) $worker", qr/canceling statement.*parallel worker/s ],
	[ 'the worker is terminated', "pg_terminate_backend(pid) $worker", qr/terminating.*parallel worker/s ],
	[ 'the leader is cancelled', "pg_cancel_backend($builder->{pid})", qr/canceling statement/ ])
{
	my ($name, $signal, $error) = @$case;

	for my $leader ('scans', 'waits')
	{
		hold_at($worker_later, $leader_first);
		let_leader_finish() if $leader eq 'waits';
		$watcher->run("SELECT $signal");
		like($builder->result, $error, "$name while the leader $leader: the build fails");
		$watcher->await("NOT EXISTS (SELECT $worker)");
		is($watcher->run("SELECT $files, to_regclass('gated'), pg_advisory_unlock_all()"),
			'0||', 'and leaves no file and no index');
	}
}

my $facets = 'facets ON items USING bitmap (kind, brand, price, tags) WITH (segment_rows = 4096)';

# The messages prove that a worker took part.
sub build_with_worker
{
	my ($sql, $name) = @_;

	return like($builder->attempt("SET client_min_messages = debug1; $sql; RESET client_min_messages"),
		qr/\A(?!.*(?:ERROR|WARNING)).*built by 2 processes/s, $name);
}

build_with_worker("CREATE INDEX $facets", 'a build that writes no WAL');
undef $_ for $builder, $watcher;
$node->stop('immediate');
$node->start;
$builder = Session->new($node);
index_is_sound($builder, 'survives a crash');

my $writers = start_writers($node, $rows, '--time=2', '--rate=500');

$builder->await(q{EXISTS (SELECT FROM items WHERE views > 0)});
for (1 .. 3)
{
	build_with_worker('REINDEX INDEX CONCURRENTLY facets', 'a concurrent build beside writers');
	is($builder->attempt(q{SELECT bitmap_index_verify('facets')}), '', 'agrees with the table');
}
clients_succeed($writers, 'the writers succeed');
index_is_sound($builder, 'and the answers are right');

done_testing();
