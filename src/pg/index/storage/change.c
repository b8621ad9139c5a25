/*
 * change.c
 *		Finds the free pages, hands them out, and publishes a new directory.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/lmgr.h"
#include "utils/memutils.h"

#include "pg/index/storage/change.h"
#include "pg/index/storage/log.h"

static void
write_meta(Relation rel, Buffer buffer, Meta meta)
{
	GenericXLogState *wal = GenericXLogStart(rel);

	meta.tail.rows = 0;
	meta_change(wal, buffer, &meta);
	GenericXLogFinish(wal);
}

/* A gate is the empty page that the readers of an epoch keep pinned. */
static bool
gate_is_unpinned(Relation rel, uint64 epoch)
{
	Buffer gate = ReadBuffer(rel, GATE_BLOCK(epoch));
	bool unpinned = ConditionalLockBufferForCleanup(gate);

	if (unpinned)
		LockBuffer(gate, BUFFER_LOCK_UNLOCK);
	ReleaseBuffer(gate);
	return unpinned;
}

/*
 * Epochs E + 1 and E - 1 share a gate.  So E + 1 can begin only when every reader of E - 1 has
 * finished, and the pages that were retired in E - 1 are then free.
 */
static void
read_meta_and_advance_epoch(Change *change)
{
	Relation rel = change->index->rel;
	Buffer buffer = log_lock_meta(change->index, BUFFER_LOCK_EXCLUSIVE, &change->meta);
	uint64 epoch = change->meta.epoch;

	while (change->meta.epoch < epoch + 2 && gate_is_unpinned(rel, change->meta.epoch + 1))
		change->meta.epoch++;
	if (change->meta.epoch > epoch)
		write_meta(rel, buffer, change->meta);

	/* The log takes new pages only under this lock, so all that it has so far are linked to it. */
	change->blocks = RelationGetNumberOfBlocks(rel);
	UnlockReleaseBuffer(buffer);
}

static void
add_block(void *extents, BlockNumber block)
{
	extents_add(extents, (Extent){block, 1});
}

static void
add_extents(Extents *to, const Extents *from)
{
	for (size_t i = 0; i < from->count; i++)
		extents_add(to, from->items[i]);
}

#define ST_SORT sort_extents
#define ST_ELEMENT_TYPE Extent
#define ST_COMPARE(a, b) (((a)->first > (b)->first) - ((a)->first < (b)->first))
#define ST_SCOPE static
#define ST_DEFINE
#include "lib/sort_template.h"

static void
find_free_pages(Change *change)
{
	Directory *directory = &change->directory;
	Extents used = {0};
	size_t kept = 0;
	BlockNumber block = 0;

	extents_add(&used, (Extent){0, FIXED_BLOCKS});
	log_each_block(change->index, &change->meta, add_block, &used);
	add_extents(&used, &directory->own_pages);
	for (uint32 i = 0; i < change->meta.spare_count; i++)
		add_block(&used, change->meta.spares[i]);
	for (size_t i = 0; i < directory->segment_count; i++)
	{
		add_extents(&used, &directory->segments[i].body.extents);
		add_extents(&used, &directory->segments[i].dead.extents);
	}
	for (size_t i = 0; i < directory->retired_count; i++)
		if (directory->retired[i].epoch == EPOCH_STAGED ||
			directory->retired[i].epoch + 2 > change->meta.epoch)
		{
			extents_add(&used, directory->retired[i].extent);
			directory->retired[kept++] = directory->retired[i];
		}
	directory->retired_count = kept;

	sort_extents(used.items, used.count);
	for (size_t i = 0; i < used.count; i++)
	{
		if (used.items[i].first < block)
			fail_index("a page has two uses");
		if (used.items[i].first > block)
			extents_add(&change->free, (Extent){block, used.items[i].first - block});
		block = used.items[i].first + used.items[i].count;
	}
	if (block > change->blocks)
		fail_index("it is shorter than its directory says");
	change->used_end = block;
	if (block < change->blocks)
		extents_add(&change->free, (Extent){block, change->blocks - block});
}

