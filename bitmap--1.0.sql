-- complain if script is sourced in psql, rather than via CREATE EXTENSION
\echo Use "CREATE EXTENSION bitmap" to load this file. \quit

-- bitmap: type

CREATE TYPE bitmap;

CREATE FUNCTION bitmap_in(text cstring) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_in'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_in(cstring) IS 'I/O';

CREATE FUNCTION bitmap_out(value bitmap) RETURNS cstring
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_out'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_out(bitmap) IS 'I/O';

CREATE FUNCTION bitmap_recv(message internal) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_recv'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_recv(internal) IS 'I/O';

CREATE FUNCTION bitmap_send(value bitmap) RETURNS bytea
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_send'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_send(bitmap) IS 'I/O';

CREATE FUNCTION bitmap_typanalyze(stats internal) RETURNS boolean
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_typanalyze'
	LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_typanalyze(internal) IS 'statistics for ANALYZE';

CREATE TYPE bitmap (
	INPUT = bitmap_in, OUTPUT = bitmap_out,
	RECEIVE = bitmap_recv, SEND = bitmap_send,
	ANALYZE = bitmap_typanalyze, STORAGE = external
);
COMMENT ON TYPE bitmap IS 'compressed set of bigint';

-- bitmap: casts. None is implicit, which would make integer[] @> integer[] ambiguous.

CREATE FUNCTION bitmap_from_array(ids smallint[]) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_from_array'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_from_array(smallint[]) IS 'set of the elements';
CREATE CAST (smallint[] AS bitmap) WITH FUNCTION bitmap_from_array(smallint[]) AS ASSIGNMENT;

CREATE FUNCTION bitmap_from_array(ids integer[]) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_from_array'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_from_array(integer[]) IS 'set of the elements';
CREATE CAST (integer[] AS bitmap) WITH FUNCTION bitmap_from_array(integer[]) AS ASSIGNMENT;

CREATE FUNCTION bitmap_from_array(ids bigint[]) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_from_array'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_from_array(bigint[]) IS 'set of the elements';
CREATE CAST (bigint[] AS bitmap) WITH FUNCTION bitmap_from_array(bigint[]) AS ASSIGNMENT;

CREATE FUNCTION bitmap_to_bigint_array(b bitmap) RETURNS bigint[]
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_to_int8_array'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_to_bigint_array(bitmap) IS 'members, ascending';
CREATE CAST (bitmap AS bigint[]) WITH FUNCTION bitmap_to_bigint_array(bitmap) AS ASSIGNMENT;

CREATE FUNCTION bitmap_to_integer_array(b bitmap) RETURNS integer[]
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_to_int4_array'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_to_integer_array(bitmap) IS 'members, ascending';
CREATE CAST (bitmap AS integer[]) WITH FUNCTION bitmap_to_integer_array(bitmap) AS ASSIGNMENT;

CREATE FUNCTION bitmap_from_range(ids int4range) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_from_range'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_from_range(int4range) IS 'set of the ids in a range';
CREATE CAST (int4range AS bitmap) WITH FUNCTION bitmap_from_range(int4range);

CREATE FUNCTION bitmap_from_range(ids int8range) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_from_range'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_from_range(int8range) IS 'set of the ids in a range';
CREATE CAST (int8range AS bitmap) WITH FUNCTION bitmap_from_range(int8range);

CREATE FUNCTION bitmap_from_multirange(ids int8multirange) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_from_multirange'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_from_multirange(int8multirange) IS 'set of the ids in ranges';
CREATE CAST (int8multirange AS bitmap) WITH FUNCTION bitmap_from_multirange(int8multirange);

CREATE FUNCTION bitmap_to_multirange(b bitmap) RETURNS int8multirange
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_to_multirange'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_to_multirange(bitmap) IS 'runs of members';
CREATE CAST (bitmap AS int8multirange) WITH FUNCTION bitmap_to_multirange(bitmap);

CREATE FUNCTION bitmap_from_json(ids json) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_from_json'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_from_json(json) IS 'set of the integers in an array';
CREATE CAST (json AS bitmap) WITH FUNCTION bitmap_from_json(json);

CREATE FUNCTION bitmap_from_jsonb(ids jsonb) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_from_jsonb'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_from_jsonb(jsonb) IS 'set of the integers in an array';
CREATE CAST (jsonb AS bitmap) WITH FUNCTION bitmap_from_jsonb(jsonb);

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
COMMENT ON FUNCTION bitmap_sel(internal, oid, internal, integer)
	IS 'restriction selectivity of @>, <@ and &&';

CREATE FUNCTION bitmap_joinsel(root internal, operator oid, args internal, join_type smallint,
		join_info internal)
	RETURNS float8
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_selectivity'
	LANGUAGE C STABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_joinsel(internal, oid, internal, smallint, internal)
	IS 'join selectivity of @>, <@ and &&';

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

