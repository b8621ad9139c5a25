# Each kind of work on the index is cancelled at each of its pause points, and each of its
# allocations fails in turn. The index stays sound, and the same connection can do the work again.
use strict;
use warnings;

use IndexTest qw(short_or_full start_index_node add_pause_points $soundness);
use ServerModule qw(build_module);
use Session;
use Test::More;

my $node = start_index_node('failures');
my $allocator = build_module('failing_allocator');

add_pause_points($node);

my $session = Session->new($node);

$session->run(
	"CREATE FUNCTION fail_allocation_after(integer) RETURNS void LANGUAGE c AS '$allocator'");

# Seven segments, of which some rows are dead, and a log that one more row seals.
my $reset = 'TRUNCATE items; CALL add_items(1, 127); DELETE FROM items WHERE id % 3 = 0';
my %work = (
	'an insert that seals and merges' => 'CALL add_items(201, 202)',
	'an insert that adds a page to the log' =>
	  q{BEGIN; ALTER INDEX facets SET (pending_rows = 99);
	    INSERT INTO items (id, brand) SELECT -n, repeat('x', 2000) FROM generate_series(1, 5) AS n;
	    ROLLBACK},
	'an insert of a large row' => q{INSERT INTO items (id, tags) SELECT 0, tags FROM large},
	'VACUUM' => 'VACUUM items',
	'compacting' => q{SELECT bitmap_index_compact('facets')},
	'a build' => 'REINDEX INDEX facets',
	'verifying' => q{SELECT bitmap_index_verify('facets')},
	map { ("the question \"$_\"" => "SELECT answer(query, plan) FROM questions WHERE name = '$_'") }
	  ('tagged', 'few rows'));
my %failures = (
	'a cancel' => [ q{pause_at('any', 'cancel', %d)}, qr/canceling statement/, short_or_full(2, 1) ],
	'a failed allocation' => [ 'fail_allocation_after(%d)', qr/out of memory/, short_or_full(3, 1) ]);

$session->run('CREATE TABLE large AS SELECT many_tags() AS tags');

# Returns how many failures there were, and the first flaw. A "growth" above 1 skips some.
sub sweep
{
	my ($sql, $call, $error, $growth) = @_;
	my $count = 0;

	for (my $step = 0;; $step = $step * $growth + 1)
	{
		$session->run($reset);

		my $result = $session->attempt(join ';', sprintf("SELECT $call", $step), $sql);

		# Planning this may itself meet the failure, which ends it just as well.
		$session->attempt(sprintf "SELECT $call", -1);
		return $count if $result !~ /ERROR|WARNING/;
		$count++;

		# The server says this if its own start of a subtransaction is what fails.
		$result =~ s/WARNING: +AbortSubTransaction while in START state//;
		return ($count, "step $step: $result") if $result !~ $error || $result =~ /WARNING/;

		$result = $session->attempt("$soundness; $sql; $soundness");
		return ($count, "after step $step: $result")
		  if $result !~ /\Asame\n.*same\z/s || $result =~ /ERROR|WARNING/;
	}
	return;
}

for my $failure (sort keys %failures)
{
	my $total = 0;

	for my $name (sort keys %work)
	{
		my ($count, $flaw) = sweep($work{$name}, $failures{$failure}->@*);

		cmp_ok($count, '>', 0, "$failure stops $name $count times");
		is($flaw, undef, 'that does no harm');
		$total += $count;
	}
	note "measured: $failure at $total steps" if $ENV{FULL_TESTS};
}

# Each of these merges has written all of its pages when it is cancelled.
$session->run("$reset; CALL add_items(201, 201); CALL add_items(202, 265)");

my @sizes = map {
	$session->attempt(
		q{SELECT pause_at('before-publish', 'cancel', 0); SELECT bitmap_index_compact('facets');
		  SELECT pg_relation_size('facets')})
} 1 .. 20;

like($sizes[0], qr/canceling statement.*\n\d+\z/s, 'a merge is cancelled');
is($sizes[-1], $sizes[0], 'the pages of one that failed are used by the next');

done_testing();
