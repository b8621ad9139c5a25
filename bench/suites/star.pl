# The Star Schema Benchmark, with our index beside the B-trees and alone.
use v5.28;
use warnings;
use experimental 'signatures';

use Bench::Index::Database;
use Bench::Index::DuckDB qw(copy_once_to_duckdb duckdb_missing);
use Bench::Index::Race qw(never_a_trap our_indexes postgres_sides);
use Bench::Index::Setup qw(once);
use Bench::Suite qw(:all);

my $database = Bench::Index::Database->new('star', scale => option('scale'));
my @queries = $database->queries;
my $fact_indexes = q{indrelid = 'lineorder'::regclass};
my $btrees = "$fact_indexes AND NOT " . our_indexes();
my @postgres = postgres_sides('PostgreSQL');
my $duckdb = { name => 'DuckDB', duckdb => 1 };

# PostgreSQL's best always has the B-trees. The plan that we must keep up with has them only if we do.
my @setups = (
	{ id => 'btrees', title => 'beside the B-trees', ours => { name => 'ours' }, own => $postgres[0] },
	{   id => 'alone', title => 'alone', ours => { name => 'ours alone', hide => $btrees },
		own => { name => 'PostgreSQL, no B-trees', family => 'no B-trees', hide => $fact_indexes }
	});

my $check = once(sub () {
	$database->require_index(our_indexes(), 'indexes');
	$database->require_index($btrees, 'btrees');
});
my $copy = once(sub () {
	copy_once_to_duckdb($database->open_session, $_) for qw(customer supplier part dates lineorder);
});

suite 'The Star Schema Benchmark', only_if_named => 1, database => $database, slow_runs => 3,
  names => { plain => 'PostgreSQL', floor => 'own plan', base => 'DuckDB' };

for my $query (@queries)
{
	my $race = Bench::Index::Race->new($database, $query->{sql});
	my $prepare = sub () { $check->(); $copy->() if $race->has($duckdb) };

	for my $setup (@setups)
	{
		my @ours = (ours => [ $setup->{ours} ]);

		row "q$query->{id}.$setup->{id}.postgres" => $query->{title}, setup => $prepare,
		  target => never_a_trap(), $race->fields(@ours, plain => \@postgres, floor => [ $setup->{own} ]);
		row "q$query->{id}.$setup->{id}.duckdb" => $query->{title}, setup => $prepare, skip => duckdb_missing(),
		  target => faster(1, 'base'), $race->fields(@ours, base => [$duckdb]);
	}
}

for my $setup (@setups)
{
	mean "Against DuckDB, $setup->{title}", 3, map { "q$_->{id}.$setup->{id}.duckdb" } @queries;
	mean "Against PostgreSQL, $setup->{title}", 6, map { "q$_->{id}.$setup->{id}.postgres" } @queries;
}
