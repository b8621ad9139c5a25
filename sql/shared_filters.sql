-- Shared filters in one session. test/specs/shared_*.spec and test/t/shared_filters.pl have several.
\set SHOW_CONTEXT never
CREATE SCHEMA shared_filters;
SET search_path = shared_filters, public;

SELECT bf_create('b', 1000), cf_create('c', 1000, 0.001);
SELECT * FROM bf_stats('b') UNION ALL SELECT * FROM cf_stats('c');

-- A key is its text, whatever its type.
SELECT bf_insert('b', 42) AS new, bf_insert('b', '42') AS text, bf_insert('b', '\x3432'::bytea) AS bytes,
       bf_insert('b', 'A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11') AS new, bf_insert('b', NULL::text) AS "null";
SELECT bf_exists('b', 42::smallint) AS number, bf_exists('b', 43) AS other,
       bf_exists('b', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid) AS uuid;

-- Answers have the shape of the keys.
SELECT bf_insert_all('b', ARRAY[1, 42, NULL, 1, 2]), bf_insert_all('b', '{}'::text[]);
SELECT bf_exists_all('b', '[0:1][1:2]={{1,3},{NULL,2}}'::varchar[]);

-- A cuckoo filter counts copies.
SELECT cf_insert('c', 'k') AS first, cf_insert('c', 'k', wait => false) AS second, cf_delete('c', 'k') AS deleted;
SELECT cf_exists('c', 'k') AS one_left, cf_delete_all('c', ARRAY['k', 'k', NULL, 'other']);
SELECT cf_exists('c', 'k') AS none_left, keys FROM cf_stats('c');

-- What is rolled back leaves no trace.
BEGIN;
SELECT bf_insert('b', 'kept'), cf_insert('c', 'kept');
SAVEPOINT s;
SELECT bf_insert('b', 'undone'), cf_insert('c', 'undone'), cf_delete('c', 'kept');
ROLLBACK TO s;
COMMIT;
SELECT bf_insert_all('b', ARRAY['kept', 'undone']), cf_insert_all('c', ARRAY['kept', 'undone']);

-- One key at a time, past the point where the roots' lists are full.
SELECT count(*) FILTER (WHERE bf_insert('b', -n)) AS bloom, count(*) FILTER (WHERE cf_insert('c', -n)) AS cuckoo
FROM generate_series(1, 10000) AS n;
SELECT bool_and(bf_exists('b', -n)) AS bloom, bool_and(cf_exists('c', -n)) AS cuckoo FROM generate_series(1, 10000) AS n;

-- At the capacity and far past it no key is lost, the rate holds, and rows stay small.
CREATE FUNCTION ids(low integer, high integer) RETURNS integer[] RETURN ARRAY(SELECT generate_series(low, high));
CREATE FUNCTION share(answers boolean[]) RETURNS float8 RETURN (SELECT avg(a::integer) FROM unnest(answers) AS a);
SELECT bf_create('grown_b', 100000), cf_create('grown_c', 100000);
CREATE VIEW grown AS
SELECT kind, round(keys / 1e5) * 1e5 AS keys, shards, rate <= fpp AS keeps_rate,
       abs(rate - current_fpp) < 0.05 * current_fpp + 3 * sqrt(current_fpp / 1e5) AS knows_rate
FROM (SELECT 'bloom' AS kind, *, share(bf_exists_all('grown_b', ids(-100000, -1))) AS rate FROM bf_stats('grown_b')
      UNION ALL
      SELECT 'cuckoo', *, share(cf_exists_all('grown_c', ids(-100000, -1))) FROM cf_stats('grown_c')) AS kinds;
SELECT share(bf_insert_all('grown_b', ids(1, 100000))) > 0.99 AS bloom,
       share(cf_insert_all('grown_c', ids(1, 100000))) > 0.99 AS cuckoo;
TABLE grown;
SELECT share(bf_insert_all('grown_b', ids(100001, 400000))) > 0.99 AS bloom,
       share(cf_insert_all('grown_c', ids(100001, 400000))) > 0.99 AS cuckoo;
TABLE grown;
SELECT true = ALL (bf_exists_all('grown_b', ids(1, 400000))) AS bloom,
       true = ALL (cf_delete_all('grown_c', ids(1, 200000))) AS deleted;
SELECT true = ALL (cf_exists_all('grown_c', ids(200001, 400000))) AS others_stay,
       share(cf_exists_all('grown_c', ids(1, 200000))) < 0.02 AS gone, keys FROM cf_stats('grown_c');
SELECT max(pg_column_size(filter)) < 6000 AS small, bool_and((cf_info(filter::text::cuckoo)).layers = 1) AS valid FROM grown_c;
SELECT max(pg_column_size(filter)) < 4000 AS small, bool_and((bf_info(filter::text::bloom)).layers = 1) AS valid FROM grown_b;

-- With many copies of every key, a top shard keeps its size, and a lower one outgrows its page.
SELECT cf_create('repeats', 1);
CREATE TABLE one_root AS SELECT n FROM generate_series(1, 60000) AS n WHERE bitmap_shard(n, 64) = 0;
SELECT count(cf_insert_all('repeats', ARRAY(SELECT n FROM one_root, generate_series(1, 300))));
SELECT shard, pg_column_size(filter) > 8192 AS toasted FROM repeats WHERE filter IS NOT NULL ORDER BY shard;
SELECT cf_delete('repeats', min(n)), count(*) * 300 = (cf_stats('repeats')).keys AS counted FROM one_root;

