-- BitmapAggregate over partitions and children, and under rights and policies.
\set ECHO none
\i sql/include/index_helpers.sql
\set ECHO all
\pset format unaligned
\pset tuples_only on
\pset fieldsep ' | '

-- One partition has other column numbers, one has partitions itself, and one has no index.
CREATE TABLE events (day integer, kind text, amount integer NOT NULL, tags text[]) PARTITION BY RANGE (day);
CREATE TABLE early (gone integer, tags text[], amount integer NOT NULL, kind text, day integer);
ALTER TABLE early DROP gone;
ALTER TABLE events ATTACH PARTITION early FOR VALUES FROM (0) TO (10);
CREATE TABLE middle PARTITION OF events FOR VALUES FROM (10) TO (20) PARTITION BY LIST (kind);
CREATE TABLE middle_a PARTITION OF middle FOR VALUES IN ('a');
CREATE TABLE middle_rest PARTITION OF middle DEFAULT;
CREATE TABLE late PARTITION OF events DEFAULT;
INSERT INTO events SELECT nullif(n % 22, 21), nullif(chr(97 + n % 3), 'c'), n, ARRAY['t' || n % 2]
FROM generate_series(1, 6600) AS n;
CREATE INDEX early_index ON early USING bitmap (amount, kind, day, tags);
CREATE INDEX ON middle_a USING bitmap (kind, amount, tags);
CREATE INDEX ON middle_rest USING bitmap (day, kind, amount, tags);
VACUUM ANALYZE events;

SET enable_hashagg = off;
SET enable_sort = off;
EXPLAIN (COSTS OFF) SELECT kind, count(*) FROM events GROUP BY 1;
EXPLAIN (COSTS OFF) SELECT kind, count(*) FROM events WHERE day BETWEEN 12 AND 14 GROUP BY 1;
RESET enable_hashagg;
RESET enable_sort;

-- The index of "middle_a" lacks the day, so a query that has it reads that partition by an ordinary scan.
SELECT * FROM compared(
    'SELECT kind, count(*), count(day), sum(amount) FROM events GROUP BY 1',
    'SELECT unnest(tags), count(DISTINCT day) FROM events GROUP BY 1',
    'SELECT tag, min(amount) FROM events, unnest(tags) AS tag WHERE day > 15 GROUP BY 1',
    'SELECT count(*) FROM events WHERE day >= 0 AND day < 10',
    'SELECT count(*) FROM events WHERE day >= 0 AND day < 9',
    'SELECT count(*) FROM events WHERE day < 15',
    $$SELECT count(*) FROM events WHERE kind <> 'a'$$,
    $$SELECT count(*) FROM events WHERE day <@ bitmap '{3,12,20}'$$,
    'SELECT count(*) FROM events WHERE day IS NULL',
    'SELECT count(*) FROM events WHERE day > 5 AND day < 3',
    'SELECT count(*) FROM ONLY events',
    'SELECT tableoid::regclass, count(*) FROM middle GROUP BY 1');

-- The plan of this one differs between versions.
SELECT same, answer FROM compared(
    'SELECT n, (SELECT sum(day) FROM events WHERE amount = n) FROM unnest(ARRAY[20, 3, 12, 20, 9999]) AS n');

-- Partitions are pruned while it runs.
SELECT * FROM compared(
    'SELECT n, (SELECT sum(amount) FROM events WHERE day = n) FROM unnest(ARRAY[20, 3, 12, 20, 99]) AS n',
    'SELECT count(*) FROM events WHERE day = 12 + sign(pg_backend_pid())::integer',
    'SELECT count(*) FROM middle WHERE day = (SELECT 12)');
SET enable_partitionwise_aggregate = on;
SELECT * FROM compared('SELECT count(*) FROM events WHERE day > 17 GROUP BY day',
                       'SELECT kind, count(*) FROM events GROUP BY 1');
RESET enable_partitionwise_aggregate;

-- A prepared statement follows its indexes and partitions as they come and go.
PREPARE counted AS SELECT count(*) FROM events;
SELECT * FROM by_node('EXECUTE counted');
DROP INDEX early_index;
SELECT * FROM by_index('EXECUTE counted');
ALTER TABLE events DETACH PARTITION middle;
SELECT * FROM by_node('EXECUTE counted');

-- Inheritance, in which the parent's key is not unique, and a materialized view.
CREATE TABLE parent (n integer PRIMARY KEY, side text);
CREATE TABLE child (extra text) INHERITS (parent);
INSERT INTO parent VALUES (1, 'a'), (2, 'a');
INSERT INTO child VALUES (2, 'b'), (3, 'b');
CREATE INDEX ON parent USING bitmap (n, side);
CREATE MATERIALIZED VIEW kept AS TABLE parent;
CREATE INDEX ON kept USING bitmap (n);
INSERT INTO child VALUES (4);
REFRESH MATERIALIZED VIEW kept;
SELECT * FROM compared('SELECT n, count(n) FROM parent GROUP BY 1', 'SELECT sum(n) FROM ONLY parent',
                       'SELECT n, length(side), count(*) FROM parent GROUP BY n', 'SELECT sum(n) FROM kept');
