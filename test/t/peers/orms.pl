# The index answers the queries that Django and SQLAlchemy write, unprompted, and as a plan without
# it does.  Each program of test/orm/ declares the index, and runs each query with the node on and off.
# ORM_PYTHON names a Python with other versions of them.
use strict;
use warnings;

use BitmapTest qw(start_node);
use IPC::Run;
use PostgreSQL::Test::Utils;
use Test::More;

my $python = $ENV{ORM_PYTHON} // '/usr/bin/python3';

plan skip_all => 'Django and SQLAlchemy are not installed'
  unless run_log([ $python, '-c', 'import django, sqlalchemy' ]);

# The log gets each query's plan, after the name that its program gave it.
my $node = start_node('orms', conf => <<~'CONF');
	session_preload_libraries = 'auto_explain'
	auto_explain.log_min_duration = 0
	log_line_prefix = '%a: '
	log_statement = none
	CONF

$node->safe_psql('postgres', <<~'SQL');
	CREATE TABLE source AS
	SELECT id, 'brand ' || id % 50 AS brand, (ARRAY['red', 'green', 'blue'])[id % 3 + 1] AS color,
	       id % 7 > 0 AS in_stock, nullif(id / 3 % 6, 0) AS rating, id % 499 + 0.99 AS price,
	       ARRAY['tag' || id % 11, 'tag' || id % 13 + 20] AS tags,
	       timestamptz '2025-01-01 00:00+00' + id * interval '3 min' AS added, md5(id::text) AS title,
	       nullif(id % 41, 0) AS maker_id
	FROM generate_series(1, 50000) AS id;
	CREATE VIEW source_countries AS SELECT id, 'country ' || id AS name FROM generate_series(1, 5) AS id;
	CREATE VIEW source_makers AS SELECT id, 'maker ' || id AS name, id % 5 + 1 FROM generate_series(1, 45) AS id;
	CREATE VIEW source_labels AS SELECT id, 'label ' || id AS name FROM generate_series(1, 30) AS id;
	CREATE VIEW source_labelled AS
	SELECT id, label FROM source, unnest(ARRAY[id % 11 + 1, id % 7 + 20]) AS label WHERE id % 17 > 0
	SQL

local @ENV{qw(PGHOST PGPORT PGDATABASE)} = ($node->host, $node->port, 'postgres');

for my $orm (qw(django sqlalchemy))
{
	my $log_start = -s $node->logfile;

	ok(IPC::Run::run([ $python, "test/orm/with_$orm.py" ], '>', \my $output), "$orm runs");

	my $log = slurp_file($node->logfile, $log_start);
	my @lines = split /\n/, $output;

	cmp_ok(scalar @lines, '>=', 58, "$orm has its queries");
	while (my ($on, $off) = splice @lines, 0, 2)
	{
		my ($name) = split /\t/, $on;
		my @plans = $log =~ /^\Q$name\E: LOG: .* plan:\n((?:\t.*\n)+)/mg;

		is_deeply([ map { /BitmapAggregate/ ? 'node' : 'plain' } @plans ], [qw(node plain)],
			"$orm: the index answers \"$name\"")
		  or diag(@plans);
		is($on, $off, "$orm: \"$name\" is right");
		unlike($on, qr/\t(0|\[\]|\['\(0,\)'\])$/, "$orm: \"$name\" finds rows");
	}
	$node->safe_psql('postgres', 'DROP TABLE items CASCADE');
}

done_testing();
