-- complain if script is sourced in psql, rather than via ALTER EXTENSION
\echo Use "ALTER EXTENSION bitmap UPDATE TO '1.1'" to load this file. \quit

-- The planner

CREATE FUNCTION bitmap_count(a bitmap, b bitmap) RETURNS bigint
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_count_set'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10;
COMMENT ON FUNCTION bitmap_count(bitmap, bitmap)
	IS 'what the planner makes of cardinality() of the & operator';

CREATE FUNCTION bitmap_count(a bitmap, ids anyarray) RETURNS bigint
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_count_array'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10;
COMMENT ON FUNCTION bitmap_count(bitmap, anyarray)
	IS 'what the planner makes of cardinality() of the & operator';

CREATE FUNCTION bitmap_count(a bitmap, ids anyrange) RETURNS bigint
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_count_range'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10;
COMMENT ON FUNCTION bitmap_count(bitmap, anyrange)
	IS 'what the planner makes of cardinality() of the & operator';

CREATE FUNCTION bitmap_of_any(sets bitmap[]) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_of_any'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10;
COMMENT ON FUNCTION bitmap_of_any(bitmap[]) IS 'what the planner makes of ANY over an array of sets';


-- Sliding unions

CREATE FUNCTION bitmap_or_agg_enter(state internal, b bitmap) RETURNS internal
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_or_agg_enter'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_or_agg_enter(internal, bitmap) IS 'aggregate transition function';

CREATE FUNCTION bitmap_or_agg_leave(state internal, b bitmap) RETURNS internal
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_or_agg_leave'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_or_agg_leave(internal, bitmap) IS 'aggregate inverse transition function';

CREATE FUNCTION bitmap_or_agg_frame(state internal) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_or_agg_frame'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_or_agg_frame(internal) IS 'aggregate final function';

-- Replacing an aggregate keeps its OID, and so the views that use it.
CREATE OR REPLACE AGGREGATE bitmap_or_agg(b bitmap) (
	STYPE = bitmap_state, SSPACE = 2048, PARALLEL = SAFE,
	SFUNC = bitmap_or_agg_add, FINALFUNC = bitmap_agg_final, COMBINEFUNC = bitmap_or_agg_combine,
	MSTYPE = internal, MSFUNC = bitmap_or_agg_enter, MINVFUNC = bitmap_or_agg_leave,
	MFINALFUNC = bitmap_or_agg_frame
);

-- bsi: arithmetic

CREATE FUNCTION bsi_negate(s bsi) RETURNS bsi
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_negate'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bsi_negate(bsi) IS 'implementation of - operator';
CREATE OPERATOR - (RIGHTARG = bsi, FUNCTION = bsi_negate);
COMMENT ON OPERATOR - (NONE, bsi) IS 'negate each value';

CREATE FUNCTION bsi_subtract(s bsi, t bsi) RETURNS bsi
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_subtract'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bsi_subtract(bsi, bsi) IS 'difference by id; a missing id counts as 0';

CREATE FUNCTION bsi_multiply(s bsi, t bsi) RETURNS bsi
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_multiply'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bsi_multiply(bsi, bsi) IS 'implementation of * operator';
CREATE OPERATOR * (LEFTARG = bsi, RIGHTARG = bsi, FUNCTION = bsi_multiply, COMMUTATOR = *);
COMMENT ON OPERATOR * (bsi, bsi) IS 'multiply by id';

CREATE FUNCTION bsi_multiply(s bsi, n bigint) RETURNS bsi
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_multiply_number'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bsi_multiply(bsi, bigint) IS 'implementation of * operator';
CREATE OPERATOR * (LEFTARG = bsi, RIGHTARG = bigint, FUNCTION = bsi_multiply);
COMMENT ON OPERATOR * (bsi, bigint) IS 'multiply each value';

CREATE FUNCTION bsi_divide(s bsi, t bsi) RETURNS bsi
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_divide'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bsi_divide(bsi, bsi) IS 'implementation of / operator';
CREATE OPERATOR / (LEFTARG = bsi, RIGHTARG = bsi, FUNCTION = bsi_divide);
COMMENT ON OPERATOR / (bsi, bsi) IS 'divide by id';

