# Long work on Bloom and cuckoo filters can be cancelled at any moment.
use strict;
use warnings;

use CancelTest qw(start_watched_node expressions_stop report_longest);
use Test::More;

# Filters of some 300 MB, and one of 4 million layers, in all of which a key is sought.
my $node = start_watched_node('filter_cancel', <<'SQL');
CREATE VIEW keys (key) AS SELECT generate_series(1, 10000000);
CREATE UNLOGGED TABLE large AS
SELECT bf_add(bf_new(2.5e8), 1) AS b, cf_add(cf_new(2.5e8), 1) AS c,
	bf_add(bf_new(2.5e8, 0.01, 'guava_long'), 1) AS guava;
CREATE UNLOGGED TABLE layered AS
SELECT ('base64:' || encode(overlay(substr(b, 1, 24) PLACING '\x00004000' FROM 5) || entries || words,
							'base64'))::bloom AS b
FROM bloom_send(bf_add(bf_new(1), 0)) AS b,
	decode(repeat(encode(substr(b, 25, 24), 'hex'), 1 << 22), 'hex') AS entries,
	decode(repeat(encode(substr(b, 49), 'hex'), 1 << 22), 'hex') AS words;
SQL

expressions_stop(
	$node, 'keys',
	'bf_agg(key)',
	'bf_agg(key, 2.5e8)',
	'cf_agg(key)',
	'cf_agg(key % 1000000, 1000)',
	'bf_add_all(bf_new(1), array_agg(key))',
	q{bf_add_all(bf_new(1e6, 1e-20, 'guava_long'), array_agg(key) FILTER (WHERE key < 1000000))},
	'cf_remove_all(cf_add_all(cf_new(1e6), array_agg(key)), array_agg(key))');
expressions_stop(
	$node, 'large',
	'bf_add(b, 2)',
	'b | b',
	'bloom_in(bloom_out(b))',
	'SELECT bf_or_agg(f) FROM (VALUES (b), (b)) AS t (f)',
	'guava | guava',
	'bf_info(guava)',
	q{bf_import(bf_export(guava), 'guava_long')},
	'cf_add_all(c, array_fill(1, ARRAY[100000]))',
	'cf_remove(c, 1)',
	'cuckoo_in(cuckoo_out(c))');
expressions_stop(
	$node, 'layered',
	'SELECT count(*) FROM generate_series(1, 5) AS key WHERE b @> key',
	'bf_add_all(b, ARRAY[1, 2, 3])',
	'b | bf_add(bf_new(5), 1)',
	'bf_new(1) | b',
	'bf_info(b)',
	'bloom_in(bloom_out(b))');

report_longest();
done_testing();
