# Building, merging, verifying and reading an index of full segments can be cancelled.
use strict;
use warnings;

use CancelTest qw(start_watched_node statements_stop report_longest);
use Test::More;

my $node = start_watched_node('index_cancel', <<'SQL');
CREATE TABLE items AS
SELECT id, id % 7 AS kind, md5(id::text) AS name, hashint8extended(id, 0) AS hash,
	(hashint4(id) % 100000)::numeric / 100 AS price, ARRAY[id % 5, id % 1000, id % 100003] AS tags
FROM generate_series(1, 1100000) AS id;
CREATE TABLE wide (tags text[], ids bitmap);
CREATE INDEX ON wide USING bitmap (tags, ids);
ALTER DATABASE postgres SET enable_seqscan = off;
ALTER DATABASE postgres SET max_parallel_maintenance_workers = 0;
ALTER DATABASE postgres SET maintenance_work_mem = '1GB'
SQL

statements_stop(
	$node,
	'CREATE INDEX facets ON items USING bitmap (kind, name, hash, price, tags) WITH (segment_rows = 200000)',
	q{ALTER INDEX facets RESET (segment_rows); SELECT bitmap_index_compact('facets')},
	'REINDEX INDEX facets',
	q{SELECT bitmap_index_verify('facets')},
	q{SELECT sum(id) FROM items WHERE name > '1' AND price < 500 AND tags && '{1,2,3}'},
	q{SELECT sum(id) FROM items WHERE hash = ANY (ARRAY(SELECT hashint8extended(n, 0) FROM generate_series(1, 300000) n))},
	q{SELECT sum(id) FROM items WHERE tags <@ ARRAY(SELECT generate_series(0, 90000))},
	q{INSERT INTO wide SELECT array_agg(md5((n * row)::text)), bitmap_agg(n * row)
	  FROM generate_series(1, 100000) AS n, generate_series(1, 9) AS row GROUP BY row});

$node->safe_psql('postgres', <<'SQL');
CREATE TABLE others AS SELECT name, hash, kind FROM items WHERE id % 2 = 0;
CREATE TABLE repeats AS SELECT 1 AS kind, n FROM generate_series(1, 100) AS n;
VACUUM ANALYZE items, others, repeats
SQL
$node->safe_psql('postgres', "ALTER DATABASE postgres SET enable_$_ = off")
  for qw(bitmapscan hashagg sort hashjoin mergejoin nestloop);

my %queries = (
	BitmapAggregate => [
		q{SELECT kind, count(*), sum(price), count(DISTINCT hash) FROM items WHERE name LIKE '%a%' GROUP BY kind},
		'SELECT name, count(*) FROM items GROUP BY name',
		'SELECT hash, sum(price) FROM items GROUP BY hash ORDER BY 2 DESC LIMIT 5',
		'SELECT tag, count(*) FROM items, unnest(tags) AS tag GROUP BY tag',
		'SELECT kind, stddev(price * hash), percentile_disc(0.5) WITHIN GROUP (ORDER BY hash) FROM items GROUP BY kind',
		'SELECT count(*), count(others.kind) FROM items FULL JOIN others USING (name)',
		'SELECT sum(n * price) FROM items JOIN repeats USING (kind)'
	],
	BitmapRows => [
		'SELECT name FROM items WHERE md5(name || hash) < price::text',
		'SELECT tag FROM items, unnest(tags) AS tag WHERE tag + hash = 0',
		'SELECT kind FROM others WHERE NOT EXISTS (SELECT FROM items WHERE hash = others.hash)'
	]);

# With little memory the work goes by way of the disk; with much, its tables are large.
for my $provider (sort keys %queries)
{
	for my $query ($queries{$provider}->@*)
	{
		like($node->safe_psql('postgres', "EXPLAIN $query"), qr/$provider/, "$provider answers");
		statements_stop($node, map { "SET work_mem = '$_'; EXPLAIN ANALYZE $query" } qw(4MB 1GB));
	}
}
report_longest();

done_testing();
