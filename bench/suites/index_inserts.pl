# Writes to items under the index, under the B-trees and GIN, and with only its key. Each contender has
# a copy of the table. Page images are left out, since they depend on the checkpoint interval.
# Then tables that grow from nothing: their slowest insert, and their queries against a fresh build.
use v5.28;
use warnings;
use experimental 'signatures';

use List::Util qw(max);

use Bench::Index::Query qw(own_plan);
use Bench::Index::Setup qw(add_indexes copy_table milliseconds once run_sql warm);
use Bench::Index::Tables qw(kinds queries query_on row_count table_of);
use Bench::Pgbench qw(run_clients without_page_images);
use Bench::Suite qw(:all);

my $rows = row_count();

suite "Writes to a table of $rows rows",
  only_if_named => 1, names => { plain => 'PostgreSQL', floor => 'key only' };

my $source = table_of('items');
my %tables = map { $_ => table_of('items', "written_$_") } qw(ours plain floor);
my $columns = 'brand, category, color, size, in_stock, rating, price, tags, title';

my $setup = once(sub () {
	for my $owner (grep { !option('without')->{$_} } sort keys %tables)
	{
		my $table = copy_table($source, "written_$owner");

		run_sql("VACUUM $table->{name}",
			"CREATE SEQUENCE $table->{name}_id OWNED BY $table->{name}.id START " . ($rows + 1));
		add_indexes($table, $owner) if $owner ne 'floor';
		warm($table);
	}
});

# Adds a tenth to the rows, a hundred in each transaction, and returns the cost of a row. So many
# that every run pays for seals and merges, or for emptying GIN's pending list.
my sub insert_rows ($owner)
{
	state %batches;
	my $name = $tables{$owner}{name};
	my @statements = map {
		my $first = 1 + 100 * $batches{$owner}++ % ($rows - 99);
		"INSERT INTO $name SELECT nextval('${name}_id'), $columns FROM $source->{name} "
		  . "WHERE id BETWEEN $first AND $first + 99"
	} 1 .. $rows / 1000;
	my $count = 100 * @statements;

	return without_page_images(sub () {
		my $start = run_sql('SELECT pg_current_wal_insert_lsn()');
		my $time = milliseconds(sub () { run_sql(@statements) });
		my $bytes = run_sql("SELECT pg_current_wal_insert_lsn() - '$start'");

		return { time => 1000 * $time / $count, wal => $bytes / $count };
	});
}

# A client changes only rows of its own, so any deadlock is an index's, and fails the run.
my sub run_transactions ($owner)
{
	my $name = $tables{$owner}{name};
	my $variables = join '', map { "\\set $_ 8 * random(0, $rows / 8 - 1) + :client_id + 1\n" } qw(a b c);

	return without_page_images(sub () { run_clients(<<~"SQL", 8, 1000) });
		${variables}BEGIN;
		INSERT INTO $name SELECT nextval('${name}_id'), $columns FROM $source->{name} WHERE id = :a;
		UPDATE $name SET $source->{change} WHERE id = :b;
		DELETE FROM $name WHERE id = :c;
		COMMIT;
		SQL
}

