# An index of tsvector and jsonb answers the same queries from the pages of each format: whole values,
# as release 1.1 stored them, before and after the update and from a dump; and keys.
# If a file is missing, the test fails and leaves a new one in log/.
use strict;
use warnings;

use BitmapTest qw(start_node);
use IndexFile qw(file_options read_index_file replace_index_file);
use IO::Compress::Gzip qw(gzip);
use IO::Uncompress::Gunzip qw(gunzip);
use PostgreSQL::Test::Utils;
use Session;
use Test::More;

my $node = start_node('golden_documents', file_options());

sub session_in
{
	my ($database) = @_;
	my $session = Session->new($node);

	$session->run("\\connect $database\nLOAD 'bitmap'; SET jit = off");
	return $session;
}

sub load_golden
{
	my ($version) = @_;
	my $name = "$version-documents.gz";

	$node->safe_psql('postgres', qq{CREATE DATABASE "$version"});

	my $session = session_in($version);

	$session->run("CREATE EXTENSION bitmap VERSION '$version';" . slurp_file('test/data/golden/documents.sql'));
	if (!-e "test/data/golden/$name")
	{
		# Each page begins with a place in the WAL, which means nothing to another server.
		my $pages = join '', map { "\0" x 8 . substr $_, 8 } unpack '(a8192)*', read_index_file($session, 'golden');

		gzip(\$pages, "$PostgreSQL::Test::Utils::log_path/$name", Minimal => 1, Level => 9);
		die "test/data/golden/$name is missing";
	}
	gunzip("test/data/golden/$name", \my $bytes) or die "cannot read $name";
	replace_index_file($session, 'golden', $bytes);
	return $session;
}

sub check
{
	my ($session, $state, $format) = @_;

	is(unpack('@48 V', read_index_file($session, 'golden')), $format, "$state: the format is $format");
	is($session->attempt(q{SELECT bitmap_index_verify('golden')}), '', 'every value is there');
	$session->run('SET enable_seqscan = off');
	for my $query (
		q{SELECT attrs -> 'color', count(*) FROM %s GROUP BY 1},
		q{SELECT sum(length(attrs::text)), max(jsonb_typeof(attrs)), count(search), sum(length(search)) FROM %s},
		q{SELECT count(*), sum((attrs #>> '{box,side}')::numeric) FROM %s WHERE attrs @> '{"tags": [1, {"on": true}]}'},
		q{SELECT count(*), sum(id) FROM %s WHERE attrs = '{}' OR attrs ? 'long' OR attrs > '{"a": 1}'},
		q{SELECT count(*), sum(id) FROM %s WHERE search @@ 'w1:* & !red | red <-> wool'},
		q{SELECT count(*), sum(id) FROM %s WHERE search = 'w3:1 steel:2'})
	{
		like($session->run(sprintf "EXPLAIN $query", 'stored'), qr/Index: golden|on golden/, "$query: is indexed");
		is( $session->run(sprintf "$query ORDER BY 1", 'stored'),
			$session->run(sprintf "$query ORDER BY 1", 'stored TABLESAMPLE BERNOULLI (100)'),
			'and finds its rows');
	}
	return;
}

sub change
{
	return shift->run(<<~'SQL');
		UPDATE stored SET attrs = attrs || '{"color": "pink"}' WHERE id % 4 = 0;
		VACUUM stored;
		SELECT bitmap_index_compact('golden')
		SQL
}

sub restored
{
	my ($name) = @_;
	my $dump = PostgreSQL::Test::Utils::tempdir() . '/dump';

	$node->safe_psql('postgres', "CREATE DATABASE $name");
	$node->command_ok([ qw(pg_dump --format=custom), "--file=$dump", '1.1' ], "$name: it dumps");
	$node->command_ok([ 'pg_restore', "--dbname=$name", $dump ], 'and restores');
	return session_in($name);
}

my $old = load_golden('1.1');

check($old, 'as 1.1 stored it', 1);
check(restored('before_update'), 'its dump, which names no class', 2);
$old->run('ALTER EXTENSION bitmap UPDATE');
check($old, 'after the update', 1);
check(restored('after_update'), 'its dump, which names bitmap_ops', 1);
change($old);
check($old, 'changed', 1);
$old->run('REINDEX INDEX golden');
check($old, 'built again', 1);

my $new = load_golden('1.2');

check($new, 'as 1.2 stored it', 2);
change($new);
check($new, 'changed', 2);

done_testing();
