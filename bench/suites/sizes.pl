# Stored sizes. The peer's sets are optimized by hand, except where the title says otherwise.
use v5.28;
use warnings;

use Bench::RealData qw(collections real_table);
use Bench::Suite qw(:all);

suite 'Stored sizes';

for my $collection (collections())
{
	my $query = 'SELECT 8.0 * sum(pg_column_size(ids)) / sum(%1$s(ids)), sum(%1$s(ids)) FROM %2$s';

	row "size-real.$collection" => 'a real collection', needs => ["real.$collection"],
	  measure => 'value', unit => 'bits an id',
	  target => within($collection eq 'uscensus2000' ? 0.8 : 1.03, 'peer'),
	  ours => sprintf($query, 'cardinality', real_table($collection)),
	  peer => sprintf($query, 'rb_cardinality', real_table($collection));
}

row 'size-snow' => '1M snowflake ids', needs => ['snow'],
  measure => 'value', unit => 'bytes an id', target => at_most(8),
  ours => 'SELECT pg_column_size(bitmap_agg(id))::float8 / count(*) FROM snow',
  peer => 'SELECT pg_column_size(rb64_runoptimize(rb64_build_agg(id)))::float8 / count(*) FROM snow';

row 'size-posts' => 'up to 8 tags; the floor is integer[]', needs => ['posts'],
  measure => 'value', unit => 'bytes a row', target => at_most(24),
  ours => 'SELECT avg(pg_column_size(tags)) FROM posts',
  peer => 'SELECT avg(pg_column_size(tags)) FROM posts',
  floor => 'SELECT avg(pg_column_size(tags)) FROM post_arrays';

row 'size-run' => '1..1,000,000, as aggregated',
  measure => 'value', unit => 'bytes', target => at_most(299),
  ours => 'SELECT pg_column_size(bitmap_agg(n)) FROM generate_series(1, 1000000) AS n',
  peer => 'SELECT pg_column_size(rb_build_agg(n)) FROM generate_series(1, 1000000) AS n';
