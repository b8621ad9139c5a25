/*
 * aggregate_path.h
 *		Offers the planner a BitmapAggregate path for GROUP BY, aggregates and DISTINCT.
 */
#ifndef BITMAP_PG_AGGREGATE_PATH_H
#define BITMAP_PG_AGGREGATE_PATH_H

#include "pg/index/plan/refusal.h"

/* False, with the reason, unless the path is now the cheapest of "output". */
extern bool add_aggregate_path(PlannerInfo *root, bool is_distinct, RelOptInfo *input,
							   RelOptInfo *output, Refusal *refusal);

#endif
