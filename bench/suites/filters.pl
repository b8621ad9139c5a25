# Bloom and cuckoo filters: speed in queries and in memory, false positives, and size.
use v5.28;
use warnings;
use experimental 'signatures';

use File::Path qw(make_path);

use Bench::Suite qw(:all);

suite 'Filters';

my $guava = '/usr/share/java/guava.jar';
my $sources = checkout() . '/bench/filters';
my $program = checkout() . '/build/bench-filters/in_memory';
my $is_compiled;

sub compile_in_memory ()
{
	my $top = checkout();

	make_path("$top/build/bench-filters");
	system('cc', '-O2', '-std=gnu11', "-I$top/src", "-I$top/test/c", '-o', $program,
		"$sources/in_memory.c", "$top/test/c/host.c", glob("'$top'/src/{bits,core,filter}/*.c"), '-lm') == 0
	  or die "cannot compile in_memory.c\n";
	return;
}

# A contender that runs in_memory.c, which is compiled on first use.
sub in_memory (@arguments)
{
	return sub () {
		compile_in_memory() unless $is_compiled;
		$is_compiled = 1;
		return command($program, @arguments)->();
	};
}

data urls => plain => q{
	CREATE TABLE urls AS
	SELECT 'https://www.example.com/article/' || md5(n::text) AS url
	FROM generate_series(1, 10000000) AS n};

# They hold every other row, so that no branch on the answer can be predicted.
data url_filters => needs => ['urls'], ours => q{
	CREATE TABLE url_filters AS
	SELECT bf_agg(url, 1e7, 0.01) AS bloom, cf_agg(url, 1e7, 0.01) AS cuckoo
	FROM (SELECT CASE WHEN right(url, 1) < '8' THEN url ELSE upper(url) END FROM urls) AS keys (url)};

data large_filters => ours => q{
	CREATE TABLE large_bloom AS
	SELECT bf_agg(n, 76e6) AS f FROM generate_series(1, 100000, 2) AS n;
	CREATE TABLE large_cuckoo AS
	SELECT cf_agg(n, 70e6) AS f FROM generate_series(1, 100000, 2) AS n};

my $floor = 'SELECT sum(hashtextextended(url, 0)) FROM urls';

for ([ 'bf_agg-sized', 'bf_agg(url, 1e7, 0.01)', 1.6 ], [ 'bf_agg', 'bf_agg(url)', 2.5 ],
	[ 'cf_agg', 'cf_agg(url)', 2.5 ])
{
	my ($id, $call, $factor) = @$_;

	row $id => "$call over 10M URLs", needs => ['urls'], target => within($factor, 'floor'),
	  ours => "SELECT pg_column_size($call) FROM urls",
	  floor => $floor;
}

row 'bf_agg-memory' => 'bf_agg(url): 16 bytes a key, the filter and 16 MB', needs => ['urls'],
  measure => 'memory', target => at_most(160 + 13 + 16),
  ours => 'SELECT pg_column_size(bf_agg(url)) FROM urls';

row 'bf_agg-shards' => 'the same into 64 shards', needs => ['urls'],
  target => within(1.6, 'floor'),
  ours => 'SELECT sum(pg_column_size(f))
           FROM (SELECT bf_agg(url, 1e7 / 64) FROM urls GROUP BY bitmap_shard(url, 64)) AS shards (f)',
  floor => 'SELECT sum(total)
            FROM (SELECT sum(hashtextextended(url, 0)) FROM urls
                  GROUP BY hashtextextended(url, 1) & 63) AS shards (total)';

for ([ bloom => 1.6 ], [ cuckoo => 2.5 ])
{
	my ($type, $factor) = @$_;

	row "$type-filter" => "filter 10M URLs by a stored $type", needs => [ 'urls', 'url_filters' ],
	  target => within($factor, 'floor'),
	  ours => "SELECT count(*) FROM urls WHERE (SELECT $type FROM url_filters) @> url",
	  floor => $floor;

	row "$type-probe" => "1,000 probes of a 100 MB $type, against primary-key lookups",
	  needs => [ 'large_filters', 'users' ], repeat => 1000, target => within(3, 'floor'),
	  ours => "SELECT f @> turn * 97 FROM large_$type",
	  floor => 'SELECT score FROM users WHERE id = turn * 4999';
}

for my $job (qw(add probe))
{
	row "bloom-memory-$job" => "$job 10M URLs in memory, against Guava",
	  target => faster(3, 'plain'),
	  (-e $guava ? () : (skip => 'libguava-java is not installed')),
	  ours => in_memory($job, 10_000_000),
	  plain => command('java', '-Xms3g', '-Xmx3g', '-XX:+UseSerialGC', '-cp', $guava,
		"$sources/InMemory.java", $job, 10_000_000);
}

# The figure's standard error is 1%, and the target allows three of them.
for my $type (qw(bloom cuckoo))
{
	for ((map { [ $_, 1 ] } qw(1 10 100 1e4 1e6 1e8)), (map { [ $_, 100 ] } qw(1 100 1e4 1e6)))
	{
		my ($capacity, $times) = @$_;

		row "$type-rate.${capacity}x$times" => "false positives at 0.1%, $times times capacity $capacity",
		  measure => 'value', unit => 'of fpp', target => at_most(1.03),
		  ours => in_memory($type, $capacity, $capacity * $times, 0.001);
	}
}

# The fewest keys have the most overhead.
for my $fpp (qw(1e-2 1e-3 1e-4 1e-5 1e-6 1e-7 1e-8 1e-9))
{
	my $allowed = $fpp == 0.01 ? 11.5 : 1.25 * 1.44 * log(1 / $fpp) / log(2);

	row "bloom-size.$fpp" => "bits a key at $fpp, 100,000 keys", measure => 'value', unit => 'bits',
	  target => at_most(sprintf '%.2f', $allowed),
	  ours => "SELECT 8 * pg_column_size(bf_agg(n, 1e5, $fpp)) / 1e5 FROM generate_series(1, 100000) AS n";
}

for my $keys (100_000, 10_000_000)
{
	row "cuckoo-size.$keys" => "bits a key at 0.1%, $keys keys", measure => 'value', unit => 'bits',
	  target => at_most(14.4),
	  ours => "SELECT 8.0 * pg_column_size(cf_agg(n, NULL, 0.001)) / $keys FROM generate_series(1, $keys) AS n";
}
