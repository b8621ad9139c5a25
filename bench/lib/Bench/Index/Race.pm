# One query, timed on several sides in turn. It runs once, and any number of rows report on it.
#
# A side has a name, and either "duckdb" or the fields of Bench::Index::Database::run_as. Also:
#
#   family    of the sides of a family that have the same plan, only the first is timed
#   cut_off   its first run stops at this many times its family's best, and it then gets no figure
package Bench::Index::Race;

use v5.28;
use warnings;
use experimental 'signatures';

use Exporter qw(import);
use List::Util qw(any min pairs reduce);

use Bench::Index::DuckDB qw(in_duckdb);
use Bench::Index::Query qw(plan_of run_query run_within sequential_settings);
use Bench::Measure;
use Bench::Suite qw(faster option within);

our @EXPORT_OK = qw(gains_by_worker never_a_trap our_indexes postgres_sides);

# A condition on pg_index.
sub our_indexes ()
{
	return q{indexrelid IN (SELECT pg_class.oid FROM pg_class JOIN pg_am ON relam = pg_am.oid WHERE amname = 'bitmap')};
}

# PostgreSQL without our indexes, with these settings. Its own plan comes first.
sub postgres_sides ($family, %settings)
{
	my %common = (family => $family, hide => our_indexes());

	return (
		{ %common, name => "$family, its own plan", set => {%settings} },
		{ %common, name => "$family, sequential", set => { %settings, sequential_settings() }, cut_off => 3 },
		{ %common, name => "$family, random_page_cost = 1", set => { %settings, random_page_cost => 1 }, cut_off => 3 });
}

# The ratio is our gain on "plain", and the verdict is whether we keep up with "floor".
sub never_a_trap ()
{
	my $judge = sub ($figures) {
		my (undef, @verdict) = within(1.2, 'floor', 0.2)->{judge}->($figures);
		return (defined $figures->{plain} ? $figures->{plain} / $figures->{ours} : undef, @verdict);
	};
	return { against => 'floor', judge => $judge };
}

# With a worker beside the leader, against "base" without: a long query gains, and none loses.
sub gains_by_worker ()
{
	my $judge = sub ($figures) {
		my $target = $figures->{base} >= 50 ? faster(1.6, 'base') : within(1.2, 'base', 0.2);
		my (undef, @verdict) = $target->{judge}->($figures);
		return ($figures->{base} / $figures->{ours}, @verdict);
	};
	return { against => 'base', judge => $judge };
}

sub new ($class, $database, $sql, $runs = undef)
{
	return bless { database => $database, sql => $sql, runs => $runs, sides => [] }, $class;
}

sub has ($self, $side)
{
	return any { $_ == $side } $self->{sides}->@*;
}

sub enter ($self, @sides)
{
	for my $side (@sides)
	{
		push $self->{sides}->@*, $side unless $self->has($side);
	}
	return $self;
}

# Returns a run, or an empty one if the side withdraws.
sub take_turn ($self, $side, $db)
{
	my ($name, $sql) = ($side->{name}, $self->{sql});

	# Planning also refills the catalog caches, which hiding an index empties.
	my $plan = plan_of($db, $sql);
	return run_query($db, $sql) if $self->{plans}{$name};

	my $family = $self->{families}{ $side->{family} // $name } //= {};
	$self->{plans}{$name} = $plan;
	$self->{timed_as}{$name} = $family->{side_of}{$plan} //= $name;
	return [] if $self->{timed_as}{$name} ne $name;

	my $limit = $side->{cut_off} && $family->{best} ? $side->{cut_off} * $family->{best} + 10 : 0;
	my $run = run_within($db, $sql, $limit);
	$family->{best} = min($run->[0], $family->{best} // ()) if @$run;
	return $run;
}

sub sampler ($self, $side)
{
	return in_duckdb($self->{sql}) if $side->{duckdb};
	return sub () { $self->{database}->run_as($side, sub ($db) { $self->take_turn($side, $db) })->@* };
}

# A side's median in ms, or undef if it was cut off. Dies if any side fails or two answers differ.
sub time_of ($self, $side)
{
	my $result = $self->{result} //= Bench::Measure::measure(
		{   measure => 'time',
			suite => { slow_runs => 3 },
			map { ($_->{name} => $self->sampler($_)) } $self->{sides}->@*
		},
		$self->{runs} // option('runs'),
		map { $_->{name} } $self->{sides}->@*);

	die "$result->{error}\n" if $result->{error};
	return $result->{figures}{ $self->{timed_as}{ $side->{name} } // $side->{name} };
}

# The names of our nodes in the plan of a side that has been timed.
sub nodes_of ($self, $side)
{
	my @nodes = $self->{plans}{ $side->{name} } =~ /Custom Scan \((Bitmap\w*)\)/g;

	return @nodes;
}

sub report ($self, $contender, @sides)
{
	my $best = reduce { $self->time_of($b) < $self->time_of($a) ? $b : $a }
	  grep { defined $self->time_of($_) } @sides;
	my $note = $best != $sides[0] ? "the best is $best->{name}" : undef;

	$note = 'the plan has none of our nodes' if $contender eq 'ours' && !$self->nodes_of($best);
	return ($self->time_of($best), undef, $note);
}

# Returns the fields of a row, given pairs of a contender and its sides, of which the best counts. Only
# the sides of the rows that were chosen are run.
sub fields ($self, @pairs)
{
	my %sides_of = @pairs;

	return (
		measure => 'value', unit => 'ms',
		on_chosen => sub (@contenders) { $self->enter(map { $sides_of{$_}->@* } @contenders) },
		map {
			my ($contender, $sides) = @$_;
			($contender => sub () { $self->report($contender, @$sides) });
		} pairs @pairs);
}

1;
