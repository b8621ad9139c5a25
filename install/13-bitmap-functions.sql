
-- bitmap: functions

CREATE FUNCTION bitmap_count(a bitmap, b bitmap, operation "char") RETURNS bigint
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_count_set'
	LANGUAGE C IMMUTABLE PARALLEL SAFE COST 10;
COMMENT ON FUNCTION bitmap_count(bitmap, bitmap, "char")
	IS 'what the planner makes of cardinality() of an operator';

CREATE FUNCTION bitmap_count(a bitmap, ids anyarray, operation "char") RETURNS bigint
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_count_array'
	LANGUAGE C IMMUTABLE PARALLEL SAFE COST 10;
COMMENT ON FUNCTION bitmap_count(bitmap, anyarray, "char")
	IS 'what the planner makes of cardinality() of an operator';

CREATE FUNCTION bitmap_count(a bitmap, ids anyrange, operation "char") RETURNS bigint
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_count_range'
	LANGUAGE C IMMUTABLE PARALLEL SAFE COST 10;
COMMENT ON FUNCTION bitmap_count(bitmap, anyrange, "char")
	IS 'what the planner makes of cardinality() of an operator';

CREATE FUNCTION bitmap_count(a bitmap, id bigint, operation "char") RETURNS bigint
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_count_id'
	LANGUAGE C IMMUTABLE PARALLEL SAFE COST 10;
COMMENT ON FUNCTION bitmap_count(bitmap, bigint, "char")
	IS 'what the planner makes of cardinality() of an operator';

CREATE FUNCTION bitmap_cardinality_support(request internal) RETURNS internal
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_cardinality_support'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_cardinality_support(internal) IS 'planner support for cardinality';

CREATE FUNCTION cardinality(b bitmap) RETURNS bigint
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_cardinality'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT bitmap_cardinality_support;
COMMENT ON FUNCTION cardinality(bitmap) IS 'number of members';

CREATE FUNCTION bitmap_unnest_support(request internal) RETURNS internal
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_unnest_support'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_unnest_support(internal) IS 'planner support for unnest';

CREATE FUNCTION unnest(b bitmap) RETURNS SETOF bigint
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_unnest'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT bitmap_unnest_support;
COMMENT ON FUNCTION unnest(bitmap) IS 'members, ascending';

CREATE FUNCTION bitmap_min(b bitmap) RETURNS bigint
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_min'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_min(bitmap) IS 'smallest member';

CREATE FUNCTION bitmap_max(b bitmap) RETURNS bigint
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_max'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_max(bitmap) IS 'largest member';

CREATE FUNCTION bitmap_rank(b bitmap, id bigint) RETURNS bigint
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_rank'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 5;
COMMENT ON FUNCTION bitmap_rank(bitmap, bigint) IS 'how many members are <= id';

CREATE FUNCTION bitmap_nth(b bitmap, n bigint) RETURNS bigint
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_nth'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 5;
COMMENT ON FUNCTION bitmap_nth(bitmap, bigint)
	IS 'n-th smallest member; negative n counts from the largest';

CREATE FUNCTION bitmap_slice(b bitmap, start bigint, count bigint) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_slice'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 20;
COMMENT ON FUNCTION bitmap_slice(bitmap, bigint, bigint)
	IS 'count members upwards from position start';

CREATE FUNCTION bitmap_next_absent(b bitmap, start bigint DEFAULT 0) RETURNS bigint
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_next_absent'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 5;
COMMENT ON FUNCTION bitmap_next_absent(bitmap, bigint)
	IS 'smallest id >= start that is not a member';

CREATE FUNCTION bitmap_shift(b bitmap, delta bigint) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_shift'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 20;
COMMENT ON FUNCTION bitmap_shift(bitmap, bigint) IS 'every member plus delta';

CREATE FUNCTION bitmap_jaccard(a bitmap, b bitmap) RETURNS float8
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_jaccard'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10;
COMMENT ON FUNCTION bitmap_jaccard(bitmap, bitmap)
	IS 'size of the intersection over that of the union';

CREATE FUNCTION bitmap_chunks(b bitmap, bits integer DEFAULT 20)
	RETURNS TABLE (chunk bigint, ids bitmap)
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_chunks'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE ROWS 100;
COMMENT ON FUNCTION bitmap_chunks(bitmap, integer) IS 'members grouped by id >> bits';
