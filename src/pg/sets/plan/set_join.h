/*
 * set_join.h
 *		Adds the joins that start from a table of sets and look up their members.
 */
#ifndef BITMAP_PG_SET_JOIN_H
#define BITMAP_PG_SET_JOIN_H

#include "nodes/pathnodes.h"

/* The arguments are those of set_join_pathlist_hook; "rows" is the outer side. */
extern void add_set_join_paths(PlannerInfo *root, RelOptInfo *join, RelOptInfo *rows,
							   RelOptInfo *sets, JoinType type, JoinPathExtraData *extra);

#endif
