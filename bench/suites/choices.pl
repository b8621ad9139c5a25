# The planner's worst choices among generated queries, for our nodes and against them.
use v5.28;
use warnings;
use experimental 'signatures';

use List::Util qw(reduce uniq);

use Bench::Index::Database;
use Bench::Index::Generator qw(generate);
use Bench::Index::Query qw(sequential_settings);
use Bench::Index::Race;
use Bench::Suite qw(:all);

my $database = Bench::Index::Database->new('choices', rows => int(200_000 * option('scale')));
my @tables = qw(small narrow wide btrees partitioned churned);
my ($queries_per_table, $runs, $slack) = (36, 3, 0.2);

# A plan that is far slower than the chosen one says nothing about the choice, but is of use in fitting.
my %other = (family => 'all', cut_off => option('costs') ? 20 : 3);
my @sides = (
	{ name => 'chosen', family => 'all' },
	{ name => 'off', %other, set => { 'bitmap.enable_index_aggregate' => 'off' } },
	{ name => 'forced', %other, set => { enable_seqscan => 'off', sequential_settings() } });

suite "The planner's worst choices", only_if_named => 1, database => $database,
  names => { ours => 'chosen', plain => 'other plan' };

my $write_costs = sub ($table, $race) {
	my @fields = map {
		my $plan = $database->run_as($_, sub ($db) { scalar $db->selectrow_array("EXPLAIN $race->{sql}") });
		($plan =~ /cost=[\d.]+\.\.([\d.]+)/, $race->time_of($_) // '', join ',', uniq $race->nodes_of($_));
	} @sides;
	state $lines = 0;

	open my $file, $lines ? '>>' : '>', option('costs') or die 'cannot write ' . option('costs') . ": $!\n";
	say {$file} join "\t", 'table', (map { ("$_->{name}_cost", "$_->{name}_ms", "$_->{name}_nodes") } @sides), 'query'
	  unless $lines++;
	say {$file} join "\t", $table, @fields, $race->{sql};
	close $file or die 'cannot write ' . option('costs') . ": $!\n";
};

my %races;
my $races_on = sub ($number) {
	my $table = $tables[$number];

	$races{$table} //= [
		map { Bench::Index::Race->new($database, $_, $runs)->enter(@sides) }
		  generate($table, $queries_per_table, option('seed') * @tables + $number + 1) ];

	my @errors;
	state %written;
	for my $race ($races{$table}->@*)
	{
		if (!eval { $race->time_of($sides[0]) })
		{
			push @errors, ($@ =~ s/\n//r) . ", in $race->{sql}";
			next;
		}
		$write_costs->($table, $race) if option('costs') && !$written{$race}++;
	}
	die join('; ', @errors) . "\n" if @errors;
	return $races{$table}->@*;
};

my ($chosen, $off, $forced) = @sides;
my @directions = (
	{   id => 'taken', title => 'our nodes chosen, against none', other => $off, factor => 1.2,
		applies => sub ($race) { $race->nodes_of($chosen) }
	},
	{   id => 'missed', title => 'our nodes not chosen, against forced', other => $forced, factor => 2,
		applies => sub ($race) { !$race->nodes_of($chosen) && $race->nodes_of($forced) }
	});

for my $scope ((map { [ $tables[$_], $_ ] } keys @tables), [ 'worst', keys @tables ])
{
	my ($name, @numbers) = @$scope;

	for my $direction (@directions)
	{
		my ($other, $factor) = $direction->@{qw(other factor)};
		my $loss = sub ($race) {
			my $time = $race->time_of($other);
			return $time ? ($race->time_of($chosen) - $slack) / $time : 0;
		};
		my $worst = sub () {
			my @races = grep { $direction->{applies}->($_) } map { $races_on->($_) } @numbers;
			my $race = reduce { $loss->($b) > $loss->($a) ? $b : $a } grep { $_->time_of($other) } @races;

			skip(@races ? 'every other plan was cut off' : 'no query was planned so') unless $race;
			return ($race, (grep { $loss->($_) > $factor } @races) . ' of ' . @races . " miss; the worst is $race->{sql}");
		};

		row "$name.$direction->{id}" => $direction->{title}, measure => 'value', unit => 'ms',
		  target => within($factor, 'plain', $slack),
		  ours => sub () { my ($race, $note) = $worst->(); ($race->time_of($chosen), undef, $note) },
		  plain => sub () { ($worst->())[0]->time_of($other) };
	}
}
