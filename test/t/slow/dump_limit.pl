# A value of each type that is near the limit of 640 MiB survives pg_dump and binary COPY. Needs
# about 4 GB of memory and 3 GB of disk.
use strict;
use warnings;

use BitmapTest qw(start_node);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('dump_limit');
my $file = PostgreSQL::Test::Utils::tempdir . '/dump';

# Every third id of 5,100 stretches of 2^20 ids, each of which takes 128 KiB.
my $dense_set = <<~'SQL';
	SELECT bitmap_or_agg(bitmap_shift(ids, stretch::bigint << 20))
	FROM (SELECT bitmap_agg(id) AS ids FROM generate_series(0, 1048575, 3) AS id) AS first,
	     generate_series(1, 5100) AS stretch
	SQL
my $keys = 'ARRAY(SELECT generate_series(1, 100000))';
my %queries = (
	bitmap => $dense_set,
	bloom => "SELECT bf_add_all(bf_new(5e8), $keys)",
	cuckoo => "SELECT cf_add_all(cf_new(4.65e8), $keys)",
	bsi => "SELECT bsi_count_agg(ids) FROM ($dense_set) AS sets (ids)");

for my $type (sort keys %queries)
{
	my $digest = "SELECT md5(${type}_send(value)) FROM large";

	# Unlogged, to spare the disk; pg_dump takes its rows all the same.
	$node->safe_psql('postgres', "CREATE UNLOGGED TABLE large (value) AS $queries{$type}");
	cmp_ok($node->safe_psql('postgres', 'SELECT pg_column_size(value) / 2^20 FROM large'),
		'>', 620, "the $type is within 20 MiB of the limit");
	my $expected = $node->safe_psql('postgres', $digest);

	for ([ plain => qw(psql --no-psqlrc --set=ON_ERROR_STOP=1 --file) ], [ custom => 'pg_restore' ])
	{
		my ($format, @restore) = @$_;

		$node->command_ok(
			[ qw(pg_dump --table=large --compress=0), "--format=$format", "--file=$file", 'postgres' ],
			"$format dump");
		$node->safe_psql('postgres', 'DROP TABLE large');
		$node->command_ok([ @restore, $file, '--dbname=postgres' ], "$format restore");
		is($node->safe_psql('postgres', $digest), $expected, "the $type is the same");
	}

	is($node->safe_psql('postgres', <<~"SQL"), $expected, 'and after binary COPY');
		COPY large TO '$file' (FORMAT binary);
		TRUNCATE large;
		COPY large FROM '$file' (FORMAT binary);
		$digest;
		DROP TABLE large
		SQL
}

done_testing();
