/*
 * view.c
 *		Holds off the reuse of pages while a reader visits its segments.
 */
#include "postgres.h"

#include "access/xlog.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "pg/index/storage/log.h"
#include "pg/index/storage/view.h"
#include "pg/runtime/memory.h"

/* The metapage is locked, so the epoch cannot pass before its gate is pinned. */
static void
protect_pages(IndexView *view, const Meta *meta)
{
	BitmapIndex *index = view->index;

	index->unprotected = RecoveryInProgress();
	index->directory_owner = meta->directory_owner;
	view->gate =
		index->unprotected ? InvalidBuffer : ReadBuffer(index->rel, GATE_BLOCK(meta->epoch));
}

static int
compare_sizes(const void *a, const void *b)
{
	return (int) ((const SegmentEntry *) a)->rows - (int) ((const SegmentEntry *) b)->rows;
}

void
view_open_log(IndexView *view, BitmapIndex *index)
{
	*view = (IndexView){.index = index};
	index->unprotected = false;

	Buffer meta = log_lock_meta(index, BUFFER_LOCK_SHARE, &view->meta);

	protect_pages(view, &view->meta);
	UnlockReleaseBuffer(meta);
}

void
view_open_quietly(IndexView *view, BitmapIndex *index)
{
	view_open_log(view, index);
	view->directory = directory_read(index, &view->meta);
}

void
view_open(IndexView *view, BitmapIndex *index)
{
	Directory *directory = &view->directory;

	view_open_log(view, index);
	pause_point("view-opened");
	*directory = directory_read(index, &view->meta);

	/* The smaller a segment is, the sooner a merge replaces it, so a standby reads those first. */
	if (index->unprotected && directory->segment_count > 1)
		qsort(directory->segments, directory->segment_count, sizeof(SegmentEntry), compare_sizes);
	expect_values_of_size(Min(view->meta.rows, SEGMENT_ROWS_MAX) * 2);
}

void
view_join(IndexView *view, BitmapIndex *index, const Meta *meta)
{
	index->unprotected = false;
	*view = (IndexView){.index = index, .meta = *meta, .directory = directory_read(index, meta)};
	expect_values_of_size(Min(meta->rows, SEGMENT_ROWS_MAX) * 2);
}

void
view_read_log(IndexView *view, uint32 columns)
{
	if (view->log || log_row(view->meta.head) == log_row(view->meta.tail))
		return;

	MemorySegments *segments = memory_segments_start(&view->index->columns, columns);

	log_each_record(view->index, &view->meta, memory_segments_add, segments);
	memory_segments_finish(segments);
	view->log = segments->streams;
}

void
view_close(IndexView *view)
{
	if (BufferIsValid(view->gate))
		ReleaseBuffer(view->gate);
	view->gate = InvalidBuffer;
}

/* Only a change gives up pages or takes rows out of the log, and each writes a new directory. */
bool
view_reopen(IndexView *view)
{
	Meta meta;
	Buffer buffer = meta_lock(view->index->rel, BUFFER_LOCK_SHARE, &meta);
	bool same = meta.directory_owner == view->meta.directory_owner;

	if (same)
		protect_pages(view, &meta);
	UnlockReleaseBuffer(buffer);
	return same;
}

Word *
view_open_segment(IndexView *view, int number, OpenSegment *open)
{
	const Columns *columns = &view->index->columns;

	CHECK_FOR_INTERRUPTS();
	open->entry = NULL;
	if (number < list_length(view->log))
	{
		segment_open(&open->segment, list_nth(view->log, number), columns->shapes, columns->count);
		return marks_all(open->segment.rows);
	}
	pause_point("before-segment");

	const SegmentEntry *entry = &view->directory.segments[number - list_length(view->log)];
	Word *live = segment_entry_open(view->index, entry, &open->pages, &open->segment);

	open->entry = entry;
	return live;
}

void
view_close_segment(OpenSegment *open)
{
	if (open->entry)
		page_stream_release(&open->pages);
}

void
view_each_segment(IndexView *view, uint32 columns, SegmentVisitor *visit, void *context)
{
	view_read_log(view, columns);

	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "bitmap index segment", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(memory);

	for (int i = 0; i < view_segment_count(view); i++)
	{
		OpenSegment open;
		Word *live = view_open_segment(view, i, &open);

		visit(context, &open.segment, live);
		view_close_segment(&open);
		MemoryContextReset(memory);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(memory);
}
