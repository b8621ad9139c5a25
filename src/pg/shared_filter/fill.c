/*
 * fill.c
 *		Passing all the rows of a table to a filter that tracks it.
 */
#include "postgres.h"

#include "access/table.h"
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

static Tuplesortstate *
begin_sort(const TupleTableSlot *slot)
{
	AttrNumber column = SORT_ROOT + 1;
	Oid less = Int8LessOperator;
	Oid collation = InvalidOid;
	bool nulls_first = false;

	return tuplesort_begin_heap(slot->tts_tupleDescriptor, 1, &column, &less, &collation,
								&nulls_first, maintenance_work_mem, NULL, 0);
}

static bool
next_sorted_key(Tuplesortstate *sort, TupleTableSlot *slot, SharedKey *key)
{
	if (!tuplesort_gettupleslot(sort, true, false, slot, NULL))
		return false;
	slot_getallattrs(slot);
	*key = (SharedKey){.id = DatumGetUInt64(slot->tts_values[SORT_ID]),
					   .hash = DatumGetUInt64(slot->tts_values[SORT_HASH])};
	return true;
}

/* Which of a table's rows to take.  A NULL field rules out none. */
typedef struct RowChoice
{
	Snapshot snapshot;
	Snapshot also_seen_by;
	Snapshot unseen_by;
	Bitmapset *root_classes;
} RowChoice;

/* Roots can be too many for a Bitmapset, so several may share a class. */
static int
root_class(SharedKey key, uint64 roots)
{
	return (int) (key.id % roots % PG_UINT16_MAX);
}

