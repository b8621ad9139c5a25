# Each allocation of a query fails in turn. That leaks nothing, and the next run answers as before.
use strict;
use warnings;

use BitmapTest qw(start_node);
use ServerModule qw(build_module);
use Test::More;

my $node = start_node('out_of_memory', conf => "jit = off\nautovacuum = off");
my $module = build_module('failing_allocator');

$node->safe_psql('postgres', <<"SQL" . <<'SQL');
CREATE FUNCTION fail_allocation_after(integer) RETURNS void LANGUAGE c AS '$module';
CREATE FUNCTION lasting_call(regprocedure, bitmap, "any") RETURNS bitmap LANGUAGE c AS '$module';
SQL
CREATE TABLE sets AS
SELECT n, bitmap_agg(i * (n + 1)) AS b, bsi_agg(i * (n + 1), i % 50) AS s,
	bf_agg(i * n) AS f, cf_agg(i * n) AS c
FROM generate_series(1, 3) AS n, generate_series(1, 3000) AS i GROUP BY n ORDER BY n;
CREATE TABLE large AS SELECT bitmap_agg(3 * i) AS b FROM generate_series(1, 500000) AS i;
CREATE TABLE compressed (b bitmap);
ALTER TABLE compressed ALTER b SET STORAGE extended;
INSERT INTO compressed SELECT b & int8range(0, 100000 * n) FROM large, generate_series(1, 2) AS n;
CREATE TABLE posts AS SELECT id, ARRAY[id % 7, id % 50]::bitmap AS tags FROM generate_series(1, 5000) id;
CREATE INDEX ON posts (id);
CREATE INDEX ON posts USING gin (tags);
SELECT bitmap_intern(bitmap_dictionary(name), 'ann') FROM unnest('{plain,checked}'::text[]) AS name;
ALTER TABLE checked ADD CHECK (id > 0);
CREATE TABLE facts AS
SELECT n % 7 AS kind, 'name ' || n % 90 AS name, n / 4.0 AS price, ARRAY[n % 3, 5] AS tags FROM generate_series(1, 300) AS n;
CREATE INDEX ON facts USING bitmap (kind, name, price, tags) WITH (segment_rows = 200);
INSERT INTO facts TABLE facts LIMIT 5;
ANALYZE;

-- PL/pgSQL keeps this expression's call site for the transaction.
CREATE FUNCTION common(a bitmap, b bitmap) RETURNS bitmap LANGUAGE plpgsql AS 'BEGIN RETURN a & b; END';

CREATE FUNCTION answer(query text, fail_after integer = -1) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	result text;
BEGIN
	PERFORM fail_allocation_after(fail_after);
	EXECUTE format('SELECT md5(array_agg(t)::text) FROM (%s) AS t', query) INTO result;
	PERFORM fail_allocation_after(-1);
	RETURN result;
EXCEPTION WHEN out_of_memory THEN
	RETURN NULL;
END $$;

-- How many allocations there were to fail. It tries one in every "step".
CREATE FUNCTION sweep(query text, step integer) RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
	expected text = answer(query);
	failures integer = 0;
BEGIN
	WHILE answer(query, failures) IS NULL LOOP
		ASSERT answer(query) = expected, format('a wrong answer after failure %s', failures);
		failures = failures + step;
	END LOOP;
	RETURN failures;
END $$;

-- Statistics wait in memory until a timer sends them.
CREATE VIEW memory AS
SELECT sum(used_bytes) FILTER (WHERE name LIKE 'bitmap %') AS cached,
	sum(used_bytes) FILTER (WHERE name NOT LIKE 'bitmap %') AS other
FROM pg_backend_memory_contexts WHERE name NOT LIKE 'PgStat%';
SQL

my $and = q{'bitmap_and(bitmap, bitmap)'};
my $by_index = join ' ', map { "-c enable_$_=off" } qw(seqscan bitmapscan hashagg hashjoin mergejoin nestloop);
my @index_queries = (
	'SELECT kind, sum(price * kind), count(DISTINCT name), mode() WITHIN GROUP (ORDER BY name) FROM facts GROUP BY 1',
	q{SELECT name, tag FROM facts, unnest(tags) AS tag WHERE name LIKE '%1' AND price < 50},
	'SELECT n, count(kind) FROM facts FULL JOIN sets ON n = kind GROUP BY 1');

for my $query (@index_queries)
{
	local $ENV{PGOPTIONS} = $by_index;

	like($node->safe_psql('postgres', "EXPLAIN $query"), qr/BitmapRows/, 'the index answers');
}

