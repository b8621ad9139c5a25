# The format redis against a Redis server on a private socket, in both directions.
use strict;
use warnings;

use BitmapTest qw(start_node);
use IPC::Run qw(run start);
use PostgreSQL::Test::Utils;
use SetPeer qw(sample_sets);
use Test::More;
use Time::HiRes qw(sleep);

plan skip_all => 'needs redis-server' if system('redis-server --version > /dev/null 2>&1');

my $folder = PostgreSQL::Test::Utils::tempdir_short();
my $socket = "$folder/redis";
my $redis = start([ qw(redis-server --port 0 --save), '', '--unixsocket', $socket, '--dir', $folder,
		'--logfile', "$folder/log" ]);

END { local $? = $?; $redis->kill_kill if $redis; }

my $node = start_node('interchange_redis');

for (my $waited = 0; !-S $socket && $waited < 60; $waited += 0.1) { sleep 0.1; }

# Returns the reply without the newline that redis-cli adds.
sub redis
{
	my ($input, @arguments) = @_;

	run([ qw(redis-cli --raw -s), $socket, @arguments ], '<', \$input, '>', \my $reply)
	  or BAIL_OUT('redis-cli failed');
	return $reply =~ s/\n\z//r;
}

sub query
{
	my ($sql) = @_;
	return $node->safe_psql('postgres', $sql);
}

sub imported
{
	my ($key) = @_;
	return "bitmap_import('\\x" . unpack('H*', redis('', 'GET', $key)) . "', 'redis')";
}

my %sets = sample_sets();
my @names = qw(zero boundaries sparse arrays bitsets);

for my $name (@names)
{
	my @members = map { /(\d+)\.\.(\d+)/ ? $1 .. $2 : () } split /,/, $sets{$name};
	my $ours = pack 'H*', query("SELECT encode(bitmap_export('{$sets{$name}}', 'redis'), 'hex')");

	redis(join('', map { "SETBIT $name $_ 1\r\n" } @members), '--pipe');
	is(query('SELECT ' . imported($name) . " = '{$sets{$name}}'"), 't', "$name: SETBIT, GET, import");
	redis($ours, qw(-x SET ours));
	is(redis("BITCOUNT ours\nBITPOS ours 1\nGETBIT ours $members[-1]\n"),
		@members . "\n$members[0]\n1", "$name: export, SET, BITCOUNT, BITPOS, GETBIT");
	ok($ours eq redis('', 'GET', $name), "$name: the bytes are the same");
}

my %operators = (AND => '&', OR => '|', XOR => '#');

for my $operation (sort keys %operators)
{
	redis('', 'BITOP', $operation, qw(result arrays bitsets));
	is( query('SELECT ' . imported('result')
			  . " = ('{$sets{arrays}}'::bitmap $operators{$operation} '{$sets{bitsets}}'::bitmap)"),
		't', "BITOP $operation");
}

redis("SETBIT flags 2 1\nSETBIT flags 20 1\nSETBIT flags 20 0\nBITOP NOT result flags\n");
is(query('SELECT ' . imported('flags')), '{2}', 'a cleared bit leaves zeros at the end');
is(query('SELECT ' . imported('result')), '{0,1,3..23}', 'BITOP NOT flips whole bytes');
is(query('SELECT ' . imported('missing')), '{}', 'a missing key is the empty set');

done_testing();
