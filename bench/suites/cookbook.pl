# The recipes of docs/cookbook.md at full size, each checked against an answer found without sets.
use v5.28;
use warnings;
use experimental 'signatures';

use File::Temp;
use List::Util qw(all shuffle sum0);

use Bench::Recipe qw(:all);
use Bench::Suite qw(:all);

my $scale = option('scale');

suite 'The cookbook' . ($scale == 1 ? '' : ", at $scale of the sizes named"), only_if_named => 1;

sub load_rows ($name, $title, $megabytes = undef)
{
	return (
		$name => [ $title, 's' ],
		"$name-memory" => [ '  peak memory', 'MB' ],
		"$name-size" => [ '  stored size', 'MB', $megabytes && at_most($megabytes * $scale) ]);
}

sub record_size ($name, $bytes_query)
{
	return record("$name-size", ours => sql($bytes_query) / 1e6);
}

# In a select list, generate_series streams.
sub numbers ($count)
{
	return "(SELECT generate_series(0, ${count}::bigint - 1) AS n) AS numbers";
}

# Stands for the rows of a query of one bigint column, in any order.
sub digest ($query)
{
	return "SELECT count(*), sum(hashint8(id)) FROM ($query) AS ids (id)";
}

# Times in the server, the median of several turns, for a ratio.
sub compare ($name, %queries)
{
	my $row = { measure => 'time', set => { search_path => 'cookbook, ours, public' }, %queries };
	my $result = Bench::Measure::measure($row, option('runs'), sort keys %queries);

	die "$result->{error}\n" if $result->{error};
	return record($name, $result->{figures}->%*);
}

# The members are the ids that unscatter to less than DISTINCT.
sub integers ($rows, $distinct, $range)
{
	my $ids = '(SELECT ids FROM id_sets)';
	my $probes = scaled(1e6);
	my $is_member = unscatter('id', $range) . " < $distinct";

	sql(schema_of('Integers'));
	step(load => "INSERT INTO id_sets SELECT 'all', bitmap_agg(" . scatter("n % $distinct", $range)
		  . ') FROM ' . numbers($rows));
	record_size(load => 'SELECT pg_column_size(ids) FROM id_sets');
	check('distinct ids', sql('SELECT cardinality(ids) FROM id_sets'), $distinct);

	my $probe = "SELECT draw(n, 1) % $range AS id FROM " . numbers($probes);
	check('members',
		step(probe => digest("SELECT id FROM ($probe) AS probes WHERE $ids @> id")),
		sql(digest("SELECT id FROM ($probe) AS probes WHERE $is_member")));

	my $top = scaled(1e7) - 1;
	my $in_order = q{SELECT md5(string_agg(id::text, ',')) FROM};
	check('sorted ids',
		step(sort => "$in_order (SELECT unnest($ids & int8range(0, $top, '[]')) AS id) AS ids"),
		sql("$in_order generate_series(0, $top) AS id WHERE $is_member"));
	return;
}

my @integer_queries = (
	probe => [ '  1M membership tests', 's' ],
	sort => [ '  the ids below 1e7, in order, as text', 's' ]);

recipe integers => sub () { integers(scaled(1e7), scaled(1e7), scaled(1e8)) },
  load_rows(load => '10M ids below 1e8', 12.6), @integer_queries;

# As many distinct ids as random draws would give.
recipe billions => sub () { integers(scaled(2e9), scaled(1.264e9), scaled(2e9)) },
  load_rows(load => '2 billion rows of ids below 2e9', 252), @integer_queries;

