-- Set-up: Generating a catalogue of a million products, with no index but its primary keys
SELECT setseed(0.5);
CREATE TABLE brands AS SELECT id, 'Brand ' || id AS name FROM generate_series(0, 199) AS id;
CREATE TABLE items AS
SELECT id, name, array_to_tsvector(string_to_array(name, ' ')) AS words, floor(200 * random() ^ 3)::integer AS brand_id,
       jsonb_build_object('color', (ARRAY['black', 'white', 'red', 'blue'])[1 + floor(4 * random() ^ 2)],
                          'size', (ARRAY['S', 'M', 'L'])[1 + floor(3 * random())]) AS attrs,
       random() < 0.8 AS in_stock, (1 + 398 * random() ^ 2)::numeric(5, 2) AS price,
       ARRAY[(ARRAY['sale', 'new', 'classic'])[1 + floor(3 * random())], 'style ' || floor(50 * random() ^ 2)] AS tags
FROM (SELECT id, (ARRAY['leather', 'cotton', 'wool', 'linen'])[1 + floor(4 * random())] || ' ' ||
                 (ARRAY['bag', 'jacket', 'shoe', 'hat', 'belt'])[1 + floor(5 * random())] AS name
      FROM generate_series(1, 1000000) AS id) AS named;
ALTER TABLE brands ADD PRIMARY KEY (id);
ALTER TABLE items ADD PRIMARY KEY (id);

-- Set-up: Vacuuming it
VACUUM ANALYZE brands, items;

-- A search page for "leather" in size M. First its results, cheapest first, with their total.
SELECT items.id, items.name, brands.name AS brand, price, count(*) OVER () AS total
FROM items JOIN brands ON brands.id = brand_id
WHERE words @@ 'leather' AND attrs @> '{"size": "M"}' AND in_stock
ORDER BY price, items.id LIMIT 4;
-- Keep

-- The facet of brands, with their names.
SELECT brands.name AS brand, count(*) FROM items JOIN brands ON brands.id = brand_id
WHERE words @@ 'leather' AND attrs @> '{"size": "M"}' AND in_stock
GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 4;
-- Keep

-- The facet of an attribute, with its range of prices.
SELECT attrs ->> 'color' AS color, count(*), min(price), max(price) FROM items
WHERE words @@ 'leather' AND attrs @> '{"size": "M"}' AND in_stock
GROUP BY 1 ORDER BY 1;
-- Keep

-- The commonest tags.
SELECT tag, count(*) FROM items, unnest(tags) AS tag
WHERE words @@ 'leather' AND attrs @> '{"size": "M"}' AND in_stock
GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 4;
-- Keep

-- One index, over the columns that the page filters, counts and sorts by.
CREATE INDEX items_search ON items USING bitmap (id, words, attrs, brand_id, in_stock, price, tags);

-- It is small.
SELECT pg_size_pretty(pg_table_size('items')) AS items, pg_size_pretty(pg_relation_size('items_search')) AS index;

-- Again: The same queries, with the index.

-- Live writes: new products, price cuts and removals, all over the table and with no VACUUM.
INSERT INTO items SELECT id + 1000000, name, words, brand_id, attrs || '{"color": "green"}', true, price, '{sale}'
FROM items WHERE id <= 5000;
UPDATE items SET price = price / 2 WHERE id % 2000 = 0;
DELETE FROM items WHERE id % 2000 = 1000;

-- Afresh: The same queries, which must now show those changes.
