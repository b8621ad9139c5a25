/*
 * condition.c
 *		Recognizes the comparisons that a dictionary answers; anything else must be a term.
 */
#include "postgres.h"

#include "catalog/objectaccess.h"
#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"

#include "pg/common/recognize.h"
#include "pg/index/exec/column.h"
#include "pg/index/exec/condition.h"

typedef struct Maker
{
	const Columns *columns;
	PlanState *node;
} Maker;

/* An operator between a whole column and something that has none. */
typedef struct Comparison
{
	int column;
	const ColumnType *type;
	bool column_is_left;
	Node *other;
	Oid other_type;
} Comparison;

static Condition *make_condition(const Maker *maker, Node *expression);

static Condition *
combine(ConditionKind kind, List *children)
{
	Condition *condition = palloc0(sizeof(Condition));
	ListCell *cell;

	condition->kind = kind;
	condition->children = children;
	foreach (cell, children)
	{
		if (!lfirst(cell))
			return NULL;
		condition->sees_values |= ((Condition *) lfirst(cell))->sees_values;
	}
	return condition;
}

static Condition *
negated_if(bool negate, Condition *condition)
{
	return negate ? combine(CONDITION_NOT, list_make1(condition)) : condition;
}

static Condition *
make_search(const Maker *maker, SearchSpec spec, Node *argument)
{
	Condition *condition = combine(CONDITION_SEARCH, NIL);

	condition->spec = spec;
	condition->columns = maker->columns;
	condition->term = term_make(argument, maker->columns, maker->node);
	return condition->term ? condition : NULL;
}

