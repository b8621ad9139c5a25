# A database made at a released version gives that version's answers under this library: before
# ALTER EXTENSION UPDATE, after it, and restored from a dump of either. Its owner, who is no
# superuser, does all of it.
#
# Each version has a folder in test/data/update/: database.sql, questions.sql, and what the release
# itself recorded: answers.txt, and the pages of each bitmap index as NAME.gz. If answers.txt is
# missing, the test fails and leaves those files in log/.
use strict;
use warnings;

use BitmapTest qw(start_node);
use IndexFile qw(file_options read_index_file replace_index_file);
use IO::Compress::Gzip qw(gzip);
use IO::Uncompress::Gunzip qw(gunzip);
use PostgreSQL::Test::Utils;
use Session;
use Test::More;

my $folder = PostgreSQL::Test::Utils::tempdir;
my ($newest) = slurp_file('bitmap.control') =~ /^default_version = '(.*)'$/m;
my $node;

sub as_owner
{
	my ($database, $sql) = @_;

	return $node->safe_psql($database, $sql, extra_params => ['--username=keeper']);
}

sub installed_version
{
	return as_owner('postgres', q{SELECT extversion FROM pg_extension WHERE extname = 'bitmap'});
}

sub bitmap_indexes
{
	return split /\n/, as_owner('postgres', <<~'SQL');
		SELECT relname FROM pg_class JOIN pg_am ON pg_am.oid = relam WHERE amname = 'bitmap' AND relkind = 'i'
		SQL
}

sub record_release
{
	my ($data) = @_;
	my $session = Session->new($node);
	my $log = $PostgreSQL::Test::Utils::log_path;

	for my $index (bitmap_indexes())
	{
		# Each page begins with a place in the WAL, which means nothing to another server.
		my $pages = join '', map { "\0" x 8 . substr $_, 8 } unpack '(a8192)*', read_index_file($session, "app.$index");

		gzip(\$pages, "$log/$index.gz", Minimal => 1, Level => 9);
	}
	append_to_file("$log/answers.txt", as_owner('postgres', slurp_file("$data/questions.sql")) . "\n");
	die "$data/answers.txt is missing";
}

sub restore_index_pages
{
	my ($data) = @_;
	my $session = Session->new($node);

	for my $index (bitmap_indexes())
	{
		gunzip("$data/$index.gz", \my $pages) or die "cannot read $data/$index.gz";
		replace_index_file($session, "app.$index", $pages);
	}
	return;
}

# The superuser dumps, since a policy hides rows from the owner.
sub restored_as
{
	my ($name) = @_;

	$node->command_ok([ qw(pg_dump --no-owner --format=custom), "--file=$folder/$name", 'postgres' ],
		"$name: it dumps");
	$node->safe_psql('postgres', "CREATE DATABASE $name OWNER keeper");
	$node->command_ok([ qw(pg_restore --no-owner --username=keeper), "--dbname=$name", "$folder/$name" ],
		"$name: it restores");
	return $name;
}

