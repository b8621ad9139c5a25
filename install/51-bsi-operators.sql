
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
