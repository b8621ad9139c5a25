/*
 * segment_scan.h
 *		Custom Scan (BitmapSegments): one table's index, under a BitmapRows node.
 *
 * The node returns a single tuple of NULLs, which only says that its turn has come.  BitmapRows
 * then reads its segments through the functions here.  So the server's own Append decides which
 * partitions are read, and prunes them by parameters and by now(), while conditions and
 * expressions are set up once for all of them.
 */
#ifndef BITMAP_PG_SEGMENT_SCAN_H
#define BITMAP_PG_SEGMENT_SCAN_H

#include "nodes/extensible.h"

#include "pg/index/exec/description.h"
#include "pg/index/exec/parallel/shared_view.h"

typedef struct SegmentScan
{
	CustomScanState node;
	SegmentsPlan plan;
	BitmapIndex *index;
	struct SegmentScan **turn; /* where it says that its turn has come */
	bool has_had_turn;
	bool is_rescanned;
	Bitmapset *never_null; /* positions of its target list */

	MemoryContext view_memory;
	bool has_view;
	IndexView view;
	Visibility visibility;
	bool view_is_shared; /* it stays open until the workers end */
	ViewShare share;

	struct IndexFetchTableData *fetch;
	TupleTableSlot *table_row;

	uint64 segments_read;
	uint64 pages_checked;
} SegmentScan;

extern const CustomScanMethods segment_scan_methods;

/* NULL if it is another kind of node. */
extern SegmentScan *segment_scan_of(PlanState *node);

/* Opens "view", or takes the last one up again; false if it is not the last one. */
extern bool segment_scan_open(SegmentScan *scan);

/* The live rows of the view's segment with that number; NULL if there is none. */
extern Word *segment_scan_read(SegmentScan *scan, int number, OpenSegment *open);

/* The same for this process's pieces of a shared view, which it claims as it comes to them. */
extern Word *segment_scan_read_piece(SegmentScan *scan, int number, OpenSegment *open);

/* With "for_now", the view is kept for segment_scan_open(). */
extern void segment_scan_close(SegmentScan *scan, bool for_now);

/* After a standby's read has failed. */
extern void segment_scan_forget_view(SegmentScan *scan);

extern void segment_scan_keep_visible(SegmentScan *scan, Segment *segment, Word *marks);

/* The node's target list for a visible row.  It lasts until the next call. */
extern TupleTableSlot *segment_scan_fetch(SegmentScan *scan, Tid tid);

#endif
