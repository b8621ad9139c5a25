# Columns of jsonb and tsvector, under the index and under GIN: size, build and inserts.
# GIN has the smaller and faster of its two classes for jsonb.
use v5.28;
use warnings;
use experimental 'signatures';

use List::Util qw(max);

use Bench::Index::Setup qw(milliseconds once run_sql);
use Bench::Pgbench qw(run_clients without_page_images);
use Bench::Suite qw(:all);

suite 'Text and documents', only_if_named => 1, names => { plain => 'GIN' };

# So many draws from 200,000 words, of which the n-th is used in proportion to 1 / n.
my sub text_of ($draws)
{
	return <<~"SQL";
		(SELECT array_to_tsvector(array_agg('w' || substr(md5(k::text), 1, 3 + k % 6)))
		 FROM (SELECT exp(random() * ln(200000))::integer FROM generate_series(1, $draws + n * 0)) AS draws (k)) AS search
		SQL
}

my @corpora = (
	{
		name => 'products', rows => 2_000_000, turns => 4000,
		ours => 'bitmap (attrs, search)', plain => 'gin (attrs jsonb_path_ops, search)',
		columns => <<~'SQL' },
			jsonb_build_object('color', 'color ' || floor(8 * random() ^ 2), 'size', 'size ' || floor(5 * random()),
			                   'weight', floor(random() * 2000)::integer) AS attrs,
			array_to_tsvector(ARRAY['kind' || floor(10 * random()), 'thing' || floor(12 * random() ^ 2),
			                        'm' || floor(random() * 5000)]) AS search
			SQL
	{ name => 'texts', rows => 1_000_000, turns => 500, columns => text_of(255) },
	{ name => 'long_texts', rows => 20_000, turns => 100, columns => text_of(3300) });

my sub index_statement ($corpus, $owner, $table)
{
	my $method = $corpus->{$owner} // ($owner eq 'ours' ? 'bitmap (search)' : 'gin (search)');

	return "CREATE INDEX ${table}_index ON $table USING $method";
}

for my $corpus (@corpora)
{
	my $name = $corpus->{name};
	my $rows = max(100, int($corpus->{rows} * option('scale')));
	my $source = "documents_$name";
	my (%size, %build);

	# Each contender has a copy of the table. The builds are timed here, once.
	my $setup = once(sub () {
		run_sql("DROP TABLE IF EXISTS $source, ${source}_ours, ${source}_plain", 'SELECT setseed(0.5)',
			"CREATE TABLE $source AS SELECT n AS id, $corpus->{columns} FROM generate_series(1, $rows) AS n",
			"ALTER TABLE $source ADD PRIMARY KEY (id)", "VACUUM ANALYZE $source",
			'SET max_parallel_maintenance_workers = 0');
		for my $owner (qw(ours plain))
		{
			my $table = "${source}_$owner";

			run_sql("CREATE TABLE $table AS TABLE $source", "VACUUM ANALYZE $table");
			$build{$owner} = milliseconds(sub () { run_sql(index_statement($corpus, $owner, $table)) });
			$size{$owner} = run_sql("SELECT pg_relation_size('${table}_index')");
		}
	});
	my $figures = sub ($of) {
		return (setup => $setup, measure => 'value', ours => sub () { $of->{ours} }, plain => sub () { $of->{plain} });
	};

	row "$name.size" => "$rows $name: size", unit => 'bytes', target => within(1.5, 'plain'), $figures->(\%size);
	row "$name.build" => 'build', unit => 'ms', target => faster(2, 'plain'), $figures->(\%build);

	for my $clients (1, 8)
	{
		my (%time, %tail);

		# Both figures come from the same runs.
		for my $owner (qw(ours plain))
		{
			my @runs;
			my $insert = sub () {
				return without_page_images(sub () { run_clients(<<~"SQL", $clients, $corpus->{turns} * ($clients == 1 ? 4 : 1)) });
					\\set id random(1, $rows)
					INSERT INTO ${source}_$owner SELECT * FROM $source WHERE id = :id;
					SQL
			};

			$time{$owner} = sub () { push @runs, $insert->(); $runs[-1]{time} };
			$tail{$owner} = sub () { (shift(@runs) // $insert->())->{tail} };
		}
		row "$name.insert.$clients" => "an insert, by $clients at once", setup => $setup, unit => 'us',
		  target => faster(1, 'plain'), %time;
		row "$name.tail.$clients" => 'the 99.9th percentile of that', setup => $setup, unit => 'us',
		  target => within(2, 'plain'), %tail;
	}
}
