
-- bitmap: comparison, and the B-tree and hash operator classes

CREATE FUNCTION bitmap_eq(a bitmap, b bitmap) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_eq'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_eq(bitmap, bitmap) IS 'implementation of = operator';
CREATE OPERATOR = (LEFTARG = bitmap, RIGHTARG = bitmap, FUNCTION = bitmap_eq,
	COMMUTATOR = =, NEGATOR = <>, RESTRICT = eqsel, JOIN = eqjoinsel, HASHES, MERGES);
COMMENT ON OPERATOR = (bitmap, bitmap) IS 'equal';

CREATE FUNCTION bitmap_ne(a bitmap, b bitmap) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_ne'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_ne(bitmap, bitmap) IS 'implementation of <> operator';
CREATE OPERATOR <> (LEFTARG = bitmap, RIGHTARG = bitmap, FUNCTION = bitmap_ne,
	COMMUTATOR = <>, NEGATOR = =, RESTRICT = neqsel, JOIN = neqjoinsel);
COMMENT ON OPERATOR <> (bitmap, bitmap) IS 'not equal';

CREATE FUNCTION bitmap_lt(a bitmap, b bitmap) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_lt'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_lt(bitmap, bitmap) IS 'implementation of < operator';
CREATE OPERATOR < (LEFTARG = bitmap, RIGHTARG = bitmap, FUNCTION = bitmap_lt,
	COMMUTATOR = >, NEGATOR = >=, RESTRICT = scalarltsel, JOIN = scalarltjoinsel);
COMMENT ON OPERATOR < (bitmap, bitmap) IS 'less than';

CREATE FUNCTION bitmap_le(a bitmap, b bitmap) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_le'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_le(bitmap, bitmap) IS 'implementation of <= operator';
CREATE OPERATOR <= (LEFTARG = bitmap, RIGHTARG = bitmap, FUNCTION = bitmap_le,
	COMMUTATOR = >=, NEGATOR = >, RESTRICT = scalarlesel, JOIN = scalarlejoinsel);
COMMENT ON OPERATOR <= (bitmap, bitmap) IS 'less than or equal';

CREATE FUNCTION bitmap_gt(a bitmap, b bitmap) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_gt'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_gt(bitmap, bitmap) IS 'implementation of > operator';
CREATE OPERATOR > (LEFTARG = bitmap, RIGHTARG = bitmap, FUNCTION = bitmap_gt,
	COMMUTATOR = <, NEGATOR = <=, RESTRICT = scalargtsel, JOIN = scalargtjoinsel);
COMMENT ON OPERATOR > (bitmap, bitmap) IS 'greater than';

CREATE FUNCTION bitmap_ge(a bitmap, b bitmap) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_ge'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_ge(bitmap, bitmap) IS 'implementation of >= operator';
CREATE OPERATOR >= (LEFTARG = bitmap, RIGHTARG = bitmap, FUNCTION = bitmap_ge,
	COMMUTATOR = <=, NEGATOR = <, RESTRICT = scalargesel, JOIN = scalargejoinsel);
COMMENT ON OPERATOR >= (bitmap, bitmap) IS 'greater than or equal';

CREATE FUNCTION bitmap_cmp(a bitmap, b bitmap) RETURNS integer
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_cmp'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_cmp(bitmap, bitmap) IS 'less-equal-greater';

CREATE OPERATOR CLASS bitmap_ops DEFAULT FOR TYPE bitmap USING btree AS
	OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >,
	FUNCTION 1 bitmap_cmp(bitmap, bitmap);

CREATE FUNCTION bitmap_hash(b bitmap) RETURNS integer
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_hash'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_hash(bitmap) IS 'hash of the members';

CREATE FUNCTION bitmap_hash_extended(b bitmap, seed bigint) RETURNS bigint
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_hash_extended'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_hash_extended(bitmap, bigint) IS 'hash of the members';

CREATE OPERATOR CLASS bitmap_ops DEFAULT FOR TYPE bitmap USING hash AS
	OPERATOR 1 =,
	FUNCTION 1 bitmap_hash(bitmap), FUNCTION 2 bitmap_hash_extended(bitmap, bigint);
