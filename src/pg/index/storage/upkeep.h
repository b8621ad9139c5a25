/*
 * upkeep.h
 *		Writing segments: from rows, from the log and from other segments; and shrinking the file.
 */
#ifndef BITMAP_PG_UPKEEP_H
#define BITMAP_PG_UPKEEP_H

#include "index/merge_policy.h"
#include "pg/index/storage/change.h"

/* A builder whose segments join a change's directory. */
typedef struct SegmentOutput
{
	SegmentBuilder builder;
	Change *change;
	uint64 origin; /* of the segments, or 0 if their rows are new */
} SegmentOutput;

extern SegmentOutput *segment_output(Change *change);

/* What a writer does when the log is long.  It leaves the work to whoever is already at it. */
extern void upkeep_for_writer(const BitmapIndex *index);

/* The rest wait their turn, and between steps let writers have theirs. */
extern void seal_log(const BitmapIndex *index);
extern void merge_segments(const BitmapIndex *index, MergeEffort effort);

/* Gives free pages back to the system, if they are enough and nobody else is using the index. */
extern void shrink_file(const BitmapIndex *index, MergeEffort effort);

/* Sleeps as VACUUM's settings say, if this is a VACUUM. */
extern void upkeep_delay(void);

#endif
