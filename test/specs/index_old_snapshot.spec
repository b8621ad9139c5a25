# A constraint says nothing about the rows of a snapshot that is older than it. Each query gives a
# sequential scan's answer.

setup
{
	CREATE TABLE notes AS
	SELECT n % 500 AS id, n % 3 AS folder, nullif(n % 4, 0) AS x, nullif(n % 5, 0) AS unindexed
	FROM generate_series(1, 1000) AS n;
	CREATE INDEX notes_index ON notes USING bitmap (id, folder, x);
	CREATE TABLE folders (folder integer, name text);
	INSERT INTO folders VALUES (0, 'inbox'), (1, 'sent'), (1, 'twin'), (NULL, 'lost');

	CREATE TABLE docs (class text, title text) PARTITION BY LIST (class);
	CREATE TABLE docs_a PARTITION OF docs FOR VALUES IN ('public', 'secret', NULL);
	INSERT INTO docs SELECT class, class || ' title'
	FROM unnest(ARRAY['public', 'secret', NULL]) AS class, generate_series(1, 500);
	CREATE INDEX docs_index ON docs USING bitmap (class, title);
	ALTER TABLE docs ENABLE ROW LEVEL SECURITY;
	CREATE POLICY only_public ON docs USING (class = 'public');

	CREATE FUNCTION answer(query text) RETURNS text LANGUAGE plpgsql AS $$
	DECLARE rows text;
	BEGIN
		EXECUTE format('SELECT string_agg(q::text, '' '' ORDER BY q::text) FROM (%s OFFSET 0) AS q', query) INTO rows;
		RETURN rows;
	END $$;

	CREATE FUNCTION uses_index(query text) RETURNS boolean LANGUAGE plpgsql
	SET enable_seqscan = off SET enable_bitmapscan = off AS $$
	DECLARE plan text;
	BEGIN
		EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
		RETURN plan ~ 'Bitmap(Aggregate|Rows)';
	END $$;

	CREATE FUNCTION by_index(query text) RETURNS text LANGUAGE sql
	SET enable_seqscan = off SET enable_bitmapscan = off SET enable_indexscan = off SET enable_indexonlyscan = off
	SET enable_hashjoin = off SET enable_mergejoin = off SET enable_nestloop = off
	SET enable_hashagg = off SET enable_sort = off SET jit = off
	RETURN answer(query);

	CREATE FUNCTION by_table(query text) RETURNS text LANGUAGE sql
	SET bitmap.enable_index_aggregate = off
	SET enable_bitmapscan = off SET enable_indexscan = off SET enable_indexonlyscan = off
	RETURN answer(query);

	CREATE FUNCTION checked(VARIADIC queries text[]) RETURNS TABLE (answer text, same boolean) LANGUAGE sql AS
	'SELECT by_index(query), by_index(query) = by_table(query) FROM unnest(queries) AS query';
}
setup { VACUUM ANALYZE notes, folders, docs; }

teardown
{
	DROP TABLE notes, folders, docs;
	DROP FUNCTION checked, uses_index, by_index, by_table, answer;
}

