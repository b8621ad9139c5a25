# Measures one row: its contenders take turns, each in a connection of its own, and each one's
# figure is the median of its runs.
#
# A sampler is a function that runs a contender once and returns its figure, its answer and
# perhaps a note for the report. By returning nothing, it withdraws and gets no figure.
package Bench::Measure;

use v5.28;
use warnings;
use experimental 'signatures';

use DBD::Pg qw(:async);
use List::Util qw(max min uniq);
use Time::HiRes qw(sleep);

use Bench::Data;
use Bench::Report;
use Bench::Suite;

# The floor and the base do a different job, so their answers differ.
my %may_differ = (floor => 1, base => 1);

sub open_session ($row, $contender)
{
	my $db = Bench::Data::connect_as($contender);
	my %settings = map { $_ ? %$_ : () } Bench::Suite::option('set'), $row->{set};

	$db->do(q{LOAD 'bitmap'}) if $contender ne 'peer';
	$db->do(<<~'SQL') if $row->{suite} && $row->{suite}{default_settings};
		SELECT set_config(name, boot_val, false) FROM pg_settings
		WHERE source = 'command line' AND context = 'user'
		SQL
	$db->do('SELECT set_config(?, ?, false)', undef, $_, $settings{$_}) for keys %settings;
	return $db;
}

# The clock is read in the server, around the statement alone. A repeated statement is planned
# once, and each repetition is a transaction of its own, so that nothing fetched carries over.
sub time_sampler ($row, $contender, $query)
{
	my $db = open_session($row, $contender);
	my $repeat = $row->{repeat} // 1;
	my $statement = $row->{repeat} ? $query : 'EXECUTE ' . $db->quote($query);

	$db->do('SET plan_cache_mode = force_generic_plan') if $row->{repeat};
	$db->do(<<~"SQL");
		CREATE PROCEDURE pg_temp.sample(INOUT bench_ms float8, INOUT bench_answer text)
		LANGUAGE plpgsql AS \$bench\$
		DECLARE
		    bench_start timestamptz;
		    bench_end timestamptz;
		    bench_row record;
		BEGIN
		    FOR turn IN 1..$repeat LOOP
		        bench_start := clock_timestamp();
		        $statement
		        INTO STRICT bench_row;
		        bench_end := clock_timestamp();
		        bench_ms := bench_ms + 1000 * extract(epoch FROM bench_end - bench_start);
		        bench_answer := bench_answer || bench_row::text;
		        COMMIT;
		    END LOOP;
		END \$bench\$
		SQL
	return sub () { return $db->selectrow_array(q{CALL pg_temp.sample(0, '')}) };
}

# A process's memory figures, in MB.
sub memory_of ($pid)
{
	open my $file, '<', "/proc/$pid/status" or die "cannot read the backend's memory use: $!\n";
	my @lines = <$file>;
	close $file;
	return { map { /^(\w+):\s+(\d+) kB/ ? ($1 => $2 * 1024 / 1e6) : () } @lines };
}

# Runs queries at once, each given as a fresh connection and its SQL. Returns the sum of how far
# each backend's private memory rose, and their first rows. The kernel's high-water mark includes
# the shared buffers touched, so subtracting them is exact only for a peak at the end; polling sees
# the others.
sub watch_memory (@queries)
{
	my @jobs = map { +{ db => $_->[0], sql => $_->[1] } } @queries;
	my ($rise, @answer) = (0);

	for my $job (@jobs)
	{
		$job->{before} = $job->{peak} = memory_of($job->{db}{pg_pid})->{RssAnon};
		$job->{statement} = $job->{db}->prepare($job->{sql}, { pg_async => PG_ASYNC });
		$job->{statement}->execute;
	}
	while (my @running = grep { !$_->{db}->pg_ready } @jobs)
	{
		$_->{peak} = max($_->{peak}, memory_of($_->{db}{pg_pid})->{RssAnon}) for @running;
		sleep 0.001;
	}
	for my $job (@jobs)
	{
		$job->{db}->pg_result;
		my $end = memory_of($job->{db}{pg_pid});
		my $peak = max($job->{peak}, $end->{VmHWM} - $end->{RssShmem} - $end->{RssFile});
		$rise += $peak - $job->{before};
		push @answer, $job->{statement}->fetchall_arrayref->[0]->@*
		  if $job->{statement}{NUM_OF_FIELDS};
	}
	return ($rise, join ',', @answer);
}

