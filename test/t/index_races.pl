# One process is held at a pause point of the index while others do their worst.
# src/pg/index/README says what guards each race.
use strict;
use warnings;

use IndexTest qw(start_index_node add_pause_points refill index_is_sound);
use PostgreSQL::Test::Utils;
use Session;
use Test::More;

my $node = start_index_node('races', conf => "wal_level = minimal\nwal_skip_threshold = 0");

add_pause_points($node);

my ($held, $other, $third) = map { Session->new($node) } 1 .. 3;
my $compact = q{SELECT bitmap_index_compact('facets')};
my $delete = 'DELETE FROM items WHERE id % 9 = 0';
my $churn = join ';',
  map { "UPDATE items SET price = price + 1 WHERE id % 3 = $_; $compact" } 0 .. 2;

sub info
{
	return $other->run("SELECT $_[0] FROM bitmap_index_info('facets')");
}

# Many small segments, and ten rows in the log.
sub fragment
{
	return $other->run('TRUNCATE items; CALL add_items(1, 490)');
}

for my $point (qw(view-opened map-copied before-segment))
{
	for my $question ('count', 'groups', $point eq 'map-copied' ? () : 'rows')
	{
		my $read = "SELECT compare('$question')";
		my $name = "$question, held at $point";

		refill($other, 500);
		$other->run($delete);
		$held->hold($point, $read);
		$other->run('VACUUM items');
		is(info('rows, all_visible'), '445|1', 'VACUUM removes dead rows and marks their pages');
		is($held->resume, 'same', "$name: they are not counted");

		refill($other, 500);
		$other->run($delete);
		$held->hold($point, $read);
		$other->run('VACUUM items; CALL add_items(1001, 1200)');
		is($held->resume, 'same', "$name: nor are new rows in their places");

		# The reader has a row to read on the page of the log that the others join.
		refill($other, 500);
		$other->run('CALL add_items(501, 501); VACUUM (INDEX_CLEANUP off) items');
		$held->hold($point, $read);
		$other->run('CALL add_items(502, 505); BEGIN; CALL add_items(506, 509); ROLLBACK');
		is($held->resume, 'same', "$name: nor rows that join the log and an all-visible page");

		fragment();
		$held->hold($point, $read);
		$other->run($churn);
		is($held->resume, 'same', "$name: seals and merges leave its pages alone");
	}
}

my $size = info('bytes');

$other->run($churn);
cmp_ok(info('bytes'), '<', $size, 'those pages come back once the reader has gone');

for my $point (qw(seal-begun page-written before-publish after-publish))
{
	refill($other, 100);
	$held->hold($point, 'CALL add_items(101, 120)');
	$other->run('CALL add_items(1001, 2000)');
	cmp_ok(info('pending_rows'), '>=', 1000, "writers pass a seal that is held at $point");
	is($other->attempt('SELECT compare()'), 'same', 'so do readers');
	is($held->resume, '', 'the seal ends');
	index_is_sound($other, 'it has lost no row');
}

fragment();
$other->run("$delete; VACUUM items");
is(info('rows'), 436, 'VACUUM finds dead rows in the log');

for my $passes (0 .. 2)
{
	fragment();
	$other->run($delete);
	$held->hold('bulk-delete-step', 'VACUUM items', $passes);
	$other->run("CALL add_items(1001, 1040); $compact");
	is($held->resume, '', "a merge comes after $passes steps of a bulk delete");
	is(info('rows'), 476, 'no dead row escapes');
	$other->run('CALL add_items(2001, 2100)');
	index_is_sound($other, 'new rows can take their places');
}

# Compacting first publishes a seal.
for my $point (qw(merge-begun before-publish))
{
	fragment();
	$other->run($delete);
	$held->hold($point, $compact, $point eq 'before-publish' ? 1 : 0);
	$third->start('VACUUM items');
	$other->await(
		"(SELECT wait_event IN ('page', 'ClientRead') AND query LIKE 'VACUUM%'
		  FROM pg_stat_activity WHERE pid = $third->{pid})");
	is($held->resume . $third->result, '', "VACUUM comes while a merge is held at $point");
	is(info('rows'), 436, 'the merge brings no dead row back');
	index_is_sound($other, 'the index is sound');
}

# Rows that come during the build are added by its validation, and later ones by their writers.
my $definition = 'ON items USING bitmap (kind, brand, price, tags) WITH (segment_rows = 256, pending_rows = 16)';

