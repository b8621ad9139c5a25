# Filters with Guava's layouts against Guava itself, in both directions, and against its files.
use strict;
use warnings;

use BitmapTest qw(start_node);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('guava');

sub query
{
	my ($sql) = @_;
	return $node->safe_psql('postgres', $sql);
}

# Key number i for each layout. Lengths vary, to reach every tail of MurmurHash3.
my %keys = (
	guava_string => q{CASE WHEN i % 9 = 0 THEN upper(md5(i::text)::uuid::text)
	                       ELSE left(i || U&'\00E9\6F22\+01F600' || md5(i::text), i % 41) END},
	guava_bytes => q{substr(sha512(int4send(i)), 1, i % 50)},
	guava_long => q{(i - 1500) * 3074457345618258},
	guava_int => q{(i - 1500) * 715827});

sub keys_for_java
{
	my ($layout, $first, $last) = @_;
	my $key = $keys{$layout};
	my $bytes = $layout eq 'guava_bytes' ? $key : "convert_to(($key)::text, 'UTF8')";

	return "(SELECT string_agg('x' || encode($bytes, 'hex'), ',' ORDER BY i)
	         FROM generate_series($first, $last) i)";
}

sub with_keys
{
	my ($filter, $layout, $first, $last) = @_;
	return "bf_add_all($filter, array(SELECT $keys{$layout} FROM generate_series($first, $last) i))";
}

# Both sides add keys 301 to 600, to a new filter or to ours with keys 1 to 300, and probe 4,000.
# A first byte of 0 turns a filter into one with the older strategy.
my @cases;
for my $layout (sort keys %keys)
{
	my $new = "bf_new(600, 0.02, '$layout')";
	my $legacy = "bf_import(set_byte(bf_export($new), 0, 0), '$layout')";

	push @cases, [ "$layout, made by Guava", $layout, $new, q{'600/0.02'} ];
	for ([ 'made here', $new ], [ 'strategy 0', $legacy ])
	{
		my $ours = with_keys($_->[1], $layout, 1, 300);
		push @cases, [ "$layout, $_->[0]", $layout, $ours, "encode(bf_export($ours), 'hex')" ];
	}
}

my $requests = PostgreSQL::Test::Utils::tempdir() . '/requests';
for (@cases)
{
	my (undef, $layout, undef, $theirs) = @$_;
	my $fields = join ', ', "'$layout'", $theirs, keys_for_java($layout, 301, 600),
	  keys_for_java($layout, 1, 4000);

	append_to_file($requests, query("SELECT concat_ws(' ', $fields)") . "\n");
}

my ($output, $errors) =
  run_command([ 'java', '-cp', '/usr/share/java/guava.jar', 'test/t/lib/GuavaPeer.java', $requests ]);
my @replies = split /\n/, $output;
is(scalar @replies, scalar @cases, 'Guava answers every request') or BAIL_OUT($errors);

for (@cases)
{
	my ($name, $layout, $ours) = @$_;
	my ($bytes, $answers, $count) = split ' ', shift @replies;
	my $imported = "bf_import('\\x$bytes', '$layout')";

	is(query("SELECT encode(bf_export(" . with_keys($ours, $layout, 301, 600) . "), 'hex')"),
		$bytes, "$name: the same keys give the same bytes");
	is( query(
			"SELECT string_agg(left(($imported @> ($keys{$layout}))::text, 1), '' ORDER BY i)
			 FROM generate_series(1, 4000) i"),
		$answers,
		"$name: the same answers");
	is(query("SELECT keys FROM bf_info($imported)"), $count, "$name: the same estimate");
}

# Files with the keys user-1 to user-N, and how many of the next 20,000 their producer accepts.
for ([ 'strategy0', 1000, 210 ], [ 'hash_count_over_127', 20, 0 ], [ 'sizing_v31', 100, 99 ],
	[ 'sizing_v33', 100, 106 ])
{
	my ($name, $count, $false_positives) = @$_;
	my $bytes = unpack 'H*', slurp_file("test/data/guava/$name.bin");

	is( query(
			"SELECT count(*) FILTER (WHERE i <= $count), count(*) FILTER (WHERE i > $count)
			 FROM generate_series(1, $count + 20000) i
			 WHERE bf_import('\\x$bytes', 'guava_string') @> ('user-' || i)"),
		"$count|$false_positives",
		"$name.bin gives Guava's answers");
}
is( query(
		q{SELECT encode(bf_export(bf_add_all(bf_new(100, 0.0055, 'guava_string'), array_agg('user-' || i))), 'hex')
		  FROM generate_series(1, 100) i}),
	unpack('H*', slurp_file('test/data/guava/sizing_v33.bin')),
	'a new filter has the number of hashes that Guava 33.6 gives it');

done_testing();
