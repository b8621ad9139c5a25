# A hypertable gives a plain table's answers, whichever of its chunks are compressed and however the two
# libraries are loaded. The chunks that are not compressed answer from their bitmap indexes.
use strict;
use warnings;

use BitmapTest qw(start_node extension_is_available);
use Session;
use Test::More;

plan skip_all => 'TimescaleDB is not installed' unless extension_is_available('timescaledb');

my $node = start_node('timescaledb', conf => <<~'CONF');
	shared_preload_libraries = timescaledb
	timescaledb.telemetry_level = off
	timescaledb.max_background_workers = 0
	timezone = UTC
	autovacuum = off
	jit = off
	log_statement = none
	CONF

# Four chunks of a week. The dropped column gives the chunks other column numbers than their parent.
$node->safe_psql('postgres', <<~'SQL');
	CREATE EXTENSION timescaledb;
	CREATE FUNCTION new_rows(first integer, last integer, step integer)
	RETURNS TABLE (at timestamptz, id integer, device integer, kind text, level integer, tags integer[], note text)
	LANGUAGE sql AS $$
		SELECT timestamptz '2024-01-04' + n * interval '20 s', n, n * 7 % 50, 'kind ' || n % 11,
		       nullif(n * 37 % 1000, 5), ARRAY[n % 3, 10 + n % 13], md5(n::text)
		FROM generate_series(first, last, step) AS n $$;
	CREATE TABLE plain AS SELECT * FROM new_rows(0, 120000, 2);
	CREATE TABLE hyper (dropped integer, LIKE plain);
	ALTER TABLE hyper DROP dropped;
	SELECT create_hypertable('hyper', 'at', chunk_time_interval => interval '7 days');
	ALTER TABLE hyper SET (timescaledb.compress, timescaledb.compress_segmentby = 'device');
	INSERT INTO hyper TABLE plain;
	CREATE INDEX ON hyper USING bitmap (at, device, kind, level, tags);
	CREATE INDEX ON hyper (id);
	CREATE TABLE devices AS SELECT n AS device, 'site ' || n % 6 AS site FROM generate_series(2, 55) AS n;
	ALTER TABLE devices ADD PRIMARY KEY (device);
	CREATE TABLE chosen AS SELECT bitmap_agg(n) AS ids FROM generate_series(0, 120000, 1001) AS n;
	SQL

# Its value is not known until the query runs, so TimescaleDB leaves chunks out only then.
my $late = q{current_setting('test.since')::timestamptz};

