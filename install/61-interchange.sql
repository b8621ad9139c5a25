
-- bitmap: other programs' formats

CREATE FUNCTION bitmap_import(data bytea, format text) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_import'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_import(bytea, text) IS 'set read from Roaring, EWAH, BitSet or Redis bytes';

CREATE FUNCTION bitmap_export(b bitmap, format text) RETURNS bytea
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_export'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_export(bitmap, text) IS 'set written as Roaring, EWAH, BitSet or Redis bytes';
