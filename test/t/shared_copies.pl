# A tracked filter misses no key after an update from 1.1, a restore or logical replication. Also
# what it refuses, and when its event trigger loads the library.
use strict;
use warnings;

use BitmapTest qw(start_node extension_is_available sql_error);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('copies', allows_streaming => 'logical', conf => <<~'CONF');
	wal_retrieve_retry_interval = 100ms
	wal_receiver_status_interval = 1s
	max_replication_slots = 20
	max_wal_senders = 20
	max_logical_replication_workers = 12
	max_worker_processes = 16
	max_connections = 30
	CONF
my $folder = PostgreSQL::Test::Utils::tempdir;

my $table = <<~'SQL';
	CREATE TABLE t (k integer PRIMARY KEY) PARTITION BY RANGE (k);
	CREATE TABLE t0 PARTITION OF t FOR VALUES FROM (0) TO (1000);
	SQL
my $tracked = "$table SELECT cf_track(cf_create('f', 1000, 1e-9), 't', 'k');";
my $rows = 'INSERT INTO t SELECT generate_series(1, 100);';

sub new_database
{
	my ($name, $sql, $version) = @_;

	$node->safe_psql('postgres', "CREATE DATABASE $name");
	$node->safe_psql($name, 'CREATE EXTENSION bitmap' . ($version ? " VERSION '$version'" : '') . "; $sql");
	return;
}

# The rows, those that the filter misses, its copies, and its answer for a key that no row has.
sub state_of
{
	return $node->safe_psql(shift, <<~'SQL');
		SELECT count(*), count(*) FILTER (WHERE NOT cf_exists('f', k)), (cf_stats('f')).keys, cf_exists('f', -1) FROM t
		SQL
}

sub error_in
{
	my ($database, $sql) = @_;
	my (undef, undef, $stderr) = $node->psql($database, $sql);

	return $stderr;
}

sub ddl_loads_library
{
	return $node->safe_psql(shift, <<~'SQL');
		CREATE TEMP TABLE plain ();
		ALTER TABLE plain ADD n integer;
		SELECT current_setting('bitmap.simd', true) IS NOT NULL
		SQL
}

# Adds two keys in ways that 1.1 missed, and fails if a user's trigger misses one.
my $as_replica = <<~'SQL';
	SET session_replication_role = replica;
	CREATE TABLE t1 AS SELECT 1000 AS k;
	ALTER TABLE t1 ALTER k SET NOT NULL;
	ALTER TABLE t ATTACH PARTITION t1 FOR VALUES FROM (1000) TO (2000);
	CREATE FUNCTION has(k integer) RETURNS boolean LANGUAGE plpgsql AS $$ BEGIN RETURN cf_exists('f', k); END $$;
	INSERT INTO t VALUES (500) RETURNING 1 / has(k)::integer
	SQL

is(ddl_loads_library('postgres'), 'f', 'with nothing tracked, DDL on tables does not load the library');
$node->safe_psql('postgres', <<~"SQL");
	CREATE ROLE plain_user;
	GRANT CREATE ON SCHEMA public TO plain_user;
	SET ROLE plain_user;
	$tracked
	SQL
is(ddl_loads_library('postgres'), 't', 'any user\'s tracking enables the event trigger');
$node->safe_psql('postgres', "SET ROLE plain_user; SELECT cf_untrack('f', 't', 'k')");
is(ddl_loads_library('postgres'), 'f', 'and untracking disables it');
$node->safe_psql('postgres', "SELECT cf_track('f', 't', 'k'); DROP TABLE t; CREATE TABLE next ()");
is(ddl_loads_library('postgres'), 'f', 'as does the first event after the last tracked table is dropped');

