# The index's queries on a server with PostgreSQL's stock settings, whose 128 MB of buffers hold
# neither table: clean and after 1% of the rows are updated, on a new connection and later.
use v5.28;
use warnings;
use experimental 'signatures';

use Bench::Data;
use Bench::Index::Query qw(run_query);
use Bench::Index::Setup qw(add_indexes run_sql update_once);
use Bench::Index::Tables qw(queries query_on row_count table_of);
use Bench::Suite qw(:all);

suite 'The index on ' . int(row_count() / 2) . ' rows, with stock settings',
  only_if_named => 1, slow_runs => 3, names => { plain => 'PostgreSQL' };

# Another connection hides the rival's indexes, so that the one that is timed has done nothing else.
# That empties the caches of a connection that is open, which $warming then fills again.
sub run_as ($table, $owner, $db, $sql, $warming = undef)
{
	my $indexes = "indrelid = '$table->{name}'::regclass AND NOT indisprimary";

	run_sql(<<~"SQL");
		UPDATE pg_index SET indisvalid = starts_with(indexrelid::regclass::text, '$table->{name}_$owner')
		WHERE $indexes
		SQL
	my $run = eval { $db->do($warming) if $warming; run_query($db, $sql) };
	my $error = $@;

	run_sql("UPDATE pg_index SET indisvalid = true WHERE $indexes");
	return ($run // die $error)->@*;
}

sub first_run ($table, $owner, $sql)
{
	return sub () { run_as($table, $owner, Bench::Data::connect_as('ours'), $sql) };
}

# Runs it in a connection that is kept, after the same with a prefix.
sub repeated_run ($table, $owner, $sql, $prefix)
{
	state %sessions;
	my $has_run;

	return sub () {
		my $db = $sessions{$owner} //= Bench::Data::connect_as('ours');

		run_as($table, $owner, $db, $sql) if $prefix && !$has_run++;
		return run_as($table, $owner, $db, $sql, "$prefix $sql");
	};
}

sub later_run ($table, $owner, $sql)
{
	return repeated_run($table, $owner, $sql, '');
}

# The rival has run in between, and may have pushed this one's pages out of the buffers.
sub crowded_run ($table, $owner, $sql)
{
	return repeated_run($table, $owner, $sql, 'EXPLAIN');
}

sub prepare ($table, $state)
{
	skip('needs a server with stock settings: see bench/README.md')
	  if run_sql('SHOW shared_buffers') ne '128MB';
	run_sql("ALTER TABLE $table->{name} SET (autovacuum_enabled = off)");
	return $state eq 'updated' ? update_once($table)->() : add_indexes($table, qw(ours plain));
}

for my $case (
	[ clean => first => \&first_run, 100 ], [ clean => later => \&later_run, 150 ],
	[ clean => crowded => \&crowded_run, 1 ],
	[ updated => first => \&first_run, 15 ], [ updated => later => \&later_run, 60 ],
	[ updated => crowded => \&crowded_run, 1 ])
{
	my ($state, $run, $sampler, $target) = @$case;

	for my $query (queries())
	{
		my $table = table_of($query->{kind}, 'half');
		my $sql = query_on($query, $table);

		row "stock.$state.$run.$query->{id}" => "$query->{title}: $state, $run run",
		  needs => [ $table->{name} ], setup => sub () { prepare($table, $state) },
		  spoils => $state eq 'updated', target => faster(1, 'plain'),
		  map { $_ => $sampler->($table, $_, $sql) } qw(ours plain);
	}
	mean "Geometric mean: $state, $run run", $target, map { "stock.$state.$run.$_->{id}" } queries();
}
