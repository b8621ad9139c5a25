# The programs in docs/drivers.md print what the page says they do. Each has a new copy of the table.
use strict;
use warnings;

use BitmapTest qw(start_node);
use IPC::Run;
use PostgreSQL::Test::Utils;
use Test::More;

my $jdbc = '/usr/share/java/postgresql.jar';

# Debian's psycopg is for Debian's Python, which need not be the first on PATH.
my $python = '/usr/bin/python3';

# For each language, a shell command that runs the program on its input, and one that succeeds if
# the driver is there.
my %languages = (
	sh => [ 'sh', 'true' ],
	java => [ "java -cp $jdbc --source 17 /dev/stdin", "test -e $jdbc" ],
	python => [ $python, "$python -c 'import psycopg'" ],
	js => [ 'node --input-type=module', q{node -e 'require("pg")'} ]);

sub java_program
{
	my ($statements) = @_;

	return <<~"JAVA";
		import java.sql.*;
		import java.util.Arrays;
		class Example {
		    public static void main(String[] arguments) throws SQLException {
		        Connection db = DriverManager.getConnection(
		            "jdbc:postgresql://$ENV{PGHOST}:$ENV{PGPORT}/$ENV{PGDATABASE}?user=$ENV{PGUSER}");
		        $statements
		    }
		}
		JAVA
}

# JDBC cannot use a Unix socket.
my $node = start_node('drivers', conf => "listen_addresses = '127.0.0.1'");

local @ENV{qw(PGHOST PGPORT PGDATABASE PGUSER)} =
  ('127.0.0.1', $node->port, 'postgres', $node->safe_psql('postgres', 'SELECT user'));

my $page = slurp_file('docs/drivers.md');
my ($table) = $page =~ /^```sql\n(.*?)^```$/ms;
my %unseen = %languages;

while ($page =~ /^```(sh|java|python|js)\n(.*?)^```\s*^```text\n(.*?)^```$/msg)
{
	my ($language, $program, $expected) = ($1, $2, $3);
	my ($run, $probe) = $languages{$language}->@*;

	delete $unseen{$language};
  SKIP:
	{
		skip "the driver for $language is not installed", 1 unless run_log([ 'sh', '-c', $probe ]);

		$node->safe_psql('postgres', "DROP TABLE IF EXISTS segments; $table");
		$program = java_program($program) if $language eq 'java';

		# Java cannot read its source from a pipe.
		my $file = PostgreSQL::Test::Utils::tempdir() . '/program';
		append_to_file($file, $program);
		IPC::Run::run([ 'sh', '-c', $run ], '<', $file, '>&', \my $output);
		is($output, $expected, "an example in $language");
	}
}
is_deeply([ keys %unseen ], [], 'the page has an example in each language');

done_testing();
