# What an aggregate gains from one worker beside the leader. It needs two idle cores.
use v5.28;
use warnings;
use experimental 'signatures';

use Bench::Measure;
use Bench::Suite qw(:all);

suite 'Speed-up with one worker; the floor is that of sum';

# The planner cannot see the work in a few rows of large sets, so its thresholds are taken away.
sub with_workers ($count)
{
	return {
		set => {
			max_parallel_workers_per_gather => $count,
			min_parallel_table_scan_size => 0,
			parallel_setup_cost => 0,
			parallel_tuple_cost => 0
		}
	};
}

sub require_partial_aggregate ($query)
{
	my $plan = Bench::Measure::open_session(with_workers(1), 'ours')->selectcol_arrayref("EXPLAIN $query");

	"@$plan" =~ /Partial \w*Aggregate/ or die "the plan does not aggregate in parallel\n";
	return;
}

# A contender whose figure is the query's time alone over its time with a worker.
sub speed_up ($query)
{
	return sub () {
		require_partial_aggregate($query);
		my ($alone, $helped) =
		  map { [ Bench::Measure::time_sampler(with_workers($_), 'ours', $query)->() ] } 0, 1;

		$alone->[1] eq $helped->[1] or die "the answer is $alone->[1] alone, $helped->[1] with a worker\n";
		return ($alone->[0] / $helped->[0], $alone->[1]);
	};
}

sub aggregate ($id, $title, $table, $query, $sum = undef)
{
	row "parallel-$id" => $title, needs => [$table], unit => 'times', ours => speed_up($query),
	  $sum ? (floor => speed_up($sum), target => at_least(0.8, 'floor')) : ();
	return;
}

aggregate 1 => 'bitmap_agg over 10M rows', 'ev',
  'SELECT cardinality(bitmap_agg(uid)) FROM ev',
  'SELECT sum(uid) FROM ev';

aggregate 'bf_agg-sized' => 'bf_agg(url, 1e7, 0.01) over 10M URLs', 'urls',
  'SELECT pg_column_size(bf_agg(url, 1e7, 0.01)) FROM urls',
  'SELECT sum(hashtextextended(url, 0)) FROM urls';

aggregate 2 => 'bitmap_agg by tag', 'ev',
  'SELECT sum(cardinality(s)) FROM (SELECT bitmap_agg(uid) AS s FROM ev GROUP BY tag) t';

aggregate $_ => "$_ over 1M small sets", 'posts', "SELECT cardinality($_(tags)) FROM posts"
  for qw(bitmap_or_agg bitmap_xor_agg bitmap_and_agg);

aggregate bitmap_match_agg => 'bitmap_match_agg over 1M small sets', 'posts',
  q{SELECT cardinality(bitmap_match_agg(id % 3, tags, '0 & (1 | 2)')) FROM posts};

aggregate $_ => "$_(url) over 10M URLs", 'urls', "SELECT pg_column_size($_(url)) FROM urls"
  for qw(bf_agg cf_agg);

aggregate bsi_agg => 'bsi_agg over 5M rows', 'users',
  'SELECT pg_column_size(bsi_agg(id, score)) FROM users';

aggregate bsi_count_agg => 'bsi_count_agg over 1M small sets', 'posts',
  'SELECT pg_column_size(bsi_count_agg(tags)) FROM posts';
