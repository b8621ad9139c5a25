/*
 * view.h
 *		What a reader sees: the segments and the log as they were at one moment.
 */
#ifndef BITMAP_PG_VIEW_H
#define BITMAP_PG_VIEW_H

#include "pg/index/storage/directory.h"
#include "pg/index/storage/memory_segment.h"

typedef struct IndexView
{
	BitmapIndex *index;
	Buffer gate; /* while it is pinned, the view's pages are not reused */
	Meta meta;
	Directory directory;
	List *log; /* its rows, as Streams of segments in memory */
} IndexView;

typedef struct OpenSegment
{
	Segment segment;
	const SegmentEntry *entry; /* NULL for a segment in memory */
	PageStream pages;
} OpenSegment;

/* It may change the marks of the live rows.  What it allocates is freed when it returns. */
typedef void SegmentVisitor(void *context, Segment *segment, Word *live);

extern void view_open(IndexView *view, BitmapIndex *index);

/* For the planner, which a test that holds up a reader does not mean to hold up. */
extern void view_open_quietly(IndexView *view, BitmapIndex *index);

/* Takes up a view that another process holds open, on a primary, for as long as this one reads. */
extern void view_join(IndexView *view, BitmapIndex *index, const Meta *meta);

/* For a reader of the log alone: it leaves the directory empty. */
extern void view_open_log(IndexView *view, BitmapIndex *index);

/*
 * Call it before any segment is opened.  Only the "columns" that have a bit can then be read, and a
 * second call does nothing.
 */
extern void view_read_log(IndexView *view, uint32 columns);

/* It lets the pages go, and keeps what the view has in memory. */
extern void view_close(IndexView *view);

/*
 * Takes up a closed view again; false if the index's segments have changed since.  The view lacks
 * the rows that were inserted meanwhile, which a snapshot from before the view does not see.
 */
extern bool view_reopen(IndexView *view);

static inline int
view_segment_count(const IndexView *view)
{
	return list_length(view->log) + (int) view->directory.segment_count;
}

/* Returns marks for the segment's live rows. */
extern Word *view_open_segment(IndexView *view, int number, OpenSegment *open);

/* A closed segment may be read again once its view is open, and must then be closed again. */
extern void view_close_segment(OpenSegment *open);

/* All of the above for an open view, with the log. */
extern void view_each_segment(IndexView *view, uint32 columns, SegmentVisitor *visit,
							  void *context);

#endif
