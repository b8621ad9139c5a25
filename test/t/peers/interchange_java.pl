# The formats ewah, ewah32 and bitset against JavaEWAH and the JDK, in both directions.
use strict;
use warnings;

use BitmapTest qw(start_node);
use SetPeer qw(sample_sets exchange_sets);
use Test::More;

my $jar = '/usr/share/java/javaewah.jar';

plan skip_all => "needs a JDK and $jar" if !-e $jar || system('javac -version > /dev/null 2>&1');

my %sets = sample_sets();
my @cases = (
	[ 'ewah', 'the largest position', '7..7,2147483583..2147483583', 1 ],
	[ 'ewah32', 'the largest position', '7..7,2147483615..2147483615', 1 ]);

for my $format (qw(ewah ewah32 bitset))
{
	push @cases, map { [ $format, $_, $sets{$_}, 1 ] } sort keys %sets;
}
exchange_sets(start_node('interchange_java'), [ 'java', '-cp', $jar, 'test/t/lib/SetPeer.java' ],
	@cases);

done_testing();
