
-- bitmap: tag formulas

CREATE TYPE bitmap_match_state;

CREATE FUNCTION bitmap_match_state_in(text cstring) RETURNS bitmap_match_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_match_state_in'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_match_state_in(cstring) IS 'I/O';

CREATE FUNCTION bitmap_match_state_out(value bitmap_match_state) RETURNS cstring
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_match_state_out'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_match_state_out(bitmap_match_state) IS 'I/O';

CREATE FUNCTION bitmap_match_state_recv(message internal) RETURNS bitmap_match_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_match_state_recv'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_match_state_recv(internal) IS 'I/O';

CREATE FUNCTION bitmap_match_state_send(value bitmap_match_state) RETURNS bytea
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_match_state_send'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_match_state_send(bitmap_match_state) IS 'I/O';

CREATE TYPE bitmap_match_state (
	INPUT = bitmap_match_state_in, OUTPUT = bitmap_match_state_out,
	RECEIVE = bitmap_match_state_recv, SEND = bitmap_match_state_send,
	STORAGE = plain
);
COMMENT ON TYPE bitmap_match_state IS 'state of bitmap_match_agg';

CREATE FUNCTION bitmap_match_agg_add(state bitmap_match_state, tag text, ids bitmap, formula text)
	RETURNS bitmap_match_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_match_agg_text'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_match_agg_add(bitmap_match_state, text, bitmap, text)
	IS 'aggregate transition function';

CREATE FUNCTION bitmap_match_agg_add(state bitmap_match_state, tag bigint, ids bitmap, formula text)
	RETURNS bitmap_match_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_match_agg_int8'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_match_agg_add(bitmap_match_state, bigint, bitmap, text)
	IS 'aggregate transition function';

CREATE FUNCTION bitmap_match_agg_combine(state bitmap_match_state, other bitmap_match_state)
	RETURNS bitmap_match_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_match_agg_combine'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_match_agg_combine(bitmap_match_state, bitmap_match_state)
	IS 'aggregate combine function';

CREATE FUNCTION bitmap_match_agg_final(state bitmap_match_state) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_match_agg_final'
	LANGUAGE C IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION bitmap_match_agg_final(bitmap_match_state) IS 'aggregate final function';

CREATE AGGREGATE bitmap_match_agg(tag text, ids bitmap, formula text) (
	STYPE = bitmap_match_state, SSPACE = 8192, PARALLEL = SAFE,
	SFUNC = bitmap_match_agg_add, FINALFUNC = bitmap_match_agg_final,
	COMBINEFUNC = bitmap_match_agg_combine
);
COMMENT ON AGGREGATE bitmap_match_agg(text, bitmap, text) IS 'ids that satisfy a tag formula';

CREATE AGGREGATE bitmap_match_agg(tag bigint, ids bitmap, formula text) (
	STYPE = bitmap_match_state, SSPACE = 8192, PARALLEL = SAFE,
	SFUNC = bitmap_match_agg_add, FINALFUNC = bitmap_match_agg_final,
	COMBINEFUNC = bitmap_match_agg_combine
);
COMMENT ON AGGREGATE bitmap_match_agg(bigint, bitmap, text) IS 'ids that satisfy a tag formula';

CREATE FUNCTION bitmap_match_tags(formula text) RETURNS text[]
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_match_tags'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10;
COMMENT ON FUNCTION bitmap_match_tags(text) IS 'tags that a formula names';
