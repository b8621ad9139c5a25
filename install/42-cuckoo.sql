
-- cuckoo: type

CREATE TYPE cuckoo;

CREATE FUNCTION cuckoo_in(text cstring) RETURNS cuckoo
	AS 'MODULE_PATHNAME', 'pgbitmap_cuckoo_in'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuckoo_in(cstring) IS 'I/O';

CREATE FUNCTION cuckoo_out(value cuckoo) RETURNS cstring
	AS 'MODULE_PATHNAME', 'pgbitmap_filter_out'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuckoo_out(cuckoo) IS 'I/O';

CREATE FUNCTION cuckoo_recv(message internal) RETURNS cuckoo
	AS 'MODULE_PATHNAME', 'pgbitmap_cuckoo_recv'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuckoo_recv(internal) IS 'I/O';

CREATE FUNCTION cuckoo_send(value cuckoo) RETURNS bytea
	AS 'MODULE_PATHNAME', 'pgbitmap_filter_send'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuckoo_send(cuckoo) IS 'I/O';

CREATE TYPE cuckoo (
	INPUT = cuckoo_in, OUTPUT = cuckoo_out,
	RECEIVE = cuckoo_recv, SEND = cuckoo_send,
	STORAGE = external
);
COMMENT ON TYPE cuckoo IS 'cuckoo filter: an approximate set of keys that can be removed';

-- cuckoo: functions and operators

CREATE FUNCTION cf_new(capacity float8, fpp float8 DEFAULT 0.01) RETURNS cuckoo
	AS 'MODULE_PATHNAME', 'pgbitmap_cf_new'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cf_new(float8, float8) IS 'empty cuckoo filter';

CREATE FUNCTION cf_add(f cuckoo, key bigint) RETURNS cuckoo
	AS 'MODULE_PATHNAME', 'pgbitmap_cf_add_bigint'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cf_add(cuckoo, bigint) IS 'filter with one more copy of a key';

CREATE FUNCTION cf_add(f cuckoo, key text) RETURNS cuckoo
	AS 'MODULE_PATHNAME', 'pgbitmap_cf_add_text'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cf_add(cuckoo, text) IS 'filter with one more copy of a key';

CREATE FUNCTION cf_add(f cuckoo, key uuid) RETURNS cuckoo
	AS 'MODULE_PATHNAME', 'pgbitmap_cf_add_uuid'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cf_add(cuckoo, uuid) IS 'filter with one more copy of a key';

CREATE FUNCTION cf_add(f cuckoo, key bytea) RETURNS cuckoo
	AS 'MODULE_PATHNAME', 'pgbitmap_cf_add_bytea'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cf_add(cuckoo, bytea) IS 'filter with one more copy of a key';

CREATE FUNCTION cf_add_all(f cuckoo, keys anyarray) RETURNS cuckoo
	AS 'MODULE_PATHNAME', 'pgbitmap_cf_add_all'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cf_add_all(cuckoo, anyarray) IS 'filter with one more copy of each element';

CREATE FUNCTION cf_remove(f cuckoo, key bigint) RETURNS cuckoo
	AS 'MODULE_PATHNAME', 'pgbitmap_cf_remove_bigint'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cf_remove(cuckoo, bigint) IS 'filter with one copy of a key fewer';

CREATE FUNCTION cf_remove(f cuckoo, key text) RETURNS cuckoo
	AS 'MODULE_PATHNAME', 'pgbitmap_cf_remove_text'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cf_remove(cuckoo, text) IS 'filter with one copy of a key fewer';

CREATE FUNCTION cf_remove(f cuckoo, key uuid) RETURNS cuckoo
	AS 'MODULE_PATHNAME', 'pgbitmap_cf_remove_uuid'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cf_remove(cuckoo, uuid) IS 'filter with one copy of a key fewer';

CREATE FUNCTION cf_remove(f cuckoo, key bytea) RETURNS cuckoo
	AS 'MODULE_PATHNAME', 'pgbitmap_cf_remove_bytea'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cf_remove(cuckoo, bytea) IS 'filter with one copy of a key fewer';

CREATE FUNCTION cf_remove_all(f cuckoo, keys anyarray) RETURNS cuckoo
	AS 'MODULE_PATHNAME', 'pgbitmap_cf_remove_all'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cf_remove_all(cuckoo, anyarray) IS 'filter with one copy of each element fewer';

CREATE FUNCTION cf_contains(f cuckoo, key bigint) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_cf_contains_bigint'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT bitmap_member_support;
COMMENT ON FUNCTION cf_contains(cuckoo, bigint) IS 'false if the key is certainly absent';

