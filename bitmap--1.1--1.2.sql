-- complain if script is sourced in psql, rather than via ALTER EXTENSION
\echo Use "ALTER EXTENSION bitmap UPDATE TO '1.2'" to load this file. \quit

-- This script runs as a superuser, in a schema that others may have filled. So each name in it is
-- either qualified with pg_catalog, or an exact match for one of the extension's own objects.

-- Shared filters: tracking

CREATE FUNCTION bitmap_track_key(filter pg_catalog.regclass, key pg_catalog.int8) RETURNS pg_catalog.bool
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_track_key_bigint'
	LANGUAGE C VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION bitmap_track_key(pg_catalog.regclass, pg_catalog.int8)
	IS 'the conditions of the triggers of bf_track and cf_track';

CREATE FUNCTION bitmap_track_key(filter pg_catalog.regclass, key pg_catalog.text) RETURNS pg_catalog.bool
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_track_key_text'
	LANGUAGE C VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION bitmap_track_key(pg_catalog.regclass, pg_catalog.text)
	IS 'the conditions of the triggers of bf_track and cf_track';

CREATE FUNCTION bitmap_track_key(filter pg_catalog.regclass, key pg_catalog.uuid) RETURNS pg_catalog.bool
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_track_key_uuid'
	LANGUAGE C VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION bitmap_track_key(pg_catalog.regclass, pg_catalog.uuid)
	IS 'the conditions of the triggers of bf_track and cf_track';

CREATE FUNCTION bitmap_track_key(filter pg_catalog.regclass, key pg_catalog.bytea) RETURNS pg_catalog.bool
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_track_key_bytea'
	LANGUAGE C VOLATILE PARALLEL UNSAFE;
COMMENT ON FUNCTION bitmap_track_key(pg_catalog.regclass, pg_catalog.bytea)
	IS 'the conditions of the triggers of bf_track and cf_track';

CREATE EVENT TRIGGER bitmap_track_setup ON ddl_command_end
	WHEN TAG IN ('CREATE TRIGGER', 'DROP TRIGGER', 'CREATE SUBSCRIPTION', 'ALTER SUBSCRIPTION',
		'DROP SUBSCRIPTION')
	EXECUTE FUNCTION bitmap_track_ddl();
COMMENT ON EVENT TRIGGER bitmap_track_setup
	IS 'prepares shared filters that are restored or subscribed to';
ALTER EVENT TRIGGER bitmap_track_setup ENABLE ALWAYS;

-- The event trigger for tables is needed only while something is tracked. Naming one enabled
-- trigger of a tracked table makes it bring all of that table's triggers up to date.
ALTER EVENT TRIGGER bitmap_track_ddl DISABLE;
DO $$
DECLARE
	tracked pg_catalog.record;
BEGIN
	FOR tracked IN
		SELECT DISTINCT ON (t.tgrelid)
			t.tgrelid::pg_catalog.regclass AS source, t.tgname,
			t.tgenabled OPERATOR(pg_catalog.=) ANY ('{O,A}'::pg_catalog."char"[]) AS is_enabled
		FROM pg_catalog.pg_trigger AS t
		JOIN pg_catalog.pg_class AS c ON c.oid OPERATOR(pg_catalog.=) t.tgrelid
		WHERE t.tgfoid OPERATOR(pg_catalog.=) 'bitmap_track()'::pg_catalog.regprocedure::pg_catalog.oid
			AND c.relkind OPERATOR(pg_catalog.=) ANY ('{r,p}'::pg_catalog."char"[])
			AND NOT pg_catalog.pg_is_other_temp_schema(c.relnamespace)
		ORDER BY t.tgrelid, is_enabled DESC
	LOOP
		ALTER EVENT TRIGGER bitmap_track_ddl ENABLE ALWAYS;
		IF tracked.is_enabled THEN
			EXECUTE pg_catalog.format('ALTER TABLE ONLY %s ENABLE ALWAYS TRIGGER %I',
									  tracked.source, tracked.tgname);
		END IF;
	END LOOP;
