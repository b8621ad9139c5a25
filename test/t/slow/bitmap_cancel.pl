# Long work on bitmaps stops soon after statement_timeout.
use strict;
use warnings;

use BitmapTest qw(start_node);
use Test::More;

my $timeout_ms = 50;

# The promise is 100 ms; the rest is for a busy machine, and for giving the memory back.
my $lateness_max_ms = 400;

my $node = start_node('bitmap_cancel', conf => 'fsync = off');

# 8 million full chunks, 20 million scattered ids, and 256 MB of alternating bits.
$node->safe_psql('postgres', <<'SQL');
CREATE UNLOGGED TABLE ids (ids bigint[]);
ALTER TABLE ids ALTER ids SET STORAGE external;
INSERT INTO ids SELECT ARRAY(SELECT hashint8extended(generate_series(1, 20000000), 0));
CREATE UNLOGGED TABLE sets AS
SELECT '{0..524288000000}'::bitmap AS runs, ids::bitmap AS sparse,
	(SELECT bitmap_or_agg(bitmap_shift(b, i * 1048576::bigint))
	 FROM (SELECT bitmap_agg(2 * i) FROM generate_series(0, 524287) AS i) AS t (b),
		generate_series(0, 2047) AS i) AS dense
FROM ids;
SQL

for my $work (
	q{('{0..2000000000000}' || left(random()::text, 0))::bitmap},
	'(SELECT ids::bitmap FROM ids)',
	'runs | sparse',
	'runs # int8range(5, 500000000000)',
	'runs - int8range(5, 6)',
	'dense # runs',
	'bitmap_jaccard(runs, bitmap_shift(runs, 1))',
	'bitmap_shift(sparse, 1)',
	'bitmap_hash(dense)',
	'bitmap_hash(sparse)',
	'sparse <= sparse',
	'bitmap_next_absent(runs)',
	'sparse::bigint[]',
	'sparse::int8multirange',
	'dense::int8multirange',
	'dense::text',
	'bitmap_in(bitmap_out(sparse))',
	'bitmap_send(dense)',
	'(SELECT count(*) FROM (SELECT unnest(runs)) AS t)',
	'(SELECT count(*) FROM bitmap_chunks(sparse))',
	'(SELECT bitmap_xor_agg(b) FROM (VALUES (runs), (sparse), (dense)) AS t (b))')
{
	# The timeout grows, so that it strikes in each phase of the work.
	my ($cancelled, $latest) = (0, 0);

	for (my $limit = $timeout_ms; $limit <= 27 * $timeout_ms; $limit *= 3)
	{
		my (undef, $output, $error) = $node->psql(
			'postgres',
			"SET statement_timeout = $limit;\n\\timing on\nSELECT pg_column_size($work) FROM sets;",
			on_error_stop => 0);
		my ($elapsed) = $output =~ /^Time: ([\d.]+)/m or BAIL_OUT("no timing: $error");

		$latest = $elapsed - $limit if $elapsed - $limit > $latest;
		last if $error !~ /statement timeout/;
		$cancelled++;
	}
	ok($cancelled > 0, "$work is cancelled");
	cmp_ok($latest, '<', $lateness_max_ms, sprintf 'at most %.0f ms late', $latest);
}

done_testing();
