# All four types, and their indexes, come back unchanged from pg_dump and from COPY.
use strict;
use warnings;

use BitmapTest qw(start_node);
use PostgreSQL::Test::Utils;
use StoredData qw(create_stored fill_stored stored_digest check_stored);
use Test::More;

my $node = start_node('dump');
my $folder = PostgreSQL::Test::Utils::tempdir;

create_stored($node, 'postgres');
fill_stored($node);
my $digest = stored_digest($node, 'postgres');

# A role that is no superuser restores the dumps, as on a managed service.
$node->safe_psql('postgres', 'CREATE ROLE keeper LOGIN');

for my $format (qw(plain custom))
{
	my $file = "$folder/$format";
	my @restore =
	  $format eq 'plain'
	  ? qw(psql --no-psqlrc --set=ON_ERROR_STOP=1 --file)
	  : qw(pg_restore --no-owner --jobs=2);

	$node->command_ok([ qw(pg_dump --no-owner), "--format=$format", "--file=$file", 'postgres' ],
		"$format dump");
	$node->safe_psql('postgres', "CREATE DATABASE $format OWNER keeper");
	$node->command_ok([ @restore, $file, "--dbname=$format", '--username=keeper' ], "$format restore");
	check_stored($node, $format, $digest, "$format dump");
}

for my $format (qw(text csv binary))
{
	my $database = "copy_$format";

	$node->safe_psql('postgres', "CREATE DATABASE $database");
	$node->safe_psql($database, 'CREATE EXTENSION bitmap');
	create_stored($node, $database);
	$node->safe_psql('postgres', <<~"SQL");
		COPY stored TO '$folder/stored' (FORMAT $format);
		COPY (TABLE parts) TO '$folder/parts' (FORMAT $format)
		SQL
	$node->safe_psql($database, join '',
		map { "COPY $_ FROM '$folder/$_' (FORMAT $format);" } qw(stored parts));
	check_stored($node, $database, $digest, "$format COPY");
}

done_testing();