END
$$;

-- Add the keys that the triggers of 1.1 missed.
CREATE FUNCTION bitmap_track_missed_rows() RETURNS pg_catalog.void
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_track_missed_rows' LANGUAGE C;
SELECT bitmap_track_missed_rows();
DROP FUNCTION bitmap_track_missed_rows();

-- The index: text and documents

-- A class for the very type comes before bitmap_ops, so new indexes get these. An older index keeps
-- bitmap_ops, which stores whole values.
CREATE OPERATOR CLASS bitmap_tsvector_ops DEFAULT FOR TYPE pg_catalog.tsvector USING bitmap AS
	OPERATOR 1 pg_catalog.< (pg_catalog.tsvector, pg_catalog.tsvector),
	OPERATOR 2 pg_catalog.<= (pg_catalog.tsvector, pg_catalog.tsvector),
	OPERATOR 3 pg_catalog.= (pg_catalog.tsvector, pg_catalog.tsvector),
	OPERATOR 4 pg_catalog.>= (pg_catalog.tsvector, pg_catalog.tsvector),
	OPERATOR 5 pg_catalog.> (pg_catalog.tsvector, pg_catalog.tsvector),
	OPERATOR 9 pg_catalog.@@ (pg_catalog.tsvector, pg_catalog.tsquery);
COMMENT ON OPERATOR CLASS bitmap_tsvector_ops USING bitmap IS 'indexes a tsvector by its lexemes';

CREATE OPERATOR CLASS bitmap_jsonb_ops DEFAULT FOR TYPE pg_catalog.jsonb USING bitmap AS
	OPERATOR 1 pg_catalog.< (pg_catalog.jsonb, pg_catalog.jsonb),
	OPERATOR 2 pg_catalog.<= (pg_catalog.jsonb, pg_catalog.jsonb),
	OPERATOR 3 pg_catalog.= (pg_catalog.jsonb, pg_catalog.jsonb),
	OPERATOR 4 pg_catalog.>= (pg_catalog.jsonb, pg_catalog.jsonb),
	OPERATOR 5 pg_catalog.> (pg_catalog.jsonb, pg_catalog.jsonb),
	OPERATOR 6 pg_catalog.@> (pg_catalog.jsonb, pg_catalog.jsonb),
	OPERATOR 10 pg_catalog.? (pg_catalog.jsonb, pg_catalog.text),
	OPERATOR 11 pg_catalog.?| (pg_catalog.jsonb, pg_catalog.text[]),
	OPERATOR 12 pg_catalog.?& (pg_catalog.jsonb, pg_catalog.text[]),
	OPERATOR 13 pg_catalog.@? (pg_catalog.jsonb, pg_catalog.jsonpath),
	OPERATOR 14 pg_catalog.@@ (pg_catalog.jsonb, pg_catalog.jsonpath);
COMMENT ON OPERATOR CLASS bitmap_jsonb_ops USING bitmap IS 'indexes jsonb by its paths and values';

-- The index: advice

CREATE FUNCTION bitmap_index_advice(queries pg_catalog.text[], OUT relation pg_catalog.regclass,
		OUT statement pg_catalog.text, OUT queries pg_catalog.int4, OUT notes pg_catalog.text)
	RETURNS SETOF pg_catalog.record
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_index_advice' LANGUAGE C STRICT ROWS 10;
COMMENT ON FUNCTION bitmap_index_advice(pg_catalog.text[])
	IS 'the statements that create the bitmap indexes for these queries';

CREATE FUNCTION bitmap_index_advice(OUT relation pg_catalog.regclass,
		OUT statement pg_catalog.text, OUT queries pg_catalog.int4, OUT notes pg_catalog.text)
	RETURNS SETOF pg_catalog.record
	AS 'MODULE_PATHNAME', 'pgbitmap_bitmap_index_advice' LANGUAGE C ROWS 10;
COMMENT ON FUNCTION bitmap_index_advice()
	IS 'the statements that create the bitmap indexes for the queries in pg_stat_statements';
