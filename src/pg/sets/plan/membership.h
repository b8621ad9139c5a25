/*
 * membership.h
 *		Finds the tests "key <@ set" by which a table's rows could be looked up.
 */
#ifndef BITMAP_PG_MEMBERSHIP_H
#define BITMAP_PG_MEMBERSHIP_H

#include "nodes/pathnodes.h"

typedef struct Membership
{
	Node *test;  /* as it is written */
	Node *call;  /* the same as a test against one set */
	Node *given; /* the set or the array of sets, as it is written */
	Node *key;   /* an integer column of the table, or an expression of its columns */
	Node *set;   /* the same for every row of the table */
} Membership;

/* Can an expression be evaluated once for a whole scan of the table? */
extern bool is_fixed_for_scan(PlannerInfo *root, const RelOptInfo *rel, Node *expression);

extern bool match_membership(PlannerInfo *root, const RelOptInfo *rel, Node *test,
							 Membership *match);

/* The Memberships that a condition is, or that it joins by AND and OR. */
extern List *find_memberships(PlannerInfo *root, const RelOptInfo *rel, Node *condition);

#endif
