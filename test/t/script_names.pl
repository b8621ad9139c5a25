# The extension's scripts run as a superuser, in a schema that the database's owner may have filled.
# None of them calls, or builds on, a function, operator or cast that the owner put there.
use strict;
use warnings;

use BitmapTest qw(start_node sql_error);
use PostgreSQL::Test::Utils;
use Releases qw(version_steps);
use Test::More;

my $node = start_node('script_names', conf => "jit = off\nmax_locks_per_transaction = 1024");

# Every signature of PostgreSQL and of the newest version. A variadic parameter is spelt out one to
# five times, and one with a default may be left out. PL/pgSQL cannot take "internal" or "cstring".
$node->safe_psql('postgres', <<~'SQL');
	DROP EXTENSION bitmap;
	CREATE SCHEMA planted;
	CREATE EXTENSION bitmap SCHEMA planted;
	CREATE TABLE signatures AS
	SELECT is_operator, name::text COLLATE "default", types::regtype[]::text[] AS parameters
	FROM (SELECT true, oprname, array_remove(ARRAY[oprleft, oprright], 0) FROM pg_operator
	      UNION
	      SELECT false, proname, (proargtypes::oid[])[:pronargs - 1 - omitted]
	      FROM pg_proc, generate_series(0, pronargdefaults) AS omitted
	      UNION
	      SELECT false, proname, (proargtypes::oid[])[:pronargs - 2] || array_fill(provariadic, ARRAY[n])
	      FROM pg_proc, generate_series(1, 5) AS n WHERE provariadic <> 0) AS real (is_operator, name, types)
	WHERE NOT types && '{internal,cstring}'::regtype[]::oid[];
	DROP SCHEMA planted CASCADE;

	CREATE ROLE keeper;
	ALTER DATABASE postgres OWNER TO keeper;
	GRANT SELECT ON signatures TO keeper;
	SET ROLE keeper;
	\i test/t/lib/plant_namesakes.sql
	SQL

sub plant
{
	my ($script) = @_;

	return $node->safe_psql('postgres', "SET ROLE keeper; CALL plant(\$script\$$script\$script\$)");
}

my $command = 'CREATE EXTENSION bitmap SCHEMA planted VERSION';

for my $step (version_steps())
{
	my ($version, $file) = @$step;

	plant(slurp_file($file) =~ s/^\s*--.*//mgr);
	is(sql_error($node, "SET ROLE keeper; $command '$version'"), '', "$file calls no namesake");
	$command = 'ALTER EXTENSION bitmap UPDATE TO';
}

is($node->safe_psql('postgres', <<~'SQL'), '', 'nothing that the scripts made refers to one');
	WITH planted AS (
	    SELECT classid, objid FROM pg_shdepend
	    WHERE refobjid = 'keeper'::regrole AND classid = ANY ('{pg_proc,pg_operator,pg_type}'::regclass[]))
	SELECT pg_describe_object(classid, objid, 0) FROM pg_depend
	WHERE (refclassid, refobjid) IN (TABLE planted) AND (classid, objid) NOT IN (TABLE planted) AND
	      deptype <> 'i' AND
	      (classid, objid) NOT IN (SELECT tableoid, oid FROM pg_cast WHERE casttarget = 'planted.bait'::regtype)
	SQL

# Mistakes that a script could make, under a script's search path.
my @mistakes = (
	'SELECT oid < 16384 FROM pg_am',
	q{SELECT oid NOT IN ('anyarray'::regtype) FROM pg_type},
	q{SELECT format('%s %s', oid, amname) FROM pg_am},
	'SELECT cardinality(ARRAY[1])',
	q{SELECT bitmap_next_absent('{1}'::bitmap, 1)},
	'CREATE AGGREGATE counted(smallint) (STYPE = bsi_state, SFUNC = bsi_count_agg_add)');

plant("@mistakes");
for my $mistake (@mistakes)
{
	like(
		sql_error($node, "SET search_path = planted, pg_temp; $mistake"),
		qr/trapped|is not unique|return type of transition function/,
		"it would catch: $mistake");
}

done_testing();
