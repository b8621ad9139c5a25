# The examples in README.md and docs/ print what the pages say they do.
#
# Each page runs top to bottom in one psql session, in a database of its own. A ```sql block's
# output must equal the ```text block right after it, or be empty if there is none. Output is
# psql's aligned format without row counts, command tags and notices; errors are part of it.
# "<!-- needs: EXTENSION -->" on the line before a block skips it where that extension is absent.
use strict;
use warnings;

use BitmapTest qw(start_node extension_is_available);
use File::Basename qw(basename);
use IPC::Run;
use PostgreSQL::Test::Utils;
use Test::More;

my $end_of_block = '--- end of block ---';

sub examples_of
{
	my ($page) = @_;
	my $text = slurp_file($page);
	my $needs = qr/^<!--[ ]needs:[ ](?<needs>\S+)[ ]-->\n+/mx;
	my $sql = qr/^```sql\n(?<sql>.*?)^```$/ms;
	my $output = qr/\s*^```text\n(?<output>.*?)^```$/ms;
	my @examples;

	while ($text =~ /$needs?$sql$output?/g)
	{
		my %example = (output => '', %+);

		$example{place} = "$page:" . (1 + substr($text, 0, $-[0]) =~ tr/\n//);
		push @examples, \%example;
	}
	return @examples;
}

# Editors strip the spaces and blank lines that psql ends with.
sub trimmed
{
	my ($text) = @_;

	return $text =~ s/[ ]+$//mgr =~ s/\n+\z//r;
}

# One output for each example, or fewer if the session died.
sub outputs_of
{
	my ($node, $database, @examples) = @_;
	my $script = join '', map { "$_->{sql};\n\\echo '$end_of_block'\n" } @examples;

	local $ENV{PGOPTIONS} = '-c client_min_messages=warning';
	local $ENV{PGCLIENTENCODING} = 'UTF8';
	IPC::Run::run([ qw(psql -X -q -P footer=off -d), $node->connstr($database) ],
		'<', \$script, '>&', \my $output);
	return $output =~ /(.*?)^\Q$end_of_block\E\n/msg;
}

my $node = start_node('docs');

for my $page (grep { -e } 'README.md', glob 'docs/*.md')
{
	my $database = 'page_' . lc basename($page, '.md') =~ s/\W/_/gr;
	my @runnable;

	for my $example (examples_of($page))
	{
	  SKIP:
		{
			skip "$example->{place} needs $example->{needs}", 1
			  if $example->{needs} && !extension_is_available($example->{needs});
			push @runnable, $example;
		}
	}
	next unless @runnable;

	$node->safe_psql('postgres', "CREATE DATABASE $database");
	$node->safe_psql($database, 'CREATE EXTENSION bitmap') if $page ne 'README.md';

	my @outputs = outputs_of($node, $database, @runnable);

	for my $example (@runnable)
	{
		my $output = shift(@outputs) // 'psql did not reach the end of this block';

		is(trimmed($output), trimmed($example->{output}), $example->{place});
	}
}

done_testing();
