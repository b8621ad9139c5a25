/*
 * group_cost.h
 *		What a BitmapAggregate node costs beside its rows, and how many groups it makes.
 */
#ifndef BITMAP_PG_GROUP_COST_H
#define BITMAP_PG_GROUP_COST_H

#include "pg/index/plan/cost.h"
#include "pg/index/plan/shape.h"

typedef struct GroupEstimate
{
	Cost cost;
	Cost sorting;  /* of the values of percentiles, beside that, less the sorts that it spares */
	Cost exchange; /* what each process of a parallel plan would have beyond its share of those */
	Cost exchange_in_ranges; /* the same, if they divide the rows as the shape's "ranges" says */
	double groups;
} GroupEstimate;

/*
 * "inputs" are the shape's, in the match's terms.  It also decides which distinct counts gather
 * sets of ids and by which column a team could divide the rows, and notes that in the shape.
 */
extern GroupEstimate estimate_groups(Shape *shape, List *inputs, const Match *match,
									 const Reading *reading);

#endif
