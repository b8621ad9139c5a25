# An index as release 1.1 stored it still matches its table, answers queries and takes changes.
# If its file is missing, the test fails and leaves a new one in log/.
use strict;
use warnings;

use BitmapTest qw(start_node);
use IndexFile qw(file_options read_index_file replace_index_file);
use IO::Compress::Gzip qw(gzip);
use IO::Uncompress::Gunzip qw(gunzip);
use PostgreSQL::Test::Utils;
use Session;
use Test::More;

my $name = '1.1-index.gz';
my $session = Session->new(start_node('golden', file_options()));

# These rows must keep their values and their places. Their columns take each form of dictionary,
# with counts and postings and without. The last rows stay in the log, and fit no earlier page.
$session->run(<<~'SQL');
	CREATE VIEW made AS
	SELECT n AS serial, n % 3 = 0 AS flag, nullif(n % 5, 4)::smallint AS few,
		(n % 2 * (n % 200)) AS many, (n % 300 - 150) * 10000000000 AS sparse,
		date '2020-01-01' + n / 10 AS day, timestamptz '2020-01-01 UTC' + n * interval '61 s' AS moment,
		(n % 40 / 4.0)::float8 AS weight, round(n % 30 / 2.0, 1 + n % 2) AS price,
		'brand ' || nullif(n % 90, 0) AS brand, md5((n % 50)::text)::uuid AS token,
		CASE WHEN n % 7 > 1 THEN ARRAY[n % 4, n % 150, NULL] WHEN n % 7 = 1 THEN '{}' END AS tags,
		ARRAY['a' || n % 3, 'b'] AS words, ARRAY[n % 6, -1]::bitmap AS ids,
		repeat('x', CASE WHEN n > 6000 THEN 7000 ELSE 0 END) AS filler
	FROM generate_series(1, 6003) AS n;
	CREATE TABLE stored (LIKE made) WITH (autovacuum_enabled = off);
	ALTER TABLE stored ALTER filler SET STORAGE plain;
	INSERT INTO stored SELECT * FROM made WHERE serial <= 6000;
	CREATE INDEX golden ON stored USING bitmap
		(serial, flag, few, many, sparse, day, moment, weight, price, brand, token, tags, words, ids)
		WITH (segment_rows = 5000);
	DELETE FROM stored WHERE serial % 101 = 0;
	VACUUM (INDEX_CLEANUP on) stored;
	INSERT INTO stored SELECT * FROM made WHERE serial > 6000;
	SET jit = off;
	SET enable_seqscan = off
	SQL

if (!-e "test/data/golden/$name")
{
	# Each page begins with a place in the WAL, which means nothing to another server.
	my $pages = join '', map { "\0" x 8 . substr $_, 8 } unpack '(a8192)*', read_index_file($session, 'golden');

	gzip(\$pages, "$PostgreSQL::Test::Utils::log_path/$name", Minimal => 1, Level => 9);
	die "test/data/golden/$name is missing";
}
gunzip("test/data/golden/$name", \my $bytes) or die "cannot read $name";
replace_index_file($session, 'golden', $bytes);

is($session->run(q{SELECT rows, dead_rows, pending_rows, segments FROM bitmap_index_info('golden')}),
	'5944|59|3|2', 'it has segments, dead rows and a log');

sub check
{
	my ($state) = @_;

	is($session->attempt(q{SELECT bitmap_index_verify('golden')}), '', "$state: every value is there");
	for my $condition (
		'serial BETWEEN 2000 AND 5100', 'flag', 'few IS NULL', 'many = 0', 'many = 77',
		'sparse < 0', q{day = '2020-02-02'}, q{moment > '2020-01-04 UTC'}, 'weight = 2.25',
		'price = 3.5', q{brand = 'brand 7'}, q{token = md5('3')::uuid}, q{tags @> '{149}'},
		q{tags <@ '{}'}, q{words && '{a1}'}, 'ids @> 5')
	{
		my $query = "SELECT count(*), sum(serial), sum(length(filler)) FROM %s WHERE $condition";

		like($session->run(sprintf "EXPLAIN $query", 'stored'), qr/on golden/, "$condition: is indexed");
		is( $session->run(sprintf $query, 'stored'),
			$session->run(sprintf $query, 'stored TABLESAMPLE BERNOULLI (100)'),
			'and finds its rows');
	}
	return;
}

check('as stored');
$session->run(<<~'SQL');
	UPDATE stored SET many = 77 WHERE serial % 4 = 0;
	VACUUM stored;
	SELECT bitmap_index_compact('golden')
	SQL
check('changed');

done_testing();
