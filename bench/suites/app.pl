# An application's queries, as written, with and without the index.
use v5.28;
use warnings;
use experimental 'signatures';

use Bench::Index::Database;
use Bench::Index::Race qw(gains_by_worker never_a_trap our_indexes postgres_sides);
use Bench::Suite qw(:all);

my $rows = int(4_000_000 * option('scale'));
my $database = Bench::Index::Database->new('app', rows => $rows);
my @queries = $database->queries;
my $ours = { name => 'ours' };
my $helped = { name => 'ours with a worker', set => { max_parallel_workers_per_gather => 1 } };
my @postgres = postgres_sides('PostgreSQL');

suite "An application's queries", only_if_named => 1, database => $database, slow_runs => 3,
  names => { plain => 'PostgreSQL', floor => 'own plan', base => 'alone' };

for my $query (@queries)
{
	my $race = Bench::Index::Race->new($database, $query->{sql});
	my @setup = (setup => sub () { $database->require_index(our_indexes(), 'indexes') });

	row $query->@{qw(id title)}, @setup, target => never_a_trap(),
	  $race->fields(ours => [$ours], plain => \@postgres, floor => [ $postgres[0] ]);
	row "worker.$query->{id}" => "$query->{title}: with a worker against alone", @setup,
	  target => gains_by_worker(), $race->fields(ours => [$helped], base => [$ours]);
}

mean 'Geometric mean of all', 15, map { $_->{id} } @queries;
tally 'Queries that gain 5x', 55, 5, map { $_->{id} } @queries;
mean 'Expressions', 25, qw(s03 s23 e02 e03 e05 e13 e15 e17 e23);
mean 'Many groups', 6, qw(e06 e07 e08 e10 e18 e19 e20 e29);
mean 'Lookups', 30, qw(s09 s10 s11 s12 e11 e12);
mean 'Tags', 15, qw(t01 t02 t03 t05);
mean 'Pages', 12, qw(s28 s29 s30);
mean 'Text and jsonb', 50, qw(s13 s14 s15 s16 s17 s18);
