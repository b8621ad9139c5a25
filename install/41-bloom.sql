
-- bloom: type

CREATE TYPE bloom;

CREATE FUNCTION bloom_in(text cstring) RETURNS bloom
	AS 'MODULE_PATHNAME', 'pgbitmap_bloom_in'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bloom_in(cstring) IS 'I/O';

CREATE FUNCTION bloom_out(value bloom) RETURNS cstring
	AS 'MODULE_PATHNAME', 'pgbitmap_filter_out'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bloom_out(bloom) IS 'I/O';

CREATE FUNCTION bloom_recv(message internal) RETURNS bloom
	AS 'MODULE_PATHNAME', 'pgbitmap_bloom_recv'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bloom_recv(internal) IS 'I/O';

CREATE FUNCTION bloom_send(value bloom) RETURNS bytea
	AS 'MODULE_PATHNAME', 'pgbitmap_filter_send'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bloom_send(bloom) IS 'I/O';

CREATE TYPE bloom (
	INPUT = bloom_in, OUTPUT = bloom_out,
	RECEIVE = bloom_recv, SEND = bloom_send,
	STORAGE = external
);
COMMENT ON TYPE bloom IS 'Bloom filter: an approximate set of keys, with no false negatives';

-- bloom: functions and operators

CREATE FUNCTION bf_new(capacity float8, fpp float8 DEFAULT 0.01, layout text DEFAULT 'native')
	RETURNS bloom
	AS 'MODULE_PATHNAME', 'pgbitmap_bf_new'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_new(float8, float8, text) IS 'empty Bloom filter';

CREATE FUNCTION bf_add(f bloom, key bigint) RETURNS bloom
	AS 'MODULE_PATHNAME', 'pgbitmap_bf_add_bigint'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_add(bloom, bigint) IS 'filter with a key added';

CREATE FUNCTION bf_add(f bloom, key text) RETURNS bloom
	AS 'MODULE_PATHNAME', 'pgbitmap_bf_add_text'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_add(bloom, text) IS 'filter with a key added';

CREATE FUNCTION bf_add(f bloom, key uuid) RETURNS bloom
	AS 'MODULE_PATHNAME', 'pgbitmap_bf_add_uuid'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_add(bloom, uuid) IS 'filter with a key added';

CREATE FUNCTION bf_add(f bloom, key bytea) RETURNS bloom
	AS 'MODULE_PATHNAME', 'pgbitmap_bf_add_bytea'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_add(bloom, bytea) IS 'filter with a key added';

CREATE FUNCTION bf_add_all(f bloom, keys anyarray) RETURNS bloom
	AS 'MODULE_PATHNAME', 'pgbitmap_bf_add_all'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_add_all(bloom, anyarray) IS 'filter with the keys of an array added';

CREATE FUNCTION bf_contains(f bloom, key bigint) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_bf_contains_bigint'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT bitmap_member_support;
COMMENT ON FUNCTION bf_contains(bloom, bigint) IS 'false if the key is certainly absent';

CREATE OPERATOR @> (LEFTARG = bloom, RIGHTARG = bigint, FUNCTION = bf_contains);
COMMENT ON OPERATOR @> (bloom, bigint) IS 'probably contains';

CREATE FUNCTION bf_contains(f bloom, key text) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_bf_contains_text'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT bitmap_member_support;
COMMENT ON FUNCTION bf_contains(bloom, text) IS 'false if the key is certainly absent';

CREATE OPERATOR @> (LEFTARG = bloom, RIGHTARG = text, FUNCTION = bf_contains);
COMMENT ON OPERATOR @> (bloom, text) IS 'probably contains';

CREATE FUNCTION bf_contains(f bloom, key uuid) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_bf_contains_uuid'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT bitmap_member_support;
COMMENT ON FUNCTION bf_contains(bloom, uuid) IS 'false if the key is certainly absent';

CREATE OPERATOR @> (LEFTARG = bloom, RIGHTARG = uuid, FUNCTION = bf_contains);
COMMENT ON OPERATOR @> (bloom, uuid) IS 'probably contains';

CREATE FUNCTION bf_contains(f bloom, key bytea) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_bf_contains_bytea'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT bitmap_member_support;
COMMENT ON FUNCTION bf_contains(bloom, bytea) IS 'false if the key is certainly absent';

CREATE OPERATOR @> (LEFTARG = bloom, RIGHTARG = bytea, FUNCTION = bf_contains);
COMMENT ON OPERATOR @> (bloom, bytea) IS 'probably contains';

