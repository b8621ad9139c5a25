# The memory that building a set takes: three times the largest set on the way, plus 16 MB.
use v5.28;
use warnings;

use Bench::Suite qw(:all);

suite 'Peak private memory of a fresh backend';

# Each case has the size of its largest set in MB: a bit for each id of the range, or 8 bytes an id.
for (
	[ 'random', '10M rows of ids below 1e8', 'ev', 'uid', 'rb', 12.5 ],
	[ 'repeats', '10M rows of 1,000 ids', 'ev', 'tag', 'rb', 0 ],
	[ 'wide-repeats', '10M rows of 1,000 wide ids', 'ev', 'tag::bigint << 40', 'rb64', 0 ],
	[ 'snow', '1M snowflake ids', 'snow', 'id', 'rb64', 8 ])
{
	my ($name, $title, $table, $id, $rb, $largest) = @$_;

	row "memory-$name" => $title, needs => [$table], measure => 'memory',
	  target => at_most(3 * $largest + 16),
	  ours => "SELECT cardinality(bitmap_agg($id)) FROM $table",
	  peer => "SELECT ${rb}_cardinality(${rb}_build_agg($id)) FROM $table",
	  floor => "SELECT count($id) FROM $table";
}
