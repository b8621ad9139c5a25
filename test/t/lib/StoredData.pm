# A table of all four types under every kind of index, for the tests that copy, replay or upgrade
# it. Each row also has its members as a plain array, against which everything else is checked.
package StoredData;

use strict;
use warnings;

use Exporter qw(import);
use IPC::Run;
use PostgreSQL::Test::Utils;
use Test::More;

our @EXPORT_OK = qw(create_stored fill_stored stored_digest check_stored writers run_writers);

sub create_stored
{
	my ($node, $database) = @_;

	# A B-tree takes only small values. Hash partitions and the generated column are worked out
	# again on restore, which has an empty search_path.
	$node->safe_psql($database, <<~'SQL');
		CREATE TABLE stored (
		    n integer PRIMARY KEY, members bigint[], ids bitmap DEFAULT '{1..10}', seen bloom,
		    listed cuckoo, counts bsi, compressed bitmap,
		    positive bigint GENERATED ALWAYS AS (cardinality(ids & int8range(1, NULL))) STORED,
		    CHECK (seen @> bitmap_min(ids)));
		ALTER TABLE stored ALTER compressed SET STORAGE extended;
		CREATE INDEX stored_btree ON stored (ids) WHERE cardinality(members) <= 200;
		CREATE INDEX stored_hash ON stored USING hash (ids);
		CREATE INDEX stored_gin ON stored USING gin (ids);

		CREATE TABLE parts (ids bitmap) PARTITION BY HASH (ids);
		CREATE TABLE part_0 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 0);
		CREATE TABLE part_1 PARTITION OF parts FOR VALUES WITH (MODULUS 2, REMAINDER 1);

		CREATE VIEW totals AS
		SELECT bitmap_or_agg(ids) - '{5..50}'::bitmap AS ids, bsi_sum_agg(counts) AS counts
		FROM stored WHERE ids && ARRAY[1, 7];

		-- The filters' capacity is small, so that the larger ones have grown.
		CREATE PROCEDURE store(n integer, raw bigint[]) LANGUAGE sql AS $$
		    INSERT INTO stored (n, members, ids, seen, listed, counts, compressed)
		    SELECT n, members, members, bf_add_all(bf_new(50), members),
		           cf_add_all(cf_new(50), members),
		           (SELECT bsi_agg(id, id % 1000) FROM unnest(members) AS id), members
		    FROM (SELECT ARRAY(SELECT DISTINCT unnest(raw) ORDER BY 1) AS members OFFSET 0) AS clean
		    ON CONFLICT DO NOTHING
		$$
		SQL
	return;
}

# Rows 1 to 6 are empty, extreme, in runs, dense, sparse and spread over 64 bits; the last three lie
# in TOAST and print as base64. Rows 7 to 200 are small, and row 0 is NULL.
sub fill_stored
{
	my ($node) = @_;

	$node->safe_psql('postgres', <<~'SQL');
		INSERT INTO stored (n, ids) VALUES (0, NULL);
		CALL store(1, '{}');
		CALL store(2, '{-9223372036854775808,-1,0,9223372036854775807}');
		SELECT format('CALL store(%s, %L)', n, array_agg(
		    CASE n WHEN 3 THEN i + i / 500 * 100 WHEN 4 THEN i * 3 WHEN 5 THEN i * -997
		           ELSE hashint8extended(i, 0) END))
		FROM generate_series(3, 6) AS n, generate_series(1, 10500) AS i GROUP BY n \gexec
		SELECT format('CALL store(%s, %L)', n, array_agg(i * (n % 13 + 1)))
		FROM generate_series(7, 200) AS n, generate_series(1, n % 40 + 1) AS i GROUP BY n \gexec
		INSERT INTO parts SELECT ids FROM stored
		SQL
	return;
}

# Differs if any byte of a value does, or the partition that a set lies in.
sub stored_digest
{
	my ($node, $database) = @_;

	return $node->safe_psql($database, <<~'SQL');
		SELECT count(*), md5(string_agg(concat_ws(',', n, positive, bitmap_send(ids), bloom_send(seen),
		                 cuckoo_send(listed), bsi_send(counts), bitmap_send(compressed)), '' ORDER BY n))
		FROM stored;
		SELECT tableoid::regclass::text, count(*), sum(cardinality(ids)) FROM parts GROUP BY 1 ORDER BY 1;
		SELECT md5(totals::text) FROM totals
		SQL
}

