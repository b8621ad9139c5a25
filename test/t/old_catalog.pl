# The regression files that a released version had pass on a catalog left at that version, plans
# aside. test/data/update/VERSION/regress.txt names those that the version added.
#
# A statement is about a plan if it says EXPLAIN, or calls a function of its file that is about one.
# Of its output only the errors count, and the columns named "same" or "wrong...", which judge answers.
use strict;
use warnings;

use BitmapTest qw(start_node);
use Encode qw(decode);
use List::Util qw(first);
use PostgreSQL::Test::Utils;
use Releases qw(released_versions);
use Test::More;

# The queries write files there, as under pg_regress.
mkdir 'results';

sub read_text
{
	return decode('UTF-8', slurp_file(shift));
}

sub script_of
{
	my ($file) = @_;

	return read_text($file) =~ s/^\\i (\S+)$/"\\i $1\n" . script_of($1)/mger;
}

sub plan_pattern
{
	my ($script) = @_;
	my $pattern = 'EXPLAIN';

	while ($script =~ /^CREATE[ A-Z]* (?:FUNCTION|PROCEDURE|VIEW) (?:\w+\.)?(\w+)((?:\$\$.*?\$\$|[^;])*)/msg)
	{
		my ($name, $body) = ($1, $2);

		$pattern .= "|$name" if $body =~ /\b(?:$pattern)\b/;
	}
	return qr/\b(?:$pattern)\b/;
}

sub without_plans
{
	my (@lines) = @_;
	my @kept = grep { /^(?:ERROR|FATAL):/ } @lines;
	my ($rule) = grep { $lines[$_] =~ /^-+(?:\+-+)*$/ } keys @lines or return @kept;

	while ($lines[$rule] =~ /-+/g)
	{
		my ($start, $width) = ($-[0], $+[0] - $-[0]);
		my @cells = map { substr($_, $start, $width) =~ s/\s//gr }
		  grep { length > $start && !/^\(\d+ rows?\)$/ } @lines[ $rule - 1, $rule + 1 .. $#lines ];

		push @kept, "@cells" if $cells[0] =~ /^(?:same|wrong\w*)$/;
	}
	return @kept;
}

# Each statement that printed something, with what counts of it. psql echoes the script's lines.
sub answers_in
{
	my ($output_file, $script) = @_;
	my %is_echo = map { $_ => 1 } split /\n/, $script;
	my $about_a_plan = plan_pattern($script);
	my @lines = grep { length } split /\n/, read_text($output_file);
	my @answers;

	while (@lines)
	{
		my ($echo, @printed) = ('');

		$echo .= shift(@lines) . "\n" while @lines && $is_echo{ $lines[0] };
		push @printed, shift @lines while @lines && !$is_echo{ $lines[0] };

		my $statement = $echo =~ s/^--.*\n//mgr =~ s/.*;\n(?=.)//sr;

		push @answers, join "\n", $statement, $statement =~ $about_a_plan ? without_plans(@printed) : @printed;
	}
	return \@answers;
}

my @files;

for my $version (released_versions())
{
	my $node = start_node("at_$version" =~ tr/./_/r);
	my $folder = PostgreSQL::Test::Utils::tempdir;

	push @files, grep { !/^#/ } split /\n/, slurp_file("test/data/update/$version/regress.txt");

	# pg_regress fails on any difference, so its output is judged here instead.
	$node->safe_psql('postgres', 'CREATE DATABASE regression');
	$node->safe_psql('regression', "CREATE EXTENSION bitmap VERSION '$version'");
	$node->run_log(
		[ $ENV{PG_REGRESS}, qw(--bindir= --use-existing --encoding=UTF8), "--outputdir=$folder", sort @files ]);

	for my $name (sort @files)
	{
		my $script = script_of("sql/$name.sql");
		my $got = answers_in("$folder/results/$name.out", $script);

		# As for pg_regress, a file may have other expected outputs.
		my @expected = map { answers_in($_, $script) } glob "expected/$name.out expected/${name}_[0-9].out";

		is_deeply($got, (first { "@$_" eq "@$got" } @expected) // $expected[0], "$version: $name");
	}
	is($node->safe_psql('regression', q{SELECT extversion FROM pg_extension WHERE extname = 'bitmap'}),
		$version, "the catalog stayed at $version");
	$node->stop;
}

done_testing();
