# A query that pauses between rows from the index gives each row once, whatever happens to the index
# meanwhile, on a primary and on a standby. While it pauses, it keeps no page from being reused.
use strict;
use warnings;

use IndexTest qw(start_index_node start_standby add_pause_points refill);
use Session;
use Test::More;

my $rows = 3000;
my $primary = start_index_node('primary', allows_streaming => 1);

add_pause_points($primary);
$primary->safe_psql('postgres', <<'SQL');
CREATE TABLE kinds (kind, label) AS VALUES (1, 'a'), (1, 'b'), (2, 'b'), (3, 'c'), (9, 'none');
CREATE TABLE prices AS SELECT n % 1500 AS price, repeat(md5(n::text), 3) AS label FROM generate_series(1, 2000) AS n;
ANALYZE kinds, prices;

-- At three of its rows it waits for an advisory lock: 1, 2 and 3.
CREATE FUNCTION looped(query text) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
	next record;
	count integer = 0;
BEGIN
	FOR next IN EXECUTE query LOOP
		count = count + 1;
		PERFORM pg_advisory_xact_lock_shared(array_position('{5,805,1605}', count));
		RETURN NEXT next::text;
	END LOOP;
END $$;
SQL

my $standby = start_standby($primary, 'standby', 'hot_standby_feedback = off');
my $writer = Session->new($primary);
my $watcher = Session->new($standby);
my ($last_id, $growth);

my %queries = (
	rows => 'SELECT kind, brand, price FROM items WHERE price > 10',
	'a join' => 'SELECT brand, price, label FROM items FULL JOIN kinds USING (kind)',
	'a join in parts' => 'SELECT brand, price, right(label, 6) FROM items FULL JOIN prices USING (price)',
	'an unnest' => 'SELECT brand, price, tag FROM items, unnest(tags) AS tag');

sub catch_up
{
	my $lsn = $writer->run(
		q{SELECT pg_logical_emit_message(true, '', '') \gset
		  SELECT pg_current_wal_flush_lsn()});

	return $watcher->await("pg_last_wal_replay_lsn() >= '$lsn'");
}

# Many small segments, some dead rows, and rows in the log.
sub start_again
{
	$writer->run('ALTER INDEX facets SET (segment_rows = 700)');
	refill($writer, $rows);
	$writer->run('DELETE FROM items WHERE id % 9 = 0');
	$writer->run('ALTER INDEX facets SET (segment_rows = 5000)');
	$last_id = $rows;
	add_rows(10);
	return catch_up();
}

sub add_rows
{
	my ($count) = @_;

	$last_id += $count;
	return $writer->run("CALL add_items($last_id - $count + 1, $last_id)");
}

# Each round writes the whole index anew. Returns by what factor its file grew after the first three.
sub churn
{
	my @sizes;

	for (1 .. 8)
	{
		add_rows(20);
		push @sizes, $writer->run(q{SELECT bitmap_index_compact('facets') \gset
			SELECT pg_relation_size('facets')});
	}
	return $sizes[-1] / $sizes[2];
}

# What happens in each pause. VACUUM comes first, since on newer rows it would cancel a standby's reader.
sub change
{
	my ($pause) = @_;

	$writer->run('VACUUM (TRUNCATE off) items') if $pause == 1;
	add_rows(300) if $pause == 2;
	$growth = churn() if $pause == 3;
	return catch_up();
}

sub sorted
{
	my (@outputs) = @_;

	return [ sort map { split /\n/ } @outputs ];
}

# Starts a transaction that takes the index's plan, and returns the rows that it must get.
sub begin
{
	my ($reader, $query) = @_;

	$reader->run(q{BEGIN ISOLATION LEVEL REPEATABLE READ; SET LOCAL work_mem = '64kB'});
	$reader->run(q{SELECT favour('Seq Scan')});

	my $expected = $reader->run("SELECT t::text FROM ($query) AS t");

	# A cursor that is planned for its first rows scans the table, for the sake of WHERE CURRENT OF.
	$reader->run(q{SET LOCAL cursor_tuple_fraction = 1; SELECT favour('BitmapRows')});
	return sorted($expected);
}

sub by_cursor
{
	my ($reader, $query, $kind) = @_;

	$reader->run("DECLARE paused $kind CURSOR FOR SELECT t::text FROM ($query) AS t");

	my @parts;

	for my $count (5, 800, 800)
	{
		push @parts, $reader->run("FETCH $count paused");
		change(scalar @parts);
	}
	return sorted(@parts, $reader->run('FETCH ALL paused'));
}

sub by_loop
{
	my ($reader, $query, $holder) = @_;

	$holder->run('SELECT pg_advisory_lock(generate_series(1, 3))');
	$reader->start("SELECT looped(\$\$ $query \$\$)");
	for my $lock (1 .. 3)
	{
		$holder->await("EXISTS (SELECT FROM pg_locks WHERE objid = $lock AND NOT granted)");
		change($lock);
		$holder->run("SELECT pg_advisory_unlock($lock)");
	}
	return sorted($reader->result);
}

# With the table in use, the primary does not take the lock that shrinking the index needs.
my $user = Session->new($primary);

for my $node ($primary, $standby)
{
	my ($reader, $holder) = map { Session->new($node) } 1, 2;

	for my $name (sort keys %queries)
	{
		for my $kind ('NO SCROLL', 'SCROLL', 'a loop')
		{
			my $query = $queries{$name};
			my $case = $node->name . ", $kind, $name";

			start_again();
			$user->run('BEGIN; SELECT FROM items LIMIT 0');

			my $expected = begin($reader, $query);

			like($reader->run("EXPLAIN DECLARE paused CURSOR FOR $query"),
				qr/\A[^\n]*BitmapRows/, "$case: the index answers");
			is_deeply(
				$kind eq 'a loop' ? by_loop($reader, $query, $holder) : by_cursor($reader, $query, $kind),
				$expected, "$case: each row comes once");
			cmp_ok($growth, '<', 1.3, "$case: pages are reused");
			$_->run('COMMIT') for $reader, $user;
		}
	}
}

# A reader in the middle of a segment does keep its pages, so the test of growth can fail.
start_again();
$user->hold('before-segment', q{SELECT compare('values')});
cmp_ok(churn(), '>', 1.3, 'a reader that has not paused keeps the pages');
is($user->resume, 'same', 'and its answer is right');

done_testing();
