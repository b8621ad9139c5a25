# Finding a table's rows by a stored set of ids, whose size the planner cannot know.
use v5.28;
use warnings;

use Bench::Suite qw(:all);

suite 'Rows by id, against the better of a join on unnest and a sequential scan';

my $totals = 'SELECT count(*), sum(score) FROM users';

# The last set is 80 shifted copies of 3.5M draws from 5M, which leave 2.5M distinct ids.
for ([ 10, 10, 1 ], [ '1k', 1000, 1 ], [ '10k', 10_000, 1 ], [ '100k', 100_000, 1 ],
	[ '1M', 1_120_000, 1 ], [ '200M', 3_500_000, 80 ])
{
	my ($size, $draws, $copies) = @$_;
	my $table = lc "wanted_$size";

	data $table => ours => <<~"SQL";
		CREATE TABLE $table AS
		SELECT bitmap_or_agg(bitmap_shift(ids, 5000000 * copy)) AS ids
		FROM (SELECT bitmap_agg(1 + draw(n, 14) % 5000000) AS ids
		      FROM (SELECT generate_series(1, $draws) AS n) AS series) AS first,
		     generate_series(0, $copies - 1) AS copy
		SQL

	# Adding 0 hides the index. A join on 200M ids is sure to lose, and takes minutes.
	my $scan = "$totals WHERE id + 0 <@ (SELECT ids FROM $table)";
	my $join = "$totals JOIN (SELECT unnest(ids) AS id FROM $table) AS wanted USING (id)";

	row "lookup-$size" => "5M rows, $size ids", needs => [ 'users', $table ],
	  target => within(2, 'plain'),
	  ours => "$totals WHERE id <@ (SELECT ids FROM $table)",
	  plain => $copies == 1 ? [ $join, $scan ] : $scan;
}
