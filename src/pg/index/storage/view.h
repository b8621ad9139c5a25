/*
 * view.h
 *		What a reader sees: the segments and the log as they were at one moment.
 */
#ifndef BITMAP_PG_VIEW_H
#define BITMAP_PG_VIEW_H

#include "pg/index/storage/directory.h"

#define ALL_COLUMNS PG_UINT32_MAX

typedef struct IndexView
{
	BitmapIndex *index;
	Buffer gate;
	Meta meta;
	Directory directory;
} IndexView;

/* It may change the marks of the live rows.  What it allocates is freed when it returns. */
typedef void SegmentVisitor(void *context, Segment *segment, Word *live);

/* Gathers records into segments in memory, and visits each. */
typedef struct PassingSegments
{
	SegmentBuilder builder;
	SegmentVisitor *visit;
	void *context;
	MemoryContext memory;
} PassingSegments;

extern void view_open(IndexView *view, BitmapIndex *index);
extern void view_close(IndexView *view);

/* The log comes as a segment too, which has only the "columns" that have a bit. */
extern void view_each_segment(IndexView *view, uint32 columns, SegmentVisitor *visit,
							  void *context);

/* Calls "read", which opens and closes views; on a standby, again if it met a reused page. */
extern void read_with_retries(void (*read)(void *context), void *context);

extern PassingSegments *passing_start(const Columns *columns, uint32 wanted, SegmentVisitor *visit,
									  void *context);
extern void passing_add(void *passing, Span record);
extern void passing_finish(PassingSegments *passing);

#endif
