# Compiles the C modules that tests load into a server.
package ServerModule;

use strict;
use warnings;

use Exporter qw(import);
use File::Spec;
use PostgreSQL::Test::Utils;

our @EXPORT_OK = qw(build_module);

# Returns the path of the library made from test/t/lib/NAME.c.
sub build_module
{
	my ($name) = @_;
	my $library = File::Spec->rel2abs(PostgreSQL::Test::Utils::tempdir()) . "/$name.so";
	my ($programs, $compiler, $flags, $headers) = split /\n/,
	  (run_command([ $ENV{PG_CONFIG}, qw(--bindir --cc --cppflags --includedir-server) ]))[0];

	# The headers of conda's servers need the compiler that is installed beside them.
	system_or_bail(-x "$programs/$compiler" ? "$programs/$compiler" : 'gcc',
		qw(-O1 -shared -fPIC -D_GNU_SOURCE), "-I$headers", split(' ', $flags), '-o', $library, "test/t/lib/$name.c");
	return $library;
}

1;
