/*
 * stored_tree.c
 *		A tree of shards as rows: reading it, and writing it back beside other writers.
 *
 * Every write begins with a new version of the root's row, which thus locks the whole tree and
 * tells whether a snapshot of it is current.  The README has the argument.
 */
#include "postgres.h"

#include "access/tableam.h"
#include "access/xact.h"
#include "port/pg_bitutils.h"
#include "storage/bufmgr.h"
#include "storage/lmgr.h"
#include "utils/snapmgr.h"

#include "pg/runtime/datum.h"
#include "pg/shared_filter/stored_tree.h"

#if PG_VERSION_NUM < 160000
typedef bool TU_UpdateIndexes;
#endif

static Source
column_bytes(TupleTableSlot *row, SharedColumn column)
{
	if (row->tts_isnull[column])
		return (Source){0};
	return source_of_varlena(PG_DETOAST_DATUM_PACKED(row->tts_values[column]));
}

Blob
stored_filter(const SharedTable *table, TupleTableSlot *row)
{
	Source bytes = column_bytes(row, COLUMN_FILTER);
	Blob filter = {(uint8 *) bytes.bytes, bytes.size};

	if (filter.bytes)
		table->parameters.kind->require_frame(filter);
	return filter;
}

HashList
stored_list(TupleTableSlot *row, SharedColumn column)
{
	Source bytes = column_bytes(row, column);
	HashList list = {(Stored64 *) bytes.bytes, bytes.size / sizeof(uint64)};

	if (bytes.size % sizeof(uint64) != 0)
		fail_damaged("a list of keys ends within one");
	while (list.count > 0 && list.hashes[list.count - 1] == 0)
		list.count--;
	return list;
}

static ItemPointer
place_of(TupleTableSlot *row)
{
	ItemPointer place = palloc(sizeof(ItemPointerData));

	*place = row->tts_tid;
	return place;
}

static bool
is_side_row(TupleTableSlot *row)
{
	return DatumGetInt64(row->tts_values[COLUMN_PART]) != 0;
}

/* A top shard is read in its page.  Lower ones are copied, since there may be any number. */
static void
read_shard_row(StoredTree *tree, Shard *shard)
{
	const SharedParameters *parameters = &tree->table->parameters;
	TupleTableSlot *row = tree->table->found;

	shard->row = place_of(row);
	shard->overflows =
		!row->tts_isnull[COLUMN_OVERFLOWS] && DatumGetBool(row->tts_values[COLUMN_OVERFLOWS]);
	shard->filter = stored_filter(tree->table, row);
	shard->list = stored_list(row, COLUMN_KEYS);
	if (shard->list.count >= SHARD_LIST_MAX)
		fail_damaged("a shard's list is too long");
	if (shard->number < top_number(parameters, parameters->roots, 0) && tree->pinned < FAN_OUT_MAX)
	{
		Buffer page = ((BufferHeapTupleTableSlot *) row)->buffer;

		IncrBufferRefCount(page);
		tree->pins[tree->pinned++] = page;
	}
	else
		shard_make_copy(shard);
}

void
stored_tree_unpin(StoredTree *tree)
{
	while (tree->pinned > 0)
		ReleaseBuffer(tree->pins[--tree->pinned]);
}

static void
load_shard(void *context, Shard *shard)
{
	StoredTree *tree = context;

	shared_table_seek(tree->table, (int64) shard->number, (int64) shard->number);
	if (shared_table_next(tree->table))
		read_shard_row(tree, shard);
}

/* A root's top shards are neighbors in the index, so one descent finds any number of them. */
void
stored_tree_read_tops(StoredTree *tree, uint32 wanted)
{
	SharedTable *table = tree->table;
	int64 first = (int64) top_number(&table->parameters, tree->shards.root, 0);
	int64 number;

	for (uint32 top = 0; top < FAN_OUT_MAX; top++)
		if (tree->shards.tops[top] || tree->shards.versions[top] == 0)
			wanted &= ~(1U << top);
		else if (wanted >> top & 1)
			tree->shards.tops[top] = shard_new(first + top);
	if (wanted)
		shared_table_seek(table, first + pg_rightmost_one_pos32(wanted),
						  first + pg_leftmost_one_pos32(wanted));
	while (wanted && shared_table_next_entry(table, &number))
	{
		uint32 top = (uint64) (number - first) % FAN_OUT_MAX;

		if (wanted >> top & 1 && shared_table_fetch(table))
		{
			read_shard_row(tree, tree->shards.tops[top]);
			wanted &= ~(1U << top);
		}
	}
}