CREATE FUNCTION bsi_divide(s bsi, n bigint) RETURNS bsi
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_divide_number'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bsi_divide(bsi, bigint) IS 'implementation of / operator';
CREATE OPERATOR / (LEFTARG = bsi, RIGHTARG = bigint, FUNCTION = bsi_divide);
COMMENT ON OPERATOR / (bsi, bigint) IS 'divide each value';

CREATE FUNCTION bsi_offset(s bsi, delta bigint) RETURNS bsi
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_offset'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bsi_offset(bsi, bigint) IS 'a number added to each value';

CREATE FUNCTION bsi_compare(s bsi, op text, t bsi) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_compare'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bsi_compare(bsi, text, bsi) IS 'ids whose two values satisfy a comparison';

CREATE FUNCTION bsi_fill(ids bitmap, value bigint) RETURNS bsi
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_fill'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bsi_fill(bitmap, bigint) IS 'one value for every id of a set';

CREATE FUNCTION bsi_contains(s bsi, id bigint) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_contains'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bsi_contains(bsi, bigint) IS 'implementation of @> operator';
CREATE OPERATOR @> (LEFTARG = bsi, RIGHTARG = bigint, FUNCTION = bsi_contains,
	RESTRICT = contsel, JOIN = contjoinsel);
COMMENT ON OPERATOR @> (bsi, bigint) IS 'has a value for an id';

-- bsi: summaries

CREATE FUNCTION bsi_avg(s bsi) RETURNS numeric
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_avg'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bsi_avg(bsi) IS 'average of the values';

CREATE FUNCTION bsi_percentiles(s bsi, fractions float8[]) RETURNS bigint[]
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_percentiles'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bsi_percentiles(bsi, float8[]) IS 'discrete percentiles of the values';

CREATE FUNCTION bsi_histogram(s bsi, width bigint) RETURNS TABLE (value bigint, count bigint)
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_histogram'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE ROWS 100;
COMMENT ON FUNCTION bsi_histogram(bsi, bigint) IS 'number of ids in each range of values';

-- bsi: aggregates

CREATE FUNCTION bsi_min_agg_add(state bsi_state, id bigint, value bigint) RETURNS bsi_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_min_agg_add'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bsi_min_agg_add(bsi_state, bigint, bigint) IS 'aggregate transition function';

CREATE FUNCTION bsi_min_agg_combine(state bsi_state, other bsi_state) RETURNS bsi_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_min_agg_combine'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bsi_min_agg_combine(bsi_state, bsi_state) IS 'aggregate combine function';

CREATE AGGREGATE bsi_min_agg(id bigint, value bigint) (
	STYPE = bsi_state, SSPACE = 512, PARALLEL = SAFE,
	SFUNC = bsi_min_agg_add, FINALFUNC = bsi_agg_final, COMBINEFUNC = bsi_min_agg_combine
);
COMMENT ON AGGREGATE bsi_min_agg(bigint, bigint) IS 'smallest value of each id';

CREATE FUNCTION bsi_max_agg_add(state bsi_state, id bigint, value bigint) RETURNS bsi_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_max_agg_add'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bsi_max_agg_add(bsi_state, bigint, bigint) IS 'aggregate transition function';

CREATE FUNCTION bsi_max_agg_combine(state bsi_state, other bsi_state) RETURNS bsi_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_max_agg_combine'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bsi_max_agg_combine(bsi_state, bsi_state) IS 'aggregate combine function';

CREATE AGGREGATE bsi_max_agg(id bigint, value bigint) (
	STYPE = bsi_state, SSPACE = 512, PARALLEL = SAFE,
	SFUNC = bsi_max_agg_add, FINALFUNC = bsi_agg_final, COMBINEFUNC = bsi_max_agg_combine
);
COMMENT ON AGGREGATE bsi_max_agg(bigint, bigint) IS 'largest value of each id';

-- bsi: sliding frames. A replaced aggregate keeps its OID, so the views that use it stay.

