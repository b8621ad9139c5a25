/*
 * tracking.c
 *		What a table's triggers say about the filters that track it; passing its rows to one.
 */
#include "postgres.h"

#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_trigger.h"
#include "catalog/pg_type.h"
#include "commands/trigger.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"
#include "utils/tuplesort.h"

#include "pg/runtime/key.h"
#include "pg/shared_filter/batch.h"
#include "pg/shared_filter/tracking.h"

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

char *
trigger_name(const char *stem, const char *role)
{
	return psprintf("%s_%s", stem, role);
}

bool
has_trigger(Oid source, const char *stem, const char *role)
{
	return OidIsValid(get_trigger_oid(source, trigger_name(stem, role), true));
}

static bool
read_condition(Node *node, void *context)
{
	Tracking *tracking = context;

	if (node && IsA(node, Var))
		tracking->column = castNode(Var, node)->varattno;
	if (node && IsA(node, Const) && castNode(Const, node)->consttype == REGCLASSOID)
		tracking->filter.relid = DatumGetObjectId(castNode(Const, node)->constvalue);
	return expression_tree_walker(node, read_condition, context);
}

Tracking
tracking_of_trigger(const Trigger *trigger)
{
	const char *role = strrchr(trigger->tgname, '_');
	Tracking tracking = {.stem = pnstrdup(trigger->tgname, role ? role - trigger->tgname : 0),
						 .filter.schema = get_func_namespace(trigger->tgfoid),
						 .is_inherited = trigger->tgisclone};

	if (trigger->tgqual)
		read_condition(stringToNode(trigger->tgqual), &tracking);
	if (!OidIsValid(tracking.filter.relid) ||
		(TRIGGER_FOR_ROW(trigger->tgtype) &&
		 (tracking.column <= 0 || !TRIGGER_FOR_AFTER(trigger->tgtype))))
		ereport(
			ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
			errmsg("trigger \"%s\" was not created by bf_track() or cf_track()", trigger->tgname));
	return tracking;
}

List *
trackings_of(Relation rel, Oid schema, bool one_for_each)
{
	TriggerDesc *triggers = CopyTriggerDesc(rel->trigdesc);
	List *trackings = NIL;

	for (int i = 0; triggers && i < triggers->numtriggers; i++)
	{
		const Trigger *trigger = &triggers->triggers[i];

		if (get_func_namespace(trigger->tgfoid) != schema ||
			strcmp(get_func_name(trigger->tgfoid), TRACK_FUNCTION) != 0 ||
			(one_for_each &&
			 !(TRIGGER_FOR_ROW(trigger->tgtype) && TRIGGER_FOR_INSERT(trigger->tgtype))))
			continue;

		Tracking *tracking = palloc(sizeof(Tracking));

		*tracking = tracking_of_trigger(trigger);
		trackings = lappend(trackings, tracking);
	}
	return trackings;
}

const Tracking *
tracking_named(List *trackings, const char *stem)
{
	ListCell *cell;

	foreach (cell, trackings)
		if (strcmp(((Tracking *) lfirst(cell))->stem, stem) == 0)
			return lfirst(cell);
	return NULL;
}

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
pass_sorted_keys(SharedTable *table, Tuplesortstate *sort, TupleTableSlot *slot, BufFile *removals)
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
		else
			shared_change(table, &batch);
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
	pass_sorted_keys(&table, sort, slot, removals);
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
