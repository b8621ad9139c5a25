-- bitmap_index_advice(queries). test/t/index_advice.pl has the form that reads pg_stat_statements.
\pset format unaligned
\pset tuples_only on
\pset fieldsep ' | '
\pset null -
CREATE SCHEMA advice;
SET search_path = advice, public;
-- ANALYZE then reads every row, so that the estimates are the same in each run.
SET default_statistics_target = 200;

CREATE TABLE brands (id int PRIMARY KEY, name text);
INSERT INTO brands SELECT n, 'brand ' || n FROM generate_series(0, 49) AS n;
CREATE TABLE items (id int PRIMARY KEY, gone int, brand int, "Color" text, price numeric, stock int,
                    added timestamptz, tags int[], attrs jsonb, words tsvector, place point, note text)
    WITH (autovacuum_enabled = off);
ALTER TABLE items DROP COLUMN gone;
INSERT INTO items
SELECT n, n % 50, 'color ' || n % 3, n % 499, n % 7, '2020-01-01'::timestamptz + n * interval '1 min',
       ARRAY[n % 5, n % 11 + 5], jsonb_build_object('size', n % 4),
       array_to_tsvector(ARRAY['it''s\', 'w' || n % 9]), point(n, n), md5(n::text)
FROM generate_series(1, 30000) AS n;

-- Without the notes on size and upkeep. Some of them depend on what other sessions do.
CREATE FUNCTION advice(VARIADIC texts text[])
RETURNS TABLE (relation regclass, statement text, queries int, notes text) LANGUAGE sql AS $$
    SELECT relation, statement, queries,
           nullif(regexp_replace(notes, '\n?(VACUUM the table|The table has had|The columns take)[^\n]*', '', 'g'), '')
    FROM bitmap_index_advice(queries => texts)
$$;
CREATE FUNCTION columns_for(query text) RETURNS text LANGUAGE sql AS $$
    SELECT string_agg(coalesce(substring(statement FROM '\(.*\)'), notes), '; ')
    FROM advice(query) WHERE relation IS DISTINCT FROM 'brands'::regclass
$$;
CREATE FUNCTION uses_index(query text) RETURNS bool LANGUAGE plpgsql AS $$
DECLARE
    plan json;
BEGIN
    EXECUTE 'EXPLAIN (FORMAT JSON) ' || query INTO plan;
    RETURN plan::text LIKE '%BitmapSegments%';
END
$$;

-- A table that has only been loaded is advised on, and told what it lacks.
SELECT * FROM bitmap_index_advice('{"SELECT brand, count(*) FROM items GROUP BY 1"}');
VACUUM ANALYZE brands, items;

-- The columns of each kind of query. A page takes the others from the table.
SELECT columns_for(query) FROM (VALUES
    ('SELECT count(*) FROM items WHERE brand = 1 AND "Color" = ''color 1'''),
    ('SELECT b.name, sum(price * stock) FROM items JOIN brands AS b ON b.id = brand GROUP BY 1'),
    ('SELECT * FROM items WHERE stock > 0 ORDER BY price LIMIT 100'),
    ('SELECT tag, count(*) FROM items, unnest(tags) AS tag GROUP BY 1'),
    ('SELECT attrs ->> ''size'', count(*) FROM items WHERE words @@ ''w1'' GROUP BY 1'),
    ('SELECT * FROM items WHERE brand = 1 AND price = 7'),
    ('SELECT name, (SELECT max(price) FROM items WHERE brand = b.id) FROM brands AS b'),
    ('EXPLAIN ANALYZE CREATE TABLE made AS SELECT DISTINCT stock FROM items'),
    ('SELECT * FROM items WHERE id = 1'),
    ('SELECT count(*) FROM items WHERE place <@ box ''(0,0),(9000,9000)'''),
    ('SELECT count(*) FROM items WHERE price > random()')) AS t (query);

-- Texts as pg_stat_statements leaves them
SELECT columns_for(query) FROM (VALUES
    ('SELECT count(*) FROM items WHERE brand IN ($1, $2) AND "Color" = $3 LIMIT $4'),
    ('SELECT count(*) FROM items WHERE added BETWEEN timestamp with time zone $1 AND now() - interval $2'),
    ('SELECT count(*) /* é€ */ FROM items WHERE added > now() - $1 AND added < current_date + $2'),
    ('SELECT extract($1 FROM added), sum(CASE WHEN stock > $2 THEN $3 ELSE $4 END) FROM items GROUP BY 1'),
    ('SELECT date_trunc($1, added), count(*) FROM items GROUP BY date_trunc(''day'', added)'),
    ('SELECT date_trunc($1, added), count(*) FROM items GROUP BY date_trunc($2, added)'),
    ('SELECT brand, stock, count(*) FROM items GROUP BY $1, $2 ORDER BY $3'),
    ('SELECT attrs ->> $1, count(*) FROM items WHERE words @@ to_tsquery($2, $3) GROUP BY 1'),
    ('SELECT count(*) FROM items WHERE tags && ARRAY[$1, $2] AND ($3 IS NULL OR brand = $3)'),
    ('SELECT n, count(*) FROM items JOIN generate_series($1, $2) AS n ON n = brand GROUP BY 1'),
    ('PREPARE p AS SELECT sum(price) FROM items WHERE stock = $2147483647')) AS t (query);

-- A bad query gets a note, and the others are still advised.
SELECT * FROM advice('SELEC 1', NULL, '', 'SELECT nothing FROM items', 'SELECT $1 $2', 'SELECT 1 / 0',
                     'SELECT brand, count(*) FROM items GROUP BY stock', 'SELECT $1 + place + note FROM items',
                     'SELECT count(*) FROM pg_class', 'SELECT count(*) FROM brands',
                     'SELECT avg(price) FROM items');
SELECT count(*) FROM bitmap_index_advice('{}');
SELECT count(*) FROM bitmap_index_advice(NULL);
SELECT * FROM bitmap_index_advice();
-- The path of a JSON_TABLE must be a literal, but is normalized too.
SELECT current_setting('server_version_num')::int < 170000
    OR columns_for('SELECT max(price) FROM items UNION ALL
                    SELECT n FROM JSON_TABLE($1::jsonb, $2 COLUMNS (n int))') = '(price)';

-- Nothing runs. A sequence would show it even after a rollback.
CREATE SEQUENCE calls;
CREATE FUNCTION noisy() RETURNS int LANGUAGE plpgsql AS 'BEGIN RETURN nextval(''calls''); END';
CREATE FUNCTION stable_one() RETURNS int STABLE LANGUAGE plpgsql AS 'BEGIN RETURN noisy(); END';
CREATE FUNCTION fixed(int) RETURNS int IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN noisy(); END';
CREATE FUNCTION inlined(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1 + fixed(1)';
CREATE FUNCTION same(int, int) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN noisy() > 0; END';
CREATE OPERATOR === (LEFTARG = int, RIGHTARG = int, FUNCTION = same, RESTRICT = eqsel);
CREATE FUNCTION same_in_sql(int, int) RETURNS bool STABLE LANGUAGE sql AS 'SELECT nextval(''calls'') > 0';
CREATE OPERATOR ==== (LEFTARG = int, RIGHTARG = int, FUNCTION = same_in_sql, RESTRICT = eqsel);
CREATE DOMAIN counted AS int CHECK (nextval('calls') > 0);
CREATE VIEW counting AS SELECT nextval('calls');
SELECT columns_for(query) FROM (VALUES
    ('DELETE FROM items WHERE stock <> noisy()'),
    ('WITH gone AS (DELETE FROM brands RETURNING id) SELECT max(price) FROM items'),
    ('SELECT nextval(''calls''); TRUNCATE items; SELECT max(stock) FROM items; COMMIT'),
    ('SELECT max(price) INTO made FROM items'),
    ('DO $$ BEGIN PERFORM noisy(); END $$'),
    ('SELECT count(*), noisy() FROM items WHERE brand > stable_one() AND stock > fixed(1)'),
    ('SELECT price / fixed(1) + 1, count(*) FROM items GROUP BY price / fixed(1)'),
    ('SELECT count(*) FROM items WHERE inlined(brand) = 1'),
    ('SELECT count(*) FROM items WHERE "Color" < table_to_xml(''counting'', true, true, '''')::text'),
    ('SELECT count(*) FROM items, (SELECT 1 AS n) AS one WHERE brand = fixed(n)'),
    ('SELECT count(*) FROM items WHERE brand === 1'),
    ('SELECT count(*) FROM items WHERE brand ==== 1'),
    ('SELECT ''{1}''::counted[]')) AS t (query);
SELECT is_called, (SELECT count(*) FROM items), (SELECT count(*) FROM brands), to_regclass('made') FROM calls;
-- Afterwards such functions work as ever, and neither a lock for writing nor a setting stays.
SELECT fixed(1), '{1}'::counted[];
-- An index of a SQL function still matches, though the adviser was the first to look at it.
CREATE FUNCTION twice(int) RETURNS int IMMUTABLE LANGUAGE sql AS 'SELECT $1 * 2';
CREATE UNIQUE INDEX ON brands (twice(id));
SELECT count(*) FROM advice('SELECT * FROM brands');
INSERT INTO brands VALUES (1) ON CONFLICT (twice(id)) DO NOTHING;
BEGIN;
SET LOCAL bitmap.enable_index_aggregate = off;
SELECT * FROM advice('DELETE FROM brands', 'SELECT max(price) FROM items');
SELECT DISTINCT mode FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'relation';
SELECT current_setting('bitmap.enable_index_aggregate'), current_setting('bitmap.explain_declined');
COMMIT;

-- Updates. One that sets an indexed column as well is not counted as HOT.
\set by_stock '''SELECT count(*) FROM items WHERE stock > 0 AND brand < 40'''
\set by_brand '''SELECT count(*) FROM items WHERE brand < 40'''
\set restock '''UPDATE items SET stock = stock - $1 WHERE id = $2'''
SELECT * FROM advice(:by_stock, :by_brand, :restock);
SELECT * FROM advice(:by_stock, :by_brand, :restock, :restock,
                     'INSERT INTO items (id) VALUES (1) ON CONFLICT (id) DO UPDATE SET stock = 0');
SELECT * FROM advice(:by_stock, 'UPDATE items SET stock = 0, id = 0 WHERE id = 1');

-- Rights
CREATE ROLE regress_advised;
GRANT USAGE ON SCHEMA advice TO regress_advised;
CREATE VIEW shown AS SELECT brand, price FROM items;
GRANT SELECT ON shown TO regress_advised;
SET ROLE regress_advised;
SELECT * FROM advice(:by_stock, :restock, 'DELETE FROM brands', 'SELECT brand, count(*) FROM shown GROUP BY 1');
RESET ROLE;
GRANT SELECT (brand) ON items TO regress_advised;
SET ROLE regress_advised;
SELECT * FROM advice(:by_stock, :by_brand, 'SELECT max(price) FROM shown');
RESET ROLE;
-- An estimate would call a built-in function that a user has made an operator of.
CREATE OPERATOR <=> (LEFTARG = int, RIGHTARG = int, FUNCTION = pg_try_advisory_lock, RESTRICT = eqsel);
ALTER OPERATOR <=> (int, int) OWNER TO regress_advised;
SELECT columns_for('SELECT count(*) FROM items WHERE brand <=> 1');
SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND pid = pg_backend_pid();
DROP OPERATOR <=> (int, int);
-- A parameter is given a common value, which a note can show only to one who may see the statistics.
GRANT SELECT ON items TO regress_advised;
ALTER TABLE items ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON items USING (true);
\set telling '''SELECT count(*) FROM items WHERE CASE WHEN stock = $1 THEN price > random() END'''
SELECT columns_for(:telling) ~ 'stock = \d';
SET ROLE regress_advised;
SELECT columns_for(:telling);
RESET ROLE;
-- A policy's columns are needed by other roles' queries too, and its setting need not be set.
ALTER POLICY own ON items USING ("Color" = current_setting('advice.color'));
SELECT columns_for(:by_brand);
SET ROLE regress_advised;
SELECT columns_for(:by_brand);
SELECT notes ~ 'MB' IS TRUE FROM bitmap_index_advice(ARRAY[:by_brand]);
RESET ROLE;
ALTER TABLE items DISABLE ROW LEVEL SECURITY;

-- The statements run, the queries then use the index, and the advice is then to do nothing.
SELECT statement FROM advice(:by_brand) \gexec
SELECT uses_index(:by_brand), uses_index(:by_stock);
SELECT * FROM advice(:by_brand);

-- A replacement keeps the old index's name, keys and options.
DROP INDEX items_brand_idx;
CREATE INDEX "Items" ON items USING bitmap (brand, lower(note), "Color" COLLATE "C", attrs bitmap_ops)
    WITH (pending_rows = 100, segment_rows = 20000);
CREATE INDEX partial ON items USING bitmap (price) WHERE stock = 0;
SELECT * FROM advice(:by_stock, 'SELECT max(price) FROM items WHERE stock = 0');
SELECT statement FROM advice(:by_stock) \gexec
SELECT indexdef FROM pg_indexes WHERE schemaname = 'advice' AND tablename = 'items' ORDER BY 1;
SELECT uses_index(:by_stock);

-- Partitions, on two levels and with their columns in another order
CREATE TABLE log (day int, kind int, size int) PARTITION BY RANGE (day);
CREATE TABLE log_1 (size int, kind int, day int);
ALTER TABLE log ATTACH PARTITION log_1 FOR VALUES FROM (0) TO (10);
CREATE TABLE log_2 PARTITION OF log FOR VALUES FROM (10) TO (20) PARTITION BY HASH (kind);
CREATE TABLE log_2a PARTITION OF log_2 FOR VALUES WITH (MODULUS 1, REMAINDER 0);
INSERT INTO log SELECT n % 20, n % 7, n % 100 FROM generate_series(1, 30000) AS n;
VACUUM ANALYZE log;
\set by_day '''SELECT day, count(*) FROM log GROUP BY 1'''
\set by_size '''SELECT sum(size) FROM log_1'''
SELECT * FROM advice(:by_day);
-- Steps that were interrupted go on where they stopped.
SELECT statement FROM advice(:by_day) LIMIT 1 \gexec
SELECT statement FROM advice(:by_day) \gexec
SELECT * FROM advice(:by_day, :by_size);
SELECT statement FROM advice(:by_day, :by_size) \gexec
SELECT indrelid::regclass, indisvalid, indnatts FROM pg_index
WHERE indrelid IN (SELECT relid FROM pg_partition_tree('log')) ORDER BY indrelid::regclass::text;
SELECT uses_index(:by_day), uses_index(:by_size);

-- More columns than an index can have. The last is needed twice, and so is not the one to go.
SELECT format('CREATE TABLE wide AS SELECT %s FROM generate_series(1, 12000) AS n',
              string_agg(format('n %% 5 AS c%s', i), ', ')) AS create_wide
FROM generate_series(1, 40) AS i \gset
:create_wide;
VACUUM ANALYZE wide;
SELECT array_agg(format('SELECT sum(c%s) FROM wide', least(i, 40))) AS sums FROM generate_series(8, 41) AS i \gset
SELECT * FROM advice(VARIADIC :'sums');
CREATE INDEX ON wide USING bitmap (c1);
SELECT statement LIKE '%(c8, %', notes FROM advice(VARIADIC :'sums');

SET client_min_messages = warning;
DROP SCHEMA advice CASCADE;
DROP ROLE regress_advised;