CREATE FUNCTION bsi_moving_final(state internal) RETURNS bsi
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_moving_final'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bsi_moving_final(internal) IS 'aggregate final function';

CREATE FUNCTION bsi_moving_add(state internal, id bigint, value bigint) RETURNS internal
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_moving_add_entry'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bsi_moving_add(internal, bigint, bigint) IS 'aggregate transition function';

CREATE FUNCTION bsi_moving_remove(state internal, id bigint, value bigint) RETURNS internal
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_moving_remove_entry'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bsi_moving_remove(internal, bigint, bigint)
	IS 'aggregate inverse transition function';

CREATE OR REPLACE AGGREGATE bsi_agg(id bigint, value bigint) (
	STYPE = bsi_state, SSPACE = 512, PARALLEL = SAFE,
	SFUNC = bsi_agg_add, FINALFUNC = bsi_agg_final, COMBINEFUNC = bsi_agg_combine,
	MSTYPE = internal, MSFUNC = bsi_moving_add, MINVFUNC = bsi_moving_remove,
	MFINALFUNC = bsi_moving_final
);

CREATE FUNCTION bsi_moving_add(state internal, id bigint) RETURNS internal
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_moving_add_id'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bsi_moving_add(internal, bigint) IS 'aggregate transition function';

CREATE FUNCTION bsi_moving_remove(state internal, id bigint) RETURNS internal
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_moving_remove_id'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bsi_moving_remove(internal, bigint) IS 'aggregate inverse transition function';

CREATE OR REPLACE AGGREGATE bsi_count_agg(id bigint) (
	STYPE = bsi_state, SSPACE = 512, PARALLEL = SAFE,
	SFUNC = bsi_count_agg_add, FINALFUNC = bsi_agg_final, COMBINEFUNC = bsi_agg_combine,
	MSTYPE = internal, MSFUNC = bsi_moving_add, MINVFUNC = bsi_moving_remove,
	MFINALFUNC = bsi_moving_final
);

CREATE FUNCTION bsi_moving_add(state internal, b bitmap) RETURNS internal
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_moving_add_set'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bsi_moving_add(internal, bitmap) IS 'aggregate transition function';

CREATE FUNCTION bsi_moving_remove(state internal, b bitmap) RETURNS internal
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_moving_remove_set'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bsi_moving_remove(internal, bitmap) IS 'aggregate inverse transition function';

CREATE OR REPLACE AGGREGATE bsi_count_agg(b bitmap) (
	STYPE = bsi_state, SSPACE = 2048, PARALLEL = SAFE,
	SFUNC = bsi_count_agg_add, FINALFUNC = bsi_agg_final, COMBINEFUNC = bsi_agg_combine,
	MSTYPE = internal, MSFUNC = bsi_moving_add, MINVFUNC = bsi_moving_remove,
	MFINALFUNC = bsi_moving_final
);

CREATE FUNCTION bsi_moving_add(state internal, s bsi) RETURNS internal
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_moving_add_bsi'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bsi_moving_add(internal, bsi) IS 'aggregate transition function';

CREATE FUNCTION bsi_moving_remove(state internal, s bsi) RETURNS internal
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_moving_remove_bsi'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bsi_moving_remove(internal, bsi) IS 'aggregate inverse transition function';

CREATE OR REPLACE AGGREGATE bsi_sum_agg(s bsi) (
	STYPE = bsi_state, SSPACE = 2048, PARALLEL = SAFE,
	SFUNC = bsi_sum_agg_add, FINALFUNC = bsi_agg_final, COMBINEFUNC = bsi_agg_combine,
	MSTYPE = internal, MSFUNC = bsi_moving_add, MINVFUNC = bsi_moving_remove,
	MFINALFUNC = bsi_moving_final
);

-- bitmap: audiences

CREATE FUNCTION bitmap_pick(b bitmap, count bigint, seed bigint DEFAULT 0) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_pick'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_pick(bitmap, bigint, bigint)
	IS 'so many members, chosen by their hashes';