static void
read_root_row(StoredTree *tree, TupleTableSlot *row)
{
	ShardTree *shards = &tree->shards;
	HashList list = stored_list(row, COLUMN_KEYS);
	Source versions = column_bytes(row, COLUMN_VERSIONS);

	if (list.count > ROOT_LIST_MAX)
		fail_damaged("a root's list is too long");
	if (versions.bytes && versions.size != shards->parameters->fan_out * sizeof(uint32))
		fail_damaged("a root has the wrong number of versions");
	if (list.count > 0)
		memcpy(shards->list, list.hashes, list.count * sizeof(uint64));
	if (versions.bytes)
		memcpy(shards->versions, versions.bytes, versions.size);
	shards->listed = list.count;
	tree->root_row = place_of(row);
}

static void
append_list(StringInfo all, HashList list)
{
	if (list.count == 0)
		return;
	if (!all->data)
		initStringInfo(all);
	appendBinaryStringInfo(all, (const char *) list.hashes, (int) (list.count * sizeof(uint64)));
}

static HashList
list_in(const StringInfoData *all)
{
	return (HashList){(Stored64 *) all->data, all->len / sizeof(uint64)};
}

void
stored_tree_read(StoredTree *tree, SharedTable *table, uint64 root)
{
	StringInfoData added = {0};
	StringInfoData removed = {0};

	*tree = (StoredTree){.shards = {.parameters = &table->parameters,
									.root = root,
									.load = load_shard,
									.context = tree},
						 .table = table};
	shared_table_seek(table, (int64) root, (int64) root);
	while (!tree->root_row && shared_table_next(table))
	{
		if (is_side_row(table->found))
		{
			append_list(&added, stored_list(table->found, COLUMN_KEYS));
			append_list(&removed, stored_list(table->found, COLUMN_REMOVALS));
			tree->side_rows = lappend(tree->side_rows, place_of(table->found));
		}
		else
			read_root_row(tree, table->found);
	}
	shard_tree_replay(&tree->shards, list_in(&added), list_in(&removed));
}

/* The snapshot keeps the root's later versions from being pruned, so their chain is whole. */
bool
stored_tree_may_be_emptied(const StoredTree *tree)
{
	if (!IsolationUsesXactSnapshot())
		return false;
	if (!tree->root_row)
		return true;

	SharedTable *table = tree->table;
	TableScanDesc scan = table_beginscan_tid(table->rel, SnapshotSelf);
	ItemPointerData place = *tree->root_row;

	table_tuple_get_latest_tid(scan, &place);
	table_endscan(scan);
	return !table_tuple_fetch_row_version(table->rel, &place, SnapshotSelf, table->found);
}

static void
set_column(TupleTableSlot *row, SharedColumn column, Datum value)
{
	row->tts_values[column] = value;
	row->tts_isnull[column] = false;
}

static TupleTableSlot *
begin_row(SharedTable *table, uint64 shard, int64 part)
{
	TupleTableSlot *row = ExecClearTuple(table->written);

	memset(row->tts_isnull, true, SHARED_COLUMNS);
	set_column(row, COLUMN_SHARD, Int64GetDatum((int64) shard));
	set_column(row, COLUMN_PART, Int64GetDatum(part));
	return ExecStoreVirtualTuple(row);
}

static Datum
bytes_datum(const void *bytes, size_t size)
{
	return value_datum(value_copy(bytes, size));
}

static void
form_shard_row(SharedTable *table, const Shard *shard)
{
	TupleTableSlot *row = begin_row(table, shard->number, 0);

	set_column(row, COLUMN_OVERFLOWS, BoolGetDatum(shard->overflows));
	if (shard->filter.bytes)
		set_column(row, COLUMN_FILTER, value_datum(shard->filter));
	else
		set_column(row, COLUMN_KEYS,
				   bytes_datum(shard->list.hashes, shard->list.count * sizeof(uint64)));
}

/*
 * A list that has been full is padded, so that a new entry changes only its own bytes.  Of a new
 * version on the same page, PostgreSQL logs just the stretch that differs.
 */