CREATE FUNCTION bf_or(a bloom, b bloom) RETURNS bloom
	AS 'MODULE_PATHNAME', 'pgbitmap_bf_or'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bf_or(bloom, bloom) IS 'union of two filters';

CREATE OPERATOR | (LEFTARG = bloom, RIGHTARG = bloom, FUNCTION = bf_or);
COMMENT ON OPERATOR | (bloom, bloom) IS 'union';

CREATE FUNCTION bf_info(
	f bloom,
	OUT capacity bigint,
	OUT fpp float8,
	OUT keys bigint,
	OUT current_fpp float8,
	OUT layers integer,
	OUT bytes bigint,
	OUT layout text)
	AS 'MODULE_PATHNAME', 'pgbitmap_bf_info'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_info(bloom) IS 'parameters, fill and size of a filter';

CREATE FUNCTION bf_import(data bytea, layout text) RETURNS bloom
	AS 'MODULE_PATHNAME', 'pgbitmap_bf_import'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_import(bytea, text)
	IS 'filter from the bytes of Guava''s BloomFilter.writeTo';

CREATE FUNCTION bf_export(f bloom) RETURNS bytea
	AS 'MODULE_PATHNAME', 'pgbitmap_bf_export'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bf_export(bloom) IS 'bytes for Guava''s BloomFilter.readFrom';

-- bloom: aggregates

CREATE TYPE bloom_state;

CREATE FUNCTION bloom_state_in(text cstring) RETURNS bloom_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bloom_state_in'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bloom_state_in(cstring) IS 'I/O';

CREATE FUNCTION bloom_state_out(value bloom_state) RETURNS cstring
	AS 'MODULE_PATHNAME', 'pgbitmap_filter_out'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bloom_state_out(bloom_state) IS 'I/O';

CREATE FUNCTION bloom_state_recv(message internal) RETURNS bloom_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bloom_state_recv'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bloom_state_recv(internal) IS 'I/O';

CREATE FUNCTION bloom_state_send(value bloom_state) RETURNS bytea
	AS 'MODULE_PATHNAME', 'pgbitmap_filter_send'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bloom_state_send(bloom_state) IS 'I/O';

CREATE TYPE bloom_state (
	INPUT = bloom_state_in, OUTPUT = bloom_state_out,
	RECEIVE = bloom_state_recv, SEND = bloom_state_send,
	STORAGE = external
);
COMMENT ON TYPE bloom_state IS 'state of bf_agg';

CREATE FUNCTION bloom_state_combine(a bloom_state, b bloom_state) RETURNS bloom_state
	AS 'MODULE_PATHNAME', 'pgbitmap_filter_state_combine'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bloom_state_combine(bloom_state, bloom_state) IS 'aggregate combine function';

CREATE FUNCTION bloom_state_final(state bloom_state) RETURNS bloom
	AS 'MODULE_PATHNAME', 'pgbitmap_filter_state_final'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bloom_state_final(bloom_state) IS 'aggregate final function';

CREATE FUNCTION bloom_state_final_or_empty(state bloom_state) RETURNS bloom
	AS 'MODULE_PATHNAME', 'pgbitmap_bloom_state_final_or_empty'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bloom_state_final_or_empty(bloom_state) IS 'aggregate final function';

CREATE FUNCTION bloom_state_add(state bloom_state, key bigint) RETURNS bloom_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bloom_state_add_bigint'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bloom_state_add(bloom_state, bigint) IS 'aggregate transition function';

CREATE AGGREGATE bf_agg(key bigint) (
	SFUNC = bloom_state_add, STYPE = bloom_state, SSPACE = 4096,
	COMBINEFUNC = bloom_state_combine, FINALFUNC = bloom_state_final_or_empty, PARALLEL = SAFE
);
COMMENT ON AGGREGATE bf_agg(bigint) IS 'Bloom filter sized for the keys seen';

CREATE FUNCTION bloom_state_add(state bloom_state, key bigint, capacity float8) RETURNS bloom_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bloom_state_add_bigint'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bloom_state_add(bloom_state, bigint, float8) IS 'aggregate transition function';

CREATE AGGREGATE bf_agg(key bigint, capacity float8) (
	SFUNC = bloom_state_add, STYPE = bloom_state, SSPACE = 4096,
	COMBINEFUNC = bloom_state_combine, FINALFUNC = bloom_state_final, PARALLEL = SAFE
);
COMMENT ON AGGREGATE bf_agg(bigint, float8) IS 'Bloom filter of a stated capacity';

