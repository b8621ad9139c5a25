/*
 * shape.h
 *		What a BitmapAggregate node computes, and what it needs from the node below for that.
 */
#ifndef BITMAP_PG_SHAPE_H
#define BITMAP_PG_SHAPE_H

#include "pg/index/exec/aggregates/aggregate.h"
#include "pg/index/plan/refusal.h"

typedef struct Shape
{
	GroupingPlan plan;
	List *outputs;         /* target entries of the node's scan tuple */
	Aggregate *aggregates; /* one for each in the plan */

	/* The child's target list, and the positions in it that a Request must be told of. */
	List *inputs;
	Bitmapset *counted;
	Bitmapset *unnested;
} Shape;

/* "clauses" are those of GROUP BY or DISTINCT.  NULL if the node cannot compute the target. */
extern Shape *make_shape(PlannerInfo *root, List *clauses, PathTarget *target, List *having,
						 Refusal *refusal);

#endif
