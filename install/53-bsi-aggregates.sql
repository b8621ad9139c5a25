
-- bsi: aggregates

CREATE TYPE bsi_state;

CREATE FUNCTION bsi_state_in(text cstring) RETURNS bsi_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_state_in'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bsi_state_in(cstring) IS 'I/O';

CREATE FUNCTION bsi_state_out(value bsi_state) RETURNS cstring
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_state_out'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bsi_state_out(bsi_state) IS 'I/O';

CREATE FUNCTION bsi_state_recv(message internal) RETURNS bsi_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_state_recv'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bsi_state_recv(internal) IS 'I/O';

CREATE FUNCTION bsi_state_send(value bsi_state) RETURNS bytea
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_send'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bsi_state_send(bsi_state) IS 'I/O';

CREATE TYPE bsi_state (
	INPUT = bsi_state_in, OUTPUT = bsi_state_out,
	RECEIVE = bsi_state_recv, SEND = bsi_state_send,
	STORAGE = plain
);
COMMENT ON TYPE bsi_state IS 'state of the bsi aggregates';

CREATE FUNCTION bsi_agg_add(state bsi_state, id bigint, value bigint) RETURNS bsi_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_agg_add'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bsi_agg_add(bsi_state, bigint, bigint) IS 'aggregate transition function';

CREATE FUNCTION bsi_count_agg_add(state bsi_state, id bigint) RETURNS bsi_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_count_agg_id'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bsi_count_agg_add(bsi_state, bigint) IS 'aggregate transition function';

CREATE FUNCTION bsi_count_agg_add(state bsi_state, b bitmap) RETURNS bsi_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_count_agg_set'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bsi_count_agg_add(bsi_state, bitmap) IS 'aggregate transition function';

CREATE FUNCTION bsi_sum_agg_add(state bsi_state, s bsi) RETURNS bsi_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_sum_agg_add'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bsi_sum_agg_add(bsi_state, bsi) IS 'aggregate transition function';

CREATE FUNCTION bsi_agg_combine(state bsi_state, other bsi_state) RETURNS bsi_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_sum_agg_add'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bsi_agg_combine(bsi_state, bsi_state) IS 'aggregate combine function';

CREATE FUNCTION bsi_agg_final(state bsi_state) RETURNS bsi
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_agg_final'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bsi_agg_final(bsi_state) IS 'aggregate final function';

CREATE AGGREGATE bsi_agg(id bigint, value bigint) (
	STYPE = bsi_state, SSPACE = 512, PARALLEL = SAFE,
	SFUNC = bsi_agg_add, FINALFUNC = bsi_agg_final, COMBINEFUNC = bsi_agg_combine
);
COMMENT ON AGGREGATE bsi_agg(bigint, bigint) IS 'sum of the values of each id';

CREATE AGGREGATE bsi_count_agg(id bigint) (
	STYPE = bsi_state, SSPACE = 512, PARALLEL = SAFE,
	SFUNC = bsi_count_agg_add, FINALFUNC = bsi_agg_final, COMBINEFUNC = bsi_agg_combine
);
COMMENT ON AGGREGATE bsi_count_agg(bigint) IS 'number of rows with each id';

CREATE AGGREGATE bsi_count_agg(b bitmap) (
	STYPE = bsi_state, SSPACE = 2048, PARALLEL = SAFE,
	SFUNC = bsi_count_agg_add, FINALFUNC = bsi_agg_final, COMBINEFUNC = bsi_agg_combine
);
COMMENT ON AGGREGATE bsi_count_agg(bitmap) IS 'number of sets that hold each id';

CREATE AGGREGATE bsi_sum_agg(s bsi) (
	STYPE = bsi_state, SSPACE = 2048, PARALLEL = SAFE,
	SFUNC = bsi_sum_agg_add, FINALFUNC = bsi_agg_final, COMBINEFUNC = bsi_agg_combine
);
COMMENT ON AGGREGATE bsi_sum_agg(bsi) IS 'sum by id';
