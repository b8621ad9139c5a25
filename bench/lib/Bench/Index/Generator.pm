# Generates queries on the tables of bench/data/choices.
package Bench::Index::Generator;

use v5.28;
use warnings;
use experimental 'signatures';

use Exporter qw(import);
use List::Util qw(uniq);

our @EXPORT_OK = qw(generate);

sub pick (@choices)
{
	return $choices[ rand @choices ];
}

# A condition that keeps from all the rows to one in 10,000, evenly on a logarithmic scale.
sub condition ()
{
	my $share = 10**(-4 * rand()**2);
	my $part = sub ($count) { 1 + int($share * ($count - 1)) };

	return pick(
		'k2 = 1',
		'k20 = ' . int rand 20,
		'k20 IN (1, 5, 7)',
		'k1000 < ' . $part->(1000),
		'k50000 < ' . $part->(50_000),
		'k50000 = ' . int rand 50_000,
		'skewed = ' . int(1000 * rand()**6),
		q{at < timestamp '2025-01-01' + interval '} . $part->(365 * 24) . q{ hours'},
		'price < ' . $part->(1000),
		q{name = 'name } . int(5000 * rand()**4) . q{'},
		q{name LIKE '%} . int(rand 100) . q{%'},
		'qty IS NULL',
		'price * qty > ' . int(50_000 * rand),
		'(k20 = 3 OR k1000 < ' . $part->(1000) . ')');
}

sub filter ()
{
	return join(' AND ', uniq map { condition() } 1 .. pick(0, 1, 1, 1, 2, 2, 3)) || 'true';
}

sub key ()
{
	return pick(qw(k2 k20 k20 k1000 k50000 skewed scattered name who at::date),
		q{date_trunc('month', at)}, 'extract(hour FROM at)', 'k1000 % 7', '(k20 + qty) / 10', 'upper(name)');
}

sub aggregate ()
{
	return pick(
		('count(*)') x 3, 'count(qty)', 'sum(qty)', 'sum(price)', 'avg(price)', 'min(at)', 'max(price)',
		'max(name)', 'sum(price * qty)', 'stddev(qty)', 'bool_or(qty > 98)', 'bit_xor(scattered)',
		'sum(CASE WHEN k2 = 1 THEN price ELSE 0 END)', 'count(*) FILTER (WHERE ' . condition() . ')',
		'percentile_disc(0.9) WITHIN GROUP (ORDER BY qty)');
}

sub aggregates ()
{
	return join ', ', uniq map { aggregate() } 1 .. pick(1, 1, 2, 4);
}

sub distinct_count ()
{
	return 'count(DISTINCT ' . pick(qw(k20 k1000 k50000 scattered name who)) . ')';
}

# All the groups, or the top ten in a total order.
sub grouped ($from, $measures, @keys)
{
	my $keys = join ', ', @keys;

	return "SELECT $keys, $measures FROM $from WHERE " . filter() . " GROUP BY $keys"
	  . ($keys =~ /scattered|who|k50000|, / || rand() < 0.3 ? ' ORDER BY ' . (@keys + 1) . " DESC, $keys LIMIT 10" : '');
}

sub joined ($table)
{
	my $size = pick(1000, 1000, 50_000);

	return "$table JOIN lookup$size ON key = k$size" . pick('', ' AND kind = 3', q{ AND label = 'label 7'});
}

my @forms = (
	sub ($table) { 'SELECT ' . aggregates() . " FROM $table WHERE " . filter() },
	sub ($table) { grouped($table, aggregates(), key()) },
	sub ($table) { grouped($table, aggregates(), uniq key(), key()) },
	sub ($table) { 'SELECT ' . distinct_count() . " FROM $table WHERE " . filter() },
	sub ($table) { grouped($table, distinct_count(), key()) },
	sub ($table) {
		'SELECT n, (SELECT ' . aggregate() . " FROM $table WHERE " . pick(qw(k1000 k50000 skewed))
		  . ' = n AND ' . filter() . ') FROM generate_series(1, ' . pick(3, 10, 30) . ') AS n';
	},
	sub ($table) { "SELECT count(*) FROM (SELECT FROM $table WHERE " . filter() . ' LIMIT ' . pick(1, 10, 1000) . ') AS s' },
	sub ($table) { grouped(joined($table), aggregates(), pick(qw(kind label k20))) },
	sub ($table) {
		'SELECT ' . pick('*', 'id, price') . " FROM $table WHERE " . filter() . ' ORDER BY '
		  . pick('price, id', 'at DESC, id', 'name, id', 'qty DESC NULLS LAST, id', 'id')
		  . ' LIMIT 20 OFFSET ' . pick(0, 0, 2000);
	});

# The same seed gives the same queries, and each form its share of them.
sub generate ($table, $count, $seed)
{
	srand $seed;
	return map { $forms[ $_ % @forms ]->($table) } 1 .. $count;
}

1;
