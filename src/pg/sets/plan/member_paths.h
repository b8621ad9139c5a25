/*
 * member_paths.h
 *		Adds the paths that find a table's rows from the members of a set.
 */
#ifndef BITMAP_PG_MEMBER_PATHS_H
#define BITMAP_PG_MEMBER_PATHS_H

#include "nodes/pathnodes.h"

/* For sets from other tables.  Call it first, while the pathlist has only PostgreSQL's paths. */
extern void add_joined_member_paths(PlannerInfo *root, RelOptInfo *rel);

/* For the table's own conditions.  Call it last, since it replaces paths. */
extern void add_member_paths(PlannerInfo *root, RelOptInfo *rel);

/*
 * Returns parameterized paths for a join's clause that give a LIMIT its rows in the query's order.
 * They are not added to the pathlist, since add_path() ignores the order of a parameterized path.
 */
extern List *create_ordered_member_paths(PlannerInfo *root, RelOptInfo *rel, RestrictInfo *clause);

#endif
