-- Where "column = key" finds a row, a probe of the filter that tracks the column is never false.
-- test/specs/shared_snapshot.spec and test/t/shared_copies.pl have the cases of several sessions.
\set SHOW_CONTEXT never
CREATE SCHEMA shared_never_false;
SET search_path = shared_never_false, public;
SELECT bf_create('b', 1000, 1e-9), cf_create('c', 1000, 1e-9);

-- An untyped key is read as "=" reads it. One that "=" rejects is merely absent.
CREATE FUNCTION spelled(type text, value text, VARIADIC keys text[],
                        OUT present bigint, OUT absent bigint, OUT wrong text[]) LANGUAGE plpgsql AS $$
DECLARE
    key text;
    has boolean;
BEGIN
    EXECUTE format('CREATE TABLE spelling (k %s); INSERT INTO spelling VALUES (%L)', type, value);
    PERFORM bf_track(bf_create('sb', 10, 1e-9), 'spelling', 'k'), cf_track(cf_create('sc', 10, 1e-9), 'spelling', 'k');
    present := 0;
    absent := 0;
    FOREACH key IN ARRAY keys LOOP
        BEGIN
            EXECUTE format('SELECT EXISTS (SELECT FROM spelling WHERE k = %L)', key) INTO has;
        EXCEPTION WHEN data_exception THEN
            has := false;
        END;
        present := present + has::integer;
        absent := absent + (NOT has)::integer;
        IF has <> ANY (ARRAY[bf_exists('sb', key), cf_exists('sc', key)] || bf_exists_all('sb', ARRAY[NULL, key])) THEN
            wrong := wrong || key;
        END IF;
    END LOOP;
    DROP TABLE spelling, sb, sc;
