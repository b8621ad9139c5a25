/*
 * rewrite.h
 *		Long work on existing segments, which holds up no writer.
 *
 * Merging segments, moving one, or finding its dead rows can take seconds.  Such work takes the
 * rewrite lock, which keeps the existing segments as they are.  Other processes can still add
 * segments, since the rewrite takes the change lock only for moments: to read the directory, to
 * write a batch of pages, and to publish its result.
 */
#ifndef BITMAP_PG_REWRITE_H
#define BITMAP_PG_REWRITE_H

#include "pg/index/storage/change.h"

typedef struct Rewrite
{
	Change start; /* the index as it was at the start; no longer locked */

	/* The stream that is being written. */
	StreamWriter stream;
	Placement placement;
	StringInfoData batch; /* its bytes that are on no page yet */
} Rewrite;

/* Returns NULL if it would have to wait, and "wait" is false.  It has its own memory context. */
extern Rewrite *rewrite_begin(const BitmapIndex *index, bool wait);
extern void rewrite_end(Rewrite *rewrite);

/* After stream_finish() on rewrite->stream: returns where it lies, and starts a new one. */
extern Placement rewrite_take_stream(Rewrite *rewrite);

/* Begins the change that publishes the result.  It must give every stream to a segment. */
extern void rewrite_begin_last_change(Rewrite *rewrite, Change *change);

#endif