-- A filter for a billion keys takes room as it fills.
SELECT bf_create('huge', 1e9);
SELECT pg_total_relation_size('huge') < 50000 AS empty, true = ALL (bf_insert_all('huge', ids(1, 10000))) AS new;
SELECT pg_total_relation_size('huge') < 4000000 AS small, keys, bytes FROM bf_stats('huge');

-- At a fiftieth of its capacity, a filter has less than a third of its size.
SELECT bf_create('filling', 1e6);
SELECT count(bf_insert_all('filling', ids(1, 20000)));
SELECT shards, bytes AS early FROM bf_stats('filling') \gset
SELECT count(bf_insert_all('filling', ids(20001, 250000)));
SELECT :shards AS filters_early, shards AS filters, :early < bytes / 3 AS grew FROM bf_stats('filling');

-- Names are read as regclass reads them.
SELECT bf_create('Folded', 10), cf_create('shared_filters."odd""; DROP TABLE b; --"', 10), bf_create('pg_temp.brief', 10);
SELECT bf_insert('FOLDED', 1), cf_insert('"odd""; DROP TABLE b; --"', 1), bf_insert('brief', 1);
SELECT bf_create('x (a int); DROP TABLE b', 10);
SELECT bf_create('nowhere.f', 10);
SELECT bf_create('b', 10);

-- Bad parameters
SELECT bf_create('f', 0);
SELECT bf_create('f', 'NaN');
SELECT bf_create('f', 0.01, 1000);
SELECT cf_create('f', 1000, 0.1);
SELECT bf_create('f', 2e12);
SELECT bf_insert_all('b', ARRAY[1.5]);

-- The extremes of the good ones
SELECT bf_create('finest_b', 1e12, 1e-12), cf_create('finest_c', 1e12, 1e-9), bf_create('coarsest', 1, 0.5);
SELECT bf_insert('finest_b', 1), cf_insert('finest_c', 1), bf_insert('coarsest', 1);

-- Tables that are not the filter asked for
CREATE TABLE plain (shard bigint PRIMARY KEY, filter bloom);
SELECT bf_exists('plain', 1);
SELECT cf_insert('b_pkey', 1);
SELECT bf_exists(0, 1);
SELECT bf_insert('c', 1);
SELECT cf_stats('b');

-- A filter that has been tampered with gives an error, not an answer.
CREATE PROCEDURE tampered(change text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE change;
    PERFORM bf_insert_all('b', ids(1, 1000));
EXCEPTION WHEN OTHERS THEN
    RAISE NOTICE '%', SQLERRM;
END $$;
CALL tampered('TRUNCATE b');
CALL tampered('UPDATE b SET roots = 0');
CALL tampered('UPDATE b SET fpp = NULL');
CALL tampered('UPDATE b SET filter = bf_new(10) WHERE shard >= 64');
CALL tampered($$UPDATE b SET keys = '\x00' WHERE shard = 5$$);
CALL tampered($$UPDATE b SET keys = decode(repeat('01', 8000), 'hex') WHERE shard = 5$$);
CALL tampered($$UPDATE b SET keys = decode(repeat('01', 8000), 'hex') WHERE shard >= 64$$);
CALL tampered($$UPDATE b SET versions = '\x00' WHERE shard = 5$$);
CALL tampered($$INSERT INTO b (shard, part, removals) VALUES (5, 1, int8send(1))$$);
CALL tampered('ALTER TABLE b ADD note text');
CALL tampered('ALTER TABLE b DROP CONSTRAINT b_pkey');
CALL tampered('CREATE INDEX extra ON b (overflows)');
CALL tampered('CREATE TRIGGER t BEFORE UPDATE ON b FOR EACH ROW EXECUTE FUNCTION suppress_redundant_updates_trigger()');

-- Upkeep is harmless, and a filter can be emptied.
VACUUM FULL b;
REINDEX TABLE CONCURRENTLY b;
SELECT bf_exists('b', 42);
DELETE FROM b WHERE shard >= 0;
SELECT keys, bf_exists('b', 42) FROM bf_stats('b');
SELECT bf_insert('b', 42);

-- Rights
BEGIN READ ONLY;
SELECT bf_exists('b', 42);
SELECT bf_insert('b', 42);
ROLLBACK;
CREATE ROLE regress_shared_user;
GRANT USAGE ON SCHEMA shared_filters TO regress_shared_user;
GRANT SELECT ON b TO regress_shared_user;
GRANT SELECT, INSERT, UPDATE ON grown_c, grown_b TO regress_shared_user;
ALTER TABLE grown_b ENABLE ROW LEVEL SECURITY;
SET ROLE regress_shared_user;
SELECT bf_exists('b', 42), cf_insert('grown_c', 'mine'), cf_delete('grown_c', 'mine');
SELECT bf_insert('b', 1);
SELECT cf_exists('c', 1);
SELECT cf_stats('c');
SELECT bf_exists('grown_b', 1);
\set VERBOSITY sqlstate
SELECT bf_create('mine', 10);
RESET ROLE;

SET client_min_messages = warning;
DROP SCHEMA shared_filters CASCADE;
DROP ROLE regress_shared_user;
