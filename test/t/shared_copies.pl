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
	max_replication_slots = 20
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

	$node->safe_psql('origin', "CREATE PUBLICATION $name FOR TABLE $published;
	                            SELECT pg_create_logical_replication_slot('$name', 'pgoutput')");
	return error_in($name, "CREATE SUBSCRIPTION $name CONNECTION '$connection' PUBLICATION $name
	                        WITH (create_slot = false, $options)");
}

new_database('own_filter', $tracked);
new_database('both_sent', "$table SELECT cf_track(cf_create('f', 1e6), 't', 'k')");
new_database('has_keys', "$tracked INSERT INTO t VALUES (999)");
is(subscribe('own_filter', 't', 'enabled') . subscribe('both_sent', 't, f', 'enabled'), '', 'subscribe');
like(subscribe('has_keys', 't, f', 'enabled = false'), qr/cannot copy shared filter "f"/, 'keys are in the way');
is(state_of('has_keys'), '1|0|1|t', 'they are kept, and probes are true until the copy is done');
for my $name (qw(own_filter both_sent))
{
	$node->poll_query_until($name, "SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel")
	  or die "$name: the tables were not copied\n";
	is(state_of($name), '100|0|100|f', "$name: the first copy");
}
$node->safe_psql('origin', "TRUNCATE t; $rows DELETE FROM t WHERE k > 90; UPDATE t SET k = k + 100 WHERE k < 50");
for my $name (qw(own_filter both_sent))
{
	$node->wait_for_catchup($name, 'replay', $node->lsn('insert'));
	is(state_of($name), '90|0|90|f', "$name: later changes");
}
like(error_in('both_sent', $_), qr/which a subscription writes/, "a subscriber refuses $_")
  for 'INSERT INTO t VALUES (999)', "SELECT cf_insert('f', 999)";
$node->safe_psql('origin', 'ALTER PUBLICATION both_sent DROP TABLE f');
$node->safe_psql('both_sent', 'ALTER SUBSCRIPTION both_sent REFRESH PUBLICATION; INSERT INTO t VALUES (999)');
$node->safe_psql('origin', 'INSERT INTO t VALUES (998)');
$node->wait_for_catchup('both_sent', 'replay', $node->lsn('insert'));
is(state_of('both_sent'), '92|0|92|f', 'until its filter is taken out of the publication');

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
