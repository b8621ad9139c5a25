
-- bitmap: operators. Arrays and ranges are polymorphic, since a concrete type would capture
-- existing queries such as "$1 && during".

CREATE FUNCTION bitmap_and(a bitmap, b bitmap) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_and'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 20;
COMMENT ON FUNCTION bitmap_and(bitmap, bitmap) IS 'implementation of & operator';
CREATE OPERATOR & (LEFTARG = bitmap, RIGHTARG = bitmap, FUNCTION = bitmap_and,
	COMMUTATOR = &);
COMMENT ON OPERATOR & (bitmap, bitmap) IS 'intersection';

CREATE FUNCTION bitmap_and(a bitmap, ids anyarray) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_and_array'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 20;
COMMENT ON FUNCTION bitmap_and(bitmap, anyarray) IS 'implementation of & operator';
CREATE OPERATOR & (LEFTARG = bitmap, RIGHTARG = anyarray, FUNCTION = bitmap_and);
COMMENT ON OPERATOR & (bitmap, anyarray) IS 'intersection';

CREATE FUNCTION bitmap_and(a bitmap, ids anyrange) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_and_range'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 20;
COMMENT ON FUNCTION bitmap_and(bitmap, anyrange) IS 'implementation of & operator';
CREATE OPERATOR & (LEFTARG = bitmap, RIGHTARG = anyrange, FUNCTION = bitmap_and);
COMMENT ON OPERATOR & (bitmap, anyrange) IS 'intersection';

CREATE FUNCTION bitmap_or(a bitmap, b bitmap) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_or'
	LANGUAGE C IMMUTABLE PARALLEL SAFE COST 20;
COMMENT ON FUNCTION bitmap_or(bitmap, bitmap) IS 'implementation of | operator';
CREATE OPERATOR | (LEFTARG = bitmap, RIGHTARG = bitmap, FUNCTION = bitmap_or,
	COMMUTATOR = |);
COMMENT ON OPERATOR | (bitmap, bitmap) IS 'union';

CREATE FUNCTION bitmap_or(a bitmap, id bigint) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_or_id'
	LANGUAGE C IMMUTABLE PARALLEL SAFE COST 20;
COMMENT ON FUNCTION bitmap_or(bitmap, bigint) IS 'implementation of | operator';
CREATE OPERATOR | (LEFTARG = bitmap, RIGHTARG = bigint, FUNCTION = bitmap_or);
COMMENT ON OPERATOR | (bitmap, bigint) IS 'union';

CREATE FUNCTION bitmap_or(a bitmap, ids anyarray) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_or_array'
	LANGUAGE C IMMUTABLE PARALLEL SAFE COST 20;
COMMENT ON FUNCTION bitmap_or(bitmap, anyarray) IS 'implementation of | operator';
CREATE OPERATOR | (LEFTARG = bitmap, RIGHTARG = anyarray, FUNCTION = bitmap_or);
COMMENT ON OPERATOR | (bitmap, anyarray) IS 'union';

CREATE FUNCTION bitmap_or(a bitmap, ids anyrange) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_or_range'
	LANGUAGE C IMMUTABLE PARALLEL SAFE COST 20;
COMMENT ON FUNCTION bitmap_or(bitmap, anyrange) IS 'implementation of | operator';
CREATE OPERATOR | (LEFTARG = bitmap, RIGHTARG = anyrange, FUNCTION = bitmap_or);
COMMENT ON OPERATOR | (bitmap, anyrange) IS 'union';

CREATE FUNCTION bitmap_andnot(a bitmap, b bitmap) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_andnot'
	LANGUAGE C IMMUTABLE PARALLEL SAFE COST 20;
COMMENT ON FUNCTION bitmap_andnot(bitmap, bitmap) IS 'implementation of - operator';
CREATE OPERATOR - (LEFTARG = bitmap, RIGHTARG = bitmap, FUNCTION = bitmap_andnot);
COMMENT ON OPERATOR - (bitmap, bitmap) IS 'difference';

CREATE FUNCTION bitmap_andnot(a bitmap, id bigint) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_andnot_id'
	LANGUAGE C IMMUTABLE PARALLEL SAFE COST 20;
COMMENT ON FUNCTION bitmap_andnot(bitmap, bigint) IS 'implementation of - operator';
CREATE OPERATOR - (LEFTARG = bitmap, RIGHTARG = bigint, FUNCTION = bitmap_andnot);
COMMENT ON OPERATOR - (bitmap, bigint) IS 'difference';

