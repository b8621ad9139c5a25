/*
 * comparison.c
 *		Matches operators with a column's B-tree family, and with those of arrays and sets.
 */
#include "postgres.h"

#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/lsyscache.h"

#include "pg/common/recognize.h"
#include "pg/index/exec/comparison.h"

/* Of an operator between a whole column and something that has no input. */
typedef struct Sides
{
	int column;
	const ColumnType *type;
	bool column_is_left;
	Node *other;
	Oid other_type;
} Sides;

static bool
find_sides(const Scope *scope, Oid operator_oid, List *arguments, Sides *sides)
{
	Oid types[2];

	if (list_length(arguments) != 2)
		return false;

	bool is_left = column_of(scope, linitial(arguments)) != NO_COLUMN;
	int column = column_of(scope, list_nth(arguments, !is_left));

	if (column == NO_COLUMN || inputs_in(list_nth(arguments, is_left)))
		return false;
	op_input_types(operator_oid, &types[0], &types[1]);
	*sides = (Sides){column, &scope->types.types[column], is_left, list_nth(arguments, is_left),
					 types[is_left]};
	return true;
}

/* Whatever two deterministic collations order differently, they find the same values equal. */
static bool
collation_serves(const ColumnType *type, Oid collation, bool only_equality)
{
	return !OidIsValid(type->collation) || collation == type->collation ||
		   (only_equality && OidIsValid(collation) && get_collation_isdeterministic(collation) &&
			get_collation_isdeterministic(type->collation));
}

/* The operator as a search with the column on its left, or 0. */
static int
btree_strategy(const Sides *sides, Oid operator_oid, Oid collation)
{
	const ColumnType *type = sides->type;
	int strategy =
		OidIsValid(operator_oid) ? get_op_opfamily_strategy(operator_oid, type->family) : 0;
	Oid types[2];

	if (strategy == 0 || !collation_serves(type, collation, strategy == BTEqualStrategyNumber))
		return 0;
	op_input_types(operator_oid, &types[0], &types[1]);
	if (types[!sides->column_is_left] != type->class_type ||
		!search_can_compare(type, sides->other_type))
		return 0;
	return sides->column_is_left ? strategy : BTMaxStrategyNumber + 1 - strategy;
}

/* 0 unless it is @>, && or <@ of arrays or of bitmaps. */
static int
set_strategy(const Sides *sides, OpExpr *call)
{
	ColumnKind kind = sides->type->kind;
	bool contains = sides->column_is_left;

	if (call->opno == OID_ARRAY_CONTAINS_OP || call->opno == OID_ARRAY_CONTAINED_OP ||
		call->opno == OID_ARRAY_OVERLAP_OP)
	{
		if (kind != COLUMN_ARRAY || !collation_serves(sides->type, call->inputcollid, true))
			return 0;
		if (call->opno == OID_ARRAY_OVERLAP_OP)
			return SEARCH_OVERLAPS;
		return contains == (call->opno == OID_ARRAY_CONTAINS_OP) ? SEARCH_CONTAINS
																 : SEARCH_CONTAINED;
	}

	const SetOperator *ours = recognize_function(get_opcode(call->opno));

	if (!ours || kind == COLUMN_ARRAY ||
		(ours->meaning != MEANS_CONTAINS && ours->meaning != MEANS_OVERLAPS))
		return 0;
	contains = sides->column_is_left == (ours->set_argno == 0);
	if (kind == COLUMN_PLAIN)
		return ours->operand == OPERAND_IS_ID && sides->type->integers ? SEARCH_CONTAINED : 0;
	if (ours->meaning == MEANS_OVERLAPS)
		return SEARCH_OVERLAPS;
	return contains ? SEARCH_CONTAINS : SEARCH_CONTAINED;
}

