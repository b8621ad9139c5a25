# On a Citus coordinator with two workers, every aggregate runs on the workers and gives a single
# server's answer or, for a filter, keeps its promises. The shards' bitmap indexes answer aggregates,
# also those of the Star Schema Benchmark, which join reference tables.
use strict;
use warnings;

use BitmapTest qw(start_node extension_is_available sql_error);
use ClusterTest qw(check_examples create_samples aggregate_calls check_aggregate);
use PostgreSQL::Test::Utils;
use Test::More;

plan skip_all => 'Citus is not installed' unless extension_is_available('citus');

my $loopback = '127.0.0.1';
my @nodes = map { start_node($_, conf => <<~"CONF") } qw(coordinator worker1 worker2);
	listen_addresses = '$loopback'
	shared_preload_libraries = citus
	citus.enable_statistics_collection = off
	citus.local_hostname = '$loopback'
	citus.shard_count = 6
	citus.coordinator_aggregation_strategy = disabled
	log_statement = none
	CONF
my $node = $nodes[0];

$_->safe_psql('postgres', 'CREATE EXTENSION citus') for @nodes;

# The query that each shard is sent, and the number of workers that have such shards.
sub worker_query
{
	my ($query) = @_;
	my $plan =
	  $node->safe_psql('postgres', "SET citus.explain_all_tasks = on; EXPLAIN (VERBOSE) $query");
	my %ports = map { $_ => 1 } $plan =~ /Node: host=\S+ port=(\d+)/g;

	return ($plan =~ /Query: (.*)/, scalar keys %ports);
}

my ($formula, $join) =
  check_examples($node, 'citus', map { ("host$_" => $loopback, "port$_" => $nodes[$_]->port) } 0 .. 2);
my $union = 'SELECT bitmap_or_agg(users) FROM tag_users';

