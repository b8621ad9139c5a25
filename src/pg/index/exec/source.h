/*
 * source.h
 *		Yields the segments of a BitmapRows node's table, one after another.
 *
 * The source is a plan: a BitmapSegments node, or an Append of one for each partition.  A partition
 * with no index that serves has an ordinary scan there, whose rows are made into segments in
 * memory.
 *
 * A node that returns rows as it goes cannot always keep its view.  A paused cursor must not hold
 * back the reuse of pages, and on a standby nothing can.  The source therefore notes the rows that
 * have been delivered, and after a new view leaves those out.  Every view has each row that the
 * snapshot sees exactly once, so none is lost or doubled.
 */
#ifndef BITMAP_PG_SOURCE_H
#define BITMAP_PG_SOURCE_H

#include "core/builder.h"
#include "pg/index/exec/items.h"
#include "pg/index/exec/segment_scan.h"

typedef struct RowSource
{
	Scope *scope;
	const RowsPlan *plan;
	PlanState *child;
	List *scans;    /* the SegmentScans in it */
	bool reads_all; /* of a view that it shares with other processes, and claims nothing */
	bool has_run;
	bool is_done;
	SegmentScan *turn; /* the scan whose turn is next */

	SegmentScan *scan; /* NULL while the segment is of an ordinary scan's rows */
	bool is_paused;
	int next_segment;
	bool has_segment;
	OpenSegment open;
	TidMap *tids;
	List *rows; /* of an ordinary scan, if columns are fetched from them */
	size_t row_bytes;
	TupleTableSlot *row;

	/* About this scan's earlier views. */
	MemoryContext history;
	SetBuilder delivered;
	List *finished; /* the owners of segments that were read to their end */
	bool has_new_view;
} RowSource;

extern void source_init(RowSource *source, Scope *scope, const RowsPlan *plan, PlanState *child);

/* Lets go of everything, and starts from the beginning at the next call. */
extern void source_reset(RowSource *source);

/* Puts the next segment in the scope, and returns marks for its live rows; NULL at the end. */
extern Word *source_next(RowSource *source);

/* Puts a segment in the scope that has one row, which is all NULLs. */
extern Word *source_row_of_nulls(RowSource *source);

static inline bool
source_is_index(const RowSource *source)
{
	return source->scan != NULL;
}

/* For an index's segment. */
extern Tid source_tid(RowSource *source, uint32 row);

/* For an index's segment: clears the marks of the rows that are not visible, or were delivered. */
extern void source_keep_wanted(RowSource *source, Word *marks);

extern void source_note_delivered(RowSource *source, Items *rows);

extern void source_pause(RowSource *source);

/* False if the segment at hand is gone.  The next one then has whatever was left of it. */
extern bool source_resume(RowSource *source);

/* After a standby's read has failed.  The segment at hand is gone in the same way. */
extern void source_recover(RowSource *source);

#endif
