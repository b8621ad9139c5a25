# Three rows of the main table again, with the peer's query rewritten to fetch each set only once.
# Ours is unchanged. They show how much of those rows' gain a careful user can get from the peer.
use v5.28;
use warnings;

use Bench::Suite qw(:all);

suite 'The peer with its sets fetched beforehand';

# A union with nothing leaves a set in memory.
my $in_memory = q{ids | roaringbitmap('{}')};

row 'prefetched-7' => 'filter 10,000 rows by a stored set',
  needs => ['mid'], target => faster(1, 'peer'),
  ours => 'SELECT count(*), sum(uid) FROM ev_sample WHERE uid <@ (SELECT ids FROM mid)',
  peer => "SELECT count(*), sum(uid) FROM ev_sample WHERE uid <@ (SELECT $in_memory FROM mid)";

row 'prefetched-12' => 'facet counts of 1,000 tags',
  needs => [qw(tags big1)], target => faster(1, 'peer'),
  ours => 'SELECT sum(cardinality(tags.ids & big1.ids)) FROM tags, big1',
  peer => "SELECT sum(rb_and_cardinality(ids, (SELECT $in_memory FROM big1))) FROM tags";

row 'prefetched-13' => 'retention over 435 pairs of days',
  needs => ['daily'], target => faster(1, 'peer'),
  ours => 'SELECT sum(cardinality(a.ids & b.ids)) FROM daily a JOIN daily b ON a.day < b.day',
  peer => "WITH days AS MATERIALIZED (SELECT day, $in_memory AS ids FROM daily)
           SELECT sum(rb_and_cardinality(a.ids, b.ids)) FROM days a JOIN days b ON a.day < b.day";
