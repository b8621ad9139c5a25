
-- bitmap: aggregates. Citus runs an aggregate on its workers only if the state has a real type.

CREATE TYPE bitmap_state;

CREATE FUNCTION bitmap_state_in(text cstring) RETURNS bitmap_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_in'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_state_in(cstring) IS 'I/O';

CREATE FUNCTION bitmap_state_out(value bitmap_state) RETURNS cstring
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_state_out'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_state_out(bitmap_state) IS 'I/O';

CREATE FUNCTION bitmap_state_recv(message internal) RETURNS bitmap_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_recv'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_state_recv(internal) IS 'I/O';

CREATE FUNCTION bitmap_state_send(value bitmap_state) RETURNS bytea
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_state_send'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_state_send(bitmap_state) IS 'I/O';

CREATE TYPE bitmap_state (
	INPUT = bitmap_state_in, OUTPUT = bitmap_state_out,
	RECEIVE = bitmap_state_recv, SEND = bitmap_state_send,
	STORAGE = plain
);
COMMENT ON TYPE bitmap_state IS 'state of the bitmap aggregates';

CREATE FUNCTION bitmap_agg_add(state bitmap_state, id smallint) RETURNS bitmap_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_agg_int2'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_agg_add(bitmap_state, smallint) IS 'aggregate transition function';

CREATE FUNCTION bitmap_agg_add(state bitmap_state, id integer) RETURNS bitmap_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_agg_int4'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_agg_add(bitmap_state, integer) IS 'aggregate transition function';

CREATE FUNCTION bitmap_agg_add(state bitmap_state, id bigint) RETURNS bitmap_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_agg_int8'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_agg_add(bitmap_state, bigint) IS 'aggregate transition function';

CREATE FUNCTION bitmap_or_agg_add(state bitmap_state, b bitmap) RETURNS bitmap_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_or_agg_add'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_or_agg_add(bitmap_state, bitmap) IS 'aggregate transition function';

CREATE FUNCTION bitmap_or_agg_combine(state bitmap_state, other bitmap_state) RETURNS bitmap_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_or_agg_combine'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_or_agg_combine(bitmap_state, bitmap_state)
	IS 'aggregate combine function';

CREATE FUNCTION bitmap_xor_agg_add(state bitmap_state, b bitmap) RETURNS bitmap_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_xor_agg_add'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_xor_agg_add(bitmap_state, bitmap) IS 'aggregate transition function';

CREATE FUNCTION bitmap_xor_agg_combine(state bitmap_state, other bitmap_state) RETURNS bitmap_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_xor_agg_combine'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_xor_agg_combine(bitmap_state, bitmap_state)
	IS 'aggregate combine function';

CREATE FUNCTION bitmap_agg_final(state bitmap_state) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_agg_final'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_agg_final(bitmap_state) IS 'aggregate final function';

CREATE AGGREGATE bitmap_agg(id smallint) (
	STYPE = bitmap_state, SSPACE = 256, PARALLEL = SAFE,
	SFUNC = bitmap_agg_add, FINALFUNC = bitmap_agg_final, COMBINEFUNC = bitmap_or_agg_combine
);
COMMENT ON AGGREGATE bitmap_agg(smallint) IS 'set of the ids';

CREATE AGGREGATE bitmap_agg(id integer) (
	STYPE = bitmap_state, SSPACE = 256, PARALLEL = SAFE,
	SFUNC = bitmap_agg_add, FINALFUNC = bitmap_agg_final, COMBINEFUNC = bitmap_or_agg_combine
);
COMMENT ON AGGREGATE bitmap_agg(integer) IS 'set of the ids';

CREATE AGGREGATE bitmap_agg(id bigint) (
	STYPE = bitmap_state, SSPACE = 256, PARALLEL = SAFE,
	SFUNC = bitmap_agg_add, FINALFUNC = bitmap_agg_final, COMBINEFUNC = bitmap_or_agg_combine
);
COMMENT ON AGGREGATE bitmap_agg(bigint) IS 'set of the ids';

CREATE AGGREGATE bitmap_or_agg(b bitmap) (
	STYPE = bitmap_state, SSPACE = 2048, PARALLEL = SAFE,
	SFUNC = bitmap_or_agg_add, FINALFUNC = bitmap_agg_final, COMBINEFUNC = bitmap_or_agg_combine
);
COMMENT ON AGGREGATE bitmap_or_agg(bitmap) IS 'union';

CREATE AGGREGATE bitmap_xor_agg(b bitmap) (
	STYPE = bitmap_state, SSPACE = 2048, PARALLEL = SAFE,
	SFUNC = bitmap_xor_agg_add, FINALFUNC = bitmap_agg_final, COMBINEFUNC = bitmap_xor_agg_combine
);
COMMENT ON AGGREGATE bitmap_xor_agg(bitmap) IS 'ids in an odd number of the sets';

CREATE AGGREGATE bitmap_and_agg(b bitmap) (
	STYPE = bitmap, SSPACE = 256, PARALLEL = SAFE,
	SFUNC = bitmap_and, COMBINEFUNC = bitmap_and
);
COMMENT ON AGGREGATE bitmap_and_agg(bitmap) IS 'intersection';
