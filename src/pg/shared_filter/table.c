/*
 * table.c
 *		The table of a shared filter: creating it, recognizing it, and who may use it.
 *
 * Rows are read and written through the table's access method, since the executor would cost more
 * than the work.  So the checks that it would make are made here, and a table is refused if it has
 * something that only the executor would honor.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/itup.h"
#include "access/relation.h"
#include "access/tableam.h"
#include "access/xlog.h"
#include "catalog/namespace.h"
#include "catalog/pg_am.h"
#include "catalog/pg_type.h"
#include "common/shortest_dec.h"
#include "executor/spi.h"
#include "miscadmin.h"
#include "pgstat.h"
#include "storage/bufmgr.h"
#include "tcop/utility.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/rls.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"
#include "utils/varlena.h"

#include "pg/runtime/buffer_hint.h"
#include "pg/shared_filter/table.h"

/* A full root or shard gets a page to itself, so that its new versions fit and updates are HOT. */
#define FILLFACTOR 25

#define WRITER_RIGHTS (ACL_SELECT | ACL_INSERT | ACL_UPDATE)

static const struct
{
	const char *name;
	Oid type; /* the filter's depends on its kind */
} columns[SHARED_COLUMNS] = {{"shard", INT8OID},     {"part", INT8OID},      {"capacity", INT8OID},
							 {"fpp", FLOAT8OID},     {"roots", INT8OID},     {"fan_out", INT8OID},
							 {"overflows", BOOLOID}, {"versions", BYTEAOID}, {"keys", BYTEAOID},
							 {"removals", BYTEAOID}, {"filter", InvalidOid}};

void
run_statement(const char *sql)
{
	SPI_connect();
	if (SPI_execute(sql, false, 0) < 0)
		elog(ERROR, "could not run \"%s\"", sql);
	SPI_finish();
}

char *
qualified_relation_name(Oid relid)
{
	return quote_qualified_identifier(get_namespace_name(get_rel_namespace(relid)),
									  get_rel_name(relid));
}

static Oid
column_type(SharedColumn column, const ShardKind *kind, Oid schema)
{
	if (column != COLUMN_FILTER)
		return columns[column].type;
	return GetSysCacheOid2(TYPENAMENSP, Anum_pg_type_oid, CStringGetDatum(kind->type_name),
						   ObjectIdGetDatum(schema));
}

Oid
shared_table_create(text *name, Oid schema, const SharedParameters *parameters)
{
	RangeVar *place = makeRangeVarFromNameList(textToQualifiedNameList(name));
	Oid table_schema = RangeVarGetCreationNamespace(place);
	char *table = quote_qualified_identifier(get_namespace_name(table_schema), place->relname);
	StringInfoData sql;

	initStringInfo(&sql);
	appendStringInfo(&sql, "CREATE TABLE %s (", table);
	for (int i = 0; i < SHARED_COLUMNS; i++)
		appendStringInfo(&sql, "%s %s, ", columns[i].name,
						 format_type_be_qualified(column_type(i, parameters->kind, schema)));

	/* Without deduplication, a scan can mark each dead index entry and skip it next time. */
	appendStringInfo(&sql,
					 "PRIMARY KEY (shard, part) WITH (deduplicate_items = off)) "
					 "USING heap WITH (fillfactor = %d, toast_tuple_target = %d)",
					 FILLFACTOR, (int) MaxHeapTupleSize);
	run_statement(sql.data);
	run_statement(psprintf("INSERT INTO %s VALUES (%d, 0, %lld, '%s', %d, %d)", table,
						   PARAMETERS_SHARD, (long long) parameters->capacity,
						   double_to_shortest_decimal(parameters->fpp), (int) parameters->roots,
						   (int) parameters->fan_out));
	return get_relname_relid(place->relname, table_schema);
}

static bool
has_columns_of(Relation rel, const ShardKind *kind, Oid schema)
{
	TupleDesc row = RelationGetDescr(rel);

	if (rel->rd_rel->relkind != RELKIND_RELATION || row->natts != SHARED_COLUMNS)
		return false;
	for (int i = 0; i < SHARED_COLUMNS; i++)
		if (strcmp(NameStr(TupleDescAttr(row, i)->attname), columns[i].name) != 0 ||
			TupleDescAttr(row, i)->atttypid != column_type(i, kind, schema))
			return false;
	return true;
}

static const ShardKind *
require_kind(Relation rel, SharedTarget target)
{
	const ShardKind *kind = target.kind ? target.kind : &bloom_shards;
	const ShardKind *other = kind == &bloom_shards ? &cuckoo_shards : &bloom_shards;

	if (has_columns_of(rel, kind, target.schema))
		return kind;
	if (!has_columns_of(rel, other, target.schema))
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("\"%s\" is not a shared filter", RelationGetRelationName(rel)),
				errhint("Create one with %s_create(), and leave its columns as they are.",
						kind->prefix));
	if (target.kind)
		ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
				errmsg("\"%s\" is a shared %s filter, not a %s filter",
					   RelationGetRelationName(rel), other->type_name, kind->type_name),
				errhint("Use the functions that begin with %s_.", other->prefix));
	return other;
}

