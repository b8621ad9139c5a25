# The two tables on which the index is measured, and the eleven queries.
#
# A table is described by its name, which is also its data set's, and the columns to index. Those
# under "gin" are arrays.
package Bench::Index::Tables;

use v5.28;
use warnings;
use experimental 'signatures';

use Exporter qw(import);

use Bench::Suite qw(data option);

our @EXPORT_OK = qw(kinds queries query_on row_count table_of);

my %columns = (
	items => { btree => [qw(brand category color size in_stock rating price)], gin => ['tags'] },
	events => { btree => [qw(at user_id kind country device amount)] });

# What an update does to a row.
my %changes = (items => 'price = price + 1', events => 'amount = amount + 1');

sub kinds ()
{
	return qw(items events);
}

sub row_count ()
{
	return int(1e7 * option('scale') + 0.5);
}

sub table_of ($kind, $prefix = 'index')
{
	return { name => "${prefix}_$kind", kind => $kind, change => $changes{$kind}, $columns{$kind}->%* };
}

sub define_tables ($prefix, $rows)
{
	my $seed = (17 + (option('seed') // 0)) % 100 / 100;

	# The tags' subquery mentions i so that it runs for each row.
	data "${prefix}_items" => plain => <<~"SQL";
		SELECT setseed($seed);
		CREATE TABLE ${prefix}_items AS
		SELECT i::bigint AS id,
		       'brand ' || floor(2000 * random() ^ 3) AS brand,
		       'category ' || floor(200 * random() ^ 2) AS category,
		       'color ' || floor(16 * random() ^ 2) AS color,
		       'size ' || floor(8 * random()) AS size,
		       random() < 0.8 AS in_stock,
		       nullif(floor(6 * random()), 0)::smallint AS rating,
		       (1 + 999 * random() ^ 3)::numeric(6, 2) AS price,
		       ARRAY(SELECT DISTINCT 'tag' || floor(1000 * random() ^ 3)
		             FROM generate_series(1, 5 + 0 * i)) AS tags,
		       md5(i::text) AS title
		FROM generate_series(1, $rows) AS i;
		ALTER TABLE ${prefix}_items ADD PRIMARY KEY (id)
		SQL

	data "${prefix}_events" => plain => <<~"SQL";
		SELECT setseed(-$seed);
		SET LOCAL timezone = 'UTC';
		CREATE TABLE ${prefix}_events AS
		SELECT timestamptz '2026-01-01 00:00+00' + i * (interval '90 days' / $rows) AS at,
		       floor($rows / 10 * random() ^ 2)::bigint AS user_id,
		       'kind ' || floor(10 * random() ^ 2) AS kind,
		       'country ' || floor(50 * random() ^ 3) AS country,
		       'device ' || floor(3 * random()) AS device,
		       floor(1000 * random() ^ 4)::integer AS amount,
		       md5(i::text) AS payload
		FROM generate_series(0, $rows - 1) AS i
		SQL
	return;
}

define_tables('index', row_count());
define_tables('half', int(row_count() / 2));
define_tables('tenth', int(row_count() / 10));

# Each has its title, its target against PostgreSQL, its SQL and, where that differs, DuckDB's.
my @queries = (
	[ 'count under three conditions', 150, <<~'SQL', <<~'DUCKDB' ],
		SELECT count(*) FROM items WHERE category = 'category 3' AND in_stock AND tags @> '{tag1}'
		SQL
		SELECT count(*) FROM items
		WHERE category = 'category 3' AND in_stock AND list_contains(tags, 'tag1')
		DUCKDB
	[ 'an audience with OR and NOT', 1000, <<~'SQL', <<~'DUCKDB' ],
		SELECT count(*) FROM items
		WHERE (tags && '{tag0,tag7}' OR color IN ('color 1', 'color 2'))
		  AND NOT tags @> '{tag2}' AND rating >= 3
		SQL
		SELECT count(*) FROM items
		WHERE (list_contains(tags, 'tag0') OR list_contains(tags, 'tag7')
		       OR color IN ('color 1', 'color 2'))
		  AND NOT list_contains(tags, 'tag2') AND rating >= 3
		DUCKDB
	[ 'one facet of the whole table', 100, <<~'SQL' ],
		SELECT brand, count(*) FROM items GROUP BY brand
		SQL
	[ 'five facets of a wide search', 80, <<~'SQL' ],
		SELECT brand, category, color, size, rating, count(*) FROM items
		WHERE in_stock AND price BETWEEN 20 AND 200
		GROUP BY GROUPING SETS (brand, category, color, size, rating)
		SQL
	[ 'four facets of a narrow search', 50, <<~'SQL', <<~'DUCKDB' ],
		SELECT brand, color, size, rating, count(*) FROM items
		WHERE category = 'category 3' AND tags @> '{tag1}'
		GROUP BY GROUPING SETS (brand, color, size, rating)
		SQL
		SELECT brand, color, size, rating, count(*) FROM items
		WHERE category = 'category 3' AND list_contains(tags, 'tag1')
		GROUP BY GROUPING SETS (brand, color, size, rating)
		DUCKDB
	[ 'the commonest tags of a search', 150, <<~'SQL', <<~'DUCKDB' ],
		SELECT tag, count(*) FROM items, unnest(tags) AS tag WHERE color = 'color 0'
		GROUP BY tag ORDER BY count(*) DESC, tag LIMIT 20
		SQL
		SELECT tag, count(*) FROM (SELECT unnest(tags) AS tag FROM items WHERE color = 'color 0')
		GROUP BY tag ORDER BY count(*) DESC, tag LIMIT 20
		DUCKDB
	[ 'a price histogram', 30, <<~'SQL', <<~'DUCKDB' ],
		SELECT floor(price / 100) AS bucket, count(*), min(price), max(price) FROM items
		WHERE tags @> '{tag0}' GROUP BY bucket
		SQL
		SELECT floor(price / 100) AS bucket, count(*), min(price), max(price) FROM items
		WHERE list_contains(tags, 'tag0') GROUP BY bucket
		DUCKDB
	[ 'daily actives', 35, <<~'SQL' ],
		SELECT date_trunc('day', "at") AS day, count(DISTINCT user_id) FROM events
		WHERE kind = 'kind 0' GROUP BY day
		SQL
	[ 'a segment by bitmap_agg', 50, <<~'SQL', <<~'DUCKDB' ],
		SELECT cardinality(bitmap_agg(user_id)) FROM events
		WHERE country = 'country 0' AND device <> 'device 2'
		SQL
		SELECT count(DISTINCT user_id) FROM events WHERE country = 'country 0' AND device <> 'device 2'
		DUCKDB
	[ 'revenue by two columns', 80, <<~'SQL' ],
		SELECT country, device, count(*), sum(amount) FROM events
		WHERE "at" >= '2026-02-01' AND "at" < '2026-03-01' GROUP BY country, device
		SQL
	[ 'the rows of a narrow search', 80, <<~'SQL', <<~'DUCKDB' ]);
		SELECT id, title FROM items
		WHERE color = 'color 5' AND size = 'size 1' AND rating = 5 AND tags @> '{tag3}' AND in_stock
		SQL
		SELECT id, title FROM items
		WHERE color = 'color 5' AND size = 'size 1' AND rating = 5 AND list_contains(tags, 'tag3')
		  AND in_stock
		DUCKDB

sub queries ()
{
	return map {
		my ($title, $target, $sql, $duckdb) = $queries[$_]->@*;
		my ($kind) = $sql =~ /FROM (\w+)/;
		+{  id => 'q' . ($_ + 1),
			title => $title,
			target => $target,
			kind => $kind,
			sql => $sql,
			duckdb => $duckdb // $sql
		}
	} keys @queries;
}

sub query_on ($query, $table)
{
	return $query->{sql} =~ s/FROM $query->{kind}\b/FROM $table->{name}/r;
}

1;