bool
change_begin(Change *change, const BitmapIndex *index, bool wait)
{
	if (wait)
		LockPage(index->rel, META_BLOCK, ExclusiveLock);
	else if (!ConditionalLockPage(index->rel, META_BLOCK, ExclusiveLock))
		return false;

	*change = (Change){.index = index};
	change->context =
		AllocSetContextCreate(CurrentMemoryContext, "bitmap index change", ALLOCSET_DEFAULT_SIZES);
	change->caller = MemoryContextSwitchTo(change->context);
	read_meta_and_advance_epoch(change);
	change->last_owner = change->meta.directory_owner;
	change->directory = directory_read_in_any_order(index, &change->meta);
	find_free_pages(change);
	return true;
}

void
change_unlock(Change *change)
{
	UnlockPage(change->index->rel, META_BLOCK, ExclusiveLock);
}

void
change_free(Change *change)
{
	MemoryContextSwitchTo(change->caller);
	MemoryContextDelete(change->context);
}

void
change_end(Change *change)
{
	change_unlock(change);
	change_free(change);
}

BlockNumber
change_free_pages(const Change *change, BlockNumber end)
{
	BlockNumber count = 0;

	for (size_t i = 0; i < change->free.count && change->free.items[i].first < end; i++)
		count += Min(change->free.items[i].count, end - change->free.items[i].first);
	return count;
}

/* The lowest free block, so that the end of the file empties; or P_NEW. */
static BlockNumber
take_free_block(Change *change)
{
	Extent *lowest = change->free.items;

	if (change->free.count == 0)
		return P_NEW;
	if (--lowest->count == 0)
	{
		change->free.items++;
		change->free.count--;
	}
	return lowest->first++;
}

static BlockNumber
write_page(Change *change, PageStamp stamp, Span bytes)
{
	Relation rel = change->index->rel;

	return page_put(rel, MAIN_FORKNUM, page_take(rel, MAIN_FORKNUM, take_free_block(change)), stamp,
					bytes);
}

BlockNumber
change_extend_stream(Change *change, Placement *placement, Span bytes)
{
	if (placement->owner == 0)
		placement->owner = ++change->last_owner;

	PageStamp stamp = {.kind = PAGE_STREAM,
					   .owner = placement->owner,
					   .position = stream_page_count(placement->size),
					   .next = InvalidBlockNumber};
	BlockNumber block = write_page(change, stamp, bytes);

	add_block(&placement->extents, block);
	placement->size += bytes.size;
	pause_point("page-written");
	return block;
}

static void
emit_page(StreamWriter *stream, const uint8_t *bytes, uint32_t size)
{
	PageWriter *writer = (PageWriter *) stream;

	change_extend_stream(writer->change, &writer->placement, (Span){bytes, size});
}

void
page_writer_start(PageWriter *writer, Change *change)
{
	writer->stream.emit = emit_page;
	writer->stream.size = 0;
	writer->change = change;
	writer->placement = (Placement){0};
}

static void
add_retired(Directory *directory, const Extents *extents, uint64 epoch)
{
	MAKE_ROOM(directory->retired, directory->retired_room,
			  directory->retired_count + extents->count);
	for (size_t i = 0; i < extents->count; i++)
		directory->retired[directory->retired_count++] = (Retired){extents->items[i], epoch};
}

void
change_retire(Change *change, const Extents *extents)
{
	add_retired(&change->directory, extents, change->meta.epoch);
}

void
change_stage(Change *change, const Extents *extents)
{
	add_retired(&change->directory, extents, EPOCH_STAGED);
}

bool
change_unstage(Change *change)
{
	Directory *directory = &change->directory;
	size_t before = directory->retired_count;

	directory->retired_count = 0;
	for (size_t i = 0; i < before; i++)
		if (directory->retired[i].epoch != EPOCH_STAGED)
			directory->retired[directory->retired_count++] = directory->retired[i];
	return directory->retired_count < before;
}

void
change_add_segment(Change *change, SegmentEntry entry)
{
	entry.origin = entry.body.owner;
	directory_add(&change->directory, entry);
}

