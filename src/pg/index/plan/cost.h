/*
 * cost.h
 *		What a BitmapAggregate node costs, and how many groups it makes.
 */
#ifndef BITMAP_PG_AGG_COST_H
#define BITMAP_PG_AGG_COST_H

#include "pg/index/plan/match.h"

typedef struct Estimate
{
	Cost cost;
	double groups;  /* of the part that has most */
	double entries; /* groups and distinct values, if they are all held at once */
	double visits;  /* how often a slot is added to a group */
} Estimate;

extern Estimate estimate_match(const Request *request, const Match *match);

/* Adds a further partition. */
extern void estimate_add(Estimate *total, Estimate part);

/* With the sort, if the groups need one. */
extern Cost estimate_total_cost(const Shape *shape, Estimate total);

#endif
