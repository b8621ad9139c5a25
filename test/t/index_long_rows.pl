# A document of several pages goes through the log: its writer waits for no seal, and a recovery that
# ends between its parts leaves a sound index.
use strict;
use warnings;

use IndexTest qw(start_index_node add_pause_points);
use PostgreSQL::Test::Cluster;
use Session;
use Test::More;

my $node = start_index_node('long_rows', allows_streaming => 1, conf => 'wal_keep_size = 1GB');

add_pause_points($node);

my ($session, $held) = map { Session->new($node) } 1 .. 2;
my $state = <<~'SQL';
	SET enable_seqscan = off;
	SELECT string_agg(id::text, ',' ORDER BY id), bitmap_index_verify('words') FROM texts WHERE body @@ 'word1 & word5000'
	SQL

# Each row takes six pages.
$session->run(<<~'SQL');
	CREATE TABLE texts (id integer, body tsvector) WITH (autovacuum_enabled = off);
	CREATE INDEX words ON texts USING bitmap (id, body);
	CREATE PROCEDURE add_texts(first integer, last integer) LANGUAGE sql AS $$
		INSERT INTO texts SELECT id, (SELECT array_to_tsvector(array_agg('word' || n)) FROM generate_series(1, 5000) AS n)
		FROM generate_series(first, last) AS id $$;
	CALL add_texts(1, 5)
	SQL

$held->hold('seal-begun', 'CALL add_texts(6, 6)');
is($session->attempt(q{SET lock_timeout = '10s'; CALL add_texts(7, 20)}), '', 'writers go on during a seal');
$held->resume;
$session->run('CALL add_texts(21, 21)');
is($session->run(q{SELECT rows - pending_rows, pending_rows FROM bitmap_index_info('words')}),
	'13|8', 'a seal of the backlog ends between two rows');
is($session->run($state), join(',', 1 .. 21) . '|', 'every row is there');

$session->run(q{TRUNCATE texts; CALL add_texts(1, 1)});
$node->backup('before');

my $count_pages = q{SELECT pg_relation_size('words') / 8192};
my $pages = $session->run($count_pages);

# The parts are the last that an insert writes. This place is within the fourth.
my $within = $session->run(<<~'SQL');
	BEGIN;
	CALL add_texts(2, 2);
	SELECT pg_current_wal_insert_lsn() - 16000;
	COMMIT
	SQL
my $copy = PostgreSQL::Test::Cluster->new('cut_short');

$copy->init_from_backup($node, 'before', has_streaming => 1);
$copy->append_conf('postgresql.conf', "recovery_target_lsn = '$within'\nrecovery_target_action = promote");
$copy->start;

my $recovered = Session->new($copy);

$recovered->await('NOT pg_is_in_recovery()');

my $parts = $recovered->run($count_pages) - $pages;

ok($parts > 0 && $parts < 6, "the log ends with $parts of a row's six parts");
is($recovered->run($state), '1|', 'which readers pass over');
is($recovered->run(q{SELECT pending_rows FROM bitmap_index_info('words')}), 1, 'and do not count');
$recovered->run('CALL add_texts(3, 3)');
is($recovered->run($state), '1,3|', 'also with a row after them');
$recovered->run('VACUUM texts');
is($recovered->run($state), '1,3|', 'and so does a seal');

done_testing();
