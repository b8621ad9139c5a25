# A connection learns from the WAL which of a table's pages it need not visit again, and visits them
# whenever the WAL cannot tell.  src/pg/index/mvcc/wal_watch.c has the argument.
use strict;
use warnings;

use File::Copy qw(copy);
use IndexTest qw(short_or_full start_index_node start_standby add_pause_points start_writers start_clients
  clients_succeed);
use PostgreSQL::Test::Utils;
use Session;
use Test::More;

my $rows = 50_000;
my $node = start_index_node('changed', rows => 100, allows_streaming => 1, conf => <<~'CONF');
	shared_buffers = 128MB
	full_page_writes = off
	wal_log_hints = off
	CONF

# The next transactions are the last in the commit log's first file.
$node->stop;
truncate $node->data_dir . '/pg_xact/0000', 256 * 1024 or die "cannot extend the commit log: $!";
system_or_bail('pg_resetwal', '--next-transaction-id', 2**20 - 200, $node->data_dir);
$node->start;

add_pause_points($node);

my ($reader, $writer, $third) = map { Session->new($node) } 1 .. 3;

# Every page has a dead row, which keeps it from being all-visible.  visits() compares the index's
# answer with the table's, and says how many of the rows the index looked up.
$writer->run(<<~"SQL");
	ALTER TABLE items SET (fillfactor = 10, vacuum_index_cleanup = off);
	ALTER INDEX facets RESET (segment_rows, pending_rows);
	TRUNCATE items;
	CALL add_items(1, $rows);
	DELETE FROM items WHERE id % 5 = 0;
	SET max_parallel_maintenance_workers = 0;
	REINDEX INDEX facets;
	CREATE TABLE other (filler text);
	ALTER DATABASE template0 ALLOW_CONNECTIONS true;
	CREATE FUNCTION visits() RETURNS text LANGUAGE plpgsql STABLE AS \$\$
	DECLARE
		fetched bigint = pg_stat_get_xact_tuples_fetched('facets'::regclass);
	BEGIN
		PERFORM compare('count');
		fetched = pg_stat_get_xact_tuples_fetched('facets'::regclass) - fetched;
		PERFORM compare('groups');
		RETURN CASE WHEN fetched = 0 THEN 'none' WHEN fetched < $rows / 10 THEN 'few' ELSE 'many' END;
	END \$\$
	SQL

