/*
 * groups.h
 *		A query's groups, across segments and partitions, within work_mem.
 *
 * Groups are found by the bytes of their keys.  That is all it takes while they fit in memory and
 * equal keys have equal bytes.  Otherwise they are partial groups: they go to a sort by the query's
 * own operators, which spills as it must, and equal neighbours are combined on the way out.
 */
#ifndef BITMAP_PG_AGG_GROUPS_H
#define BITMAP_PG_AGG_GROUPS_H

#include "executor/tuptable.h"
#include "utils/tuplesort.h"

#include "pg/index/exec/state.h"

typedef struct Groups
{
	const Shape *shape;
	MemoryContext context;
	MemoryContext memory; /* of the groups at hand, and of their accumulators */
	size_t memory_limit;

	/* A key is its set's number, and then the set's keys as a record has values of bytes. */
	Interner keys;
	Accumulator *accumulators;
	size_t accumulator_room;

	/* For count(DISTINCT) of other than integers: a group's number, an aggregate's and a value. */
	Interner distinct;

	/* Partial groups. */
	Tuplesortstate *sort;
	TupleTableSlot *input;
	TupleTableSlot *next;
	TupleTableSlot *first; /* of the group that is being combined */
	TupleTableSlot *last;
	SortSupport orders;

	uint32 returned;
} Groups;

/* Everything is allocated below the current context; the sort needs groups_end() too. */
extern Groups *groups_start(const Shape *shape);
extern void groups_end(Groups *groups);

/* The number of a group, which is made if it is new.  It is good until groups_spill(). */
extern uint32 groups_find(Groups *groups, Span key);

static inline Accumulator *
group_accumulator(const Groups *groups, uint32 group, int aggregate)
{
	return &groups->accumulators[(size_t) group * groups->shape->aggregate_count + aggregate];
}

extern void groups_add_distinct(Groups *groups, uint32 group, int aggregate, Span value);

extern bool groups_are_full(const Groups *groups);
extern void groups_spill(Groups *groups);

/* Nothing can be added after this. */
extern void groups_finish(Groups *groups);

/*
 * Fills in the keys, with NULL for those outside the group's set, and the accumulators; returns the
 * set's number, or -1 at the end.  They last until the current context is reset.
 */
extern int groups_next(Groups *groups, Datum *keys, bool *nulls, Accumulator **accumulators);

#endif
