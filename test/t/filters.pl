# Filters across encodings, and through binary COPY.
use strict;
use warnings;

use BitmapTest qw(start_node sql_error);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('filters');

# The key is given as UTF-8 bytes, and becomes text in the database's own encoding.
my $hashes = q{
	SELECT bitmap_id(key), bf_add(bf_new(1), key), bf_add_all(bf_new(1, 0.1, 'guava_string'), ARRAY[key]),
	       cf_agg(key)
	FROM (SELECT convert_from('\x636166c3a9', 'UTF8')) AS keys (key) GROUP BY key};
my $expected = $node->safe_psql('postgres', $hashes);

for my $encoding (qw(LATIN1 EUC_JP SQL_ASCII))
{
	$node->safe_psql('postgres', "CREATE DATABASE $encoding TEMPLATE template0 ENCODING '$encoding'");
	is($node->safe_psql(lc $encoding, "CREATE EXTENSION bitmap; $hashes"),
		$expected, "$encoding hashes text as UTF-8 does");
}

# A conversion that gives other bytes, ahead of the built-in one in search_path.
is( $node->safe_psql(
		'latin1', q{
		CREATE DEFAULT CONVERSION other FOR 'LATIN1' TO 'UTF8' FROM iso8859_1_to_utf8;
		UPDATE pg_conversion SET conproc = 'latin1_to_mic' WHERE conname = 'other';
		SET search_path = public, pg_catalog;
		SELECT bitmap_id('caf' || chr(233)) = bitmap_id('\x636166c3a9'::bytea)}),
	't',
	'search_path does not choose the conversion');

my $folder = PostgreSQL::Test::Utils::tempdir();

for ([ bloom => 'bf_agg(n, 2)' ], [ cuckoo => 'cf_agg(n % 40)' ],
	[ bloom => q{bf_or_agg(bf_add(bf_new(9, 0.1, 'guava_int'), n))} ])
{
	my ($type, $aggregate) = @$_;
	my $filter = "SELECT $aggregate AS f FROM generate_series(1, 60) n";

	is( $node->safe_psql(
			'postgres', qq{
			CREATE TEMP TABLE copies (f $type);
			COPY ($filter) TO '$folder/whole' (FORMAT binary);
			COPY copies FROM '$folder/whole' (FORMAT binary);
			SELECT copies.f::text = made.f::text FROM copies, ($filter) AS made}),
		't',
		"$aggregate survives binary COPY");
	is( sql_error(
			$node, qq{
			CREATE TEMP TABLE copies (f $type);
			DO \$\$
			DECLARE
			    whole bytea := (SELECT ${type}_send(f) FROM ($filter) AS made);
			BEGIN
			    FOR size IN 0 .. length(whole) - 1 LOOP
			        EXECUTE format('COPY (SELECT %L::bytea) TO %L (FORMAT binary)',
			                       substr(whole, 1, size), '$folder/cut');
			        BEGIN
			            COPY copies FROM '$folder/cut' (FORMAT binary);
			            RAISE 'a prefix of % bytes was accepted', size;
			        EXCEPTION WHEN invalid_binary_representation THEN
			        END;
			    END LOOP;
			END \$\$}),
		'',
		"every prefix of $aggregate is refused");
}

done_testing();
