/*
 * visibility.c
 *		Copies the visibility map, and has the rows of pages that it does not cover checked.
 *
 * A row counts unchecked if it is live in the view and its page is all-visible in the copy.  The
 * snapshot is taken first, then the view, then the copy; and no bulk delete has published between
 * the last two.  That is enough:
 *
 * - A row enters the heap, and clears its page's bit, before it enters the index.  So the bit of a
 *   row in the view was set, if it is in the copy, by a VACUUM that came after the row.
 * - That VACUUM found the row visible to every snapshot, and so to ours; or else it removed the
 *   row.  But it removes a row only after a bulk delete has published its death.  Had that been
 *   before the view the row would not be live in it, and it was not between the view and the copy.
 * - A later delete of the row clears the bit before it commits.  If our snapshot sees the delete,
 *   the bit was cleared before the copy, and only the removal of the row can set it again.
 *
 * Any other row is looked up in the heap.  If VACUUM has removed it by then, its slot is empty or
 * holds a row that is newer than the snapshot.  A standby replays all this in the same order.
 */
#include "postgres.h"

#include "access/visibilitymap.h"
#include "miscadmin.h"
#include "storage/predicate.h"
#include "utils/snapmgr.h"

#include "pg/index/mvcc/heap_check.h"
#include "pg/index/mvcc/visibility.h"

#define MAP_PAGE_BYTES (BLCKSZ - MAXALIGN(SizeOfPageHeaderData))
#define BLOCKS_PER_MAP_BYTE (BITS_PER_BYTE / BITS_PER_HEAPBLOCK)
#define BLOCKS_PER_MAP_WORD (64 / BITS_PER_HEAPBLOCK)
#define ALL_VISIBLE_BITS UINT64_C(0x5555555555555555)

/* With fewer marks than one for so many blocks, the marks are followed and not the blocks. */
#define BLOCKS_PER_SPARSE_MARK 3

size_t
visibility_map_size(BlockNumber blocks)
{
	return (blocks / BLOCKS_PER_MAP_WORD + 1) * sizeof(Word);
}

static void
copy_map(Visibility *visibility)
{
	size_t size = visibility_map_size(visibility->blocks);
	uint8 *copy = host_alloc(size);
	Buffer buffer = InvalidBuffer;

	for (size_t done = 0; done < size; done += MAP_PAGE_BYTES)
	{
		size_t part = Min(MAP_PAGE_BYTES, size - done);

		CHECK_FOR_INTERRUPTS();
		visibilitymap_get_status(visibility->heap, done * BLOCKS_PER_MAP_BYTE, &buffer);
		if (BufferIsValid(buffer))
			memcpy(copy + done, PageGetContents(BufferGetPage(buffer)), part);
		else
			memset(copy + done, 0, part);
	}
	if (BufferIsValid(buffer))
		ReleaseBuffer(buffer);
	visibility->map = (Word *) copy;
}

static void
refuse_old_snapshot(Relation rel, Snapshot snapshot)
{
#if PG_VERSION_NUM < 170000
	Meta meta;

	if (old_snapshot_threshold < 0)
		return;

	Buffer buffer = meta_lock(rel, BUFFER_LOCK_SHARE, &meta);

	TestForOldSnapshot(snapshot, rel, BufferGetPage(buffer));
	UnlockReleaseBuffer(buffer);
#endif
}

void
visibility_open(Visibility *visibility, IndexView *view, BitmapIndex *index, Relation heap,
				Snapshot snapshot)
{
	*visibility = (Visibility){.heap = heap, .snapshot = snapshot};

	/* Deletes never come to the index, and an insert may be between the heap and it just now. */
	PredicateLockRelation(heap, snapshot);
	PredicateLockRelation(index->rel, snapshot);
	for (;;)
	{
		view_open(view, index);
		visibility->blocks = RelationGetNumberOfBlocks(heap);
		copy_map(visibility);
		pg_memory_barrier();
		if (meta_read(index->rel).deletes == view->meta.deletes)
			break;
		view_close(view);
		pfree(visibility->map);
	}
	refuse_old_snapshot(index->rel, snapshot);
	pause_point("map-copied");
}

/* It may say no because of a block just outside the range. */
static bool
all_are_visible(const Visibility *visibility, BlockNumber first, uint64 last)
{
	uint64 missing = 0;

	if (last >= visibility->blocks)
		return false;
	for (size_t word = first / BLOCKS_PER_MAP_WORD; word < last / BLOCKS_PER_MAP_WORD; word++)
		missing |= ~visibility->map[word];
	missing |= ~visibility->map[last / BLOCKS_PER_MAP_WORD]
			   << (BLOCKS_PER_MAP_WORD - 1 - last % BLOCKS_PER_MAP_WORD) * BITS_PER_HEAPBLOCK;
	return (missing & ALL_VISIBLE_BITS) == 0;
}

void
narrow_to_visible(Visibility *visibility, Segment *segment, Word *marks)
{
	if (all_are_visible(visibility, segment->stored.first_block, segment_last_block(segment)))
		return;

	TidMap map;

	tid_map_open(&map, segment);

	bool is_sparse = marks_count(marks, segment->rows) < map.block_count / BLOCKS_PER_SPARSE_MARK;
	BlockRows *changed = palloc(map.block_count * sizeof(BlockRows));
	uint32 count = 0;

	for (uint32 index = 0; index < map.block_count; index++)
	{
		if (is_sparse)
			index =
				tid_map_find_row(&map, marks_next(marks, map.block_rows[index], map.rows), index);

		BlockRows block = tid_map_block(&map, index);

		if (marks_next(marks, block.first, block.end) == block.end)
			continue;
		if (block.block >= visibility->blocks)
			fail_index("it has a row past the end of its table");

		/* A branch on the bit would often be mispredicted. */
		changed[count] = block;
		count += !bit_test(visibility->map, (uint64) block.block * BITS_PER_HEAPBLOCK);
	}
	if (count > 0)
		check_changed_pages(visibility, &map, changed, count, marks);
	pfree(changed);
}
