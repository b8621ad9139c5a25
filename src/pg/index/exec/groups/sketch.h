/*
 * sketch.h
 *		Finds the rows that may belong to the largest groups, without making any group.
 *
 * "The ten commonest of a million keys" needs only a few of the groups.  A first reading counts the
 * rows by a hash of their keys.  A group has no more rows than its counter shows, so one whose
 * counter is at most some threshold is no larger than that.  A second reading groups only the
 * other rows.  If enough of those groups turn out to be above the threshold, they are the largest.
 */
#ifndef BITMAP_PG_SKETCH_H
#define BITMAP_PG_SKETCH_H

#include "pg/index/exec/groups/pass.h"

typedef struct Sketch
{
	Pass *pass; /* for its keys, each of which has one column */
	const KeyLayout *layout;
	KeyBatch *batch;
	uint32 size;      /* a power of two */
	uint16 *counters; /* they stop at their greatest value */
	uint32 threshold;
} Sketch;

/* For about so many groups.  It is allocated in the current context. */
extern Sketch *sketch_make(Pass *pass, const KeyLayout *layout, double groups);

/* The calls of a Sink, for the first reading. */
extern void sketch_clear(void *context);
extern void sketch_count(void *sketch, Word *marks);

/* Adds the counts of the other members, so that all come to the same threshold. */
extern void sketch_exchange(Sketch *sketch, Team *team);

/* Sets the threshold.  False if so many groups do not seem to stand out above it. */
extern bool sketch_choose(Sketch *sketch, int64 wanted);

/* Keeps the rows whose counters are above the threshold. */
extern void sketch_narrow(Sketch *sketch, Word *marks);

#endif