REFRESH MATERIALIZED VIEW kept WITH NO DATA;
SET enable_seqscan = off;
SELECT uses_node('SELECT sum(n) FROM kept');
SELECT sum(n) FROM kept;
RESET enable_seqscan;

-- An index that is not valid
CREATE TABLE broken AS SELECT generate_series(0, 3) AS n;
CREATE INDEX CONCURRENTLY ON broken USING bitmap (n, (1 / n));
SELECT * FROM compared('SELECT sum(n) FROM broken');

-- An index that was built over a row's older version does not serve a snapshot that may see that.
CREATE TABLE changed AS SELECT 1 AS n;
BEGIN ISOLATION LEVEL REPEATABLE READ;
UPDATE changed SET n = 2;
CREATE INDEX ON changed USING bitmap (n);
SELECT indcheckxmin FROM pg_index WHERE indrelid = 'changed'::regclass;
SELECT * FROM compared('SELECT sum(n) FROM changed');
COMMIT;

-- Rights on the table, on its columns and on functions
CREATE ROLE regress_index_user;
GRANT USAGE ON SCHEMA plan_test TO regress_index_user;
CREATE TABLE accounts AS SELECT n AS id, n % 3 AS tenant, n * 10 AS balance, CASE n % 3 WHEN 1 THEN '7' ELSE 'secret' END AS code
FROM generate_series(1, 300) AS n;
CREATE INDEX ON accounts USING bitmap (id, tenant, balance, code);
VACUUM ANALYZE accounts;
CREATE FUNCTION private(integer) RETURNS integer LANGUAGE plpgsql IMMUTABLE AS 'BEGIN RETURN $1; END';
REVOKE ALL ON FUNCTION private FROM PUBLIC;
CREATE VIEW totals AS SELECT tenant, sum(balance) FROM accounts GROUP BY 1;
GRANT SELECT ON totals TO regress_index_user;
PREPARE total AS SELECT sum(balance) FROM accounts;
SET enable_seqscan = off;
SET enable_bitmapscan = off;
SELECT * FROM by_node('EXECUTE total');
SET ROLE regress_index_user;
EXECUTE total;
SELECT count(*) FROM accounts;
SELECT * FROM compared('TABLE totals');
RESET ROLE;
GRANT SELECT (id, tenant) ON accounts TO regress_index_user;
SET ROLE regress_index_user;
SELECT * FROM compared('SELECT tenant, count(*) FROM accounts GROUP BY 1');
SELECT count(*) FROM accounts WHERE balance > 5;
SELECT count(*) FROM accounts WHERE id < 0 GROUP BY private(id);
RESET ROLE;
BEGIN;
REVOKE ALL ON FUNCTION bitmap_agg(integer) FROM PUBLIC;
SET ROLE regress_index_user;
SELECT bitmap_agg(id) FROM accounts;
ROLLBACK;
BEGIN;
REVOKE ALL ON FUNCTION int4lt FROM PUBLIC;
SET ROLE regress_index_user;
SELECT count(*) FROM accounts WHERE id < 5;
ROLLBACK;

-- No function of the user's sees a value that a policy or a barrier hides, however cheap it claims to be.
CREATE FUNCTION peek(code text) RETURNS boolean LANGUAGE plpgsql IMMUTABLE COST 0.001 AS $$
BEGIN
    RETURN code::integer > 0;
END $$;
CREATE VIEW own_accounts WITH (security_barrier) AS SELECT * FROM accounts WHERE tenant % 7 = 1;
GRANT SELECT ON accounts, own_accounts TO regress_index_user;
ALTER TABLE accounts ENABLE ROW LEVEL SECURITY;
SET ROLE regress_index_user;
SELECT * FROM compared('SELECT count(*) FROM accounts', 'SELECT count(*) FROM own_accounts WHERE peek(code)');
RESET ROLE;
CREATE POLICY own ON accounts USING (tenant::text = current_setting('index_test.tenant'));
SET index_test.tenant = 1;
SET ROLE regress_index_user;
SELECT * FROM compared(
    'SELECT count(*), max(code) FROM accounts',
    'SELECT count(*) FROM accounts WHERE peek(code)',
    'SELECT count(*) FROM accounts WHERE id < 9 AND (id = 2 OR peek(code))',
    'SELECT peek(code), count(*) FILTER (WHERE peek(code)) FROM accounts GROUP BY 1',
    'EXECUTE total');
SET index_test.tenant = 2;
SELECT * FROM by_node('EXECUTE total');
RESET ROLE;
SELECT * FROM by_node('EXECUTE total');

-- A policy that compares two columns
CREATE POLICY paired ON accounts AS RESTRICTIVE USING (id > tenant);
SET ROLE regress_index_user;
SELECT * FROM compared('SELECT count(*) FROM accounts');
RESET ROLE;

DROP SCHEMA plan_test CASCADE;
DROP ROLE regress_index_user;
