# Shrinking the index's file survives a crash, happens only when VACUUM may truncate, and does not
# keep a standby's readers waiting for the transaction that asked for it.
use strict;
use warnings;

use IndexTest qw(start_index_node start_standby add_pause_points index_is_sound);
use Session;
use Test::More;

# No other process flushes the WAL, or logs the locks that are held.
my $primary = start_index_node('primary', allows_streaming => 1, conf => <<'CONF');
wal_writer_delay = 10s
wal_writer_flush_after = 1GB
wal_buffers = 16MB
bgwriter_delay = 10s
bgwriter_lru_maxpages = 0
CONF

add_pause_points($primary);

my $session = Session->new($primary);
my $compact = q{SELECT bitmap_index_compact('facets')};

sub size
{
	return $session->run(q{SELECT pg_relation_size('facets')});
}

# Leaves an index that is nearly all dead rows, and returns its size.
sub bloat
{
	$session->run(<<~'SQL');
		TRUNCATE items;
		CALL add_items(1, 50);
		INSERT INTO items (id, brand) SELECT -n, repeat(md5(n::text), 100) FROM generate_series(1, 600) AS n;
		DELETE FROM items WHERE id < 0
		SQL
	return size();
}

sub shrinks
{
	my ($sql) = @_;
	my $before = bloat();

	$session->run($sql);
	return size() < $before / 2;
}

ok(shrinks('VACUUM items'), 'VACUUM shrinks the file');
ok(!shrinks('VACUUM (TRUNCATE false) items'), 'but not with TRUNCATE false');
ok(!shrinks('VACUUM (TRUNCATE, ANALYZE, TRUNCATE off) items'), 'of which the last mention counts');
$session->run('ALTER TABLE items SET (vacuum_truncate = off)');
ok(!shrinks('VACUUM items'), "nor against the table's option");
ok(shrinks('VACUUM (TRUNCATE) items'), 'which the command overrides');
$session->run('ALTER TABLE items RESET (vacuum_truncate)');

SKIP:
{
	skip 'the setting vacuum_truncate is new in PostgreSQL 18', 2
	  if $session->run('SHOW server_version_num') < 180_000;
	$session->run('SET vacuum_truncate = off');
	ok(!shrinks('VACUUM items'), 'nor against the setting');
	$session->run('ALTER TABLE items SET (vacuum_truncate = on)');
	ok(shrinks('VACUUM items'), 'which the table overrides');
	$session->run('ALTER TABLE items RESET (vacuum_truncate); RESET vacuum_truncate');
}

sub prepare_to_compact
{
	my $size = bloat();

	$session->run('VACUUM (TRUNCATE false) items; CHECKPOINT');
	return $size;
}

# Newer minor releases flush while they truncate, so look just before.
my $before = prepare_to_compact();
my $start = $session->run('SELECT pg_current_wal_insert_lsn()');
my $held = Session->new($primary);

$held->hold('before-truncate', "BEGIN; $compact");
is($session->run("SELECT pg_current_wal_flush_lsn() > '$start'"),
	't', 'the WAL is flushed before the file shrinks');
$held->resume;
cmp_ok(size(), '<', $before / 2, 'an open transaction has shrunk the file');
$primary->stop('immediate');
$primary->start;
$session = Session->new($primary);
is($session->attempt('CALL add_items(51, 200)'), '', 'after a crash it takes rows');
index_is_sound($session, 'and is whole');

my $standby = start_standby($primary, 'standby', 'lock_timeout = 1s');
my $reader = Session->new($standby);

$before = prepare_to_compact();
$reader->await(sprintf q{pg_last_wal_replay_lsn() >= '%s'},
	$session->run("BEGIN; $compact; SELECT pg_current_wal_flush_lsn()"));
is($reader->attempt("SELECT pg_relation_size('facets') < $before / 2; SELECT compare()"),
	"t\nsame", 'a standby reads the shrunk index before the transaction ends');
$session->run('ROLLBACK');
index_is_sound($session, 'a rollback does no harm');

prepare_to_compact();
is( $session->attempt(<<~'SQL' . $compact), '', 'an error while shrinking can be caught');
	SELECT pause_at('before-truncate', 'cancel', 0);
	DO $$ BEGIN
		PERFORM bitmap_index_compact('facets');
		RAISE 'not cancelled';
	EXCEPTION WHEN query_canceled THEN
	END $$;
	SQL

$session->run('CREATE ROLE watcher; SET ROLE watcher');
like($session->attempt(q{SELECT bitmap_index_info('facets')}), qr/permission denied/, 'sizes need a right');
$session->run('RESET ROLE; GRANT pg_monitor TO watcher; SET ROLE watcher');
is($session->attempt(q{SELECT rows FROM bitmap_index_info('facets')}), 50, 'which pg_monitor has');
like($session->attempt($compact), qr/must be owner/, 'though it may not compact');

done_testing();