static void
form_root_row(SharedTable *table, ShardTree *tree)
{
	static const uint32 no_versions[FAN_OUT_MAX];
	TupleTableSlot *row = begin_row(table, tree->root, 0);
	size_t room = tree->listed;

	if (memcmp(tree->versions, no_versions, sizeof(no_versions)) != 0)
	{
		room = ROOT_LIST_MAX;
		memset(tree->list + tree->listed, 0, (room - tree->listed) * sizeof(uint64));
		set_column(row, COLUMN_VERSIONS,
				   bytes_datum(tree->versions, table->parameters.fan_out * sizeof(uint32)));
	}
	set_column(row, COLUMN_KEYS, bytes_datum(tree->list, room * sizeof(uint64)));
}

/*
 * The primary key is known to be unused.  A unique check could wait, and would visit the row's dead
 * versions.
 */
static void
index_row(SharedTable *table, bool is_update)
{
	TupleTableSlot *row = table->written;
	ListCell *cell;

	slot_getsomeattrs(row, COLUMN_PART + 1);
	foreach (cell, table->indexes)
	{
		Relation index = lfirst(cell);

		if (index->rd_index->indisready)
			index_insert(index, row->tts_values, row->tts_isnull, &row->tts_tid, table->rel,
						 UNIQUE_CHECK_NO, is_update, NULL);
	}
}

static void
insert_row(SharedTable *table)
{
	simple_table_tuple_insert(table->rel, table->written);
	index_row(table, false);
}

/* Waits for whoever holds the row.  False if that one has changed it. */
static bool
update_row(SharedTable *table, ItemPointer place)
{
	TM_FailureData failure;
	LockTupleMode lock;
	TU_UpdateIndexes needs_index;

	if (table_tuple_update(table->rel, place, table->written, GetCurrentCommandId(true),
						   table->snapshot, InvalidSnapshot, true, &failure, &lock,
						   &needs_index) != TM_Ok)
		return false;
	if (needs_index)
		index_row(table, true);
	return true;
}

/* The root is locked, so only a change by hand can be in the way. */
static void
update_locked_row(SharedTable *table, ItemPointer place)
{
	if (!update_row(table, place))
		elog(ERROR, "tuple concurrently updated");
}

static bool
snapshot_sees_root(StoredTree *tree, Snapshot snapshot)
{
	SharedTable *table = tree->table;

	shared_table_use_snapshot(table, snapshot);
	shared_table_seek(table, (int64) tree->shards.root, (int64) tree->shards.root);
	while (shared_table_next(table))
		if (!is_side_row(table->found))
			return true;
	return false;
}

/*
 * Whether anyone has created the root, committed or not.  If not yet, "creator" is set.  A dirty
 * scan alone could miss a committed row while an update moves it.
 */
static bool
root_exists(StoredTree *tree, TransactionId *creator)
{
	Snapshot own = RegisterSnapshot(tree->table->snapshot);
	SnapshotData dirty;

	InitDirtySnapshot(dirty);

	bool is_dirty = snapshot_sees_root(tree, &dirty);
	bool exists = is_dirty || snapshot_sees_root(tree, GetLatestSnapshot());

	*creator = is_dirty ? dirty.xmin : InvalidTransactionId;
	shared_table_use_snapshot(tree->table, own);
	UnregisterSnapshot(own);
	return exists;
}

/* The result for a root that a transaction has changed and committed since the snapshot. */
static WriteResult
root_has_moved(const SharedTable *table, bool wait)
{
	if (!IsolationUsesXactSnapshot())
		return WRITE_STALE;
	if (wait)
		ereport(
			ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
			errmsg("could not serialize access due to concurrent update of shared filter \"%s\"",
				   RelationGetRelationName(table->rel)),
			errhint("Retry the transaction, or pass wait => false."));
	return WRITE_REFUSED;
}

/* Tuple locks whose block is a root's number.  No real row has either of these offsets. */
typedef enum RootLock
{
	ROOT_CREATION = 0,
	ROOT_QUEUE = PG_UINT16_MAX
} RootLock;

static LOCKTAG
root_lock(const SharedTable *table, uint64 root, RootLock purpose)
{
	LockRelId id = table->rel->rd_lockInfo.lockRelId;
	LOCKTAG tag;

	SET_LOCKTAG_TUPLE(tag, id.dbId, id.relId, (BlockNumber) root, purpose);
	return tag;
}