# For each access method: the plans to rule out, a condition for the index, and the same on arrays.
my %searches = (
	btree => [
		'bitmapscan',
		's.ids >= probe.ids AND cardinality(s.members) <= 200',
		's.members >= probe.members AND cardinality(s.members) <= 200'
	],
	hash => [ 'bitmapscan', 's.ids = probe.ids', 's.members = probe.members' ],
	gin => [ 'indexscan', 's.ids @> probe.members[2]', 'probe.members[2] = ANY (s.members)' ]);

sub search
{
	my ($condition) = @_;

	return <<~"SQL";
		SELECT n, (SELECT sum(hashint4(s.n)) FROM stored AS s WHERE $condition)
		FROM stored AS probe WHERE n <= 12 OR n % 25 = 0 ORDER BY n
		SQL
}

# Checks the values against the arrays, every index against a scan, and the bytes against a digest.
sub check_stored
{
	my ($node, $database, $digest, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	is(stored_digest($node, $database), $digest, "$name: the same bytes") if defined $digest;
	is($node->safe_psql($database, <<~'SQL'), 't', "$name: the values match the arrays");
		SELECT bool_and((ids::bigint[] = members AND compressed = ids AND bsi_ids(counts) = ids AND
		    NOT EXISTS (SELECT FROM unnest(counts) WHERE value <> id % 1000) AND
		    NOT EXISTS (SELECT FROM unnest(members) AS id WHERE NOT (seen @> id AND listed @> id)))
		    IS TRUE)
		FROM stored WHERE n > 0
		SQL

	my $methods = $node->safe_psql($database, <<~'SQL');
		SELECT amname FROM pg_opclass JOIN pg_am ON opcmethod = pg_am.oid
		WHERE opcintype = ANY ('{bitmap,bloom,cuckoo,bsi}'::regtype[]) ORDER BY 1
		SQL
	for my $method (split /\n/, $methods)
	{
		my ($other_scan, $indexed, $plain) = $searches{$method}->@*;
		my $settings = "SET jit = off; SET enable_seqscan = off; SET enable_$other_scan = off;";

		like($node->safe_psql($database, "$settings EXPLAIN " . search($indexed)),
			qr/stored_$method/, "$name: the $method index is used");
		is( $node->safe_psql($database, $settings . search($indexed)),
			$node->safe_psql($database, search($plain)),
			"$name: and finds the right rows");
	}
	return;
}

# Each transaction adds an id to all four values of a row, and replaces one of rows 201 to 300.
my $writer_script = <<~'SCRIPT';
	\set n random(1, 60)
	\set id random(-100000, 100000)
	\set other random(201, 300)
	UPDATE stored
	SET members = ARRAY(SELECT unnest(members) UNION SELECT :id ORDER BY 1), ids = ids | :id,
	    compressed = compressed | :id, seen = bf_add(seen, :id), listed = cf_add(listed, :id),
	    counts = counts || format('{%s:%s}', :id, :id % 1000)::bsi
	WHERE n = :n;
	DELETE FROM stored WHERE n = :other;
	CALL store(:other, ARRAY[:id, :n, 7]);
	SCRIPT

# Starts four clients with more pgbench options, and returns their harness. The SQL, which may use
# :n and :id, is run in each transaction.
sub writers
{
	my ($node, $sql, @options) = @_;
	my $file = PostgreSQL::Test::Utils::tempdir() . '/writer';

	append_to_file($file, "BEGIN;\n$writer_script$sql\nCOMMIT;\n");
	return IPC::Run::start(
		[ qw(pgbench --no-vacuum --client=4), "--file=$file", @options, $node->connstr('postgres') ]);
}

sub run_writers
{
	my ($node) = @_;

	return ok(writers($node, '', '--transactions=25', '--random-seed=1')->finish, 'writers ran');
}

1;
