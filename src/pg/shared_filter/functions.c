/*
 * functions.c
 *		The SQL functions that create, change, probe and describe a shared filter.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/tableam.h"
#include "catalog/pg_type.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/snapmgr.h"

#include "pg/runtime/key.h"
#include "pg/shared_filter/fill.h"
#include "pg/shared_filter/probe.h"
#include "pg/shared_filter/sources.h"
#include "pg/shared_filter/stored_tree.h"
#include "pg/shared_filter/track.h"
#include "pg/shared_filter/trigger.h"

typedef enum Action
{
	ACTION_PROBE,
	ACTION_INSERT,
	ACTION_DELETE
} Action;

static SharedTarget
target_argument(FunctionCallInfo fcinfo, const ShardKind *kind)
{
	return (SharedTarget){PG_GETARG_OID(0), get_func_namespace(fcinfo->flinfo->fn_oid), kind};
}

static Datum
create(FunctionCallInfo fcinfo, const ShardKind *kind)
{
	SharedParameters parameters = shared_parameters(kind, PG_GETARG_FLOAT8(1), PG_GETARG_FLOAT8(2));

	PG_RETURN_OID(shared_table_create(PG_GETARG_TEXT_PP(0),
									  get_func_namespace(fcinfo->flinfo->fn_oid), &parameters));
}

static bool
tracks_column(SharedTarget filter)
{
	return sources_of(filter)->key_types != NIL;
}

/*
 * A copy does not say who added it, so a user may delete only those that no row needs.  Whether the
 * filter tracks is asked again afterwards, since the change may have waited for cf_track().
 */
static void
delete_keys(SharedTable *table, SharedTarget filter, KeyBatch batch)
{
	/* Two transactions that did not wait could both take the one spare copy. */
	batch.wait |= tracks_column(filter);
	batch.removes = true;
	shared_change(table, &batch);
	if (!memchr(batch.reported, true, batch.count) || !tracks_column(filter))
		return;
	if (has_unwritten_removals(filter.relid) || !has_copy_for_each_row(table, filter, &batch))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("cannot delete a key that shared filter \"%s\" may need for a tracked row",
					   RelationGetRelationName(table->rel)),
				errhint("Delete the row, which takes its key along, or untrack the column first."));
}

/*
 * (filter, keys [, wait]).  An insertion answers whether the key was new, the others the opposite.
 */
static void
act(FunctionCallInfo fcinfo, const ShardKind *kind, Action action, KeyBatch batch,
	const Datum *texts)
{
	SharedTarget target = target_argument(fcinfo, kind);
	SharedTable table;

	shared_table_open(&table, target, action == ACTION_PROBE ? ACCESS_READ : ACCESS_WRITE);
	if (action == ACTION_PROBE)
		probe_filter(&table, target, &batch, texts, PG_GET_COLLATION());
	else
	{
		require_not_subscribed(target);
		batch.wait = PG_GETARG_BOOL(2);
		if (action == ACTION_DELETE)
			delete_keys(&table, target, batch);
		else
			shared_change(&table, &batch);
	}
	shared_table_close(&table);
	for (size_t i = 0; i < batch.count; i++)
		batch.reported[i] ^= action == ACTION_INSERT;
}

static Datum
act_on_key(FunctionCallInfo fcinfo, KeyKind key_kind, const ShardKind *kind, Action action)
{
	SharedKey key = shared_key(arg_key(fcinfo, 1, key_kind));
	bool answer = false;

	act(fcinfo, kind, action, (KeyBatch){.keys = &key, .count = 1, .reported = &answer},
		key_kind == KEY_TEXT ? &PG_GETARG_DATUM(1) : NULL);
	PG_RETURN_BOOL(answer);
}

/* The answers have the shape of the keys, with NULL for NULL. */
static Datum
act_on_array(FunctionCallInfo fcinfo, const ShardKind *kind, Action action)
{
	ArrayType *array = PG_GETARG_ARRAYTYPE_P(1);
	Oid type = element_key_type(ARR_ELEMTYPE(array));
	int16 length;
	bool by_value;
	char alignment;
	Datum *elements;
	bool *nulls;
	int count;

	check_key_collation(PG_GET_COLLATION());
	get_typlenbyvalalign(type, &length, &by_value, &alignment);
	deconstruct_array(array, ARR_ELEMTYPE(array), length, by_value, alignment, &elements, &nulls,
					  &count);

	SharedKey *keys = host_alloc(count * sizeof(SharedKey));
	KeyBatch batch = {.keys = keys, .reported = palloc0(count)};

	for (int i = 0; i < count; i++)
	{
		CHECK_FOR_INTERRUPTS();
		if (nulls[i])
			continue;
		keys[batch.count] = shared_key(key_of_element(elements[i], type));
		elements[batch.count++] = elements[i];
	}
	act(fcinfo, kind, action, batch, type == TEXTOID ? elements : NULL);
	for (int i = 0, answered = 0; i < count; i++)
		if (!nulls[i])
			elements[i] = BoolGetDatum(batch.reported[answered++]);
	PG_RETURN_ARRAYTYPE_P(construct_md_array(elements, nulls, ARR_NDIM(array), ARR_DIMS(array),
											 ARR_LBOUND(array), BOOLOID, 1, true, TYPALIGN_CHAR));
}

