-- The table of 1.1-documents.gz and 1.2-documents.gz. Its rows must keep their values and their places.
CREATE TABLE stored (id integer, attrs jsonb, search tsvector) WITH (autovacuum_enabled = off);
ALTER TABLE stored ALTER attrs SET STORAGE external, ALTER search SET STORAGE external;
INSERT INTO stored
SELECT n,
       jsonb_build_object('color', ('{red,green,NULL}'::text[])[1 + n % 3], 'box', jsonb_build_object('side', round(n % 4, n % 2)),
                          'tags', jsonb_build_array(n % 2, jsonb_build_object('on', n % 5 = 0)), 'sold', n % 7 = 0),
       to_tsvector('simple', 'w' || n % 50 || ('{" red wool"," wool red"," steel"}'::text[])[1 + n % 3])
FROM generate_series(1, 500) AS n;

-- Under keys, the last of these is in pieces.
INSERT INTO stored VALUES (501, NULL, NULL), (502, '{}', ''), (503, '[]', 'a'), (504, '"text"', 'b'),
    (505, (repeat('{"long": ', 120) || '1' || repeat('}', 120))::jsonb, 'c');
CREATE INDEX golden ON stored USING bitmap (id, attrs, search) WITH (segment_rows = 400);

-- These stay in the log. Under keys, the second takes two pages of it.
INSERT INTO stored VALUES (506, '{"color": "red"}', 'red:1 wool:2');
INSERT INTO stored SELECT 507, '{"color": "blue"}', array_to_tsvector(array_agg('w' || n)) FROM generate_series(1, 2000) AS n;
