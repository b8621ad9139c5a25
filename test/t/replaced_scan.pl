# No scan of ours reads the heap of a table whose scan another extension has replaced.
use strict;
use warnings;

use BitmapTest qw(start_node);
use ServerModule qw(build_module);
use Test::More;

my $module = build_module('replace_scan');

# The module's rows have the ids 1 to 1,000, and the heap has none of them.
my $node = start_node('replaced_scan');
$node->safe_psql('postgres', <<'SQL');
CREATE TABLE parent (id integer, plain integer) PARTITION BY RANGE (id);
CREATE TABLE elsewhere PARTITION OF parent DEFAULT;
INSERT INTO elsewhere SELECT n, n FROM generate_series(2001, 112000) AS n;
CREATE INDEX ON elsewhere (id);
CREATE INDEX ON elsewhere USING bitmap (plain);
CREATE TABLE stored AS SELECT '{1..3}'::bitmap AS ids, bf_add(bf_new(100, 1e-9), 7) AS filter;
ANALYZE;
SQL

my @cases = (
	[ 'elsewhere WHERE id <@ (SELECT ids FROM stored)', 3 ],
	[ 'parent WHERE id <@ (SELECT ids FROM stored)', 3 ],
	[ 'elsewhere WHERE id <@ (SELECT ids FROM stored) OR id = 9', 4 ],
	[ 'elsewhere JOIN stored ON id <@ ids', 3 ],
	[ 'elsewhere WHERE id <@ ANY (SELECT ids FROM stored)', 3 ],
	[ 'elsewhere WHERE (SELECT filter FROM stored) @> id', 1 ],
	[ 'elsewhere WHERE plain IS NULL', 1000 ],
	[ 'parent WHERE plain IS NULL', 1000 ]);
my $theirs = "LOAD '$module';";
my %orders = (
	'ours loaded last' => "$theirs LOAD 'bitmap';",
	'theirs loaded last' => "LOAD 'bitmap'; $theirs",
	'theirs loaded last, and calling ours last' => "LOAD 'bitmap'; $theirs SET replace_scan.first = on;");

for my $case (@cases)
{
	my ($source, $count) = @$case;
	my $query = "SELECT count(*) FROM $source";

	is($node->safe_psql('postgres', $query), 0, "$source: the heap has no such row");
	is($node->safe_psql('postgres', "$orders{$_} $query"), $count, "$source: $_") for sort keys %orders;
}

# A preloaded library installs some of its hooks later.
$node->safe_psql('postgres', 'VACUUM');
for my $setting (qw(session_preload_libraries shared_preload_libraries))
{
	my $query = 'SELECT count(*) FROM elsewhere WHERE plain IS NULL OR plain > 5000';

	$node->append_conf('postgresql.conf', "$setting = bitmap");
	$node->restart;
	like($node->safe_psql('postgres', "EXPLAIN $query"), qr/BitmapAggregate/, "$setting: the first query has our paths");
	is($node->safe_psql('postgres', "$theirs $query"), 1000, "$setting: but not for a replaced scan");
}

done_testing();