typedef struct Totals
{
	int64 keys;
	double current_fpp;
	int64 shards;
	int64 bytes;
} Totals;

static void
count_row(Totals *totals, const SharedTable *table, TupleTableSlot *row)
{
	int64 number = DatumGetInt64(row->tts_values[COLUMN_SHARD]);
	Source filter = source_of_value(stored_filter(table, row));
	size_t added = stored_list(row, COLUMN_KEYS).count;
	size_t removed = stored_list(row, COLUMN_REMOVALS).count;

	totals->shards += filter.bytes != NULL;
	totals->bytes += (int64) (filter.size + (added + removed) * sizeof(uint64));
	totals->keys += (int64) added - (int64) removed;
	if (filter.bytes)
	{
		FilterInfo info = table->parameters.kind->info(&filter);

		totals->keys += info.keys;
		totals->current_fpp += info.current_fpp * shard_share(&table->parameters, number);
	}
}

static Totals
count_rows(SharedTable *table)
{
	TableScanDesc scan = table_beginscan(table->rel, GetActiveSnapshot(), 0, NULL);
	MemoryContext row_memory =
		AllocSetContextCreate(CurrentMemoryContext, "bitmap shards", ALLOCSET_DEFAULT_SIZES);
	Totals totals = {0};

	while (table_scan_getnextslot(scan, ForwardScanDirection, table->found))
	{
		MemoryContext caller = MemoryContextSwitchTo(row_memory);

		CHECK_FOR_INTERRUPTS();
		slot_getallattrs(table->found);
		count_row(&totals, table, table->found);
		MemoryContextSwitchTo(caller);
		MemoryContextReset(row_memory);
	}
	table_endscan(scan);
	MemoryContextDelete(row_memory);
	return totals;
}

static Datum
stats(FunctionCallInfo fcinfo, const ShardKind *kind)
{
	SharedTable table;
	TupleDesc row;

	shared_table_open(&table, target_argument(fcinfo, kind), ACCESS_READ);

	Totals totals = count_rows(&table);
	Datum values[] = {Int64GetDatum((int64) table.parameters.capacity),
					  Float8GetDatum(table.parameters.fpp),
					  Int64GetDatum(totals.keys),
					  Float8GetDatum(totals.current_fpp),
					  Int64GetDatum(totals.shards),
					  Int64GetDatum(totals.bytes)};
	bool nulls[lengthof(values)] = {false};

	shared_table_close(&table);
	if (get_call_result_type(fcinfo, NULL, &row) != TYPEFUNC_COMPOSITE)
		elog(ERROR, "return type must be a row type");
	return HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(row), values, nulls));
}

/* (filter, source, column) */
static Datum
change_tracking(FunctionCallInfo fcinfo, const ShardKind *kind,
				void (*change)(SharedTarget filter, Oid source, const char *column))
{
	change(target_argument(fcinfo, kind), PG_GETARG_OID(1), NameStr(*PG_GETARG_NAME(2)));
	PG_RETURN_VOID();
}

#define SHARED_FUNCTIONS(prefix, kind)                                                             \
	SQL_KEY_FUNCTION(prefix##_create, create(fcinfo, kind))                                        \
	SQL_KEY_FUNCTION(prefix##_insert_all, act_on_array(fcinfo, kind, ACTION_INSERT))               \
	SQL_KEY_FUNCTION(prefix##_exists_all, act_on_array(fcinfo, kind, ACTION_PROBE))                \
	SQL_KEY_FUNCTION(prefix##_stats, stats(fcinfo, kind))                                          \
	SQL_KEY_FUNCTION(prefix##_track, change_tracking(fcinfo, kind, track_column))                  \
	SQL_KEY_FUNCTION(prefix##_untrack, change_tracking(fcinfo, kind, untrack_column))              \
	SQL_KEY_FUNCTIONS(prefix##_insert, act_on_key, kind, ACTION_INSERT);                           \
	SQL_KEY_FUNCTIONS(prefix##_exists, act_on_key, kind, ACTION_PROBE)

SHARED_FUNCTIONS(bf, &bloom_shards);
SHARED_FUNCTIONS(cf, &cuckoo_shards);

SQL_KEY_FUNCTIONS(cf_delete, act_on_key, &cuckoo_shards, ACTION_DELETE);

SQL_FUNCTION(cf_delete_all)
{
	return act_on_array(fcinfo, &cuckoo_shards, ACTION_DELETE);
}
