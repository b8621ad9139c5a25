# DuckDB as a contender. Its copy of a table is in a file beside the server.
package Bench::Index::DuckDB;

use v5.28;
use warnings;
use experimental 'signatures';

use Exporter qw(import);
use File::Temp;
use IPC::Open2;
use JSON::PP;

use Bench::Index::Query qw(answer_of);
use Bench::Suite qw(checkout option);

our @EXPORT_OK = qw(copy_to_duckdb copy_once_to_duckdb duckdb_missing in_duckdb);

# Every time is in UTC, and DuckDB is faster without a zone.
my %types = (
	'timestamp with time zone' => [ 'timestamp', q{%s AT TIME ZONE 'UTC'} ],
	'text[]' => [ 'text[]', 'to_json(%s)' ]);

sub duckdb_missing ()
{
	return option('duckdb') ? undef : 'DuckDB is missing: pass --duckdb PYTHON';
}

# Returns the milliseconds and the rows.
sub ask ($sql)
{
	state($from, $to);
	state $pid = open2($from, $to, option('duckdb'), checkout() . '/bench/lib/ask_duckdb.py',
		option('folder') . '/bench.duckdb');
	local $SIG{PIPE} = 'IGNORE';

	say {$to} encode_json([$sql]);
	my $reply = <$from> // die 'DuckDB did not answer; has ' . option('duckdb') . " the package?\n";
	return decode_json($reply)->@*;
}

sub copy_to_duckdb ($db, $table, $copy)
{
	my $file = File::Temp->new(DIR => option('folder'));
	my $columns = $db->selectall_arrayref(<<~'SQL', undef, $table->{name});
		SELECT format('"%s"', attname), format_type(atttypid, atttypmod) FROM pg_attribute
		WHERE attrelid = ?::regclass AND attnum > 0 ORDER BY attnum
		SQL
	my $definitions = join ', ', map { "$_->[0] " . ($types{ $_->[1] }[0] // $_->[1]) } @$columns;
	my $values = join ', ', map { sprintf $types{ $_->[1] }[1] // '%s', $_->[0] } @$columns;

	# A scan that began in the middle would cost DuckDB the rows' order.
	local $ENV{PGOPTIONS} = '-c synchronize_seqscans=off';
	system('psql', '-Xq', '-d', $db->{pg_db}, '-o', $file, '-c',
		"COPY (SELECT $values FROM $table->{name}) TO STDOUT CSV") == 0
	  or die "cannot export $table->{name}\n";
	ask($_)
	  for "CREATE OR REPLACE TABLE $copy ($definitions)",
	  "COPY $copy FROM " . $db->quote("$file") . q{ (FORMAT csv, HEADER false, ALLOW_QUOTED_NULLS false)}, 'CHECKPOINT';
	return;
}

# For a table that is never updated. A comment on the copy says which file it was made from.
sub copy_once_to_duckdb ($db, $name)
{
	my $source = $db->quote(scalar $db->selectrow_array(<<~'SQL', undef, $name));
		SELECT concat_ws(' ', system_identifier, pg_relation_filepath($1::regclass), pg_relation_size($1::regclass))
		FROM pg_control_system()
		SQL
	my (undef, $copies) = ask("SELECT 1 FROM duckdb_tables() WHERE comment = $source");

	return if @$copies;
	copy_to_duckdb($db, { name => $name }, $name);
	ask("COMMENT ON TABLE $name IS $source");
	return;
}

sub in_duckdb ($sql)
{
	return sub () {
		my ($time, $rows) = ask($sql);
		return ($time, answer_of($rows));
	};
}

1;
