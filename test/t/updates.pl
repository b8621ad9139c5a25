# The patterns of docs/updates.md lose no update and never deadlock under eight clients.
use strict;
use warnings;

use BitmapTest qw(start_node);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = start_node('updates', conf => "log_statement = none\ndeadlock_timeout = 20ms");

$node->safe_psql('postgres', join '', slurp_file('docs/updates.md') =~ /^```sql\n(.*?)^```$/msg);
$node->safe_psql('postgres', 'TRUNCATE tag_users, user_tags');

# pgbench counts a deadlock as a failed transaction, and up to version 14 stops the client.
sub run_clients
{
	my ($name, $turns, %scripts) = @_;
	my $total = 8 * $turns;

	$node->pgbench("--no-vacuum --client=8 --transactions=$turns --random-seed=1 --define=turn=0",
		0, [qr{processed: $total/$total}], [qr/\A(?!.*error)/s], $name, \%scripts);
	return;
}

# Turn by turn the clients add 1,600 different ids to the same four chunks, and take every third
# away again, while emptied chunks are deleted under them.
run_clients('upserts', 200, upsert => <<~'SCRIPT');
	\set id (:turn * 8 + :client_id) * 150
	\set turn :turn + 1
	INSERT INTO tag_users AS t SELECT 'vip', chunk, ids FROM bitmap_chunks('{:id}', 16)
	ON CONFLICT (tag, chunk) DO UPDATE SET users = t.users | excluded.users;
	\if :id % 450 = 0
	UPDATE tag_users SET users = users - :id WHERE tag = 'vip' AND chunk = :id >> 16;
	DELETE FROM tag_users WHERE users = '{}';
	\endif
	SCRIPT
is( $node->safe_psql('postgres', 'SELECT unnest(bitmap_or_agg(users)) FROM tag_users'),
	join("\n", map { $_ * 150 } grep { $_ % 3 } 0 .. 1599),
	'no addition or removal is lost');

# Each client has its own users, so only the trigger's locks can clash. Batches differ in size, so
# that their groups would otherwise come in different orders.
$node->safe_psql('postgres', 'TRUNCATE tag_users');
run_clients(
	'statements that fire the trigger', 60,
	'insert@2' => <<~'SCRIPT',
		\set rows random(1, 200)
		INSERT INTO user_tags
		SELECT (random() * 60000)::bigint * 8 + :client_id - 200000, chr(97 + (random() * 3)::int)
		FROM generate_series(1, :rows)
		ON CONFLICT DO NOTHING;
		SCRIPT
	update => <<~'SCRIPT',
		\set step random(2, 40)
		UPDATE user_tags AS u SET tag = translate(tag, 'abcd', 'dcba')
		WHERE user_id & 7 = :client_id AND user_id / 8 % :step = 0
		  AND NOT EXISTS (SELECT FROM user_tags WHERE user_id = u.user_id AND tag <> u.tag);
		SCRIPT
	delete => <<~'SCRIPT');
		DELETE FROM user_tags WHERE user_id & 7 = :client_id AND random() < 0.05;
		SCRIPT

my $pairs = $node->safe_psql('postgres', 'SELECT tag, user_id FROM user_tags ORDER BY 1, 2');
cmp_ok($pairs =~ tr/\n//, '>', 5000, 'the table has many rows');
ok($pairs eq $node->safe_psql('postgres', 'SELECT tag, unnest(users) FROM tag_users ORDER BY 1, 2'),
	'the sets hold exactly its rows');

# The INSERT ends before the DELETE does, so its trigger fires first.
is($node->safe_psql('postgres', <<~'SQL'), "paid|{7}\nvip|{7}", 'a pair deleted and inserted again stays');
	TRUNCATE tag_users, user_tags;
	INSERT INTO user_tags VALUES (7, 'vip');
	SET search_path = '';
	WITH gone AS (DELETE FROM public.user_tags RETURNING user_id)
	INSERT INTO public.user_tags SELECT user_id, unnest('{vip,paid}'::text[]) FROM (TABLE gone LIMIT 1) AS one;
	SELECT tag, users FROM public.tag_users ORDER BY tag
	SQL

done_testing();
