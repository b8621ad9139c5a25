# What the TAP tests share. They run from the top of a copy of the checkout, as an unprivileged
# user, with an installation that has the extension first on PATH.
package BitmapTest;

use strict;
use warnings;

use Exporter qw(import);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;

our @EXPORT_OK = qw(start_node extension_is_available sql_error);

# Starts a UTF-8 server with the extension created in the database "postgres". The option "conf" is
# text for postgresql.conf; the others go to PostgreSQL::Test::Cluster's init.
sub start_node
{
	my ($name, %options) = @_;
	my $conf = delete $options{conf};
	my $node = PostgreSQL::Test::Cluster->new($name);

	$node->init(extra => [ '--encoding=UTF8', '--no-locale' ], %options);
	$node->append_conf('postgresql.conf', $conf) if defined $conf;
	$node->start;
	$node->safe_psql('postgres', 'CREATE EXTENSION bitmap');
	return $node;
}

# Whether the installation has another extension, such as citus. Needs no running server.
sub extension_is_available
{
	my ($name) = @_;
	my ($sharedir) = run_command([ 'pg_config', '--sharedir' ]);

	return -e "$sharedir/extension/$name.control";
}

# Runs SQL and returns its error, with the SQLSTATE, or an empty string if it succeeded.
sub sql_error
{
	my ($node, $sql) = @_;
	my ($status, undef, $stderr) =
	  $node->psql('postgres', $sql, extra_params => [ '--set', 'VERBOSITY=verbose' ]);

	return $status == 0 ? '' : $stderr;
}

1;