CREATE FUNCTION bitmap_quote_tag(tag text) RETURNS text
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_quote_tag'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_quote_tag(text) IS 'tag as a formula must spell it';

CREATE FUNCTION bitmap_match_agg_strict_final(state bitmap_match_state) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_match_agg_strict_final'
	LANGUAGE C IMMUTABLE PARALLEL SAFE COST 100;
COMMENT ON FUNCTION bitmap_match_agg_strict_final(bitmap_match_state) IS 'aggregate final function';

CREATE FUNCTION bitmap_match_agg_add(state bitmap_match_state, tag text, ids bitmap, formula text,
									 strict boolean)
	RETURNS bitmap_match_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_match_agg_text'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_match_agg_add(bitmap_match_state, text, bitmap, text, boolean)
	IS 'aggregate transition function';

CREATE AGGREGATE bitmap_match_agg(tag text, ids bitmap, formula text, strict boolean) (
	STYPE = bitmap_match_state, SSPACE = 8192, PARALLEL = SAFE,
	SFUNC = bitmap_match_agg_add, FINALFUNC = bitmap_match_agg_strict_final,
	COMBINEFUNC = bitmap_match_agg_combine
);
COMMENT ON AGGREGATE bitmap_match_agg(text, bitmap, text, boolean)
	IS 'ids that satisfy a tag formula; if strict, each tag must have a row';

CREATE FUNCTION bitmap_match_agg_add(state bitmap_match_state, tag bigint, ids bitmap, formula text,
									 strict boolean)
	RETURNS bitmap_match_state
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_match_agg_int8'
	LANGUAGE C IMMUTABLE PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_match_agg_add(bitmap_match_state, bigint, bitmap, text, boolean)
	IS 'aggregate transition function';

CREATE AGGREGATE bitmap_match_agg(tag bigint, ids bitmap, formula text, strict boolean) (
	STYPE = bitmap_match_state, SSPACE = 8192, PARALLEL = SAFE,
	SFUNC = bitmap_match_agg_add, FINALFUNC = bitmap_match_agg_strict_final,
	COMBINEFUNC = bitmap_match_agg_combine
);
COMMENT ON AGGREGATE bitmap_match_agg(bigint, bitmap, text, boolean)
	IS 'ids that satisfy a tag formula; if strict, each tag must have a row';

-- bitmap: files of ids

CREATE FUNCTION bitmap_lines(data bytea) RETURNS TABLE (line bigint, value text)
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_lines'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_lines(bytea) IS 'numbers of a file that has one on each line, as text';

COMMENT ON FUNCTION bitmap_import(bytea, text)
	IS 'set read from Roaring, EWAH, BitSet or Redis bytes, or from lines of text';
COMMENT ON FUNCTION bitmap_export(bitmap, text)
	IS 'set written as Roaring, EWAH, BitSet or Redis bytes, or as lines of text';

-- Dictionaries. One may be a temporary table, which a parallel worker cannot read.

CREATE FUNCTION bitmap_dictionary(name text, key_type regtype DEFAULT 'text') RETURNS regclass
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_dictionary'
	LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION bitmap_dictionary(text, regtype) IS 'create a table that gives keys dense ids';

CREATE FUNCTION bitmap_intern(dictionary regclass, key text) RETURNS bigint
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_intern_text'
	LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE COST 100;
COMMENT ON FUNCTION bitmap_intern(regclass, text) IS 'id of a key, which is added if it is new';

CREATE FUNCTION bitmap_lookup(dictionary regclass, key text) RETURNS bigint
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_lookup_text'
	LANGUAGE C STABLE STRICT PARALLEL RESTRICTED COST 100;
COMMENT ON FUNCTION bitmap_lookup(regclass, text) IS 'id of a key, or NULL';

CREATE FUNCTION bitmap_intern(dictionary regclass, key uuid) RETURNS bigint
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_intern_uuid'
	LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE COST 100;
COMMENT ON FUNCTION bitmap_intern(regclass, uuid) IS 'id of a key, which is added if it is new';

