/*
 * scan_cost.h
 *		What searching an index costs.
 */
#ifndef BITMAP_PG_SCAN_COST_H
#define BITMAP_PG_SCAN_COST_H

#include "nodes/pathnodes.h"

/* The access method's amcostestimate. */
extern void bitmap_am_cost(PlannerInfo *root, IndexPath *path, double loop_count, Cost *startup,
						   Cost *total, Selectivity *selectivity, double *correlation,
						   double *pages);

static inline bool
plans_bitmap_index(const IndexOptInfo *info)
{
	return (void (*)(void)) info->amcostestimate == (void (*)(void)) bitmap_am_cost;
}

/* What the planner asks an index about its state. */
typedef struct IndexSize
{
	double segments;
	double pending_rows;
} IndexSize;

extern IndexSize index_size(Oid index);

/* Of opening the index, and of testing so many conditions on all its rows. */
extern Cost cost_of_searching(const IndexOptInfo *info, IndexSize size, double conditions);

#endif
