/*
 * rewrite.c
 *		Writes a long stream in batches, each in a change of its own.
 *
 * Between batches the directory lists the pages so far as staged, so that no other change takes
 * them for free.  Only the holder of the rewrite lock stages pages, so any that the next holder
 * finds are those of a rewrite that failed.
 */
#include "postgres.h"

#include "storage/lmgr.h"

#include "pg/index/storage/rewrite.h"

/* Both locks are page locks.  The change lock has the number of the metapage. */
#define REWRITE_LOCK (META_BLOCK + 1)

/* About 1 MB, which takes a few milliseconds to write. */
#define BATCH_BYTES (128 * STREAM_PAGE_BYTES)

static void
write_batch(Rewrite *rewrite)
{
	StringInfo batch = &rewrite->batch;
	Extents written = {0};
	Change change;

	change_begin(&change, rewrite->start.index, true);
	for (int done = 0; done < batch->len; done += STREAM_PAGE_BYTES)
	{
		Span page = {(uint8 *) batch->data + done, Min(STREAM_PAGE_BYTES, batch->len - done)};

		/* The placement outlives this change. */
		MemoryContextSwitchTo(rewrite->start.context);

		BlockNumber block = change_extend_stream(&change, &rewrite->placement, page);

		MemoryContextSwitchTo(change.context);
		extents_add(&written, (Extent){block, 1});
	}
	change_stage(&change, &written);
	change_publish(&change);
	change_end(&change);
	resetStringInfo(batch);
	pause_point("batch-written");
}

static void
add_to_batch(StreamWriter *stream, const uint8_t *bytes, uint32_t size)
{
	Rewrite *rewrite = (Rewrite *) ((char *) stream - offsetof(Rewrite, stream));

	if (rewrite->batch.len == BATCH_BYTES)
		write_batch(rewrite);
	appendBinaryStringInfo(&rewrite->batch, (const char *) bytes, (int) size);
}

Placement
rewrite_take_stream(Rewrite *rewrite)
{
	write_batch(rewrite);

	Placement placement = rewrite->placement;

	rewrite->placement = (Placement){0};
	rewrite->stream.size = 0;
	return placement;
}

Rewrite *
rewrite_begin(const BitmapIndex *index, bool wait)
{
	Change start;

	if (wait)
		LockPage(index->rel, REWRITE_LOCK, ExclusiveLock);
	else if (!ConditionalLockPage(index->rel, REWRITE_LOCK, ExclusiveLock))
		return NULL;
	if (!change_begin(&start, index, wait))
	{
		UnlockPage(index->rel, REWRITE_LOCK, ExclusiveLock);
		return NULL;
	}
	if (change_unstage(&start))
		change_publish(&start);
	change_unlock(&start);

	Rewrite *rewrite = palloc0(sizeof(Rewrite));

	rewrite->start = start;
	rewrite->stream.emit = add_to_batch;
	initStringInfo(&rewrite->batch);
	return rewrite;
}

void
rewrite_begin_last_change(Rewrite *rewrite, Change *change)
{
	change_begin(change, rewrite->start.index, true);
	change_unstage(change);
}

void
rewrite_end(Rewrite *rewrite)
{
	UnlockPage(rewrite->start.index->rel, REWRITE_LOCK, ExclusiveLock);
	change_free(&rewrite->start);
}
