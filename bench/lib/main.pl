# The benchmark's main loop. bench/run starts the server, points the environment at it and calls
# this with the options that it does not handle itself.
use v5.28;
use warnings;
use experimental 'signatures';

use File::Path qw(make_path);
use FindBin;
use Getopt::Long;
use List::Util qw(any);

use Bench::Data;
use Bench::Measure;
use Bench::Report;
use Bench::Suite qw(checkout);

STDOUT->autoflush;

my $options = \%Bench::Suite::options;

# Row 19 stands for 19.census1881 and its siblings too, and * for any text.
sub is_named ($row, $name)
{
	my $pattern = join '.*', map { quotemeta } split /\*/, $name, -1;

	return any { /^$pattern(?:\.|\z)/ }
	  $row->{suite}{name}, $row->{id}, "$row->{suite}{name}/$row->{id}";
}

sub choose_rows ($rows, @names)
{
	for my $name (@names)
	{
		die "no suite or row is named \"$name\"; see --list\n"
		  unless any { is_named($_, $name) } @$rows;
	}
	return grep { $options->{list} || !$_->{suite}{only_if_named} } @$rows unless @names;
	return grep { my $row = $_; any { is_named($row, $_) } @names } @$rows;
}

sub contenders_of ($row)
{
	return grep { $row->{$_} && !$options->{without}{$_} } @Bench::Suite::contenders;
}

sub run_row ($row, $data)
{
	my @contenders = contenders_of($row);

	Bench::Suite::skip($row->{skip}) if $row->{skip};
	if (my $database = $row->{suite}{database})
	{
		$database->prepare;
		$row->{setup}->() if $row->{setup};
		return $options->{prepare} ? {} : Bench::Measure::measure($row, $options->{runs}, @contenders);
	}
	$data->load($row->{needs}, @contenders) unless $row->{spoils} && $data->is_spoiled($row->{needs});
	if (!$options->{prepare})
	{
		$data->spoil($row->{needs}) if $row->{spoils};
		$row->{setup}->() if $row->{setup};
	}
	$data->warm($row->{needs}, @contenders);
	return {} if $options->{prepare};
	return Bench::Measure::measure($row, $options->{runs}, @contenders);
}

%$options =
  (runs => 5, scale => 1, seed => 0, tsv => checkout() . '/build/bench.tsv', without => '');
GetOptions($options,
	qw(list prepare rebuild costs=s duckdb=s folder=s real-data=s runs=i slow-runs=i scale=f seed=i
	  set=s% tsv=s without=s))
  or exit 2;
die "--scale must be from 0.001 to 10\n" if $options->{scale} < 0.001 || $options->{scale} > 10;
die "--runs must be at least 1\n" if $options->{runs} < 1;
die "--slow-runs must be at least 1\n" if ($options->{'slow-runs'} // 1) < 1;
die "--real-data: $options->{'real-data'} is not a folder\n"
  if defined $options->{'real-data'} && !-d $options->{'real-data'};
die "--duckdb: $options->{duckdb} cannot import duckdb\n"
  if defined $options->{duckdb} && system { $options->{duckdb} } $options->{duckdb}, '-c', 'import duckdb';
$options->{without} = { map { $_ => 1 } split /,/, $options->{without} };
for my $name (keys $options->{without}->%*)
{
	die "--without: \"$name\" is not one of @Bench::Suite::contenders\n"
	  unless any { $_ eq $name } @Bench::Suite::contenders;
}

my @suites = Bench::Suite::read_all("$FindBin::Bin/../suites");
my @rows = choose_rows([ map { $_->{rows}->@* } @suites ], @ARGV);
if ($options->{list})
{
	printf "%-40s %s\n", "$_->{suite}{name}/$_->{id}",
	  $_->{title} . ($_->{suite}{only_if_named} ? ' (only if named)' : '')
	  for @rows;
	exit;
}

my $data;
if (any { !$_->{suite}{database} } @rows)
{
	$data = Bench::Data->new($options->{seed}, $options->{rebuild});
	$options->{without}{peer} = 1 unless $data->has_peer;
}
say Bench::Data::description();
$_->{on_chosen}->(contenders_of($_)) for grep { $_->{on_chosen} && !$_->{skip} } @rows;

my $done = 0;
for my $row (@rows)
{
	printf STDERR "[%d/%d] %s: %s\n", ++$done, scalar @rows, $row->{id}, $row->{title};
	$row->{result} = eval { run_row($row, $data) } // (ref $@ ? $@ : { error => $@ });
	my $trouble = $row->{result}{error} // $row->{result}{skipped};
	say STDERR '    ', $trouble =~ s/\s+\z//r if $trouble;
}

if (!$options->{prepare})
{
	Bench::Report::print_table($_, $options->{runs}) for @suites;
	make_path(checkout() . '/build');
	Bench::Report::write_tsv($options->{tsv}, @rows);
}
exit((any { $_->{result}{error} } @rows) ? 1 : 0);
