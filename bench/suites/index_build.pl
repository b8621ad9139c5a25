# A build with one worker against one without, and the index that each makes.
use v5.28;
use warnings;
use experimental 'signatures';

use Bench::Index::Query qw(by_index);
use Bench::Index::Setup qw(build_time index_size run_sql);
use Bench::Index::Tables qw(kinds queries query_on row_count table_of);
use Bench::Suite qw(:all);

suite 'A parallel build on ' . int(row_count() / 2) . ' rows', only_if_named => 1,
  names => { base => 'one process' };

my %workers_of = (ours => 1, fresh => 0);
my %built;

# The default is the least that allows a worker, which halves the memory for a segment.
my sub build ($table, $owner)
{
	my $memory = (option('set') // {})->{maintenance_work_mem} // '64MB';

	run_sql("SET maintenance_work_mem = '$memory'");
	my $seconds = build_time($table, $owner, $workers_of{$owner});
	run_sql('RESET maintenance_work_mem');
	$built{ $table->{name} }{$owner} = 1;
	return $seconds;
}

my sub build_both ($table)
{
	build($table, $_) for grep { !$built{ $table->{name} }{$_} } sort keys %workers_of;
	return;
}

for my $table (map { table_of($_, 'half') } kinds())
{
	my @common = (needs => [ $table->{name} ], measure => 'value');

	row "worker.build.$table->{kind}" => "CREATE INDEX on $table->{kind}", @common,
	  unit => 's', target => faster(1.6, 'base'),
	  ours => sub () { build($table, 'ours') },
	  base => sub () { build($table, 'fresh') };

	row "worker.bytes.$table->{kind}" => 'its size', @common, unit => 'MB', target => within(1.05, 'base'),
	  setup => sub () { build_both($table) },
	  ours => sub () { index_size($table, 'ours') },
	  base => sub () { index_size($table, 'fresh') };
}

for my $query (queries())
{
	my $table = table_of($query->{kind}, 'half');
	my $sql = query_on($query, $table);

	row "worker.$query->{id}" => $query->{title}, needs => [ $table->{name} ],
	  setup => sub () { build_both($table) }, target => within(1.1, 'base'),
	  ours => by_index($table, $sql),
	  base => by_index($table, $sql, 'fresh');
}
