/*
 * probe_reader.c
 *		Reads a table for a custom scan, keeping the rows whose key is in a set or filter.
 *
 * A probe of a value beyond the processor's cache waits for memory, which takes longer than all
 * the rest of a row's work.  So for a large value rows pass through a small ring: what a row will
 * need is prefetched as it enters, and tested as it leaves.  Waiting rows stay in their pinned
 * pages, and leave in the table's order.
 *
 * Nothing that a row's contents can make fail happens before it leaves the ring, so rows that the
 * query never asks for have no effect.  Rows that are rejected count as the node's "nfiltered2".
 */
#include "postgres.h"

#include "access/relscan.h"
#include "access/tableam.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/rel.h"

#include "core/probe.h"
#include "filter/bloom.h"
#include "filter/cuckoo.h"
#include "pg/runtime/key.h"
#include "pg/sets/exec/probe_reader.h"

/* After this many rows have been read, a waiting row's prefetch has surely arrived. */
#define READS_AHEAD_MAX (2 * ROWS_AHEAD)

void
probe_reader_init(ProbeReader *reader, ScanState *node, AttrNumber column)
{
	Relation table = node->ss_currentRelation;
	PlanState *state = &node->ps;

	/*
	 * ExecInitCustomScan() assumes a virtual scan slot, but a table scan needs the table's own
	 * kind.  So the slot is made again, and so are the expressions that were compiled for it.
	 */
	ExecInitScanTupleSlot(state->state, node, RelationGetDescr(table), table_slot_callbacks(table));
	state->subPlan = NIL;
	ExecAssignScanProjectionInfo(node);
	state->qual = ExecInitQual(state->plan->qual, state);

	*reader =
		(ProbeReader){.node = node,
					  .column = column,
					  .key_width = TupleDescAttr(RelationGetDescr(table), column - 1)->attlen};
}

void
probe_reader_start(ProbeReader *reader)
{
	Relation table = reader->node->ss_currentRelation;
	EState *estate = reader->node->ps.state;
	MemoryContext caller = MemoryContextSwitchTo(estate->es_query_cxt);
	size_t size = reader->type == PROBED_SET ? reader->set->size : reader->source->size;

	if (!reader->table_scan)
		reader->table_scan = table_beginscan(table, estate->es_snapshot, 0, NULL);

	/* Only a heap's slots can share a row without copying it. */
	reader->looks_ahead = size >= LOOK_AHEAD_MIN_SIZE && !reader->is_reversible &&
						  TTS_IS_BUFFERTUPLE(reader->node->ss_ScanTupleSlot);
	if (reader->looks_ahead && !reader->newest)
	{
		reader->newest = table_slot_create(table, &estate->es_tupleTable);
		for (int i = 0; i < ROWS_AHEAD; i++)
			reader->ring[i].slot = table_slot_create(table, &estate->es_tupleTable);
	}
	MemoryContextSwitchTo(caller);
}

static inline Key
filter_key(const ProbeReader *reader, Datum key, KeyKind kind)
{
	if (kind == KEY_INTEGER)
		return (Key){.kind = kind, .integer = integer_of_datum(key, reader->key_width)};
	return key_of_datum(key, kind);
}

/*
 * This neither detoasts a key nor converts its encoding.  A wrong prefetch only costs a cache miss.
 */
static inline void
prefetch(const ProbeReader *reader, Datum datum)
{
	if (reader->type == PROBED_SET)
	{
		/* The set's source may have fetched everything by now. */
		if (unlikely(!reader->set->bytes) && reader->set->source->bytes)
			set_load(reader->set);
		set_prefetch(reader->set, integer_of_datum(datum, reader->key_width));
		return;
	}
	if (!reader->source->bytes ||
		(reader->key_width < 0 && !varlena_is_plain((struct varlena *) DatumGetPointer(datum))))
		return;

	Key key = filter_key(reader, datum, reader->kind == KEY_TEXT ? KEY_BYTES : reader->kind);

	key.kind = reader->kind;
	(reader->type == PROBED_BLOOM ? bloom_prefetch : cuckoo_prefetch)(reader->source, key);
}

