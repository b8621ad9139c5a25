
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