void
change_drop_segment(Change *change, SegmentEntry *entry)
{
	change_retire(change, &entry->body.extents);
	change_retire(change, &entry->dead.extents);

	SegmentEntry *last = &change->directory.segments[--change->directory.segment_count];

	memmove(entry, entry + 1, (last - entry) * sizeof(SegmentEntry));
}

/* Its pages are written from the last to the first, since each names the next. */
static BlockNumber
write_directory(Change *change)
{
	Span bytes = directory_bytes(&change->directory);
	PageStamp stamp = {
		.kind = PAGE_DIRECTORY, .owner = ++change->last_owner, .next = InvalidBlockNumber};

	for (stamp.position = stream_page_count(bytes.size); stamp.position-- > 0;)
	{
		uint32 start = stamp.position * STREAM_PAGE_BYTES;

		stamp.next = write_page(
			change, stamp, (Span){bytes.bytes + start, Min(STREAM_PAGE_BYTES, bytes.size - start)});
	}
	return stamp.next;
}

/* Returns where the log is to begin. */
static LogPlace
retire_sealed_log(Change *change)
{
	Extents pages = {0};
	PageStamp fresh = {
		.kind = PAGE_LOG, .owner = log_row(change->meta.tail), .next = InvalidBlockNumber};

	/* The tail's page stays in the log, unless the log moves. */
	log_each_block(change->index, &change->meta, add_block, &pages);
	if (!change->moves_log && --pages.items[pages.count - 1].count == 0)
		pages.count--;
	change_retire(change, &pages);
	if (!change->moves_log)
		return change->meta.tail;
	return (LogPlace){fresh.owner, write_page(change, fresh, (Span){0}), 0};
}

static void
add_up_segments(const Directory *directory, Meta *meta)
{
	meta->segments = directory->segment_count;
	meta->rows = meta->dead_rows = 0;
	for (size_t i = 0; i < directory->segment_count; i++)
	{
		meta->rows += directory->segments[i].rows;
		meta->dead_rows += directory->segments[i].dead_rows;
	}
}

/*
 * Sets free pages aside for the log.  After a crash the file may end in blocks that no WAL record
 * created, which a standby therefore lacks.  Logging the highest spare extends its file that far.
 */
static void
add_spares(Change *change, Meta *meta)
{
	Relation rel = change->index->rel;
	BlockNumber last = 0;

	while (meta->spare_count < LOG_SPARES && change->free.count > 0)
		last = meta->spares[meta->spare_count++] = take_free_block(change);
	if (last >= change->used_end)
		page_put(rel, MAIN_FORKNUM, page_take(rel, MAIN_FORKNUM, last), (PageStamp){0}, (Span){0});
}

/* The order that this process has sorted by.  It is unknown if the catalog changed meanwhile. */
static uint32
order_of_change(const Change *change)
{
	const BitmapIndex *index = change->index;
	Columns now;

	if (!try_columns_of_index(&now, index->rel) || now.order != index->columns.order)
		return ORDER_MIXED;
	return now.order;
}

void
change_publish(Change *change)
{
	Relation rel = change->index->rel;
	LogPlace head = change->sealed ? retire_sealed_log(change) : change->meta.head;
	uint32 order = order_of_change(change);
	Meta meta;

	change_retire(change, &change->directory.own_pages);

	BlockNumber directory_block = write_directory(change);

	pause_point("before-publish");

	/* Read it again: writers may have moved the log's tail and used spares since we began. */
	Buffer buffer = meta_lock(rel, BUFFER_LOCK_EXCLUSIVE, &meta);

	meta.directory_block = directory_block;
	meta.directory_owner = change->last_owner;
	meta.deletes += change->deleted;
	meta.head = head;
	meta.order = order == meta.order || change->all_sorted ? order : ORDER_MIXED;
	add_up_segments(&change->directory, &meta);
	if (change->sealed)
		meta.log_pages -= change->meta.log_pages - 1;
	if (change->moves_log)
	{
		meta.tail = head;
		meta.spare_count = 0;
	}
	else if (change->sealed)
		add_spares(change, &meta);
	write_meta(rel, buffer, meta);
	UnlockReleaseBuffer(buffer);
	pause_point("after-publish");
}
