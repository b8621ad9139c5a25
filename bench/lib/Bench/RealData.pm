# The real collections. Each is a data set "real.NAME" with a table (n, ids) for every contender.
package Bench::RealData;

use v5.28;
use warnings;
use experimental 'signatures';

use Exporter qw(import);

use Bench::Suite qw(data option skip);

our @EXPORT_OK = qw(collections real_table);

sub collections ()
{
	return qw(census-income census1881 uscensus2000 weather_sept_85 wikileaks-noquotes);
}

sub real_table ($collection)
{
	return 'real_' . $collection =~ tr/-/_/r;
}

sub copy_collection ($db, $collection, $table)
{
	my $folder = option('real-data') // skip('needs --real-data DIR');
	my $path = "$folder/$collection.tsv.xz";

	open my $pipe, '-|', 'xz', '--decompress', '--stdout', '--', $path or die "cannot run xz: $!\n";
	my $text = do { local $/ = undef; <$pipe> };
	close $pipe or die "cannot read $path\n";

	$db->do("CREATE TABLE $table (n integer, ids integer[])");
	$db->do("COPY $table FROM STDIN");
	$db->pg_putcopydata($text);
	$db->pg_putcopyend;
	return;
}

for my $collection (collections())
{
	my $table = real_table($collection);
	my $arrays = "${table}_arrays";

	data "real.$collection",
	  plain => sub ($db) { copy_collection($db, $collection, $arrays) },
	  ours => "CREATE TABLE $table AS SELECT n, ids::bitmap AS ids FROM $arrays",
	  peer => "CREATE TABLE $table AS SELECT n, rb_runoptimize(rb_build(ids)) AS ids FROM $arrays";
}

1;