static bool
find_comparison(const Maker *maker, Oid operator_oid, List *arguments, Comparison *comparison)
{
	Oid types[2];

	if (list_length(arguments) != 2)
		return false;

	bool is_left = referenced_column(linitial(arguments)) != NO_COLUMN;
	int column = referenced_column(list_nth(arguments, !is_left));

	if (column == NO_COLUMN || column >= ELEMENT_OF ||
		columns_in(list_nth(arguments, is_left)) != NO_COLUMN)
		return false;
	op_input_types(operator_oid, &types[0], &types[1]);
	*comparison = (Comparison){column, &maker->columns->types[column], is_left,
							   list_nth(arguments, is_left), types[is_left]};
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
btree_strategy(const Comparison *comparison, Oid operator_oid, Oid collation)
{
	const ColumnType *type = comparison->type;
	int strategy =
		OidIsValid(operator_oid) ? get_op_opfamily_strategy(operator_oid, type->family) : 0;
	Oid types[2];

	if (strategy == 0 || !collation_serves(type, collation, strategy == BTEqualStrategyNumber))
		return 0;
	op_input_types(operator_oid, &types[0], &types[1]);
	if (types[!comparison->column_is_left] != type->class_type ||
		!search_can_compare(type, comparison->other_type))
		return 0;
	return comparison->column_is_left ? strategy : BTMaxStrategyNumber + 1 - strategy;
}

/* 0 unless it is @>, && or <@ of arrays or of bitmaps. */
static int
set_strategy(const Comparison *comparison, OpExpr *call)
{
	ColumnKind kind = comparison->type->kind;
	bool contains = comparison->column_is_left;

	if (call->opno == OID_ARRAY_CONTAINS_OP || call->opno == OID_ARRAY_CONTAINED_OP ||
		call->opno == OID_ARRAY_OVERLAP_OP)
	{
		if (kind != COLUMN_ARRAY || !collation_serves(comparison->type, call->inputcollid, true))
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
	contains = comparison->column_is_left == (ours->set_argno == 0);
	if (kind == COLUMN_PLAIN)
		return ours->operand == OPERAND_IS_ID && comparison->type->integers ? SEARCH_CONTAINED : 0;
	if (ours->meaning == MEANS_OVERLAPS)
		return SEARCH_OVERLAPS;
	return contains ? SEARCH_CONTAINS : SEARCH_CONTAINED;
}

static Condition *
make_operator_search(const Maker *maker, OpExpr *call)
{
	Comparison comparison;
	bool negate = false;

	if (!find_comparison(maker, call->opno, call->args, &comparison))
		return NULL;

	bool is_plain = comparison.type->kind == COLUMN_PLAIN;
	int strategy = is_plain ? btree_strategy(&comparison, call->opno, call->inputcollid) : 0;

	if (strategy == 0 && is_plain)
	{
		strategy = btree_strategy(&comparison, get_negator(call->opno), call->inputcollid);
		negate = strategy != 0;
	}
	if (strategy == 0)
		strategy = set_strategy(&comparison, call);
	if (strategy == 0)
		return NULL;

	SearchSpec spec = {comparison.column, strategy, comparison.other_type, false};

	return negated_if(negate, make_search(maker, spec, comparison.other));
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
static Condition *
make_list_search(const Maker *maker, ScalarArrayOpExpr *call)
{
	Node *bare = without_relabeled_elements(lsecond(call->args));
	List *arguments =
		referenced_column(bare) == NO_COLUMN ? call->args : list_make2(linitial(call->args), bare);
	Comparison comparison;

	if (!find_comparison(maker, call->opno, arguments, &comparison))
		return NULL;

	bool is_list = comparison.type->kind == COLUMN_ARRAY;
	int strategy = btree_strategy(&comparison, call->useOr ? call->opno : get_negator(call->opno),
								  call->inputcollid);

	if (strategy == 0 || comparison.type->kind == COLUMN_BITMAP ||
		is_list == comparison.column_is_left || (is_list && strategy != SEARCH_EQUAL))
		return NULL;

	SearchSpec spec = {comparison.column, strategy, comparison.other_type, !is_list};

	return negated_if(!call->useOr, make_search(maker, spec, comparison.other));
}

static Condition *
make_null_search(const Maker *maker, NullTest *test)
{
	SearchSpec spec = {referenced_column((Node *) test->arg), SEARCH_IS_NULL, InvalidOid, false};

	if (test->argisrow || spec.column == NO_COLUMN || spec.column >= ELEMENT_OF)
		return NULL;
	return negated_if(test->nulltesttype == IS_NOT_NULL,
					  make_search(maker, spec, makeBoolConst(true, false)));
}

static Condition *
make_truth_test(const Maker *maker, BooleanTest *test)
{
	BoolTestType type = test->booltesttype;

	if (type == IS_UNKNOWN || type == IS_NOT_UNKNOWN)
		return NULL;

	Condition *tested = negated_if(type == IS_FALSE || type == IS_NOT_FALSE,
								   make_condition(maker, (Node *) test->arg));

	return negated_if(type == IS_NOT_TRUE || type == IS_NOT_FALSE,
					  combine(CONDITION_IS_TRUE, list_make1(tested)));
}

static Condition *
make_tree(const Maker *maker, BoolExpr *tree)
{
	static const ConditionKind kinds[] = {
		[AND_EXPR] = CONDITION_AND, [OR_EXPR] = CONDITION_OR, [NOT_EXPR] = CONDITION_NOT};
	List *children = NIL;
	ListCell *cell;

	foreach (cell, tree->args)
		children = lappend(children, make_condition(maker, lfirst(cell)));
	return combine(kinds[tree->boolop], children);
}

/* A search does not call its operator, but takes the same right as a call. */
static bool
require_execute(Oid function, void *context)
{
	if (!may_execute(function))
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_FUNCTION, get_func_name(function));
	InvokeFunctionExecuteHook(function);
	return false;
}

static Condition *
make_condition(const Maker *maker, Node *expression)
{
	int column = referenced_column(expression);
	Condition *condition = NULL;

	check_stack_depth();
	if (IsA(expression, BoolExpr))
		return make_tree(maker, (BoolExpr *) expression);
	if (column != NO_COLUMN && column < ELEMENT_OF)
		condition = make_search(maker, (SearchSpec){column, SEARCH_EQUAL, BOOLOID, false},
								makeBoolConst(true, false));
	else if (IsA(expression, OpExpr))
		condition = make_operator_search(maker, (OpExpr *) expression);
	else if (IsA(expression, ScalarArrayOpExpr))
		condition = make_list_search(maker, (ScalarArrayOpExpr *) expression);
	else if (IsA(expression, NullTest))
		condition = make_null_search(maker, (NullTest *) expression);
	else if (IsA(expression, BooleanTest))
		condition = make_truth_test(maker, (BooleanTest *) expression);
	if (condition && maker->node)
		check_functions_in_node(expression, require_execute, NULL);
	if (condition)
		return condition;

	condition = combine(CONDITION_TERM, NIL);
	condition->term = term_make(expression, maker->columns, maker->node);
	if (!condition->term || condition->term->of_elements)
		return NULL;
	condition->sees_values = condition->term->column != NO_COLUMN;
	return condition;
}

Condition *
condition_make(Node *expression, const Columns *columns, PlanState *node)
{
	return make_condition(&(Maker){columns, node}, expression);
}