CREATE OPERATOR @> (LEFTARG = cuckoo, RIGHTARG = bigint, FUNCTION = cf_contains);
COMMENT ON OPERATOR @> (cuckoo, bigint) IS 'probably contains';

CREATE FUNCTION cf_contains(f cuckoo, key text) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_cf_contains_text'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT bitmap_member_support;
COMMENT ON FUNCTION cf_contains(cuckoo, text) IS 'false if the key is certainly absent';

CREATE OPERATOR @> (LEFTARG = cuckoo, RIGHTARG = text, FUNCTION = cf_contains);
COMMENT ON OPERATOR @> (cuckoo, text) IS 'probably contains';

CREATE FUNCTION cf_contains(f cuckoo, key uuid) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_cf_contains_uuid'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT bitmap_member_support;
COMMENT ON FUNCTION cf_contains(cuckoo, uuid) IS 'false if the key is certainly absent';

CREATE OPERATOR @> (LEFTARG = cuckoo, RIGHTARG = uuid, FUNCTION = cf_contains);
COMMENT ON OPERATOR @> (cuckoo, uuid) IS 'probably contains';

CREATE FUNCTION cf_contains(f cuckoo, key bytea) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_cf_contains_bytea'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT bitmap_member_support;
COMMENT ON FUNCTION cf_contains(cuckoo, bytea) IS 'false if the key is certainly absent';

CREATE OPERATOR @> (LEFTARG = cuckoo, RIGHTARG = bytea, FUNCTION = cf_contains);
COMMENT ON OPERATOR @> (cuckoo, bytea) IS 'probably contains';

CREATE FUNCTION cf_info(
	f cuckoo,
	OUT capacity bigint,
	OUT fpp float8,
	OUT keys bigint,
	OUT current_fpp float8,
	OUT layers integer,
	OUT bytes bigint)
	AS 'MODULE_PATHNAME', 'pgbitmap_cf_info'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cf_info(cuckoo) IS 'parameters, fill and size of a filter';

-- cuckoo: aggregates

CREATE TYPE cuckoo_state;

CREATE FUNCTION cuckoo_state_in(text cstring) RETURNS cuckoo_state
	AS 'MODULE_PATHNAME', 'pgbitmap_cuckoo_state_in'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuckoo_state_in(cstring) IS 'I/O';

CREATE FUNCTION cuckoo_state_out(value cuckoo_state) RETURNS cstring
	AS 'MODULE_PATHNAME', 'pgbitmap_filter_out'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuckoo_state_out(cuckoo_state) IS 'I/O';

CREATE FUNCTION cuckoo_state_recv(message internal) RETURNS cuckoo_state
	AS 'MODULE_PATHNAME', 'pgbitmap_cuckoo_state_recv'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuckoo_state_recv(internal) IS 'I/O';

CREATE FUNCTION cuckoo_state_send(value cuckoo_state) RETURNS bytea
	AS 'MODULE_PATHNAME', 'pgbitmap_filter_send'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuckoo_state_send(cuckoo_state) IS 'I/O';

CREATE TYPE cuckoo_state (
	INPUT = cuckoo_state_in, OUTPUT = cuckoo_state_out,
	RECEIVE = cuckoo_state_recv, SEND = cuckoo_state_send,
	STORAGE = external
);
COMMENT ON TYPE cuckoo_state IS 'state of cf_agg';

CREATE FUNCTION cuckoo_state_combine(a cuckoo_state, b cuckoo_state) RETURNS cuckoo_state
	AS 'MODULE_PATHNAME', 'pgbitmap_filter_state_combine'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cuckoo_state_combine(cuckoo_state, cuckoo_state)
	IS 'aggregate combine function';

CREATE FUNCTION cuckoo_state_final(state cuckoo_state) RETURNS cuckoo
	AS 'MODULE_PATHNAME', 'pgbitmap_filter_state_final'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cuckoo_state_final(cuckoo_state) IS 'aggregate final function';

CREATE FUNCTION cuckoo_state_final_or_empty(state cuckoo_state) RETURNS cuckoo
	AS 'MODULE_PATHNAME', 'pgbitmap_cuckoo_state_final_or_empty'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cuckoo_state_final_or_empty(cuckoo_state) IS 'aggregate final function';

CREATE FUNCTION cuckoo_state_add(state cuckoo_state, key bigint) RETURNS cuckoo_state
	AS 'MODULE_PATHNAME', 'pgbitmap_cuckoo_state_add_bigint'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cuckoo_state_add(cuckoo_state, bigint) IS 'aggregate transition function';

