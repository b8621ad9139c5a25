/*
 * row_comparison.c
 *		Takes the operators from the B-tree families that the comparison names.
 *
 * The two forms agree on NULL too.  If a or x is NULL, so are both "a > x" and "a = x", and the
 * whole is NULL whatever the later columns give.
 */
#include "postgres.h"

#include "access/stratnum.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "utils/lsyscache.h"

#include "pg/index/plan/harmless.h"
#include "pg/index/plan/row_comparison.h"

/* NULL if the family lacks the operator. */
static Expr *
compare_column(const RowCompareExpr *rows, int column, int strategy)
{
	Oid types[2];

	op_input_types(list_nth_oid(rows->opnos, column), &types[0], &types[1]);

	Oid member = get_opfamily_member(list_nth_oid(rows->opfamilies, column), types[0], types[1],
									 (int16) strategy);

	if (!OidIsValid(member))
		return NULL;

	Expr *call = make_opclause(member, BOOLOID, false, list_nth(rows->largs, column),
							   list_nth(rows->rargs, column), InvalidOid,
							   list_nth_oid(rows->inputcollids, column));

	set_opfuncid((OpExpr *) call);
	return call;
}

Expr *
expand_row_comparison(Expr *condition)
{
	/* A subquery must not be given to the executor twice. */
	if (!IsA(condition, RowCompareExpr) || contain_subplans((Node *) condition))
		return condition;

	const RowCompareExpr *rows = (RowCompareExpr *) condition;

	/* The server stops at a NULL, and AND goes on to the later columns. */
	if (!cannot_fail((Node *) list_copy_tail(rows->largs, 1)) ||
		!cannot_fail((Node *) list_copy_tail(rows->rargs, 1)))
		return condition;

	int last = list_length(rows->opnos) - 1;
	int strategy = get_op_opfamily_strategy(llast_oid(rows->opnos), llast_oid(rows->opfamilies));
	int strict = strategy < BTEqualStrategyNumber ? BTLessStrategyNumber : BTGreaterStrategyNumber;
	Expr *rest = compare_column(rows, last, strategy);

	for (int column = last - 1; column >= 0; column--)
	{
		Expr *decides = compare_column(rows, column, strict);
		Expr *ties = compare_column(rows, column, BTEqualStrategyNumber);

		if (!decides || !ties)
			return condition;
		rest = make_orclause(list_make2(decides, make_andclause(list_make2(ties, rest))));
	}
	return rest;
}