for (
	[ $formula, qr/^SELECT sum[(].*bitmap_match_agg[(]/, 'count a formula' ],
	[ $join, qr/^SELECT sum[(].* JOIN /, 'intersect co-located chunks' ],
	[ $union, qr/^SELECT worker_partial_agg[(].*bitmap_or_agg/, 'unite their chunks' ])
{
	my ($example, $pattern, $job) = @$_;
	my ($query, $workers) = worker_query($example);

	like($query, $pattern, "the workers $job");
	is($workers, 2, 'both of them');
}
is($node->safe_psql('postgres', $union), '{1..30000000}', 'the united chunks are the whole set');

create_samples($node);
$node->safe_psql('postgres', <<~'SQL');
	CREATE TABLE spread (LIKE samples);
	SELECT create_distributed_table('spread', 'part');
	INSERT INTO spread TABLE samples
	SQL

for my $call (aggregate_calls($node))
{
	my ($query) = worker_query("SELECT $call->{sql} FROM spread");

	like($query, qr/worker_partial_agg[(]'public[.]$call->{name}\(/,
		"$call->{sql} runs on the workers");
	check_aggregate($node, $call, 'spread', $_) for undef, 'half', 'part';

	# With no rows, no worker has a state to tell the coordinator of a strict formula.
	next if $call->{arguments}[-1] eq 'true';

	my @over_no_rows =
	  map { $node->safe_psql('postgres', "SELECT $call->{sql} FROM $_ WHERE half = 2") }
	  qw(spread samples);
	is($over_no_rows[0], $over_no_rows[1], "$call->{sql} over no rows");
}

like(
	sql_error($node, q{SELECT bitmap_match_agg(tag_text, any_bitmap, '0 & !9', true) FROM spread}),
	qr/22023: tag "9" of the formula has no row/,
	'a strict formula names a tag that no shard has');

is($node->safe_psql('postgres', <<~'SQL'), "users\n1\n\n1|2|1", 'a dictionary can become a reference table');
	SELECT bitmap_dictionary('users');
	SELECT bitmap_intern('users', 'ann');
	SELECT create_reference_table('users');
	SELECT bitmap_intern('users', 'ann'), bitmap_intern('users', 'bo'), bitmap_lookup('users', 'ann')
	SQL

$node->safe_psql('postgres', <<~'SQL');
	CREATE TABLE local_items AS
	SELECT id, id % 7 AS kind, 'brand ' || id % 23 AS brand, id * 37 % 1000 AS price
	FROM generate_series(1, 120000) AS id;
	CREATE TABLE items (LIKE local_items);
	SELECT create_distributed_table('items', 'id');
	INSERT INTO items TABLE local_items;
	CREATE INDEX ON items USING bitmap (kind, brand, price);
	VACUUM ANALYZE items
	SQL

for my $change (undef, 'UPDATE %s SET price = price + 1, kind = 1 WHERE id < 3000',
	'DELETE FROM %s WHERE id > 118000')
{
	$node->safe_psql('postgres', sprintf $change, $_) for $change ? qw(items local_items) : ();
	for my $query ('SELECT count(*) FROM %s WHERE kind = 1 AND price < 500',
		'SELECT brand, count(*), sum(price), avg(price), max(kind) FROM %s WHERE kind <> 2 GROUP BY 1 ORDER BY 1')
	{
		my ($spread, $local) = map { sprintf $query, $_ } qw(items local_items);
		my $plan = $node->safe_psql('postgres', "SET citus.explain_all_tasks = on; EXPLAIN $spread");

		is(scalar(() = $plan =~ /BitmapAggregate/g), 6, "every shard answers from its index: $spread");
		is($node->safe_psql('postgres', $spread), $node->safe_psql('postgres', $local), 'the totals are right');
	}
}

# The benchmark's tables are first asked as they are, with no index of ours.
$node->safe_psql('postgres', "\\set scale 0.05\n" . slurp_file('bench/data/star/data.sql'));

my %star = slurp_file('bench/data/star/queries.sql') =~ /^-- (\N+)\n(.*?);$/msg;

# At this scale, hardly anyone is in the two cities that some queries ask for.
$node->safe_psql('postgres', <<~'SQL');
	UPDATE supplier SET (s_city, s_nation, s_region) = ('UNITED KI1', 'UNITED KINGDOM', 'EUROPE') WHERE s_suppkey % 10 = 0;
	UPDATE customer SET (c_city, c_nation, c_region) = ('UNITED KI5', 'UNITED KINGDOM', 'EUROPE') WHERE c_custkey % 20 = 0;
	CREATE TABLE single AS TABLE lineorder
	SQL

sub star_answers
{
	my ($table) = @_;

	return { map { $_ => $node->safe_psql('postgres', $star{$_} =~ s/\blineorder\b/$table/r) } keys %star };
}

my $star_change = <<~'SQL';
	UPDATE %1$s SET lo_discount = 5, lo_revenue = lo_revenue + 1 WHERE lo_orderkey < 1500;
	DELETE FROM %1$s WHERE lo_orderkey > 74000
	SQL
my $fresh = star_answers('single');

$node->safe_psql('postgres', sprintf $star_change, 'single');

my $changed = star_answers('single');

is(scalar(grep { /\d/ } values %$fresh), 13, 'each query of the star finds rows');
$node->safe_psql('postgres', <<~'SQL' . slurp_file('bench/data/star/indexes.sql') . 'ANALYZE');
	SELECT create_reference_table(name) FROM unnest('{customer,supplier,part,dates}'::regclass[]) AS name;
	SELECT create_distributed_table('lineorder', 'lo_orderkey');
	SQL

for my $name (sort keys %star)
{
	my $plan = $node->safe_psql('postgres', "SET citus.explain_all_tasks = on; EXPLAIN $star{$name}");
	my (undef, @tasks) = split /->  Task\n/, $plan;
	my $own_index = qr/\(BitmapSegments\) on lineorder_(\d+) .*\n *Index: \w+_\1$/m;

	is(scalar(grep { /$own_index/ && /Steps: Join by/ } @tasks), 6, "$name: every shard joins in its own index")
	  or diag $plan;

	# These select many rows. A few may well be left to the server's nodes.
	next unless $name =~ /^[134][.]1/;
	is(scalar(grep { /\(BitmapAggregate\)/ } @tasks), 6, 'and groups there')
	  or diag $plan;
}
is_deeply(star_answers('lineorder'), $fresh, "the shards give the single table's answers");
$node->safe_psql('postgres', sprintf $star_change, 'lineorder');
is_deeply(star_answers('lineorder'), $changed, 'and do after updates and deletes');

done_testing();