CREATE AGGREGATE cf_agg(key bigint) (
	SFUNC = cuckoo_state_add, STYPE = cuckoo_state, SSPACE = 4096,
	COMBINEFUNC = cuckoo_state_combine, FINALFUNC = cuckoo_state_final_or_empty, PARALLEL = SAFE
);
COMMENT ON AGGREGATE cf_agg(bigint) IS 'cuckoo filter sized for the keys seen';

CREATE FUNCTION cuckoo_state_add(state cuckoo_state, key bigint, capacity float8)
	RETURNS cuckoo_state
	AS 'MODULE_PATHNAME', 'pgbitmap_cuckoo_state_add_bigint'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cuckoo_state_add(cuckoo_state, bigint, float8)
	IS 'aggregate transition function';

CREATE AGGREGATE cf_agg(key bigint, capacity float8) (
	SFUNC = cuckoo_state_add, STYPE = cuckoo_state, SSPACE = 4096,
	COMBINEFUNC = cuckoo_state_combine, FINALFUNC = cuckoo_state_final, PARALLEL = SAFE
);
COMMENT ON AGGREGATE cf_agg(bigint, float8) IS 'cuckoo filter of a stated capacity';

CREATE FUNCTION cuckoo_state_add(state cuckoo_state, key bigint, capacity float8, fpp float8)
	RETURNS cuckoo_state
	AS 'MODULE_PATHNAME', 'pgbitmap_cuckoo_state_add_bigint'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cuckoo_state_add(cuckoo_state, bigint, float8, float8)
	IS 'aggregate transition function';

CREATE AGGREGATE cf_agg(key bigint, capacity float8, fpp float8) (
	SFUNC = cuckoo_state_add, STYPE = cuckoo_state, SSPACE = 4096,
	COMBINEFUNC = cuckoo_state_combine, FINALFUNC = cuckoo_state_final, PARALLEL = SAFE
);
COMMENT ON AGGREGATE cf_agg(bigint, float8, float8)
	IS 'cuckoo filter of a stated capacity and false-positive rate';

CREATE FUNCTION cuckoo_state_add(state cuckoo_state, key text) RETURNS cuckoo_state
	AS 'MODULE_PATHNAME', 'pgbitmap_cuckoo_state_add_text'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cuckoo_state_add(cuckoo_state, text) IS 'aggregate transition function';

CREATE AGGREGATE cf_agg(key text) (
	SFUNC = cuckoo_state_add, STYPE = cuckoo_state, SSPACE = 4096,
	COMBINEFUNC = cuckoo_state_combine, FINALFUNC = cuckoo_state_final_or_empty, PARALLEL = SAFE
);
COMMENT ON AGGREGATE cf_agg(text) IS 'cuckoo filter sized for the keys seen';

CREATE FUNCTION cuckoo_state_add(state cuckoo_state, key text, capacity float8) RETURNS cuckoo_state
	AS 'MODULE_PATHNAME', 'pgbitmap_cuckoo_state_add_text'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cuckoo_state_add(cuckoo_state, text, float8) IS 'aggregate transition function';

CREATE AGGREGATE cf_agg(key text, capacity float8) (
	SFUNC = cuckoo_state_add, STYPE = cuckoo_state, SSPACE = 4096,
	COMBINEFUNC = cuckoo_state_combine, FINALFUNC = cuckoo_state_final, PARALLEL = SAFE
);
COMMENT ON AGGREGATE cf_agg(text, float8) IS 'cuckoo filter of a stated capacity';

CREATE FUNCTION cuckoo_state_add(state cuckoo_state, key text, capacity float8, fpp float8)
	RETURNS cuckoo_state
	AS 'MODULE_PATHNAME', 'pgbitmap_cuckoo_state_add_text'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cuckoo_state_add(cuckoo_state, text, float8, float8)
	IS 'aggregate transition function';

CREATE AGGREGATE cf_agg(key text, capacity float8, fpp float8) (
	SFUNC = cuckoo_state_add, STYPE = cuckoo_state, SSPACE = 4096,
	COMBINEFUNC = cuckoo_state_combine, FINALFUNC = cuckoo_state_final, PARALLEL = SAFE
);
COMMENT ON AGGREGATE cf_agg(text, float8, float8)
	IS 'cuckoo filter of a stated capacity and false-positive rate';

CREATE FUNCTION cuckoo_state_add(state cuckoo_state, key uuid) RETURNS cuckoo_state
	AS 'MODULE_PATHNAME', 'pgbitmap_cuckoo_state_add_uuid'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cuckoo_state_add(cuckoo_state, uuid) IS 'aggregate transition function';

