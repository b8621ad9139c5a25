# Every proper prefix of a binary bitmap is refused by binary COPY, and the connection lives.
use strict;
use warnings;

use BitmapTest qw(start_node);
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
}

done_testing();