session reader
setup { BEGIN ISOLATION LEVEL REPEATABLE READ; LOAD 'bitmap'; }
step snapshot { SELECT 1 AS taken; }
step plans
{
	SET LOCAL ROLE pg_read_all_data;
	SELECT uses_index('SELECT count(x) FROM notes') AS notes, uses_index('SELECT title, count(*) FROM docs GROUP BY 1') AS docs;
}
step nulls
{
	SELECT * FROM checked(
		'SELECT count(x) FROM notes',
		'SELECT count(unindexed) FROM notes',
		'SELECT folder, count(x), count(unindexed), count(x + 1) FROM notes GROUP BY 1',
		'SELECT x, count(*) FROM notes GROUP BY 1',
		'SELECT sum(x), round(avg(x), 2), count(DISTINCT x), sum(coalesce(x, 100)) FROM notes',
		'SELECT count(*) FROM notes WHERE x <> 1',
		'SELECT count(*) FROM notes WHERE NOT x = 1',
		'SELECT x FROM notes ORDER BY x DESC LIMIT 1',
		'SELECT count(*) FROM folders WHERE folder NOT IN (SELECT x FROM notes)');
}
step ranges
{
	SELECT * FROM checked(
		'SELECT count(*), max(x) FROM notes',
		'SELECT count(*) FROM notes WHERE x < 3',
		'SELECT count(*) FROM notes WHERE x = 3',
		'SELECT count(*) FILTER (WHERE x < 3) FROM notes',
		'SELECT count(*) FROM notes WHERE unindexed < 3');
}
step repeats
{
	SELECT * FROM checked(
		'SELECT count(DISTINCT id), count(id), sum(DISTINCT id) FROM notes',
		'SELECT id, count(*) FROM notes WHERE id < 3 GROUP BY 1',
		'SELECT count(*) FROM notes WHERE id = 7',
		'SELECT count(*) FROM (SELECT DISTINCT id FROM notes) AS ids',
		'SELECT id FROM notes ORDER BY id FETCH FIRST 1 ROW WITH TIES');
}
# PostgreSQL's own joins trust a unique index, so the reference hides it from them.
step joins
{
	SELECT by_index(format(query, 'folders.folder')) AS answer,
		by_index(format(query, 'folders.folder')) = by_table(format(query, 'folders.folder + 0')) AS same
	FROM unnest(ARRAY[
		'SELECT name, count(*) FROM notes JOIN folders ON notes.folder = %s GROUP BY 1',
		'SELECT count(*), count(name) FROM notes LEFT JOIN folders ON notes.folder = %s',
		'SELECT count(*) FROM notes JOIN folders ON notes.folder = %s',
		'SELECT count(*) FROM notes WHERE folder NOT IN (SELECT %s FROM folders)']) AS query;
}
step partial
{
	SELECT * FROM checked(
		'SELECT count(*), sum(x) FROM notes',
		'SELECT count(*), sum(x) FROM notes WHERE x < 3',
		'SELECT folder, count(*) FROM notes WHERE x < 3 GROUP BY 1');
}
step bounds
{
	SELECT * FROM checked(
		'SELECT class, count(*), count(class) FROM docs GROUP BY 1',
		$$SELECT count(*) FROM docs WHERE class = 'public'$$,
		$$SELECT count(*) FROM docs_a WHERE class = 'public'$$,
		$$SELECT count(*) FILTER (WHERE class = 'public'), count(DISTINCT class) FROM docs$$);
}
step policy
{
	SET LOCAL ROLE pg_read_all_data;
	SELECT * FROM checked(
		'SELECT title, count(*) FROM docs GROUP BY 1',
		'SELECT count(*), max(title) FROM docs',
		'SELECT DISTINCT title FROM docs',
		'SELECT title FROM docs ORDER BY title DESC LIMIT 1',
		$$SELECT count(*) FROM docs JOIN (VALUES ('secret title'), ('public title')) AS v (title) USING (title)$$);
}
teardown { COMMIT; }

session writer
step set_not_null
{
	UPDATE notes SET x = coalesce(x, 0), unindexed = coalesce(unindexed, 0);
	ALTER TABLE notes ALTER x SET NOT NULL, ALTER unindexed SET NOT NULL;
}
step add_check
{
	DELETE FROM notes WHERE (x < 3 AND unindexed < 3) IS NOT TRUE;
	ALTER TABLE notes ADD CHECK (x IS NOT NULL AND x < 3), ADD CHECK (unindexed IS NOT NULL AND unindexed < 3);
}
step add_key
{
	DELETE FROM notes AS later USING notes WHERE later.id = notes.id AND later.ctid > notes.ctid;
	ALTER TABLE notes ADD PRIMARY KEY (id);
}
step add_foreign_key
{
	DELETE FROM folders WHERE name IN ('twin', 'lost');
	DELETE FROM notes WHERE folder = 2;
	ALTER TABLE folders ADD PRIMARY KEY (folder);
	ALTER TABLE notes ALTER folder SET NOT NULL, ADD FOREIGN KEY (folder) REFERENCES folders;
}
step index_part
{
	DROP INDEX notes_index;
	CREATE INDEX ON notes USING bitmap (folder, x) WHERE x < 3;
}
step rewrite_rows { DROP INDEX notes_index; DELETE FROM notes WHERE id > 400; UPDATE notes SET x = 1 WHERE x = 3; }
step index_again { CREATE INDEX ON notes USING bitmap (folder, x) WHERE x < 3; }
step narrow
{
	ALTER TABLE docs DETACH PARTITION docs_a;
	DELETE FROM docs_a WHERE class IS DISTINCT FROM 'public';
	ALTER TABLE docs ATTACH PARTITION docs_a FOR VALUES IN ('public');
}
step index_titles { DROP INDEX docs_index; CREATE INDEX ON docs USING bitmap (title); }
step index_public { DROP INDEX docs_index; CREATE INDEX ON docs USING bitmap (class, title) WHERE class = 'public'; }
step check_public
{
	DELETE FROM docs WHERE class IS DISTINCT FROM 'public';
	ALTER TABLE docs ALTER class SET NOT NULL, ADD CHECK (class = 'public');
}

permutation plans
permutation snapshot set_not_null nulls
permutation snapshot add_check ranges
permutation snapshot add_key repeats
permutation snapshot add_foreign_key joins
permutation snapshot add_check index_part partial
permutation snapshot rewrite_rows index_again partial
permutation snapshot narrow bounds policy
permutation snapshot narrow index_titles bounds policy
permutation snapshot narrow index_public bounds policy
permutation snapshot check_public bounds policy
