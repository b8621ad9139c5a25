# Queries with "id <@ set" that could be traps, each against the best of the plain ways to write it.
use v5.28;
use warnings;
use experimental 'signatures';

use Bench::Suite qw(:all);

suite 'Plans for id <@ set, against the best of the server\'s own plan, an array and a join on unnest';

data members => plain => <<~'SQL', ours => <<~'SQL';
	CREATE TABLE members AS
	SELECT i AS id, i * 7919::bigint % 100003 AS g, i AS created, md5(i::text) AS name
	FROM generate_series(1, 2000000) AS i;
	ALTER TABLE members ADD PRIMARY KEY (id);
	CREATE INDEX ON members (g);
	CREATE INDEX ON members (created);
	CREATE INDEX ON members ((id + 1))
	SQL
	CREATE TABLE segs (k text PRIMARY KEY, b bitmap);
	INSERT INTO segs VALUES ('few', '{1999001..1999020}'), ('other', '{1999010..1999030}'),
	    ('most', '{1..1500000}'), ('old', '{1..20000}');
	INSERT INTO segs SELECT 'large', bitmap_agg(n * 8) FROM generate_series(1, 1000000) AS n
	SQL

# The planner cannot see a set through this.
data hidden => ours => <<~'SQL';
	CREATE OR REPLACE FUNCTION hidden(name text) RETURNS bitmap LANGUAGE plpgsql PARALLEL SAFE
	    AS 'BEGIN RETURN (SELECT b FROM ours.segs WHERE k = name); END'
	SQL

my $never_a_trap = {
	against => 'plain',
	judge => sub ($figures) {
		my ($ours, $plain) = $figures->@{qw(ours plain)};
		return ($ours / $plain, '<= 2x plain + 1 ms', $ours <= 2 * $plain + 1);
	}
};

# How each way writes "key <@ set", given the key and the condition on the table of sets.
my %ways = (
	set => sub ($key, $which) { "$key <@ (SELECT b FROM segs WHERE $which)" },
	array => sub ($key, $which) { "$key = ANY ((SELECT b::bigint[] FROM segs WHERE $which)::bigint[])" },
	join => sub ($key, $which) { "$key IN (SELECT unnest(b) FROM segs WHERE $which)" });

sub written ($way, $query)
{
	return $query =~ s/(id(?: \+ 1)?) <@ #(\w+)/$ways{$way}->($1, "k = '$2'")/ger;
}

sub unaided ($query)
{
	return "SET bitmap.enable_id_scan = off; $query";
}

