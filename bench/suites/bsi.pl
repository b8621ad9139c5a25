# Numbers by id, against plain tables.
use v5.28;
use warnings;

use Bench::Measure;
use Bench::Suite qw(:all);

suite 'bsi';

data scores => plain => <<~'SQL', ours => <<~'SQL';
	CREATE TABLE scores AS
	SELECT n AS id, (draw(n, 50) % 1000)::integer AS score
	FROM (SELECT generate_series(1, 10000000) AS n) AS series;
	CREATE TABLE score_segment AS SELECT id FROM scores WHERE draw(id, 51) % 10 = 0
	SQL
	CREATE TABLE score_index AS SELECT bsi_agg(id, score) AS scores FROM scores;
	CREATE TABLE score_segment_set AS SELECT bitmap_agg(id) AS ids FROM score_segment
	SQL

# Each day is one bit of a draw for each id.
data attendance => ours => <<~'SQL';
	CREATE TABLE attendance AS
	WITH drawn AS MATERIALIZED (
	  SELECT n, draw(n, 52) AS days FROM (SELECT generate_series(1, 10000000) AS n) AS series)
	SELECT day, (SELECT bitmap_agg(n) FROM drawn WHERE (days >> day) & 1 = 1) AS ids
	FROM generate_series(0, 29) AS day
	SQL

data calls => plain => <<~'SQL';
	CREATE TABLE calls AS
	SELECT 13000000000 + draw(draw(n, 53) % 10000000, 54) % 7000000000 AS number
	FROM (SELECT generate_series(1, 10000000) AS n) AS series
	SQL

# Plain SQL that takes too long to repeat: its first figure and answer stand for every run.
sub plain_once
{
	my ($query, %settings) = @_;
	my @sample;

	return sub {
		@sample = Bench::Measure::time_sampler({ set => \%settings }, 'plain', $query)->() unless @sample;
		return @sample;
	};
}

my $in_range = 'score BETWEEN 100 AND 599';

row 'bsi-sum' => '10M values: a range, summed within a segment of 1M', needs => ['scores'],
  target => faster(20, 'plain'),
  ours => 'SELECT bsi_sum(scores & (bsi_between(scores, 100, 599) & ids)) FROM score_index, score_segment_set',
  plain => [
	"SELECT sum(score) FROM scores JOIN score_segment USING (id) WHERE $in_range",
	"SELECT sum(score) FROM scores WHERE $in_range AND id <@ (SELECT ids FROM score_segment_set)" ];

row 'bsi-days' => 'ids in at least 20 of 30 sets of 5M (plain runs once)', needs => ['attendance'],
  target => faster(200, 'plain'), set => { work_mem => '1GB' },
  ours => 'SELECT cardinality(bsi_ge(bsi_count_agg(ids), 20)) FROM attendance',
  plain => plain_once(<<~'SQL', work_mem => '1GB');
	SELECT count(*) FROM (SELECT FROM (SELECT unnest(ids) AS id FROM attendance) AS visits
	                      GROUP BY id HAVING count(*) >= 20) AS regulars
	SQL

row 'bsi-size' => '10M dense ids with values of 10 bits', needs => ['scores'],
  measure => 'value', unit => 'bits an id', target => at_most(12),
  ours => 'SELECT 8.0 * pg_column_size(scores) / cardinality(scores) FROM score_index';

row 'bsi-build' => 'bsi_agg over 10M rows', needs => ['scores'],
  ours => 'SELECT cardinality(bsi_agg(id, score)) FROM scores',
  floor => 'SELECT count(id), sum(score) FROM scores';

row 'bsi-once' => 'phone numbers that occur once in 10M (plain runs once)', needs => ['calls'],
  ours => 'SELECT cardinality(bsi_eq(bsi_count_agg(number), 1)) FROM calls',
  plain => plain_once('SELECT count(*) FROM (SELECT FROM calls GROUP BY number HAVING count(*) = 1) AS once');

row 'bsi-snow' => 'count 1M snowflake ids', needs => ['snow'],
  ours => 'SELECT cardinality(bsi_eq(bsi_count_agg(id), 1)) FROM snow',
  plain => 'SELECT count(*) FROM (SELECT FROM snow GROUP BY id HAVING count(*) = 1) AS once';

my $grouped = 'SELECT count(total) FROM (SELECT %s AS total FROM scores WHERE id <= 2000000'
  . ' GROUP BY id %% 500000) AS groups';

row 'bsi-groups' => '500,000 groups of four', needs => ['scores'],
  ours => sprintf($grouped, 'bsi_agg(id, score)'),
  floor => sprintf($grouped, 'sum(score)');