# Each with the node that must answer it while no chunk is compressed, if any.
my @queries = (
	[ Aggregate => q{SELECT count(*) FROM %s WHERE kind = 'kind 3' AND level < 500} ],
	[ Aggregate => 'SELECT kind, count(*), sum(level), avg(level), max(at) FROM %s GROUP BY 1 ORDER BY 1' ],
	[ Aggregate => 'SELECT device, count(DISTINCT kind) FROM %s WHERE tags @> ARRAY[12] GROUP BY 1 ORDER BY 1' ],
	[ Aggregate => 'SELECT kind, device % 2, count(level) FROM %s GROUP BY ROLLUP (1, 2) ORDER BY 1, 2' ],
	[ Aggregate => 'SELECT tag, count(*) FROM %s, unnest(tags) AS tag WHERE level > 100 GROUP BY 1 ORDER BY 1' ],
	[ Aggregate => q{SELECT kind, count(*) FROM %s WHERE at >= '2024-01-26' GROUP BY 1 ORDER BY 1} ],
	[ Aggregate => "SELECT kind, sum(level) FROM %s WHERE at > $late GROUP BY 1 ORDER BY 1" ],
	[ Aggregate => q{SELECT time_bucket('1 day', at), count(*), sum(level) FROM %s GROUP BY 1 ORDER BY 1} ],
	[ Aggregate => <<~'SQL' ],
		SELECT time_bucket('5 hours', at, timestamptz '2024-01-01 00:07'), kind, max(level) FROM %s
		WHERE device < 20 GROUP BY 1, 2 ORDER BY 1, 2
		SQL
	[ Aggregate => <<~'SQL' ],
		SELECT time_bucket('1 month', at), time_bucket('1 day', at, 'Asia/Kolkata'), count(*) FROM %s
		WHERE level < 300 AND time_bucket('1 day', at) < '2024-01-20' GROUP BY 1, 2 ORDER BY 1, 2
		SQL
	[ Aggregate => 'SELECT site, count(*), sum(level) FROM %s JOIN devices USING (device) GROUP BY 1 ORDER BY 1' ],
	[ Aggregate => <<~"SQL" ],
		SELECT site, kind, count(*) FROM %s LEFT JOIN devices USING (device)
		WHERE at > $late GROUP BY 1, 2 ORDER BY 1, 2
		SQL
	[ Page => q{SELECT * FROM %s WHERE kind = 'kind 3' ORDER BY level DESC, at LIMIT 10 OFFSET 20} ],
	[ Page => "SELECT id, count(*) OVER () FROM %s WHERE at > $late AND level < 900 ORDER BY level, at LIMIT 5" ],
	[ Page => 'SELECT note, site FROM %s JOIN devices USING (device) ORDER BY level, at LIMIT 10' ],
	[ Rows => "SELECT at, level + 1 FROM %s WHERE kind = 'kind 3' AND level < 20 AND at > $late ORDER BY 2, 1" ],
	[ undef, "SELECT at, level FROM %s WHERE kind = 'kind 3' AND level < 20 AND at > $late ORDER BY at DESC" ],
	[ undef, "SELECT level, at FROM %s WHERE kind = 'kind 3' AND at > $late ORDER BY at DESC LIMIT 7" ],
	[ undef, 'SELECT DISTINCT device FROM %s WHERE level < 10 ORDER BY 1' ],
	[ undef, 'SELECT DISTINCT ON (device) device, at, level FROM %s WHERE level < 90 ORDER BY 1, 2 DESC' ],
	[ undef, 'SELECT min(at), max(at) FROM %s WHERE level = 74' ],
	[ undef, 'SELECT first(level, at), last(level, at) FROM %s WHERE device = 14' ],
	[ undef, 'SELECT kind, first(level, at), last(device, at) FROM %s WHERE level < 90 GROUP BY 1 ORDER BY 1' ],
	[ undef, q{SELECT count(*), sum(level) FROM %s WHERE at < '2020-01-01'} ],
	[ undef, <<~'SQL' ],
		SELECT time_bucket_gapfill('6 hours', at), count(*), locf(max(level)) FROM %s
		WHERE at >= '2024-01-02' AND at < '2024-02-03' AND level < 4 GROUP BY 1 ORDER BY 1
		SQL
	[ undef, <<~'SQL' ],
		SELECT day, (SELECT sum(level) FROM %s WHERE at >= day AND at < day + '1 day' AND kind = 'kind 1')
		FROM generate_series(timestamptz '2024-01-01', '2024-02-03', '4 days') AS day ORDER BY 1
		SQL
	[ undef, 'SELECT site, count(*) FROM devices WHERE device IN (SELECT device FROM %s WHERE level = 74) GROUP BY 1 ORDER BY 1' ],
	[ undef, 'SELECT count(*), sum(level) FROM %s WHERE id <@ (SELECT ids FROM chosen)' ],
	[ undef, 'SELECT count(*), sum(level) FROM %s JOIN chosen ON id <@ ids' ]);

# Each leads TimescaleDB to other nodes. With the first, the plans are checked too.
my @settings = (
	'',
	'SET enable_seqscan = off; SET enable_indexscan = off; SET enable_bitmapscan = off;',
	'SET timescaledb.enable_chunk_append = off;',
	'SET timescaledb.enable_optimizations = off;',
	'SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0;');

# TimescaleDB's own library is loaded by a session's first statement: after any that is preloaded,
# and before any that the statement needs.
my %orders = (
	'ours on demand' => q{shared_preload_libraries = timescaledb},
	'ours preloaded first' => q{shared_preload_libraries = 'bitmap, timescaledb'},
	'ours preloaded last' => q{shared_preload_libraries = 'timescaledb, bitmap'},
	'ours for each session' => q{shared_preload_libraries = timescaledb; session_preload_libraries = bitmap});

