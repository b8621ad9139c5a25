# After kill -9 of the whole server under concurrent writers, recovery keeps every commit, and the
# values and indexes agree with the plain columns.
use strict;
use warnings;

use BitmapTest qw(start_node);
use PostgreSQL::Test::Utils;
use StoredData qw(create_stored fill_stored check_stored writers);
use Test::More;
use Time::HiRes qw(sleep);

# Few buffers, so that some changed pages are on disk at the crash and others only in the WAL.
my $node = start_node('crash', conf => "shared_buffers = 2MB\nlog_statement = none");

create_stored($node, 'postgres');
fill_stored($node);
$node->safe_psql('postgres', 'CREATE TABLE ledger (n integer, id bigint)');

# Not among the writers: VACUUM waits for GIN's pending list to empty, which they can prevent.
$node->safe_psql('postgres', 'DELETE FROM stored WHERE n % 10 = 9; VACUUM stored');

sub commits
{
	return $node->safe_psql('postgres', 'SELECT count(*) FROM ledger');
}

sub await_commits
{
	my $goal = commits() + shift;

	$node->poll_query_until('postgres', "SELECT count(*) >= $goal FROM ledger")
	  or die 'the writers stopped';
	return;
}

for my $round (1, 2)
{
	my $writers = writers($node, 'INSERT INTO ledger VALUES (:n, :id);',
		"--time=$PostgreSQL::Test::Utils::timeout_default", "--random-seed=$round");

	# The first recovery starts before the table was made, and the second amid the writes.
	await_commits(50);
	$node->safe_psql('postgres', 'CHECKPOINT') if $round == 2;
	await_commits(50);

	my $committed = commits();
	my $log_start = -s $node->logfile;
	my ($postmaster) = slurp_file($node->data_dir . '/postmaster.pid') =~ /(\d+)/;
	my @children = split /\n/,
	  $node->safe_psql('postgres', 'SELECT pid FROM pg_stat_activity WHERE pid <> pg_backend_pid()');

	$node->kill9;
	kill 'KILL', @children;
	ok(!$writers->finish, "crash $round cuts the writers off");

	# The server refuses to start until the last of the old processes is gone.
	my $deadline = time + $PostgreSQL::Test::Utils::timeout_default;
	sleep 0.1 while kill(0, $postmaster, @children) && time < $deadline;
	$node->start;

	like(slurp_file($node->logfile, $log_start), qr/redo starts at/, 'the server replays its WAL');
	cmp_ok(commits(), '>=', $committed, 'no commit is lost');
	is( $node->safe_psql(
			'postgres', 'SELECT bool_and(ids @> id) FROM ledger JOIN stored USING (n)'),
		't',
		'every committed id is in its set');
	check_stored($node, 'postgres', undef, "crash $round");
}

done_testing();