-- With anyarray, "$1 - keys" on a varchar[] would no longer resolve to jsonb's operator.
CREATE FUNCTION bitmap_andnot(a bitmap, ids bigint[]) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_andnot_array'
	LANGUAGE C IMMUTABLE PARALLEL SAFE COST 20;
COMMENT ON FUNCTION bitmap_andnot(bitmap, bigint[]) IS 'implementation of - operator';
CREATE OPERATOR - (LEFTARG = bitmap, RIGHTARG = bigint[], FUNCTION = bitmap_andnot);
COMMENT ON OPERATOR - (bitmap, bigint[]) IS 'difference';

CREATE FUNCTION bitmap_andnot(a bitmap, ids anyrange) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_andnot_range'
	LANGUAGE C IMMUTABLE PARALLEL SAFE COST 20;
COMMENT ON FUNCTION bitmap_andnot(bitmap, anyrange) IS 'implementation of - operator';
CREATE OPERATOR - (LEFTARG = bitmap, RIGHTARG = anyrange, FUNCTION = bitmap_andnot);
COMMENT ON OPERATOR - (bitmap, anyrange) IS 'difference';

CREATE FUNCTION bitmap_xor(a bitmap, b bitmap) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_xor'
	LANGUAGE C IMMUTABLE PARALLEL SAFE COST 20;
COMMENT ON FUNCTION bitmap_xor(bitmap, bitmap) IS 'implementation of # operator';
CREATE OPERATOR # (LEFTARG = bitmap, RIGHTARG = bitmap, FUNCTION = bitmap_xor);
COMMENT ON OPERATOR # (bitmap, bitmap) IS 'symmetric difference';

CREATE FUNCTION bitmap_xor(a bitmap, ids anyrange) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_xor_range'
	LANGUAGE C IMMUTABLE PARALLEL SAFE COST 20;
COMMENT ON FUNCTION bitmap_xor(bitmap, anyrange) IS 'implementation of # operator';
CREATE OPERATOR # (LEFTARG = bitmap, RIGHTARG = anyrange, FUNCTION = bitmap_xor);
COMMENT ON OPERATOR # (bitmap, anyrange) IS 'symmetric difference';

CREATE FUNCTION bitmap_sel(root internal, operator oid, args internal, relid integer) RETURNS float8
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_selectivity'
	LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_sel IS 'restriction selectivity of @>, <@ and &&';

CREATE FUNCTION bitmap_joinsel(root internal, operator oid, args internal, join_type smallint,
		join_info internal)
	RETURNS float8
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_selectivity'
	LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_joinsel IS 'join selectivity of @>, <@ and &&';

CREATE FUNCTION bitmap_member_support(request internal) RETURNS internal
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_member_support'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_member_support(internal) IS 'planner support for membership tests';

CREATE FUNCTION bitmap_contains(a bitmap, b bitmap) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_contains'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 5;
COMMENT ON FUNCTION bitmap_contains(bitmap, bitmap) IS 'implementation of @> operator';
CREATE OPERATOR @> (LEFTARG = bitmap, RIGHTARG = bitmap, FUNCTION = bitmap_contains,
	COMMUTATOR = <@, RESTRICT = bitmap_sel, JOIN = bitmap_joinsel);
COMMENT ON OPERATOR @> (bitmap, bitmap) IS 'contains';

CREATE FUNCTION bitmap_contained(a bitmap, b bitmap) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_contained'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 5;
COMMENT ON FUNCTION bitmap_contained(bitmap, bitmap) IS 'implementation of <@ operator';
CREATE OPERATOR <@ (LEFTARG = bitmap, RIGHTARG = bitmap, FUNCTION = bitmap_contained,
	COMMUTATOR = @>, RESTRICT = bitmap_sel, JOIN = bitmap_joinsel);
COMMENT ON OPERATOR <@ (bitmap, bitmap) IS 'is contained by';

CREATE FUNCTION bitmap_contains(b bitmap, id smallint) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_contains_int2'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT bitmap_member_support;
COMMENT ON FUNCTION bitmap_contains(bitmap, smallint) IS 'implementation of @> operator';
CREATE OPERATOR @> (LEFTARG = bitmap, RIGHTARG = smallint, FUNCTION = bitmap_contains,
	COMMUTATOR = <@, RESTRICT = bitmap_sel, JOIN = bitmap_joinsel);
COMMENT ON OPERATOR @> (bitmap, smallint) IS 'contains';

CREATE FUNCTION bitmap_member(id smallint, b bitmap) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_member_int2'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT bitmap_member_support;
COMMENT ON FUNCTION bitmap_member(smallint, bitmap) IS 'implementation of <@ operator';
CREATE OPERATOR <@ (LEFTARG = smallint, RIGHTARG = bitmap, FUNCTION = bitmap_member,
	COMMUTATOR = @>, RESTRICT = bitmap_sel, JOIN = bitmap_joinsel);