static inline bool
contains(const ProbeReader *reader, Datum datum)
{
	if (reader->type == PROBED_SET)
		return set_contains(reader->set, integer_of_datum(datum, reader->key_width));

	ExprContext *context = reader->node->ps.ps_ExprContext;
	MemoryContext caller = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);
	bool found = (reader->type == PROBED_BLOOM ? bloom_contains : cuckoo_contains)(
		reader->source, filter_key(reader, datum, reader->kind));

	MemoryContextSwitchTo(caller);
	ResetExprContext(context);
	return found;
}

/* Gets a row's key, unless the row fails without a probe. */
static inline bool
needs_probe(const ProbeReader *reader, TupleTableSlot *slot, Datum *key)
{
	ExprContext *context = reader->node->ps.ps_ExprContext;
	bool is_null;

	CHECK_FOR_INTERRUPTS();
	if (reader->precheck)
	{
		context->ecxt_scantuple = slot;
		if (!ExecQualAndReset(reader->precheck, context))
			return false;
	}
	*key = slot_getattr(slot, reader->column, &is_null);
	return !is_null;
}

static bool
next_directly(ProbeReader *reader, TupleTableSlot *slot)
{
	ScanDirection direction =
		reader->is_reversible ? reader->node->ps.state->es_direction : ForwardScanDirection;

	while (table_scan_getnextslot(reader->table_scan, direction, slot))
	{
		Datum key;

		if (needs_probe(reader, slot, &key) && contains(reader, key))
			return true;
		InstrCountFiltered2(reader->node, 1);
	}
	return false;
}

/* Leaves the ring empty only at the end of the table. */
static inline void
fill_ring(ProbeReader *reader)
{
	for (int64 reads = 0; !reader->is_table_read; reads++)
	{
		uint32 waiting = reader->entered - reader->left;
		WaitingRow *row = &reader->ring[reader->entered % ROWS_AHEAD];

		if (waiting == ROWS_AHEAD || (waiting > 0 && reads >= READS_AHEAD_MAX))
			return;
		if (!table_scan_getnextslot(reader->table_scan, ForwardScanDirection, reader->newest))
			reader->is_table_read = true;
		else if (needs_probe(reader, reader->newest, &row->key))
		{
			prefetch(reader, row->key);

			/* The scan reuses its tuple's header.  The copy pins the page, with the key in it. */
			ExecCopySlot(row->slot, reader->newest);
			reader->entered++;
		}
		else
			InstrCountFiltered2(reader->node, 1);
	}
}

static void
release_ring(ProbeReader *reader)
{
	reader->left = reader->entered;
	if (!reader->newest)
		return;
	ExecClearTuple(reader->newest);
	for (int i = 0; i < ROWS_AHEAD; i++)
		ExecClearTuple(reader->ring[i].slot);
}

bool
probe_reader_next(ProbeReader *reader)
{
	TupleTableSlot *slot = reader->node->ss_ScanTupleSlot;

	if (!reader->looks_ahead)
		return next_directly(reader, slot);
	for (fill_ring(reader); reader->left != reader->entered; fill_ring(reader))
	{
		const WaitingRow *row = &reader->ring[reader->left++ % ROWS_AHEAD];

		if (contains(reader, row->key))
		{
			ExecCopySlot(slot, row->slot);
			slot->tts_tableOid = RelationGetRelid(reader->node->ss_currentRelation);
			return true;
		}
		InstrCountFiltered2(reader->node, 1);
	}
	release_ring(reader);
	return false;
}

void
probe_reader_rewind(ProbeReader *reader)
{
	release_ring(reader);
	reader->is_table_read = false;
	if (reader->table_scan)
		table_rescan(reader->table_scan, NULL);
}

void
probe_reader_end(ProbeReader *reader)
{
	if (reader->table_scan)
		table_endscan(reader->table_scan);
}
