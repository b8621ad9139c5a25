# The words in which the files of bench/suites are written. bench/README.md describes them.
package Bench::Suite;

use v5.28;
use warnings;
use experimental 'signatures';

use Carp qw(croak);
use Cwd qw(abs_path);
use Exporter qw(import);
use File::Basename qw(basename dirname);

our @EXPORT_OK = qw(suite data row mean tally faster within at_least at_most command skip option checkout);
our %EXPORT_TAGS = (all => \@EXPORT_OK);

our @contenders = qw(ours peer plain floor base);
our %options;
our %data_sets;

my $current;

sub checkout ()
{
	return abs_path(dirname(__FILE__) . '/../../..');
}

sub option ($name)
{
	return $options{$name};
}

sub suite ($title, %fields)
{
	my @known = qw(only_if_named default_settings names database slow_runs);

	$current->@{ 'title', @known } = ($title, @fields{@known});
	return;
}

sub data ($name, %parts)
{
	croak "data set \"$name\" is defined twice" if $data_sets{$name};
	$data_sets{$name} = { needs => [], %parts };
	return;
}

sub row ($id, $title, %fields)
{
	my %known = map { $_ => 1 } @contenders,
	  qw(needs measure unit repeat set setup on_chosen spoils target skip);

	$known{$_} or croak "row $id has an unknown field \"$_\"" for keys %fields;
	push $current->{rows}->@*,
	  { id => $id, title => $title, suite => $current, needs => [], measure => 'time', %fields };
	return;
}

sub mean ($title, $minimum, @ids)
{
	push $current->{means}->@*, { title => $title, minimum => $minimum, ids => \@ids };
	return;
}

sub tally ($title, $minimum, $factor, @ids)
{
	push $current->{means}->@*, { title => $title, minimum => $minimum, factor => $factor, ids => \@ids };
	return;
}

# A target is the contender that it compares with, if any, and a function from the contenders'
# figures to the ratio to show, the target in words, and whether it is met.

sub faster ($factor, $other)
{
	my $judge = sub ($figures) {
		my $ratio = $figures->{$other} / $figures->{ours};
		return ($ratio, ">= ${factor}x vs $other", $ratio >= $factor);
	};
	return { against => $other, judge => $judge };
}

sub within ($factor, $other, $slack = 0)
{
	my $judge = sub ($figures) {
		my $ratio = $figures->{$other} != 0 ? $figures->{ours} / $figures->{$other} : undef;
		return ($ratio, "<= ${factor}x $other" . ($slack ? " + $slack" : ''),
			$figures->{ours} <= $factor * $figures->{$other} + $slack);
	};
	return { against => $other, judge => $judge };
}

sub at_least ($factor, $other)
{
	my $judge = sub ($figures) {
		my $ratio = $figures->{ours} / $figures->{$other};
		return ($ratio, ">= ${factor}x $other", $ratio >= $factor);
	};
	return { against => $other, judge => $judge };
}

sub at_most ($limit, $other = undef)
{
	my $judge = sub ($figures) {
		my $bound = $limit + ($other ? $figures->{$other} : 0);
		return (undef, '<= ' . ($other ? "$other + " : '') . $limit, $figures->{ours} <= $bound);
	};
	return { against => $other, judge => $judge };
}

# A contender outside the server: a program that prints its figure, a space and its answer.
sub command (@arguments)
{
	return sub () {
		open my $pipe, '-|', @arguments or die "cannot run $arguments[0]: $!\n";
		my $output = do { local $/ = undef; <$pipe> };
		close $pipe or die "$arguments[0] failed\n";
		return split ' ', $output =~ s/\s+\z//r, 2;
	};
}

sub skip ($reason)
{
	die { skipped => $reason };
}

sub read_all ($folder)
{
	my @suites;

	for my $file (sort glob "'$folder'/*.pl")
	{
		$current = { name => basename($file, '.pl'), rows => [], means => [] };
		$current->{title} = $current->{name};
		do $file;
		die "$file: $@" if $@;
		push @suites, $current;
	}
	return @suites;
}

1;
