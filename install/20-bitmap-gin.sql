
-- bitmap: GIN

CREATE FUNCTION bitmap_gin_extract_value(b bitmap, key_count internal, nulls internal)
	RETURNS internal
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_gin_extract_value'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_gin_extract_value IS 'GIN support';

CREATE FUNCTION bitmap_gin_extract_query(query bitmap, key_count internal, strategy smallint,
		partial internal, extra internal, nulls internal, search_mode internal)
	RETURNS internal
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_gin_extract_query'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_gin_extract_query IS 'GIN support';

CREATE FUNCTION bitmap_gin_compare_partial(first bigint, key bigint, strategy smallint,
		extra internal)
	RETURNS integer
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_gin_compare_partial'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_gin_compare_partial IS 'GIN support';

CREATE FUNCTION bitmap_gin_triconsistent(present internal, strategy smallint, query bitmap,
		key_count integer, extra internal, keys internal, nulls internal)
	RETURNS "char"
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_gin_triconsistent'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_gin_triconsistent IS 'GIN support';

CREATE OPERATOR CLASS bitmap_ops DEFAULT FOR TYPE bitmap USING gin AS
	OPERATOR 1 && (bitmap, bitmap),
	OPERATOR 2 @> (bitmap, bitmap),
	OPERATOR 3 <@ (bitmap, bitmap),
	OPERATOR 4 = (bitmap, bitmap),
	OPERATOR 5 @> (bitmap, smallint),
	OPERATOR 6 @> (bitmap, integer),
	OPERATOR 7 @> (bitmap, bigint),
	OPERATOR 8 @> (bitmap, anyarray),
	OPERATOR 9 && (bitmap, anyarray),
	OPERATOR 10 && (bitmap, anyrange),
	FUNCTION 1 btint8cmp(bigint, bigint),
	FUNCTION 2 bitmap_gin_extract_value(bitmap, internal, internal),
	FUNCTION 3 bitmap_gin_extract_query(bitmap, internal, smallint, internal, internal, internal,
		internal),
	FUNCTION 5 bitmap_gin_compare_partial(bigint, bigint, smallint, internal),
	FUNCTION 6 bitmap_gin_triconsistent(internal, smallint, bitmap, integer, internal, internal,
		internal),
	STORAGE bigint;
