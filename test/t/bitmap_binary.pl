# Every proper prefix of a binary bitmap is refused, by binary COPY and as a bound parameter, and
# the connection lives.
use strict;
use warnings;

use BitmapTest qw(start_node);
use IO::Socket::UNIX;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('bitmap_binary');
my $folder = PostgreSQL::Test::Utils::tempdir;

$node->safe_psql('postgres', 'CREATE TABLE received (b bitmap)');

sub copy_command
{
	my ($name, $bytes) = @_;

	open my $file, '>:raw', "$folder/$name" or die "cannot write $folder/$name: $!";
	print {$file} "PGCOPY\n\377\r\n\0", pack('N N n N/a* n', 0, 0, 1, $bytes, 0xFFFF);
	close $file or die "cannot write $folder/$name: $!";
	return "COPY received FROM '$folder/$name' (FORMAT binary);\n";
}

# psql cannot bind a binary parameter, so this speaks the protocol.
my $socket = IO::Socket::UNIX->new(Peer => $node->host . '/.s.PGSQL.' . $node->port)
  or die "cannot connect: $!";

sub message
{
	my ($type, $body) = @_;

	return $type . pack('N', 4 + length $body) . $body;
}

# Sends messages, and returns the value or the SQLSTATE that comes back before the server is ready.
sub exchange
{
	my (@messages) = @_;
	my ($type, $answer) = ('', '');

	print {$socket} @messages;
	while ($type ne 'Z')
	{
		read($socket, my $header, 5) == 5 or die 'the connection is lost';
		($type, my $size) = unpack 'a N', $header;
		read($socket, my $body, $size - 4) == $size - 4 or die 'the connection is lost';
		$answer = unpack 'x2 N/a*', $body if $type eq 'D';
		($answer) = $body =~ /\0C(\w{5})\0/ if $type eq 'E';
	}
	return $answer;
}

sub bind_binary
{
	my ($bytes) = @_;

	return exchange(
		message('P', pack 'x Z* n', 'SELECT $1::bitmap', 0),
		message('B', pack 'x x n n n N/a* n', 1, 1, 1, $bytes, 0),
		message('E', pack 'x N', 0),
		message('S', ''));
}

my $user = $node->safe_psql('postgres', 'SELECT current_user');

exchange(message('', pack 'n n (Z*)4 x', 3, 0, user => $user, database => 'postgres'));

for my $members ('{}', '{1,5}', '{-1,70000,5000000000}', '{1..99,70000}')
{
	my $bytes = pack 'H*',
	  $node->safe_psql('postgres', "SELECT encode(bitmap_send('$members'), 'hex')");
	my $copies = join '', map { copy_command($_, substr "$bytes\0", 0, $_) } 0 .. 1 + length $bytes;
	my (undef, $rows, $errors) = $node->psql(
		'postgres', "TRUNCATE received; $copies TABLE received",
		on_error_stop => 0,
		extra_params => [ '--set', 'VERBOSITY=sqlstate' ]);

	is($rows, $members, "only the whole of $members is received");
	is(scalar(() = $errors =~ /22P03/g), 1 + length $bytes, 'the others are malformed bytes');
	is_deeply(
		[ map { bind_binary(substr "$bytes\0", 0, $_) } 0 .. 1 + length $bytes ],
		[ ('22P03') x length($bytes), $members, '22P03' ],
		'and so they are as a bound parameter');
}

close $socket or die "cannot disconnect: $!";
done_testing();
