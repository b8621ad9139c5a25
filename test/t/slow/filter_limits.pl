# The limits of filters, which take seconds and a gigabyte or two to reach.
use strict;
use warnings;

use BitmapTest qw(start_node sql_error);
use Test::More;

my $node = start_node('filter_limits');

like(
	sql_error($node, 'SELECT bf_agg(n) IS NULL FROM (SELECT generate_series(1, 40000001)) AS keys (n)'),
	qr/54000: .* 40000000 distinct keys\nHINT: +State a capacity/,
	'sizing from too many keys says what to do');
like(
	sql_error($node, 'SELECT (bf_add(bf_new(3e8), 1) | bf_add(bf_new(3.1e8), 2)) IS NULL'),
	qr/54000: .* exceeds the limit/,
	'a union past the limit is refused');
is( $node->safe_psql(
		'postgres', q{
		CREATE UNLOGGED TABLE large_bloom AS SELECT bf_agg(n, 5e8) AS b FROM generate_series(1, 1000) n;
		CREATE UNLOGGED TABLE large_cuckoo AS SELECT cf_agg(n, 4.5e8) AS c FROM generate_series(1, 1000) n;
		SELECT count(*) FILTER (WHERE b @> n), count(*) FILTER (WHERE c @> n)
		FROM large_bloom, large_cuckoo, generate_series(1, 2000) n}),
	'1000|1000',
	'filters of more than 2^32 bits');

done_testing();
