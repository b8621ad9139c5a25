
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