# The triggers as 1.1 created them, and as its dumps do.
sub triggers_of_1_1
{
	my ($filter, $source) = @_;
	my $end = "'$filter'::regclass IS NOT NULL) EXECUTE FUNCTION bitmap_track();";
	my $all = "INSERT OR UPDATE OR DELETE OR TRUNCATE ON $source FOR EACH STATEMENT WHEN ($end";

	return <<~"SQL";
		CREATE TRIGGER ${filter}_k_begin BEFORE $all
		CREATE TRIGGER ${filter}_k_delete AFTER DELETE ON $source FOR EACH ROW WHEN (OLD.k IS NOT NULL AND $end
		CREATE TRIGGER ${filter}_k_end AFTER $all
		CREATE TRIGGER ${filter}_k_insert AFTER INSERT ON $source FOR EACH ROW WHEN (NEW.k IS NOT NULL AND $end
		CREATE TRIGGER ${filter}_k_update AFTER UPDATE ON $source FOR EACH ROW
		WHEN (record_image_ne(ROW(OLD.k), ROW(NEW.k)) AND $end
		SQL
}

my $of_1_1 =
	"$table SELECT cf_create('f', 1000, 1e-9);"
  . triggers_of_1_1('f', 't')
  . join('', grep { /STATEMENT/ } split /^/m, triggers_of_1_1('f', 't0'))
  . $rows;

new_database('updated', $of_1_1, '1.1');
is(state_of('updated'), '100|0|100|f', 'the triggers of 1.1 work on its catalog');
$node->safe_psql('updated', "ALTER EXTENSION bitmap UPDATE; $as_replica");
is(state_of('updated'), '102|0|102|f', 'the update brings them up to date');
new_database('missed', <<~"SQL", '1.1');
	CREATE TABLE t (k integer);
	SELECT cf_track(cf_create('f', 1000, 1e-9), 't', 'k'), bf_track(bf_create('b', 1000, 1e-9), 't', 'k');
	$rows
	ALTER TABLE t DISABLE TRIGGER USER;
	ALTER EVENT TRIGGER bitmap_track_ddl DISABLE;
	INSERT INTO t SELECT generate_series(91, 150);
	ALTER TABLE t ENABLE TRIGGER USER;
	ALTER EVENT TRIGGER bitmap_track_ddl ENABLE;
	SQL
is(state_of('missed'), '160|50|100|f', '1.1 could miss rows');
$node->safe_psql('missed', 'ALTER EXTENSION bitmap UPDATE');
is(state_of('missed'), '160|0|160|f', 'the update adds just the missing copies');
is($node->safe_psql('missed', "SELECT bool_and(bf_exists('b', k)), bf_exists('b', -1) FROM t"),
	't|f', 'and the keys of a Bloom filter');
new_database('old_dump', "$of_1_1 $as_replica");
is(state_of('old_dump'), '102|0|102|f', 'and so does a restore');

new_database('origin', "$tracked $rows");
$node->command_ok([ qw(pg_dump --format=custom), "--file=$folder/dump", 'origin' ], 'dump');
$node->safe_psql('postgres', 'CREATE DATABASE restored');
$node->command_ok([ qw(pg_restore --exit-on-error --jobs=2 --dbname=restored), "$folder/dump" ], 'restore');
$node->safe_psql('restored', $as_replica);
is(state_of('restored'), '102|0|102|f', 'a restored tracking is whole, and has each key once');

my @data_only = (qw(pg_restore --exit-on-error --data-only --disable-triggers), "$folder/dump");

new_database('table_only', $tracked);
$node->command_ok([ @data_only, qw(--table=t0 --dbname=table_only) ], 'restore the table with triggers disabled');
is(state_of('table_only'), '100|0|100|f', 'enabling them adds the keys');
new_database('filter_last', "$tracked TRUNCATE f");
$node->command_ok([ @data_only, "--table=$_", '--dbname=filter_last' ], "restore $_") for qw(t0 f);
is(state_of('filter_last'), '100|0|100|f', 'unless the filter is restored afterwards');

sub subscribe
{
	my ($name, $published, $options) = @_;
	my $connection = $node->connstr('origin') =~ s/'/''/gr;

	$node->safe_psql('origin', "CREATE PUBLICATION $name FOR $published;
	                            SELECT pg_create_logical_replication_slot('$name', 'pgoutput')");
	return error_in($name, "CREATE SUBSCRIPTION $name CONNECTION '$connection' PUBLICATION $name
	                        WITH (create_slot = false, $options)");
}

# How each subscriber is set up, what it is told, and its state after the publisher's changes.
my $left_out = qr/NOTICE: .* leaves it out/;
my %subscribers = (
	own_filter => [ $tracked, 'TABLE t', 'enabled', qr/\A\z/, '90|0|90|f' ],
	both_sent => [ "$tracked INSERT INTO t VALUES (999)", 'ALL TABLES', 'enabled', $left_out, '91|0|91|f' ],
	no_deletes => [ $tracked, "ALL TABLES WITH (publish = 'insert, update')", 'enabled', $left_out, '150|0|150|f' ],
	no_copy => [ $tracked, 'ALL TABLES', 'copy_data = false', $left_out, '40|0|40|f' ],
	untracked => [ "$table SELECT cf_create('f', 1e6)", 'ALL TABLES', 'enabled', qr/\A\z/, '90|0|90|f' ],
	not_updated => [ $of_1_1 =~ s/\Q$rows//r, 'TABLE t', 'enabled', qr/\A\z/, '90|0|0|t', '1.1' ],
	schema_only => [ "$tracked TRUNCATE f", 'ALL TABLES', 'enabled', qr/WARNING: .* will be true/, '90|0|90|t' ]);

new_database('has_keys', "$table SELECT cf_insert(cf_create('f', 10), 1)");
like(subscribe('has_keys', 'TABLE f', 'enabled = false'), qr/cannot copy shared filter "f"/, 'keys are in the way');
for my $name (sort keys %subscribers)
{
	my ($setup, $published, $options, $message, undef, $version) = $subscribers{$name}->@*;

	new_database($name, $setup, $version);
	like(subscribe($name, $published, $options), $message, "$name: subscribe");
	$node->poll_query_until($name, "SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel")
	  or die "$name: the tables were not copied\n";
}
like(error_in('both_sent', 'ALTER SUBSCRIPTION both_sent REFRESH PUBLICATION'), $left_out, 'a refresh does the same');
$node->safe_psql('origin', <<~'SQL');
	INSERT INTO t SELECT generate_series(101, 150);
	DELETE FROM t WHERE k > 140 OR k <= 50;
	UPDATE t SET k = k + 200 WHERE k < 110
	SQL
for my $name (sort keys %subscribers)
{
	$node->wait_for_catchup($name, 'replay', $node->lsn('insert'));
	is(state_of($name), $subscribers{$name}[4], "$name: later changes");
}
$node->safe_psql('not_updated', 'ALTER EXTENSION bitmap UPDATE');
is(state_of('not_updated'), '90|0|90|f', 'the update adds the keys of replicated rows');
like(error_in('untracked', $_), qr/which a subscription writes/, "a subscriber refuses $_")
  for "SELECT cf_track('f', 't', 'k')", "SELECT cf_insert('f', 999)";
like(error_in('schema_only', 'DROP SUBSCRIPTION schema_only'), qr/WARNING: .* is true/, 'a subscription ends');
is(state_of('schema_only'), '90|0|90|t', 'what it wrote is still not trusted');
$node->safe_psql('schema_only',
	"SELECT cf_untrack('f', 't', 'k'); DELETE FROM f WHERE shard >= 0; SELECT cf_track('f', 't', 'k')");
is(state_of('schema_only'), '90|0|90|f', 'until the filter is filled afresh');

# With the event trigger off, nothing adds the keys of these rows.
my %unseen = (
	attached => 'CREATE TABLE t1 (k integer NOT NULL); INSERT INTO t1 VALUES (1000); '
	  . 'ALTER TABLE t ATTACH PARTITION t1 DEFAULT',
	enabled => 'ALTER TABLE t0 DISABLE TRIGGER USER; INSERT INTO t VALUES (999); ALTER TABLE t0 ENABLE TRIGGER USER');

for my $name (sort keys %unseen)
{
	new_database($name, "$tracked $rows ALTER EVENT TRIGGER bitmap_track_ddl DISABLE");
	is(state_of($name), '100|0|100|t', 'probes are true while the event trigger is off');
	$node->safe_psql($name, "$unseen{$name}; ALTER EVENT TRIGGER bitmap_track_ddl ENABLE ALWAYS");
	is(state_of($name), '101|0|100|t', "and afterwards, if something was $name meanwhile");
	$node->safe_psql($name, "SELECT cf_untrack('f', 't', 'k'); SELECT cf_track('f', 't', 'k')");
	is(state_of($name), '101|0|201|f', 'until it is tracked again');
}

my $caseless = "CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false)";
my %columns = (
	extension_is_available('citext') && !sql_error($node, 'CREATE EXTENSION citext') ? (citext => 1) : (),
	sql_error($node, $caseless) ? () : ('text COLLATE caseless' => 1));

for my $type (sort keys %columns)
{
	$node->safe_psql('postgres', "CREATE DOMAIN mail AS $type; CREATE TABLE mails (k $type, d mail)");
	like(sql_error($node, "SELECT cf_track('f', 'mails', '$_')"), qr/0A000.*different bytes/, "$type: $_ is refused")
	  for qw(k d);
	$node->safe_psql('postgres', triggers_of_1_1('f', 'mails') . "INSERT INTO mails VALUES ('Ann')");
	like(sql_error($node, "SELECT cf_exists('f', 'ann')"), qr/55000.*Untrack it/s, "$type: so is a probe, after 1.1");
	$node->safe_psql('postgres', <<~'SQL');
		SELECT cf_untrack('f', 'mails', 'k');
		ALTER TABLE mails ADD folded text GENERATED ALWAYS AS (lower(k::text COLLATE "C")) STORED;
		SELECT cf_track('f', 'mails', 'folded')
		SQL
	is($node->safe_psql('postgres', "SELECT cf_exists('f', lower('ANN'))"), 't', "$type: the hint works");
	like(sql_error($node, "SELECT cf_exists('f', 'ANN' COLLATE caseless)"), qr/0A000/, 'a caseless probe is refused')
	  if $type =~ /caseless/;
	$node->safe_psql('postgres', 'DROP TABLE mails; DROP DOMAIN mail');
}

$node->safe_psql('postgres', <<~'SQL');
	SELECT bf_create('brief', 10), bitmap_dictionary('names');
	ALTER TABLE brief SET UNLOGGED;
	ALTER TABLE names SET UNLOGGED;
	SQL
$node->backup('base');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($node, 'base', has_streaming => 1);
$standby->start;
like(sql_error($standby, "SELECT $_"), qr/0A000: cannot access temporary or unlogged/, "a standby refuses $_")
  for "bf_exists('brief', 1)", "bf_stats('brief')", "bitmap_lookup('names', 'a')";

done_testing();
