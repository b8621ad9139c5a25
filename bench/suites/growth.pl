# How time grows with the size of the set, of the input and of the number of groups.
use v5.28;
use warnings;

use Bench::Suite qw(:all);

suite 'Growth: ours on the large input, the base on the small one';

data tenth_and_tenfold => needs => ['big1'], ours => <<~'SQL';
	CREATE TABLE tenth AS SELECT ids & int8range(0, 10000000) AS ids FROM big1;
	CREATE TABLE tenfold AS
	SELECT bitmap_or_agg(bitmap_shift(ids, n * 100000000)) AS ids FROM big1, generate_series(0, 9) AS n
	SQL

row 'growth-4' => '100 probes, 125 MB against 1.25 MB', needs => ['tenth_and_tenfold'],
  repeat => 100, target => within(3, 'base'),
  ours => 'SELECT ids @> turn * 9999830 FROM tenfold',
  base => 'SELECT ids @> turn * 99998 FROM tenth';

row 'growth-5' => '100 counts, 125 MB against 1.25 MB', needs => ['tenth_and_tenfold'],
  repeat => 100, target => within(3, 'base'),
  ours => 'SELECT cardinality(ids) FROM tenfold',
  base => 'SELECT cardinality(ids) FROM tenth';

row 'growth-6' => '10 pages, 125 MB against 1.25 MB', needs => ['tenth_and_tenfold'],
  repeat => 10, target => within(3, 'base'),
  ours => 'SELECT bitmap_slice(ids, 47500000 + 20 * turn, 20)::integer[] FROM tenfold',
  base => 'SELECT bitmap_slice(ids, 475000 + 20 * turn, 20)::integer[] FROM tenth';

my @builds = (
	[ 1, 'ev', 'build', 'SELECT cardinality(bitmap_agg(uid)) FROM %s' ],
	[   2, 'ev', 'build by tag',
		'SELECT sum(cardinality(s)) FROM (SELECT bitmap_agg(uid) AS s FROM %s GROUP BY tag) t' ],
	[ 3, 'snow', 'build from snowflake ids', 'SELECT cardinality(bitmap_agg(id)) FROM %s' ]);
my %order_by = (random => '', ascending => 'ORDER BY 1', descending => 'ORDER BY 1 DESC');

for my $order (qw(random ascending descending))
{
	my %whole;

	for ([ ev => 1_000_000 ], [ snow => 100_000 ])
	{
		my ($source, $tenth) = @$_;
		my $sql = "CREATE TABLE ${source}_${order}_tenth AS
		           SELECT * FROM (TABLE $source LIMIT $tenth) t $order_by{$order};";

		$whole{$source} = $order eq 'random' ? $source : "${source}_$order";
		$sql .= "CREATE TABLE $whole{$source} AS TABLE $source $order_by{$order}"
		  if $order ne 'random';
		data "${source}_$order" => needs => [$source], plain => $sql;
	}
	for (@builds)
	{
		my ($id, $source, $title, $query) = @$_;
		row "growth-$id.$order" => "$title, ten times the rows",
		  needs => ["${source}_$order"], target => within(12, 'base'),
		  ours => sprintf($query, $whole{$source}),
		  base => sprintf($query, "${source}_${order}_tenth");
	}
}

data crowd => needs => ['ev'],
  plain => 'CREATE TABLE crowd AS SELECT uid, (draw(uid, 13) % 500000)::integer AS team
            FROM ev LIMIT 5000000';

my %by_team = (
	needs => ['crowd'],
	ours => 'SELECT sum(cardinality(s)) FROM (SELECT bitmap_agg(uid) AS s FROM crowd GROUP BY team) t',
	floor => 'SELECT sum(s) FROM (SELECT count(uid) AS s FROM crowd GROUP BY team) t');

row 'growth-groups.time' => '5M rows in 500,000 groups', %by_team, target => within(2, 'floor');

# 64 bytes a group and 16 an id.
row 'growth-groups.memory' => '5M rows in 500,000 groups', %by_team, measure => 'memory',
  target => at_most((64 * 500_000 + 16 * 5_000_000) / 1e6, 'floor');
