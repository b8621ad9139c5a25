# Queries on which the index's nodes could easily take more time or room than PostgreSQL's.
use v5.28;
use warnings;
use experimental 'signatures';

use JSON::PP;

use Bench::Index::Database;
use Bench::Index::Query qw(run_query);
use Bench::Index::Race qw(never_a_trap our_indexes);
use Bench::Measure;
use Bench::Suite qw(:all);

my $database = Bench::Index::Database->new('slower', scale => option('scale'));
my $on = { name => 'ours' };
my $off = { name => 'nodes off', set => { 'bitmap.enable_index_aggregate' => 'off' } };
my $hidden = { name => 'no index', hide => our_indexes() };

suite "With and without the index's nodes", only_if_named => 1, database => $database, slow_runs => 3,
  names => { plain => 'nodes off', floor => 'no index', base => 'empty log' };

# The MB written to temporary files.
my $spilled = sub ($side, $sql) {
	return sub () {
		$database->run_as($side, sub ($db) {
			my $json = $db->selectrow_array("EXPLAIN (ANALYZE, BUFFERS, TIMING OFF, FORMAT JSON) $sql");
			return JSON::PP->new->decode($json)->[0]{Plan}{'Temp Written Blocks'} *
			  $db->selectrow_array('SHOW block_size') / 1e6;
		});
	};
};

my $memory = sub ($side, $sql) {
	return sub () {
		local $database->{sessions} = {};    # a fresh backend
		$database->run_as($side, sub ($db) { [ Bench::Measure::watch_memory([ $db, $sql ]) ] })->@*;
	};
};

for my $query ($database->queries)
{
	my ($id, $title, $sql) = $query->@{qw(id title sql)};
	my @room = (measure => 'value', unit => 'MB', target => within(2, 'plain', 4));

	row "$id.time" => $title, target => never_a_trap(),
	  Bench::Index::Race->new($database, $sql)->fields(ours => [$on], plain => [$off], floor => [$hidden]);
	row "$id.spilled" => 'its temporary files', @room,
	  ours => $spilled->($on, $sql), plain => $spilled->($off, $sql);
	row "$id.memory" => 'its memory', @room, ours => $memory->($on, $sql), plain => $memory->($off, $sql)
	  if $id eq 'computed_set';
}

my $counts = sub ($table) {
	my $sql = "SELECT sum((SELECT count(*) FROM $table WHERE product = p)) FROM generate_series(0, 5999) AS p";
	return sub () { $database->run_as($on, sub ($db) { run_query($db, $sql) })->@* };
};

row 'log.time' => 'a count for each outer row, with rows in the log', target => within(1.2, 'base', 0.2),
  ours => $counts->('new_sales'), base => $counts->('sales');
