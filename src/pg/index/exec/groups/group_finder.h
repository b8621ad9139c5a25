/*
 * group_finder.h
 *		Finds the group of each item, mostly without looking at its values.
 *
 * Within a segment, items with the same classes in the keys' inputs are of the same group.  So the
 * keys are worked out and hashed only for the first item of each combination.  The rest find their
 * group in an array, or in a small cache if there are too many combinations for that.
 */
#ifndef BITMAP_PG_GROUP_FINDER_H
#define BITMAP_PG_GROUP_FINDER_H

#include "index/buckets.h"
#include "pg/index/exec/groups/group_table.h"

typedef struct GroupFinder
{
	/* The caller sets these. */
	List *keys; /* terms */
	Bitmapset *inputs;
	GroupTable *table;
	KeyBatch *batch;

	Buckets *const *buckets;
	int digit_count;
	struct Digit *digits;
	uint32 slot_count; /* 0 if every item's keys are hashed */
	uint32 *groups;    /* by slot */
	uint64 *tags;      /* in a cache, the combination that each slot has */
	uint64 generation; /* of the table, for which the slots are */
	uint64 lookups;
	uint64 misses;
} GroupFinder;

/* For about so many items of a segment.  "buckets" has an entry, or NULL, for each column. */
extern void group_finder_start(GroupFinder *finder, Scope *scope, Buckets *const *buckets,
							   uint64 items);

/* Puts the keys of the items in "batch". */
extern void group_finder_encode(GroupFinder *finder, Items *items);

/* Leaves "states" for the caller to set.  The groups last until the items end. */
extern Targets group_finder_find(GroupFinder *finder, Items *items);

#endif