CREATE FUNCTION bitmap_lookup(dictionary regclass, key uuid) RETURNS bigint
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_lookup_uuid'
	LANGUAGE C STABLE STRICT PARALLEL RESTRICTED COST 100;
COMMENT ON FUNCTION bitmap_lookup(regclass, uuid) IS 'id of a key, or NULL';

CREATE FUNCTION bitmap_intern(dictionary regclass, key bytea) RETURNS bigint
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_intern_bytea'
	LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE COST 100;
COMMENT ON FUNCTION bitmap_intern(regclass, bytea) IS 'id of a key, which is added if it is new';

CREATE FUNCTION bitmap_lookup(dictionary regclass, key bytea) RETURNS bigint
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_lookup_bytea'
	LANGUAGE C STABLE STRICT PARALLEL RESTRICTED COST 100;
COMMENT ON FUNCTION bitmap_lookup(regclass, bytea) IS 'id of a key, or NULL';

-- Shared filters
--
-- Probes are PARALLEL RESTRICTED because a filter may be a temporary table.

-- Shared Bloom filters

CREATE FUNCTION bf_create(name text, capacity float8, fpp float8 DEFAULT 0.01) RETURNS regclass
	AS 'MODULE_PATHNAME', 'pgbitmap_bf_create'
	LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION bf_create(text, float8, float8) IS 'creates the table of a shared Bloom filter';

CREATE FUNCTION bf_insert(filter regclass, key bigint, wait boolean DEFAULT true) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_bf_insert_bigint'
	LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE COST 100;
COMMENT ON FUNCTION bf_insert(regclass, bigint, boolean) IS 'adds a key; true if it was new';

CREATE FUNCTION bf_insert(filter regclass, key text, wait boolean DEFAULT true) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_bf_insert_text'
	LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE COST 100;
COMMENT ON FUNCTION bf_insert(regclass, text, boolean) IS 'adds a key; true if it was new';

CREATE FUNCTION bf_insert(filter regclass, key uuid, wait boolean DEFAULT true) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_bf_insert_uuid'
	LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE COST 100;
COMMENT ON FUNCTION bf_insert(regclass, uuid, boolean) IS 'adds a key; true if it was new';

CREATE FUNCTION bf_insert(filter regclass, key bytea, wait boolean DEFAULT true) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_bf_insert_bytea'
	LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE COST 100;
COMMENT ON FUNCTION bf_insert(regclass, bytea, boolean) IS 'adds a key; true if it was new';

CREATE FUNCTION bf_insert_all(filter regclass, keys anyarray, wait boolean DEFAULT true)
	RETURNS boolean[]
	AS 'MODULE_PATHNAME', 'pgbitmap_bf_insert_all'
	LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE COST 100;
COMMENT ON FUNCTION bf_insert_all(regclass, anyarray, boolean)
	IS 'adds keys; true for each that was new';

CREATE FUNCTION bf_exists(filter regclass, key bigint) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_bf_exists_bigint'
	LANGUAGE C STABLE STRICT PARALLEL RESTRICTED COST 100;
COMMENT ON FUNCTION bf_exists(regclass, bigint) IS 'false if the key is certainly absent';

CREATE FUNCTION bf_exists(filter regclass, key text) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_bf_exists_text'
	LANGUAGE C STABLE STRICT PARALLEL RESTRICTED COST 100;
COMMENT ON FUNCTION bf_exists(regclass, text) IS 'false if the key is certainly absent';

CREATE FUNCTION bf_exists(filter regclass, key uuid) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_bf_exists_uuid'
	LANGUAGE C STABLE STRICT PARALLEL RESTRICTED COST 100;
COMMENT ON FUNCTION bf_exists(regclass, uuid) IS 'false if the key is certainly absent';

CREATE FUNCTION bf_exists(filter regclass, key bytea) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_bf_exists_bytea'
	LANGUAGE C STABLE STRICT PARALLEL RESTRICTED COST 100;
COMMENT ON FUNCTION bf_exists(regclass, bytea) IS 'false if the key is certainly absent';

