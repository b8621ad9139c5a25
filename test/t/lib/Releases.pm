# The versions of the extension, as its scripts name them.
package Releases;

use strict;
use warnings;

use Exporter qw(import);

our @EXPORT_OK = qw(version_steps released_versions);

# Each script, oldest first, as [version that it makes, file].
sub version_steps
{
	my @steps = ([ '1.0', 'bitmap--1.0.sql' ]);

	while (my ($file) = glob "bitmap--$steps[-1][0]--*.sql")
	{
		push @steps, [ $file =~ /--([\d.]+)\.sql\z/, $file ];
	}
	return @steps;
}

# All but the newest, oldest first.
sub released_versions
{
	my @versions = map { $_->[0] } version_steps();

	pop @versions;
	return @versions;
}

1;
