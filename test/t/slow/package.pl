# Installed from the PGXN archive, from the Debian package and from a clone, each in a PostgreSQL of
# its own, the extension runs the README's first example, and updates from 1.0.
use strict;
use warnings;

use BitmapTest qw(start_node);
use Cwd qw(getcwd);
use DocLinks qw(dead_links);
use IPC::Run;
use JSON::PP qw(decode_json);
use PostgreSQL::Test::Utils;
use Test::More;

my $version = decode_json(slurp_file('META.json'))->{version};
my ($example, $expected) = slurp_file('README.md') =~ /^```sql\n(.*?)^```\s*^```text\n(.*?)^```$/ms;
my ($bindir) = run_command([ $ENV{PG_CONFIG}, '--bindir' ]);
my $work = PostgreSQL::Test::Utils::tempdir;
my $checkout = getcwd;

# Runs commands in the work folder, with the functions of scripts/lib/server.sh.
sub shell_ok
{
	my ($commands, $name) = @_;
	my $start = "source scripts/lib/common.sh; source scripts/lib/server.sh; cd '$work'";

	return ok(run_log([ 'bash', '-c', "$start\n$commands" ]), $name);
}

# The commands install the extension under $DESTDIR, a new copy of PostgreSQL that lacks it.
sub installation_ok
{
	my ($name, $commands) = @_;

	shell_ok(<<~"SH", "$name: it installs") or return;
		export DESTDIR=\$PWD/$name/install MAKEFLAGS=-j\$(nproc)
		server_create "\$PWD/$name"
		copy_postgres "\$PWD/$name"
		find "\$DESTDIR" -name 'bitmap[.-]*' -delete
		$commands
		SH

	local $ENV{PATH} = "$work/$name/install$bindir:$ENV{PATH}";
	my $node = start_node($name);

	$node->safe_psql('postgres', 'DROP EXTENSION bitmap');
	IPC::Run::run([ qw(psql -Xq -P footer=off -d), $node->connstr('postgres') ],
		'<', \$example, '>', \my $output);
	is($output =~ s/[ ]+$//mgr, "$expected\n", "$name: the example runs");
	is($node->safe_psql('template1', <<~'SQL'), '{1,2}', "$name: it updates from 1.0");
		CREATE EXTENSION bitmap VERSION '1.0';
		CREATE TABLE kept AS SELECT '{1,2}'::bitmap AS ids;
		ALTER EXTENSION bitmap UPDATE;
		SELECT ids FROM kept, pg_available_extensions WHERE name = 'bitmap' AND installed_version = default_version
		SQL
	like($node->safe_psql('postgres', q{SELECT setting FROM pg_config WHERE name = 'PKGLIBDIR'}),
		qr{/$name/install/}, "$name: from that installation");
	$node->stop;
	return;
}

# The tests' copy of the checkout has no history.
shell_ok(<<~"SH", 'make dist');
	git init --quiet origin
	git -C origin --work-tree='$checkout' add --all
	git -C origin -c user.name=test -c user.email=test commit --quiet --message=Test
	git clone --quiet "file://\$PWD/origin" cloned
	pgxs_make "\$PG_CONFIG" -C cloned dist
	SH

installation_ok('archive', <<~"SH");
	unzip -q cloned/bitmap-$version.zip
	pgxs_make "\$PG_CONFIG" -C bitmap-$version install
	SH

installation_ok('clone', 'pgxs_make "$PG_CONFIG" -C cloned install');

SKIP:
{
	my ($major) = $bindir =~ m{^/usr/lib/postgresql/(\d+)/bin$}
	  or skip "the package is for Debian's PostgreSQL", 1;

	installation_ok('package', <<~"SH");
		unzip -q cloned/bitmap-$version.zip -d debian
		cd debian/bitmap-$version
		export PG_SUPPORTED_VERSIONS=$major
		pg_buildext updatecontrol
		env -u DESTDIR DEB_BUILD_OPTIONS=nocheck dpkg-buildpackage --build=binary --no-sign
		dpkg-deb --extract ../postgresql-$major-bitmap_${version}_*.deb "\$DESTDIR"
		SH
	is_deeply([ dead_links("$work/package/install/usr/share/doc/postgresql-$major-bitmap") ],
		[], 'package: its pages have no dead link');
}

done_testing();
