/*
 * count_distinct.h
 *		Runs count(DISTINCT x) of an integer as the size of a set.
 */
#ifndef BITMAP_PG_COUNT_DISTINCT_H
#define BITMAP_PG_COUNT_DISTINCT_H

#include "nodes/pathnodes.h"

/* Changes the query, and those within it, in place. */
extern void rewrite_distinct_counts(Query *query);

/* For the relation of a query's groups, once it has its paths. */
extern void sort_tiny_groups(PlannerInfo *root, RelOptInfo *groups,
							 const GroupPathExtraData *extra);

#endif
