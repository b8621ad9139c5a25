# bitmap_index_advice() on a real pg_stat_statements, after the benchmark's application has run.
use strict;
use warnings;

use BitmapTest qw(start_node extension_is_available sql_error);
use PostgreSQL::Test::Utils;
use Test::More;

plan skip_all => 'pg_stat_statements is not installed' if !extension_is_available('pg_stat_statements');

my $node = start_node('advice', conf => <<~'CONF');
	shared_preload_libraries = pg_stat_statements
	autovacuum = off
	jit = off
	max_prepared_transactions = 1
	CONF
my $app = 'bench/data/app';
my @queries = grep { !/^--/ } split /\n/, slurp_file("$app/queries.sql");

sub sql
{
	return $node->safe_psql('postgres', shift);
}

# The numbers of the queries whose plans read an index without its table.
sub answered_queries
{
	my @plans = split /^next$/m, sql(join "\n\\echo next\n", map { "EXPLAIN $_" } @queries);

	return grep { $plans[$_] =~ /BitmapSegments/ } keys @plans;
}

sub drop_bitmap_indexes
{
	return sql(<<~'SQL');
		SELECT 'DROP INDEX ' || c.oid::regclass FROM pg_class AS c JOIN pg_am ON pg_am.oid = relam
		WHERE amname = 'bitmap' AND NOT relispartition \gexec
		SQL
}

sub advice_on
{
	my ($table) = @_;

	return sql("SELECT statement, notes FROM bitmap_index_advice() WHERE relation = '$table'::regclass");
}

like(sql_error($node, 'SELECT bitmap_index_advice()'),
	qr/55000: extension "pg_stat_statements" is not installed/, 'without the extension, an error says so');

sql("\\set rows 60000\n\\i $app/data.sql");
sql('CREATE SCHEMA "Stats"; CREATE EXTENSION pg_stat_statements SCHEMA "Stats"');
sql(qq{SELECT "Stats".pg_stat_statements_reset();\n\\i $app/queries.sql});

is(sql('SELECT notes FROM bitmap_index_advice() WHERE relation IS NULL'), '', 'every normalized text is understood');
like(advice_on('brands'), qr/^\|The table is too small/, 'a small table gets no index');
like(advice_on('products'), qr/\bstock\b.*\)\|/, 'stock is indexed while nothing updates it');

sql('CREATE TABLE explained AS TABLE product_tags; EXPLAIN ANALYZE SELECT sum(tag_id) FROM explained');
is(advice_on('explained'), '', 'EXPLAIN is no part of the workload');

my ($megabytes) = advice_on('products') =~ /take about (\d+) MB/;
sql('SELECT statement FROM bitmap_index_advice() \gexec');
my $size = sql(<<~'SQL');
	SELECT pg_relation_size(c.oid) / 1024.0 ^ 2 FROM pg_class AS c JOIN pg_am ON pg_am.oid = relam
	WHERE amname = 'bitmap' AND relname ^@ 'products'
	SQL
ok($size > $megabytes / 2 && $size < $megabytes * 2, "the index has about the size that was said: $size, $megabytes");
my %advised = map { $_ => 1 } answered_queries();
is(sql('SELECT statement FROM bitmap_index_advice() WHERE statement IS NOT NULL'),
	'', 'once the statements have run, there are no more');
drop_bitmap_indexes();
sql("\\i $app/indexes.sql");
my @by_hand = answered_queries();
drop_bitmap_indexes();
cmp_ok(scalar @by_hand, '>', @queries / 2, 'the indexes that were written by hand answer most queries');
cmp_ok(scalar(grep { $advised{$_} } @by_hand), '>=', 0.9 * @by_hand, 'and those that are advised, nine in ten of these');

# The verdict depends on measured times, but must agree with those that the note gives.
sql(join '', map { "UPDATE products SET stock = stock + 1 WHERE id = $_;\n" } 1 .. 3000);
my $advice = advice_on('products');
my ($verdict, $saving) = $advice =~ /Column stock is (left out|included at a price): .* by about (\d+) ms/;
my ($loss) = $advice =~ /but 3000 updates could no longer be HOT, and would write to 10 indexes, for about (\d+) ms/;
ok($saving && $loss, 'it says what indexing an updated column would save and cost') or diag $advice;
ok($verdict eq 'left out' ? $saving <= $loss + 1 : $saving >= $loss, 'and decides by that');
is($advice =~ /^CREATE[^|]*\bstock\b/ ? 'included at a price' : 'left out', $verdict, 'as the statement shows');

sql('CREATE ROLE stranger; GRANT USAGE ON SCHEMA "Stats" TO stranger');
my $as_stranger = 'SET ROLE stranger; SELECT DISTINCT relation, statement, queries, '
  . q{regexp_replace(notes, 'queryid \S+|(?<=table )\w+', 'X', 'g') FROM bitmap_index_advice()};
is(sql($as_stranger), '|||Skipped the queries of other roles: to see them takes pg_read_all_stats.',
	"a role is not advised on others' queries");
sql('GRANT pg_read_all_stats TO stranger');
is(sql("$as_stranger WHERE notes !~ 'for (view|function)' OR relation IS NOT NULL"),
	'|||Skipped X permission denied for table X.', 'nor on tables that it may not read');

# A lock holds the planner up until the timeout comes.
sql('CREATE TABLE locked (n int)');
sql(q{BEGIN; LOCK locked; PREPARE TRANSACTION 'lock'});
like(sql_error($node, q{SET statement_timeout = 200; SELECT bitmap_index_advice('{TABLE locked}')}),
	qr/57014/, 'a cancel is not taken for a fault of the query');

done_testing();