CREATE FUNCTION bf_exists_all(filter regclass, keys anyarray) RETURNS boolean[]
	AS 'MODULE_PATHNAME', 'pgbitmap_bf_exists_all'
	LANGUAGE C STABLE STRICT PARALLEL RESTRICTED COST 100;
COMMENT ON FUNCTION bf_exists_all(regclass, anyarray)
	IS 'false for each key that is certainly absent';

CREATE FUNCTION bf_stats(
	filter regclass,
	OUT capacity bigint,
	OUT fpp float8,
	OUT keys bigint,
	OUT current_fpp float8,
	OUT shards bigint,
	OUT bytes bigint)
	AS 'MODULE_PATHNAME', 'pgbitmap_bf_stats'
	LANGUAGE C STABLE STRICT PARALLEL RESTRICTED COST 100;
COMMENT ON FUNCTION bf_stats(regclass) IS 'parameters, fill and size of a shared filter';

CREATE FUNCTION bf_track(filter regclass, source regclass, "column" name) RETURNS void
	AS 'MODULE_PATHNAME', 'pgbitmap_bf_track'
	LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION bf_track(regclass, regclass, name)
	IS 'fills a shared filter from a column, and keeps it current';

CREATE FUNCTION bf_untrack(filter regclass, source regclass, "column" name) RETURNS void
	AS 'MODULE_PATHNAME', 'pgbitmap_bf_untrack'
	LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION bf_untrack(regclass, regclass, name) IS 'drops the triggers of bf_track';

-- Shared cuckoo filters

CREATE FUNCTION cf_create(name text, capacity float8, fpp float8 DEFAULT 0.01) RETURNS regclass
	AS 'MODULE_PATHNAME', 'pgbitmap_cf_create'
	LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION cf_create(text, float8, float8)
	IS 'creates the table of a shared cuckoo filter';

CREATE FUNCTION cf_insert(filter regclass, key bigint, wait boolean DEFAULT true) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_cf_insert_bigint'
	LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE COST 100;
COMMENT ON FUNCTION cf_insert(regclass, bigint, boolean) IS 'adds a key; true if it was new';

CREATE FUNCTION cf_insert(filter regclass, key text, wait boolean DEFAULT true) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_cf_insert_text'
	LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE COST 100;
COMMENT ON FUNCTION cf_insert(regclass, text, boolean) IS 'adds a key; true if it was new';

CREATE FUNCTION cf_insert(filter regclass, key uuid, wait boolean DEFAULT true) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_cf_insert_uuid'
	LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE COST 100;
COMMENT ON FUNCTION cf_insert(regclass, uuid, boolean) IS 'adds a key; true if it was new';

CREATE FUNCTION cf_insert(filter regclass, key bytea, wait boolean DEFAULT true) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_cf_insert_bytea'
	LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE COST 100;
COMMENT ON FUNCTION cf_insert(regclass, bytea, boolean) IS 'adds a key; true if it was new';

CREATE FUNCTION cf_insert_all(filter regclass, keys anyarray, wait boolean DEFAULT true)
	RETURNS boolean[]
	AS 'MODULE_PATHNAME', 'pgbitmap_cf_insert_all'
	LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE COST 100;
COMMENT ON FUNCTION cf_insert_all(regclass, anyarray, boolean)
	IS 'adds keys; true for each that was new';

CREATE FUNCTION cf_exists(filter regclass, key bigint) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_cf_exists_bigint'
	LANGUAGE C STABLE STRICT PARALLEL RESTRICTED COST 100;
COMMENT ON FUNCTION cf_exists(regclass, bigint) IS 'false if the key is certainly absent';

CREATE FUNCTION cf_exists(filter regclass, key text) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_cf_exists_text'
	LANGUAGE C STABLE STRICT PARALLEL RESTRICTED COST 100;
COMMENT ON FUNCTION cf_exists(regclass, text) IS 'false if the key is certainly absent';

CREATE FUNCTION cf_exists(filter regclass, key uuid) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_cf_exists_uuid'
	LANGUAGE C STABLE STRICT PARALLEL RESTRICTED COST 100;
