/*
 * comparison.c
 *		Matches operators with a column's B-tree family, and with those of lists and documents.
 */
#include "postgres.h"

#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "pg/common/recognize.h"
#include "pg/index/exec/comparison.h"
#include "pg/index/exec/word_search.h"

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

	if (column == NO_COLUMN || kind_is_document(scope->types.types[column].kind) ||
		inputs_in(list_nth(arguments, is_left)))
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

	SearchSpec spec = {
		.column = sides.column, .kind = strategy, .argument_type = sides.other_type, .any = false};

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

	SearchSpec spec = {.column = sides.column,
					   .kind = strategy,
					   .argument_type = sides.other_type,
					   .any = !is_list};

	*comparison = (Comparison){spec, sides.other, !call->useOr};
	return true;
}

/* The search that a function is, with a document on one side of it; or 0. */
static SearchKind
document_strategy(Oid function, bool is_left, Oid collation)
{
	static const struct
	{
		Oid function;
		bool is_left;
		SearchKind kind;
	} searches[] = {{F_TS_MATCH_VQ, true, SEARCH_MATCHES},
					{F_TS_MATCH_QV, false, SEARCH_MATCHES},
					{F_JSONB_CONTAINS, true, SEARCH_CONTAINS},
					{F_JSONB_CONTAINED, false, SEARCH_CONTAINS},
					{F_JSONB_EXISTS, true, SEARCH_HAS_NAME},
					{F_JSONB_EXISTS_ANY, true, SEARCH_HAS_ANY_NAME},
					{F_JSONB_EXISTS_ALL, true, SEARCH_HAS_ALL_NAMES},
					{F_JSONB_PATH_EXISTS_OPR, true, SEARCH_PATH_EXISTS},
					{F_JSONB_PATH_MATCH_OPR, true, SEARCH_PATH_MATCHES}};

	if (function == F_JSONB_EQ || function == F_TSVECTOR_EQ ||
		(function == F_TEXTEQ && OidIsValid(collation) && get_collation_isdeterministic(collation)))
		return SEARCH_EQUAL;
	for (size_t i = 0; i < lengthof(searches); i++)
		if (searches[i].function == function && searches[i].is_left == is_left)
			return searches[i].kind;
	return 0;
}

/* Of a call, or of "document op ANY (list)".  Only equality has a negator, and so an ALL. */
static bool
recognize_document_search(const Scope *scope, Node *expression, Comparison *comparison)
{
	ScalarArrayOpExpr *list =
		IsA(expression, ScalarArrayOpExpr) ? (ScalarArrayOpExpr *) expression : NULL;
	List *arguments = list ? list->args : NIL;
	Oid function = list ? get_opcode(list->opno) : called_function(expression, &arguments);
	bool negated = function == F_JSONB_NE || function == F_TEXTNE;

	if (list_length(arguments) != 2 || (list && list->useOr == negated))
		return false;

	bool is_left = list || column_of(scope, linitial(arguments)) != NO_COLUMN;
	int column = column_of(scope, list_nth(arguments, !is_left));

	if (column == NO_COLUMN || !kind_is_document(scope->types.types[column].kind) ||
		inputs_in(list_nth(arguments, is_left)))
		return false;
	if (negated)
		function = function == F_JSONB_NE ? F_JSONB_EQ : F_TEXTEQ;

	SearchSpec spec = {.column = column,
					   .kind = document_strategy(function, is_left, exprInputCollation(expression)),
					   .argument_type = InvalidOid,
					   .any = list != NULL,
					   .field = scope->fields[column]};

	*comparison = (Comparison){spec, list_nth(arguments, is_left), negated};
	return spec.kind != 0;
}

static bool
is_exact(const Scope *scope, const Comparison *comparison)
{
	const Const *query = (Const *) comparison->argument;

	if (comparison->spec.kind != SEARCH_MATCHES)
		return !search_only_narrows(scope->types.types[comparison->spec.column].kind,
									comparison->spec.kind);
	return IsA(query, Const) && !comparison->spec.any &&
		   (query->constisnull || words_decide(query->constvalue));
}

/* The check of the candidates has the argument too, and a subquery must not be set up twice. */
bool
recognize_candidates(const Scope *scope, Node *expression, Comparison *comparison)
{
	return recognize_document_search(scope, expression, comparison) &&
		   !is_exact(scope, comparison) && !contain_subplans(comparison->argument);
}

static bool
recognize_null_test(const Scope *scope, NullTest *test, Comparison *comparison)
{
	SearchSpec spec = {.column = column_of(scope, (Node *) test->arg),
					   .kind = SEARCH_IS_NULL,
					   .argument_type = InvalidOid,
					   .any = false};

	spec.field = spec.column == NO_COLUMN ? NULL : scope->fields[spec.column];
	*comparison = (Comparison){spec, makeBoolConst(true, false), test->nulltesttype == IS_NOT_NULL};
	return !test->argisrow && spec.column != NO_COLUMN;
}

bool
recognize_comparison(const Scope *scope, Node *expression, Comparison *comparison)
{
	SearchSpec is_true = {.column = column_of(scope, expression),
						  .kind = SEARCH_EQUAL,
						  .argument_type = BOOLOID,
						  .any = false};

	if (is_true.column != NO_COLUMN && scope->types.types[is_true.column].kind == COLUMN_PLAIN &&
		scope->types.types[is_true.column].value.oid == BOOLOID)
	{
		*comparison = (Comparison){is_true, makeBoolConst(true, false), false};
		return true;
	}
	if (recognize_document_search(scope, expression, comparison))
		return is_exact(scope, comparison);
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
