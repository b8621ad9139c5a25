# The extension shares a schema and a session with others that have the same operators or names,
# whichever comes first, and their queries keep their meaning.
use strict;
use warnings;

use BitmapTest qw(start_node extension_is_available);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('neighbours');

# For each: a query that uses both extensions, its answer, and the queries that stop resolving.
my %neighbours = (
	intarray => [
		q{SELECT ARRAY[1, 2] & '{2,3}', ARRAY[1, 2] - 1, '{1,2}'::bitmap & (ARRAY[2] | 3), # ARRAY[4]},
		'{2}|{2}|{2}|1'
	],
	hstore => [
		q{SELECT ('a=>1,b=>2'::hstore - 'a'::text) -> 'b', bf_add_all(bf_new(9), akeys('a=>1')) @> 'a'}, '2|t'
	],
	btree_gin => [ <<~'SQL', '7' ],
		CREATE INDEX ON posts USING gin (n, tags);
		SELECT n FROM posts WHERE n < 50 AND tags @> 7
		SQL
	bloom => [ <<~'SQL', '7|t' ],
		CREATE INDEX ON posts USING bloom (n);
		SELECT min(n), bf_agg(n)::bloom @> 7 FROM posts WHERE n = 7
		SQL
	roaringbitmap => [
		q{SELECT bitmap_import((rb_build('{1,2}') | 3)::bytea, 'roaring') - 1, rb_build('{1}') @> 1},
		'{2,3}|t',
		map { ("\$1 @> NULL::$_", "NULL @> NULL::$_", "NULL::$_ <@ \$1", "NULL::$_ <@ NULL") }
		  qw(integer bigint)
	]);

for my $neighbour (sort keys %neighbours)
{
	my ($query, $answer, @ambiguous) = $neighbours{$neighbour}->@*;

  SKIP:
	{
		skip "$neighbour is not installed", 3 unless extension_is_available($neighbour);

		for my $order ([ 'bitmap', $neighbour ], [ $neighbour, 'bitmap' ])
		{
			my $create = join '', map { "CREATE EXTENSION $_;" } @$order;

			is($node->safe_psql('postgres', <<~"SQL"), $answer, "@$order: both work");
				DROP SCHEMA public CASCADE;
				CREATE SCHEMA public;
				$create
				CREATE TABLE posts AS SELECT n, ARRAY[n]::bitmap AS tags FROM generate_series(1, 99) AS n;
				SET enable_seqscan = off;
				$query
				SQL
		}

		my ($compared, @changed) = split /\n/, $node->safe_psql('postgres', slurp_file('sql/meaning.sql'));

		# An expression, and then nothing for its new meaning: it is refused, not misread.
		is_deeply(
			[ $compared, sort map { s/[|][|][^|]+$//r } @changed ],
			[ 't', sort @ambiguous ],
			"$neighbour: queries keep their meaning");
	}
}

done_testing();
