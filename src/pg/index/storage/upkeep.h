/*
 * upkeep.h
 *		Writing segments: from rows, from the log and from other segments.
 */
#ifndef BITMAP_PG_UPKEEP_H
#define BITMAP_PG_UPKEEP_H

#include "index/merge_policy.h"
#include "pg/index/storage/change.h"

/* A builder within the index's option segment_rows, and maintenance_work_mem. */
extern SegmentBuilder limited_builder(const BitmapIndex *index,
									  void (*full)(SegmentBuilder *builder));

/* A builder whose segments join a change's directory. */
typedef struct SegmentOutput
{
	SegmentBuilder builder;
	Change *change;
} SegmentOutput;

extern SegmentOutput *segment_output(Change *change);

/* Turns the log, up to change->meta.tail, into segments. */
extern void seal_and_publish(Change *change);

/*
 * A writer's share: a seal if the log is long, and then one small merge.  Each is skipped if
 * another process is at such work.  "added_segment" asks for the merge even without a seal.
 */
extern void upkeep_for_writer(const BitmapIndex *index, bool added_segment);

/* These wait for their locks, and cover the rows that the index has when they are called. */
extern void seal_log(const BitmapIndex *index);
extern void merge_segments(const BitmapIndex *index, MergeEffort effort);

/* If a column's order has changed, sorts the segments that need it, and records the new order. */
extern void restore_order(const BitmapIndex *index);

/* Sleeps as the cost settings say, if this is a VACUUM or an ANALYZE. */
extern void upkeep_delay(void);

#endif
