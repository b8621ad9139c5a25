# Reads the recipes out of docs/cookbook.md, so that the tests and the benchmark run what they show.
package Cookbook;

use strict;
use warnings;

use Exporter qw(import);
use File::Basename qw(dirname);
use File::Spec;

our @EXPORT_OK = qw(recipe_block);

my $page = File::Spec->rel2abs(dirname(__FILE__) . '/../../../docs/cookbook.md');

# The first block in a language under a heading. A recipe's first "sql" block is its schema.
sub recipe_block
{
	my ($heading, $language) = @_;

	my $text = do { local (@ARGV, $/) = $page; <<>> };
	my ($recipe) = $text =~ /^## \Q$heading\E\n(.*?)(?=^## |\z)/ms;
	my ($block) = ($recipe // '') =~ /^```$language\n(.*?)^```$/ms;

	return $block // die "the cookbook has no $language block under \"$heading\"\n";
}

1;