static void
refuse(Relation rel, const char *feature)
{
	ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("shared filter \"%s\" cannot have %s", RelationGetRelationName(rel), feature),
			errhint("Undo that change to the filter's table."));
}

static void
require_rights(Relation rel, bool for_writing)
{
	AclMode rights = for_writing ? WRITER_RIGHTS : ACL_SELECT;
	Oid relid = RelationGetRelid(rel);

	if (pg_class_aclmask(relid, GetUserId(), rights, ACLMASK_ALL) != rights)
		ereport(ERROR, errcode(ERRCODE_INSUFFICIENT_PRIVILEGE),
				errmsg("permission denied for table %s", RelationGetRelationName(rel)),
				errhint("%s", for_writing
								  ? "Changing a shared filter takes SELECT, INSERT and UPDATE."
								  : "Probing a shared filter takes SELECT."));
	if (rel->rd_rel->relrowsecurity && check_enable_rls(relid, InvalidOid, false) == RLS_ENABLED)
		refuse(rel, "row-level security");
}

/* What the planner says of a table whose pages this process cannot read. */
static void
require_readable_storage(Relation rel)
{
	if (!RelationIsPermanent(rel) && RecoveryInProgress())
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot access temporary or unlogged relations during recovery"));
	if (RELATION_IS_OTHER_TEMP(rel))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot access temporary tables of other sessions"));
}

/* Only the executor would enforce these on the rows that we write. */
static void
require_no_constraints(Relation rel)
{
	if (rel->trigdesc)
		refuse(rel, "triggers or foreign keys");
	if (rel->rd_rel->relchecks > 0)
		refuse(rel, "CHECK constraints");
	if (rel->rd_rules)
		refuse(rel, "rules");
	if (rel->rd_rel->relispartition)
		refuse(rel, "a partition constraint");
	for (int i = COLUMN_PART + 1; i < SHARED_COLUMNS; i++)
		if (TupleDescAttr(RelationGetDescr(rel), i)->attnotnull)
			refuse(rel, "NOT NULL constraints outside its primary key");
}

/* Also fills in the target's kind. */
static Relation
open_checked(SharedTarget *target, SharedAccess access)
{
	bool for_writing = access != ACCESS_READ;

	if (for_writing)
	{
		PreventCommandIfReadOnly("a change to a shared filter");
		PreventCommandIfParallelMode("a change to a shared filter");
	}

	Relation rel =
		try_relation_open(target->relid, for_writing ? RowExclusiveLock : AccessShareLock);

	if (!rel)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("shared filter with OID %u does not exist", target->relid));
	target->kind = require_kind(rel, *target);
	if (access != ACCESS_WRITE_GRANTED)
		require_rights(rel, for_writing);
	if (rel->rd_rel->relam != HEAP_TABLE_AM_OID)
		refuse(rel, "an access method other than heap");
	require_readable_storage(rel);
	if (for_writing)
		require_no_constraints(rel);
	return rel;
}

const ShardKind *
shared_table_check(SharedTarget target, SharedAccess access)
{
	relation_close(open_checked(&target, access), NoLock);
	return target.kind;
}

/* True of the primary key, and of the copy that REINDEX CONCURRENTLY makes. */
static bool
is_on_shard_and_part(Relation index)
{
	Form_pg_index form = index->rd_index;

	return index->rd_rel->relam == BTREE_AM_OID && form->indnatts == 2 && form->indnkeyatts == 2 &&
		   form->indkey.values[0] == COLUMN_SHARD + 1 &&
		   form->indkey.values[1] == COLUMN_PART + 1 && RelationGetIndexPredicate(index) == NIL;
}

static void
open_indexes(SharedTable *table, bool for_writing)
{
	List *oids = RelationGetIndexList(table->rel);
	Oid primary_key = table->rel->rd_pkindex;
	ListCell *cell;

	foreach (cell, oids)
	{
		if (!for_writing && lfirst_oid(cell) != primary_key)
			continue;

		Relation index =
			index_open(lfirst_oid(cell), for_writing ? RowExclusiveLock : AccessShareLock);

		if (!is_on_shard_and_part(index))
			refuse(table->rel, psprintf("the index \"%s\"", RelationGetRelationName(index)));
		if (lfirst_oid(cell) == primary_key)
			table->primary_key = index;
		table->indexes = lappend(table->indexes, index);
	}
	if (!table->primary_key)
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("shared filter \"%s\" has no primary key", RelationGetRelationName(table->rel)),
			errhint("Add PRIMARY KEY (shard, part)."));
}

