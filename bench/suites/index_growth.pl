# The index on its tables against the same on a tenth of the rows, and the memory that it takes.
use v5.28;
use warnings;
use experimental 'signatures';

use List::Util qw(max);

use Bench::Index::Query qw(begin_as own_plan);
use Bench::Index::Setup qw(add_indexes index_definitions index_size milliseconds run_sql);
use Bench::Index::Tables qw(kinds queries query_on row_count table_of);
use Bench::Measure;
use Bench::Suite qw(:all);

suite 'The index on ' . row_count() . ' rows against a tenth of them',
  only_if_named => 1, names => { base => 'a tenth' };

my $megabyte = 2**20 / 1e6;

# A bit for each row and 32 MB may be used beyond the setting.
my sub memory_limit ($setting)
{
	return at_most(int(($setting + 32) * $megabyte + row_count() / 8e6));
}

my sub new_session ()
{
	my %settings = (maintenance_work_mem => '64MB', max_parallel_maintenance_workers => 0);

	return Bench::Measure::open_session({ set => \%settings }, 'ours');
}

# Builds an index with the default maintenance_work_mem, once and in one process, and drops it.
my sub build ($table)
{
	state %builds;

	return $builds{ $table->{name} } //= do {
		my ($name, $statement) = (index_definitions($table, 'fresh'))[0]->@*;
		my ($db, $memory) = new_session();

		run_sql("DROP INDEX IF EXISTS $name");
		my $time = milliseconds(sub () { ($memory) = Bench::Measure::watch_memory([ $db, $statement ]) });
		my $size = index_size($table, 'fresh');
		run_sql("DROP INDEX $name");
		+{ seconds => $time / 1000, memory => $memory, size => $size };
	};
}

my sub query_memory ($table, $sql)
{
	my $db = begin_as(new_session(), $table, 'ours');
	my ($memory) = Bench::Measure::watch_memory([ $db, "EXPLAIN (ANALYZE, TIMING OFF) $sql" ]);

	$db->rollback;
	return $memory;
}

for my $kind (kinds())
{
	my ($whole, $tenth) = (table_of($kind), table_of($kind, 'tenth'));

	row "tenfold.build.$kind" => "CREATE INDEX on $kind", needs => [ $whole->{name}, $tenth->{name} ],
	  measure => 'value', unit => 's', target => within(12, 'base'),
	  ours => sub () { build($whole)->{seconds} },
	  base => sub () { build($tenth)->{seconds} };

	row "tenfold.size.$kind" => 'its size', needs => [ $whole->{name}, $tenth->{name} ],
	  measure => 'value', unit => 'MB', target => within(12, 'base'),
	  ours => sub () { build($whole)->{size} },
	  base => sub () { build($tenth)->{size} };

	my @memory = (needs => [ $whole->{name} ], measure => 'value', unit => 'MB');
	my @queries = map { query_on($_, $whole) } grep { $_->{kind} eq $kind } queries();

	row "tenfold.build-memory.$kind" => 'its memory, with 64 MB allowed', @memory,
	  target => memory_limit(64),
	  ours => sub () { build($whole)->{memory} };

	row "tenfold.query-memory.$kind" => "the most memory of a query on $kind, with 4 MB allowed", @memory,
	  setup => sub () { add_indexes($whole, 'ours') }, target => memory_limit(4),
	  ours => sub () { max map { query_memory($whole, $_) } @queries };
}

for my $query (queries())
{
	my ($whole, $tenth) = (table_of($query->{kind}), table_of($query->{kind}, 'tenth'));

	row "tenfold.$query->{id}" => $query->{title}, needs => [ $whole->{name}, $tenth->{name} ],
	  setup => sub () { add_indexes($_, 'ours') for $whole, $tenth }, target => within(12, 'base'),
	  ours => own_plan($whole, query_on($query, $whole)),
	  base => own_plan($tenth, query_on($query, $tenth));
}
