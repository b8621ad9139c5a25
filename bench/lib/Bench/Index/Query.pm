# The contenders for a query on an indexed table.
#
# They read the same heap. Each runs in a transaction that marks the others' indexes invalid, which
# hides them from its planner, and is then rolled back.
package Bench::Index::Query;

use v5.28;
use warnings;
use experimental 'signatures';

use Digest::MD5 qw(md5_hex);
use Exporter qw(import);
use POSIX qw(ceil);

use Bench::Index::Setup qw(milliseconds);
use Bench::Measure;

our @EXPORT_OK = qw(answer_of begin_as begin_hiding best_plan by_index own_plan plan_of run_query run_within
  sequential_settings);

sub sequential_settings ()
{
	return map { ("enable_$_" => 'off') } qw(indexscan indexonlyscan bitmapscan);
}

my @plans = (
	[ 'its own plan', {} ],
	[ 'a forced sequential scan', { sequential_settings() } ],
	[ 'a forced index plan', { enable_seqscan => 'off' } ]);

# Programs differ in whether they write the zeros that end a fraction, and the zone UTC.
sub common_spelling ($value)
{
	return '\N' unless defined $value;
	return $value =~ s/\.?0*\z//r if $value =~ /^-?\d+\.\d+\z/;
	return $value =~ s/:\d\d\K\+00\z//r;
}

# The number of rows and a digest of them, in any order.
sub answer_of ($rows)
{
	my @lines = map { join "\t", map { common_spelling($_) } @$_ } @$rows;

	utf8::encode($_) for @lines;
	return @lines . ' rows, ' . md5_hex(join "\n", sort @lines);
}

# Begins a transaction with these settings, which does not see the indexes that meet a condition on
# pg_index. It must be rolled back.
sub begin_hiding ($db, $hidden, %settings)
{
	$db->begin_work;
	$db->do("UPDATE pg_index SET indisvalid = false WHERE $hidden") if $hidden;
	$db->do('SELECT set_config(?, ?, true)', undef, $_, $settings{$_}) for keys %settings;
	return $db;
}

# Begins a transaction that sees the table's key and the owner's indexes alone.
sub begin_as ($db, $table, $owner, $settings = {})
{
	return begin_hiding(
		$db, <<~"SQL",
		indrelid = '$table->{name}'::regclass AND NOT indisprimary
		AND NOT starts_with(indexrelid::regclass::text, '$table->{name}_$owner')
		SQL
		timezone => 'UTC',
		work_mem => $owner eq 'plain' ? '256MB' : '4MB',
		(Bench::Suite::option('set') // {})->%*, %$settings);
}

# Calls $work with the owner's connection, in such a transaction.
sub as_owner ($table, $owner, $settings, $work)
{
	state %sessions;
	my $db = $sessions{$owner} //= Bench::Measure::open_session({}, 'ours');
	my $result = eval { $work->(begin_as($db, $table, $owner, $settings)) };
	my $error = $@;

	delete $sessions{$owner} unless eval { $db->rollback };
	return $result // die $error;
}

sub plan_of ($db, $sql)
{
	return join "\n", $db->selectcol_arrayref("EXPLAIN (COSTS OFF) $sql")->@*;
}

# The time runs from sending the query until the client has every row.
sub run_query ($db, $sql)
{
	my $handle = $db->prepare($sql, { pg_direct => 1 });
	my $time = milliseconds(sub () { $handle->execute });

	return [ $time, answer_of($handle->fetchall_arrayref) ];
}

# The same in a transaction, but an empty run if the query takes more than so many milliseconds.
sub run_within ($db, $sql, $limit)
{
	$db->do('SET LOCAL statement_timeout = ' . ceil($limit));
	return eval { run_query($db, $sql) } // ($db->state eq '57014' ? [] : die $@);
}

# Returns how the plan falls short of answering from a bitmap index, if it does.
sub shortfall ($plan, $table)
{
	return if $plan =~ /BitmapAggregate/;
	return 'the index is not chosen' if $plan !~ /\b$table->{name}_(?:ours|fresh)\b/;
	return $plan =~ /Aggregate|Group/ ? 'the index only finds the rows' : undef;
}

# What the planner does unprompted. The owner "none" has no index. Where the index is not used in
# full, a note says so.
sub own_plan ($table, $sql, $owner = 'ours')
{
	return sub () {
		as_owner($table, $owner, {}, sub ($db) {
			my $plan = plan_of($db, $sql);
			return [ run_query($db, $sql)->@*, $owner eq 'none' ? () : shortfall($plan, $table) ];
		})->@*;
	};
}

# The same, for a query that the index must answer.
sub by_index ($table, $sql, $owner = 'ours')
{
	my $sampler = own_plan($table, $sql, $owner);

	return sub () {
		my ($time, $answer, $shortfall) = $sampler->();
		die "$shortfall\n" if $shortfall;
		return ($time, $answer);
	};
}

# Runs each different plan once, for no longer than the best so far. Returns the winner and its run.
sub find_best_plan ($table, $sql)
{
	my (%seen, $winner, $best);

	for my $plan (@plans)
	{
		my $run = as_owner($table, 'plain', $plan->[1], sub ($db) {
			return [] if $seen{ plan_of($db, $sql) }++;
			return $best ? run_within($db, $sql, $best->[0] + 10) : run_query($db, $sql);
		});
		($winner, $best) = ($plan, $run) if @$run && (!$best || $run->[0] < $best->[0]);
	}
	return ($winner, $best);
}

# PostgreSQL with B-trees and GIN. Its first turn finds the best plan, and the others repeat it.
sub best_plan ($table, $sql)
{
	my $winner;

	return sub () {
		my $run;

		if ($winner)
		{
			$run = as_owner($table, 'plain', $winner->[1], sub ($db) {
				plan_of($db, $sql);
				return run_query($db, $sql);
			});
		}
		else
		{
			($winner, $run) = find_best_plan($table, $sql);
		}
		return (@$run, $winner == $plans[0] ? () : "the best is $winner->[0]");
	};
}

1;
