/*
 * harmless.c
 *		Trusts leakproof functions, whose errors cannot depend on their arguments, and a few others.
 */
#include "postgres.h"

#include "common/string.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "pg/common/recognize.h"
#include "pg/index/plan/harmless.h"

/* LIKE refuses only a pattern that ends in its escape, and a collation that it cannot use. */
static bool
is_harmless_pattern(Node *pattern, Oid collation)
{
	const Const *constant = (Const *) pattern;

	return IsA(pattern, Const) && !constant->constisnull && OidIsValid(collation) &&
		   get_collation_isdeterministic(collation) &&
		   !pg_str_endswith(TextDatumGetCString(constant->constvalue), "\\");
}

static bool
may_fail(Oid function, void *context)
{
	Node *call = context;
	List *arguments = NIL;

	switch (function)
	{
		case F_TEXTLIKE:
		case F_TEXTNLIKE:
		case F_TEXTICLIKE:
		case F_TEXTICNLIKE:
			return !OidIsValid(called_function(call, &arguments)) ||
				   !is_harmless_pattern(lsecond(arguments), exprInputCollation(call));
		case F_LOWER_TEXT:
		case F_UPPER_TEXT:
			return !OidIsValid(exprInputCollation(call));
		case F_NUMERIC_EQ:
		case F_NUMERIC_NE:
		case F_NUMERIC_LT:
		case F_NUMERIC_LE:
		case F_NUMERIC_GE:
		case F_NUMERIC_GT:
		case F_ENUM_EQ:
		case F_ENUM_NE:
		case F_JSONB_EQ:
		case F_JSONB_NE:
		case F_JSONB_CONTAINS:
		case F_JSONB_CONTAINED:
		case F_JSONB_EXISTS:
		case F_JSONB_EXISTS_ANY:
		case F_JSONB_EXISTS_ALL:
		case F_JSONB_OBJECT_FIELD:
		case F_JSONB_OBJECT_FIELD_TEXT:
		case F_TS_MATCH_VQ:
		case F_TS_MATCH_QV:
			return false;
		default:
			return !get_func_leakproof(function);
	}
}

static bool
find_danger(Node *node, void *context)
{
	if (!node)
		return false;
	switch (nodeTag(node))
	{
		case T_Var:
		case T_Const:
			return false;
		case T_Param:
			/* The other kinds may stand for a subquery that has not run yet. */
			return ((Param *) node)->paramkind != PARAM_EXTERN;
		case T_List:
		case T_BoolExpr:
		case T_BooleanTest:
		case T_NullTest:
		case T_RelabelType:
		case T_CoalesceExpr:
		case T_FuncExpr:
		case T_OpExpr:
		case T_ScalarArrayOpExpr:
			return check_functions_in_node(node, may_fail, node) ||
				   expression_tree_walker(node, find_danger, context);
		default:
			return true;
	}
}

bool
cannot_fail(Node *expression)
{
	return !find_danger(expression, NULL);
}

/* A column of an outer query has its value before this one starts. */
static bool
is_outer_column(const PlannerInfo *root, const Node *node)
{
	ListCell *cell;

	if (!IsA(node, Param) || ((Param *) node)->paramkind != PARAM_EXEC)
		return false;
	while ((root = root->parent_root) != NULL)
		foreach (cell, root->plan_params)
			if (lfirst_node(PlannerParamItem, cell)->paramId == ((Param *) node)->paramid)
				return true;
	return false;
}

/* The server has already evaluated what a column is compared with, to estimate the condition. */
static bool
find_dangerous_argument(Node *node, void *root)
{
	if (!node || is_outer_column(root, node))
		return false;
	if (IsA(node, List) || contain_var_clause(node))
		return expression_tree_walker(node, find_dangerous_argument, root);
	return !cannot_fail(node) && !cannot_fail(estimate_expression_value(root, node));
}

bool
arguments_cannot_fail(PlannerInfo *root, Node *condition)
{
	ListCell *cell;

	if (!IsA(condition, BoolExpr))
		return contain_var_clause(condition) ? !find_dangerous_argument(condition, root)
											 : cannot_fail(condition);
	foreach (cell, ((BoolExpr *) condition)->args)
		if (!arguments_cannot_fail(root, lfirst(cell)))
			return false;
	return true;
}