sub memory_sampler ($row, $contender, $query)
{
	return sub () { return watch_memory([ open_session($row, $contender), $query ]) };
}

# The query's first column is the figure, and any others are its answer.
sub value_sampler ($row, $contender, $query)
{
	return sub () {
		my ($figure, @answer) = open_session($row, $contender)->selectrow_array($query);
		return ($figure, join ',', @answer);
	};
}

my %samplers = (time => \&time_sampler, memory => \&memory_sampler, value => \&value_sampler);

sub is_too_slow_to_repeat ($row, $entry)
{
	my $runs = Bench::Suite::option('slow-runs') // $row->{suite}{slow_runs} // return 0;
	my @samples = ($entry->{samples} // [])->@*;

	return Bench::Report::unit($row) eq 'ms' && @samples >= $runs && min(@samples) > 500;
}

# A rival's queries read the same pages, so each would warm the processor's cache for the next. Ours
# runs between them, and every query then follows another contender's.
sub round_of (@entries)
{
	my ($ours) = grep { $_->{contender} eq 'ours' } @entries;
	my %seen;

	return map { $seen{ $_->{contender} }++ && $ours && $_->{contender} ne 'ours' ? ($ours, $_) : $_ } @entries;
}

# Returns the contenders' figures, whether two answers were compared, and any error. A contender
# that fails drops out and the others go on. One with several queries gets its best one's figure,
# and that query is returned too.
sub measure ($row, $runs, @contenders)
{
	my $make_sampler = $samplers{ $row->{measure} } or die "unknown measure \"$row->{measure}\"\n";
	my (@entries, @errors, %figures, %answers, %best, %notes);

	for my $contender (@contenders)
	{
		my $queries = $row->{$contender};
		push @entries, { contender => $contender, query => $_ }
		  for ref $queries eq 'ARRAY' ? @$queries : $queries;
	}
	my @round = round_of(@entries);

	for (1 .. ($row->{measure} eq 'value' ? 1 : $runs))
	{
		for my $entry (grep { !$_->{failed} && !is_too_slow_to_repeat($row, $_) } @round)
		{
			my ($contender, $query) = $entry->@{qw(contender query)};
			next if eval {
				$entry->{sampler} //= ref $query ? $query : $make_sampler->($row, $contender, $query);
				my ($figure, $answer, $note) = $entry->{sampler}->() or die "withdrawn\n";
				$notes{$contender} = $note if $note;
				push $entry->{samples}->@*, $figure // die "no figure\n";
				push $answers{$contender}->@*, $answer // '' unless $may_differ{$contender};
				1;
			};
			die $@ if ref $@;
			$entry->{failed} = 1;
			next if $@ eq "withdrawn\n";
			push @errors, "$contender: " . (split /\n/, $@)[0];
		}
	}

	for my $entry (grep { !$_->{failed} } @entries)
	{
		my ($contender, $query) = $entry->@{qw(contender query)};
		my $figure = Bench::Report::median($entry->{samples}->@*);

		next if defined $figures{$contender} && $figures{$contender} <= $figure;
		$figures{$contender} = $figure;
		$best{$contender} = $query if !ref $query && (grep { $_->{contender} eq $contender } @entries) > 1;
	}
	if ((uniq map { @$_ } values %answers) > 1)
	{
		push @errors, 'the answers differ: ' . join '; ',
		  map { "$_ " . substr join(' or ', uniq $answers{$_}->@*), 0, 80 } sort keys %answers;
	}
	return {
		figures => \%figures,
		best => \%best,
		notes => \%notes,
		compared => keys %answers > 1,
		error => @errors ? join('; ', @errors) : undef
	};
}

1;
