/*
 * membership.c
 *		Finds the tests "key <@ set" by which a table's rows could be looked up.
 *
 * "key <@ ANY (sets)" counts as such a test, against the union of the sets.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"

#include "pg/common/recognize.h"
#include "pg/runtime/memory.h"
#include "pg/sets/exec/any_set.h"
#include "pg/sets/plan/membership.h"

bool
is_fixed_for_scan(PlannerInfo *root, const RelOptInfo *rel, Node *expression)
{
	return !bms_is_member((int) rel->relid, pull_varnos(root, expression)) &&
		   !contain_volatile_functions(expression);
}

bool
match_membership(PlannerInfo *root, const RelOptInfo *rel, Node *test, Membership *match)
{
	List *args;
	Node *call = against_one_set(test);
	const SetOperator *known = recognize_call(call, &args);

	if (!known || !is_membership_operator(known))
		return false;

	Node *set = list_nth(args, known->set_argno);

	*match =
		(Membership){test, call, call == test ? set : lsecond(((ScalarArrayOpExpr *) test)->args),
					 without_casts(list_nth(args, 1 - known->set_argno)), set};
	return bms_is_member((int) rel->relid, pull_varnos(root, match->key)) &&
		   is_fixed_for_scan(root, rel, match->set);
}

List *
find_memberships(PlannerInfo *root, const RelOptInfo *rel, Node *condition)
{
	List *found = NIL;
	Membership match;
	ListCell *cell;

	if (match_membership(root, rel, condition, &match))
		return list_make1(COPY_OF(&match));
	if (is_andclause(condition) || is_orclause(condition))
		foreach (cell, ((BoolExpr *) condition)->args)
			found = list_concat(found, find_memberships(root, rel, lfirst(cell)));
	return found;
}
