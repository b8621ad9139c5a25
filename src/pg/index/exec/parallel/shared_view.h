/*
 * shared_view.h
 *		One view of an index for all the processes of a query, which claim its rows piece by piece.
 *
 * With a view each, a merge between two of them would lose or double rows.  So the leader opens the
 * view and copies the visibility map before it starts the workers, and keeps the gate pinned until
 * they have ended.  A process remembers the pieces that it has claimed.  Whatever reads the rows
 * more than once thus meets the same ones each time, and needs no word from the other processes.
 */
#ifndef BITMAP_PG_SHARED_VIEW_H
#define BITMAP_PG_SHARED_VIEW_H

#include "port/atomics.h"

#include "pg/index/mvcc/visibility.h"

typedef struct SharedView
{
	Meta meta;
	BlockNumber blocks;
	int processes; /* that were planned */
	pg_atomic_flag log_is_claimed;
	pg_atomic_uint64 claimed_rows; /* of the directory's segments, in its order */
	pg_atomic_uint64 segments_read;
	pg_atomic_uint64 pages_checked;
	Word map[FLEXIBLE_ARRAY_MEMBER];
} SharedView;

/* What one process has of it. */
typedef struct ViewShare
{
	SharedView *shared;
	List *pieces;
	uint64 rows; /* in those, but for the log's */

	/* Over the views of all the partitions.  The caller sets these. */
	uint64 all_rows;
	uint64 later_rows;   /* in the views after this one */
	uint64 earlier_rows; /* that this process has of those before it */
} ViewShare;

extern Size shared_view_size(const Visibility *visibility);
extern void shared_view_init(SharedView *shared, const IndexView *view,
							 const Visibility *visibility, int processes);

/* Makes all the rows free to be claimed again. */
extern void shared_view_rewind(SharedView *shared);

/* A worker's visibility_open(). */
extern void shared_view_join(SharedView *shared, Visibility *visibility, IndexView *view,
							 BitmapIndex *index, Relation heap, Snapshot snapshot);

/* Adds to the share's pieces; false if none is left.  The log is read for the "columns". */
extern bool share_claim(ViewShare *share, IndexView *view, uint32 columns);

/* As view_open_segment(), but only the rows of one of the share's pieces are marked. */
extern Word *share_open_piece(const ViewShare *share, IndexView *view, int number,
							  OpenSegment *open);

#endif
