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

static bool
gate_is_idle(Relation rel, uint64 epoch)
{
	Buffer gate = ReadBuffer(rel, GATE_BLOCK(epoch));
	bool idle = ConditionalLockBufferForCleanup(gate);

	if (idle)
		LockBuffer(gate, BUFFER_LOCK_UNLOCK);
	ReleaseBuffer(gate);
	return idle;
}

/*
 * The next epoch's gate is that of the one before this, so it opens once those readers have gone.
 */
static void
read_meta_and_advance_epoch(Change *change)
{
	Relation rel = change->index->rel;
	Buffer buffer = log_lock_meta(change->index, BUFFER_LOCK_EXCLUSIVE, &change->meta);
	uint64 epoch = change->meta.epoch;

	while (change->meta.epoch < epoch + 2 && gate_is_idle(rel, change->meta.epoch + 1))
		change->meta.epoch++;
	if (change->meta.epoch > epoch)
		write_meta(rel, buffer, change->meta);

	/* The log grows only under this lock, so no page below here is about to join it unseen. */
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

static int
compare_extents(const void *a, const void *b)
{
	BlockNumber left = ((const Extent *) a)->first;
	BlockNumber right = ((const Extent *) b)->first;

	return (left > right) - (left < right);
}

static void
find_free_pages(Change *change)
{
	Directory *directory = &change->directory;
	Extents used = {0};
	size_t kept = 0;
	BlockNumber block = 0;

	extents_add(&used, (Extent){0, FIXED_BLOCKS});
	add_extents(&used, &change->log_pages);
	add_extents(&used, &directory->own_pages);
	for (uint32 i = 0; i < change->meta.spare_count; i++)
		add_block(&used, change->meta.spares[i]);
	for (size_t i = 0; i < directory->segment_count; i++)
	{
		add_extents(&used, &directory->segments[i].body.extents);
		add_extents(&used, &directory->segments[i].dead.extents);
	}
	for (size_t i = 0; i < directory->retired_count; i++)
		if (directory->retired[i].epoch + 2 > change->meta.epoch)
		{
			extents_add(&used, directory->retired[i].extent);
			directory->retired[kept++] = directory->retired[i];
		}
	directory->retired_count = kept;

	qsort(used.items, used.count, sizeof(Extent), compare_extents);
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
	change->directory = directory_read(index, &change->meta);
	log_each_block(index, &change->meta, add_block, &change->log_pages);
	find_free_pages(change);
	return true;
}

void
change_end(Change *change)
{
	UnlockPage(change->index->rel, META_BLOCK, ExclusiveLock);
	MemoryContextSwitchTo(change->caller);
	MemoryContextDelete(change->context);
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

static void
emit_page(StreamWriter *stream, const uint8_t *bytes, uint32_t size)
{
	PageWriter *writer = (PageWriter *) stream;
	Placement *placement = &writer->placement;
	PageStamp stamp = {.kind = PAGE_STREAM,
					   .owner = placement->owner,
					   .position = stream_page_count(placement->size),
					   .next = InvalidBlockNumber};

	add_block(&placement->extents, write_page(writer->change, stamp, (Span){bytes, size}));
	placement->size += size;
	pause_point("page-written");
}

void
page_writer_start(PageWriter *writer, Change *change)
{
	writer->stream.emit = emit_page;
	writer->stream.size = 0;
	writer->change = change;
	writer->placement = (Placement){.owner = ++change->last_owner};
}

void
change_retire(Change *change, const Extents *extents)
{
	Directory *directory = &change->directory;

	MAKE_ROOM(directory->retired, directory->retired_room,
			  directory->retired_count + extents->count);
	for (size_t i = 0; i < extents->count; i++)
		directory->retired[directory->retired_count++] =
			(Retired){extents->items[i], change->meta.epoch};
}

void
change_drop_segment(Change *change, SegmentEntry *entry)
{
	change_retire(change, &entry->body.extents);
	change_retire(change, &entry->dead.extents);
	*entry = change->directory.segments[--change->directory.segment_count];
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
	Extents *pages = &change->log_pages;
	PageStamp fresh = {
		.kind = PAGE_LOG, .owner = log_row(change->meta.tail), .next = InvalidBlockNumber};

	if (!change->moves_log && --pages->items[pages->count - 1].count == 0)
		pages->count--;
	change_retire(change, pages);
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
 * A crash can leave blocks at the end of the file that are in no WAL record, and so on no standby.
 * Writing the last spare makes all of them exist there.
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

void
change_publish(Change *change)
{
	Relation rel = change->index->rel;
	LogPlace head = change->sealed ? retire_sealed_log(change) : change->meta.head;
	Meta meta;

	change_retire(change, &change->directory.own_pages);

	BlockNumber directory_block = write_directory(change);

	pause_point("before-publish");

	/* Writers have gone on with the tail, the spares and the count of pages since the start. */
	Buffer buffer = meta_lock(rel, BUFFER_LOCK_EXCLUSIVE, &meta);

	meta.directory_block = directory_block;
	meta.directory_owner = change->last_owner;
	meta.deletes += change->deleted;
	meta.head = head;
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
