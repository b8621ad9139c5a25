# Connections, and data sets loaded on demand.
#
# A data set has up to three parts, each in its own schema: plain tables in "public", our stored
# values in "ours" and pg_roaringbitmap's in "peer". So one table name serves every contender. The
# table bench.loaded remembers each part's tables and a digest of its definition, so that a kept
# server loads only what is missing or has changed.
package Bench::Data;

use v5.28;
use warnings;
use experimental 'signatures';

use DBI;
use Digest::MD5 qw(md5_hex);
use List::Util qw(all uniq);

use Bench::Suite;

my %part_of = (ours => 'ours', base => 'ours', plain => 'ours', peer => 'peer', floor => 'plain');
my %schema_of = (plain => 'public', ours => 'ours', peer => 'peer');

sub connect_as ($contender, $database = undef)
{
	my $schema = $contender eq 'peer' ? 'peer' : 'ours';
	my $db = DBI->connect(
		'dbi:Pg:' . ($database ? "dbname=$database" : ''), undef, undef,
		{   AutoCommit => 1,
			PrintError => 0,
			HandleError => sub (@) { die "$DBI::errstr\n" }
		});

	$db->do("SET search_path = $schema, public; SET client_min_messages = warning");
	return $db;
}

sub peer_version ($db)
{
	return scalar $db->selectrow_array(
		q{SELECT default_version FROM pg_available_extensions WHERE name = 'roaringbitmap'});
}

sub new ($class, $seed, $rebuild)
{
	my $db = connect_as('ours');
	my $self = bless { db => $db, seed => $seed }, $class;

	$db->do(<<~"SQL");
		CREATE SCHEMA IF NOT EXISTS bench;
		CREATE SCHEMA IF NOT EXISTS ours;
		CREATE SCHEMA IF NOT EXISTS peer;
		CREATE TABLE IF NOT EXISTS bench.loaded
		    (name text, part text, digest text, tables text[], PRIMARY KEY (name, part));
		CREATE EXTENSION IF NOT EXISTS pg_prewarm SCHEMA bench;
		CREATE OR REPLACE FUNCTION public.draw(n bigint, stream bigint) RETURNS bigint
		    IMMUTABLE PARALLEL SAFE
		    RETURN hashint8extended(n, stream + ($seed) * 1000000::bigint) & 9223372036854775807;
		CREATE OR REPLACE FUNCTION public.draw_fraction(n bigint, stream bigint) RETURNS float8
		    IMMUTABLE PARALLEL SAFE
		    RETURN (public.draw(n, stream) >> 10)::float8 / (1::bigint << 53)::float8;
		SQL
	$self->{peer_version} = peer_version($db);
	$db->do('CREATE EXTENSION IF NOT EXISTS roaringbitmap SCHEMA peer') if $self->has_peer;
	$self->renew_extension($rebuild);
	return $self;
}

sub has_peer ($self)
{
	return defined $self->{peer_version};
}