sub visits_are
{
	my ($expected, $name, $session) = @_;

	local $Test::Builder::Level = $Test::Builder::Level + 1;
	return is(($session // $reader)->attempt('SELECT visits()'), $expected, $name);
}

# Until the reader has a note on every page, and no WAL to read.
sub settle
{
	return $reader->run('SELECT visits(); SELECT visits(); SELECT visits()');
}

my $victim = 0;

sub next_row
{
	return 'id = ' . ($victim += 50) . ' + 1';
}

sub freeze_all
{
	$node->safe_psql($_, 'VACUUM FREEZE') for qw(template0 template1 postgres);
	return;
}

freeze_all();
visits_are('many', 'a first query visits the changed pages');
visits_are('none', 'a second one does not');

settle();
$writer->run('DELETE FROM items WHERE ' . next_row());
$writer->run('SELECT pg_current_xact_id();' x 200);
freeze_all();
ok(!-e $node->data_dir . '/pg_xact/0000', 'the commit log is truncated');
visits_are('many', 'the pages are visited if the commit log is gone');

for my $change (
	'DELETE FROM items WHERE %s',
	'UPDATE items SET price = price + 1 WHERE %s',
	'UPDATE items SET views = 1 WHERE %s',
	'SELECT FROM items WHERE %s FOR UPDATE',
	'BEGIN; DELETE FROM items WHERE %s; ROLLBACK',
	'BEGIN; SAVEPOINT s; DELETE FROM items WHERE %s; RELEASE s; COMMIT',
	'BEGIN; SAVEPOINT s; DELETE FROM items WHERE %s; ROLLBACK TO s; COMMIT',
	'BEGIN; SELECT FROM items WHERE %1$s FOR KEY SHARE; SAVEPOINT s; UPDATE items SET price = 0 WHERE %1$s; COMMIT',
	q{BEGIN; DELETE FROM items WHERE %s; PREPARE TRANSACTION 'p'; COMMIT PREPARED 'p'})
{
	settle();
	$writer->run(sprintf "$change; INSERT INTO other VALUES ('')", next_row());
	visits_are('few', "only its page is visited after $change");
	visits_are('none', 'and only once');
}

$writer->run('BEGIN; DELETE FROM items WHERE ' . next_row());
$node->safe_psql('postgres', q{INSERT INTO other VALUES ('')});
settle();
visits_are('few', 'a row whose deleter is running stays in doubt');
$writer->run('COMMIT');
visits_are('few', 'its commit is noticed, though that names no page');

$reader->run(
	q{BEGIN; SELECT favour('BitmapAggregate'); DECLARE early CURSOR FOR SELECT count(*) FROM items});
my $count = $writer->run('SELECT count(id) FROM items');
$writer->run('DELETE FROM items WHERE ' . next_row());
$reader->run('SELECT visits()');
is($reader->run('FETCH early; COMMIT'), $count, 'a snapshot does not use the notes of a later one');

my $exported = $third->run('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT pg_export_snapshot()');
$writer->run('DELETE FROM items WHERE ' . next_row());
settle();
$reader->run("BEGIN ISOLATION LEVEL REPEATABLE READ; SET TRANSACTION SNAPSHOT '$exported'");
visits_are('few', 'nor does one that is imported');
$_->run('COMMIT') for $reader, $third;

settle();
$writer->run('DELETE FROM items WHERE ' . next_row()) for 1 .. 5;
like($reader->attempt(q{SELECT pause_at('wal-record-read', 'cancel', 3); SELECT visits()}),
	qr/canceling statement/, 'reading the WAL can be cancelled');
visits_are('few', 'and the next query reads the rest');

# More transactions pass than the visits are worth looking up.
$third->run('BEGIN; SELECT pg_current_xact_id()');
for (1 .. 16)
{
	$writer->run('DO $$ BEGIN FOR i IN 1..1500 LOOP PERFORM pg_current_xact_id(); COMMIT; END LOOP; END $$');
	$writer->run(q{INSERT INTO other VALUES ('')});
	$reader->run(q{SELECT answer('SELECT count(*) FROM items', 'BitmapAggregate')});
}
$writer->run('DELETE FROM items WHERE ' . next_row());
visits_are('few', 'a long transaction does not make the pages be visited');
$third->run('COMMIT');

# The WAL writer flushes whole pages, and so a part of this record.
settle();
my $flushed = $writer->run('SELECT pg_current_wal_flush_lsn()');
$third->run(q{BEGIN; SELECT pg_logical_emit_message(true, '', repeat('x', 20000))});
$writer->await("pg_current_wal_flush_lsn() > '$flushed'");
like($reader->attempt('SELECT visits()'), qr/^(?:none|few)$/, 'a record that is flushed in part is left for later');
$third->run('DELETE FROM items WHERE ' . next_row() . '; COMMIT');
visits_are('few', 'and then read');

# With the WAL writer held up, what no commit waits for stays in memory.
my $wal_writer = $writer->run(q{SELECT pid FROM pg_stat_activity WHERE backend_type = 'walwriter'});

$writer->await("(SELECT wait_event = 'WalWriterMain' FROM pg_stat_activity WHERE pid = $wal_writer)");
kill 'STOP', $wal_writer;
settle();
$writer->attempt('BEGIN; SET LOCAL synchronous_commit = off; DELETE FROM items WHERE ' . next_row() . '; COMMIT');
visits_are('many', 'the pages are visited after an asynchronous commit');
$writer->attempt(q{INSERT INTO other VALUES ('')});
visits_are('few', 'until it is flushed');
$reader->attempt('BEGIN; DELETE FROM items WHERE ' . next_row());
visits_are('many', q{the pages are visited after the transaction's own change});
$reader->attempt('COMMIT');

# Each of these is running when the reader last reads the WAL.  Enough transactions follow it that
# it shares no LSN with them in the commit log.
for my $case ([ 'another', $third ], [ 'its own', $reader ])
{
	my ($whose, $session) = @$case;

	settle();
	$session->attempt('BEGIN; SET LOCAL synchronous_commit = off; SELECT pg_current_xact_id()');
	$writer->attempt(q{INSERT INTO other VALUES ('');} x 40);
	settle();
	$session->attempt('DELETE FROM items WHERE ' . next_row() . '; COMMIT');
	visits_are('many', "the pages are visited after $whose long transaction commits asynchronously");
	$writer->attempt(q{INSERT INTO other VALUES ('')});
}

settle();
$writer->attempt('BEGIN; SET LOCAL synchronous_commit = off; SAVEPOINT s; DELETE FROM items WHERE '
	  . next_row() . '; COMMIT');
visits_are('many', 'and after a subtransaction does');
kill 'CONT', $wal_writer;
$writer->run(q{INSERT INTO other VALUES ('')});

# Once its own change is flushed, a transaction's snapshots still differ over it.
$count = $writer->run('SELECT count(id) FROM items');
settle();
$reader->run(q{BEGIN; SELECT favour('BitmapAggregate'); DECLARE early CURSOR FOR SELECT count(*) FROM items;}
	  . q{SELECT favour('Seq Scan'); DELETE FROM items WHERE } . next_row());
$writer->run(q{INSERT INTO other VALUES ('')});
visits_are('few', 'a later command sees that change');
is($reader->run('FETCH early'), $count, 'an earlier cursor does not');
$reader->run('ROLLBACK');
visits_are('few', 'nor does anyone after a rollback');

settle();
$reader->run('BEGIN ISOLATION LEVEL SERIALIZABLE');
visits_are('many', 'a serializable transaction visits the pages');
$reader->run('COMMIT');

for my $megabytes (1, 30)
{
	settle();
	$writer->run("SELECT pg_logical_emit_message(true, '', repeat('x', $megabytes << 20));"
		  . 'DELETE FROM items WHERE ' . next_row());
	visits_are('many', "the pages are visited rather than $megabytes MB of WAL read");
	settle();
	visits_are('none', 'that WAL is then left behind');
}

my %fates = (
	kept => [ 'few', 'the WAL is read from one file into the next' ],
	switched => [ 'few', 'also when a file is ended early' ],
	removed => [ 'many', 'the pages are visited if a file of the WAL is gone' ],
	recycled => [ 'many', 'the pages are visited if a file has other contents' ]);

for my $fate (sort keys %fates)
{
	$writer->run(<<~'SQL');
		SELECT pg_switch_wal();
		SELECT pg_logical_emit_message(true, '', repeat('x', (16 << 20) - 80000));
		SQL
	settle();

	my $file = $node->data_dir . '/pg_wal/' . $writer->run('SELECT pg_walfile_name(pg_current_wal_lsn())');

	$writer->run('DELETE FROM items WHERE ' . next_row());
	$writer->run(
		$fate eq 'switched'
		? 'SELECT pg_switch_wal()'
		: q{SELECT pg_logical_emit_message(true, '', repeat('x', 40000))});
	$writer->run('DELETE FROM items WHERE ' . next_row());
	$writer->run('CHECKPOINT') if $fate =~ /removed|recycled/;
	is(!-e $file, scalar($fate =~ /removed|recycled/), 'only a checkpoint removes the file');

	# This is what a reader finds that had the file open as it was recycled.
	copy($node->data_dir . '/pg_wal/' . $writer->run('SELECT pg_walfile_name(pg_current_wal_lsn())'), $file)
	  or die "cannot copy a file of the WAL: $!"
	  if $fate eq 'recycled';
	visits_are($fates{$fate}->@*);
}

# The table is several times the standby's buffers, and "other" a quarter of them.
$writer->run(q{INSERT INTO other SELECT repeat('x', 1000) FROM generate_series(1, 1400)});

my $standby = start_standby($node, 'standby', "shared_buffers = 8MB\nwal_writer_delay = 10s");
my $remote = Session->new($standby);
my $read_other = 'EXPLAIN (ANALYZE, BUFFERS) SELECT count(*) FROM other';

$remote->run(q{SELECT answer('SELECT count(*) FROM items', 'BitmapAggregate')});
$remote->run($read_other);
$remote->run(q{SELECT answer('SELECT count(*) FROM items', 'BitmapAggregate')});
unlike($remote->run($read_other), qr/read=/, 'the visits leave other pages in shared buffers');

$writer->run('DELETE FROM items WHERE ' . next_row());
$node->wait_for_catchup($standby);
visits_are('many', 'a standby visits the pages', $remote) for 1 .. 2;
$writer->run('DELETE FROM items WHERE ' . next_row());
$node->wait_for_catchup($standby);
$standby->promote;
visits_are('many', 'so does its first query as a primary', $remote);
$standby->safe_psql('postgres', 'DELETE FROM items WHERE ' . next_row());
visits_are('few', 'which then reads the new timeline', $remote);

# Here the pages would have to be read again, which is dearer than a flush.
$remote->run('BEGIN; DELETE FROM items WHERE ' . next_row());
visits_are('few', q{the transaction's own change is flushed if that spares many reads}, $remote);
undef $remote;
$standby->stop;

# Beside writers, some of which do not wait for their commits, and VACUUM.
my $seconds = short_or_full(3, 120);
my @clients = (
	start_writers($node, $rows, "--time=$seconds", '--rate=60'),
	start_clients(
		$node,
		[   [ 20, "SET synchronous_commit = off;\n\\set id random(1, 99)\n"
				  . "DELETE FROM items WHERE id = $rows - :id; INSERT INTO items SELECT * FROM item($rows - :id, :id)" ],
			[ 1, "VACUUM (INDEX_CLEANUP on) items; UPDATE items SET views = 2 WHERE id % 5 = 1" ] ],
		"--time=$seconds", '--rate=2'));
my ($end, %seen) = (time + $seconds);

$seen{ $reader->attempt('SELECT visits()') }++ while time < $end;
note explain \%seen;
clients_succeed($_, 'the writers succeed') for @clients;
is_deeply([ grep { !/^(?:none|few|many)$/ } keys %seen ], [], 'every answer beside writers is right');
ok($seen{few}, 'and the WAL has vouched for pages meanwhile');

# Changes that name no page.  Each leaves other rows at the same TIDs.
my $refill = 'CALL add_items(2, 3000); DELETE FROM items WHERE id %% %d = 0';
my $divisor = 2;

for my $change ('DELETE FROM items; VACUUM (INDEX_CLEANUP on) items', 'TRUNCATE items',
	'DELETE FROM items; VACUUM FULL items')
{
	settle();
	$writer->run(sprintf "$change; $refill", $divisor++);
	is($reader->attempt('SELECT compare()'), 'same', "no note outlives $change");
}

# A table that is new in the transaction is emptied in place, and frozen rows get complete notes.
my $frozen = sub {
	return "TRUNCATE items; COPY items (id) FROM PROGRAM 'seq 3000' (FREEZE); DELETE FROM items WHERE id % $_[0] = 0;";
};
$reader->run('BEGIN;' . $frozen->(5) . q{SELECT compare('count');} . $frozen->(7));
$writer->run(q{INSERT INTO other VALUES ('')});
is($reader->attempt(q{SELECT compare('count'); COMMIT}), 'same', 'nor a truncation in place');

$writer->run("TRUNCATE items; CALL add_items(1, $rows); ALTER TABLE items SET UNLOGGED");
settle();
$writer->run('DELETE FROM items WHERE ' . next_row());
visits_are('many', q{an unlogged table's pages are always visited});

# The server refuses no snapshot that is under five seconds old, so this is slow.
SKIP:
{
	last SKIP unless $ENV{FULL_TESTS};
	skip 'this server has no old_snapshot_threshold', 2
	  unless $writer->run(q{SELECT count(*) FROM pg_settings WHERE name = 'old_snapshot_threshold'});

	$writer->run('ALTER TABLE items SET LOGGED');
	$node->append_conf('postgresql.conf', 'old_snapshot_threshold = 0');
	$node->restart;
	($reader, $writer) = map { Session->new($node) } 1 .. 2;
	settle();
	$reader->run('BEGIN ISOLATION LEVEL REPEATABLE READ');
	visits_are('none', 'notes are used under old_snapshot_threshold');
	$writer->run('DELETE FROM items WHERE ' . next_row() . '; SELECT pg_sleep(6); VACUUM items');
	like(
		$reader->attempt(q{SELECT answer('SELECT count(*) FROM items', 'BitmapAggregate')}),
		qr/snapshot too old/,
		'a snapshot whose row may be gone is refused');
}

done_testing();
