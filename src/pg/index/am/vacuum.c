/*
 * vacuum.c
 *		Marks dead rows, a segment at a time, and then tidies up.
 */
#include "postgres.h"

#include "access/table.h"
#include "commands/defrem.h"
#include "commands/vacuum.h"
#include "miscadmin.h"
#include "tcop/pquery.h"

#include "pg/index/am/am.h"
#include "pg/index/storage/rewrite.h"
#include "pg/index/storage/shrink.h"

typedef struct BulkDelete
{
	IndexBulkDeleteCallback is_dead;
	void *state;
	uint64 horizon; /* segments of a later origin have only rows that came after the start */
	uint64 done;    /* the owner of the last segment that was visited */
	double removed;
} BulkDelete;

/*
 * Segments are visited in the order of their owners.  A merge between two visits gives its output a
 * later owner than any that was visited, so no row can escape by moving.
 */
static SegmentEntry *
next_segment(const Directory *directory, const BulkDelete *bulk)
{
	SegmentEntry *next = directory_next(directory, bulk->done);

	while (next && next->origin > bulk->horizon)
		next = directory_next(directory, next->body.owner);
	return next;
}

static void
write_dead_marks(Change *change, SegmentEntry *entry, const Word *live)
{
	Word *dead = marks_all(entry->rows);
	PageWriter writer;

	marks_apply(BIT_ANDNOT, dead, live, entry->rows);
	page_writer_start(&writer, change);
	stream_write(&writer.stream, dead, marks_bytes(entry->rows));
	stream_finish(&writer.stream);
	change_retire(change, &entry->dead.extents);
	entry->dead = writer.placement;
}

static void
publish_deaths(Rewrite *rewrite, uint64 owner, const Word *live, uint32 removed)
{
	Change change;

	rewrite_begin_last_change(rewrite, &change);

	SegmentEntry *entry = directory_find(&change.directory, owner);

	entry->dead_rows += removed;
	if (entry->dead_rows == entry->rows)
		change_drop_segment(&change, entry);
	else
		write_dead_marks(&change, entry, live);
	change.deleted = true;
	change_publish(&change);
	change_end(&change);
}

static void
delete_from_segment(Rewrite *rewrite, const SegmentEntry *entry, BulkDelete *bulk)
{
	PageStream pages;
	Segment segment;
	Word *live = segment_entry_open(rewrite->start.index, entry, &pages, &segment);
	Tid *tids = segment_tids(&segment);
	uint32 removed = 0;

	page_stream_close(&pages);
	bulk->done = entry->body.owner;
	FOR_EACH_MARK (row, live, 0, segment.rows)
	{
		ItemPointerData pointer = pointer_of_tid(tids[row]);

		CHECK_FOR_INTERRUPTS();
		if (bulk->is_dead(&pointer, bulk->state))
		{
			marks_remove(live, row);
			removed++;
		}
	}
	bulk->removed += removed;
	if (removed > 0)
		publish_deaths(rewrite, entry->body.owner, live, removed);
}

static IndexBulkDeleteResult *
report_size(Relation rel, IndexBulkDeleteResult *stats)
{
	Meta meta = meta_read(rel);

	stats = stats ? stats : palloc0(sizeof(IndexBulkDeleteResult));
	stats->num_pages = RelationGetNumberOfBlocks(rel);
	stats->num_index_tuples = (double) (meta.rows - meta.dead_rows);
	return stats;
}

IndexBulkDeleteResult *
bitmap_am_bulk_delete(IndexVacuumInfo *info, IndexBulkDeleteResult *stats,
					  IndexBulkDeleteCallback is_dead, void *state)
{
	BitmapIndex *index = bitmap_index_of(info->index);
	BulkDelete bulk = {is_dead, state, 0, 0, 0};

	seal_log(index);
	bulk.horizon = meta_read(info->index).directory_owner;
	for (bool more = true; more;)
	{
		pause_point("bulk-delete-step");
		upkeep_delay();

		Rewrite *rewrite = rewrite_begin(index, true);
		SegmentEntry *entry = next_segment(&rewrite->start.directory, &bulk);

		more = entry != NULL;
		if (more)
			delete_from_segment(rewrite, entry, &bulk);
		rewrite_end(rewrite);
	}
	stats = report_size(info->index, stats);
	stats->tuples_removed += bulk.removed;
	return stats;
}

/*
 * The TRUNCATE option of the running VACUUM, or NULL.  The server does not pass it to an index. But
 * VACUUM is always a top-level statement, so it is the active portal's; autovacuum has no portal.
 */
static DefElem *
truncate_option(void)
{
	PlannedStmt *statement = ActivePortal ? PortalGetPrimaryStmt(ActivePortal) : NULL;
	DefElem *found = NULL;
	ListCell *cell;

	if (!statement || !statement->utilityStmt || !IsA(statement->utilityStmt, VacuumStmt))
		return NULL;
	foreach (cell, castNode(VacuumStmt, statement->utilityStmt)->options)
		if (strcmp(lfirst_node(DefElem, cell)->defname, "truncate") == 0)
			found = lfirst(cell);
	return found;
}

/*
 * Shrinking takes a lock that can cancel a standby's queries, so the index follows the same choice
 * as its table does in vacuum_rel(): the command's, else the table's, else the server's.
 */
static bool
vacuum_may_truncate(Relation rel)
{
	DefElem *option = truncate_option();

	if (option)
		return defGetBoolean(option);

	Relation heap = table_open(rel->rd_index->indrelid, NoLock);
	const StdRdOptions *table = (StdRdOptions *) heap->rd_options;
#if PG_VERSION_NUM >= 180000
	bool may = table && table->vacuum_truncate_set ? table->vacuum_truncate : vacuum_truncate;
#else
	bool may = !table || table->vacuum_truncate;
#endif

	table_close(heap, NoLock);
	return may;
}

IndexBulkDeleteResult *
bitmap_am_vacuum_cleanup(IndexVacuumInfo *info, IndexBulkDeleteResult *stats)
{
	BitmapIndex *index = bitmap_index_of(info->index);
	Change change;

	/*
	 * ANALYZE merges too, because autovacuum runs it twice as often as VACUUM on a growing table.
	 * So does one by hand, which postpones autovacuum's, and is all that a temporary table gets.
	 */
	if (!info->analyze_only)
		seal_log(index);
	merge_segments(index, MERGE_FOR_VACUUM);
	restore_order(index);
	if (info->analyze_only)
		return stats;
	if (vacuum_may_truncate(info->index))
		shrink_file(index, MERGE_FOR_VACUUM);
	stats = report_size(info->index, stats);
	change_begin(&change, index, true);
	stats->pages_deleted = stats->pages_free = change_free_pages(&change, change.blocks);
	change_end(&change);
	return stats;
}
