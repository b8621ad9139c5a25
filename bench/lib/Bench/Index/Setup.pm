# Builds each contender's indexes on a table, and brings tables into the states that are measured.
#
# An index belongs to the owner in its name: TABLE_ours, TABLE_fresh or TABLE_plain_COLUMN.
package Bench::Index::Setup;

use v5.28;
use warnings;
use experimental 'signatures';

use Exporter qw(import);
use Time::HiRes qw(time);

use Bench::Data;
use Bench::Suite qw(option);

our @EXPORT_OK = qw(add_indexes build_time copy_table index_definitions index_size milliseconds once
  run_sql update_once update_share warm);

# Runs statements in turn, and returns the first value of the last.
sub run_sql (@statements)
{
	state $db = Bench::Data::connect_as('ours');
	my $handle;

	($handle = $db->prepare($_, { pg_direct => 1 }))->execute for @statements;
	return $handle->{NUM_OF_FIELDS} ? ($handle->fetchrow_array)[0] : undef;
}

sub milliseconds ($work)
{
	my $start = time;

	$work->();
	return 1000 * (time - $start);
}

# For a setup that several rows share. After a failure each of them fails alike.
sub once ($work)
{
	my $error;

	return sub () {
		$error //= eval { $work->(); 1 } ? '' : $@;
		die $error if $error;
	};
}

# Returns the owner's indexes, as pairs of a name and the statement that creates it.
sub index_definitions ($table, $owner)
{
	my $define = sub ($suffix, $method, @columns) {
		my ($name, $list) = ("$table->{name}_$suffix", join ', ', @columns);
		return [ $name, "CREATE INDEX IF NOT EXISTS $name ON $table->{name} USING $method ($list)" ];
	};
	my ($scalars, $arrays) = map { $table->{$_} // [] } qw(btree gin);

	return $define->($owner, 'bitmap', @$scalars, @$arrays) if $owner ne 'plain';
	return (map { $define->("plain_$_", 'btree', $_) } @$scalars),
	  map { $define->("plain_$_", 'gin', $_) } @$arrays;
}

sub add_indexes ($table, @owners)
{
	run_sql($_->[1]) for map { index_definitions($table, $_) } grep { !option('without')->{$_} } @owners;
	return;
}

# Builds the owner's indexes anew, by default in one process, and returns the seconds that it took.
sub build_time ($table, $owner, $workers = 0)
{
	run_sql("DROP INDEX IF EXISTS $_->[0]") for index_definitions($table, $owner);
	run_sql("SET max_parallel_maintenance_workers = $workers");
	my $time = milliseconds(sub () { add_indexes($table, $owner) });
	run_sql('RESET max_parallel_maintenance_workers');
	return $time / 1000;
}

# In MB.
sub index_size ($table, $owner)
{
	return run_sql('SELECT ' . join ' + ',
		map { "pg_relation_size('$_->[0]')" } index_definitions($table, $owner)) / 1e6;
}

# Returns a new table that has the first rows of another, and statistics, but was never vacuumed.
sub copy_table ($table, $prefix, $rows = 'ALL')
{
	my $name = "${prefix}_$table->{kind}";

	run_sql(
		"DROP TABLE IF EXISTS $name",
		'SET synchronize_seqscans = off',
		"CREATE TABLE $name AS TABLE $table->{name} LIMIT $rows",
		$table->{kind} eq 'items' ? "ALTER TABLE $name ADD PRIMARY KEY (id)" : (),
		"ANALYZE $name");
	return { %$table, name => $name };
}

# Updates rows at random. The scan that follows sets hint bits and prunes, which would otherwise
# fall to whichever contender came first.
sub update_share ($table, $share)
{
	run_sql(
		'SELECT setseed(0.5)',
		'SET synchronize_seqscans = off',
		"UPDATE $table->{name} SET $table->{change} WHERE random() < $share",
		"SELECT count(ctid) FROM $table->{name}");
	return;
}

# Returns the setup of the rows that run after 1% of a table is updated.
sub update_once ($table)
{
	state %setups;

	return $setups{ $table->{name} } //= once(sub () {
		add_indexes($table, qw(ours plain));
		update_share($table, 0.01);
	});
}

sub warm ($table)
{
	run_sql(<<~"SQL");
		SELECT bench.pg_prewarm('$table->{name}')
		UNION ALL SELECT bench.pg_prewarm(indexrelid) FROM pg_index WHERE indrelid = '$table->{name}'::regclass
		SQL
	return;
}

1;
