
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
