
-- bsi: operators

CREATE FUNCTION bsi_add(s bsi, t bsi) RETURNS bsi
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_add'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bsi_add(bsi, bsi) IS 'implementation of + operator';
CREATE OPERATOR + (LEFTARG = bsi, RIGHTARG = bsi, FUNCTION = bsi_add, COMMUTATOR = +);
COMMENT ON OPERATOR + (bsi, bsi) IS 'add by id';

CREATE FUNCTION bsi_concat(s bsi, t bsi) RETURNS bsi
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_concat'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bsi_concat(bsi, bsi) IS 'implementation of || operator';
CREATE OPERATOR || (LEFTARG = bsi, RIGHTARG = bsi, FUNCTION = bsi_concat);
COMMENT ON OPERATOR || (bsi, bsi) IS 'entries of both; the right side wins';

CREATE FUNCTION bsi_keep(s bsi, b bitmap) RETURNS bsi
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_keep'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bsi_keep(bsi, bitmap) IS 'implementation of & operator';
CREATE OPERATOR & (LEFTARG = bsi, RIGHTARG = bitmap, FUNCTION = bsi_keep);
COMMENT ON OPERATOR & (bsi, bitmap) IS 'keep the ids in a set';

CREATE FUNCTION bsi_drop(s bsi, b bitmap) RETURNS bsi
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_drop'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bsi_drop(bsi, bitmap) IS 'implementation of - operator';
CREATE OPERATOR - (LEFTARG = bsi, RIGHTARG = bitmap, FUNCTION = bsi_drop);
COMMENT ON OPERATOR - (bsi, bitmap) IS 'drop the ids in a set';

CREATE FUNCTION bsi_drop(s bsi, id bigint) RETURNS bsi
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_drop_id'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bsi_drop(bsi, bigint) IS 'implementation of - operator';
CREATE OPERATOR - (LEFTARG = bsi, RIGHTARG = bigint, FUNCTION = bsi_drop);
COMMENT ON OPERATOR - (bsi, bigint) IS 'drop an id';

-- An untyped literal or parameter after "-" suits both operators above, and the parser would give
-- up, unless some candidate takes a string type there. text would capture "$1 - key", which means
-- jsonb's operator, so this is a string type that nothing is cast to implicitly. It has bitmap's
-- bytes and bitmap's input, which takes a bare id too.
CREATE TYPE bitmap_literal;

CREATE FUNCTION bitmap_literal_in(text cstring) RETURNS bitmap_literal
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_in'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_literal_in(cstring) IS 'I/O';

CREATE FUNCTION bitmap_literal_out(value bitmap_literal) RETURNS cstring
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_out'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_literal_out(bitmap_literal) IS 'I/O';

CREATE FUNCTION bitmap_literal_recv(message internal) RETURNS bitmap_literal
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_recv'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_literal_recv(internal) IS 'I/O';

CREATE FUNCTION bitmap_literal_send(value bitmap_literal) RETURNS bytea
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_send'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_literal_send(bitmap_literal) IS 'I/O';

CREATE TYPE bitmap_literal (
	INPUT = bitmap_literal_in, OUTPUT = bitmap_literal_out,
	RECEIVE = bitmap_literal_recv, SEND = bitmap_literal_send,
	CATEGORY = 'S', STORAGE = external
);
COMMENT ON TYPE bitmap_literal IS 'untyped id or set on the right of bsi''s - operator';

CREATE FUNCTION bsi_drop(s bsi, ids bitmap_literal) RETURNS bsi
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_drop'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bsi_drop(bsi, bitmap_literal) IS 'implementation of - operator';
CREATE OPERATOR - (LEFTARG = bsi, RIGHTARG = bitmap_literal, FUNCTION = bsi_drop);
COMMENT ON OPERATOR - (bsi, bitmap_literal) IS 'drop an untyped id or set';

CREATE FUNCTION bsi_get(s bsi, id bigint) RETURNS bigint
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_get'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bsi_get(bsi, bigint) IS 'implementation of -> operator';
CREATE OPERATOR -> (LEFTARG = bsi, RIGHTARG = bigint, FUNCTION = bsi_get);
COMMENT ON OPERATOR -> (bsi, bigint) IS 'value of an id';

CREATE FUNCTION bsi_equal(s bsi, t bsi) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_equal'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bsi_equal(bsi, bsi) IS 'implementation of = operator';
CREATE OPERATOR = (LEFTARG = bsi, RIGHTARG = bsi, FUNCTION = bsi_equal,
	COMMUTATOR = =, NEGATOR = <>, RESTRICT = eqsel, JOIN = eqjoinsel);
COMMENT ON OPERATOR = (bsi, bsi) IS 'equal';

CREATE FUNCTION bsi_not_equal(s bsi, t bsi) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_not_equal'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bsi_not_equal(bsi, bsi) IS 'implementation of <> operator';
CREATE OPERATOR <> (LEFTARG = bsi, RIGHTARG = bsi, FUNCTION = bsi_not_equal,
	COMMUTATOR = <>, NEGATOR = =, RESTRICT = neqsel, JOIN = neqjoinsel);
COMMENT ON OPERATOR <> (bsi, bsi) IS 'not equal';
