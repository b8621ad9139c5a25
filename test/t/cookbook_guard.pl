# The cookbook's cache guard and blocklist have no false negative and no deadlock under eight clients.
use strict;
use warnings;

use BitmapTest qw(start_node);
use Cookbook qw(recipe_block);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('cookbook_guard');
my $folder = PostgreSQL::Test::Utils::tempdir;
my $missed = 'SELECT count(*) FROM products WHERE may_exist(id) IS NOT TRUE';

# Four small shards, so that the writers meet all the time and the filters must grow.
my $schema = recipe_block('Cache guard', 'sql') =~ s/1024/4/gr =~ s/1023/3/r =~ s/1e7/1000/r;

$node->safe_psql('postgres', "$schema CREATE SEQUENCE ids");

# A client changes only its own rows, which leaves the guard as the one thing to wait for.
my %scripts = (
	insert => q{INSERT INTO products VALUES (nextval('ids'), :client_id)},
	batch => q{INSERT INTO products SELECT nextval('ids'), :client_id FROM generate_series(1, 20)},
	rekey => q{UPDATE products SET id = nextval('ids')
	           WHERE id = (SELECT max(id) FROM products WHERE name = :client_id::text)},
	rollback => q{BEGIN; INSERT INTO products VALUES (nextval('ids'), :client_id); ROLLBACK},
	# Divides by zero, which stops pgbench, if the guard denies one of the newest rows.
	read => q{SELECT 1 / (count(*) = 0)::integer
	          FROM (SELECT id FROM products ORDER BY id DESC LIMIT 50) AS newest
	          WHERE may_exist(id) IS NOT TRUE});

append_to_file("$folder/$_", "$scripts{$_};\n") for keys %scripts;
$node->command_like(
	[   qw(pgbench --no-vacuum --client=8 --transactions=500),
		(map { "--file=$folder/$_" } sort keys %scripts), 'postgres'
	],
	qr{actually processed: 4000/4000},
	'no reader saw a false negative, and no writer failed');

cmp_ok($node->safe_psql('postgres', 'SELECT min((bf_info(ids)).layers) FROM product_guard'),
	'>', 1, 'the filters grew meanwhile');
is($node->safe_psql('postgres', $missed), 0, 'every product passes the guard');

# 1% is promised; 250 is over three standard errors above that.
cmp_ok(
	$node->safe_psql('postgres',
		'SELECT count(*) FROM generate_series(-20000, -1) AS id WHERE may_exist(id)'),
	'<', 250, 'other keys are turned away');

$node->safe_psql('postgres', <<~'SQL');
	CREATE SCHEMA tenant;
	CREATE TABLE tenant.product_guard AS TABLE product_guard;
	SET search_path = tenant, public;
	INSERT INTO products SELECT generate_series(-19, -10)
	SQL
is($node->safe_psql('postgres', $missed), 0, "a writer's search_path does not divert the trigger");

$node->safe_psql('postgres',
	'ALTER TABLE products DISABLE TRIGGER USER; INSERT INTO products SELECT generate_series(-9, -1)');
cmp_ok($node->safe_psql('postgres', $missed), '>', 0, 'without the triggers, products are missed');

$node->safe_psql('postgres', recipe_block('Blocklist', 'sql') =~ s/1e7/1024/r);

# Again a client changes only its own rows.
$node->pgbench('--no-vacuum --client=8 --transactions=10', 0, [qr{processed: 80/80}],
	[qr/\A(?!.*error)/s], 'no writer of the blocklist failed', { change => <<~'SCRIPT' });
	INSERT INTO blocked SELECT :client_id || '@' || nextval('ids') FROM generate_series(1, 10);
	UPDATE blocked SET address = address || 'x' WHERE address LIKE :client_id || '@%';
	DELETE FROM blocked WHERE address LIKE :client_id || '@%xxxxxx';
	SCRIPT
is($node->safe_psql('postgres', 'SELECT count(*) FROM blocked WHERE may_be_blocked(address)'),
	400, 'every address that is left is found');
is($node->safe_psql('postgres', 'SELECT sum((cf_info(addresses)).keys) FROM blocklist'),
	400, 'and no other is held');

done_testing();