# The last field names the rivals. A large array that is searched for each row takes minutes or hours.
for (
	[ 'selective', 'a large set and a selective index', 'SELECT count(name) FROM members WHERE id <@ #most AND g BETWEEN 10 AND 600', 'join' ],
	[ 'unselective', 'a small set and that index', 'SELECT count(name) FROM members WHERE id <@ #few AND g BETWEEN 10 AND 600' ],
	[ 'first', 'the first 5 by id', 'id <@ #few ORDER BY id' ],
	[ 'last', 'the last 5 of a large set', 'id <@ #most ORDER BY id DESC' ],
	[ 'page', 'a page of 5', 'id <@ #few AND id > 1000 ORDER BY id' ],
	[ 'min', 'min(id)', 'SELECT min(id) FROM members WHERE id <@ #few' ],
	[ 'other-order', 'the first 5 by another column', 'id <@ #few ORDER BY g, id' ],
	[ 'other-order-large', 'the same of a large set', 'id <@ #most ORDER BY g, id', 'join' ],
	[ 'far-end', 'the newest 5 of 20,000 old rows', 'id <@ #old ORDER BY created DESC' ],
	[ 'or', 'a set or a value', 'SELECT count(name) FROM members WHERE id <@ #few OR g = 7' ],
	[ 'or-large', 'a large set or a value', 'SELECT count(name) FROM members WHERE id <@ #most OR g = 7', 'join' ],
	[ 'or-sets', 'either of two sets', 'SELECT count(name) FROM members WHERE id <@ #few OR id <@ #other' ],
	[ 'expression', 'an index on an expression', 'SELECT count(name) FROM members WHERE id + 1 <@ #few' ],
	[
		'join', 'three copies joined',
		'SELECT count(*) FROM members a JOIN members b USING (g) JOIN members c USING (g)
		 WHERE a.id <@ #old AND b.id <@ #most AND c.id <@ #most', 'join'
	],
	[
		'rescan', '1,000 scans by a set of 1 MB',
		'SELECT sum((SELECT count(name) FROM members WHERE id <@ #large AND id BETWEEN n * 999 AND n * 999 + 99))
		 FROM generate_series(1, 1000) AS n', ''
	])
{
	my ($id, $title, $query, $rivals) = @$_;

	$query = "SELECT array_agg(id) FROM (SELECT * FROM members WHERE $query LIMIT 5) AS page"
	  unless $query =~ /^SELECT/;
	row "plans.$id" => $title, needs => ['members'], target => $never_a_trap,
	  ours => written(set => $query),
	  plain => [ unaided(written(set => $query)), map { written($_, $query) } split ' ', $rivals // 'array join' ];
}

my $count = 'SELECT count(name) FROM members WHERE';
my $both = q{k IN ('few', 'other')};

for (
	[ 'exists', 'two sets behind EXISTS', "EXISTS (SELECT FROM segs WHERE $both AND id <@ b)" ],
	[ 'any', 'two sets behind ANY', "id <@ ANY (SELECT b FROM segs WHERE $both)" ],
	[ 'any-array', 'an array of two sets', "id <@ ANY (ARRAY(SELECT b FROM segs WHERE $both))" ],
	[ 'any-or', 'ANY or a value', "id <@ ANY (SELECT b FROM segs WHERE $both)", 'OR g = 7' ],
	[ 'exists-or', 'EXISTS or a value', "EXISTS (SELECT FROM segs WHERE $both AND id <@ b)", 'OR g = 7' ])
{
	my ($id, $title, $condition, $more) = @$_;
	my ($ours, @plain) = map { join ' ', $count, $_, $more // () } $condition, $ways{join}->('id', $both),
	  "id = ANY (ARRAY(SELECT unnest(b) FROM segs WHERE $both))";

	row "plans.$id" => $title, needs => ['members'], target => $never_a_trap,
	  ours => $ours, plain => [ unaided($ours), @plain ];
}

my $exists = "$count EXISTS (SELECT FROM segs WHERE $both AND id <@ b AND g % 7 < length(k))";

row 'plans.exists-and' => 'EXISTS with a second condition', needs => ['members'], target => $never_a_trap,
  ours => $exists,
  plain => [
	unaided($exists),
	"$count EXISTS (SELECT FROM segs, unnest(b) AS n WHERE $both AND id = n AND g % 7 < length(k))"
  ];

# From here on, "rewritten" marks a query whose own side follows "Queries to rewrite" in docs/plans.md.
my $most = q{bitmap '{1..1500000}'};

row 'plans.or-constant' => 'a large constant or a value', needs => ['members'], target => $never_a_trap,
  ours => "$count id <@ $most OR g = 7",
  plain => [ unaided("$count id <@ $most OR g = 7"), "$count id IN (SELECT unnest($most)) OR g = 7" ];

my $pairs = 'FROM members a JOIN members b USING (id) WHERE b.id #';
my $first_pairs = "SELECT array_agg(name) FROM (SELECT b.name $pairs ORDER BY %s LIMIT 5) AS page";

for (
	[ 'join-order', 'the first 5 of a join, rewritten', 'few', sprintf($first_pairs, 'b.g, b.id') ],
	[ 'join-order-large', 'the same of a large set', 'most', sprintf($first_pairs, 'b.g, b.id') ],
	[ 'join-far-end', 'the newest 5 of a join of 20,000 old rows, rewritten', 'old', sprintf($first_pairs, 'b.created DESC') ],
	[ 'workers', 'a large set, with workers', 'most', "$count id #", 2 ])
{
	my ($id, $title, $name, $query, $workers) = @$_;
	my ($ours, @plain) = map { $query =~ s/#/$_/r } "<@ (SELECT hidden('$name'))",
	  "= ANY ((SELECT hidden('$name')::bigint[])::bigint[])", "IN (SELECT unnest(hidden('$name')))";

	row "plans.unseen-$id" => "unseen: $title", needs => [qw(members hidden)], target => $never_a_trap,
	  set => { max_parallel_workers_per_gather => $workers // 0 },
	  ours => $ours, plain => [ unaided($ours), @plain ];
}

data tag_counts => ours => <<~'SQL';
	CREATE TABLE tagged AS SELECT ARRAY[n % 5000, n % 7001]::bitmap AS tags FROM generate_series(1, 20000) AS n;
	CREATE OR REPLACE FUNCTION count_tagged(wanted bigint[], mode text) RETURNS bigint LANGUAGE plpgsql AS $$
	DECLARE
	    total bigint := 0;
	BEGIN
	    PERFORM set_config('plan_cache_mode', mode, true);
	    FOR turn IN 1..20 LOOP
	        total := total + (SELECT count(*) FROM ours.tagged WHERE tags && wanted);
	    END LOOP;
	    RETURN total;
	END $$
	SQL

my $wanted = 'ARRAY(SELECT n * 3::bigint FROM generate_series(1, 1000) AS n)';

row 'plans.variable' => 'an array in a PL/pgSQL variable: a generic plan against custom ones',
  needs => ['tag_counts'], target => $never_a_trap,
  ours => "SELECT count_tagged($wanted, 'force_generic_plan')",
  plain => "SELECT count_tagged($wanted, 'force_custom_plan')";
