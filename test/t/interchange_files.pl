# Files that other programs wrote read to the members that their manifest gives.
use strict;
use warnings;

use BitmapTest qw(start_node);
use PostgreSQL::Test::Utils;
use Test::More;

my $folder = 'test/data/interchange';
my $node = start_node('interchange_files');
my (undef, @rows) = split /\n/, slurp_file("$folder/manifest.tsv");

for my $row (@rows)
{
	my ($file, $format, undef, @expected) = split /\t/, $row;
	my $hex = unpack 'H*', slurp_file("$folder/$file");

	is( $node->safe_psql('postgres', <<~"SQL"),
		SELECT cardinality(b), bitmap_min(b), bitmap_max(b),
		       md5(array_to_string(b::bigint[], ',')),
		       bitmap_import(bitmap_export(b, '$format'), '$format') = b
		FROM bitmap_import('\\x$hex', '$format') AS b
		SQL
		join('|', @expected[ 0 .. 3 ], 't'), $file);
}

done_testing();