static bool
recognize_operator(const Scope *scope, OpExpr *call, Comparison *comparison)
{
	Sides sides;
	bool negate = false;

	if (!find_sides(scope, call->opno, call->args, &sides))
		return false;

	bool is_plain = sides.type->kind == COLUMN_PLAIN;
	int strategy = is_plain ? btree_strategy(&sides, call->opno, call->inputcollid) : 0;

	/* An operator's negator is true just where the operator is false, as the planner assumes too.
	 */
	if (strategy == 0 && is_plain)
	{
		strategy = btree_strategy(&sides, get_negator(call->opno), call->inputcollid);
		negate = strategy != 0;
	}
	if (strategy == 0)
		strategy = set_strategy(&sides, call);
	if (strategy == 0)
		return false;

	SearchSpec spec = {sides.column, strategy, sides.other_type, false};

	*comparison = (Comparison){spec, sides.other, negate};
	return true;
}

/* An array of varchar, or of a domain, is compared as one of another type with the same bytes. */
static Node *
without_relabeled_elements(Node *array)
{
	Node *element =
		IsA(array, ArrayCoerceExpr) ? (Node *) ((ArrayCoerceExpr *) array)->elemexpr : NULL;

	while (element && IsA(element, RelabelType))
		element = (Node *) ((RelabelType *) element)->arg;
	return element && IsA(element, CaseTestExpr) ? (Node *) ((ArrayCoerceExpr *) array)->arg
												 : array;
}

/* "x op ALL (list)" is "NOT (x negated-op ANY (list))". */
static bool
recognize_list(const Scope *scope, ScalarArrayOpExpr *call, Comparison *comparison)
{
	Node *bare = without_relabeled_elements(lsecond(call->args));
	List *arguments =
		column_of(scope, bare) == NO_COLUMN ? call->args : list_make2(linitial(call->args), bare);
	Sides sides;

	if (!find_sides(scope, call->opno, arguments, &sides))
		return false;

	bool is_list = sides.type->kind == COLUMN_ARRAY;
	int strategy = btree_strategy(&sides, call->useOr ? call->opno : get_negator(call->opno),
								  call->inputcollid);

	if (strategy == 0 || sides.type->kind == COLUMN_BITMAP || is_list == sides.column_is_left ||
		(is_list && strategy != SEARCH_EQUAL))
		return false;

	SearchSpec spec = {sides.column, strategy, sides.other_type, !is_list};

	*comparison = (Comparison){spec, sides.other, !call->useOr};
	return true;
}

static bool
recognize_null_test(const Scope *scope, NullTest *test, Comparison *comparison)
{
	SearchSpec spec = {column_of(scope, (Node *) test->arg), SEARCH_IS_NULL, InvalidOid, false};

	*comparison = (Comparison){spec, makeBoolConst(true, false), test->nulltesttype == IS_NOT_NULL};
	return !test->argisrow && spec.column != NO_COLUMN;
}

bool
recognize_comparison(const Scope *scope, Node *expression, Comparison *comparison)
{
	SearchSpec is_true = {column_of(scope, expression), SEARCH_EQUAL, BOOLOID, false};

	if (is_true.column != NO_COLUMN && scope->types.types[is_true.column].kind == COLUMN_PLAIN &&
		scope->types.types[is_true.column].value.oid == BOOLOID)
	{
		*comparison = (Comparison){is_true, makeBoolConst(true, false), false};
		return true;
	}
	if (IsA(expression, OpExpr))
		return recognize_operator(scope, (OpExpr *) expression, comparison);
	if (IsA(expression, ScalarArrayOpExpr))
		return recognize_list(scope, (ScalarArrayOpExpr *) expression, comparison);
	return IsA(expression, NullTest) &&
		   recognize_null_test(scope, (NullTest *) expression, comparison);
}

bool
is_all_searches(const Scope *scope, Node *condition)
{
	Comparison comparison;
	ListCell *cell;

	check_stack_depth();
	if (!IsA(condition, BoolExpr))
		return !inputs_in(condition) || recognize_comparison(scope, condition, &comparison);
	foreach (cell, ((BoolExpr *) condition)->args)
		if (!is_all_searches(scope, lfirst(cell)))
			return false;
	return true;
}
