# A database of its own for a suite, made by psql from the files of bench/data/NAME.
#
# One that was loaded here has a digest of its sources as its comment, and is loaded again when they
# change. One that was loaded by hand is used as it is.
package Bench::Index::Database;

use v5.28;
use warnings;
use experimental 'signatures';

use Digest::MD5 qw(md5_hex);
use List::Util qw(pairmap);

use Bench::Data;
use Bench::Index::Query qw(begin_hiding);
use Bench::Index::Setup qw(once);
use Bench::Suite qw(checkout option);

# The variables are psql's.
sub new ($class, $name, @variables)
{
	return bless { name => $name, variables => [ pairmap { "--set=$a=$b" } @variables ] }, $class;
}

sub path ($self, $file)
{
	return checkout() . "/bench/data/$self->{name}/$file.sql";
}

sub text_of ($path)
{
	open my $file, '<', $path or die "cannot read $path: $!\n";
	my $text = do { local $/ = undef; <$file> };
	close $file;
	return $text;
}

# In queries.sql, each query follows a line "-- ID TITLE".
sub queries ($self)
{
	return map {
		my ($id, $title, $sql) = /\A(\S+) (.*)\n((?s).*);\s*\z/ or die "cannot read the query $_\n";
		+{ id => $id, title => $title, sql => $sql };
	} grep { length } split /^-- /m, text_of($self->path('queries'));
}

sub load ($self)
{
	my $name = $self->{name};
	my $server = Bench::Data::connect_as('ours');
	my @files = grep { -e } map { $self->path($_) } qw(data btrees indexes);
	my $digest = 'bench ' . md5_hex($self->{variables}->@*, map { text_of($_) } @files);
	my ($comment) = $server->selectrow_array(
		q{SELECT coalesce(shobj_description(oid, 'pg_database'), '') FROM pg_database WHERE datname = ?},
		undef, $name);

	return if defined $comment && ($comment !~ /^bench / || $comment eq $digest && !option('rebuild'));

	say STDERR "    loading $name";
	$server->do($_)
	  for "DROP DATABASE IF EXISTS $name", "CREATE DATABASE $name",
	  "COMMENT ON DATABASE $name IS 'bench unfinished'";
	system('psql', '-Xq', '-d', $name, '-o', '/dev/null', '--set=ON_ERROR_STOP=1', $self->{variables}->@*,
		'-c', 'CREATE EXTENSION bitmap', map { ('-f', $_) } @files) == 0
	  or die "cannot load $name\n";
	$server->do($_) for "COMMENT ON DATABASE $name IS '$digest'", 'CHECKPOINT';
	return;
}

# Loads the database if need be, and reads it into shared buffers, once in a run.
sub prepare ($self)
{
	$self->{prepare} //= once(sub () {
		$self->load;
		$self->run_as({}, sub ($db) { $db->do(<<~'SQL') });
			CREATE EXTENSION IF NOT EXISTS pg_prewarm;
			SELECT pg_prewarm(oid) FROM pg_class
			WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'i')
			SQL
	});
	return $self->{prepare}->();
}

sub open_session ($self)
{
	my $db = Bench::Data::connect_as('ours', $self->{name});

	$db->do(q{LOAD 'bitmap'});
	return $db;
}

# A side has "set", its settings, and "hide", a condition on pg_index for the indexes that it must not
# see. Calls $work in such a transaction, which is rolled back, and returns its one result. Sides that
# see the same indexes share a connection.
sub run_as ($self, $side, $work)
{
	my $hidden = $side->{hide} // '';
	my $db = $self->{sessions}{$hidden} //= $self->open_session;
	my %settings = (
		timezone => 'UTC', work_mem => '4MB', jit => 'off', max_parallel_workers_per_gather => 0,
		map { $_ ? %$_ : () } option('set'), $side->{set});
	my $result = eval { $work->(begin_hiding($db, $hidden, %settings)) };
	my $error = $@;

	delete $self->{sessions}{$hidden} unless eval { $db->rollback };
	return $result // die $error;
}

# For a database that was loaded by hand: some index must meet the condition on pg_index.
sub require_index ($self, $condition, $file)
{
	$self->run_as({}, sub ($db) { $db->selectrow_array("SELECT count(*) FROM pg_index WHERE $condition") })
	  or die "the database $self->{name} lacks the indexes of " . $self->path($file) . "\n";
	return;
}

1;
