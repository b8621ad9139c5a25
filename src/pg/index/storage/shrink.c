/*
 * shrink.c
 *		Moves streams from the end of the file to free pages, and then truncates it.
 */
#include "postgres.h"

#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/storage.h"
#include "storage/lmgr.h"

#include "pg/index/storage/rewrite.h"
#include "pg/index/storage/shrink.h"

/* VACUUM shrinks a file if so many pages are free, and one for every so many that are in use. */
#define SHRINK_PAGES_MIN 128
#define SHRINK_SHARE 3

/* Moving a segment is worth it if that lets the file end at least this many pages sooner. */
#define SHRINK_SLACK (LOG_SPARES + LOG_PAGES_MAX)

static BlockNumber
placement_end(const Placement *placement)
{
	BlockNumber end = 0;

	for (size_t i = 0; i < placement->extents.count; i++)
		end = Max(end, placement->extents.items[i].first + placement->extents.items[i].count);
	return end;
}

static Placement
copy_stream(Rewrite *rewrite, const Placement *placement)
{
	PageStream pages;

	page_stream_open(&pages, rewrite->start.index, placement);
	for (uint32 page = 0; page < stream_page_count(placement->size); page++)
		stream_write(&rewrite->stream, pages.stream.fetch(&pages.stream, page),
					 Min(STREAM_PAGE_BYTES, placement->size - page * STREAM_PAGE_BYTES));
	stream_finish(&rewrite->stream);
	page_stream_close(&pages);
	return rewrite_take_stream(rewrite);
}

/* Each segment has two streams: its body, and its dead marks. */
static Placement *
stream_of(SegmentEntry *entry, bool dead)
{
	return dead ? &entry->dead : &entry->body;
}

/* Copies the stream that ends last to free pages, if they are well before its end. */
static bool
move_last_stream(Rewrite *rewrite)
{
	const Directory *directory = &rewrite->start.directory;
	SegmentEntry *last = NULL;
	bool dead = false;
	BlockNumber end = 0;

	for (size_t i = 0; i < 2 * directory->segment_count; i++)
	{
		BlockNumber own_end = placement_end(stream_of(&directory->segments[i / 2], i % 2));

		if (own_end > end)
		{
			last = &directory->segments[i / 2];
			dead = i % 2;
			end = own_end;
		}
	}
	if (!last || end <= SHRINK_SLACK ||
		change_free_pages(&rewrite->start, end - SHRINK_SLACK) <
			stream_page_count(stream_of(last, dead)->size))
		return false;

	Placement copy = copy_stream(rewrite, stream_of(last, dead));
	Change change;

	rewrite_begin_last_change(rewrite, &change);
	change_retire(&change, &stream_of(last, dead)->extents);
	*stream_of(directory_find(&change.directory, last->body.owner), dead) = copy;
	change_publish(&change);
	change_end(&change);
	return true;
}

/*
 * The file shrinks on disk at once, so the directory that gave up its last pages must be durable
 * first.  In older minor releases, such as 16.4, RelationTruncate() flushes the WAL only for a
 * relation that has a free space map or a visibility map.
 */
static void
truncate_file(Relation rel, BlockNumber blocks)
{
	XLogFlush(XactLastRecEnd);
	pause_point("before-truncate");
	RelationTruncate(rel, blocks);
	XLogFlush(XactLastRecEnd);
}

/* The caller has the index to itself, so the log can move too, and retired pages are soon free. */
static void
truncate_free_end(const BitmapIndex *index)
{
	Change change;

	change_begin(&change, index, true);
	change.moves_log = true;
	seal_and_publish(&change);
	change_end(&change);

	change_begin(&change, index, true);
	if (change.free.count > 0)
	{
		Extent last = change.free.items[change.free.count - 1];

		if (last.first + last.count == change.blocks)
			truncate_file(index->rel, last.first);
	}
	change_end(&change);
}

void
shrink_file(const BitmapIndex *index, MergeEffort effort)
{
	Change change;

	/* The exclusive lock needs a transaction id, which a parallel VACUUM cannot get. */
	if (IsInParallelMode())
		return;
	change_begin(&change, index, true);

	BlockNumber unused = change_free_pages(&change, change.blocks) + change.meta.spare_count;
	BlockNumber enough =
		effort == MERGE_ALL ? 2 : Max(SHRINK_PAGES_MIN, (change.blocks - unused) / SHRINK_SHARE);
	size_t moves_left = 2 * change.directory.segment_count;

	change_end(&change);
	if (unused < enough)
		return;
	for (bool moved = true; moved && moves_left > 0; moves_left--)
	{
		Rewrite *rewrite = rewrite_begin(index, true);

		moved = move_last_stream(rewrite);
		rewrite_end(rewrite);
		upkeep_delay();
	}
	if (ConditionalLockRelation(index->rel, AccessExclusiveLock))
	{
		truncate_free_end(index);
		UnlockRelation(index->rel, AccessExclusiveLock);
	}
}