CREATE AGGREGATE cf_agg(key uuid) (
	SFUNC = cuckoo_state_add, STYPE = cuckoo_state, SSPACE = 4096,
	COMBINEFUNC = cuckoo_state_combine, FINALFUNC = cuckoo_state_final_or_empty, PARALLEL = SAFE
);
COMMENT ON AGGREGATE cf_agg(uuid) IS 'cuckoo filter sized for the keys seen';

CREATE FUNCTION cuckoo_state_add(state cuckoo_state, key uuid, capacity float8) RETURNS cuckoo_state
	AS 'MODULE_PATHNAME', 'pgbitmap_cuckoo_state_add_uuid'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cuckoo_state_add(cuckoo_state, uuid, float8) IS 'aggregate transition function';

CREATE AGGREGATE cf_agg(key uuid, capacity float8) (
	SFUNC = cuckoo_state_add, STYPE = cuckoo_state, SSPACE = 4096,
	COMBINEFUNC = cuckoo_state_combine, FINALFUNC = cuckoo_state_final, PARALLEL = SAFE
);
COMMENT ON AGGREGATE cf_agg(uuid, float8) IS 'cuckoo filter of a stated capacity';

CREATE FUNCTION cuckoo_state_add(state cuckoo_state, key uuid, capacity float8, fpp float8)
	RETURNS cuckoo_state
	AS 'MODULE_PATHNAME', 'pgbitmap_cuckoo_state_add_uuid'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cuckoo_state_add(cuckoo_state, uuid, float8, float8)
	IS 'aggregate transition function';

CREATE AGGREGATE cf_agg(key uuid, capacity float8, fpp float8) (
	SFUNC = cuckoo_state_add, STYPE = cuckoo_state, SSPACE = 4096,
	COMBINEFUNC = cuckoo_state_combine, FINALFUNC = cuckoo_state_final, PARALLEL = SAFE
);
COMMENT ON AGGREGATE cf_agg(uuid, float8, float8)
	IS 'cuckoo filter of a stated capacity and false-positive rate';

CREATE FUNCTION cuckoo_state_add(state cuckoo_state, key bytea) RETURNS cuckoo_state
	AS 'MODULE_PATHNAME', 'pgbitmap_cuckoo_state_add_bytea'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cuckoo_state_add(cuckoo_state, bytea) IS 'aggregate transition function';

CREATE AGGREGATE cf_agg(key bytea) (
	SFUNC = cuckoo_state_add, STYPE = cuckoo_state, SSPACE = 4096,
	COMBINEFUNC = cuckoo_state_combine, FINALFUNC = cuckoo_state_final_or_empty, PARALLEL = SAFE
);
COMMENT ON AGGREGATE cf_agg(bytea) IS 'cuckoo filter sized for the keys seen';

CREATE FUNCTION cuckoo_state_add(state cuckoo_state, key bytea, capacity float8)
	RETURNS cuckoo_state
	AS 'MODULE_PATHNAME', 'pgbitmap_cuckoo_state_add_bytea'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cuckoo_state_add(cuckoo_state, bytea, float8)
	IS 'aggregate transition function';

CREATE AGGREGATE cf_agg(key bytea, capacity float8) (
	SFUNC = cuckoo_state_add, STYPE = cuckoo_state, SSPACE = 4096,
	COMBINEFUNC = cuckoo_state_combine, FINALFUNC = cuckoo_state_final, PARALLEL = SAFE
);
COMMENT ON AGGREGATE cf_agg(bytea, float8) IS 'cuckoo filter of a stated capacity';

CREATE FUNCTION cuckoo_state_add(state cuckoo_state, key bytea, capacity float8, fpp float8)
	RETURNS cuckoo_state
	AS 'MODULE_PATHNAME', 'pgbitmap_cuckoo_state_add_bytea'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION cuckoo_state_add(cuckoo_state, bytea, float8, float8)
	IS 'aggregate transition function';

CREATE AGGREGATE cf_agg(key bytea, capacity float8, fpp float8) (
	SFUNC = cuckoo_state_add, STYPE = cuckoo_state, SSPACE = 4096,
	COMBINEFUNC = cuckoo_state_combine, FINALFUNC = cuckoo_state_final, PARALLEL = SAFE
);
COMMENT ON AGGREGATE cf_agg(bytea, float8, float8)
	IS 'cuckoo filter of a stated capacity and false-positive rate';