for my $query (
	"SELECT lasting_call($and, x.b, y.b) FROM sets x, sets y",
	"SELECT lasting_call($and, x.b, y.b) FROM large x, compressed y",
	q{SELECT lasting_call('bitmap_and(bitmap, anyarray)', b, ARRAY[n, 12]) FROM sets},
	'SELECT common(x.b, y.b) FROM sets x, large y',
	'SELECT b::text::bitmap # bitmap_shift(b, 1), b < b - 12, bitmap_hash(b) FROM sets WHERE n = 1',
	q{SELECT bitmap_import(bitmap_export(b, format), format)
	  FROM sets, unnest('{roaring,ewah,redis,lines}'::text[]) AS format WHERE n = 1},
	'SELECT bitmap_chunks(b, 12), bsi_top(s, 3), bsi_histogram(s) FROM sets WHERE n = 1',
	'SELECT s + s, s - b, bsi_gt(s, 7), bsi_percentile(s, 0.5), (s & bitmap_slice(b, 1, 5))::text::bsi FROM sets WHERE n = 1',
	q{SELECT s * s / (s - 2), bsi_compare(s, '<', -s), bsi_histogram(s, 20), bitmap_pick(b, 9) FROM sets WHERE n = 1},
	'SELECT bsi_sum_agg(s) OVER (ORDER BY i ROWS 4 PRECEDING) FROM sets, generate_series(1, 6) AS i WHERE n = 1',
	q{SELECT bitmap_lookup(name, 'ann') FROM unnest('{plain,checked}'::regclass[]) AS name},
	q{SELECT bf_add(f, 'a') | f, cf_remove(cf_add_all(c, b::bigint[]), 1) FROM sets WHERE n = 1},
	'SELECT bitmap_agg(id), bsi_agg(id, id), bf_agg(id), cf_agg(id) FROM posts WHERE id < 700',
	map({ "SELECT $_ OVER (ORDER BY n) FROM sets" } 'bitmap_or_agg(b)', 'bitmap_xor_agg(b)',
		'bitmap_and_agg(b)', q{bitmap_match_agg(n, b, '1 & !2 | 3')},
		'bsi_sum_agg(s)', 'bsi_count_agg(b)', 'bf_or_agg(f)', 'bf_agg(n)', 'cf_agg(n, 100)'),
	q{SELECT id FROM posts WHERE tags && '{20..22}'::bitmap AND tags @> 3},
	q{SELECT id FROM posts WHERE id <@ (SELECT b & int8range(0, 20) FROM large)},
	'SELECT id FROM posts WHERE id <@ (SELECT b FROM large) ORDER BY id DESC LIMIT 5',
	'SELECT count(*) FROM posts WHERE id <@ (SELECT b & int8range(0, 20) FROM large) OR id = 77',
	'SELECT count(*) FROM posts WHERE id <@ ANY (SELECT b FROM sets)',
	'SELECT id FROM posts WHERE (SELECT f FROM sets WHERE n = 1) @> id LIMIT 5',
	@index_queries)
{
	# The index's queries make thousands of allocations, and a sweep takes the square of that.
	my ($options, $step) = $query =~ /facts/ ? ($by_index, 13) : ('', 1);
	local $ENV{PGOPTIONS} = $options;

	# The first two sweeps fill the server's caches.
	my ($before, $failures, $after) = (
		split /\n/,
		$node->safe_psql('postgres', "SELECT sweep(\$q\$ $query \$q\$, $step); SELECT other FROM memory;" x 3)
	)[ 3 .. 5 ];

	cmp_ok($failures, '>', 0, "$failures failures: " . $query =~ s/\s+/ /gr);
	cmp_ok($after, '<=', $before, 'no memory is lost');
}

# With no run that succeeds in between, the argument stays in the cache through every failure.
my $query = "'SELECT lasting_call(' || quote_literal($and) || ', b, b) FROM large'";
my $cached = 'SELECT cached FROM memory';
my $needed = $node->safe_psql('postgres', "BEGIN; SELECT FROM answer($query); $cached");
my $held = $node->safe_psql(
	'postgres', qq{
	LOAD 'bitmap';
	BEGIN;
	SELECT FROM generate_series(0, 300) AS n WHERE answer($query, n / 10) IS NULL;
	$cached});

cmp_ok($held, '<', 2 * $needed, "failed fetches leave $held bytes in the cache, which needs $needed");

# The server forgets a library whose start has failed, and starts it again.
my $loading_failures = 0;

while (1)
{
	my ($first, $again) = split /[|]/,
	  $node->safe_psql('postgres',
		"SELECT answer('SELECT bf_new(1)', $loading_failures), answer('SELECT bf_new(1)')");

	last if $first;
	ok($again, 'the library loads after failure ' . $loading_failures++);
}
cmp_ok($loading_failures, '>', 0, 'loading was made to fail');

done_testing();