CREATE FUNCTION bloom_state_add(state bloom_state, key bigint, capacity float8, fpp float8)
	RETURNS bloom_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bloom_state_add_bigint'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bloom_state_add(bloom_state, bigint, float8, float8)
	IS 'aggregate transition function';

CREATE AGGREGATE bf_agg(key bigint, capacity float8, fpp float8) (
	SFUNC = bloom_state_add, STYPE = bloom_state, SSPACE = 4096,
	COMBINEFUNC = bloom_state_combine, FINALFUNC = bloom_state_final, PARALLEL = SAFE
);
COMMENT ON AGGREGATE bf_agg(bigint, float8, float8)
	IS 'Bloom filter of a stated capacity and false-positive rate';

CREATE FUNCTION bloom_state_add(state bloom_state, key text) RETURNS bloom_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bloom_state_add_text'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bloom_state_add(bloom_state, text) IS 'aggregate transition function';

CREATE AGGREGATE bf_agg(key text) (
	SFUNC = bloom_state_add, STYPE = bloom_state, SSPACE = 4096,
	COMBINEFUNC = bloom_state_combine, FINALFUNC = bloom_state_final_or_empty, PARALLEL = SAFE
);
COMMENT ON AGGREGATE bf_agg(text) IS 'Bloom filter sized for the keys seen';

CREATE FUNCTION bloom_state_add(state bloom_state, key text, capacity float8) RETURNS bloom_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bloom_state_add_text'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bloom_state_add(bloom_state, text, float8) IS 'aggregate transition function';

CREATE AGGREGATE bf_agg(key text, capacity float8) (
	SFUNC = bloom_state_add, STYPE = bloom_state, SSPACE = 4096,
	COMBINEFUNC = bloom_state_combine, FINALFUNC = bloom_state_final, PARALLEL = SAFE
);
COMMENT ON AGGREGATE bf_agg(text, float8) IS 'Bloom filter of a stated capacity';

CREATE FUNCTION bloom_state_add(state bloom_state, key text, capacity float8, fpp float8)
	RETURNS bloom_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bloom_state_add_text'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bloom_state_add(bloom_state, text, float8, float8)
	IS 'aggregate transition function';

CREATE AGGREGATE bf_agg(key text, capacity float8, fpp float8) (
	SFUNC = bloom_state_add, STYPE = bloom_state, SSPACE = 4096,
	COMBINEFUNC = bloom_state_combine, FINALFUNC = bloom_state_final, PARALLEL = SAFE
);
COMMENT ON AGGREGATE bf_agg(text, float8, float8)
	IS 'Bloom filter of a stated capacity and false-positive rate';

CREATE FUNCTION bloom_state_add(state bloom_state, key uuid) RETURNS bloom_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bloom_state_add_uuid'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bloom_state_add(bloom_state, uuid) IS 'aggregate transition function';

CREATE AGGREGATE bf_agg(key uuid) (
	SFUNC = bloom_state_add, STYPE = bloom_state, SSPACE = 4096,
	COMBINEFUNC = bloom_state_combine, FINALFUNC = bloom_state_final_or_empty, PARALLEL = SAFE
);
COMMENT ON AGGREGATE bf_agg(uuid) IS 'Bloom filter sized for the keys seen';

CREATE FUNCTION bloom_state_add(state bloom_state, key uuid, capacity float8) RETURNS bloom_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bloom_state_add_uuid'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bloom_state_add(bloom_state, uuid, float8) IS 'aggregate transition function';

CREATE AGGREGATE bf_agg(key uuid, capacity float8) (
	SFUNC = bloom_state_add, STYPE = bloom_state, SSPACE = 4096,
	COMBINEFUNC = bloom_state_combine, FINALFUNC = bloom_state_final, PARALLEL = SAFE
);
COMMENT ON AGGREGATE bf_agg(uuid, float8) IS 'Bloom filter of a stated capacity';

CREATE FUNCTION bloom_state_add(state bloom_state, key uuid, capacity float8, fpp float8)
	RETURNS bloom_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bloom_state_add_uuid'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bloom_state_add(bloom_state, uuid, float8, float8)
	IS 'aggregate transition function';

CREATE AGGREGATE bf_agg(key uuid, capacity float8, fpp float8) (
	SFUNC = bloom_state_add, STYPE = bloom_state, SSPACE = 4096,
	COMBINEFUNC = bloom_state_combine, FINALFUNC = bloom_state_final, PARALLEL = SAFE
);
COMMENT ON AGGREGATE bf_agg(uuid, float8, float8)
	IS 'Bloom filter of a stated capacity and false-positive rate';