void
join_root_queue(const SharedTable *table, uint64 root)
{
	LOCKTAG tag = root_lock(table, root, ROOT_QUEUE);

	LockAcquire(&tag, ExclusiveLock, false, false);
}

void
leave_root_queue(const SharedTable *table, uint64 root)
{
	LOCKTAG tag = root_lock(table, root, ROOT_QUEUE);

	LockRelease(&tag, ExclusiveLock, false);
}

/* Creators take turns under a lock that lasts only for the check and the insertion. */
static WriteResult
create_root(StoredTree *tree, bool wait)
{
	LOCKTAG tag = root_lock(tree->table, tree->shards.root, ROOT_CREATION);
	TransactionId creator;

	if (LockAcquire(&tag, ExclusiveLock, false, !wait) == LOCKACQUIRE_NOT_AVAIL)
		return WRITE_REFUSED;

	bool is_free = !root_exists(tree, &creator);

	if (is_free)
		insert_row(tree->table);
	LockRelease(&tag, ExclusiveLock, false);
	if (is_free)
		return WRITE_DONE;
	if (!TransactionIdIsValid(creator))
		return root_has_moved(tree->table, wait);
	if (!wait)
		return WRITE_REFUSED;
	XactLockTableWait(creator, NULL, NULL, XLTW_None);
	return WRITE_STALE;
}

/* A newer version of the row is locked too, so that the next attempt is sure to succeed. */
static WriteResult
update_root(StoredTree *tree, bool wait)
{
	SharedTable *table = tree->table;
	ItemPointerData place = *tree->root_row;
	TM_FailureData failure;

	if (wait && update_row(table, &place))
		return WRITE_DONE;

	TM_Result result = table_tuple_lock(
		table->rel, &place, table->snapshot, table->found, GetCurrentCommandId(true),
		LockTupleNoKeyExclusive, wait ? LockWaitBlock : LockWaitSkip,
		IsolationUsesXactSnapshot() ? 0 : TUPLE_LOCK_FLAG_FIND_LAST_VERSION, &failure);

	if (result == TM_WouldBlock)
		return WRITE_REFUSED;
	if (result == TM_Updated || result == TM_Deleted || (result == TM_Ok && failure.traversed))
		return root_has_moved(table, wait);
	if (result != TM_Ok)
		elog(ERROR, "unexpected result %d of locking a root", (int) result);
	update_locked_row(table, &place);
	return WRITE_DONE;
}

/*
 * A DELETE that empties the filter misses the shards that a writer adds meanwhile.  No root leads
 * to their rows, but a new shard of the same number must replace them.
 */
static ItemPointer
row_to_replace(SharedTable *table, const Shard *shard)
{
	if (shard->row)
		return shard->row;
	shared_table_seek(table, (int64) shard->number, (int64) shard->number);
	return shared_table_next(table) ? place_of(table->found) : NULL;
}

static void
write_shards(SharedTable *table, const Shard *shard)
{
	if (!shard)
		return;
	if (shard->changed)
	{
		ItemPointer place = row_to_replace(table, shard);

		form_shard_row(table, shard);
		if (place)
			update_locked_row(table, place);
		else
			insert_row(table);
	}
	write_shards(table, shard->children[0]);
	write_shards(table, shard->children[1]);
}

WriteResult
stored_tree_write(StoredTree *tree, bool wait)
{
	SharedTable *table = tree->table;
	ListCell *cell;

	form_root_row(table, &tree->shards);

	WriteResult result = tree->root_row ? update_root(tree, wait) : create_root(tree, wait);

	if (result != WRITE_DONE)
		return result;
	for (int top = 0; top < FAN_OUT_MAX; top++)
		write_shards(table, tree->shards.tops[top]);
	foreach (cell, tree->side_rows)
		simple_table_tuple_delete(table->rel, lfirst(cell), table->snapshot);
	return WRITE_DONE;
}

/* A random part needs no agreement with other writers, nor with the server that made a dump. */
void
stored_tree_set_aside(StoredTree *tree, HashList changes, bool are_removals)
{
	uint64 random;

	if (!pg_strong_random(&random, sizeof(random)))
		elog(ERROR, "could not generate a random number");
	set_column(begin_row(tree->table, tree->shards.root, (int64) (random >> 2) + 1),
			   are_removals ? COLUMN_REMOVALS : COLUMN_KEYS,
			   bytes_datum(changes.hashes, changes.count * sizeof(uint64)));
	insert_row(tree->table);
}
