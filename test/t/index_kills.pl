# The server is killed amid inserts, seals, merges and VACUUM: at pause points, and at any moment.
# After each recovery the index is sound and has every committed row, and no page is lost for good.
use strict;
use warnings;

use IndexTest qw(short_or_full start_index_node add_pause_points index_is_sound start_writers);
use PostgreSQL::Test::Utils;
use Session;
use Test::More;
use Time::HiRes qw(sleep);

my $kills = short_or_full(8, 200);
my $rows = 1000;

# Few buffers, so that some changed pages are on disk at the crash and others only in the WAL.
my $node = start_index_node('kills', rows => $rows, conf => <<'CONF');
shared_buffers = 1MB
restart_after_crash = on
wal_consistency_checking = generic
CONF

add_pause_points($node);
srand 1;

my $compact = q{SELECT bitmap_index_compact('facets')};
my $inserts = 'BEGIN; CALL add_items(5001, 5400); ROLLBACK';
my $vacuum = "$inserts; VACUUM items";

# The point, work that must come to it, and what is done beforehand.
my @cases = (
	[ 'page-written', $inserts ],
	[ 'before-publish', 'VACUUM items', $inserts ],
	[ 'page-written', $compact, $inserts ],
	[ 'after-publish', 'VACUUM items', $inserts ],
	[ 'before-append', $inserts ],
	[ 'bulk-delete-step', 'VACUUM (INDEX_CLEANUP on) items', $inserts ],
	[ 'merge-begun', $compact, $inserts ],
	[ 'before-publish', $inserts ],
	[ 'seal-begun', $inserts ],
	[ 'after-publish', $inserts ]);

# The work is repeated until the kill comes, since writers may have done it first.
sub kill_at_point
{
	my ($victim, $round) = @_;
	my ($point, $work, $before) = $cases[ $round % @cases ]->@*;
	my $action = rand() < 0.5 ? 'crash' : 'flush and crash';
	my $passes = int rand 3;

	for (1 .. 100)
	{
		$victim->run("SELECT pause_at('any', 'crash', -1); $before") if $before;
		return "at $point"
		  if $victim->attempt("SELECT pause_at('$point', '$action', $passes); $work") =~ /connection/;
		$passes = 0;
	}
	die "$work never comes to $point";
}

sub kill_at_any_moment
{
	my ($victim) = @_;

	$victim->start(join ';', ($vacuum, $compact) x 100);
	sleep 0.02 + rand 0.1;
	kill 'KILL', $victim->{pid};
	return 'at any moment';
}

my $session = Session->new($node);

$session->run(<<~'SQL');
	CREATE UNLOGGED TABLE passing AS TABLE items;
	CREATE INDEX passing_kinds ON passing USING bitmap (kind)
	SQL

for my $round (1 .. $kills)
{
	my $log_start = -s $node->logfile;
	my $writers = start_writers($node, $rows, '--time=100', '--rate=400', "--random-seed=$round");

	$session->await(q{count(*) >= 8 FROM pg_stat_get_activity(NULL) WHERE application_name = }
		  . q{current_setting('application_name') AND pid <> pg_backend_pid()});
	$session->run('CHECKPOINT') if $round % 3 == 0;
	$session->run("INSERT INTO items (id, kind, brand, price) VALUES (-$round, 9, 'kept', 0)");

	my $how = $round % 2 ? kill_at_point($session, $round >> 1) : kill_at_any_moment($session);

	$writers->{run}->finish;
	$node->wait_for_log(qr/signal 9.*redo starts.*ready to accept connections/s, $log_start);
	$session = Session->new($node);
	index_is_sound($session, "kill $round, $how: the index is sound");
	is( $session->run(
			q{SELECT answer('SELECT count(id) FROM items WHERE kind = 9', 'Bitmap Index Scan')}),
		"{($round)}",
		'it has every committed row');
	$session->run("COMMIT PREPARED '$_'") for split /\n/, $session->run('SELECT gid FROM pg_prepared_xacts');
}

is( $session->attempt(
		q{INSERT INTO passing SELECT * FROM item(1); SELECT bitmap_index_verify('passing_kinds');
		  SELECT rows FROM bitmap_index_info('passing_kinds')}),
	1,
	"an unlogged table's index starts again from nothing");

sub compact_size
{
	return $session->run("VACUUM items; $compact; SELECT pg_relation_size('facets') / 8192");
}

my $survivor = compact_size();

index_is_sound($session, 'it is sound after compacting');
$session->run('REINDEX INDEX facets');

# Shrinking does not move a segment to gain less than SHRINK_SLACK pages.
cmp_ok($survivor, '<=', compact_size() + 68, "its $survivor pages are about those of a new one");

done_testing();
