# Judges the results against their targets, and writes them as a table and as TSV.
package Bench::Report;

use v5.28;
use warnings;
use experimental 'signatures';

use List::Util qw(all any max sum);

use Bench::Suite;

my %default_unit = (time => 'ms', memory => 'MB');

# Three significant digits, or all of the whole part.
sub rounded ($number)
{
	return '' unless defined $number;
	return sprintf(abs $number >= 100 ? '%.0f' : '%.3g', $number);
}

sub unit ($row)
{
	return $row->{unit} // $default_unit{ $row->{measure} } // '';
}

sub heading ($suite, $contender)
{
	return $suite->{names}{$contender} // $contender;
}

# Returns the ratio, the target in words, and the verdict.
sub judge ($row)
{
	my ($result, $target) = $row->@{qw(result target)};
	my $figures = $result->{figures};

	return (undef, '', 'skipped') if $result->{skipped};
	return (undef, '', 'ERROR') if $result->{error};
	return (undef, '', '') unless $target;
	for my $needed ('ours', $target->{against} // ())
	{
		return (undef, '', "no $needed") unless defined $figures->{$needed};
	}
	my ($ratio, $words, $met) = $target->{judge}->($figures);
	$words =~ s/\b(plain|floor|base)\b/heading($row->{suite}, $1)/e;
	return ($ratio, $words, $met ? 'met' : 'MISSED');
}

sub geometric_mean (@values)
{
	return exp(sum(map { log } @values) / @values);
}

sub median (@values)
{
	my @sorted = sort { $a <=> $b } @values;

	return ($sorted[ $#sorted / 2 ] + $sorted[ @sorted / 2 ]) / 2;
}

# The rows N.a, N.b ... count together as the one row N. Only a complete mean gets a verdict.
sub print_mean ($mean, $rows)
{
	my ($complete, @ratios) = (1);

	for my $id ($mean->{ids}->@*)
	{
		my @parts = grep { $_->{id} eq $id || index($_->{id}, "$id.") == 0 } @$rows;
		my @found = grep { defined } map { $_->{result} ? (judge($_))[0] : undef } @parts;
		$complete = 0 if @found < @parts;
		push @ratios, geometric_mean(@found) if @found;
	}
	return unless @ratios;

	my $value = $mean->{factor} ? grep { $_ >= $mean->{factor} } @ratios : geometric_mean(@ratios);
	my $verdict = $value >= $mean->{minimum} ? 'met' : 'MISSED';
	my $median = @ratios > 1 ? ' (median ' . rounded(median(@ratios)) . 'x)' : '';
	printf "%s: %s: %s\n", $mean->{title},
	  $mean->{factor}
	  ? "$value of " . @ratios . ", target $mean->{minimum}"
	  : rounded($value) . "x$median, target $mean->{minimum}x",
	  $complete ? $verdict : 'not judged, since some rows have no ratio';
	return;
}

# Columns with a true flag are aligned right.
sub print_aligned ($flags, @lines)
{
	my @widths = map {
		my $column = $_;
		max map { length $_->[$column] } @lines
	} keys @$flags;
	my $format = join '  ', map { $flags->[$_] ? "%$widths[$_]s" : "%-$widths[$_]s" } keys @$flags;

	say sprintf($format, @$_) =~ s/ +\z//r for @lines;
	return;
}

sub print_table ($suite, $runs)
{
	my @rows = grep { $_->{result} } $suite->{rows}->@* or return;
	my @columns = grep { my $name = $_; any { $_->{$name} } @rows } @Bench::Suite::contenders;
	my @lines = [ 'row', 'workload', (map { heading($suite, $_) } @columns), 'unit', 'ratio', 'target', '' ];
	my @alone;

	for my $row (@rows)
	{
		my ($ratio, $target, $verdict) = judge($row);
		my @figures = map { rounded($row->{result}{figures}{$_}) } @columns;

		push @lines,
		  [ $row->@{qw(id title)}, @figures, unit($row),
			defined $ratio ? rounded($ratio) . 'x' : '', $target, $verdict ];
		push @alone, $row->{id}
		  if $row->{measure} ne 'value' && $figures[0] ne '' && !$row->{result}{compared};
	}

	my $slow_runs = Bench::Suite::option('slow-runs') // $suite->{slow_runs};
	$runs .= ", or of $slow_runs over half a second" if $slow_runs;
	say "\n$suite->{title}",
	  !$suite->{slow_runs} && (all { $_->{measure} eq 'value' } @rows) ? "\n" : " (median of $runs)\n";
	print_aligned([ 0, 0, (1) x @columns, 0, 1, 0, 0 ], @lines);
	say '';
	print_mean($_, $suite->{rows}) for $suite->{means}->@*;
	say "No second answer to compare with: @alone" if @alone;
	for my $row (@rows)
	{
		my $best = $row->{result}{best} // {};
		say "$row->{id}, the best query of $_: ", $best->{$_} =~ s/\s+/ /gr for sort keys %$best;

		my $notes = $row->{result}{notes} // {};
		say "$row->{id}, ", heading($suite, $_), ": $notes->{$_}" for sort keys %$notes;

		my $trouble = $row->{result}{error} // $row->{result}{skipped} // next;
		say "$row->{id}: ", (split /\n/, $trouble)[0];
	}
	return;
}

sub write_tsv ($path, @rows)
{
	my @lines = [ qw(suite row workload heading), @Bench::Suite::contenders, qw(unit ratio target verdict) ];

	push @lines,
	  map {
		[   $_->{suite}{name}, $_->@{qw(id title)}, $_->{suite}{title},
			@{ $_->{result}{figures} // {} }{@Bench::Suite::contenders}, unit($_), judge($_) ]
	  } @rows;
	open my $file, '>', $path or die "cannot write $path: $!\n";
	say {$file} join "\t", map { $_ // '' } @$_ for @lines;
	close $file or die "cannot write $path: $!\n";
	return;
}

1;
