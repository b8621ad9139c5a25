# Converting a stored value of 100 MB to and from each format, against copying a bytea of that size.
#
# Loading checks that each format's bytes read back as the same set. In each row, plain only looks up
# the answer: the stored set's cardinality, or the length of the bytes that were checked.
use v5.28;
use warnings;

use Bench::Suite qw(:all);

suite 'Import and export of 100 MB, against appending a byte to a stored bytea';

my @every_format = qw(roaring roaring_signed roaring64 ewah ewah32 bitset redis);

# The formats of a kind share their code for containers. Of its two, ewah32 has twice the words, and
# redis also reverses each byte.
my @one_of_each_kind = qw(roaring ewah32 redis);

# Each shape is a piece of about 1 MB, and how far apart its copies lie. A piece is too long for a
# branch predictor to learn.
my %shapes = (
	bitsets => {
		piece => 'SELECT bitmap_agg(draw(n, 60) % (1 << 23)) FROM generate_series(1, 3000000) AS n',
		stride => 1 << 23,
		formats => \@every_format
	},
	arrays => {
		piece => 'SELECT bitmap_agg(draw(n, 61) % (1 << 24)) FROM generate_series(1, 530000) AS n',
		stride => 1 << 24,
		formats => \@one_of_each_kind
	},
	runs => {
		piece => 'SELECT range_agg(int8range(64 * n + draw(n, 62) % 48, 64 * n + 49 + draw(n, 63) % 15))::bitmap
		          FROM generate_series(0, (1 << 18) - 1) AS n',
		stride => 1 << 24,
		formats => \@one_of_each_kind
	},
	wide => {
		piece => 'SELECT bitmap_agg(draw(n, 64) % (1::bigint << 50)) FROM generate_series(1, 175000) AS n',
		stride => 1 << 50,
		formats => ['roaring64']
	});

# Stored uncompressed, so that the floor is not slowed by decompression.
sub store_bytes
{
	my ($table, $query) = @_;

	return "CREATE TABLE $table (data bytea); ALTER TABLE $table ALTER data SET STORAGE external;
	        INSERT INTO $table $query";
}

data bytes_100mb =>
  plain => store_bytes('bytes_100mb', q{SELECT repeat('x', 100 << 20)::bytea});

my $floor = q{SELECT octet_length(data || '\x00'::bytea) FROM bytes_100mb};

for my $name (qw(bitsets arrays runs wide))
{
	my ($piece, $stride, $formats) = $shapes{$name}->@{qw(piece stride formats)};
	my $table = "${name}_100mb";

	data $table => ours => <<~"SQL";
		CREATE TABLE $table AS
		SELECT bitmap_or_agg(bitmap_shift(ids, copy * ${stride}::bigint)) AS ids
		FROM ($piece) AS piece (ids), generate_series(0, 99) AS copy
		SQL

	for my $format (@$formats)
	{
		my $foreign = "${name}_as_$format";

		data $foreign => needs => [$table],
		  ours => store_bytes($foreign, "SELECT bitmap_export(ids, '$format') FROM $table") . <<~"SQL";
			; DO \$\$ BEGIN
			    ASSERT (SELECT bitmap_import(data, '$format') = ids FROM $foreign, $table),
			           '$name do not survive a round trip through $format';
			END \$\$
			SQL

		# The foreign bytes may be several times the set's, so an import has a floor of its own.
		row "import-$format.$name" => "$name from $format", needs => [$foreign],
		  target => within(5, 'floor'),
		  ours => "SELECT cardinality(bitmap_import(data, '$format')) FROM $foreign",
		  plain => "SELECT cardinality(ids) FROM $table",
		  floor => $floor =~ s/bytes_100mb/$foreign/r;
		row "export-$format.$name" => "$name to $format", needs => [ $foreign, 'bytes_100mb' ],
		  target => within(5, 'floor'),
		  ours => "SELECT octet_length(bitmap_export(ids, '$format')) FROM $table",
		  plain => "SELECT octet_length(data) FROM $foreign",
		  floor => $floor;
	}
}
