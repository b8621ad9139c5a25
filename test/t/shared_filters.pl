# Shared filters under eight clients, and through a crash, a standby, a dump, pg_upgrade and logical
# replication.
use strict;
use warnings;

use BitmapTest qw(start_node sql_error);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('shared', allows_streaming => 'logical', conf => <<~'CONF');
	shared_buffers = 64MB
	log_statement = none
	max_prepared_transactions = 1
	CONF

# Every transaction must succeed, which rules out deadlocks and serialization failures. A script
# stops pgbench by dividing by zero.
sub clients
{
	my ($turns, $name, %scripts) = @_;
	my $total = 8 * $turns;

	$node->pgbench("--no-vacuum --random-seed=1 --client=8 --transactions=$turns",
		0, [qr{processed: $total/$total}], [qr/\A(?!.*error)/s], $name, \%scripts);
	return;
}

# Few roots, so that the clients meet all the time and the filters must grow.
sub create_filter
{
	my ($kind, $name, $roots, $fpp) = @_;

	$node->safe_psql('postgres', "SELECT ${kind}_create('$name', 1, $fpp); UPDATE $name SET roots = $roots");
	return;
}

$node->safe_psql('postgres', <<~'SQL');
	CREATE SEQUENCE ids;
	CREATE TABLE told (kind text, key bigint, PRIMARY KEY (kind, key));
	CREATE TABLE items (id bigint PRIMARY KEY DEFAULT nextval('ids'), client integer, key bigint)
	PARTITION BY HASH (id);
	CREATE TABLE items_0 PARTITION OF items FOR VALUES WITH (MODULUS 2, REMAINDER 0);
	CREATE TABLE items_1 PARTITION OF items FOR VALUES WITH (MODULUS 2, REMAINDER 1);
	CREATE INDEX ON items (client, id)
	SQL

