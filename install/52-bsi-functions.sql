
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
