/*
 * coalesce.c
 *		COALESCE(a, b) < c is (a IS NOT NULL AND a < c) OR (a IS NULL AND b < c).
 *
 * Of the two sides of the OR, one is false and the other is the comparison, so even a NULL result
 * stays the same.  The comparison is copied, and so must be one that cannot fail.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"

#include "pg/index/exec/comparison.h"
#include "pg/index/plan/coalesce.h"
#include "pg/index/plan/harmless.h"

static Node *
null_test(Node *value, NullTestType type)
{
	NullTest *test = makeNode(NullTest);

	test->arg = (Expr *) value;
	test->nulltesttype = type;
	test->location = -1;
	return (Node *) test;
}

static Node *
logic(BoolExprType type, Node *a, Node *b)
{
	return (Node *) makeBoolExpr(type, list_make2(a, b), -1);
}

static Node *
compare_first_of(OpExpr *comparison, List *choices)
{
	OpExpr *own = copyObject(comparison);
	Node *first = linitial(own->args) = linitial(choices);

	check_stack_depth();
	if (list_length(choices) == 1)
		return (Node *) own;
	return logic(OR_EXPR, logic(AND_EXPR, null_test(first, IS_NOT_NULL), (Node *) own),
				 logic(AND_EXPR, null_test(first, IS_NULL),
					   compare_first_of(comparison, list_copy_tail(choices, 1))));
}

Node *
with_coalesce_searched(const Scope *scope, Node *condition)
{
	OpExpr *comparison = (OpExpr *) condition;
	List *parts = NIL;
	ListCell *cell;

	check_stack_depth();
	if (IsA(condition, BoolExpr))
	{
		foreach (cell, ((BoolExpr *) condition)->args)
			parts = lappend(parts, with_coalesce_searched(scope, lfirst(cell)));
		return (Node *) makeBoolExpr(((BoolExpr *) condition)->boolop, parts, -1);
	}
	if (!IsA(condition, OpExpr) || !IsA(linitial(comparison->args), CoalesceExpr) ||
		!cannot_fail(condition))
		return condition;

	Node *searches =
		compare_first_of(comparison, linitial_node(CoalesceExpr, comparison->args)->args);

	return is_all_searches(scope, searches) ? searches : condition;
}
