/*
 * sublink_union.h
 *		Lets the sets behind an ANY or EXISTS sublink be looked up, by way of their union.
 */
#ifndef BITMAP_PG_SUBLINK_UNION_H
#define BITMAP_PG_SUBLINK_UNION_H

#include "nodes/pathnodes.h"

/*
 * Returns a condition that is true for every row of the table for which the given one is, with
 * tests "key <@ union" in place of the SubPlans that allow it.  The given one is not changed.
 */
extern Node *widen_sublinks(PlannerInfo *root, const RelOptInfo *rel, Node *condition);

/*
 * For one of the table's join clauses: a test "key <@ union" that a row must pass to get through a
 * semi join with further conditions, or NULL.
 */
extern Node *widen_semi_join(PlannerInfo *root, RelOptInfo *rel, RestrictInfo *clause);

/* Returns a qual that passes the same rows, but tests the unions that widen_sublinks() planned. */
extern List *qual_with_unions(PlannerInfo *root, const RelOptInfo *rel, List *qual);

#endif