# Returns the contenders of two rows that report two figures of the same runs.
my sub two_figures ($job, $first, $second)
{
	my (%first, %second);

	for my $owner (keys %tables)
	{
		my @runs;
		$first{$owner} = sub () { push @runs, $job->($owner); $runs[-1]{$first} };
		$second{$owner} = sub () { (shift(@runs) // $job->($owner))->{$second} };
	}
	return (\%first, \%second);
}

my @common = (needs => [ $source->{name} ], setup => $setup);
my ($time, $wal) = two_figures(\&insert_rows, qw(time wal));
my ($pace, $tail) = two_figures(\&run_transactions, qw(time tail));

row 'inserts.time' => 'insert a row', @common, unit => 'us', target => faster(1.8, 'plain'), %$time;
row 'inserts.wal' => 'its WAL', @common, unit => 'bytes', target => within(0.6, 'plain'), %$wal;
row 'clients.time' => 'eight clients: insert, update and delete', @common,
  unit => 'us', target => faster(1, 'plain'), %$pace;
row 'clients.tail' => 'the 99.9th percentile of that', @common,
  unit => 'us', target => within(2, 'plain'), %$tail;

my $facets = query_on((queries())[3], $tables{ours});

row 'clients.after' => 'five facets afterwards, against no index', @common, target => faster(1, 'plain'),
  ours => own_plan($tables{ours}, $facets),
  plain => own_plan($tables{ours}, $facets, 'none');

# Copies rows in statements of $batch, and returns by how many ms the slowest exceeds the median.
my sub slowest_insert ($from, $to, $first, $end, $batch)
{
	return run_sql(<<~"SQL", 'SET synchronize_seqscans = off', 'SELECT pg_temp.grow()');
		CREATE OR REPLACE FUNCTION pg_temp.grow() RETURNS float8 LANGUAGE plpgsql AS \$\$
		DECLARE
			next $from;
			batch ${from}[];
			start timestamptz;
			times float8[];
		BEGIN
			FOR next IN TABLE $from OFFSET $first LIMIT $end - $first LOOP
				batch = array_append(batch, next);
				CONTINUE WHEN cardinality(batch) < $batch;
				start = clock_timestamp();
				INSERT INTO $to SELECT * FROM unnest(batch);
				times = array_append(times, 1000 * date_part('epoch', clock_timestamp() - start));
				batch = '{}';
			END LOOP;
			RETURN (SELECT max(t) - percentile_cont(0.5) WITHIN GROUP (ORDER BY t) FROM unnest(times) AS t);
		END \$\$
		SQL
}

# The server has no autovacuum. These commands come as long before the end as its default thresholds
# allow, a fifth and a tenth of the table, and writers are left to themselves until then.
my sub grow ($table, $batch, @owners)
{
	my $from = table_of($table->{kind});
	my ($done, $slowest) = (0, 0);

	copy_table($from, $table->{name} =~ s/_$table->{kind}\z//r, 0);
	add_indexes($table, @owners);
	for my $stage ([ 1 / 1.2, 'VACUUM' ], [ 1 / 1.1, 'ANALYZE' ], [1])
	{
		my ($share, $command) = @$stage;
		my $end = int($rows / 2 * $share);

		$slowest = max($slowest, slowest_insert($from->{name}, $table->{name}, $done, $end, $batch) // 0);
		run_sql("$command $table->{name}") if $command;
		$done = $end;
	}
	return $slowest;
}

for my $kind (kinds())
{
	my %grown;

	for my $case ([ single => 1 ], [ batched => 1024 ])
	{
		my ($name, $batch) = @$case;
		my ($ours, $floor);

		# Any insert can stall, as on a new file of the WAL. The floor shows by how much.
		$grown{$name} = once(sub () {
			$floor = grow(table_of($kind, $name), $batch);
			$ours = grow(table_of($kind, $name), $batch, 'ours');
		});
		row "slowest.$name.$kind" => 'the slowest insert less the median, of ' . int($rows / 2) . " $kind, $name",
		  needs => ["index_$kind"], setup => $grown{$name}, measure => 'value', unit => 'ms',
		  target => at_most(50, 'floor'), ours => sub () { $ours }, floor => sub () { $floor };
	}

	my $table = table_of($kind, 'batched');
	my $with_fresh = once(sub () { $grown{batched}->(); add_indexes($table, 'fresh'); warm($table) });

	for my $query (grep { $_->{kind} eq $kind } queries())
	{
		my $sql = query_on($query, $table);

		row "grown.$query->{id}" => "$query->{title} afterwards, against a fresh build",
		  needs => ["index_$kind"], setup => $with_fresh, target => within(1.5, 'plain'),
		  ours => own_plan($table, $sql),
		  plain => own_plan($table, $sql, 'fresh');
	}
}
