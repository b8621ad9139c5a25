/*
 * fill.c
 *		Passing all the rows of a table to a filter that tracks it.
 */
#include "postgres.h"

#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/tuplesort.h"

#include "pg/runtime/key.h"
#include "pg/shared_filter/batch.h"
#include "pg/shared_filter/fill.h"
#include "pg/shared_filter/sources.h"

/* Sorted keys passed on at a time: a few roots' worth, of which only the last is split. */
#define SORTED_BATCH 65536

/* The columns of the sort, all bigint. */
enum
{
	SORT_ROOT,
	SORT_ID,
	SORT_HASH,
	SORT_COLUMNS
};

static TupleTableSlot *
make_sort_slot(void)
{
	TupleDesc row = CreateTemplateTupleDesc(SORT_COLUMNS);

	for (int column = 1; column <= SORT_COLUMNS; column++)
		TupleDescInitEntry(row, (AttrNumber) column, NULL, INT8OID, -1, 0);
	return MakeSingleTupleTableSlot(row, &TTSOpsMinimalTuple);
}

static void
sort_key(Tuplesortstate *sort, TupleTableSlot *slot, SharedKey key, uint64 roots)
{
	ExecClearTuple(slot);
	memset(slot->tts_isnull, false, SORT_COLUMNS);
	slot->tts_values[SORT_ROOT] = UInt64GetDatum(key.id % roots);
	slot->tts_values[SORT_ID] = UInt64GetDatum(key.id);
	slot->tts_values[SORT_HASH] = UInt64GetDatum(key.hash);
	tuplesort_puttupleslot(sort, ExecStoreVirtualTuple(slot));
}

/*
 * Reads the rows as they are now, whatever the isolation level.  But a key may be removed only by
 * one who sees its addition, so the keys of rows that the transaction cannot see stay.
 */
static void
sort_rows(Tuplesortstate *sort, TupleTableSlot *slot, Relation source, AttrNumber column,
		  uint64 roots, bool removes)
{
	Oid type = element_key_type(TupleDescAttr(RelationGetDescr(source), column - 1)->atttypid);
	Snapshot latest = RegisterSnapshot(GetLatestSnapshot());
	Snapshot own = RegisterSnapshot(GetTransactionSnapshot());
	TableScanDesc scan = table_beginscan(source, latest, 0, NULL);
	TupleTableSlot *row = table_slot_create(source, NULL);
	MemoryContext key_memory =
		AllocSetContextCreate(CurrentMemoryContext, "bitmap keys", ALLOCSET_DEFAULT_SIZES);

	while (table_scan_getnextslot(scan, ForwardScanDirection, row))
	{
		ItemPointerData place = row->tts_tid;
		bool is_null;

		CHECK_FOR_INTERRUPTS();
		if (removes && IsolationUsesXactSnapshot() &&
			!table_tuple_fetch_row_version(source, &place, own, row))
			continue;

		Datum value = slot_getattr(row, column, &is_null);

		if (is_null)
			continue;

		MemoryContext caller = MemoryContextSwitchTo(key_memory);
		SharedKey key = shared_key(key_of_element(value, type));

		MemoryContextSwitchTo(caller);
		MemoryContextReset(key_memory);
		sort_key(sort, slot, key, roots);
	}
	MemoryContextDelete(key_memory);
	ExecDropSingleTupleTableSlot(row);
	table_endscan(scan);
	UnregisterSnapshot(own);
	UnregisterSnapshot(latest);
}

/* Additions wait for their roots, so that an older snapshot finds each of those changed. */
static void
pass_sorted_keys(SharedTarget filter, SharedTable *table, Tuplesortstate *sort,
				 TupleTableSlot *slot, BufFile *removals)
{
	SharedKey *keys = palloc(SORTED_BATCH * sizeof(SharedKey));
	KeyBatch batch = {.keys = keys, .wait = true};

	do
	{
		batch.count = 0;
		while (batch.count < SORTED_BATCH && tuplesort_gettupleslot(sort, true, false, slot, NULL))
		{
			slot_getallattrs(slot);
			keys[batch.count++] = (SharedKey){.id = DatumGetUInt64(slot->tts_values[SORT_ID]),
											  .hash = DatumGetUInt64(slot->tts_values[SORT_HASH])};
		}
		if (removals)
			BufFileWrite(removals, keys, batch.count * sizeof(SharedKey));
		else if (batch.count > 0)
		{
			require_not_subscribed(filter);
			shared_change(table, &batch);
		}
	} while (batch.count == SORTED_BATCH);
	pfree(keys);
}

/* In the order of their roots, the keys of any number of rows write each shard about once. */
void
tracking_pass_rows(const Tracking *tracking, Relation source, BufFile *removals)
{
	AttrNumber sort_column = SORT_ROOT + 1;
	Oid less = Int8LessOperator;
	Oid collation = InvalidOid;
	bool nulls_first = false;
	TupleTableSlot *slot = make_sort_slot();
	Tuplesortstate *sort =
		tuplesort_begin_heap(slot->tts_tupleDescriptor, 1, &sort_column, &less, &collation,
							 &nulls_first, maintenance_work_mem, NULL, 0);
	SharedTable table;

	shared_table_open(&table, tracking->filter, ACCESS_WRITE);
	CommandCounterIncrement();
	sort_rows(sort, slot, source, tracking->column, table.parameters.roots, removals != NULL);
	tuplesort_performsort(sort);
	pass_sorted_keys(tracking->filter, &table, sort, slot, removals);
	shared_table_close(&table);
	ExecDropSingleTupleTableSlot(slot);
	tuplesort_end(sort);
}

void
tracking_remove_keys(SharedTarget filter, BufFile *removals)
{
	SharedKey *keys = palloc(SORTED_BATCH * sizeof(SharedKey));
	KeyBatch batch = {.keys = keys, .removes = true, .were_added = true};
	SharedTable table;

	if (BufFileSeek(removals, 0, 0, SEEK_SET) != 0)
		ereport(ERROR, errcode_for_file_access(), errmsg("could not rewind temporary file"));
	shared_table_open(&table, filter, ACCESS_WRITE_GRANTED);
	do
	{
		batch.count =
			BufFileRead(removals, keys, SORTED_BATCH * sizeof(SharedKey)) / sizeof(SharedKey);
		shared_change(&table, &batch);
	} while (batch.count == SORTED_BATCH);
	shared_table_close(&table);
	pfree(keys);
}