sub description ()
{
	my $db = connect_as('ours');
	my $peer = peer_version($db);

	$db->do(q{LOAD 'bitmap'});
	my ($version, $simd) = $db->selectrow_array(
		q{SELECT current_setting('server_version'), current_setting('bitmap.simd', true)});

	return "PostgreSQL $version; kernels: " . ($simd // 'unknown') . '; peer: '
	  . ($peer ? "pg_roaringbitmap $peer" : 'none, since this server does not have pg_roaringbitmap');
}

# A changed install or upgrade script means a new extension, which takes our stored values with it.
sub renew_extension ($self, $rebuild)
{
	my $db = $self->{db};
	my $digest = $db->selectrow_array(<<~'SQL');
		SELECT md5(string_agg(pg_read_file(setting || '/extension/' || file), '' ORDER BY file))
		FROM pg_config, pg_ls_dir(setting || '/extension') AS file
		WHERE name = 'SHAREDIR' AND file LIKE 'bitmap--%.sql'
		SQL

	if ($rebuild || $self->loaded_digest('', 'ours') ne $digest)
	{
		$db->do(<<~"SQL");
			DROP SCHEMA ours CASCADE;
			CREATE SCHEMA ours;
			CREATE EXTENSION bitmap SCHEMA ours;
			DELETE FROM bench.loaded WHERE part = 'ours';
			INSERT INTO bench.loaded VALUES ('', 'ours', '$digest', '{}');
			SQL
	}
	$db->do(q{LOAD 'bitmap'});
	return;
}

sub loaded_digest ($self, $name, $part)
{
	return $self->{db}->selectrow_array(
		'SELECT digest FROM bench.loaded WHERE name = ? AND part = ?', undef, $name, $part) // '';
}

sub loaded_tables ($self, $name, $part)
{
	return $self->{db}->selectcol_arrayref(
		'SELECT unnest(tables) FROM bench.loaded WHERE name = ? AND part = ?', undef, $name, $part)
	  ->@*;
}

sub tables_in ($self, $schema)
{
	return $self->{db}->selectcol_arrayref(
		q{SELECT format('%I.%I', schemaname, tablename) FROM pg_tables WHERE schemaname = ?},
		undef, $schema)->@*;
}

# The named data sets, each after those that it needs.
sub with_needs (@names)
{
	return uniq map {
		my $data_set = $Bench::Suite::data_sets{$_} or die "no data set is named \"$_\"\n";
		(with_needs($data_set->{needs}->@*), $_)
	} @names;
}

# Covers everything that the part is made from. Perl code is taken never to change.
sub digest ($self, $name, $part)
{
	my @sources = map { $Bench::Suite::data_sets{$_}->@{ 'plain', $part } } with_needs($name);

	return md5_hex($self->{seed}, grep { defined && !ref } @sources);
}

sub load_part ($self, $name, $part)
{
	my $definition = $Bench::Suite::data_sets{$name}{$part} // return;
	my $digest = $self->digest($name, $part);
	return if $self->loaded_digest($name, $part) eq $digest;

	my ($db, $schema) = ($self->{db}, $schema_of{$part});
	my @tables;
	$db->begin_work;
	eval {
		$db->do("SET LOCAL search_path = $schema, public");
		$db->do("DROP TABLE IF EXISTS $_ CASCADE") for $self->loaded_tables($name, $part);
		my %before = map { $_ => 1 } $self->tables_in($schema);
		say STDERR "    loading $name ($part)";
		ref $definition ? $definition->($db) : $db->do($definition);
		@tables = grep { !$before{$_} } $self->tables_in($schema);
		$db->do(<<~'SQL', undef, $name, $part, $digest, \@tables);
			INSERT INTO bench.loaded VALUES (?, ?, ?, ?)
			ON CONFLICT (name, part) DO UPDATE SET digest = excluded.digest, tables = excluded.tables
			SQL
		$db->commit;
	} or do {
		my $error = $@;
		$db->rollback;
		die $error;
	};
	$db->do("VACUUM (FREEZE, ANALYZE) $_") for @tables;
	$db->do('CHECKPOINT');
	delete $self->{spoiled}{$name};
	return;
}

sub parts_for (@contenders)
{
	return uniq 'plain', map { $part_of{$_} } @contenders;
}

sub load ($self, $names, @contenders)
{
	# Ours last, so that the other parts are there even if it fails.
	for my $part (sort { ($a eq 'ours') <=> ($b eq 'ours') } parts_for(@contenders))
	{
		$self->load_part($_, $part) for with_needs(@$names);
	}
	return;
}

# Notes that the data sets' tables are about to change, so that they will be loaded again.
sub spoil ($self, $names)
{
	$self->{db}->do(q{UPDATE bench.loaded SET digest = '' WHERE name = ANY (?)}, undef, $names);
	$self->{spoiled}{$_} = 1 for @$names;
	return;
}

# Whether this run has spoiled them.
sub is_spoiled ($self, $names)
{
	return all { $self->{spoiled}{$_} } @$names;
}

# Reads the data sets' tables, their TOAST tables and the indexes of both into shared buffers.
sub warm ($self, $names, @contenders)
{
	my @tables;

	for my $part (parts_for(@contenders))
	{
		push @tables, map { $self->loaded_tables($_, $part) } with_needs(@$names);
	}
	$self->{db}->do(<<~'SQL', undef, \@tables);
		WITH heap AS (SELECT unnest(ARRAY[oid, reltoastrelid]) AS id
		              FROM pg_class WHERE oid = ANY (?::regclass[]))
		SELECT bench.pg_prewarm(id)
		FROM (TABLE heap UNION SELECT indexrelid FROM pg_index JOIN heap ON indrelid = id) AS relation
		WHERE id <> 0
		SQL
	return;
}

1;
