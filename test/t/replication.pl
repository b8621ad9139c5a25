# All four types, and their indexes, reach a streaming replica and logical subscribers.
use strict;
use warnings;

use BitmapTest qw(start_node);
use PostgreSQL::Test::Cluster;
use StoredData qw(create_stored fill_stored stored_digest check_stored run_writers);
use Test::More;

my $primary = start_node(
	'primary',
	allows_streaming => 'logical',
	conf => "shared_buffers = 16MB\nmax_connections = 20\nlog_statement = none");

# The replica gets the tables and indexes through the WAL, not the backup.
$primary->backup('empty');
my $replica = PostgreSQL::Test::Cluster->new('replica');
$replica->init_from_backup($primary, 'empty', has_streaming => 1);
$replica->start;

create_stored($primary, 'postgres');
fill_stored($primary);
$primary->safe_psql('postgres', 'CREATE PUBLICATION everything FOR ALL TABLES');

# Each subscriber copies the rows that there are, then receives changes as text or in binary.
my $subscriber = start_node('subscriber', conf => 'max_logical_replication_workers = 6');
my %binary_option = (as_text => 'false', as_binary => 'true');
my $source = $primary->connstr . ' dbname=postgres';

for my $name (sort keys %binary_option)
{
	$subscriber->safe_psql('postgres', "CREATE DATABASE $name");
	$subscriber->safe_psql($name, 'CREATE EXTENSION bitmap');
	create_stored($subscriber, $name);
	$subscriber->safe_psql($name, <<~"SQL");
		CREATE SUBSCRIPTION $name CONNECTION '$source' PUBLICATION everything
		WITH (binary = $binary_option{$name})
		SQL
}
$subscriber->wait_for_subscription_sync($primary, $_, $_) for keys %binary_option;

# An update that leaves a TOASTed value alone does not send it. In "parts" a set is the row's key.
run_writers($primary);
$primary->safe_psql('postgres', <<~'SQL');
	UPDATE stored SET n = n + 1000 WHERE n = 6;
	ALTER TABLE part_0 REPLICA IDENTITY FULL;
	ALTER TABLE part_1 REPLICA IDENTITY FULL;
	DELETE FROM parts WHERE ids @> 3;
	VACUUM stored
	SQL
my $digest = stored_digest($primary, 'postgres');

for my $name (sort keys %binary_option)
{
	$primary->wait_for_catchup($name);
	check_stored($subscriber, $name, $digest, "subscriber $name");
}

$primary->wait_for_catchup($replica);
check_stored($replica, 'postgres', $digest, 'replica');

$replica->promote;
run_writers($replica);
check_stored($replica, 'postgres', undef, 'promoted replica');

done_testing();
