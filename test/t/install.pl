# The installed extension can be created and dropped by a database owner who is no superuser.
use strict;
use warnings;

use BitmapTest qw(start_node extension_is_available sql_error);
use Test::More;

ok(extension_is_available('bitmap'), 'the installation has the extension');

my $node = start_node('install');
$node->safe_psql('postgres',
	'DROP EXTENSION bitmap; CREATE ROLE keeper; CREATE ROLE guest; '
	  . 'ALTER DATABASE postgres OWNER TO keeper');

like(sql_error($node, 'SET ROLE guest; CREATE EXTENSION bitmap'),
	qr/42501: permission denied/, 'any other role is refused');
is(sql_error($node, 'SET ROLE keeper; CREATE EXTENSION bitmap'), '', 'the owner creates it');
is($node->safe_psql('postgres', q{SET ROLE guest; SELECT '{3,1,3}'::bitmap}),
	'{1,3}', 'every role can use it');
is(sql_error($node, 'SET ROLE keeper; DROP EXTENSION bitmap'), '', 'the owner drops it');

done_testing();