COMMENT ON FUNCTION cf_exists(regclass, uuid) IS 'false if the key is certainly absent';

CREATE FUNCTION cf_exists(filter regclass, key bytea) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_cf_exists_bytea'
	LANGUAGE C STABLE STRICT PARALLEL RESTRICTED COST 100;
COMMENT ON FUNCTION cf_exists(regclass, bytea) IS 'false if the key is certainly absent';

CREATE FUNCTION cf_exists_all(filter regclass, keys anyarray) RETURNS boolean[]
	AS 'MODULE_PATHNAME', 'pgbitmap_cf_exists_all'
	LANGUAGE C STABLE STRICT PARALLEL RESTRICTED COST 100;
COMMENT ON FUNCTION cf_exists_all(regclass, anyarray)
	IS 'false for each key that is certainly absent';

CREATE FUNCTION cf_delete(filter regclass, key bigint, wait boolean DEFAULT true) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_cf_delete_bigint'
	LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE COST 100;
COMMENT ON FUNCTION cf_delete(regclass, bigint, boolean)
	IS 'removes a copy of a key; false if it was absent';

CREATE FUNCTION cf_delete(filter regclass, key text, wait boolean DEFAULT true) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_cf_delete_text'
	LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE COST 100;
COMMENT ON FUNCTION cf_delete(regclass, text, boolean)
	IS 'removes a copy of a key; false if it was absent';

CREATE FUNCTION cf_delete(filter regclass, key uuid, wait boolean DEFAULT true) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_cf_delete_uuid'
	LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE COST 100;
COMMENT ON FUNCTION cf_delete(regclass, uuid, boolean)
	IS 'removes a copy of a key; false if it was absent';

CREATE FUNCTION cf_delete(filter regclass, key bytea, wait boolean DEFAULT true) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_cf_delete_bytea'
	LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE COST 100;
COMMENT ON FUNCTION cf_delete(regclass, bytea, boolean)
	IS 'removes a copy of a key; false if it was absent';

CREATE FUNCTION cf_delete_all(filter regclass, keys anyarray, wait boolean DEFAULT true)
	RETURNS boolean[]
	AS 'MODULE_PATHNAME', 'pgbitmap_cf_delete_all'
	LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE COST 100;
COMMENT ON FUNCTION cf_delete_all(regclass, anyarray, boolean)
	IS 'removes a copy of each key; false for each that was absent';

CREATE FUNCTION cf_stats(
	filter regclass,
	OUT capacity bigint,
	OUT fpp float8,
	OUT keys bigint,
	OUT current_fpp float8,
	OUT shards bigint,
	OUT bytes bigint)
	AS 'MODULE_PATHNAME', 'pgbitmap_cf_stats'
	LANGUAGE C STABLE STRICT PARALLEL RESTRICTED COST 100;
COMMENT ON FUNCTION cf_stats(regclass) IS 'parameters, fill and size of a shared filter';

CREATE FUNCTION cf_track(filter regclass, source regclass, "column" name) RETURNS void
	AS 'MODULE_PATHNAME', 'pgbitmap_cf_track'
	LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION cf_track(regclass, regclass, name)
	IS 'fills a shared filter from a column, and keeps it current';

CREATE FUNCTION cf_untrack(filter regclass, source regclass, "column" name) RETURNS void
	AS 'MODULE_PATHNAME', 'pgbitmap_cf_untrack'
	LANGUAGE C VOLATILE STRICT PARALLEL UNSAFE;
COMMENT ON FUNCTION cf_untrack(regclass, regclass, name) IS 'drops the triggers of cf_track';

-- Shared filters: tracking

CREATE FUNCTION bitmap_track() RETURNS trigger
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_track'
	LANGUAGE C VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION bitmap_track() IS 'the triggers of bf_track and cf_track';

CREATE FUNCTION bitmap_track_ddl() RETURNS event_trigger
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_track_ddl'
	LANGUAGE C VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION bitmap_track_ddl() IS 'extends bf_track and cf_track to new partitions';

