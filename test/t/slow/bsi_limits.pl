# A bsi whose ids fit the size limit, but not with their values.
use strict;
use warnings;

use BitmapTest qw(start_node sql_error);
use Test::More;

my $node = start_node('bsi_limits');

# 25 million chunks take 403 MB, and their pages 275 MB more. A refusal that came only when the
# value had grown too large would name a size just past 671,088,640.
like(
	sql_error($node, q{SELECT bsi_count_agg('{0..1638399999999}'::bitmap) IS NULL}),
	qr/54000: value of at least 678\d{6} bytes/,
	'counting too large a set is refused before the pages are written');

done_testing();