-- bitmap: functions

CREATE FUNCTION bitmap_count(a bitmap, b bitmap, operation "char") RETURNS bigint
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_count_set'
	LANGUAGE C IMMUTABLE PARALLEL SAFE COST 10;
COMMENT ON FUNCTION bitmap_count(bitmap, bitmap, "char")
	IS 'what the planner makes of cardinality() of an operator';

CREATE FUNCTION bitmap_count(a bitmap, ids anyarray, operation "char") RETURNS bigint
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_count_array'
	LANGUAGE C IMMUTABLE PARALLEL SAFE COST 10;
COMMENT ON FUNCTION bitmap_count(bitmap, anyarray, "char")
	IS 'what the planner makes of cardinality() of an operator';

CREATE FUNCTION bitmap_count(a bitmap, ids anyrange, operation "char") RETURNS bigint
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_count_range'
	LANGUAGE C IMMUTABLE PARALLEL SAFE COST 10;
COMMENT ON FUNCTION bitmap_count(bitmap, anyrange, "char")
	IS 'what the planner makes of cardinality() of an operator';

CREATE FUNCTION bitmap_count(a bitmap, id bigint, operation "char") RETURNS bigint
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_count_id'
	LANGUAGE C IMMUTABLE PARALLEL SAFE COST 10;
COMMENT ON FUNCTION bitmap_count(bitmap, bigint, "char")
	IS 'what the planner makes of cardinality() of an operator';

CREATE FUNCTION bitmap_cardinality_support(request internal) RETURNS internal
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_cardinality_support'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_cardinality_support(internal) IS 'planner support for cardinality';

CREATE FUNCTION cardinality(b bitmap) RETURNS bigint
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_cardinality'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT bitmap_cardinality_support;
COMMENT ON FUNCTION cardinality(bitmap) IS 'number of members';

CREATE FUNCTION bitmap_unnest_support(request internal) RETURNS internal
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_unnest_support'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_unnest_support(internal) IS 'planner support for unnest';

CREATE FUNCTION unnest(b bitmap) RETURNS SETOF bigint
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_unnest'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE SUPPORT bitmap_unnest_support;
COMMENT ON FUNCTION unnest(bitmap) IS 'members, ascending';

CREATE FUNCTION bitmap_min(b bitmap) RETURNS bigint
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_min'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_min(bitmap) IS 'smallest member';

CREATE FUNCTION bitmap_max(b bitmap) RETURNS bigint
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_max'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_max(bitmap) IS 'largest member';

CREATE FUNCTION bitmap_rank(b bitmap, id bigint) RETURNS bigint
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_rank'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 5;
COMMENT ON FUNCTION bitmap_rank(bitmap, bigint) IS 'how many members are <= id';

CREATE FUNCTION bitmap_nth(b bitmap, n bigint) RETURNS bigint
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_nth'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 5;
COMMENT ON FUNCTION bitmap_nth(bitmap, bigint)
	IS 'n-th smallest member; negative n counts from the largest';

CREATE FUNCTION bitmap_slice(b bitmap, start bigint, count bigint) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_slice'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 20;
COMMENT ON FUNCTION bitmap_slice(bitmap, bigint, bigint)
	IS 'count members upwards from position start';

CREATE FUNCTION bitmap_next_absent(b bitmap, start bigint DEFAULT 0) RETURNS bigint
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_next_absent'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 5;
COMMENT ON FUNCTION bitmap_next_absent(bitmap, bigint)
	IS 'smallest id >= start that is not a member';

CREATE FUNCTION bitmap_shift(b bitmap, delta bigint) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_shift'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 20;
COMMENT ON FUNCTION bitmap_shift(bitmap, bigint) IS 'every member plus delta';

CREATE FUNCTION bitmap_jaccard(a bitmap, b bitmap) RETURNS float8
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_jaccard'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE COST 10;
COMMENT ON FUNCTION bitmap_jaccard(bitmap, bitmap)
	IS 'size of the intersection over that of the union';

CREATE FUNCTION bitmap_chunks(b bitmap, bits integer DEFAULT 20)
	RETURNS TABLE (chunk bigint, ids bitmap)
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_chunks'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE ROWS 100;
COMMENT ON FUNCTION bitmap_chunks(bitmap, integer) IS 'members grouped by id >> bits';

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

-- bitmap: GIN

CREATE FUNCTION bitmap_gin_extract_value(b bitmap, key_count internal, nulls internal)
	RETURNS internal
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_gin_extract_value'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_gin_extract_value(bitmap, internal, internal) IS 'GIN support';

