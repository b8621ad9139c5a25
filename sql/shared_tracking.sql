-- bf_track and cf_track in one session. A cuckoo filter counts its keys exactly, so it shows a
-- change that was passed on twice as well as one that was missed.
\set SHOW_CONTEXT never
CREATE SCHEMA shared_tracking;
SET search_path = shared_tracking, public;

CREATE FUNCTION agrees(source regclass, col name DEFAULT 'k', OUT rows bigint, OUT copies bigint, OUT missed bigint)
LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE format('SELECT count(%1$I), (cf_stats(''c'')).keys,
                           count(*) FILTER (WHERE NOT (bf_exists(''b'', %1$I) AND cf_exists(''c'', %1$I)))
                    FROM %2$s', col, source) INTO rows, copies, missed;
END $$;
CREATE VIEW triggers AS
SELECT tgrelid::regclass::text COLLATE "C" AS source, string_agg(tgname, ' ' ORDER BY tgname) AS names
FROM pg_trigger WHERE tgfoid = 'bitmap_track'::regproc GROUP BY 1 ORDER BY 1;

SELECT bf_create('b', 1000, 1e-6), cf_create('c', 1000, 1e-6);
CREATE TABLE t (id integer PRIMARY KEY, k text, note text);
INSERT INTO t SELECT n, nullif(n % 70000, 7) FROM generate_series(1, 80000) AS n;
SELECT bf_track('b', 't', 'k'), cf_track('c', 't', 'k');
TABLE triggers;
SELECT agrees('t');

-- A value in two rows outlives the deletion of one.
DELETE FROM t WHERE id BETWEEN 11 AND 79000;
DELETE FROM t WHERE id = 1;
INSERT INTO t VALUES (-1, '2');
DELETE FROM t WHERE id = 2;
SELECT agrees('t'), cf_exists_all('c', ARRAY[1, 2, 11]);

COPY t (id, k) FROM stdin;
-2	copied
-3	\N
\.
UPDATE t SET k = 'was ' || k WHERE id BETWEEN 3 AND 6;
UPDATE t SET k = CASE id WHEN 7 THEN 'was null' END WHERE id IN (7, 8);
UPDATE t SET note = 'the key stays';
INSERT INTO t VALUES (9, 'upserted'), (-4, 'inserted') ON CONFLICT (id) DO UPDATE SET k = excluded.k;
WITH gone AS (DELETE FROM t WHERE id = 10 RETURNING k) INSERT INTO t SELECT -5, k || '!' FROM gone;
SELECT agrees('t'), cf_exists_all('c', ARRAY[3, 8, 9, 10]);

-- MERGE came with PostgreSQL 15.
DO $$
BEGIN
    IF current_setting('server_version_num')::integer >= 150000 THEN
        EXECUTE 'MERGE INTO t USING (VALUES (3), (4), (-6)) AS s (id) ON t.id = s.id
                 WHEN MATCHED AND t.id = 3 THEN DELETE WHEN MATCHED THEN UPDATE SET k = ''merged''
                 WHEN NOT MATCHED THEN INSERT VALUES (s.id, ''also merged'')';
    END IF;
END $$;
SELECT agrees('t');

-- More keys than maintenance_work_mem holds
SET maintenance_work_mem = '1MB';
INSERT INTO t SELECT n, n FROM generate_series(100001, 130000) AS n;
DELETE FROM t WHERE id > 100010;
RESET maintenance_work_mem;
SELECT agrees('t');

-- Rollbacks, also of a statement that fails halfway
BEGIN;
INSERT INTO t VALUES (-10, 'kept');
SAVEPOINT s;
INSERT INTO t VALUES (-11, 'undone');
DELETE FROM t WHERE id = -10;
INSERT INTO t VALUES (-12, 'failed'), (-12, 'failed');
ROLLBACK TO s;
INSERT INTO t VALUES (-13, 'later');
SELECT bf_exists_all('b', ARRAY['kept', 'undone', 'failed', 'later']);
COMMIT;
SELECT agrees('t');

-- Other triggers change the key, delete a row before its own trigger has fired, write rows in
-- subtransactions that end either way, and find at once what they wrote.
CREATE FUNCTION meddle() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_WHEN = 'BEFORE' THEN
        NEW.k := NEW.note;
        RETURN NEW;
    END IF;
    BEGIN
        DELETE FROM t WHERE id = NEW.id AND NEW.id % 2 = 0;
        INSERT INTO t VALUES (NEW.id - 100, 'inner' || NEW.id);
        ASSERT bf_exists('b', 'inner' || NEW.id);
        PERFORM 1 / (NEW.id % 3);
    EXCEPTION WHEN division_by_zero THEN
    END;
    RETURN NULL;
END $$;
CREATE TRIGGER a_change BEFORE UPDATE ON t FOR EACH ROW EXECUTE FUNCTION meddle();
CREATE TRIGGER a_meddle AFTER INSERT ON t FOR EACH ROW WHEN (NEW.note = 'meddle') EXECUTE FUNCTION meddle();
UPDATE t SET note = 'from a trigger' WHERE id = 5;
INSERT INTO t SELECT n, n, 'meddle' FROM generate_series(-26, -21) AS n;
SELECT agrees('t'), cf_exists_all('c', ARRAY['-22', '-24', 'inner-22', 'inner-24']);
DROP TRIGGER a_change ON t;
DROP TRIGGER a_meddle ON t;

-- The actions of a foreign key
CREATE TABLE owners (id integer PRIMARY KEY);
INSERT INTO owners SELECT id FROM t;
ALTER TABLE t ADD FOREIGN KEY (id) REFERENCES owners ON DELETE CASCADE;
DELETE FROM owners WHERE id > 79500;
DROP TABLE owners CASCADE;
SELECT agrees('t');

-- Renames are followed. Whatever would leave a gap is refused.
ALTER TABLE t RENAME k TO "odd"" ; name";
ALTER TABLE t RENAME note TO k;
ALTER TABLE b RENAME TO renamed;
INSERT INTO t VALUES (-30, 'after renames', 'not a key');
ALTER TABLE renamed RENAME TO b;
SELECT agrees('t', 'odd" ; name'), bf_exists('b', 'not a key');
\set VERBOSITY terse
DROP TABLE b;
ALTER TABLE t DROP "odd"" ; name";
ALTER TABLE t ALTER "odd"" ; name" TYPE varchar USING 'other';
\set VERBOSITY default
BEGIN;
ALTER TABLE t DISABLE TRIGGER b_k_end;
INSERT INTO t VALUES (-31, 'held');
DELETE FROM t WHERE id = -30;
COMMIT;

-- TRUNCATE takes only the table's own keys.
SELECT cf_insert('c', 'by hand');
TRUNCATE t;
SELECT agrees('t'), cf_delete('c', 'by hand');

SELECT bf_track('b', 't', 'odd" ; name');
SELECT bf_untrack('b', 't', 'odd" ; name'), cf_untrack('c', 't', 'odd" ; name');
SELECT bf_untrack('b', 't', 'odd" ; name');
INSERT INTO t VALUES (1, 'untracked');
SELECT bf_exists('b', 'untracked'), (SELECT count(*) FROM triggers) AS tables_with_triggers;

-- Partitions: present, made later, and attached with rows and with columns in another order
CREATE TABLE p (id integer, k bigint) PARTITION BY RANGE (id);
CREATE TABLE p0 PARTITION OF p FOR VALUES FROM (0) TO (100);
INSERT INTO p SELECT n, -n FROM generate_series(0, 9) AS n;
SELECT bf_track('b', 'p', 'k'), cf_track('c', 'p', 'k');
CREATE TABLE p1 PARTITION OF p FOR VALUES FROM (100) TO (200);
CREATE TABLE IF NOT EXISTS p0 PARTITION OF p FOR VALUES FROM (0) TO (100);
CREATE TABLE p2 (k bigint, id integer) PARTITION BY RANGE (id);
CREATE TABLE p2a PARTITION OF p2 FOR VALUES FROM (200) TO (300);
INSERT INTO p2 SELECT -n, n FROM generate_series(200, 209) AS n;
ALTER TABLE p ATTACH PARTITION p2 FOR VALUES FROM (200) TO (300);
INSERT INTO p1 SELECT n, -n FROM generate_series(100, 109) AS n;
INSERT INTO p VALUES (250, -250);
UPDATE p SET id = id + 220, k = k - 1000 WHERE id < 3;
SELECT agrees('p');
TRUNCATE p1;
SELECT agrees('p');

-- A command that IF EXISTS or IF NOT EXISTS skips adds no keys, and locks nothing.
BEGIN;
ALTER TABLE IF EXISTS missing ATTACH PARTITION p0 FOR VALUES FROM (0) TO (100);
CREATE TABLE IF NOT EXISTS p0 PARTITION OF p FOR VALUES FROM (0) TO (100);
SELECT count(*) AS locks FROM pg_locks WHERE relation = 'p0'::regclass AND pid = pg_backend_pid();
COMMIT;
SELECT agrees('p');

-- A partition that CREATE SCHEMA lists is not taken for one that is being restored.
CREATE SCHEMA shared_tracking_more CREATE TABLE p3 PARTITION OF p FOR VALUES FROM (300) TO (400);
SET check_function_bodies = off;
INSERT INTO p VALUES (300, -300);
RESET check_function_bodies;
SELECT agrees('p');
TRUNCATE shared_tracking_more.p3;
ALTER TABLE p DETACH PARTITION shared_tracking_more.p3 CONCURRENTLY;
SELECT agrees('p'), (SELECT count(*) FROM triggers WHERE source LIKE '%p3') AS triggers_left;
DROP SCHEMA shared_tracking_more CASCADE;

-- From PostgreSQL 17, a parent can recompute the tracked column of a partition.
DO $$
BEGIN
    IF current_setting('server_version_num')::integer >= 170000 THEN
        CREATE TABLE g (id integer, k integer GENERATED ALWAYS AS (id) STORED) PARTITION BY LIST (id);
        CREATE TABLE g0 PARTITION OF g DEFAULT;
        PERFORM bf_track('b', 'g0', 'k');
        EXECUTE 'ALTER TABLE g ALTER k SET EXPRESSION AS (-id)';
        RAISE 'the new expression was accepted';
    END IF;
EXCEPTION WHEN feature_not_supported THEN
END $$;

-- A detached table leaves its keys behind, and takes no trigger along.
ALTER TABLE p DETACH PARTITION p0;
TRUNCATE p0;
TABLE triggers;
TRUNCATE p;
SELECT agrees('p');
SELECT bf_untrack('b', 'p1', 'k');
SELECT bf_untrack('b', 'p', 'k');
SET client_min_messages = warning;
ALTER TABLE p DROP k CASCADE;
SELECT count(*) AS tables_with_triggers FROM triggers;

-- No key is removed twice, or before it is added: either could take the copy that "other" gave.
SELECT cf_create('twice', 1000);
CREATE TABLE other (k integer);
CREATE TABLE parent (k integer) PARTITION BY LIST (k);
CREATE TABLE leaf PARTITION OF parent DEFAULT;
INSERT INTO other VALUES (1), (2);
SELECT cf_track('twice', 'other', 'k'), cf_track('twice', 'leaf', 'k');
CREATE VIEW twice_has AS SELECT cf_exists_all('twice', ARRAY[1, 2, 3]), keys FROM cf_stats('twice');
CREATE FUNCTION empty_leaf() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM leaf;
    ASSERT cf_exists('twice', 1) AND cf_exists('twice', 2);
    RETURN NULL;
END $$;

-- A trigger deletes the rows of a TRUNCATE, before or after ours has fired.
CREATE TRIGGER z_empty BEFORE TRUNCATE ON leaf EXECUTE FUNCTION empty_leaf();
INSERT INTO leaf VALUES (1), (3);
BEGIN;
TRUNCATE leaf;
INSERT INTO leaf VALUES (3);
DELETE FROM leaf;
COMMIT;
TABLE twice_has;
ALTER TRIGGER z_empty ON leaf RENAME TO a_empty;
INSERT INTO leaf VALUES (1), (3);
TRUNCATE leaf;
TABLE twice_has;
DROP TRIGGER a_empty ON leaf;

-- Every BEFORE TRUNCATE trigger finds the keys of the rows that it sees.
CREATE FUNCTION probe_leaf() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    ASSERT (SELECT true = ALL (cf_exists_all('twice', array_agg(k))) FROM leaf);
    RETURN NULL;
END $$;
CREATE TRIGGER z_probe BEFORE TRUNCATE ON leaf EXECUTE FUNCTION probe_leaf();
INSERT INTO leaf SELECT generate_series(1, 70000);
TRUNCATE leaf;
SELECT cf_exists_all('twice', ARRAY[1, 2]), keys FROM cf_stats('twice');
DROP TRIGGER z_probe ON leaf;

-- A statement on the parent fires none of the leaf's triggers but the rows', and these come late.
CREATE TRIGGER a_empty AFTER INSERT ON leaf FOR EACH ROW EXECUTE FUNCTION empty_leaf();
INSERT INTO parent VALUES (1), (2), (3);
TABLE twice_has;
DROP TRIGGER a_empty ON leaf;

-- Such removals wait for the commit, unless a rollback or the end of the tracking comes first.
BEGIN;
INSERT INTO parent VALUES (3);
SAVEPOINT s;
DELETE FROM parent;
ROLLBACK TO s;
COMMIT;
TABLE twice_has;
BEGIN;
INSERT INTO parent VALUES (1);
DELETE FROM parent;
SELECT cf_untrack('twice', 'leaf', 'k'), cf_untrack('twice', 'other', 'k');
DELETE FROM twice WHERE shard >= 0;
SELECT cf_track('twice', 'leaf', 'k'), cf_track('twice', 'other', 'k');
COMMIT;
TABLE twice_has;

-- Within a statement on another tracked table, the leaf's key is added at once.
CREATE FUNCTION fill_and_truncate() RETURNS integer LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO parent VALUES (4);
    ASSERT cf_exists('twice', 4);
    TRUNCATE leaf;
    RETURN NULL;
END $$;
INSERT INTO other VALUES (fill_and_truncate());
TABLE twice_has;
BEGIN;
INSERT INTO parent VALUES (1);
DELETE FROM parent;
DROP TABLE twice, other, parent CASCADE;
COMMIT;

-- Every type of key, a generated column, and names too long to join
CREATE DOMAIN code AS char(8);
CREATE TABLE types (s smallint, u uuid, y bytea, d code, x numeric, g text GENERATED ALWAYS AS (x::text) STORED,
                    a_name_so_long_that_it_fills_the_name_of_a_trigger_by_itself_1 integer,
                    a_name_so_long_that_it_fills_the_name_of_a_trigger_by_itself_2 integer);
SELECT count(bf_track('b', 'types', attname)) FROM pg_attribute WHERE attrelid = 'types'::regclass AND attnum > 0 AND attname <> 'x';
INSERT INTO types VALUES (-777, 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', 'bytes', 'pad', 1.5, DEFAULT, -778, -779);
SELECT bf_exists_all('b', ARRAY['-777', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', 'bytes', 'pad', '1.5', '-778', '-779']);

-- What cannot be tracked
SELECT bf_track('b', 'types', 'x');
SELECT bf_track('b', 'types', 'ctid');
SELECT bf_track('b', 'triggers', 'names');
SELECT bf_track('b', 'b', 'shard');
SELECT cf_track('b', 't', 'id');
SELECT bf_track(bf_create('pg_temp.brief', 10), 't', 'id');
CREATE TABLE heir () INHERITS (types);
CREATE TEMPORARY TABLE types () INHERITS (types);
CREATE TABLE heir () INHERITS (p0);
SELECT bf_track('b', 'p0', 'k');
CREATE TRIGGER by_hand AFTER INSERT ON heir FOR EACH ROW EXECUTE FUNCTION bitmap_track();
INSERT INTO heir VALUES (1, 1);
DROP TABLE heir;

-- Rights
CREATE ROLE regress_shared_tracker;
GRANT USAGE ON SCHEMA shared_tracking TO regress_shared_tracker;
GRANT INSERT ON types TO regress_shared_tracker;
GRANT SELECT, INSERT, UPDATE ON c TO regress_shared_tracker;
GRANT TRIGGER ON p0 TO regress_shared_tracker;
GRANT TRIGGER, SELECT ON t TO regress_shared_tracker;
ALTER TABLE t ENABLE ROW LEVEL SECURITY;
SET ROLE regress_shared_tracker;
INSERT INTO types VALUES (1);
SELECT cf_track('c', 'types', 's');
SELECT cf_track('c', 'p0', 'k');
SELECT cf_track('c', 't', 'id');
RESET ROLE;

-- With CASCADE, the triggers go with the filter.
DROP TABLE b CASCADE;
SELECT count(*) AS tables_with_triggers FROM triggers;

DROP SCHEMA shared_tracking CASCADE;
DROP ROLE regress_shared_tracker;
