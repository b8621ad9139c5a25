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

/* What is done in each segment. */
typedef struct Searching
{
	double columns;
	double searches;
	double values; /* that are looked for in dictionaries */
	double bits;   /* that are read of each row */
} Searching;

/* So much of a processor's time, in the planner's units. */
extern Cost nanoseconds(double time);

/* Of taking a view and sorting its log; of the searches; and of both, with each segment opened. */
extern Cost cost_of_opening(IndexSize size, Searching searching);
extern Cost cost_of_searches(double segments, double rows, Searching searching);
extern Cost cost_of_reading(IndexSize size, double rows, Searching searching);

extern double array_length_estimate(PlannerInfo *root, Node *array);

#endif