# The files hold the multiples of 1, 2 and 3, so they share those of 6. Each comes in pieces.
recipe files => sub () {
	my ($lines, $range, $pieces) = (scaled(1e8), scaled(1e9), 20);
	my $folder = File::Temp->newdir;

	chmod 0777, $folder or die "cannot share $folder with the server: $!\n";
	sql(schema_of('Files'));
	for my $factor (1 .. 3)
	{
		sql('COPY (SELECT ' . scatter("generate_series($_ - 1, $lines - 1, $pieces)::bigint * $factor", $range)
			  . " AS number) TO '$folder/$_' (FORMAT csv, HEADER)")
		  for 1 .. $pieces;
		step(load => "INSERT INTO files
		              SELECT $factor, bitmap_or_agg(bitmap_import(pg_read_binary_file('$folder/' || n), 'lines'))
		              FROM generate_series(1, $pieces) AS n");
	}
	record_size(load => 'SELECT max(pg_column_size(numbers)) FROM files');
	check('whole files', sql("SELECT count(*) FROM files WHERE cardinality(numbers) = $lines"), 3);
	step(common => 'CREATE TABLE common AS SELECT bitmap_and_agg(numbers) AS numbers FROM files');
	check('common numbers', sql(digest('SELECT unnest(numbers) FROM common')),
		sql(digest('SELECT ' . scatter("generate_series(0, $lines - 1, 6)", $range))));
  },
  load_rows(load => 'import three files of 100M numbers below 1e9; the size is of one', 126),
  common => [ 'intersect and store them', 's' ],
  'common-memory' => [ '  peak memory', 'MB' ];

# Of 50M numbers, the first 20M come three times, the next 10M twice and the last 20M once.
recipe phones => sub () {
	my ($rows, $period, $distinct, $repeated) = map { scaled($_) } 1e8, 7e7, 5e7, 3e7;
	my $phone = sub ($number) { '13000000000 + ' . scatter($number, scaled(7e9)) };
	my $from = sub ($first) {
		sql(digest('SELECT ' . $phone->("generate_series($first, $distinct - 1)")));
	};

	sql(schema_of('Phone numbers'));
	step(load => q{INSERT INTO phone_counts SELECT 'calls', bsi_count_agg(}
		  . $phone->("n % $period % $distinct") . ') FROM ' . numbers($rows));
	record_size(load => 'SELECT pg_column_size(counts) FROM phone_counts');
	step(once => 'CREATE TABLE found AS
	              SELECT bsi_ids(counts), bsi_eq(counts, 1) FROM phone_counts');
	check('distinct numbers', sql(digest('SELECT unnest(bsi_ids) FROM found')), $from->(0));
	check('numbers seen once', sql(digest('SELECT unnest(bsi_eq) FROM found')), $from->($repeated));

	my $clean = 'SELECT ' . $phone->('n') . ' AS phone FROM ' . numbers(scaled(1e6));
	check('typed numbers',
		step(parse => digest("SELECT phone_number('+86 ' || phone) FROM ($clean) AS clean")),
		sql(digest($clean)));
  },
  load_rows(load => 'count 100M phone numbers, 50M distinct'),
  once => [ 'store the distinct ones, and those seen once', 's' ],
  parse => [ 'read 1M written with a country code', 's' ];

# Users act in 1,000 cohorts, so Perl can work out any count. Lower cohorts come more often.
recipe actives => sub () {
	my $size = scaled(1e5);
	my $day = sub ($n) { "date '2025-01-01' + $n" };
	my $month = "FROM daily WHERE event = 'visit' AND day < " . $day->(30);

	srand option('seed') + 1;
	my @days = map {
		my %seen;
		$seen{ int 1000 * rand()**3 } = 1 while keys %seen < 100;
		\%seen
	} 0 .. 89;
	my $users = sub ($test) { $size * grep { $test->($_) } 0 .. 999 };
	my $visits = sub ($cohort, @range) { sum0 map { $days[$_]{$cohort} // 0 } @range };
	my $at_least = sub ($times, @range) { $users->(sub ($c) { $visits->($c, @range) >= $times }) };
	my $ids = sub ($n, $each) { cohort_ids([ sort keys $days[$n]->%* ], $each, 1000 * $each) };

	sql(schema_of('Active users'));
	step(load => "INSERT INTO daily SELECT 'visit', " . $day->($_) . ', bitmap_agg(id) FROM ('
		  . $ids->($_, $size) . ') AS events')
	  for 0 .. 89;
	record_size(load => 'SELECT sum(pg_column_size(users)) FROM daily');

	my $first = sub ($count) { 'FILTER (WHERE day < ' . $day->($count) . ')' };
	my $actives =
	  join ', ', map { 'cardinality(bitmap_or_agg(users) ' . $first->($_) . ')' } 1, 7, 30;
	check('daily, weekly and monthly actives',
		step(actives => "SELECT $actives $month"),
		join ',', map { $at_least->(1, 0 .. $_ - 1) } 1, 7, 30);
	check('retention',
		step(retention => q{SELECT string_agg(cardinality(first.users & later.users)::text, ','
		                                      ORDER BY later.day)
		                    FROM daily AS first JOIN daily AS later USING (event)
		                    WHERE later.day > first.day AND first.day = } . $day->(0)),
		join ',', map { $at_least->(2, 0, $_) } 1 .. 89);

	# Each week stands for one step.
	my $reached = sub ($step) {
		$users->(sub ($c) { all { $visits->($c, 7 * $_ .. 7 * $_ + 6) } 0 .. $step });
	};
	check('funnel',
		step(funnel => q{SELECT string_agg(reached::text, ',' ORDER BY step) FROM (
		                   SELECT step, cardinality(bitmap_and_agg(bitmap_or_agg(users))
		                                            OVER (ORDER BY step))
		                   FROM daily, div(day - date '2025-01-01', 7) AS step
		                   WHERE step < 3 GROUP BY step) AS steps (step, reached)}),
		join ',', map { $reached->($_) } 0 .. 2);
	check('streaks',
		step(streaks => 'SELECT cardinality(bsi_eq(bsi_count_agg(users) ' . $first->(7)
			  . ", 7)), cardinality(bsi_ge(bsi_count_agg(users), 20)) $month"),
		$at_least->(7, 0 .. 6) . ',' . $at_least->(20, 0 .. 29));

	sql('CREATE TABLE events (day integer, id integer)');
	sql("INSERT INTO events SELECT $_, id FROM (" . $ids->($_, scaled(1e4)) . ') AS events')
	  for 0 .. 29;
	sql('CREATE TABLE tenth AS SELECT bitmap_agg(id) AS users FROM events GROUP BY day');
	compare(month => ours => 'SELECT cardinality(bitmap_or_agg(users)) FROM tenth',
		plain => 'SELECT count(DISTINCT id) FROM events');
  },
  load_rows(load => '90 days, each 10M of 100M users'),
  actives => [ 'daily, weekly and monthly actives', 's' ],
  retention => [ "one day's retention on 89 others", 's' ],
  funnel => [ 'the users of three weeks running', 's' ],
  streaks => [ '7 days running, and 20 days of 30', 's' ],
  'streaks-memory' => [ '  peak memory', 'MB' ],
  month => [ "a month's actives at a tenth, and count(DISTINCT)", 'ms', faster(100, 'plain') ];

# Users have tags in 10,000 cohorts. Tag n has 1/n of half of them.
recipe audience => sub () {
	my $size = scaled(1e4);
	my $range = 10_000 * $size;

	srand option('seed') + 2;
	my %has = map { $_ => { map { $_ => 1 } (shuffle 0 .. 9999)[ 0 .. 5000 / $_ - 1 ] } } 1 .. 1000;
	my $matching = sub ($x, $y, $z) { grep { $has{$y}{$_} && !$has{$z}{$_} } keys $has{$x}->%* };

	sql(schema_of('Audience tags'));
	step(load => "INSERT INTO tag_users SELECT 't$_', bitmap_agg(id) FROM ("
		  . cohort_ids([ sort keys $has{$_}->%* ], $size, $range) . ') AS taggings')
	  for 1 .. 1000;
	sql('ANALYZE tag_users');
	record_size(load => 'SELECT sum(pg_column_size(users)) FROM tag_users');

	# The floor fetches as many plain bytes, stored in the same way.
	sql('CREATE TABLE tag_bytes (tag text, bytes bytea);
	     ALTER TABLE tag_bytes ALTER bytes SET STORAGE external');
	for ([ large => 1, 2, 3 ], [ mixed => 1, 30, 300 ], [ small => 100, 101, 102 ])
	{
		my ($name, @tags) = @$_;
		my $count = sprintf q{SELECT cardinality(audience('t%d & t%d & !t%d'))}, @tags;

		check("$name tags", sql($count), $size * $matching->(@tags));
		sql(sprintf q{TRUNCATE tag_bytes; INSERT INTO tag_bytes SELECT tag, bitmap_send(users)
		              FROM tag_users WHERE tag IN ('t%d', 't%d', 't%d')}, @tags);
		compare($name, ours => $count, floor => 'SELECT sum(get_byte(bytes, 0)) FROM tag_bytes');
	}

	my @cohorts = $matching->(1, 2, 3);
	my $audience = q{audience('t1 & t2 & !t3')};
	check('facets',
		step(facets => "SELECT string_agg(cardinality(users & (SELECT $audience))::text, ','
		                                  ORDER BY substr(tag, 2)::integer) FROM tag_users"),
		join ',', map { my $tag = $has{$_}; $size * grep { $tag->{$_} } @cohorts } 1 .. 1000);

	my ($named, $start) = (scaled(1e6), scaled(5e4));
	my $in_audience = unscatter('id', $range) . " / $size = ANY ('{" . join(',', @cohorts) . "}')";
	my $names = q{SELECT string_agg(key, ',' ORDER BY id) FROM};
	sql("INSERT INTO people SELECT n, 'user' || n FROM " . numbers($named)
		  . '; ANALYZE people');
	check('a page',
		step(page => "$names unnest(bitmap_slice((SELECT $audience), $start + 1, 50)) AS page (id)
		              JOIN people USING (id)"),
		sql("$names (SELECT * FROM people WHERE $in_audience
		             ORDER BY id OFFSET $start LIMIT 50) AS page"));

	my $total = $size * @cohorts;
	my ($in_a, $in_b, $in_both) = split /,/,
	  step(groups => "SELECT cardinality(a), cardinality(b), cardinality(a & b)
	                  FROM (SELECT bitmap_sample(users, 0, 0.5, 7), bitmap_sample(users, 0.5, 1, 7)
	                        FROM $audience AS users OFFSET 0) AS groups (a, b)");
	check('A/B groups', $in_a + $in_b . ",$in_both", "$total,0");
	die "A/B groups: $in_a and $in_b are over five standard errors apart\n"
	  if abs($in_a - $in_b) > 5 * sqrt $total;
  },
  load_rows(load => '1,000 tags of 100M users, 371M pairs'),
  large => [ 'count of tags with 50M, 25M and 17M users', 'ms', within(3, 'floor') ],
  mixed => [ '  with 50M, 1.7M and 160,000', 'ms', within(3, 'floor') ],
  small => [ '  with 500,000 each', 'ms', within(3, 'floor') ],
  facets => [ 'an audience within each of the 1,000 tags', 's' ],
  page => [ 'a page of its names', 's' ],
  groups => [ 'its A and B groups', 's' ];

# How many of a query's keys a table of sharded filters reports. Each filter is fetched once.
sub found_in_shards ($keys)
{
	return "SET work_mem = '2GB';
	        SELECT sum((SELECT count(*) FROM unnest(keys) AS key WHERE urls @> key))
	        FROM (SELECT bitmap_shard(key, 1024) AS shard, array_agg(key) AS keys
	              FROM ($keys) AS keys (key) GROUP BY 1) AS parts JOIN seen_shards USING (shard)";
}

# The same for a shared filter.
sub found_in ($kind, $filter, $keys)
{
	return "SELECT cardinality(array_positions(${kind}_exists_all('$filter', ARRAY($keys)), true))";
}

# $found_in makes such a query of a query for keys.
sub record_rate ($found_in, $absent_key)
{
	my $probes = 1e6;
	my $found = sql($found_in->("SELECT $absent_key FROM " . numbers($probes)));

	return record(rate => ours => 100 * $found / $probes);
}

my $url = q{'https://example.com/page/' || n::text};

# The filters of docs/filters.md that are built in bulk.
recipe shards => sub () {
	my ($urls, $probes) = (scaled(1e9), scaled(1e7));

	sql('CREATE TABLE seen_shards (shard integer PRIMARY KEY, urls bloom NOT NULL)');

	# Two connections build a half each, and the halves are united. OFFSET 0 makes each URL once.
	my $half = sub ($first) {
		return "SET work_mem = '2GB';
		        CREATE TABLE half$first AS
		        SELECT bitmap_shard(url, 1024), bf_agg(url, $urls / 1024.0, 0.01)
		        FROM (SELECT $url AS url
		              FROM (SELECT generate_series($first, $urls - 1, 2) AS n) AS numbers
		              OFFSET 0) AS batch
		        GROUP BY 1";
	};
	step(load => $half->(0), $half->(1));
	step(load => "INSERT INTO seen_shards TABLE half$_
	              ON CONFLICT (shard) DO UPDATE SET urls = seen_shards.urls | excluded.urls;
	              DROP TABLE half$_")
	  for 0, 1;
	record_size(load => 'SELECT sum(pg_column_size(urls)) FROM seen_shards');

	my $sample = "SELECT $url FROM (SELECT draw(n, 2) % $urls AS n FROM " . numbers($probes) . ') AS drawn';
	check('seen URLs found', step(probe => found_in_shards($sample)), $probes);
	record_rate(\&found_in_shards, "$url || '/new'");
  },
  load_rows(load => '1 billion URLs at 1%, by two connections', 1500),
  probe => [ 'find 10M of them', 's' ],
  rate => [ 'false positives', '%', at_most(1) ];

recipe crawler => sub () {
	my ($each, $calls) = (scaled(5e6), 20);
	my $urls = $each * $calls;
	my $claim = sub ($first, $count) {
		"SELECT count(*) FROM claim(ARRAY(SELECT $url FROM generate_series($first, $first + $count - 1) AS n))";
	};

	sql(schema_of('Crawler') =~ s/1e9/$urls/r);
	step(load => $claim->($_ * $each, $each)) for 0 .. $calls - 1;
	record_size(load => q{SELECT pg_total_relation_size('seen')});
	record_rate(sub ($keys) { found_in('bf', 'seen', $keys) }, "$url || '/new'");
	check('seen URLs claimed', sql($claim->(0, 1e4)), 0);
	check('new URLs claimed', step(claim => $claim->($urls, 1e4)) > 9800, 1);
  },
  load_rows(load => 'claim 100M URLs, 5M at a time'),
  claim => [ 'claim 10,000 more', 's' ],
  rate => [ 'false positives', '%', at_most(1) ];

recipe guard => sub () {
	my ($keys, $clients, $each) = (scaled(1e7), 8, scaled(2000));
	my $script = File::Temp->new;

	sql(schema_of('Cache guard') =~ s/1e7/$keys.0/r . "CREATE SEQUENCE ids START $keys");
	step(load => 'INSERT INTO products SELECT n FROM ' . numbers($keys));
	record_size(load => q{SELECT pg_total_relation_size('product_guard')});

	print {$script} "INSERT INTO products SELECT nextval('ids') FROM generate_series(1, 5);\n";
	close $script or die "cannot write $script: $!\n";
	local $ENV{PGOPTIONS} = '-c search_path=cookbook,ours';
	my $report = join ' ',
	  command('pgbench', '--no-vacuum', "--client=$clients", "--transactions=$each",
		"--file=$script")->();
	record(writers => ours => $report =~ /^tps = ([\d.]+)/m ? $1 : undef);

	check('keys found', sql(found_in('bf', 'product_guard', 'SELECT id FROM products')),
		$keys + 5 * $clients * $each);
	check('keys passed',
		step(probe => "SELECT count(*) FROM generate_series(0, 9999) AS n WHERE bf_exists('product_guard', n % $keys)"),
		1e4);
	record_rate(sub ($keys) { found_in('bf', 'product_guard', $keys) }, '-1 - n');
  },
  load_rows(load => 'insert 10M keys through the trigger'),
  writers => [ 'eight clients insert five keys at a time', 'tps' ],
  probe => [ '10,000 calls of bf_exists', 's' ],
  rate => [ 'false positives', '%', at_most(1) ];

recipe blocklist => sub () {
	my $addresses = scaled(1e7);
	my $copies = q{SELECT keys FROM cf_stats('blocklist')};

	sql(schema_of('Blocklist') =~ s/1e7/$addresses.0/r);
	step(load => q{INSERT INTO blocked SELECT 'user' || n || '@example.com' FROM }
		  . numbers($addresses));
	record_size(load => q{SELECT pg_total_relation_size('blocklist')});
	step(remove => q{DELETE FROM blocked WHERE address LIKE '%7@%'});
	step(change => q{UPDATE blocked SET address = 'x' || address WHERE address LIKE '%33@%'});

	my $remaining = sql('SELECT count(*) FROM blocked');
	check('addresses found', sql(found_in('cf', 'blocklist', 'TABLE blocked')), $remaining);
	check('copies held', sql($copies), $remaining);
	record_rate(sub ($keys) { found_in('cf', 'blocklist', $keys) }, q{'user' || n || '7@example.com'});
  },
  load_rows(load => 'insert 10M addresses through the trigger'),
  remove => [ 'delete 1M', 's' ],
  change => [ 'change 100,000', 's' ],
  rate => [ 'false positives', '%', at_most(0.1) ];
