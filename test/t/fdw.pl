# Over postgres_fdw and three data servers, aggregates run remotely and combine locally.
use strict;
use warnings;

use BitmapTest qw(start_node extension_is_available);
use ClusterTest qw(check_examples create_samples aggregate_calls check_aggregate);
use Test::More;

plan skip_all => 'postgres_fdw is not installed' unless extension_is_available('postgres_fdw');

my $node = start_node('front');
my %remotes = map { $_ => start_node("data$_") } 1 .. 3;

# How many of the servers are sent one of our aggregates, with its grouping.
sub remote_aggregates
{
	my ($query) = @_;
	my $plan = $node->safe_psql('postgres', $query =~ s/^SELECT/EXPLAIN (VERBOSE) SELECT/mr);

	return scalar grep { /Remote SQL: SELECT .*public[.]\w+_agg[(].* GROUP BY/ } split /\n/, $plan;
}

check_examples($_, 'fdw-remote') for values %remotes;
my @queries = check_examples($node, 'fdw',
	map { ("host$_" => $remotes{$_}->host, "port$_" => $remotes{$_}->port) } keys %remotes);
is(remote_aggregates($_), 3, 'the example aggregates on all three servers') for @queries;

my $intersection = <<~'SQL';
	SET enable_partitionwise_aggregate = on;
	SELECT bitmap_or_agg(users)
	FROM (SELECT bitmap_and_agg(users) AS users FROM tag_users GROUP BY chunk HAVING count(*) = 2) AS chunks
	SQL
is(remote_aggregates($intersection), 3, 'an intersection by chunk runs remotely');
is($node->safe_psql('postgres', $intersection), '{1..10000000}', 'and drops the chunks that one set lacks');

create_samples($node);
$node->safe_psql('postgres', <<~'SQL');
	ALTER DATABASE postgres SET enable_partitionwise_aggregate = on;
	CREATE TABLE spread (LIKE samples) PARTITION BY RANGE (part)
	SQL
my $columns = $node->safe_psql('postgres', <<~'SQL');
	SELECT string_agg(attname || ' ' || atttypid::regtype, ', ')
	FROM pg_attribute WHERE attrelid = 'samples'::regclass AND attnum > 0
	SQL
for my $n (keys %remotes)
{
	$remotes{$n}->safe_psql('postgres', "CREATE TABLE spread_$n ($columns)");
	$node->safe_psql('postgres', <<~"SQL");
		CREATE FOREIGN TABLE spread_$n PARTITION OF spread FOR VALUES FROM (3 * $n - 3) TO (3 * $n)
		SERVER data$n OPTIONS (batch_size '100')
		SQL
}
$node->safe_psql('postgres', 'INSERT INTO spread TABLE samples; ANALYZE spread');

for my $call (aggregate_calls($node))
{
	# postgres_fdw keeps a call whose only collatable argument is a constant, here the formula.
	my $servers = $call->{arguments}[0] eq 'tag_bigint' ? 0 : 3;

	is(remote_aggregates("SELECT $call->{sql} FROM spread GROUP BY part"),
		$servers, "$call->{sql} is sent to $servers servers");
	check_aggregate($node, $call, 'spread', 'part');
}

for (
	[ 'bitmap_agg(id_bigint)', 'bitmap_or_agg' ],
	[ 'bitmap_or_agg(any_bitmap)', 'bitmap_or_agg' ],
	[ 'bsi_count_agg(id_integer)', 'bsi_sum_agg' ],
	[ 'bsi_agg(id_bigint, value_bigint)', 'bsi_sum_agg' ],
	[ 'bsi_sum_agg(any_bsi)', 'bsi_sum_agg' ],
	[ 'bf_agg(key_text, 10000)', 'bf_or_agg' ])
{
	my ($remote, $local) = @$_;
	my $rollup =
	  "SELECT $local(result) FROM (SELECT $remote AS result FROM spread GROUP BY part) AS parts";

	is(remote_aggregates($rollup), 3, "$remote runs remotely under $local");
	is( $node->safe_psql('postgres', "SELECT ($rollup)::text = ($remote)::text FROM samples"),
		't', 'and the two levels give the answer of one server');
}

done_testing();
