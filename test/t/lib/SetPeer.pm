# Exchanging sets with a program that uses another library, in both directions.
#
# The program reads lines of "format, our bytes in hex, members", separated by tabs, with members
# as "first..last,first..last". It answers with lines of "label, bytes in hex, members", and an
# empty line after each request. The first answer is our bytes and the members that the library
# finds in them; the second is the library's own bytes for the members; any others are further
# sets of its making.
package SetPeer;

use strict;
use warnings;

use Exporter qw(import);
use IPC::Run qw(run);
use PostgreSQL::Test::Utils ();
use Test::More;

our @EXPORT_OK = qw(sample_sets exchange_sets);

# "count" runs from "start" on, of random lengths and gaps up to the given ones.
sub random_runs
{
	my ($start, $count, $length, $gap) = @_;
	my @runs;

	for (1 .. $count)
	{
		my $last = $start + int rand $length;

		push @runs, "$start..$last";
		$start = $last + 2 + int rand $gap;
	}
	return join ',', @runs;
}

# Names and members of sets below 2^24 that reach every kind of container and of EWAH marker.
sub sample_sets
{
	srand 1;
	return (
		empty => '',
		zero => '0..0',
		'one word' => '0..63',
		boundaries => '31..32,63..64,65535..65536,131071..131071',
		sparse => random_runs(5, 100, 1, 150_000),
		arrays => random_runs(0, 5000, 1, 60),
		bitsets => random_runs(60_000, 20_000, 2, 4),
		runs => random_runs(1000, 1000, 300, 300),
		'three containers with runs' => '0..99,65536..65536,131072..131072',
		'four containers with runs' => '0..99,65536..65536,131072..131072,196608..196608',
		'long fills' => '0..2200000,4500000..4500031',
		'many literals' => join(',', map { ($_ * 32) . '..' . ($_ * 32) } 0 .. 33_000));
}

# The output of a command that is given some text. Both go through files, since IPC::Run is slow to
# pump megabytes through pipes.
sub filter_through
{
	my ($command, @input) = @_;
	my $folder = PostgreSQL::Test::Utils::tempdir();

	PostgreSQL::Test::Utils::append_to_file("$folder/in", join '', @input);
	run($command, '<', "$folder/in", '>', "$folder/out") or BAIL_OUT("$command->[0] failed");
	return PostgreSQL::Test::Utils::slurp_file("$folder/out");
}

# One line for each of the queries, from one session.
sub query_lines
{
	my ($node, @queries) = @_;

	return filter_through([ qw(psql -XAtq -v ON_ERROR_STOP=1 -d), $node->connstr('postgres') ],
		map { "$_;\n" } @queries) =~ /(.*)\n/g;
}

# exchange_sets(NODE, COMMAND, [FORMAT, NAME, MEMBERS, SAME]...). With SAME, the library's bytes
# must also be the same as ours.
sub exchange_sets
{
	my ($node, $command, @cases) = @_;
	my @ours = query_lines($node, map { "SELECT encode(bitmap_export('{$_->[2]}', '$_->[0]'), 'hex')" } @cases);
	my @replies = split /\n\n/,
	  filter_through($command, map { "$cases[$_][0]\t$ours[$_]\t$cases[$_][2]\n" } keys @cases);
	my @checks;

	is(scalar @replies, scalar @cases, 'every request is answered');
	for my $i (keys @cases)
	{
		my ($format, $name, $members, $same) = $cases[$i]->@*;
		my @answers = map { [ split /\t/, $_, -1 ] } split /\n/, $replies[$i];
		my $misread = join ', ',
		  map { "CASE WHEN bitmap_import('\\x$_->[1]', '$format') <> '{$_->[2]}' THEN '$_->[0]' END" } @answers;

		push @checks, "SELECT '{$answers[0][2]}' = sent, '{$answers[1][2]}' = sent, concat_ws(',', $misread)
		               FROM CAST('{$members}' AS bitmap) AS sent";
		ok($answers[1][1] eq $ours[$i], "$format, $name: the bytes are the same") if $same;
	}

	my @verdicts = query_lines($node, @checks);

	is($verdicts[$_], 't|t|', "$cases[$_][0], $cases[$_][1]: each reads the other's bytes") for keys @cases;
	return;
}

1;