# A key that two clients were told is new would break the primary key of "told".
for my $kind (qw(bf cf))
{
	my $one = "INSERT INTO told SELECT '$kind', :k WHERE ${kind}_insert('race_$kind', :k)";
	my $draw = "\\set k random(1, 20000)\n";

	create_filter($kind, "race_$kind", 5, 0.01);
	clients(
		60, "$kind: one caller is told that a key is new",
		"${kind}_one" => "$draw $one",
		"${kind}_undone" => "$draw BEGIN; SELECT ${kind}_insert('race_$kind', :k); ROLLBACK",
		"${kind}_batch" => <<~"SQL");
			INSERT INTO told SELECT '$kind', key
			FROM (SELECT ARRAY(SELECT (random() * 20000)::integer FROM generate_series(1, 100)) AS keys) AS drawn,
			     unnest(keys, ${kind}_insert_all('race_$kind', keys)) AS answers (key, is_new)
			WHERE is_new
			SQL
	is( $node->safe_psql(
			'postgres', "SELECT count(*) > 5000, bool_and(${kind}_exists('race_$kind', key))
			             FROM told WHERE kind = '$kind'"),
		't|t', "$kind: and every such key is found");
}

create_filter('bf', 'guard', 2, 1e-4);
create_filter('cf', 'counts', 2, 0.01);
$node->safe_psql('postgres', "SELECT bf_track('guard', 'items', 'key'), cf_track('counts', 'items', 'key')");

# A client changes only its own rows, so only the filters could make it wait or fail.
my $insert = 'INSERT INTO items (client, key) SELECT :client_id, random() * 30000 FROM generate_series(1, 30)';
my $newest = 'SELECT id FROM items WHERE client = :client_id ORDER BY id DESC LIMIT 5';
my $missed = "count(*) FILTER (WHERE NOT (bf_exists('guard', key) AND cf_exists('counts', key)))";
my $read = "SELECT 1 / ($missed = 0)::integer FROM (SELECT key FROM items ORDER BY id DESC LIMIT 40) AS last";
my $work = "$insert; UPDATE items SET key = key + 1, id = DEFAULT WHERE id IN ($newest);
            SAVEPOINT s; $insert; ROLLBACK TO s; DELETE FROM items WHERE id IN ($newest); $read";

clients(
	70, 'writers at either isolation level never fail, and readers miss nothing',
	committed => "BEGIN; $work; COMMIT",
	repeatable => "BEGIN ISOLATION LEVEL REPEATABLE READ; $work; COMMIT",
	undone => "BEGIN; $work; ROLLBACK",
	read => $read);

my $agrees = "SELECT count(*) > 1500, $missed, (cf_stats('counts')).keys - count(*) FROM items";

is($node->safe_psql('postgres', $agrees), 't|0|0', 'the filters hold exactly the rows');
is($node->safe_psql('postgres', 'SELECT (SELECT bool_or(overflows) FROM guard), bool_or(overflows) FROM counts'),
	't|t', 'and grew meanwhile');

$node->backup('base');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($node, 'base', has_streaming => 1);
$standby->start;

# A prepared transaction holds the roots, so that the next one leaves side rows.
my $more = 'INSERT INTO items (key) SELECT generate_series(-300, -1)';

$node->safe_psql('postgres', "BEGIN; $more; PREPARE TRANSACTION 'held'; $more; DELETE FROM items WHERE id % 10 = 0");
$node->stop('immediate');
$node->start;
is($node->safe_psql('postgres', $agrees), 't|0|0', 'a crash loses nothing');
$node->safe_psql('postgres', "ROLLBACK PREPARED 'held'");
is($node->safe_psql('postgres', 'SELECT count(*) > 0 FROM counts WHERE part <> 0'), 't', 'side rows are left');

$node->wait_for_catchup($standby, 'replay', $node->lsn('insert'));
is($standby->safe_psql('postgres', $agrees), 't|0|0', 'a standby answers probes');
like(sql_error($standby, "SELECT bf_insert('guard', 1)"), qr/25006/, 'and refuses changes');
$standby->stop;

my $dump = PostgreSQL::Test::Utils::tempdir . '/dump';

$node->command_ok([ qw(pg_dump --format=custom), "--file=$dump", 'postgres' ], 'dump');
$node->safe_psql('postgres', 'CREATE DATABASE restored; CREATE DATABASE replica');
$node->command_ok([ qw(pg_restore --exit-on-error --jobs=2 --dbname=restored), $dump ], 'restore');
is($node->safe_psql('restored', "SELECT bf_stats('guard'), cf_stats('counts')") =~ s/(\.\d{6})\d+/$1/gr,
	$node->safe_psql('postgres', "SELECT bf_stats('guard'), cf_stats('counts')") =~ s/(\.\d{6})\d+/$1/gr,
	'a dump restores the filters and their parameters');
$node->safe_psql('restored', "TRUNCATE items_0; $more; $more; UPDATE items SET key = key - 1000 WHERE key < 0");
is($node->safe_psql('restored', $agrees), 't|0|0', 'and their triggers');

my $upgraded = PostgreSQL::Test::Cluster->new('upgraded');
my $bindir = (run_command([qw(pg_config --bindir)]))[0];

$upgraded->init(extra => [qw(--encoding=UTF8 --no-locale)]);
$node->stop;
command_ok(
	[   'env', '--chdir=' . PostgreSQL::Test::Utils::tempdir, 'pg_upgrade',
		'--old-bindir' => $bindir,
		'--old-datadir' => $node->data_dir,
		'--new-datadir' => $upgraded->data_dir,
		'--old-port' => $node->port,
		'--new-port' => $upgraded->port,
		'--socketdir' => $upgraded->host
	],
	'pg_upgrade');
$node->start;
$upgraded->start;
$upgraded->safe_psql('postgres', <<~'SQL');
	TRUNCATE items_0;
	ALTER TABLE items DETACH PARTITION items_0;
	INSERT INTO items_0 (id, key) SELECT n, n FROM generate_series(-99, -1) AS n
	WHERE satisfies_hash_partition('items'::regclass, 2, 0, n::bigint);
	ALTER TABLE items ATTACH PARTITION items_0 FOR VALUES WITH (MODULUS 2, REMAINDER 0)
	SQL
is($upgraded->safe_psql('postgres', $agrees), 't|0|0', 'pg_upgrade keeps the filters and the event trigger');
$upgraded->stop;

$node->command_ok([ qw(pg_restore --exit-on-error --schema-only --dbname=replica), $dump ], 'restore the schema');
$node->safe_psql('postgres', <<~'SQL');
	CREATE PUBLICATION filters FOR TABLE items, guard, counts;
	SELECT pg_create_logical_replication_slot('filters', 'pgoutput')
	SQL
$node->safe_psql('replica', "CREATE SUBSCRIPTION filters CONNECTION '@{[ $node->connstr('postgres') =~ s/'/''/gr ]}'
                             PUBLICATION filters WITH (create_slot = false)");
$node->poll_query_until('replica', "SELECT bool_and(srsubstate IN ('r', 's')) FROM pg_subscription_rel")
  or die "the tables were not copied\n";
$node->safe_psql('postgres', "$more; DELETE FROM items WHERE id % 10 = 1");
$node->wait_for_catchup('filters', 'replay', $node->lsn('insert'));
is($node->safe_psql('replica', $agrees), 't|0|0', 'logical replication carries a filter');

done_testing();
