# Shared filters against a table whose primary key is the key: see docs/shared-filters.md. Keys are
# random bigints, which suit that table best, and it too must say whether a key was new.
use v5.28;
use warnings;
use experimental 'signatures';

use Bench::Data;
use Bench::Pgbench qw(run_clients without_page_images);
use Bench::Suite qw(:all);

suite 'Shared filters of 10M keys, with pgbench and four clients';

my sub scaled ($count)
{
	return int $count * option('scale');
}

my $keys = scaled(1e7);
my $clients = 4;
my $batch = scaled(10_000);

# Five runs add 14% to the keys.
my $capacity = 1.2 * $keys;
my $small_capacity = scaled(1e5);

# Runs a script about the new keys :a, :b and :c, and draw(:n, 81), which is present half of the time.
my sub run_keys ($statements, $turns, $count = $clients)
{
	my $variables = join '', map { "\\set $_ random(0, 4000000000000000000)\n" } qw(a b c);

	return run_clients("$variables\\set n random(1, 2 * $keys)\n$statements;\n",
		$count, $turns, '-c synchronous_commit=off');
}

my sub time_for (@job)
{
	return sub () { run_keys(@job)->{time} };
}

my sub wal_for (@job)
{
	return sub () { without_page_images(sub () { run_keys(@job)->{wal} }) };
}

# Gives a function a new filter named "scratch".
my sub with_scratch ($kind, $size, $work)
{
	return sub () {
		my $db = Bench::Data::connect_as('ours');

		$db->do($_)
		  for 'SET client_min_messages = warning', 'DROP TABLE IF EXISTS scratch',
		  "SELECT ${kind}_create('scratch', $size)";
		return $work->($db);
	};
}

my $first_keys = "SELECT draw(n, 81) AS key FROM generate_series(1, $keys) AS n";
my $new_keys = "SELECT hashint8extended(n, :a) FROM generate_series(1, $batch) AS n";

# The index has room for the run's keys. At the default, all its pages would split at about once.
my sub table_of_keys ($table)
{
	return "CREATE TABLE $table AS $first_keys;
	        ALTER TABLE $table ADD PRIMARY KEY (key) WITH (fillfactor = 80)";
}

my sub three_inserts ($table)
{
	return join ";\n", 'BEGIN', (map { "INSERT INTO $table VALUES (:$_)" } qw(a b c)), 'COMMIT';
}

for my $kind (qw(bf cf))
{
	my ($filter, $tracked, $baseline) = ("shared_$kind", "tracked_$kind", "untracked_$kind");

	# Each filter has a baseline of its own, which gets as many keys in each row.
	data "shared_$kind" => plain => table_of_keys($baseline),
	  ours => table_of_keys($tracked)
	  . "; SELECT ${kind}_track(${kind}_create('$filter', $capacity), '$tracked', 'key')";

	my @data = (needs => ["shared_$kind"], spoils => 1);
	my @insert = ("SELECT ${kind}_insert('$filter', :a::bigint)", scaled(4000));
	my @insert_key = ("INSERT INTO $baseline VALUES (:a) ON CONFLICT DO NOTHING", scaled(4000));
	my $insert_all = "SELECT cardinality(${kind}_insert_all('$filter', ARRAY($new_keys)))";

	# This comes first, since the later rows do not add to the tracked table.
	row "$kind-track" => "three inserts in a transaction under ${kind}_track", @data,
	  unit => 'us', target => faster(0.5, 'plain'),
	  ours => time_for(three_inserts($tracked), scaled(1000)),
	  plain => time_for(three_inserts($baseline), scaled(1000));

	# Such a batch takes most of the roots, so calls that wait take turns to write. The first run
	# touches nearly every page, so that later ones log no page images.
	for my $count (1, $clients)
	{
		row "$kind-batch.$count" => "${kind}_insert_all of $batch keys, $count at a time", @data,
		  unit => 'us', target => faster(3, 'plain'),
		  ours => time_for($insert_all, 12 / $count, $count),
		  plain => time_for("INSERT INTO $baseline $new_keys ON CONFLICT DO NOTHING", 12 / $count, $count);
	}

	row "$kind-insert" => "${kind}_insert, one key in each transaction", @data,
	  unit => 'us', target => faster(0.8, 'plain'),
	  ours => time_for(@insert),
	  plain => time_for(@insert_key);

	row "$kind-exists" => "${kind}_exists", @data,
	  unit => 'us', target => faster(0.8, 'plain'),
	  ours => time_for("SELECT ${kind}_exists('$filter', draw(:n, 81))", scaled(4000)),
	  plain => time_for("SELECT EXISTS (SELECT FROM $baseline WHERE key = draw(:n, 81))", scaled(4000));

	# This comes last, since it makes a checkpoint.
	row "$kind-wal" => "the WAL of ${kind}_insert", @data, measure => 'value', unit => 'bytes',
	  target => at_most(1500),
	  ours => wal_for(@insert),
	  floor => wal_for(@insert_key);

	for my $times (1, 100)
	{
		row "$kind-rate.$times" => "false positives at $times times a capacity of $small_capacity",
		  measure => 'value', unit => '%', target => at_most(1),
		  ours => with_scratch($kind, $small_capacity, sub ($db) {
			my $members = "ARRAY(SELECT generate_series(1, $times * $small_capacity))";

			$db->do("SELECT ${kind}_insert_all('scratch', $members) IS NULL");
			$db->selectrow_array("SELECT true = ALL (${kind}_exists_all('scratch', $members))")
			  or die "a key is missing\n";
			return $db->selectrow_array(<<~"SQL");
				SELECT 100 * avg(found::integer)
				FROM unnest(${kind}_exists_all('scratch', ARRAY(SELECT generate_series(-1000000, -1)))) AS found
				SQL
		  });
	}
}
