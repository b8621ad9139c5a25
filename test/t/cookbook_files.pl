# The cookbook's way to load a file reads it as people save it, or fails and names the cause.
use strict;
use warnings;

use BitmapTest qw(start_node);
use Cookbook qw(recipe_block);
use Encode qw(encode);
use IPC::Run;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('cookbook_files');
my $folder = PostgreSQL::Test::Utils::tempdir;
my $bom = "\xEF\xBB\xBF";
my $load_numbers = recipe_block('Files', 'sh');
my $load_phones = $load_numbers =~ s/entry::bigint/phone_number(entry)/r;

$node->safe_psql('postgres', recipe_block($_, 'sql')) for 'Files', 'Phone numbers';

# Runs the page's command on a file of these bytes. Returns the set stored, if any, and the errors.
sub load
{
	my ($command, $bytes) = @_;

	unlink "$folder/a.txt";
	append_to_file("$folder/a.txt", $bytes) if defined $bytes;
	local @ENV{qw(PGHOST PGPORT PGDATABASE)} = ($node->host, $node->port, 'postgres');
	IPC::Run::run([ 'sh', '-c', "cd \"\$1\" && $command", 'sh', $folder ],
		'>', \my $tags, '2>', \my $errors);
	return ($node->safe_psql('postgres', 'DELETE FROM files RETURNING numbers'), $errors);
}

sub is_read
{
	my ($command, $expected, %files) = @_;

	is_deeply([ load($command, $files{$_}) ], [ $expected, '' ], $_) for sort keys %files;
	return;
}

sub is_refused
{
	my ($command, $name, $bytes, $cause) = @_;
	my ($stored, $errors) = load($command, $bytes);

	like($errors, $cause, "$name: the cause is named");
	is($stored, '', "$name: nothing is stored");
	return;
}

is_read(
	$load_numbers, '{-3,17,999999937}',
	'a clean file' => "17\n999999937\n-3\n17\n",
	'a header' => "user id\n17\n999999937\n-3\n",
	'a header in Chinese' => encode('UTF-8', "\x{7F16}\x{53F7}\n17\n999999937\n-3\n"),
	'a BOM before a number' => "${bom}17\n999999937\n-3\n",
	'a BOM before a quoted header' => qq{$bom"id"\n"17"\n"999999937"\n"-3"\n},
	'CRLF' => "17\r\n999999937\r\n-3\r\n",
	'no last line end' => "17\n999999937\n-3",
	'blank lines' => qq{\n17\n\n \t\n""\n999999937\n-3\n\n},
	'spaces around numbers' => "  17\t\n\xC2\xA0999999937\xC2\xA0\n-3 \n",
	'signs and zeros' => "+17\n0999999937\n-03\n",
	'all at once' => "${bom}id\r\n 17 \r\n\r\n999999937\r\n\"-3\"\r\n\r\n");
is_read($load_numbers, '{}', 'an empty file' => '', 'a header alone' => "id\n");

is_refused($load_numbers, @$_)
  for [ 'a word', "id\n17\nn/a\n", qr/bigint: "n\/a"/ ],
  [ 'an exponent on the first line', "1.38E+10\n17\n", qr/bigint: "1\.38E\+10"/ ],
  [ 'wide digits on the first line', encode('UTF-8', "\x{FF11}\x{FF17}\n5\n"), qr/bigint: "/ ],
  [ 'too many digits', "17\n99999999999999999999\n", qr/"9{20}" is out of range/ ],
  [ 'a comma', "17\n1,234\n", qr/extra data .* line 2: "1,234"/s ],
  [ 'mixed line ends', "17\n5\r\n", qr/carriage return .* line 2/s ],
  [ 'UTF-16', encode('UTF-16LE', "\x{FEFF}17\r\n5\r\n"), qr/encoding "UTF8": 0xff/ ],
  [ 'no file', undef, qr/a\.txt: No such file/ ];

is_read(
	$load_phones, '{13800138000,18612345678}',
	'clean phone numbers' => "13800138000\n18612345678\n",
	'country codes' => "+8613800138000\n008618612345678\n8613800138000\n",
	'punctuation' => "${bom}phone\r\n+86 138-0013-8000\r\n\r\n (+86) 186.1234.5678 \r\n",
	'wide characters' =>
	  encode('UTF-8', "\x{FF0B}86\x{3000}\x{FF11}38\x{2013}0013\x{2011}8000\n186\x{A0}1234 5678\n"));

is_refused($load_phones, "the phone number $_", "13800138000\n$_\n", qr/"\Q$_\E" is not a mobile/)
  for '1380013800', '+1 380 013 8000', '1.38E+10', '138****8000';

done_testing();