# The definition of every member of the extension, of whatever kind, without the OIDs. Their order in
# a dump depends on what uses them.
sub definitions_in
{
	my ($database) = @_;
	my $file = "$folder/$database.sql";

	system_or_bail(qw(pg_dump --binary-upgrade --schema-only --exclude-schema=app),
		"--file=$file", $node->connstr($database));
	my $dump = slurp_file($file) =~ s/^.*(?:binary_upgrade_set_|frozenxid|minmxid|\\(?:un)?restrict).*\n//mgr;

	# pg_dump lists the operators of one strategy in no fixed order.
	$dump =~ s{((?:^ +OPERATOR \d.*\n)+)}{join '', sort map { s/ ?[,;]$//r } split /^/m, $1}mge;
	# Whether this one is enabled depends on whether anything is tracked.
	$dump =~ s/^ALTER EVENT TRIGGER bitmap_track_ddl (?:ENABLE ALWAYS|DISABLE);$//m;
	return [ sort map { s/\s+\z//r } split /^--\n(?=-- \w)/m, $dump ];
}

# What SQL and the catalog can refer to, a line for each.
sub names_in
{
	return split /\n/, as_owner(shift, <<~'SQL');
		SELECT concat_ws(' ', pg_describe_object(classid, objid, 0), pg_get_function_arguments(p.oid),
		                 pg_get_function_result(p.oid), o.oprresult::regtype, c.castcontext)
		FROM pg_depend
		LEFT JOIN pg_proc AS p ON (p.tableoid, p.oid) = (classid, objid)
		LEFT JOIN pg_operator AS o ON (o.tableoid, o.oid) = (classid, objid)
		LEFT JOIN pg_cast AS c ON (c.tableoid, c.oid) = (classid, objid)
		WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'bitmap')
		SQL
}

sub check_release
{
	my ($version, $data) = @_;

	$node = start_node("from_$version" =~ tr/./_/r, file_options());
	$node->safe_psql('postgres', <<~'SQL');
		DROP EXTENSION bitmap;
		CREATE ROLE keeper LOGIN;
		ALTER DATABASE postgres OWNER TO keeper;
		CREATE DATABASE fresh OWNER keeper
		SQL
	as_owner('postgres', 'SET client_min_messages = error;' . slurp_file("$data/database.sql"));
	record_release($data) unless -e "$data/answers.txt";
	restore_index_pages($data);

	my $questions = slurp_file("$data/questions.sql");
	my $answers = slurp_file("$data/answers.txt") =~ s/\n\z//r;
	my @old_names = names_in('postgres');

	is(installed_version(), $version, "the database is at $version");
	is(as_owner('postgres', $questions), $answers, "it gives the answers of $version");
	is(as_owner(restored_as('before_update'), $questions), $answers, 'and so does its dump');

	# One session sees objects come, go and come again, so whatever it has cached must follow.
	is(as_owner('postgres', <<~"SQL"), join("\n", ($answers) x 4), 'the same all through the update');
		$questions
		BEGIN;
		ALTER EXTENSION bitmap UPDATE;
		$questions
		ROLLBACK;
		$questions
		ALTER EXTENSION bitmap UPDATE;
		$questions
		SQL
	is(installed_version(), $newest, "the owner has updated it to $newest");
	is(as_owner('postgres', <<~"SQL"), $answers, 'a new session has the same answers, and used every index');
		BEGIN;
		$questions
		SELECT indexrelid::regclass FROM pg_index
		WHERE indrelid = 'posts'::regclass AND NOT indisprimary AND pg_stat_get_xact_numscans(indexrelid) = 0
		SQL
	is(as_owner(restored_as('after_update'), $questions), $answers, 'and so does its dump');

	my %new_names = map { $_ => 1 } names_in('postgres');
	cmp_ok(scalar @old_names, '>', 200, "the objects of $version were listed");
	is_deeply([ grep { !$new_names{$_} } @old_names ], [], 'each keeps its name, arguments and result');

	as_owner('fresh', 'CREATE EXTENSION bitmap');
	my $fresh = definitions_in('fresh');
	ok((grep { /^CREATE OPERATOR CLASS/m } @$fresh), "the extension's members were dumped");
	is_deeply(definitions_in('postgres'), $fresh, 'an updated catalog equals a fresh one');
	return;
}

check_release(s{.*/}{}r, $_) for glob 'test/data/update/*';

# The library can be loaded, and its hooks run, where no version of the extension exists.
is($node->safe_psql('template1', <<~'SQL'), '1|10', 'the hooks need no catalog at all');
	LOAD 'bitmap';
	CREATE TEMP TABLE plain AS SELECT n, n % 10 AS kind FROM generate_series(1, 100) AS n;
	CREATE INDEX ON plain (n);
	SELECT kind, count(DISTINCT n) FROM plain WHERE kind = 1 AND n > 0 GROUP BY kind
	SQL

done_testing();
