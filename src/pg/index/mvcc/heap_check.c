/*
 * heap_check.c
 *		Settles each page in the cheapest way that is open to it.
 *
 * In order: by its note, if the WAL vouches for that; in the buffer where it was last found; or by
 * reading it.  A visit uses the note too if the page's LSN is the same, and else takes a new one.
 */
#include "postgres.h"

#include "access/visibilitymap.h"
#include "access/xact.h"
#include "executor/instrument.h"
#include "miscadmin.h"
#include "utils/snapmgr.h"

#include "pg/index/mvcc/heap_check.h"
#include "pg/runtime/buffer_hint.h"
#include "pg/runtime/read_ahead.h"

/* A visit to a shared buffer is mostly waiting for memory, so several are asked for at once. */
#define PAGES_AT_ONCE 16

/*
 * Taking a note reads all of a page's rows.  For fewer rows than this it pays only if the page is
 * being visited again, or had to be read.
 */
#define ROWS_WORTH_A_NOTE 4

/* How many blocks an estimate looks at. */
#define SAMPLED_BLOCKS 64

/* A statement that has read this part of shared buffers goes on in a ring of its own. */
#define BUFFERS_PER_READ_BEFORE_RING 16

typedef struct HeapCheck
{
	Visibility *visibility;
	const TidMap *map;
	Word *marks;
	const BlockRows *unread;
	int64 earlier_reads;
} HeapCheck;

static inline int64
pages_read(const HeapCheck *check)
{
	return pgBufferUsage.shared_blks_read - check->earlier_reads;
}

/*
 * Goes through the few offsets that the note does not call visible, rather than through the rows.
 * What an incomplete note leaves open is looked up in "buffer".  Without one, it returns false.
 */
static inline bool
apply_note(const HeapCheck *check, BlockRows block, const PageNote *note, Buffer buffer)
{
	const Visibility *visibility = check->visibility;
	uint32 count = block.end - block.first;
	uint32 last = tid_map_offset(check->map, block, block.end - 1);
	uint32 missing = 0; /* offsets so far for which the segment has no row */

	if (unlikely(last > NOTE_OFFSETS))
		fail_index("it has a row past the end of a page");
	for (uint32 bit = marks_next_gap(note->visible, 0, last); bit < last;
		 bit = marks_next_gap(note->visible, bit + 1, last))
	{
		uint32 offset = bit + 1;
		uint32 rows = Min(offset - missing, count); /* that come no later than "offset" */
		uint32 found = offset;

		if (last > count)
			while (rows > 0 &&
				   (found = tid_map_offset(check->map, block, block.first + rows - 1)) > offset)
				rows--;
		missing = offset - rows;

		uint32 row = block.first + rows - 1;

		if (found != offset)
			continue;
		if (!note->is_complete && bit_test(check->marks, row))
		{
			if (!BufferIsValid(buffer))
				return false;
			if (tid_is_visible(visibility->heap, buffer, offset, visibility->snapshot))
				continue;
		}
		marks_remove(check->marks, row);
	}
	return true;
}

/* An incomplete note is taken again when the transactions that made it so may have ended. */
static inline bool
is_up_to_date(const PageNote *note, Buffer buffer, Snapshot snapshot)
{
	return note && note->lsn == PageGetLSN(BufferGetPage(buffer)) &&
		   (note->is_complete || note->xmin == snapshot->xmin);
}

static void
check_each_row(const HeapCheck *check, BlockRows block, Buffer buffer)
{
	FOR_EACH_MARK (row, check->marks, block.first, block.end)
		if (!tid_is_visible(check->visibility->heap, buffer, tid_map_offset(check->map, block, row),
							check->visibility->snapshot))
			marks_remove(check->marks, row);
}

static void
visit_page(HeapCheck *check, BlockRows block, Buffer buffer, bool wants_note)
{
	Relation heap = check->visibility->heap;
	Snapshot snapshot = check->visibility->snapshot;
	PageNote *note = page_note_find(heap, block.block, snapshot);
	uint32 rows = marks_count_range(check->marks, block.first, block.end);

	check->visibility->rows_checked += rows;
	LockBuffer(buffer, BUFFER_LOCK_SHARE);
#if PG_VERSION_NUM < 170000
	TestForOldSnapshot(snapshot, heap, BufferGetPage(buffer));
#endif
	if (!is_up_to_date(note, buffer, snapshot))
		note = rows >= ROWS_WORTH_A_NOTE || (wants_note && page_notes_are_kept(heap))
				   ? page_note_take(heap, buffer, snapshot)
				   : NULL;
	if (note)
	{
		wal_watch_page(note);
		apply_note(check, block, note, buffer);
	}
	else
		check_each_row(check, block, buffer);
	LockBuffer(buffer, BUFFER_LOCK_UNLOCK);
}

static bool
has_promising_note(Relation heap, BlockNumber block)
{
	const PageNote *note = page_note_latest(heap, block);

	return note && note->is_complete && wal_vouches_for(note);
}

