-- A cursor gives all its rows, though the table that a value came from is emptied under it.
\pset format unaligned
\pset tuples_only on
CREATE TABLE lasting AS
SELECT bitmap_agg(n * 7) AS b, bsi_agg(n * 7, n % 1000) AS s FROM generate_series(1, 300000) AS n;
CREATE FUNCTION pg_temp.stored_set() RETURNS bitmap LANGUAGE plpgsql AS $$
BEGIN RETURN (SELECT b FROM lasting); END $$;
CREATE FUNCTION pg_temp.stored_bsi() RETURNS bsi LANGUAGE plpgsql AS $$
BEGIN RETURN (SELECT s FROM lasting); END $$;

-- Whether the rows, with the statement run after the first, are those of an undisturbed run.
CREATE FUNCTION pg_temp.survives(query text, statement text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
	rows refcursor;
	expected numeric;
	hash bigint;
	total numeric;
BEGIN
	query := format('SELECT hashtext(q::text) AS hash FROM (%s) AS q', query);
	EXECUTE format('SELECT sum(hash) FROM (%s) AS hashes', query) INTO expected;
	OPEN rows NO SCROLL FOR EXECUTE query;
	FETCH rows INTO total;
	EXECUTE statement;
	LOOP
		FETCH rows INTO hash;
		EXIT WHEN NOT FOUND;
		total := total + hash;
	END LOOP;
	RAISE 'same rows: %', total = expected;
EXCEPTION WHEN raise_exception OR object_in_use THEN
	RETURN SQLERRM;
END $$;

SELECT pg_temp.survives('SELECT unnest(pg_temp.stored_set())', 'TRUNCATE lasting');
SELECT pg_temp.survives('SELECT bitmap_chunks(pg_temp.stored_set(), 16)', 'DROP TABLE lasting');
SELECT pg_temp.survives('SELECT unnest(pg_temp.stored_bsi())', 'TRUNCATE lasting');

-- A plain test reads its subquery's value again for each row, and then fails as it does for an array.
ALTER TABLE lasting ADD a integer[];
UPDATE lasting SET a = b::integer[];
CREATE FUNCTION pg_temp.stored_array() RETURNS integer[] LANGUAGE plpgsql AS $$
BEGIN RETURN (SELECT a FROM lasting); END $$;
CREATE FUNCTION pg_temp.failure(test text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
	RETURN pg_temp.survives(format('SELECT i * 200000 %s FROM generate_series(1, 9) AS i', test), 'TRUNCATE lasting');
EXCEPTION WHEN data_corrupted THEN
	RETURN regexp_replace(SQLERRM, '\d+', 'N', 'g');
END $$;
SELECT pg_temp.failure('<@ (SELECT pg_temp.stored_set())');
SELECT pg_temp.failure('= ANY ((SELECT pg_temp.stored_array())::integer[])');

-- A table that the query itself reads is protected by PostgreSQL, and so is still read in slices.
SELECT pg_temp.survives('SELECT unnest(b) FROM lasting', 'TRUNCATE lasting');
CREATE FUNCTION pg_temp.pages(query text) RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
	plan json;
BEGIN
	EXECUTE query;
	EXECUTE 'EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) ' || query INTO plan;
	RETURN plan -> 0 -> 'Plan' ->> 'Shared Hit Blocks';
END $$;
SELECT pg_temp.pages('SELECT unnest(b) FROM lasting LIMIT 1') * 2
	< pg_temp.pages('SELECT unnest(pg_temp.stored_set()) LIMIT 1');
DROP TABLE lasting;