COMMENT ON OPERATOR <@ (smallint, bitmap) IS 'is a member of';

CREATE FUNCTION bitmap_contains(b bitmap, id integer) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_contains_int4'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT bitmap_member_support;
COMMENT ON FUNCTION bitmap_contains(bitmap, integer) IS 'implementation of @> operator';
CREATE OPERATOR @> (LEFTARG = bitmap, RIGHTARG = integer, FUNCTION = bitmap_contains,
	COMMUTATOR = <@, RESTRICT = bitmap_sel, JOIN = bitmap_joinsel);
COMMENT ON OPERATOR @> (bitmap, integer) IS 'contains';

CREATE FUNCTION bitmap_member(id integer, b bitmap) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_member_int4'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT bitmap_member_support;
COMMENT ON FUNCTION bitmap_member(integer, bitmap) IS 'implementation of <@ operator';
CREATE OPERATOR <@ (LEFTARG = integer, RIGHTARG = bitmap, FUNCTION = bitmap_member,
	COMMUTATOR = @>, RESTRICT = bitmap_sel, JOIN = bitmap_joinsel);
COMMENT ON OPERATOR <@ (integer, bitmap) IS 'is a member of';

CREATE FUNCTION bitmap_contains(b bitmap, id bigint) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_contains_int8'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT bitmap_member_support;
COMMENT ON FUNCTION bitmap_contains(bitmap, bigint) IS 'implementation of @> operator';
CREATE OPERATOR @> (LEFTARG = bitmap, RIGHTARG = bigint, FUNCTION = bitmap_contains,
	COMMUTATOR = <@, RESTRICT = bitmap_sel, JOIN = bitmap_joinsel);
COMMENT ON OPERATOR @> (bitmap, bigint) IS 'contains';

CREATE FUNCTION bitmap_member(id bigint, b bitmap) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_member_int8'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT bitmap_member_support;
COMMENT ON FUNCTION bitmap_member(bigint, bitmap) IS 'implementation of <@ operator';
CREATE OPERATOR <@ (LEFTARG = bigint, RIGHTARG = bitmap, FUNCTION = bitmap_member,
	COMMUTATOR = @>, RESTRICT = bitmap_sel, JOIN = bitmap_joinsel);
COMMENT ON OPERATOR <@ (bigint, bitmap) IS 'is a member of';

CREATE FUNCTION bitmap_contains(a bitmap, ids anyarray) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_contains_array'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 5;
COMMENT ON FUNCTION bitmap_contains(bitmap, anyarray) IS 'implementation of @> operator';
CREATE OPERATOR @> (LEFTARG = bitmap, RIGHTARG = anyarray, FUNCTION = bitmap_contains,
	RESTRICT = bitmap_sel, JOIN = bitmap_joinsel);
COMMENT ON OPERATOR @> (bitmap, anyarray) IS 'contains all';

CREATE FUNCTION bitmap_overlaps(a bitmap, b bitmap) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_overlaps'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 5;
COMMENT ON FUNCTION bitmap_overlaps(bitmap, bitmap) IS 'implementation of && operator';
CREATE OPERATOR && (LEFTARG = bitmap, RIGHTARG = bitmap, FUNCTION = bitmap_overlaps,
	COMMUTATOR = &&, RESTRICT = bitmap_sel, JOIN = bitmap_joinsel);
COMMENT ON OPERATOR && (bitmap, bitmap) IS 'overlaps';

CREATE FUNCTION bitmap_overlaps(a bitmap, ids anyarray) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_overlaps_array'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 5;
COMMENT ON FUNCTION bitmap_overlaps(bitmap, anyarray) IS 'implementation of && operator';
CREATE OPERATOR && (LEFTARG = bitmap, RIGHTARG = anyarray, FUNCTION = bitmap_overlaps,
	RESTRICT = bitmap_sel, JOIN = bitmap_joinsel);
COMMENT ON OPERATOR && (bitmap, anyarray) IS 'overlaps';

CREATE FUNCTION bitmap_overlaps(a bitmap, ids anyrange) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_overlaps_range'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 5;
COMMENT ON FUNCTION bitmap_overlaps(bitmap, anyrange) IS 'implementation of && operator';
CREATE OPERATOR && (LEFTARG = bitmap, RIGHTARG = anyrange, FUNCTION = bitmap_overlaps,
	RESTRICT = bitmap_sel, JOIN = bitmap_joinsel);
COMMENT ON OPERATOR && (bitmap, anyrange) IS 'overlaps';
