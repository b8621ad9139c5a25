/*
 * probe_reader.h
 *		Reads a table for a custom scan, keeping the rows whose key is in a set or filter.
 */
#ifndef BITMAP_PG_PROBE_READER_H
#define BITMAP_PG_PROBE_READER_H

#include "access/relscan.h"
#include "nodes/execnodes.h"

#include "core/set.h"
#include "pg/common/recognize.h"

/* A smaller set or filter stays in the L2 cache. */
#define LOOK_AHEAD_MIN_SIZE ((size_t) 1 << 20)

/* A row takes at least 40 ns, and memory up to 300. */
#define ROWS_AHEAD 8

typedef struct WaitingRow
{
	TupleTableSlot *slot;
	Datum key;
} WaitingRow;

/* The scan sets the fields down to "is_reversible" before probe_reader_start(). */
typedef struct ProbeReader
{
	ScanState *node;
	TableScanDesc table_scan; /* NULL until it is needed, unless it is parallel */
	AttrNumber column;
	ProbedType type;
	KeyKind kind;
	Source *source; /* of a filter */
	Set *set;
	ExprState *precheck; /* rejects rows before the probe; it must be leakproof */
	bool is_reversible;  /* rows may be asked for in either direction */

	int key_width;
	bool looks_ahead;
	bool is_table_read;
	TupleTableSlot *newest;
	uint32 entered; /* rows that have entered the ring, and left it */
	uint32 left;
	WaitingRow ring[ROWS_AHEAD];
} ProbeReader;

/* For BeginCustomScan, before any expression is compiled.  It gives the node the table's slot. */
extern void probe_reader_init(ProbeReader *reader, ScanState *node, AttrNumber column);

extern void probe_reader_start(ProbeReader *reader);

/* Puts the next row in the node's scan slot.  False at the end. */
extern bool probe_reader_next(ProbeReader *reader);

extern void probe_reader_rewind(ProbeReader *reader);
extern void probe_reader_end(ProbeReader *reader);

#endif
