# Eight writers, an eager autovacuum, and readers that compare the index with the table in one
# snapshot, alone and with workers: no difference, no deadlock, and a size that levels off. In full it
# takes 20 minutes.
use strict;
use warnings;

use IndexTest qw(short_or_full start_index_node index_is_sound start_writers start_readers
  start_clients clients_succeed);
use List::Util qw(max);
use PostgreSQL::Test::Utils;
use Session;
use Test::More;
use Time::HiRes qw(sleep time);

my $seconds = short_or_full(4, 1200);
my $rows = short_or_full(2000, 10000);
my $node = start_index_node('soak', rows => $rows, conf => <<'CONF');
autovacuum = on
autovacuum_naptime = 1
autovacuum_vacuum_scale_factor = 0
autovacuum_vacuum_cost_delay = 0
CONF
my $session = Session->new($node);

$session->run(<<'SQL');
INSERT INTO questions
SELECT name || ' in parallel', 'Gather', query FROM questions WHERE name IN ('groups', 'joined', 'page', 'values');
ALTER DATABASE postgres SET parallel_leader_participation = off
SQL
is( $session->run(<<'SQL'), 4, 'workers divide the index for four of the questions');
SELECT count(*) FROM questions
WHERE plan_of(query, plan)::jsonb @? '$.** ? (@."Custom Plan Provider" == "BitmapSegments" && @."Parallel Aware" == true)'
SQL

my $end = time + $seconds;
my %clients = (
	writers => start_writers($node, $rows, "--time=$seconds", '--rate=200'),
	readers => start_readers($node, "--time=$seconds", '--rate=6'),
	vacuums => start_clients($node, [ [ 1, 'VACUUM items' ] ], "--time=$seconds", '--rate=1'));
my @sizes;

while (time < $end)
{
	push @sizes, $session->run(q{SELECT pg_relation_size('facets') / 1024});
	sleep $seconds / 200;
}

my %counts = map { $_ => clients_succeed($clients{$_}, "the $_ meet no error") } sort keys %clients;

index_is_sound($session, 'the index is sound at the end');
unlike(slurp_file($node->logfile), qr/deadlock|WARNING|damaged/, 'the log has no complaint');

my ($hot, $autovacuums) = split /[|]/, $session->run(
	q{SELECT n_tup_hot_upd, autovacuum_count FROM pg_stat_user_tables WHERE relname = 'items'});
my @peaks = map { max(@sizes[ $_ * @sizes / 4 .. ($_ + 1) * @sizes / 4 - 1 ]) } 0 .. 3;

cmp_ok($hot, '>', 0, 'some updates were HOT');
if ($ENV{FULL_TESTS})
{
	cmp_ok($autovacuums, '>', 100, 'autovacuum kept coming');
	cmp_ok($peaks[3], '<=', 1.25 * max(@peaks[ 0, 1 ]), 'the size levels off');
	note "measured: $counts{writers} writes, $counts{readers} reads and $autovacuums autovacuums; "
	  . "most kB in each quarter: @peaks";
}

done_testing();