/*
 * The parameters never change, so SnapshotSelf serves any transaction.  Their row is usually the
 * table's first, which saves a search of the index.
 */
static bool
find_parameters(SharedTable *table)
{
	ItemPointerData first;
	bool is_null;

	ItemPointerSet(&first, 0, FirstOffsetNumber);
	if (RelationGetNumberOfBlocks(table->rel) > 0 &&
		table_tuple_fetch_row_version(table->rel, &first, SnapshotSelf, table->found) &&
		DatumGetInt64(slot_getattr(table->found, COLUMN_SHARD + 1, &is_null)) == PARAMETERS_SHARD)
	{
		slot_getallattrs(table->found);
		return true;
	}
	shared_table_use_snapshot(table, SnapshotSelf);
	shared_table_seek(table, PARAMETERS_SHARD, PARAMETERS_SHARD);
	return shared_table_next(table);
}

static void
read_parameters(SharedTable *table, const ShardKind *kind)
{
	const Datum *values = table->found->tts_values;
	const bool *nulls = table->found->tts_isnull;
	const char *name = RelationGetRelationName(table->rel);
	SharedParameters *parameters = &table->parameters;
	Fault unused;

	if (!find_parameters(table))
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("shared filter \"%s\" has lost the row of its parameters", name),
				table->rel->rd_rel->relpersistence == RELPERSISTENCE_UNLOGGED
					? errdetail("It is unlogged, so a crash empties it.")
					: 0,
				errhint("Create it again, unless a restore or a subscription has yet to copy it. "
						"To empty a filter, lock it and delete the rows where shard >= 0."));
	if (!nulls[COLUMN_CAPACITY] && !nulls[COLUMN_FPP] && !nulls[COLUMN_ROOTS] &&
		!nulls[COLUMN_FAN_OUT])
		*parameters = (SharedParameters){.kind = kind,
										 .capacity = DatumGetInt64(values[COLUMN_CAPACITY]),
										 .fpp = DatumGetFloat8(values[COLUMN_FPP]),
										 .roots = DatumGetInt64(values[COLUMN_ROOTS]),
										 .fan_out = DatumGetInt64(values[COLUMN_FAN_OUT])};
	if (parameters->roots - 1 >= SHARED_ROOTS_MAX || parameters->fan_out - 1 >= FAN_OUT_MAX ||
		!kind->check_parameters(1, parameters->fpp, &unused))
		ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
				errmsg("shared filter \"%s\" has impossible parameters", name));
}

/*
 * After ALTER TABLE has rewritten a table, it looks empty to an older snapshot.  Even at READ
 * COMMITTED a probe can have one, since it takes its lock only when its statement is under way.
 */
static void
require_visible_parameters(SharedTable *table)
{
	Relation rel = table->rel;

	if (rel->rd_rel->relfilenode != RelationGetRelid(rel) &&
		!table_tuple_satisfies_snapshot(rel, table->found, GetActiveSnapshot()))
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("shared filter \"%s\" was rewritten after the snapshot was taken",
					   RelationGetRelationName(rel)),
				errhint("Retry the transaction."));
}

static void
open_without_parameters(SharedTable *table, SharedTarget *target, SharedAccess access)
{
	*table = (SharedTable){.rel = open_checked(target, access)};
	open_indexes(table, access != ACCESS_READ);
	table->found = table_slot_create(table->rel, NULL);
	if (access != ACCESS_READ)
		table->written = table_slot_create(table->rel, NULL);
}

void
shared_table_open(SharedTable *table, SharedTarget target, SharedAccess access)
{
	open_without_parameters(table, &target, access);
	read_parameters(table, target.kind);
	if (access == ACCESS_READ)
		require_visible_parameters(table);
}

bool
shared_table_has_parameters(SharedTarget target)
{
	SharedTable table;

	open_without_parameters(&table, &target, ACCESS_READ);

	bool is_found = find_parameters(&table);

	shared_table_close(&table);
	return is_found;
}

bool
is_shared_table(SharedTarget target)
{
	Relation rel = relation_open(target.relid, AccessShareLock);
	bool is_filter = has_columns_of(rel, &bloom_shards, target.schema) ||
					 has_columns_of(rel, &cuckoo_shards, target.schema);

	relation_close(rel, NoLock);
	return is_filter;
}

