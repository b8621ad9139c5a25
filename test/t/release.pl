# What a release needs that no server shows: released files are unchanged, the versions agree, the
# packaged pages have no dead link, and a build for an unsupported machine says why it stops.
use strict;
use warnings;

use DocLinks qw(dead_links);
use JSON::PP qw(decode_json);
use PostgreSQL::Test::Utils;
use Releases qw(version_steps released_versions);
use Test::More;

command_ok([qw(sha256sum --check --strict test/data/released.sha256)], 'released files are unchanged');

my %is_frozen = map { $_ => 1 } slurp_file('test/data/released.sha256') =~ /(\S+)$/mg;
my %script_of = map { @$_ } version_steps();

for my $released (released_versions())
{
	my @files = ($script_of{$released}, "test/data/update/$released/answers.txt",
		glob "test/data/golden/$released\[.-]* test/data/update/$released/*.gz");

	is_deeply([ grep { !$is_frozen{$_} } @files ], [], "the files of $released have checksums");
}

my $meta = decode_json(slurp_file('META.json'));
my ($version) = slurp_file('bitmap.control') =~ /^default_version = '(.*)'$/m;

like($meta->{version}, qr/^\Q$version\E\.\d+$/, 'META.json has the version of the control file');
is($meta->{provides}{bitmap}{version}, $meta->{version}, 'in both places');
like(slurp_file('debian/changelog'), qr/\A\S+ \(\Q$meta->{version}\E\)/, "and so has Debian's changelog");

my $folder = PostgreSQL::Test::Utils::tempdir;
my ($pages) = slurp_file('debian/rules') =~ /^PAGES = (.*)$/m;

system_or_bail(qw(cp -R --parents), split(' ', $pages), $folder);
is(join("\n", dead_links($folder)), '', 'the packaged pages have no dead link');

append_to_file("$folder/docs/new.md", "# A `B`\n[1](#a-b) [2](#a) [3](../Makefile) [4](../LICENSE)\n");
is_deeply([ grep { m{^docs/new} } dead_links($folder) ],
	[ 'docs/new.md: #a', 'docs/new.md: ../Makefile' ], 'a missing heading or file would be found');

# Not every compiler has a 32-bit target, so the macro that such a one sets is set by hand.
command_fails_like([qw(gcc -E -U__SIZEOF_POINTER__ -D__SIZEOF_POINTER__=4 src/host.h -o /dev/null)],
	qr/needs a 64-bit machine/, 'a 32-bit build is refused');

done_testing();
