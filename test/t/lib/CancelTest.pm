# Checks that long work can be cancelled at any moment. See cancel_watch.c for how.
package CancelTest;

use strict;
use warnings;

use BitmapTest qw(start_node);
use Exporter qw(import);
use ServerModule qw(build_module);
use Test::More;

our @EXPORT_OK = qw(start_watched_node statements_stop expressions_stop report_longest);

my $promised_ms = 100;
my %longest = (extension => [0], server => [0]);

sub watch
{
	my ($node, $sql) = @_;

	return split /[|]/,
	  $node->safe_psql('postgres', "LOAD 'bitmap'; SELECT cancel_watch(\$work\$ $sql \$work\$)");
}

# Starts a server with cancel_watch(), and runs the SQL that makes its data.
sub start_watched_node
{
	my ($name, $setup) = @_;
	my $node = start_node($name, conf => "max_parallel_workers = 0\njit = off\nautovacuum = off");
	my $module = build_module('cancel_watch');

	$node->safe_psql('postgres',
		"CREATE FUNCTION cancel_watch(text) RETURNS text LANGUAGE c AS '$module'; $setup");

	my (undef, $server_ms) = watch($node, q{SELECT md5(repeat(repeat('a', 1000), 200000))});

	cmp_ok($server_ms, '>', $promised_ms, 'the watch sees that md5() cannot be cancelled');
	return $node;
}

# Time inside the server's own routines is reported, but is not ours to bound.
sub statements_stop
{
	my ($node, @statements) = @_;

	for my $sql (@statements)
	{
		my ($own_ms, $server_ms, $routine) = watch($node, $sql);

		cmp_ok($own_ms, '<', $promised_ms, "$own_ms ms, and $server_ms ms in $routine: $sql");
		$longest{extension} = [ $own_ms, $sql ] if $own_ms > $longest{extension}[0];
		$longest{server} = [ $server_ms, "$routine, $sql" ] if $server_ms > $longest{server}[0];
	}
	return;
}

sub expressions_stop
{
	my ($node, $table, @expressions) = @_;

	return statements_stop($node, map { "SELECT ($_) IS NULL FROM $table" } @expressions);
}

sub report_longest
{
	note("measured: longest in the $_, $longest{$_}[0] ms: $longest{$_}[1]") for sort keys %longest;
	return;
}

1;
