/*
 * functions.c
 *		bitmap_index_info, bitmap_index_verify and bitmap_index_compact.
 *
 * Given the index of a partitioned table, each does its work on the index of every partition.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "access/visibilitymap.h"
#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/index.h"
#include "catalog/objectaddress.h"
#include "catalog/pg_authid.h"
#include "catalog/pg_inherits.h"
#include "commands/defrem.h"
#include "funcapi.h"
#include "miscadmin.h"
#include "tcop/utility.h"
#include "utils/acl.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "pg/index/am/am.h"
#include "pg/index/am/verify.h"
#include "pg/index/storage/log.h"
#include "pg/index/storage/retry.h"
#include "pg/index/storage/shrink.h"
#include "pg/index/storage/view.h"

#if PG_VERSION_NUM < 160000
#define object_ownercheck(catalog, object, role) pg_class_ownercheck(object, role)
#endif

typedef void IndexAction(Relation heap, Relation rel, void *context);

typedef struct Totals
{
	int64 rows;
	int64 dead_rows;
	int64 pending_rows;
	int64 segments;
	int64 bytes;
	double table_pages;
	double visible_pages;
} Totals;

typedef struct RowCount
{
	BitmapIndex *index;
	Meta meta;
	int64 pending;
} RowCount;

static void
refuse_other_relation(Oid index)
{
	char *name = get_rel_name(index);

	if (!name)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_TABLE),
				errmsg("relation with OID %u does not exist", index));
	ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE), errmsg("\"%s\" is not a bitmap index", name),
			errhint("Pass the name of an index that was created USING bitmap."));
}

static void
check_rights(Oid index, Oid table, bool needs_owner)
{
	if (needs_owner && !object_ownercheck(RelationRelationId, table, GetUserId()))
		aclcheck_error(ACLCHECK_NOT_OWNER, OBJECT_INDEX, get_rel_name(index));

	/* As with pgstattuple, pg_stat_scan_tables may see any size.  pg_monitor is a member of it. */
	if (!needs_owner && !has_privs_of_role(GetUserId(), ROLE_PG_STAT_SCAN_TABLES) &&
		pg_class_aclcheck(table, GetUserId(), ACL_SELECT) != ACLCHECK_OK)
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_TABLE, get_rel_name(table));
}

/* An index's expressions and comparisons run as the table's owner, as they do in VACUUM. */
static void
act_as_owner(Relation heap, Relation rel, IndexAction *action, void *context)
{
	Oid user;
	int security;

	if (RELATION_IS_OTHER_TEMP(rel))
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("cannot access temporary indexes of other sessions"));
	if (!rel->rd_index->indisvalid ||
		(rel->rd_rel->relpersistence == RELPERSISTENCE_UNLOGGED && RecoveryInProgress()))
		ereport(
			ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("index \"%s\" is %s", RelationGetRelationName(rel),
				   rel->rd_index->indisvalid ? "unlogged, and this is a standby" : "not valid"));
	GetUserIdAndSecContext(&user, &security);
	SetUserIdAndSecContext(heap->rd_rel->relowner, security | SECURITY_RESTRICTED_OPERATION);

	int level = NewGUCNestLevel();

#if PG_VERSION_NUM >= 170000
	RestrictSearchPath();
#endif
	action(heap, rel, context);
	AtEOXact_GUC(false, level);
	SetUserIdAndSecContext(user, security);
}

static void
for_index_and_partitions(Oid index, LOCKMODE lock, IndexAction *action, void *context)
{
	Oid table = IndexGetRelation(index, true);

	if (!OidIsValid(table))
		refuse_other_relation(index);

	Relation heap = table_open(table, lock);
	Relation rel = index_open(index, lock);
	ListCell *cell;

	if (GetIndexAmRoutineByAmId(rel->rd_rel->relam, false)->ambuild != bitmap_am_build)
		refuse_other_relation(index);
	if (rel->rd_rel->relkind == RELKIND_INDEX)
		act_as_owner(heap, rel, action, context);
	else
		foreach (cell, find_inheritance_children(index, NoLock))
			for_index_and_partitions(lfirst_oid(cell), lock, action, context);
	index_close(rel, lock);
	table_close(heap, lock);
}

