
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