static void
sort_rows(Tuplesortstate *sort, TupleTableSlot *slot, Relation source, const Tracking *tracking,
		  uint64 roots, RowChoice choice)
{
	AttrNumber column = tracking->column;
	Oid type =
		tracking_key_type(tracking, TupleDescAttr(RelationGetDescr(source), column - 1)->atttypid);
	TableScanDesc scan = table_beginscan(source, choice.snapshot, 0, NULL);
	TupleTableSlot *row = table_slot_create(source, NULL);
	MemoryContext key_memory =
		AllocSetContextCreate(CurrentMemoryContext, "bitmap keys", ALLOCSET_DEFAULT_SIZES);

	while (table_scan_getnextslot(scan, ForwardScanDirection, row))
	{
		ItemPointerData place = row->tts_tid;
		bool is_null;

		CHECK_FOR_INTERRUPTS();
		if ((choice.unseen_by && table_tuple_satisfies_snapshot(source, row, choice.unseen_by)) ||
			(choice.also_seen_by &&
			 !table_tuple_fetch_row_version(source, &place, choice.also_seen_by, row)))
			continue;

		Datum value = slot_getattr(row, column, &is_null);

		if (is_null)
			continue;

		MemoryContext caller = MemoryContextSwitchTo(key_memory);
		SharedKey key = shared_key(key_of_element(value, type));

		MemoryContextSwitchTo(caller);
		MemoryContextReset(key_memory);
		if (!choice.root_classes || bms_is_member(root_class(key, roots), choice.root_classes))
			sort_key(sort, slot, key, roots);
	}
	MemoryContextDelete(key_memory);
	ExecDropSingleTupleTableSlot(row);
	table_endscan(scan);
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
		while (batch.count < SORTED_BATCH && next_sorted_key(sort, slot, &keys[batch.count]))
			batch.count++;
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
tracking_pass_rows(const Tracking *tracking, Relation source, Snapshot known, BufFile *removals)
{
	TupleTableSlot *slot = make_sort_slot();
	Tuplesortstate *sort = begin_sort(slot);
	SharedTable table;

	shared_table_open(&table, tracking->filter, ACCESS_WRITE);
	CommandCounterIncrement();

	/*
	 * Read the rows as they are now, whatever the isolation level.  But a key may be removed only
	 * by one who sees its addition, so the keys of rows that the transaction cannot see stay.
	 */
	RowChoice choice = {.snapshot = RegisterSnapshot(GetLatestSnapshot()), .unseen_by = known};

	if (removals && IsolationUsesXactSnapshot())
		choice.also_seen_by = RegisterSnapshot(GetTransactionSnapshot());
	sort_rows(sort, slot, source, tracking, table.parameters.roots, choice);
	UnregisterSnapshot(choice.also_seen_by);
	UnregisterSnapshot(choice.snapshot);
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

/* Takes the keys root by root, since all the copies of a key must be counted together. */
static bool
has_sorted_keys(SharedTable *table, Tuplesortstate *sort, TupleTableSlot *slot, bool add_missing)
{
	uint64 roots = table->parameters.roots;
	size_t room = 1;
	SharedKey *keys = palloc(sizeof(SharedKey));
	SharedKey key;
	bool has_all = true;

	for (bool more = next_sorted_key(sort, slot, &key); more && has_all;)
	{
		KeyBatch batch = {.removes = table->parameters.kind->remove != NULL};
		size_t missing = 0;

		do
		{
			CHECK_FOR_INTERRUPTS();
			if (batch.count == room)
				keys = repalloc_huge(keys, (room *= 2) * sizeof(SharedKey));
			keys[batch.count++] = key;
			more = next_sorted_key(sort, slot, &key);
		} while (more && key.id % roots == keys[0].id % roots);
		batch.keys = keys;
		batch.reported = palloc(batch.count);
		shared_probe(table, &batch);
		for (size_t i = 0; i < batch.count; i++)
			if (!batch.reported[i])
				keys[missing++] = keys[i];
		if (missing > 0 && add_missing)
			shared_change(table, &(KeyBatch){.keys = keys, .count = missing, .wait = true});
		else
			has_all = missing == 0;
		pfree(batch.reported);
	}
	pfree(keys);
	return has_all;
}

/* The tables are locked before the snapshot is taken, since a rewrite would hide their rows. */
static bool
has_tracked_keys(SharedTable *table, SharedTarget filter, RowChoice choice, bool add_missing)
{
	TupleTableSlot *slot = make_sort_slot();
	Tuplesortstate *sort = begin_sort(slot);
	List *sources = NIL;
	ListCell *source;
	ListCell *cell;

	foreach (cell, tracked_tables(filter.relid))
	{
		Relation rel = try_table_open(lfirst_oid(cell), AccessShareLock);

		if (rel)
			sources = lappend(sources, rel);
	}
	PushActiveSnapshot(GetLatestSnapshot());
	choice.snapshot = GetActiveSnapshot();
	foreach (source, sources)
	{
		Relation rel = lfirst(source);

		if (rel->rd_rel->relkind == RELKIND_RELATION &&
			!(add_missing && RELATION_IS_OTHER_TEMP(rel)))
			foreach (cell, trackings_of(rel, filter.schema, true))
				if (((Tracking *) lfirst(cell))->filter.relid == filter.relid)
					sort_rows(sort, slot, rel, lfirst(cell), table->parameters.roots, choice);
		table_close(rel, NoLock);
	}
	tuplesort_performsort(sort);

	bool has_all = has_sorted_keys(table, sort, slot, add_missing);

	PopActiveSnapshot();
	ExecDropSingleTupleTableSlot(slot);
	tuplesort_end(sort);
	return has_all;
}

bool
has_copy_for_each_row(SharedTable *table, SharedTarget filter, const KeyBatch *removed)
{
	RowChoice choice = {0};

	for (size_t i = 0; i < removed->count; i++)
		if (removed->reported[i])
			choice.root_classes = bms_add_member(
				choice.root_classes, root_class(removed->keys[i], table->parameters.roots));
	return has_tracked_keys(table, filter, choice, false);
}

void
add_missing_keys(SharedTarget filter)
{
	SharedTable table;

	shared_table_open(&table, filter, ACCESS_WRITE);
	has_tracked_keys(&table, filter, (RowChoice){0}, true);
	shared_table_close(&table);
}
