# Rows for jobs too large to repeat: each recipe runs once, and its rows report on that run.
#
# A recipe starts from its schema in docs/cookbook.md, in a database schema that is emptied first.
package Bench::Recipe;

use v5.28;
use warnings;
use experimental 'signatures';

use Exporter qw(import);
use List::Util qw(max pairs);
use Math::BigInt;
use Time::HiRes qw(time);

use Bench::Data;
use Bench::Measure;
use Bench::Suite qw(checkout option row);

use lib checkout() . '/test/t/lib';
use Cookbook qw(recipe_block);

our @EXPORT_OK =
  qw(recipe schema_of session sql step record check scaled scatter unscatter cohort_ids);
our %EXPORT_TAGS = (all => \@EXPORT_OK);

# A prime that divides no range, and whose product with two billion fits a bigint.
my $multiplier = 1_234_567_891;

my %figures;

sub session ()
{
	my $db = Bench::Data::connect_as('ours');

	$db->do(q{SET search_path = cookbook, ours, public; LOAD 'bitmap'});
	return $db;
}

# Runs statements unmeasured, and returns the last one's first row.
sub sql ($statements)
{
	my $db = session();
	my $statement = $db->prepare($statements);

	$statement->execute;
	return $statement->{NUM_OF_FIELDS} ? join ',', $statement->fetchrow_array : '';
}

# Only psql knows \gset.
sub schema_of ($heading)
{
	return recipe_block($heading, 'sql') =~ s/ \\gset$/;/mgr;
}

sub record ($name, %values)
{
	$figures{$name}{$_} = $values{$_} for keys %values;
	return;
}

# As sql, but adds the time to the row NAME, and raises the row NAME-memory to the peak. Several
# scripts run side by side.
sub step ($name, @scripts)
{
	my @queries = map { [ session(), $_ ] } @scripts;
	my $start = time;
	my ($memory, $answer) = Bench::Measure::watch_memory(@queries);

	$figures{$name}{ours} += time - $start;
	record("$name-memory", ours => max($memory, $figures{"$name-memory"}{ours} // 0));
	return $answer;
}

sub check ($what, $got, $expected)
{
	die "$what: got " . substr($got, 0, 80) . ', expected ' . substr($expected, 0, 80) . "\n"
	  if $got ne $expected;
	return;
}

# recipe ID, RUN, NAME => [TITLE, UNIT, TARGET]...: defines the rows ID.NAME. RUN fills them in,
# with step and record.
sub recipe ($id, $run, @rows)
{
	my $outcome;
	my $run_once = sub () {
		%figures = ();
		sql('DROP SCHEMA IF EXISTS cookbook CASCADE; CREATE SCHEMA cookbook');
		return eval { $run->(); +{ figures => {%figures} } } // { error => $@ };
	};

	for my $pair (pairs @rows)
	{
		my ($name, $title, $unit, $target) = ($pair->key, $pair->value->@*);
		my %contenders;

		for my $contender ('ours', ($target // {})->{against} // ())
		{
			$contenders{$contender} = sub () {
				$outcome //= $run_once->();
				die $outcome->{error} if $outcome->{error};
				return $outcome->{figures}{$name}{$contender};
			};
		}
		row "$id.$name" => $title, measure => 'value', unit => $unit, target => $target, %contenders;
	}
	return;
}

sub scaled ($count)
{
	return int($count * option('scale') + 0.5);
}

# SQL for a permutation of 0 .. RANGE - 1 that sends neighbours far apart, and for its inverse.
sub scatter ($number, $range)
{
	return "(($number) * ${multiplier}::bigint % $range)";
}

sub unscatter ($id, $range)
{
	my $inverse = Math::BigInt->new($multiplier)->bmodinv($range);

	return "(($id) * ${inverse}::bigint % $range)";
}

# A query for the ids of some cohorts. Cohort c is SIZE consecutive numbers from c * SIZE, scattered.
sub cohort_ids ($cohorts, $size, $range)
{
	return 'SELECT ' . scatter("generate_series(c * $size, (c + 1) * $size - 1)", $range)
	  . " AS id FROM unnest('{" . join(',', @$cohorts) . "}'::bigint[]) AS c";
}

1;
