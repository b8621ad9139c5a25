# The long run of the generated queries: each family with other seeds, sizes and layouts.
# FIRST_SEED starts it somewhere new, and FAMILIES chooses some. See sql/include/index_run.sql.
use strict;
use warnings;

use BitmapTest qw(start_node);
use Test::More;

my @families = split q{ },
  $ENV{FAMILIES} // 'scans aggregates expressions rows joins pages words documents';

# Rows, queries, layout, the index's options, and the share of queries that workers must divide
my @runs = (
	[ 60, 1200, 'plain', 'segment_rows = 16, pending_rows = 3' ],
	[ 700, 1200, 'plain', 'segment_rows = 150, pending_rows = 40' ],
	[ 1500, 600, 'parted', 'segment_rows = 200, pending_rows = 50' ],
	[ 1500, 300, 'plain', 'segment_rows = 400, pending_rows = 50', 0.1 ],
	[ 12_000, 200, 'plain', 'segment_rows = 7000' ],
	[ 80_000, 80, 'plain', 'pending_rows = 4000' ]);

# Joins can take the square of the rows, and documents are slow to make.
my %most_rows = (joins => 1500, pages => 12_000, words => 12_000, documents => 12_000);

my $node = start_node('index_generator', conf => 'autovacuum = off');
my $seed = $ENV{FIRST_SEED} // 2;

for my $family (@families)
{
	for my $run (@runs)
	{
		my ($rows, $count, $layout, $options, $parallel) = @{$run};
		next if $parallel && $family eq 'scans';
		$parallel //= 0;
		next if $rows > ($most_rows{$family} // $rows);

		my $output = $node->safe_psql('postgres', <<"SQL");
\\set family $family
\\set seed $seed
\\set count $count
\\set rows $rows
\\set layout $layout
\\set options '$options'
\\set parallel $parallel
\\i sql/include/index_run.sql
SQL
		like(
			$output,
			qr/after[ ]the[ ]snapshot\n$count[ ]tried\z/x,
			"$family: seed $seed, count $count, rows $rows, layout $layout, options $options, parallel $parallel");
		$seed++;
	}
}

done_testing();
