/*
 * member_paths.h
 *		Offers the planner the ways to a table's rows that begin with a set.
 */
#ifndef BITMAP_PG_MEMBER_PATHS_H
#define BITMAP_PG_MEMBER_PATHS_H

#include "nodes/pathnodes.h"

/* For sets from other tables.  It must see the server's own paths, so it comes first. */
extern void add_joined_member_paths(PlannerInfo *root, RelOptInfo *rel);

/* For the table's own conditions.  It replaces paths, so it comes last. */
extern void add_member_paths(PlannerInfo *root, RelOptInfo *rel);

/*
 * The paths that give a LIMIT its rows in the query's order, and take the set of a join's clause
 * from the other side.  They are not added, since the server ignores the order of such a path.
 */
extern List *create_ordered_member_paths(PlannerInfo *root, RelOptInfo *rel, RestrictInfo *clause);

#endif