for my $command ("CREATE INDEX CONCURRENTLY facets $definition", 'REINDEX INDEX CONCURRENTLY facets')
{
	my $name = $command =~ s/ facets.*//r;

	for my $point (qw(page-written before-publish bulk-delete-step))
	{
		refill($other, 500);
		$other->run('DROP INDEX facets') if $name =~ /CREATE/;
		$held->hold($point, $command);
		$other->run("CALL add_items(501, 700); $delete; UPDATE items SET views = 1 WHERE id % 4 = 0;"
			  . 'UPDATE items SET price = price + 1 WHERE id % 5 = 0');
		is($held->resume, '', "$name is held at $point beside a writer");
		index_is_sound($other, 'it has each row once');
	}

	# The build waits for this writer, whose rows are then in the log when validation lists them.
	refill($other, 500);
	$other->run('DROP INDEX facets') if $name =~ /CREATE/;
	$held->hold('before-publish', $command);
	$third->run('BEGIN; LOCK items IN ROW EXCLUSIVE MODE');
	$held->release;
	$other->await("$third->{pid} = ANY (pg_blocking_pids($held->{pid}))");
	$other->run('CALL add_items(501, 505)');
	$third->run('COMMIT');
	is($held->result, '', "$name validates with rows in the log");
	index_is_sound($other, 'it has each row once');
}

refill($other, 2000);
$held->hold('page-written', 'REINDEX INDEX facets', 3);
is( $other->run(
		'SELECT phase, tuples_done BETWEEN 256 AND 1999, blocks_done BETWEEN 1 AND blocks_total - 1
		 FROM pg_stat_progress_create_index'),
	'building index|t|t',
	'a build reports its progress');
$held->resume;

# The other's reads set the hint bits of the new rows.
refill($other, 500);
$held->run('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT compare()');
$other->run("CALL add_items(501, 700); $delete; $churn; SELECT compare(); VACUUM items");
is($held->attempt("SELECT compare(); SELECT count(*) FROM items; COMMIT"),
	"same\n500", 'an old snapshot sees its own rows');

# A process remembers which rows of a page it need not look at again.
$other->run(sprintf q{CREATE TABLESPACE elsewhere LOCATION '%s'}, PostgreSQL::Test::Utils::tempdir());

my %changes = (
	'a delete' => $delete,
	'an insert that is rolled back' => 'BEGIN; CALL add_items(501, 503); ROLLBACK',
	'a delete that writes no WAL' => "BEGIN; ALTER TABLE items SET TABLESPACE elsewhere; $delete; COMMIT");

for my $name (sort keys %changes)
{
	fragment();
	$held->run('SELECT compare(); SELECT compare()');
	$other->run($changes{$name});
	is($held->attempt(q{SELECT compare('count')}), 'same', "a page is looked at again after $name");
}

# A HOT update changes a column that is indexed only afterwards.
refill($other, 500);
$other->run('DROP INDEX facets');
$held->run('BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1');
$other->run("UPDATE items SET price = price + 1 WHERE id % 50 = 0; CREATE INDEX facets $definition");
is($held->attempt('SELECT compare(); COMMIT'), 'same', 'an index is not used by an older snapshot');

# Each transaction reads what the other then changes, so one of them must fail.
my $serializable = 'BEGIN ISOLATION LEVEL SERIALIZABLE';
my $failure = qr/could not serialize access/;

sub ask
{
	return "SELECT answer(query, plan) IS NULL FROM questions WHERE name = '$_[0]'";
}

for my $question (qw(count rows))
{
	my %writes = (
		inserts => 'INSERT INTO items SELECT * FROM item(1000 + %d)',
		deletes => 'DELETE FROM items WHERE id = %d');

	for my $kind (sort keys %writes)
	{
		my ($first, $second) = map { sprintf $writes{$kind}, $_ } 1, 400;

		refill($other, 500);
		$_->run("$serializable; " . ask($question)) for $held, $other;
		like($held->attempt($first) . $other->attempt("$second; COMMIT") . $held->attempt('COMMIT'),
			$failure, "$question: write skew by $kind after both reads");

		refill($other, 500);
		$held->run("$serializable; " . ask($question) . "; $first");
		like(
			$other->attempt("$serializable; " . ask($question) . "; $second; COMMIT")
			  . $held->attempt('COMMIT'),
			$failure, "$question: write skew by $kind, one before a read");
	}

	refill($other, 500);
	$held->run("$serializable; " . ask($question));
	$held->hold('before-append', 'CALL add_items(1001, 1001)');
	like(
		$other->attempt("$serializable; " . ask($question) . '; CALL add_items(1002, 1002); COMMIT')
		  . $held->resume . $held->attempt('COMMIT'),
		$failure, "$question: write skew by a row that is in the table and not yet in the index");
}

done_testing();