/* This runs no SQL, which could run the table owner's code with the caller's rights. */
bool
shared_table_vacate(SharedTarget target)
{
	bool may_delete = pg_class_aclcheck(target.relid, GetUserId(), ACL_DELETE) == ACLCHECK_OK;
	Relation rel = relation_open(target.relid, may_delete ? ExclusiveLock : AccessShareLock);
	Snapshot latest = RegisterSnapshot(GetLatestSnapshot());
	TableScanDesc scan = table_beginscan(rel, latest, 0, NULL);
	TupleTableSlot *row = table_slot_create(rel, NULL);
	bool is_vacant = !table_scan_getnextslot(scan, ForwardScanDirection, row);

	if (!is_vacant && may_delete)
	{
		ItemPointerData first = row->tts_tid;
		bool is_null;
		Datum shard = slot_getattr(row, COLUMN_SHARD + 1, &is_null);

		is_vacant = !is_null && DatumGetInt64(shard) == PARAMETERS_SHARD &&
					!table_scan_getnextslot(scan, ForwardScanDirection, row);
		if (is_vacant)
			simple_table_tuple_delete(rel, &first, latest);
	}
	ExecDropSingleTupleTableSlot(row);
	table_endscan(scan);
	UnregisterSnapshot(latest);
	relation_close(rel, NoLock);
	return is_vacant;
}

static void
end_scan(SharedTable *table)
{
	if (table->scan)
		index_endscan(table->scan);
	if (table->snapshot && IsMVCCSnapshot(table->snapshot))
		UnregisterSnapshot(table->snapshot);
}

void
shared_table_close(SharedTable *table)
{
	ListCell *cell;

	end_scan(table);
	ExecDropSingleTupleTableSlot(table->found);
	if (table->written)
		ExecDropSingleTupleTableSlot(table->written);
	foreach (cell, table->indexes)
		index_close(lfirst(cell), NoLock);
	relation_close(table->rel, NoLock);
}

void
shared_table_use_snapshot(SharedTable *table, Snapshot snapshot)
{
	MemoryContext caller = MemoryContextSwitchTo(table->found->tts_mcxt);
	Snapshot kept = IsMVCCSnapshot(snapshot) ? RegisterSnapshot(snapshot) : snapshot;

	end_scan(table);
	table->snapshot = kept;
#if PG_VERSION_NUM >= 180000
	table->scan = index_beginscan(table->rel, table->primary_key, kept, NULL, 2, 0);
#else
	table->scan = index_beginscan(table->rel, table->primary_key, kept, 2, 0);
#endif
	table->scan->xs_want_itup = true;
	MemoryContextSwitchTo(caller);
}

void
shared_table_seek(SharedTable *table, int64 first, int64 last)
{
	MemoryContext caller = MemoryContextSwitchTo(table->found->tts_mcxt);
	ScanKeyData keys[2];

	ScanKeyInit(&keys[0], 1, BTGreaterEqualStrategyNumber, F_INT8GE, Int64GetDatum(first));
	ScanKeyInit(&keys[1], 1, BTLessEqualStrategyNumber, F_INT8LE, Int64GetDatum(last));
	index_rescan(table->scan, keys, lengthof(keys), NULL, 0);
	MemoryContextSwitchTo(caller);
}

/* Going backwards also tends to meet a row's newest version before its dead ones. */
bool
shared_table_next_entry(SharedTable *table, int64 *shard)
{
	MemoryContext caller = MemoryContextSwitchTo(table->found->tts_mcxt);
	IndexScanDesc scan = table->scan;
	bool is_found = index_getnext_tid(scan, BackwardScanDirection) != NULL;
	bool is_null;

	MemoryContextSwitchTo(caller);
	if (is_found)
		*shard = DatumGetInt64(index_getattr(scan->xs_itup, 1, scan->xs_itupdesc, &is_null));
	return is_found;
}

/*
 * Does what index_fetch_heap() does for a heap, but finds the page by a hint.  Looking up buffers
 * would make a batch of probes a fifth slower.
 */
bool
shared_table_fetch(SharedTable *table)
{
	ItemPointerData place = table->scan->xs_heaptid;
	Buffer buffer = read_buffer_by_hint(table->rel, ItemPointerGetBlockNumber(&place));
	bool all_dead;

	ExecClearTuple(table->found);
	heap_page_prune_opt(table->rel, buffer);
	LockBuffer(buffer, BUFFER_LOCK_SHARE);

	bool is_visible = heap_hot_search_buffer(&place, table->rel, buffer, table->snapshot,
											 &table->tuple, &all_dead, true);

	LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
	if (is_visible)
	{
		pgstat_count_heap_fetch(table->primary_key);
		ExecStorePinnedBufferHeapTuple(&table->tuple, table->found, buffer);
		slot_getallattrs(table->found);
		return true;
	}
	ReleaseBuffer(buffer);

	/* This finds no row either, and has the index mark its entry as dead. */
	if (all_dead)
		index_fetch_heap(table->scan, table->found);
	return false;
}

bool
shared_table_next(SharedTable *table)
{
	int64 shard;

	while (shared_table_next_entry(table, &shard))
		if (shared_table_fetch(table))
			return true;
	return false;
}