static bool
catch_up_for(Visibility *visibility, const BlockRows *blocks, uint32 count)
{
	uint32 samples = Min(count, SAMPLED_BLOCKS);
	uint64 visits = 0;
	uint64 reads = 0;

	for (uint32 i = 0; i < samples; i++)
	{
		BlockNumber block = blocks[(uint64) count * i / samples].block;

		if (has_promising_note(visibility->heap, block))
		{
			visits += count;
			reads += hint_looks_right(visibility->heap, block) ? 0 : count;
		}
	}
	return samples > 0 &&
		   wal_catch_up(&visibility->wal, visibility->snapshot, visits / samples, reads / samples);
}

/* Each step leaves the blocks that it could not settle at the front, and returns their number. */
static uint32
settle_by_wal(HeapCheck *check, BlockRows *blocks, uint32 count)
{
	Visibility *visibility = check->visibility;
	uint32 left = 0;

	if (!page_notes_are_kept(visibility->heap) ||
		!(visibility->wal.is_met || catch_up_for(visibility, blocks, count)))
		return count;
	for (uint32 i = 0; i < count; i++)
	{
		PageNote *note = page_note_find(visibility->heap, blocks[i].block, visibility->snapshot);

		if (!note || !wal_vouches_for(note) || !apply_note(check, blocks[i], note, InvalidBuffer))
			blocks[left++] = blocks[i];
	}
	return left;
}

static uint32
settle_by_hints(HeapCheck *check, BlockRows *blocks, uint32 count)
{
	Relation heap = check->visibility->heap;
	uint32 left = 0;

	for (uint32 first = 0; first < count; first += PAGES_AT_ONCE)
	{
		uint32 end = Min(first + PAGES_AT_ONCE, count);

		CHECK_FOR_INTERRUPTS();
		for (uint32 i = first; i < end; i++)
			prefetch_hinted_page(heap, blocks[i].block, SizeOfPageHeaderData);
		for (uint32 i = first; i < end; i++)
		{
			Buffer buffer = read_buffer_if_hinted(heap, blocks[i].block);

			if (BufferIsValid(buffer))
			{
				visit_page(check, blocks[i], buffer, true);
				ReleaseBuffer(buffer);
			}
			else
				blocks[left++] = blocks[i];
		}
	}
	return left;
}

static void
visit_read_page(void *context, uint32 position, Buffer buffer)
{
	HeapCheck *check = context;

	visit_page(check, check->unread[position], buffer, pages_read(check) > 0);
}

/*
 * A page is seldom wanted again once it has a note, so it should not displace the application's.
 * But pages that no note spares, as on a standby, do come to stay, a part with each statement.
 */
static int64
reads_before_ring(void)
{
	static TimestampTz statement;
	static int64 limit;

	if (statement != GetCurrentStatementStartTimestamp())
	{
		statement = GetCurrentStatementStartTimestamp();
		limit = pgBufferUsage.shared_blks_read + NBuffers / BUFFERS_PER_READ_BEFORE_RING;
	}
	return limit - pgBufferUsage.shared_blks_read;
}

static void
settle_by_reading(HeapCheck *check, const BlockRows *blocks, uint32 count)
{
	BlockNumber *numbers = palloc(count * sizeof(BlockNumber));

	for (uint32 i = 0; i < count; i++)
		numbers[i] = blocks[i].block;
	for (uint32 done = 0; done < count;)
	{
		int64 allowed = reads_before_ring();
		BufferAccessStrategy ring = allowed > 0 ? NULL : GetAccessStrategy(BAS_BULKREAD);
		uint32 part = ring ? count - done : Min(count - done, Max(allowed, PAGES_AT_ONCE));

		check->unread = blocks + done;
		read_blocks(check->visibility->heap, numbers + done, part, ring, visit_read_page, check);
		FreeAccessStrategy(ring);
		done += part;
	}
	pfree(numbers);
}

void
check_changed_pages(Visibility *visibility, const TidMap *map, BlockRows *blocks, uint32 count,
					Word *marks)
{
	HeapCheck check = {visibility, map, marks, .earlier_reads = pgBufferUsage.shared_blks_read};
	uint32 visits = settle_by_wal(&check, blocks, count);

	settle_by_reading(&check, blocks, settle_by_hints(&check, blocks, visits));
	visibility->pages_checked += visits;
}

ChangedPages
estimate_changed_pages(Relation heap, BlockNumber blocks)
{
	bool has_notes = page_note_count() > 0 && page_notes_are_kept(heap) && wal_may_catch_up();
	uint32 samples = Min(blocks, SAMPLED_BLOCKS);
	ChangedPages pages = {0};
	Buffer map = InvalidBuffer;

	for (uint32 i = 0; i < samples; i++)
	{
		BlockNumber block = (uint64) blocks * i / samples;

		if (VM_ALL_VISIBLE(heap, block, &map))
			continue;
		if (has_notes && has_promising_note(heap, block))
			pages.noted += (double) blocks / samples;
		else
			pages.others += (double) blocks / samples;
	}
	if (BufferIsValid(map))
		ReleaseBuffer(map);
	return pages;
}