CREATE FUNCTION bloom_state_add(state bloom_state, key bytea) RETURNS bloom_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bloom_state_add_bytea'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bloom_state_add(bloom_state, bytea) IS 'aggregate transition function';

CREATE AGGREGATE bf_agg(key bytea) (
	SFUNC = bloom_state_add, STYPE = bloom_state, SSPACE = 4096,
	COMBINEFUNC = bloom_state_combine, FINALFUNC = bloom_state_final_or_empty, PARALLEL = SAFE
);
COMMENT ON AGGREGATE bf_agg(bytea) IS 'Bloom filter sized for the keys seen';

CREATE FUNCTION bloom_state_add(state bloom_state, key bytea, capacity float8) RETURNS bloom_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bloom_state_add_bytea'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bloom_state_add(bloom_state, bytea, float8) IS 'aggregate transition function';

CREATE AGGREGATE bf_agg(key bytea, capacity float8) (
	SFUNC = bloom_state_add, STYPE = bloom_state, SSPACE = 4096,
	COMBINEFUNC = bloom_state_combine, FINALFUNC = bloom_state_final, PARALLEL = SAFE
);
COMMENT ON AGGREGATE bf_agg(bytea, float8) IS 'Bloom filter of a stated capacity';

CREATE FUNCTION bloom_state_add(state bloom_state, key bytea, capacity float8, fpp float8)
	RETURNS bloom_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bloom_state_add_bytea'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bloom_state_add(bloom_state, bytea, float8, float8)
	IS 'aggregate transition function';

CREATE AGGREGATE bf_agg(key bytea, capacity float8, fpp float8) (
	SFUNC = bloom_state_add, STYPE = bloom_state, SSPACE = 4096,
	COMBINEFUNC = bloom_state_combine, FINALFUNC = bloom_state_final, PARALLEL = SAFE
);
COMMENT ON AGGREGATE bf_agg(bytea, float8, float8)
	IS 'Bloom filter of a stated capacity and false-positive rate';

CREATE TYPE bloom_union_state;

CREATE FUNCTION bloom_union_state_in(text cstring) RETURNS bloom_union_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bloom_in'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bloom_union_state_in(cstring) IS 'I/O';

CREATE FUNCTION bloom_union_state_out(value bloom_union_state) RETURNS cstring
	AS 'MODULE_PATHNAME', 'pgbitmap_filter_out'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bloom_union_state_out(bloom_union_state) IS 'I/O';

CREATE FUNCTION bloom_union_state_recv(message internal) RETURNS bloom_union_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bloom_recv'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bloom_union_state_recv(internal) IS 'I/O';

CREATE FUNCTION bloom_union_state_send(value bloom_union_state) RETURNS bytea
	AS 'MODULE_PATHNAME', 'pgbitmap_filter_send'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bloom_union_state_send(bloom_union_state) IS 'I/O';

CREATE TYPE bloom_union_state (
	INPUT = bloom_union_state_in, OUTPUT = bloom_union_state_out,
	RECEIVE = bloom_union_state_recv, SEND = bloom_union_state_send,
	STORAGE = external
);
COMMENT ON TYPE bloom_union_state IS 'state of bf_or_agg';

CREATE FUNCTION bloom_union_state_add(state bloom_union_state, f bloom) RETURNS bloom_union_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bloom_union_state_add'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bloom_union_state_add(bloom_union_state, bloom)
	IS 'aggregate transition function';

CREATE FUNCTION bloom_union_state_combine(a bloom_union_state, b bloom_union_state)
	RETURNS bloom_union_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bloom_union_state_add'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bloom_union_state_combine(bloom_union_state, bloom_union_state)
	IS 'aggregate combine function';

CREATE FUNCTION bloom_union_state_final(state bloom_union_state) RETURNS bloom
	AS 'MODULE_PATHNAME', 'pgbitmap_bloom_union_state_final'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bloom_union_state_final(bloom_union_state) IS 'aggregate final function';

CREATE AGGREGATE bf_or_agg(f bloom) (
	SFUNC = bloom_union_state_add, STYPE = bloom_union_state, SSPACE = 4096,
	COMBINEFUNC = bloom_union_state_combine, FINALFUNC = bloom_union_state_final, PARALLEL = SAFE
);
COMMENT ON AGGREGATE bf_or_agg(bloom) IS 'union of filters';
