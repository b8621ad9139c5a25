# scripts/check-includes accepts includes that point one way, and names those that do not.
use strict;
use warnings;

use Cwd qw(getcwd);
use File::Basename qw(dirname);
use File::Path qw(make_path);
use PostgreSQL::Test::Utils;
use Test::More;

# The command that checks a new src/, in which each pair is a file and a header that it includes.
sub check_of
{
	my (@includes) = @_;
	my $top = PostgreSQL::Test::Utils::tempdir;

	for my $include (@includes)
	{
		my ($file, $header) = @$include;

		make_path(dirname("$top/src/$_")) for $file, $header;
		append_to_file("$top/src/$file", qq{#include "$header"\n});
		append_to_file("$top/src/$header", '');
	}
	return [ 'env', "--chdir=$top", getcwd() . '/scripts/check-includes' ];
}

command_ok(
	check_of(
		[qw(pg/hooks.c pg/sets/plan/a.h)], [qw(pg/hooks.c pg/index/am/a.h)],
		[qw(pg/sets/plan/a.h core/a.h)], [qw(core/a.h core/b.h)], [qw(core/b.h host.h)]),
	'includes that point one way');
command_fails_like(check_of([qw(a/a.c b/b.h)], [qw(b/b.c c/c.h)], [qw(c/c.c a/a.h)]),
	qr{cycle: src/a -> src/b -> src/c -> src/a\n +src/a/a.c includes src/b/b.h}, 'a cycle of three folders');
command_fails_like(check_of([qw(a/x/a.c b/b.h)], [qw(b/b.c a/y/a.h)]),
	qr{cycle: src/a -> src/b -> src/a}, 'a cycle through different subfolders');
command_fails_like(check_of([qw(pg/sets/a.c pg/index/a.h)]), qr{sets/a.c knows both}, 'sets and index');
command_fails_like(
	check_of([qw(pg/types/a.c pg/sets/a.h)], [qw(pg/types/a.c pg/types/b.h)], [qw(pg/types/b.h pg/index/a.h)]),
	qr{types/a.c knows both}, 'a third file that knows both');

done_testing();
