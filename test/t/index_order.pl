# The default B-tree class of a type changes under an index. Queries stay right, the index is not
# used while it may be out of order, and ANALYZE brings it back.
use strict;
use warnings;

use BitmapTest qw(start_node extension_is_available);
use IndexFile qw(file_options read_index_file replace_index_file);
use Session;
use Test::More;

my $node = start_node('order', file_options());
my ($session, $other) = map { Session->new($node) } 1 .. 2;

$session->run('ALTER SYSTEM SET autovacuum = off; SELECT pg_reload_conf()');
$_->run('SET enable_seqscan = off; SET jit = off; SET client_min_messages = warning') for $session, $other;

# A default class that puts a type's values in the reverse order of their text.
sub reverse_class
{
	my ($type) = @_;
	my @operators = qw(< <= = >= >);
	my $sql = <<~"SQL";
		CREATE FUNCTION reversed(a $type, b $type) RETURNS integer LANGUAGE sql IMMUTABLE STRICT
		RETURN bttextcmp(b::text COLLATE "C", a::text);
		SQL

	$sql .= <<~"SQL" for 0 .. $#operators;
		CREATE FUNCTION reversed_$_(a $type, b $type) RETURNS boolean LANGUAGE plpgsql IMMUTABLE STRICT
		AS 'BEGIN RETURN public.reversed(a, b) $operators[$_] 0; END';
		CREATE OPERATOR $operators[$_] (FUNCTION = reversed_$_, LEFTARG = $type, RIGHTARG = $type);
		SQL
	return "$sql CREATE OPERATOR CLASS reverse DEFAULT FOR TYPE $type USING btree AS "
	  . join(', ', map { 'OPERATOR ' . ($_ + 1) . " $operators[$_]" } 0 .. $#operators)
	  . ", FUNCTION 1 reversed($type, $type)";
}

my $drop_class = 'DROP OPERATOR FAMILY reverse USING btree';
my ($value, $operator);

# Makes a table whose column has these values of n. Its last rows stay in the log.
sub start_again
{
	($value, $operator) = @_;
	$operator //= '=';
	$session->run(<<~"SQL");
		DROP SCHEMA IF EXISTS work CASCADE;
		DROP TYPE IF EXISTS pair, mood CASCADE;
		CREATE SCHEMA work;
		CREATE TYPE pair AS (a integer, b integer);
		CREATE TYPE mood AS ENUM ('0', '1', '2', '3', '4', '5', '6', '7', '8', '9');
		CREATE TYPE work.nest AS (inside pair);
		CREATE TYPE work.nests AS (inside pair[]);
		CREATE TYPE work.span AS RANGE (subtype = work.nest);
		CREATE DOMAIN work.named AS pair;
		CREATE TABLE work.t AS SELECT $value AS x FROM generate_series(0, 9) AS n, generate_series(1, 10);
		CREATE INDEX ordered ON work.t USING bitmap (x) WITH (segment_rows = 64, pending_rows = 16);
		VACUUM ANALYZE work.t
		SQL
	return;
}

# Returns whether the index is used, and how many of the values are counted wrongly.
sub state_for
{
	my ($reader) = @_;
	my $query = "SELECT count(*) FROM %s WHERE x $operator (SELECT $value FROM (VALUES (%d)) AS v (n))";
	my $plan = $reader->run(sprintf "EXPLAIN $query", 'work.t', 0);
	my ($got, $expected) = map {
		my $table = $_;
		$reader->attempt(join ';', map { sprintf $query, $table, $_ } 0 .. 9)
	} 'work.t', 'work.t TABLESAMPLE BERNOULLI (100)';

	return ($plan =~ /ordered/ ? 'used' : 'unused') . ($got eq $expected && $got =~ /\A[1-9]/ ? '' : ": $got");
}

sub add_rows
{
	return $session->attempt("INSERT INTO work.t SELECT $value FROM generate_series(0, 9) AS n, generate_series(1, 3)");
}

my $pair = 'ROW(n, 9 - n)::pair';
my %cases = (
	'a composite type' => [ 'pair', $pair ],
	'a domain over it' => [ 'pair', "${pair}::work.named", 'OPERATOR(pg_catalog.=)' ],
	'an enum' => [ 'mood', 'n::text::mood' ],
	'the elements of an array' => [ 'pair', "ARRAY[$pair]", '@>' ],
	'a field' => [ 'pair', "ROW($pair)::work.nest" ],
	'an array in a field' => [ 'pair', "ROW(ARRAY[$pair])::work.nests" ],
	'a bound of a range' => [ 'pair', "work.span(ROW($pair)::work.nest, NULL)" ],
	'a multirange' => [ 'pair', "multirange(work.span(ROW($pair)::work.nest, NULL))" ]);

for my $name (sort keys %cases)
{
	my ($type, @column) = $cases{$name}->@*;

	start_again(@column);
	is(state_for($other), 'used', "$name: the index answers");
	$session->run(reverse_class($type));
	is(state_for($other), 'unused', 'but not once the type has a new class');
	is(add_rows(), '', 'it still takes rows');
	$session->run('ANALYZE work.t');
	like(state_for($other), $name =~ /domain/ ? qr/used\z/ : qr/\Aused\z/, 'it is right after ANALYZE');
	is($session->attempt(q{SELECT bitmap_index_verify('work.ordered')}), '', 'and in order');
}

start_again($pair);
$other->run("PREPARE counted AS SELECT count(*) FROM work.t WHERE x = ROW(2, 7)::pair; EXECUTE counted");
$session->run(reverse_class('pair'));
is($other->attempt('EXECUTE counted'), 10, 'a prepared statement is planned again');
like($session->attempt(q{SELECT bitmap_index_verify('work.ordered')}), qr/out of order/, 'verify sees the change');
add_rows();
$session->run($drop_class);
$operator = 'OPERATOR(pg_catalog.=)';
is(state_for($other), 'unused', 'segments that were written under a class outlive it');
$session->run('VACUUM work.t');
is(state_for($other), 'used', 'until VACUUM sorts them');

start_again($pair);
$other->run('DEALLOCATE ALL; PREPARE counted AS SELECT count(*) FROM work.t WHERE x = ROW(2, 7)::pair');
$other->run('EXECUTE counted');
$session->run('BEGIN;' . reverse_class('pair'));
add_rows();
$session->run('ROLLBACK');
like($other->attempt('EXECUTE counted'), qr/\A10\z|order of a type .* has changed\nHINT: +ANALYZE/,
	'a plan that nothing invalidated does not read segments in another order');

start_again("ROW($pair)::work.nest");
$session->run(reverse_class('pair') . '; REINDEX INDEX work.ordered; REINDEX INDEX work.ordered');
is(state_for($other), 'used', 'REINDEX records the order');
like($session->attempt($drop_class), qr/index work.ordered depends on operator class/, 'and holds its class');
is($session->run(q{SELECT count(*) FROM pg_depend, pg_opclass AS c
	WHERE objid = 'work.ordered'::regclass AND refobjid = c.oid AND opcname = 'reverse'}), 1, 'once');

# Release 1.1 left this field of the metapage as all ones.
my $file = read_index_file($session, 'work.ordered');

substr $file, 44, 4, "\xFF" x 4;
replace_index_file($session, 'work.ordered', $file);
is(state_for($other), 'unused', 'an index with no record of its class is not trusted');
is($session->attempt(q{SELECT bitmap_index_verify('work.ordered')}), '', 'though it is sound');
$session->run('ANALYZE work.t');
is(state_for($other), 'used', 'ANALYZE finds that out');

# The hash is the same for the same names, as pg_upgrade needs.
$file = read_index_file($session, 'work.ordered');
$session->run("$drop_class CASCADE;" . reverse_class('pair') =~ s/.*;//sr);
$session->run('CREATE INDEX ordered ON work.t USING bitmap (x)');
replace_index_file($session, 'work.ordered', $file);
is(state_for($other), 'used', 'its file is trusted where the class was made again');

$node->command_ok([ 'createdb', 'restored' ], 'a database is made');
$node->safe_psql('restored', (PostgreSQL::Test::Utils::run_command([ 'pg_dump', $node->connstr('postgres') ]))[0]);
like(($node->psql('restored', $drop_class))[2], qr/index work.ordered depends/, 'a restored index holds its class');

start_again($pair);
$session->run('ALTER TYPE pair ADD ATTRIBUTE c integer');
$value = 'ROW(n, 9 - n, NULL)::pair';
is(state_for($other), 'used', 'a new field changes no order');
$session->run('ALTER TYPE pair DROP ATTRIBUTE a');
$value = 'ROW(9 - n, NULL)::pair';
is(state_for($other), 'unused', 'a dropped one does');
$session->run(q{SELECT bitmap_index_compact('work.ordered')});
is(state_for($other), 'used', 'compacting sorts it again');
$session->run('ALTER TYPE pair ADD ATTRIBUTE d point');
like($session->attempt('INSERT INTO work.t VALUES (NULL)'), qr/HINT: .* or drop index "ordered"/,
	'if the type has no order left, an insert says what to do');
is($other->attempt('SELECT count(*) FROM work.t'), 100, 'and queries go on');

SKIP:
{
	skip 'citext is not installed', 1 unless extension_is_available('citext');
	$session->run('CREATE EXTENSION citext');
	start_again('n::text::citext');
	is(substr(read_index_file($session, 'work.ordered'), 44, 4), "\xFF" x 4,
		"an extension's type has the order that release 1.1 recorded");
}

done_testing();
