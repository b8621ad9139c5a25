# Millions of groups and of distinct values, with ample and with little memory.
use v5.28;
use warnings;
use experimental 'signatures';

use Bench::Index::Database;
use Bench::Index::DuckDB qw(copy_once_to_duckdb duckdb_missing);
use Bench::Index::Race qw(gains_by_worker never_a_trap our_indexes postgres_sides);
use Bench::Index::Setup qw(once);
use Bench::Suite qw(:all);

my $database = Bench::Index::Database->new('weblog', rows => int(5_000_000 * option('scale')));
my @queries = $database->queries;
my @memories = qw(64MB 4MB);
my %ours = map { ($_ => [ { name => "ours at $_", set => { work_mem => $_ } } ]) } @memories;
my %postgres = map { ($_ => [ postgres_sides("PostgreSQL at $_", work_mem => $_) ]) } @memories;
my $helped = { name => 'ours with a worker', set => { work_mem => '64MB', max_parallel_workers_per_gather => 1 } };
my $duckdb = { name => 'DuckDB', duckdb => 1 };
my $check = once(sub () { $database->require_index(our_indexes(), 'indexes') });
my $copy = once(sub () { copy_once_to_duckdb($database->open_session, 'views') });

suite 'A web log', only_if_named => 1, database => $database, slow_runs => 3,
  names => { plain => 'PostgreSQL', floor => 'own plan', base => 'other' };

for my $query (@queries)
{
	my ($id, $title) = $query->@{qw(id title)};
	my $race = Bench::Index::Race->new($database, $query->{sql});
	my @setup = (setup => sub () { $check->(); $copy->() if $race->has($duckdb) });

	row "$id.duckdb" => "$title: against DuckDB", @setup, skip => duckdb_missing(),
	  target => faster(1, 'base'), $race->fields(ours => $ours{'64MB'}, base => [$duckdb]);
	row "$id.spill" => "$title: 4MB against 64MB", @setup,
	  target => within(3, 'base'), $race->fields(ours => $ours{'4MB'}, base => $ours{'64MB'});
	row "worker.$id" => "$title: with a worker against alone", @setup,
	  target => gains_by_worker(), $race->fields(ours => [$helped], base => $ours{'64MB'});
	row "$id.$_" => "$title: at $_", @setup, target => never_a_trap(),
	  $race->fields(ours => $ours{$_}, plain => $postgres{$_}, floor => [ $postgres{$_}[0] ])
	  for @memories;
}

mean 'Against DuckDB', 1.5, map { "$_->{id}.duckdb" } @queries;
for my $memory (@memories)
{
	mean "Against PostgreSQL at $memory", 1, map { "$_->{id}.$memory" } @queries;
}