static void
for_each_index(Oid index, bool needs_owner, LOCKMODE lock, IndexAction *action, void *context)
{
	Oid table = IndexGetRelation(index, true);

	if (OidIsValid(table))
		check_rights(index, table, needs_owner);
	for_index_and_partitions(index, lock, action, context);
}

static void
count_record(void *context, Span record)
{
	((RowCount *) context)->pending++;
}

/* The log numbers the parts of a long record as rows, so its records are counted by reading them.
 */
static void
count_rows(void *context)
{
	RowCount *count = context;
	IndexView view;

	view_open_log(&view, count->index);
	count->meta = view.meta;
	count->pending = 0;
	log_each_record(count->index, &view.meta, count_record, count);
	view_close(&view);
}

static void
add_to_totals(Relation heap, Relation rel, void *context)
{
	Totals *totals = context;
	BlockNumber visible = 0;
	RowCount count = {.index = bitmap_index_of(rel)};

	read_with_retries(count_rows, &count);
	visibilitymap_count(heap, &visible, NULL);
	totals->rows += (int64) (count.meta.rows - count.meta.dead_rows) + count.pending;
	totals->dead_rows += (int64) count.meta.dead_rows;
	totals->pending_rows += count.pending;
	totals->segments += (int64) count.meta.segments;
	totals->bytes += (int64) RelationGetNumberOfBlocks(rel) * BLCKSZ;
	totals->table_pages += RelationGetNumberOfBlocks(heap);
	totals->visible_pages += visible;
}

SQL_FUNCTION(bitmap_index_info)
{
	Totals totals = {0};
	TupleDesc descriptor;

	for_each_index(PG_GETARG_OID(0), false, AccessShareLock, add_to_totals, &totals);

	Datum values[] = {
		Int64GetDatum(totals.rows),
		Int64GetDatum(totals.dead_rows),
		Int64GetDatum(totals.pending_rows),
		Int64GetDatum(totals.segments),
		Int64GetDatum(totals.bytes),
		Float8GetDatum(totals.table_pages > 0 ? totals.visible_pages / totals.table_pages : 1)};
	bool nulls[lengthof(values)] = {0};

	get_call_result_type(fcinfo, NULL, &descriptor);
	return HeapTupleGetDatum(heap_form_tuple(BlessTupleDesc(descriptor), values, nulls));
}

static void
verify(Relation heap, Relation rel, void *context)
{
	verify_index(heap, rel);
}

SQL_FUNCTION(bitmap_index_verify)
{
	for_each_index(PG_GETARG_OID(0), true, AccessShareLock, verify, NULL);
	PG_RETURN_VOID();
}

/*
 * Shrinking takes an AccessExclusiveLock, which a standby holds until the transaction that took it
 * ends.  The caller's may stay open for hours, so a subtransaction takes the lock, and is rolled
 * back to end it.  That undoes nothing else, since changes to an index are not transactional.
 */
static void
shrink_in_subtransaction(const BitmapIndex *index)
{
	MemoryContext context = CurrentMemoryContext;
	ResourceOwner owner = CurrentResourceOwner;
	ErrorData *volatile error = NULL;

	BeginInternalSubTransaction(NULL);
	PG_TRY();
	{
		shrink_file(index, MERGE_ALL);
	}
	PG_CATCH();
	{
		MemoryContextSwitchTo(context);
		error = CopyErrorData();
		FlushErrorState();
	}
	PG_END_TRY();
	RollbackAndReleaseCurrentSubTransaction();
	MemoryContextSwitchTo(context);
	CurrentResourceOwner = owner;
	if (error)
		ReThrowError(error);

	/* Only flushed WAL is sent to a standby. */
	XLogFlush(XactLastRecEnd);
}

static void
compact(Relation heap, Relation rel, void *context)
{
	BitmapIndex *index = bitmap_index_of(rel);

	seal_log(index);
	merge_segments(index, MERGE_ALL);
	restore_order(index);
	shrink_in_subtransaction(index);
}

SQL_FUNCTION(bitmap_index_compact)
{
	PreventCommandDuringRecovery("bitmap_index_compact()");
	for_each_index(PG_GETARG_OID(0), true, RowExclusiveLock, compact, NULL);
	PG_RETURN_VOID();
}
