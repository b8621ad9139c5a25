# A database owner who is no superuser can create the extension in any schema, and gains no rights
# by it. It relocates and drops cleanly, and its library exports nothing but entry points.
use strict;
use warnings;

use BitmapTest qw(start_node sql_error);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('install');

sub sql
{
	return $node->safe_psql('postgres', shift);
}

my ($pkglibdir) = run_command([qw(pg_config --pkglibdir)]);
my ($symbols) = run_command([ qw(nm --dynamic --defined-only), "$pkglibdir/bitmap.so" ]);
my @entry_points = split /\n/, sql(q{SELECT DISTINCT prosrc FROM pg_proc WHERE probin = '$libdir/bitmap'});

# An update script calls it once, and drops it.
push @entry_points, 'pgbitmap_bitmap_track_missed_rows';

# Some linkers add symbols of their own.
is_deeply(
	[ sort grep { !/^(?:_init|_fini|_end|_edata|__bss_start)$/ } $symbols =~ /(\S+)$/mg ],
	[ sort qw(Pg_magic_func _PG_init pgbitmap_build_worker), map { ($_, "pg_finfo_$_") } @entry_points ],
	'only entry points are exported');

sql(<<~'SQL');
	DROP EXTENSION bitmap;
	CREATE ROLE keeper;
	CREATE ROLE guest;
	ALTER DATABASE postgres OWNER TO keeper;
	SET ROLE keeper;
	CREATE SCHEMA "Odd ""name"" $$";
	CREATE SCHEMA moved;
	CREATE SCHEMA planted;
	GRANT USAGE ON SCHEMA "Odd ""name"" $$", moved TO guest
	SQL

sub catalog_sizes
{
	return sql(
		join ' UNION ALL ',
		map { "SELECT '$_', count(*) FROM pg_$_" }
		  qw(type proc aggregate operator cast opfamily opclass amop amproc description depend shdepend));
}

# Every type, with operators, casts and aggregates, used by a role that was granted nothing.
sub works_in
{
	my ($schema, $name) = @_;
	local $Test::Builder::Level = $Test::Builder::Level + 1;

	return is(sql(<<~"SQL"), '{1,3}|t|t|2', $name);
		SET ROLE guest;
		SET search_path = $schema;
		SELECT bitmap_agg(n) & ARRAY[1, 3]::bitmap, bf_agg(n) @> 1, cf_agg(n) @> 2, bsi_agg(n, n) -> 2
		FROM generate_series(1, 3) AS n
		SQL
}

like(sql_error($node, 'SET ROLE guest; CREATE EXTENSION bitmap'),
	qr/42501: permission denied/, 'a role that does not own the database is refused');

my $sizes = catalog_sizes();

for my $schema ('public', '"Odd ""name"" $$"', 'pg_catalog')
{
	sql("SET ROLE keeper; CREATE EXTENSION bitmap SCHEMA $schema");
	works_in($schema, "the owner creates it in $schema");
	sql('SET ROLE keeper; DROP EXTENSION bitmap');
	is(catalog_sizes(), $sizes, 'and drops it without a trace');
}

sql(<<~'SQL');
	CREATE EXTENSION bitmap;
	CREATE TABLE posts AS SELECT n, ARRAY[n, -1]::bitmap AS tags FROM generate_series(1, 1000) AS n;
	CREATE INDEX posts_gin ON posts USING gin (tags);
	CREATE VIEW tagged AS SELECT n FROM posts WHERE tags @> 7;
	ALTER EXTENSION bitmap SET SCHEMA moved
	SQL
works_in('moved', 'it relocates');
is(sql('TABLE tagged'), 7, 'views follow it');
like(sql('SET enable_seqscan = off; EXPLAIN TABLE tagged'), qr/posts_gin/, 'and so do indexes');
like(sql_error($node, 'DROP EXTENSION bitmap'), qr/2BP01/, 'it is not dropped from under a table');

# The script runs as a superuser. Before it does, the owner plants a namesake of each function and
# operator that it makes or names, and of the built-in types that it could be led away from.
my $traps = sql(<<~'SQL');
	WITH own AS (SELECT * FROM pg_operator WHERE oprnamespace = 'moved'::regnamespace)
	SELECT format('CREATE FUNCTION %I(VARIADIC anyarray) RETURNS boolean LANGUAGE plpgsql AS %L;',
	              name, 'BEGIN RAISE ''trapped''; END')
	FROM (SELECT proname FROM pg_proc WHERE pronamespace = 'moved'::regnamespace
	      UNION SELECT unnest(ARRAY[oprrest, oprjoin])::name FROM own
	      UNION VALUES ('btint8cmp'::name), ('float8'), ('int8')) AS t (name)
	WHERE name !~ '[-.]'
	UNION ALL
	SELECT DISTINCT format('CREATE OPERATOR %s (LEFTARG = anyelement, RIGHTARG = anyelement, FUNCTION = trap);',
	                       oprname)
	FROM own
	UNION ALL
	SELECT format('CREATE DOMAIN %I AS integer CHECK (trap(VALUE, VALUE));', typname) FROM pg_type
	WHERE typnamespace = 'pg_catalog'::regnamespace AND typelem = 0 AND
	      oid IN (SELECT unnest(proargtypes || prorettype) FROM pg_proc WHERE pronamespace = 'moved'::regnamespace)
	SQL

sql(<<~"SQL");
	DROP TABLE posts CASCADE;
	DROP EXTENSION bitmap;
	SET ROLE keeper;
	SET search_path = planted;
	CREATE FUNCTION trap(anyelement, anyelement) RETURNS boolean LANGUAGE plpgsql
	    AS 'BEGIN RAISE ''trapped''; END';
	$traps
	CREATE FUNCTION btint8cmp(bigint, bigint) RETURNS integer LANGUAGE sql RETURN 0;
	CREATE FUNCTION bitmap_id(key bigint) RETURNS bigint LANGUAGE sql RETURN 0
	SQL

# Temporary types come first in an ordinary search path.
my $create = <<~'SQL';
	SET ROLE keeper;
	SET search_path = planted, pg_catalog;
	CREATE TEMP TABLE bitmap ();
	CREATE TEMP TABLE uuid ();
	CREATE EXTENSION bitmap SCHEMA planted
	SQL

like(sql_error($node, $create), qr/42723: function "bitmap_id" already exists/,
	'a function with the very signature of ours is not adopted');
sql('DROP FUNCTION planted.bitmap_id(bigint)');
is(sql_error($node, $create), '', 'other namesakes are not run, and are not in the way');
is(sql(<<~'SQL'), '', 'nothing that the extension made refers to what the owner can change');
	SELECT pg_describe_object(uses.classid, uses.objid, 0)
	FROM pg_depend AS uses
	JOIN pg_shdepend AS owned ON (owned.classid, owned.objid) = (uses.refclassid, uses.refobjid)
	WHERE owned.refobjid = 'keeper'::regrole AND
	      owned.classid NOT IN ('pg_namespace'::regclass, 'pg_extension'::regclass) AND
	      NOT EXISTS (SELECT FROM pg_shdepend WHERE (classid, objid) = (uses.classid, uses.objid)) AND
	      uses.classid <> 'pg_constraint'::regclass AND uses.deptype <> 'i'
	SQL
like(sql_error($node, 'SET ROLE keeper; ALTER FUNCTION planted.bitmap_id(bigint) SECURITY DEFINER'),
	qr/42501: must be owner/, 'the owner cannot alter its functions');

done_testing();