CREATE FUNCTION bitmap_gin_extract_query(query bitmap, key_count internal, strategy smallint,
		partial internal, extra internal, nulls internal, search_mode internal)
	RETURNS internal
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_gin_extract_query'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_gin_extract_query(bitmap, internal, smallint, internal, internal,
		internal, internal)
	IS 'GIN support';

CREATE FUNCTION bitmap_gin_compare_partial(first bigint, key bigint, strategy smallint,
		extra internal)
	RETURNS integer
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_gin_compare_partial'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_gin_compare_partial(bigint, bigint, smallint, internal) IS 'GIN support';

CREATE FUNCTION bitmap_gin_triconsistent(present internal, strategy smallint, query bitmap,
		key_count integer, extra internal, keys internal, nulls internal)
	RETURNS "char"
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_gin_triconsistent'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_gin_triconsistent(internal, smallint, bitmap, integer, internal,
		internal, internal)
	IS 'GIN support';

CREATE OPERATOR CLASS bitmap_ops DEFAULT FOR TYPE bitmap USING gin AS
	OPERATOR 1 && (bitmap, bitmap),
	OPERATOR 2 @> (bitmap, bitmap),
	OPERATOR 3 <@ (bitmap, bitmap),
	OPERATOR 4 = (bitmap, bitmap),
	OPERATOR 5 @> (bitmap, smallint),
	OPERATOR 6 @> (bitmap, integer),
	OPERATOR 7 @> (bitmap, bigint),
	OPERATOR 8 @> (bitmap, anyarray),
	OPERATOR 9 && (bitmap, anyarray),
	OPERATOR 10 && (bitmap, anyrange),
	FUNCTION 1 btint8cmp(bigint, bigint),
	FUNCTION 2 bitmap_gin_extract_value(bitmap, internal, internal),
	FUNCTION 3 bitmap_gin_extract_query(bitmap, internal, smallint, internal, internal, internal,
		internal),
	FUNCTION 5 bitmap_gin_compare_partial(bigint, bigint, smallint, internal),
	FUNCTION 6 bitmap_gin_triconsistent(internal, smallint, bitmap, integer, internal, internal,
		internal),
	STORAGE bigint;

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

-- Keys

CREATE FUNCTION bitmap_id(key bigint) RETURNS bigint
	AS 'MODULE_PATHNAME', 'pgbitmap_id_bigint'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_id(bigint) IS '64-bit hash of a key, to put it in a bitmap';

CREATE FUNCTION bitmap_id(key text) RETURNS bigint
	AS 'MODULE_PATHNAME', 'pgbitmap_id_text'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_id(text) IS '64-bit hash of a key, to put it in a bitmap';

CREATE FUNCTION bitmap_id(key uuid) RETURNS bigint
	AS 'MODULE_PATHNAME', 'pgbitmap_id_uuid'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_id(uuid) IS '64-bit hash of a key, to put it in a bitmap';

CREATE FUNCTION bitmap_id(key bytea) RETURNS bigint
	AS 'MODULE_PATHNAME', 'pgbitmap_id_bytea'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_id(bytea) IS '64-bit hash of a key, to put it in a bitmap';

CREATE FUNCTION bitmap_shard(key bigint, shards integer) RETURNS integer
	AS 'MODULE_PATHNAME', 'pgbitmap_shard_bigint'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_shard(bigint, integer) IS 'shard of a key, from 0 to shards - 1';

CREATE FUNCTION bitmap_shard(key text, shards integer) RETURNS integer
	AS 'MODULE_PATHNAME', 'pgbitmap_shard_text'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_shard(text, integer) IS 'shard of a key, from 0 to shards - 1';

CREATE FUNCTION bitmap_shard(key uuid, shards integer) RETURNS integer
	AS 'MODULE_PATHNAME', 'pgbitmap_shard_uuid'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_shard(uuid, integer) IS 'shard of a key, from 0 to shards - 1';

CREATE FUNCTION bitmap_shard(key bytea, shards integer) RETURNS integer
	AS 'MODULE_PATHNAME', 'pgbitmap_shard_bytea'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_shard(bytea, integer) IS 'shard of a key, from 0 to shards - 1';

CREATE FUNCTION bitmap_sample(b bitmap, low float8, high float8, seed bigint DEFAULT 0)
	RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_sample'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_sample(bitmap, float8, float8, bigint)
	IS 'members whose hash, as a fraction, is at least low and below high';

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

-- bsi: type

CREATE TYPE bsi;

CREATE FUNCTION bsi_in(text cstring) RETURNS bsi
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_in'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bsi_in(cstring) IS 'I/O';

CREATE FUNCTION bsi_out(value bsi) RETURNS cstring
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_out'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bsi_out(bsi) IS 'I/O';

