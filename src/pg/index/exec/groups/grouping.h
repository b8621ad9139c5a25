/*
 * grouping.h
 *		The work of a BitmapAggregate node: its passes, its tables, and the groups that come out.
 */
#ifndef BITMAP_PG_GROUPING_H
#define BITMAP_PG_GROUPING_H

#include "lib/binaryheap.h"

#include "pg/index/exec/groups/sketch.h"
#include "pg/index/exec/groups/value_set.h"
#include "pg/index/exec/groups/value_share.h"

typedef struct Grouping
{
	GroupingPlan plan;
	Pipeline *pipeline;
	List *aggregates;
	KeyLayout *layouts; /* for each set, whose table has the same number in the pool */
	List *passes;
	List *value_sets;

	MemoryContext memory; /* of a run */
	MemoryContext share_memory;
	Team *team;        /* or NULL */
	ValueShare *share; /* if the team divides the rows by their values */
	TablePool pool;
	Sketch *sketch; /* while it narrows the rows */

	/* The group that was returned last. */
	int set;
	GroupTable *table;
	uint32 next_group;
	size_t next_place;

	binaryheap *best_ranks; /* if only the top groups are wanted; the worst of them comes first */
} Grouping;

/* "outputs" are the expressions of the node's scan tuple. */
extern void grouping_init(Grouping *grouping, GroupingPlan plan, List *outputs, Pipeline *pipeline);

/* Reads all the rows.  A member of a team reads some, and is left with some of the whole groups. */
extern void grouping_run(Grouping *grouping, Team *team);

/* Fills in the keys and the aggregates of the scan tuple; returns the group's set, or -1. */
extern int grouping_next(Grouping *grouping, Datum *values, bool *nulls);

/* Frees the groups. */
extern void grouping_stop(Grouping *grouping);

static inline bool
set_has_key(const GroupingPlan *plan, int set, int key)
{
	return plan->sets[set * plan->group_key_count + key];
}

#endif
