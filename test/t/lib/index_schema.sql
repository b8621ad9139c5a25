-- A table with a bitmap index of tiny segments, and questions to ask of both.

CREATE TABLE items (
	id integer PRIMARY KEY,
	kind integer,
	brand text,
	price integer,
	tags integer[],
	views integer NOT NULL DEFAULT 0
) WITH (fillfactor = 90);
CREATE INDEX facets ON items USING bitmap (kind, brand, price, tags)
	WITH (segment_rows = 256, pending_rows = 16);

CREATE FUNCTION item(id integer, version integer = 0) RETURNS items LANGUAGE sql IMMUTABLE
RETURN (id, nullif((id + version) % 7, 6), 'brand ' || (id * 3 + version) % 23,
	(id * 37 + version) % 1000,
	CASE WHEN (id + version) % 19 > 0 THEN ARRAY[id % 5, (id + version) % 11] END, 0)::items;

CREATE PROCEDURE add_items(first integer, last integer) LANGUAGE sql
BEGIN ATOMIC
	INSERT INTO items SELECT item.* FROM generate_series(first, last) AS id, item(id);
END;

-- So many tags fit no page of the log.
CREATE FUNCTION many_tags() RETURNS integer[] LANGUAGE sql IMMUTABLE
RETURN ARRAY(SELECT generate_series(100000, 104000));

-- The index lacks "id", so a question that has it takes a bitmap index scan.
CREATE TABLE questions (name text, plan text, query text);
INSERT INTO questions VALUES
	('count', 'BitmapAggregate', 'SELECT count(*) FROM items'),
	('groups', 'BitmapAggregate',
		'SELECT brand, count(*), sum(price) FROM items WHERE kind <> 2 GROUP BY brand'),
	('tagged', 'BitmapAggregate',
		'SELECT kind, count(*), max(price) FROM items WHERE tags @> ''{3}'' GROUP BY kind'),
	('joined', 'BitmapAggregate',
		'SELECT label, count(*), sum(price) FROM items JOIN (VALUES (1, ''a''), (1, ''b''), (2, ''b''))
		 AS kinds (kind, label) USING (kind) GROUP BY label'),
	('page', 'BitmapPage', 'SELECT id, views, count(*) OVER () FROM items ORDER BY price DESC, id LIMIT 30'),
	('values', 'BitmapRows', 'SELECT kind, brand, price FROM items WHERE price < 200'),
	('rows', 'Bitmap Index Scan', 'SELECT count(*), sum(id) FROM items WHERE price >= 0'),
	('few rows', 'Bitmap Index Scan', 'SELECT id FROM items WHERE kind = 1 AND tags && ''{2,4}''');

-- Puts the other plans at a disadvantage, until the transaction ends.
CREATE FUNCTION favour(plan text) RETURNS bigint LANGUAGE plpgsql AS $$
DECLARE
	ours boolean = plan IN ('BitmapAggregate', 'BitmapPage', 'BitmapRows', 'Gather');
BEGIN
	PERFORM set_config(name, CASE plan WHEN 'Gather' THEN '0' END, true)
	FROM unnest('{parallel_setup_cost, parallel_tuple_cost, min_parallel_table_scan_size, seq_page_cost}'::text[])
		AS name;
	RETURN count(set_config(name, state::text, true))
	FROM (VALUES ('bitmap.enable_index_aggregate', ours), ('enable_seqscan', plan = 'Seq Scan'),
		('enable_bitmapscan', plan = 'Bitmap Index Scan'), ('enable_indexscan', false),
		('enable_hashagg', NOT ours), ('enable_sort', NOT ours), ('enable_hashjoin', NOT ours),
		('enable_mergejoin', NOT ours), ('enable_nestloop', NOT ours)) AS settings (name, state);
END $$;

-- The stable functions below all use the snapshot of the statement that calls them.
CREATE FUNCTION answer(query text, plan text) RETURNS text LANGUAGE plpgsql STABLE AS $$
DECLARE
	result text;
BEGIN
	PERFORM favour(plan);
	EXECUTE format('SELECT array_agg(t ORDER BY t) FROM (%s OFFSET 0) AS t', query) INTO result;
	RETURN result;
END $$;

CREATE FUNCTION plan_of(query text, plan text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	result text;
BEGIN
	PERFORM favour(plan);
	EXECUTE 'EXPLAIN (FORMAT json) ' || query INTO result;
	RETURN result;
END $$;

CREATE VIEW unexpected_plans AS
SELECT name FROM questions
WHERE strpos(plan_of(query, plan), plan) = 0 OR plan_of(query, 'Seq Scan') ~ 'Bitmap|Index';

-- Raises an error unless the index answers the questions whose names match as the table does.
CREATE FUNCTION compare(question text = '%') RETURNS text LANGUAGE plpgsql STABLE STRICT AS $$
DECLARE
	asked questions;
	got text;
	expected text;
BEGIN
	FOR asked IN SELECT * FROM questions WHERE name LIKE question LOOP
		got = answer(asked.query, asked.plan);
		expected = answer(asked.query, 'Seq Scan');
		IF got IS DISTINCT FROM expected THEN
			RAISE 'wrong answer to "%": % instead of %', asked.name, left(got, 200), left(expected, 200);
		END IF;
	END LOOP;
	RETURN CASE WHEN FOUND THEN 'same' END;
END $$;