CREATE FUNCTION bsi_recv(message internal) RETURNS bsi
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_recv'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bsi_recv(internal) IS 'I/O';

CREATE FUNCTION bsi_send(value bsi) RETURNS bytea
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_send'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bsi_send(bsi) IS 'I/O';

CREATE TYPE bsi (
	INPUT = bsi_in, OUTPUT = bsi_out,
	RECEIVE = bsi_recv, SEND = bsi_send,
	STORAGE = external
);
COMMENT ON TYPE bsi IS 'bit-sliced index: a bigint for each id';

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

-- bsi: functions

CREATE FUNCTION bsi_ids(s bsi) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_ids'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bsi_ids(bsi) IS 'set of the ids';

CREATE FUNCTION cardinality(s bsi) RETURNS bigint
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_cardinality'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION cardinality(bsi) IS 'number of ids';

CREATE FUNCTION unnest(s bsi) RETURNS TABLE (id bigint, value bigint)
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_unnest'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION unnest(bsi) IS 'entries, ascending by id';

CREATE FUNCTION bsi_eq(s bsi, value bigint) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_eq'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bsi_eq(bsi, bigint) IS 'ids whose value is equal to the one given';

CREATE FUNCTION bsi_lt(s bsi, value bigint) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_lt'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bsi_lt(bsi, bigint) IS 'ids whose value is less than the one given';

CREATE FUNCTION bsi_le(s bsi, value bigint) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_le'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bsi_le(bsi, bigint) IS 'ids whose value is at most the one given';

CREATE FUNCTION bsi_gt(s bsi, value bigint) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_gt'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bsi_gt(bsi, bigint) IS 'ids whose value is greater than the one given';

CREATE FUNCTION bsi_ge(s bsi, value bigint) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_ge'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bsi_ge(bsi, bigint) IS 'ids whose value is at least the one given';

CREATE FUNCTION bsi_between(s bsi, low bigint, high bigint) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_between'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bsi_between(bsi, bigint, bigint) IS 'ids whose value is from low to high';

CREATE FUNCTION bsi_sum(s bsi) RETURNS numeric
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_sum'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bsi_sum(bsi) IS 'sum of the values';

CREATE FUNCTION bsi_min(s bsi) RETURNS bigint
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_min'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bsi_min(bsi) IS 'smallest value';

CREATE FUNCTION bsi_max(s bsi) RETURNS bigint
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_max'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bsi_max(bsi) IS 'largest value';

CREATE FUNCTION bsi_percentile(s bsi, fraction float8) RETURNS bigint
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_percentile'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bsi_percentile(bsi, float8) IS 'discrete percentile of the values';

CREATE FUNCTION bsi_top(s bsi, k bigint) RETURNS TABLE (id bigint, value bigint)
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_top'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE ROWS 100;
COMMENT ON FUNCTION bsi_top(bsi, bigint) IS 'entries with the largest values';

CREATE FUNCTION bsi_bottom(s bsi, k bigint) RETURNS TABLE (id bigint, value bigint)
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_bottom'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE ROWS 100;
COMMENT ON FUNCTION bsi_bottom(bsi, bigint) IS 'entries with the smallest values';

CREATE FUNCTION bsi_histogram(s bsi) RETURNS TABLE (value bigint, count bigint)
	AS 'MODULE_PATHNAME', 'pgbitmap_bsi_histogram'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE ROWS 100;
COMMENT ON FUNCTION bsi_histogram(bsi) IS 'number of ids with each value';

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

-- bitmap: casts from and to bit strings

CREATE FUNCTION bitmap_from_varbit(bits bit varying) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_from_varbit'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_from_varbit(bit varying) IS 'positions of the ones, from 0 at the left';
CREATE CAST (bit varying AS bitmap) WITH FUNCTION bitmap_from_varbit(bit varying);
CREATE CAST (bit AS bitmap) WITH FUNCTION bitmap_from_varbit(bit varying);

CREATE FUNCTION bitmap_to_varbit(b bitmap) RETURNS bit varying
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_to_varbit'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_to_varbit(bitmap) IS 'bit string with a one for each member';
CREATE CAST (bitmap AS bit varying) WITH FUNCTION bitmap_to_varbit(bitmap);

-- bitmap: other programs' formats

CREATE FUNCTION bitmap_import(data bytea, format text) RETURNS bitmap
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_import'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_import(bytea, text) IS 'set read from Roaring, EWAH, BitSet or Redis bytes';

CREATE FUNCTION bitmap_export(b bitmap, format text) RETURNS bytea
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_export'
	LANGUAGE C IMMUTABLE STRICT PARALLEL SAFE;
COMMENT ON FUNCTION bitmap_export(bitmap, text) IS 'set written as Roaring, EWAH, BitSet or Redis bytes';
