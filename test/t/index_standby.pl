# A standby gives the right answer or a recovery conflict, with and without hot_standby_feedback,
# and its index is sound after promotion. Replay compares every page with the primary's.
use strict;
use warnings;

use IndexTest qw(short_or_full start_index_node start_standby add_pause_points refill index_is_sound
  start_writers start_clients clients_succeed);
use PostgreSQL::Test::Utils;
use Session;
use Test::More;
use Time::HiRes qw(time);

my $seconds = short_or_full(2, 60);
my $rows = 2000;
my $conflict = qr/conflict with recovery/;
my $primary = start_index_node('primary', allows_streaming => 1, conf => <<'CONF');
wal_consistency_checking = generic
wal_keep_size = 1GB
wal_receiver_status_interval = 1
CONF

add_pause_points($primary);

my $standby = start_standby($primary, 'standby', 'max_standby_streaming_delay = 20ms');
my $writer = Session->new($primary);
my $watcher = Session->new($standby);

sub catch_up
{
	# A commit flushes the WAL before it.
	my $lsn = $writer->run(
		q{SELECT pg_logical_emit_message(true, '', '') \gset
		  SELECT pg_current_wal_flush_lsn()});

	return $watcher->await("pg_last_wal_replay_lsn() >= '$lsn'");
}

sub read_across
{
	my ($point, $question, $sql) = @_;
	my $reader = Session->new($standby);

	catch_up();
	$reader->hold($point, "SELECT compare('$question')");
	$writer->run($sql);
	catch_up();
	return $reader->resume;
}

# Inserts raise no conflict, however many pages their merges reuse.
my $reuse = q{CALL add_items(2001, 2600); SELECT bitmap_index_compact('facets')};

for my $case ([ 'view-opened', 'rows' ], [ 'before-segment', 'rows' ],
	map { ([ 'map-copied', $_ ], [ 'before-segment', $_ ]) } qw(groups joined page values))
{
	refill($writer, 100);
	$writer->run('CALL add_items(101, 140)');

	# With the index in use, the primary does not take the lock that shrinking it needs.
	my $user = Session->new($primary);

	$user->run(q{BEGIN; SELECT FROM items LIMIT 0});
	is(read_across(@$case, $reuse), 'same', "$case->[1]: pages are reused at $case->[0]");
	$user->run('COMMIT');
}

# The rows died before the reader's snapshot, so their removal is no conflict either.
for my $point (qw(view-opened map-copied))
{
	refill($writer, 200);
	$writer->run('DELETE FROM items WHERE id % 9 = 0');
	is(read_across($point, 'count', 'VACUUM (TRUNCATE off) items'), 'same', "VACUUM at $point");
}

refill($writer, 200);
like(read_across('map-copied', 'count', 'DELETE FROM items WHERE id % 9 = 0; VACUUM items'),
	$conflict, 'a reader whose rows are removed is cancelled');

refill($writer, $rows);
for my $feedback (qw(off on))
{
	$watcher->run("ALTER SYSTEM SET hot_standby_feedback = $feedback; SELECT pg_reload_conf()");
	catch_up();

	my $end = time + $seconds;
	my $writers = start_writers($primary, $rows, "--time=$seconds", '--rate=300');
	my $upkeep = start_clients($primary,
		[ [ 4, 'VACUUM items' ], [ 1, q{SELECT bitmap_index_compact('facets')} ] ],
		"--time=$seconds", '--rate=3');
	my $reader = Session->new($standby);
	my ($answers, $conflicts, @others) = (0, 0);

	for (my $turn = 1; time < $end; $turn++)
	{
		my $result = $reader->attempt(
			$turn % 10 ? 'SELECT compare()' : q{SELECT 'same' FROM bitmap_index_verify('facets')});

		if ($result eq 'same') { $answers++ }
		elsif ($result =~ $conflict) { $conflicts++; $reader = Session->new($standby) }
		else { push @others, $result }
	}
	clients_succeed($writers, "feedback $feedback: the writers meet no error");
	clients_succeed($upkeep, 'nor does VACUUM');
	is($others[0], undef, 'the standby gives no wrong answer and no other error');
	cmp_ok($answers, '>', 0, 'it gives right answers');
	note "measured: feedback $feedback, $answers right answers and $conflicts conflicts"
	  if $ENV{FULL_TESTS};
}

# Replay locks the pages of a record in turn, while these readers lock the metapage and the log.
my $looking = short_or_full(1, 10);
my $lookers = start_clients($standby,
	[ [ 1, q{SELECT count(bitmap_index_info('facets')) FROM generate_series(1, 1000)} ] ],
	'--client=2', "--time=$looking");

for (my $end = time + $looking; time < $end;)
{
	$writer->run('UPDATE items SET brand = repeat(md5(random()::text), 60) WHERE id <= 100');
	catch_up();
}
clients_succeed($lookers, 'readers and replay do not deadlock as the log grows');

# A crash leaves pages at the end of the primary's file of which the WAL knows nothing.
refill($writer, 20);
catch_up();

my $file = $primary->data_dir . '/' . $writer->run(q{SELECT pg_relation_filepath('facets')});

$primary->stop;
append_to_file($file, "\0" x (8192 * 30));
$primary->start;
$writer = Session->new($primary);
$writer->run('CALL add_items(21, 40)');
catch_up();

# The promotion comes in the middle of a read.
my $reader = Session->new($standby);

$reader->hold('before-segment', q{SELECT compare('groups')});
$standby->promote;
is($watcher->attempt("CALL add_items(41, $rows)"), '', 'the promoted standby takes rows');
is($reader->resume, 'same', 'a read that began before the promotion is right');
clients_succeed(start_writers($standby, $rows, '--transactions=20'), 'it takes writers');
$watcher->run('VACUUM items');
index_is_sound($watcher, 'its index is sound');
unlike(slurp_file($standby->logfile), qr/inconsistent page/, "replay made the primary's pages");

done_testing();