sub on_table
{
	my ($query, $table) = @_;

	return $query =~ s/%s/$table/r;
}

sub change_both
{
	my ($change) = @_;

	return join ';', map { on_table($change, $_) } qw(plain hyper);
}

sub compress
{
	my ($before) = @_;

	return "SELECT compress_chunk(chunk) FROM show_chunks('hyper', older_than => timestamptz '$before') AS chunk";
}

# Runs the SQL, after which so many chunks have nothing compressed, and asks every query.
sub check_state
{
	my ($state, $plain_chunks, $sql) = @_;
	my $start = q{RESET ALL; SET test.since = '2024-01-13 12:00';};

	$node->safe_psql('postgres', "SET client_min_messages = error; $sql");

	my @answers = map { $node->safe_psql('postgres', $start . on_table($_->[1], 'plain')) } @queries;

	for my $order (sort keys %orders)
	{
		$node->append_conf('postgresql.conf', "session_preload_libraries = ''; $orders{$order}" =~ tr/;/\n/r);
		$node->restart;

		my $session = Session->new($node);

		while (my ($number, $case) = each @queries)
		{
			my ($answered_by, $query) = ($case->[0], on_table($case->[1], 'hyper'));
			my $name = "$state; $order: " . $query =~ s/\n/ /gr;

			is($session->attempt("$start $_ $query"), $answers[$number], "$name $_") for @settings;
			next unless $answered_by && $plain_chunks == 4;
			like($session->run("$start EXPLAIN $query"), qr/\(Bitmap$answered_by\)/, "$name: the plan");
		}

		my $plan = $session->run("$start EXPLAIN " . on_table($queries[0][1], 'hyper'));

		is(scalar(() = $plan =~ /\(BitmapSegments\)/g), $plain_chunks, "$state; $order: plain chunks use the index")
		  or diag $plan;

		# A chunk can be read by its own name too.
		my @chunks = split /\n/, $session->run(q{SELECT show_chunks('hyper')});
		my $count = 0;

		$count += $session->run(on_table($queries[0][1], $_)) for @chunks;
		is($count, $answers[0], "$state; $order: the chunks add up");
	}
	return;
}

check_state('plain', 4, 'VACUUM ANALYZE');
check_state('mixed', 2, compress('2024-01-18') . '; VACUUM ANALYZE');
check_state(
	'partly compressed', 2,
	join ';',
	change_both('INSERT INTO %s SELECT * FROM new_rows(1, 120000, 6)'),
	'VACUUM ANALYZE',
	change_both('UPDATE %s SET level = level + 1 WHERE device = 14 AND level < 600'),
	change_both(q{DELETE FROM %s WHERE device = 28 AND kind = 'kind 3'}));
check_state('compressed', 0, compress('2025-01-01') . '; VACUUM ANALYZE');
check_state('decompressed', 4, q{SELECT decompress_chunk(show_chunks('hyper')); VACUUM ANALYZE});

# Only in the session that creates TimescaleDB can its hooks come after ours.
$node->safe_psql('postgres', 'CREATE DATABASE later');
is($node->safe_psql('later', <<~'SQL') =~ s/.*\n//sr, '3000|13500', 'it can be created after ours is loaded');
	CREATE EXTENSION bitmap;
	CREATE TABLE hyper AS SELECT n AS at, n % 10 AS kind FROM generate_series(0, 29999) AS n;
	CREATE INDEX ON hyper USING bitmap (at, kind);
	SELECT count(*) FROM hyper;
	CREATE EXTENSION timescaledb;
	SELECT create_hypertable('hyper', 'at', chunk_time_interval => 10000, migrate_data => true);
	ALTER TABLE hyper SET (timescaledb.compress);
	SELECT compress_chunk(chunk) FROM show_chunks('hyper', older_than => 10000) AS chunk;
	VACUUM ANALYZE;
	SELECT count(*), sum(kind) FROM hyper WHERE at BETWEEN 9000 AND 11999
	SQL

done_testing();
