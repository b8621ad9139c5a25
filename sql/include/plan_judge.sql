-- Tables and sets, and a judge of whether a query on them reads more pages than a plain one.
LOAD 'bitmap';

-- ANALYZE reads all of these rows, so its statistics are the same in every run.
CREATE TABLE users (id integer PRIMARY KEY, g integer, created integer, name text) WITH (fillfactor = 40);
INSERT INTO users SELECT i, i * 7919 % 1501, i, md5(i::text) FROM generate_series(1, 30000) AS i;
CREATE INDEX ON users (g);
CREATE INDEX ON users (created);
CREATE INDEX ON users ((id + 1));
CREATE TABLE parts (LIKE users INCLUDING INDEXES) PARTITION BY RANGE (id);
SELECT format('CREATE TABLE part%s PARTITION OF parts FOR VALUES FROM (%s) TO (%s) WITH (fillfactor = 40)',
              n, n * 7501, n * 7501 + 7501)
FROM generate_series(0, 3) AS n \gexec
INSERT INTO parts TABLE users;
CREATE TABLE segs (k text PRIMARY KEY, b bitmap);
INSERT INTO segs VALUES ('few', '{29001..29010}'), ('other', '{29005..29015}'), ('most', '{1..22000}'),
                        ('late', '{15000..30000}'), ('old', '{1..400}'), ('groups', '{7,900}');
VACUUM ANALYZE users, parts, segs;

-- The planner can see no set through this.
CREATE FUNCTION hidden(text) RETURNS bitmap LANGUAGE plpgsql PARALLEL SAFE
    AS 'BEGIN RETURN (SELECT b FROM plan_test.segs WHERE k = $1); END';

-- The ways to write the set that "#name" stands for.
CREATE TABLE forms (form text, spelling text);
INSERT INTO forms VALUES
    ('constant', NULL), ('parameter', NULL),
    ('subquery', $$(SELECT b FROM segs WHERE k = '\1')$$),
    ('hidden', $$(SELECT hidden('\1'))$$),
    ('aggregate', $$(SELECT bitmap_or_agg(b) FROM segs WHERE k = '\1')$$),
    ('computed', $$((SELECT b FROM segs WHERE k = '\1') - 0)$$);

-- Returns a statement. For a parameter it prepares one, whose plan is generic.
CREATE FUNCTION spell(written text, form text, spelling text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    seg record;
    arguments text[];
BEGIN
    IF spelling IS NOT NULL THEN
        RETURN regexp_replace(written, '#(\w+)', spelling, 'g');
    END IF;
    FOR seg IN TABLE segs LOOP
        arguments := arguments || format('%L::bitmap', seg.b);
        written := replace(written, '#' || seg.k, CASE form WHEN 'constant' THEN arguments[cardinality(arguments)]
                                                        ELSE '$' || cardinality(arguments) END);
    END LOOP;
    IF form = 'constant' THEN
        RETURN written;
    END IF;
    DEALLOCATE ALL;
    EXECUTE format('PREPARE query (%s) AS %s', array_to_string(array_fill('bitmap'::text, ARRAY[cardinality(arguments)]), ','), written);
    RETURN format('EXECUTE query (%s) -- %s', array_to_string(arguments, ','), written);
END $$;

-- "plain" is how many pages the server reads by itself, and "broken" lists the failures.
-- The rival's sets are constants, which alone could leave out partitions.
CREATE FUNCTION judge(pattern text, rival text, OUT plain text, OUT broken text)
LANGUAGE plpgsql SET plan_cache_mode = force_generic_plan SET enable_partition_pruning = off AS $$
DECLARE
    source text; way record; query text; expected text[]; alone bigint; best bigint; ours bigint;
BEGIN
    rival := coalesce(rival, regexp_replace(pattern, '<@ (#\w+)', '= ANY (\1::bigint[])', 'g'));
    FOREACH source IN ARRAY '{users,parts}'::text[] LOOP
        query := spell(replace(pattern, 'users', source), 'constant', NULL);
        SET LOCAL bitmap.enable_id_scan = off;
        expected := answer(query);
        ASSERT expected <> '{}';
        alone := pages(run(query));
        SET LOCAL bitmap.enable_id_scan = on;
        best := least(alone, pages(run(spell(replace(rival, 'users', source), 'constant', NULL))));
        plain := coalesce(plain, CASE WHEN alone > 2 * best + 50 THEN 'too many' ELSE 'few' END);
        FOR way IN SELECT * FROM forms WHERE pattern ~ '#' OR form = 'constant' LOOP
            query := spell(replace(pattern, 'users', source), way.form, way.spelling);
            IF answer(query) <> expected THEN
                broken := concat_ws('; ', broken, format('%s, %s: wrong rows', source, way.form));
            END IF;
            ours := pages(run(query));
            IF ours > 2 * best + 50 THEN
                broken := concat_ws('; ', broken, format('%s, %s: %s pages for %s', source, way.form, ours, best));
            END IF;
        END LOOP;
    END LOOP;
END $$;
