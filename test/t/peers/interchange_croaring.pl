# The three Roaring formats against CRoaring 4.7 or later, in both directions. CROARING_LIBRARY is
# the path of its shared library, which scripts/test fetches with micromamba unless it is given.
use strict;
use warnings;

use BitmapTest qw(start_node);
use File::Basename qw(dirname);
use PostgreSQL::Test::Utils;
use SetPeer qw(sample_sets exchange_sets);
use Test::More;

my $library = $ENV{CROARING_LIBRARY} or plan skip_all => 'needs micromamba, or CROARING_LIBRARY';
my $peer = PostgreSQL::Test::Utils::tempdir() . '/roaring_peer';

system_or_bail('gcc', '-O1', '-o', $peer, 'test/t/lib/roaring_peer.c', $library,
	'-Wl,-rpath,' . dirname($library));

my %sets = sample_sets();
my @cases = (
	[ 'roaring', 'the upper half', '0..0,2147483600..2147483660,4294967200..4294967295', 1 ],
	[ 'roaring', 'every key', join(',', map { ($_ << 16) . '..' . ($_ << 16) } 0 .. 65_535), 1 ],
	[ 'roaring_signed', 'both signs', '-2147483648..-2147483648,-70000..70000,2147483647..2147483647', 1 ],
	[ 'roaring_signed', 'only negatives', '-9..-9,-5..-5', 1 ],
	[ 'roaring64', 'only negatives', '-5000000000..-5000000000,-5..-5', 1 ],
	[
		'roaring64', 'extremes',
		'-9223372036854775808..-9223372036854775000,-100..100,4294967000..4294968000,'
		  . '9223372036854775807..9223372036854775807', 1
	],
	[ 'roaring64', 'many buckets', join(',', map { "${_}123456789..${_}123456789" } -900 .. -1, 1 .. 900), 1 ]);

for my $format (qw(roaring roaring_signed roaring64))
{
	push @cases, map { [ $format, $_, $sets{$_}, 1 ] } sort keys %sets;
}
exchange_sets(start_node('interchange_croaring'), [$peer], @cases);

done_testing();