END $$;
CREATE DOMAIN code AS char(5);
SELECT * FROM spelled('char(5)', 'ab', 'ab', 'ab   ', 'ab        ', ' ab', 'abc ', '', ' ');
SELECT * FROM spelled('code', '', '', '  ', 'a ');
SELECT * FROM spelled('text', 'ab', 'ab', 'ab ', 'AB');
SELECT * FROM spelled('name', repeat('n', 63), repeat('n', 63), repeat('n', 70), repeat('n', 62));
SELECT * FROM spelled('bytea', '\x015c', '\x015c', '\x 01 5C ', '\001\\', '\001\134', '\x01', '\x015', '\x0 15c',
                      '\xzz', '\', '\0', '\401', '\x', '');
SELECT * FROM spelled('uuid', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', 'a0eebc999c0b4ef8bb6d6bb9bd380a11',
                      '{A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11}', 'a0ee-bc99-9c0b-4ef8-bb6d-6bb9-bd38-0a11',
                      'a0ee-bc99-9c0b-4ef8-bb6d6bb9bd380a11', 'a0eebc999c0b4ef8bb6d6bb9bd380a12', 'a0eebc99', '',
                      'a0eebc999c0b4ef8bb6d6bb9bd380a110');
SELECT * FROM spelled('smallint', '42', '42', '042', ' +42 ', E'\t42\n', '-42', '42x', '4 2', '', '-');
SELECT * FROM spelled('integer', '0', '-0', '000', '+0', '+', '0x', ' ');
SELECT * FROM spelled('bigint', '-9223372036854775808', '-09223372036854775808', '99999999999999999999999');

-- With a char(n) key, "=" ignores the trailing spaces of a varchar. Each row still has one copy.
CREATE DOMAIN label AS varchar(9);
CREATE TABLE padded (k varchar, d label) PARTITION BY LIST (k);
CREATE TABLE padded0 PARTITION OF padded DEFAULT;
INSERT INTO padded VALUES ('a  ', 'b '), ('a', 'c ');
SELECT cf_create('p', 100, 1e-9);
SELECT cf_track('p', 'padded', 'k'), cf_track('p', 'padded', 'd');
CREATE FUNCTION finds(key char(5)) RETURNS boolean LANGUAGE plpgsql AS $$BEGIN RETURN (SELECT cf_exists('p', key)); END$$;
INSERT INTO padded VALUES ('e ', 'f ') RETURNING finds('e'), finds('f');
UPDATE padded SET d = 'g ' WHERE k = 'a';
DELETE FROM padded WHERE k = 'a';
SELECT key, EXISTS (SELECT FROM padded WHERE key IN (k, d)), cf_exists('p', key), cf_exists_all('p', ARRAY[key])
FROM unnest('{a,b,c,e,f,g}'::char(5)[]) AS key;
SELECT cf_exists('p', 'a  ') AS as_stored, keys FROM cf_stats('p');

-- cf_delete takes only copies that no row needs, whichever column or table has the row.
CREATE TABLE second AS SELECT 'a' AS k;
SELECT cf_track('p', 'second', 'k'), cf_insert_all('p', ARRAY['a', 'own']);
SELECT cf_delete_all('p', ARRAY['a', 'own', 'absent']);
SELECT cf_delete('p', 'a', wait => false);
SELECT cf_delete_all('p', ARRAY['absent', 'f']);
CREATE FUNCTION delete_again() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN PERFORM cf_delete('p', 'a'); RETURN NULL; END$$;
CREATE TRIGGER z AFTER DELETE ON second FOR EACH ROW EXECUTE FUNCTION delete_again();
DELETE FROM second;
DROP TRIGGER z ON second;
WITH gone AS (DELETE FROM second RETURNING k) SELECT cf_delete('p', k) FROM gone;
SELECT keys FROM cf_stats('p');

-- Nor does a row whose key was never added take that of another.
BEGIN;
DROP TRIGGER p_k_update ON second;
UPDATE second SET k = 'e';
DELETE FROM second;
DROP TABLE second;
COMMIT;
SELECT cf_exists('p', 'e');

-- Other processes hear of a trigger's end only after the commit, so that adds the keys of new rows.
CREATE PROCEDURE write_after(change text) LANGUAGE plpgsql AS $$
BEGIN
    CREATE TABLE source (k integer) PARTITION BY LIST (k);
    CREATE TABLE source0 PARTITION OF source DEFAULT;
    INSERT INTO source VALUES (1);
    PERFORM cf_track(cf_create('g', 100, 1e-9), 'source', 'k');
    COMMIT;
    EXECUTE change;
    INSERT INTO source VALUES (2);
    COMMIT;
    DROP TABLE source;
    RAISE NOTICE '% in % keys', cf_exists_all('g', ARRAY[1, 2, 3]), (cf_stats('g')).keys;
    DROP TABLE g;
END $$;
CALL write_after('ALTER TABLE source0 DISABLE TRIGGER USER');
CALL write_after('ALTER TABLE source0 ENABLE REPLICA TRIGGER g_k_insert');
CALL write_after('DROP TRIGGER g_k_insert ON source');
CALL write_after('CREATE OR REPLACE TRIGGER g_k_insert AFTER UPDATE ON source FOR EACH ROW WHEN (false) EXECUTE FUNCTION delete_again()');
CALL write_after('ALTER TABLE source0 DISABLE TRIGGER USER; ALTER TABLE source0 ENABLE TRIGGER USER');
DROP TABLE padded, p;

-- PostgreSQL 16 has more spellings of an integer. A filter that tracks nothing reads none of them.
CREATE TABLE numbers AS SELECT 42 AS k;
SELECT bf_insert('b', 42);
SELECT bf_exists('b', '042') AS untracked;
SELECT bf_track('b', 'numbers', 'k');
SELECT bf_exists_all('b', ARRAY['042', '0x2A', '0o52', '0B101010', '4_2', '0x2B']);
DROP TABLE numbers;
SELECT bf_exists('b', '042') AS untracked;

-- Triggers, functions and cursors see a row before our trigger has fired. They get exact answers.
CREATE TABLE t (k integer, part integer DEFAULT 0) PARTITION BY LIST (part);
CREATE TABLE t0 PARTITION OF t DEFAULT;
CREATE VIEW state AS
SELECT count(k) AS rows, count(*) FILTER (WHERE NOT (bf_exists('b', k) AND cf_exists('c', k))) AS missed,
       bf_exists('b', -1) OR cf_exists('c', -1) AS says_true
FROM t;
CREATE FUNCTION show_state() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE NOTICE '% % %: %', TG_WHEN, TG_OP, TG_LEVEL, (SELECT state FROM state);
    RETURN NEW;
END $$;
CREATE FUNCTION missed() RETURNS bigint LANGUAGE plpgsql AS 'BEGIN RETURN (SELECT missed FROM state); END';
CREATE TRIGGER a_before BEFORE INSERT ON t0 FOR EACH ROW EXECUTE FUNCTION show_state();
CREATE TRIGGER a_after AFTER INSERT OR UPDATE ON t0 FOR EACH ROW EXECUTE FUNCTION show_state();
CREATE TRIGGER a_end AFTER INSERT ON t EXECUTE FUNCTION show_state();

-- A statement on the parent fires no statement trigger of the partition that "c" tracks.
SELECT bf_track('b', 't', 'k'), cf_track('c', 't0', 'k');
INSERT INTO t VALUES (1), (2) RETURNING missed();
UPDATE t SET k = k + 10;
COPY t (k) FROM stdin;
3
4
\.
DROP TRIGGER a_before ON t0;
DROP TRIGGER a_after ON t0;

-- Past maintenance_work_mem, such a probe cannot know. The next statement's can.
SET maintenance_work_mem = '1MB';
INSERT INTO t SELECT 5 FROM generate_series(1, 33000);
RESET maintenance_work_mem;
DROP TRIGGER a_end ON t;
DELETE FROM t WHERE k = 5;
TABLE state;

-- A statement does not see its own rows, so it can use the filter to skip known keys.
INSERT INTO t SELECT n FROM unnest(ARRAY[3, 6, 6]) AS n WHERE NOT bf_exists('b', n) RETURNING k;

CREATE FUNCTION open_cursor() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    kept refcursor := 'kept';
BEGIN
    OPEN kept FOR TABLE state;
    RETURN NULL;
END $$;
BEGIN;
CREATE TRIGGER a_cursor AFTER INSERT ON t EXECUTE FUNCTION open_cursor();
INSERT INTO t VALUES (7);
FETCH kept;
TABLE state;
ROLLBACK;

-- A snapshot of this transaction that is older than the tracking
BEGIN;
CREATE TABLE late AS SELECT 8 AS k;
DECLARE early CURSOR FOR SELECT bf_exists('b', 8);
SELECT bf_track('b', 'late', 'k');
FETCH early;
TABLE state;
ROLLBACK;

-- The triggers fire for a replica too, in old and new partitions.
SELECT cf_untrack('c', 't0', 'k');
DELETE FROM c WHERE shard >= 0;
SELECT cf_track('c', 't', 'k');
SET session_replication_role = replica;
CREATE TABLE t1 AS SELECT 20 AS k, 1 AS part;
ALTER TABLE t ATTACH PARTITION t1 FOR VALUES IN (1);
INSERT INTO t VALUES (21, 0), (22, 1);
UPDATE t SET k = 23 WHERE k = 22;
DELETE FROM t WHERE k = 6;
RESET session_replication_role;
SELECT *, (cf_stats('c')).keys FROM state;

-- While a trigger is off, probes are true and no key is removed. Enabling it adds the missed rows.
ALTER TABLE t1 DISABLE TRIGGER ALL;
INSERT INTO t VALUES (30, 1);
TABLE state;
ALTER TABLE t1 ENABLE TRIGGER ALL;
TABLE state;
ALTER TABLE t1 ENABLE REPLICA TRIGGER c_k_insert, DISABLE TRIGGER c_k_update;
INSERT INTO t VALUES (21, 1), (31, 1);
DELETE FROM t1 WHERE k = 21;
ALTER TABLE t1 ENABLE ALWAYS TRIGGER c_k_insert;
UPDATE t SET k = 32 WHERE k = 31;
TABLE state;
ALTER TABLE t1 ENABLE TRIGGER c_k_update;
TABLE state;

-- Enabling what was enabled adds nothing, and the triggers still fire for a replica.
SELECT keys FROM cf_stats('c') \gset
ALTER TABLE t ENABLE TRIGGER USER;
SET session_replication_role = replica;
INSERT INTO t VALUES (33, 0), (34, 1);
RESET session_replication_role;
SELECT *, (cf_stats('c')).keys - :keys AS added FROM state;

-- A trigger that is dropped by hand
DROP TRIGGER b_k_update ON t;
UPDATE t SET k = 35 WHERE k = 34;
TABLE state;
SET client_min_messages = warning;
SELECT bf_untrack('b', 't', 'k'), cf_untrack('c', 't', 'k');

-- Whichever triggers are dropped, probes are true, and the column can be untracked and tracked again.
CREATE FUNCTION repaired(VARIADIC roles text[], OUT before boolean[], OUT hint text, OUT after boolean[],
                         OUT triggers bigint) LANGUAGE plpgsql AS $$
DECLARE
    role text;
BEGIN
    CREATE TABLE broken (k text);
    PERFORM cf_track(cf_create('r', 100, 1e-9), 'broken', 'k');
    FOREACH role IN ARRAY roles LOOP
        EXECUTE format('DROP TRIGGER r_k_%s ON broken', role);
    END LOOP;
    INSERT INTO broken VALUES ('a');
    before := cf_exists_all('r', ARRAY['a', 'absent']);
    BEGIN
        PERFORM cf_track('r', 'broken', 'k');
    EXCEPTION WHEN duplicate_object THEN
        GET STACKED DIAGNOSTICS hint = PG_EXCEPTION_HINT;
    END;
    PERFORM cf_untrack('r', 'broken', 'k');
    PERFORM cf_track('r', 'broken', 'k');
    INSERT INTO broken VALUES ('b'), ('b');
    DELETE FROM broken WHERE ctid = '(0,2)';
    after := cf_exists_all('r', ARRAY['a', 'b', 'absent']);
    triggers := count(*) FROM pg_trigger WHERE tgrelid = 'broken'::regclass;
    DROP TABLE broken, r;
END $$;
SELECT roles, r.* FROM unnest(ARRAY['{insert}', '{update}', '{insert,update}', '{insert,update,delete}']) AS roles,
     repaired(VARIADIC roles::text[]) AS r;

-- A crash must not empty the filter alone.
CREATE TABLE lasting (k integer);
SELECT bf_track(bf_create('u', 10), 'lasting', 'k');
ALTER TABLE u SET UNLOGGED;
ALTER TABLE lasting SET UNLOGGED;
ALTER TABLE u SET UNLOGGED;
ALTER TABLE lasting SET LOGGED;
TRUNCATE u;
SELECT bf_exists('u', 1);
DROP TABLE lasting, u;

-- A user who may not change a filter cannot make it track a table.
CREATE ROLE regress_shared_outsider;
GRANT USAGE ON SCHEMA shared_never_false TO regress_shared_outsider;
SET ROLE regress_shared_outsider;
CREATE TEMP TABLE own (k integer);
CREATE TRIGGER b_k_insert AFTER INSERT ON own FOR EACH ROW
WHEN (NEW.k IS NOT NULL AND 'b'::regclass IS NOT NULL) EXECUTE FUNCTION bitmap_track();
RESET ROLE;
DROP OWNED BY regress_shared_outsider;
DROP ROLE regress_shared_outsider;

-- Constraints that a change would skip
CREATE PROCEDURE refused(change text) LANGUAGE plpgsql AS $$
BEGIN
    EXECUTE change;
    PERFORM bf_insert('b', 'new');
EXCEPTION WHEN feature_not_supported THEN
    RAISE WARNING '%', SQLERRM;
END $$;
DELETE FROM b WHERE shard >= 0;
CALL refused('ALTER TABLE b ADD CHECK (shard < 0)');
CALL refused('ALTER TABLE b ALTER fpp SET NOT NULL');
CALL refused('CREATE RULE r AS ON INSERT TO b DO INSTEAD NOTHING');
CALL refused('CREATE TABLE p (LIKE b) PARTITION BY LIST (shard); ALTER TABLE p ATTACH PARTITION b FOR VALUES IN (-1)');

DROP SCHEMA shared_never_false CASCADE;