CREATE EVENT TRIGGER bitmap_track_ddl ON ddl_command_end
	WHEN TAG IN ('CREATE TABLE', 'CREATE FOREIGN TABLE', 'CREATE SCHEMA', 'ALTER TABLE',
		'ALTER FOREIGN TABLE')
	EXECUTE FUNCTION bitmap_track_ddl();
COMMENT ON EVENT TRIGGER bitmap_track_ddl
	IS 'extends bf_track and cf_track to new partitions';

-- The index

CREATE FUNCTION bitmap_index_handler(internal) RETURNS index_am_handler
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_index_handler' LANGUAGE C;
COMMENT ON FUNCTION bitmap_index_handler(internal) IS 'index support';

CREATE ACCESS METHOD bitmap TYPE INDEX HANDLER bitmap_index_handler;
COMMENT ON ACCESS METHOD bitmap IS 'one index over many columns, for filters, counts and facets';

-- One class for every type: a second one, for arrays, would make the default ambiguous.
CREATE OPERATOR CLASS bitmap_ops DEFAULT FOR TYPE anyelement USING bitmap AS
	OPERATOR 6 @> (anyarray, anyarray),
	OPERATOR 7 && (anyarray, anyarray),
	OPERATOR 8 <@ (anyarray, anyarray),
	OPERATOR 6 @> (bitmap, bitmap),
	OPERATOR 6 @> (bitmap, smallint),
	OPERATOR 6 @> (bitmap, integer),
	OPERATOR 6 @> (bitmap, bigint),
	OPERATOR 6 @> (bitmap, anyarray),
	OPERATOR 7 && (bitmap, bitmap),
	OPERATOR 7 && (bitmap, anyarray),
	OPERATOR 7 && (bitmap, anyrange),
	OPERATOR 8 <@ (bitmap, bitmap);

-- The comparisons of the server's own types. Those of other types work too, through the ones for
-- records. An array is indexed by its elements, and cannot be compared as a whole.
--
-- The query runs with only pg_catalog in the search path. Others may have put operators in the
-- extension's schema, and one that fits its operands better would be called as a superuser.
DO $$
DECLARE
	script_path pg_catalog.text := pg_catalog.current_setting('search_path');
	command pg_catalog.text;
BEGIN
	PERFORM pg_catalog.set_config('search_path', 'pg_catalog, pg_temp', true);
	SELECT 'ALTER OPERATOR FAMILY bitmap_ops USING bitmap ADD ' || string_agg(
		format('OPERATOR %s pg_catalog.%s (%s, %s)', amopstrategy, oprname,
			oprleft::regtype, oprright::regtype), ', ')
	INTO command
	FROM pg_amop
	JOIN pg_operator ON pg_operator.oid = amopopr
	WHERE pg_operator.oid < 16384
		AND oprleft NOT IN ('anyarray'::regtype, 'oidvector'::regtype)
		AND amopfamily IN (
			SELECT opcfamily FROM pg_opclass
			JOIN pg_am ON pg_am.oid = opcmethod
			WHERE amname = 'btree' AND opcdefault AND pg_opclass.oid < 16384);
	PERFORM pg_catalog.set_config('search_path', script_path, true);
	EXECUTE command;
END
$$;

CREATE FUNCTION bitmap_index_info(index regclass,
		OUT rows bigint, OUT dead_rows bigint, OUT pending_rows bigint, OUT segments bigint,
		OUT bytes bigint, OUT all_visible double precision)
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_index_info' LANGUAGE C STRICT PARALLEL RESTRICTED;
COMMENT ON FUNCTION bitmap_index_info(regclass) IS 'size and state of a bitmap index';

CREATE FUNCTION bitmap_index_verify(index regclass) RETURNS void
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_index_verify' LANGUAGE C STRICT;
COMMENT ON FUNCTION bitmap_index_verify(regclass) IS 'check a bitmap index against its table';

CREATE FUNCTION bitmap_index_compact(index regclass) RETURNS void
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_index_compact' LANGUAGE C STRICT;
COMMENT ON FUNCTION bitmap_index_compact(regclass) IS 'seal and merge a bitmap index now';
