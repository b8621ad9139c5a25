/*
 * compile.c
 *		Chooses a way to work out each part of an expression.
 *
 * Within one term, no part is given to the executor twice.  A hashed subquery must have one state
 * only, or the first to be rebuilt would hide a change of parameters from the others.
 */
#include "postgres.h"

#include "access/transam.h"
#include "catalog/objectaccess.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"

#include "pg/common/recognize.h"
#include "pg/index/exec/comparison.h"
#include "pg/index/exec/compile.h"

typedef struct Compiler
{
	Scope *scope;
	bool is_remembered; /* within a term that is worked out once for each code */
} Compiler;

static Term *compile(Compiler compiler, Node *node, bool packed);

void
require_execute(Oid function, ObjectType type)
{
	if (!may_execute(function))
		aclcheck_error(ACLCHECK_NO_PRIV, type, get_func_name(function));
	InvokeFunctionExecuteHook(function);
}

static bool
require_execute_in_node(Oid function, void *context)
{
	require_execute(function, OBJECT_FUNCTION);
	return false;
}

/* NULL if an argument is. */
static Term *
make_term(TermKind kind, Node *expression, bool packed, List *arguments)
{
	Term *term = palloc0(sizeof(Term));
	ListCell *cell;

	term->kind = kind;
	term->expression = expression;
	term->type = value_type_of(expression ? exprType(expression) : BOOLOID);
	term->packed = packed && term->type.length == -1 && getBaseType(term->type.oid) == NUMERICOID;
	term->arguments = arguments;
	term->is_blind = kind == TERM_FIXED || kind == TERM_SEARCH || kind == TERM_AND ||
					 kind == TERM_OR || kind == TERM_NOT || kind == TERM_IS_TRUE;
	foreach (cell, arguments)
	{
		const Term *argument = lfirst(cell);

		if (!argument)
			return NULL;
		term->needs |= argument->needs;
		term->is_blind &= argument->is_blind;
	}
	return term;
}

/* Only if every argument has a sieve, since it would hide the errors of the others. */
static Term *
sieve_of_logic(const Term *term)
{
	List *sieves = NIL;
	ListCell *cell;

	foreach (cell, term->arguments)
	{
		Term *argument = lfirst(cell);

		if (!argument->is_blind && !argument->sieve)
			return NULL;
		sieves = lappend(sieves, argument->is_blind ? argument : argument->sieve);
	}
	return make_term(term->kind, NULL, false, sieves);
}

Term *
term_of_logic(TermKind kind, List *arguments)
{
	Term *term = make_term(kind, NULL, false, arguments);

	if (term && !term->is_blind && (kind == TERM_AND || kind == TERM_OR))
		term->sieve = sieve_of_logic(term);
	return term;
}

static Term *
negated_if(bool negate, Term *term)
{
	return negate ? term_of_logic(TERM_NOT, list_make1(term)) : term;
}

static Term *
make_search(SearchSpec spec, List *arguments)
{
	Term *term = make_term(TERM_SEARCH, NULL, false, arguments);

	term->spec = spec;

	/* A field is searched by its keys, and so need not be derived. */
	term->needs = NEEDS_ROWS | (uint64) !spec.field << spec.column;
	return term;
}

Term *
term_of_search(const Scope *scope, Search *search)
{
	Term *term = make_search(search->spec, NIL);

	term->search = search;
	term->run_number = scope->run_number;
	return term;
}

static Term *
compile_fixed(const Scope *scope, Node *node, bool packed)
{
	Term *term = make_term(TERM_FIXED, node, packed, NIL);

	if (scope->node && !IsA(node, Const))
		term->state = ExecInitExpr((Expr *) node, scope->node);
	return term;
}

static void
require_execute_for_field(const Scope *scope, const Field *field)
{
	ListCell *cell;

	foreach (cell, scope->node && field ? field->functions : NIL)
		require_execute(lfirst_oid(cell), OBJECT_FUNCTION);
}

/* A search does not call its operator, but takes the same right as a call. */
static Term *
compile_search(const Scope *scope, Node *node, Comparison comparison)
{
	if (scope->node)
		check_functions_in_node(node, require_execute_in_node, NULL);
	require_execute_for_field(scope, comparison.spec.field);
	return negated_if(
		comparison.negated,
		make_search(comparison.spec, list_make1(compile_fixed(scope, comparison.argument, false))));
}

static Term *
compile_input(Scope *scope, Node *node, bool packed)
{
	Term *term = make_term(TERM_INPUT, node, packed, NIL);

	term->input = input_of(scope, node);
	if (input_field(scope, term->input))
		scope->read_fields |= term->input->needs & NEEDS_COLUMNS;
	require_execute_for_field(scope, input_field(scope, term->input));
	term->needs = term->input->needs;
	return input_is_whole_list(scope, term->input) ? NULL : term;
}

static List *
compile_each(Compiler compiler, List *nodes, bool packed)
{
	List *terms = NIL;
	ListCell *cell;

	foreach (cell, nodes)
		terms = lappend(terms, compile(compiler, lfirst(cell), packed));
	return terms;
}

static Term *
compile_general(Compiler compiler, Node *node, bool packed)
{
	Scope *scope = compiler.scope;
	Bitmapset *inputs = inputs_in(node);
	List *variables = NIL;

	for (int i = -1; (i = bms_next_member(inputs, i)) >= 0;)
		variables = lappend(variables, input_variable(scope, i));

	Term *term = make_term(TERM_GENERAL, node, packed, compile_each(compiler, variables, false));

	if (term && scope->node)
		term->state = ExecInitExpr((Expr *) node, scope->node);
	return term;
}

/* Other functions are left to the executor, which keeps their statistics. */
static Term *
compile_call(Compiler compiler, Node *node, Oid function, List *arguments, bool packed)
{
	if (function >= FirstGenbkiObjectId || !func_strict(function))
		return compile_general(compiler, node, packed);

	const Kernel *kernel = kernel_of_function(function);
	Term *term = make_term(TERM_CALL, node, packed, compile_each(compiler, arguments, kernel));

	if (!term)
		return NULL;
	term->kernel = kernel;
	if (compiler.scope->node)
	{
		FmgrInfo *info = palloc0(sizeof(FmgrInfo));

		require_execute(function, OBJECT_FUNCTION);
		fmgr_info(function, info);
		fmgr_info_set_expr(node, info);
		term->call = palloc0(SizeForFunctionCallInfo(list_length(arguments)));
		InitFunctionCallInfoData(*term->call, info, list_length(arguments),
								 exprInputCollation(node), NULL, NULL);
	}
	return term;
}

/* Only the left side of a WHEN's operator is about this CASE.  Other placeholders are not ours. */
static Node *
with_tested_value(Node *node, Node *value)
{
	if (IsA(node, CaseTestExpr))
		return value;
	if (IsA(node, RelabelType))
	{
		RelabelType *cast = copyObject((RelabelType *) node);

		cast->arg = (Expr *) with_tested_value((Node *) cast->arg, value);
		return cast->arg ? (Node *) cast : NULL;
	}
	if (!IsA(node, OpExpr) || !IsA(llast(((OpExpr *) node)->args), Const))
		return NULL;

	OpExpr *call = copyObject((OpExpr *) node);

	linitial(call->args) = with_tested_value(linitial(call->args), value);
	return linitial(call->args) ? (Node *) call : NULL;
}

static Term *
compile_case(Compiler compiler, CaseExpr *choice, bool packed)
{
	List *parts = NIL;
	List *terms = NIL;
	ListCell *cell;

	foreach (cell, choice->args)
	{
		CaseWhen *arm = lfirst(cell);
		Node *test = (Node *) arm->expr;

		if (choice->arg)
			test = input_of(compiler.scope, (Node *) choice->arg)
					   ? with_tested_value(test, (Node *) choice->arg)
					   : NULL;
		if (!test)
			return compile_general(compiler, (Node *) choice, packed);
		parts = lappend(lappend(parts, test), arm->result);
	}
	foreach (cell, lappend(parts, choice->defresult))
		terms = lappend(terms, compile(compiler, lfirst(cell), packed));
	return make_term(TERM_CASE, (Node *) choice, packed, terms);
}

static TermKind
kind_of_logic(const BoolExpr *logic)
{
	return logic->boolop == AND_EXPR ? TERM_AND : logic->boolop == OR_EXPR ? TERM_OR : TERM_NOT;
}

static Term *
make_truth_test(const BooleanTest *test, Term *tested)
{
	BoolTestType type = test->booltesttype;

	if (type == IS_UNKNOWN || type == IS_NOT_UNKNOWN)
		return negated_if(type == IS_NOT_UNKNOWN, term_of_logic(TERM_IS_NULL, list_make1(tested)));
	tested = negated_if(type == IS_FALSE || type == IS_NOT_FALSE, tested);
	return negated_if(type == IS_NOT_TRUE || type == IS_NOT_FALSE,
					  term_of_logic(TERM_IS_TRUE, list_make1(tested)));
}

static Term *
compile_null_test(Compiler compiler, NullTest *test)
{
	if (test->argisrow)
		return compile_general(compiler, (Node *) test, false);

	Term *tested = compile(compiler, (Node *) test->arg, true);

	return negated_if(test->nulltesttype == IS_NOT_NULL,
					  term_of_logic(TERM_IS_NULL, list_make1(tested)));
}

static Term *
compile_parts(Compiler compiler, Node *node, bool packed)
{
	switch (nodeTag(node))
	{
		case T_Var:
			return compile_input(compiler.scope, node, packed);
		case T_RelabelType:
			return compile(compiler, (Node *) ((RelabelType *) node)->arg, packed);
		case T_FuncExpr:
			return compile_call(compiler, node, ((FuncExpr *) node)->funcid,
								((FuncExpr *) node)->args, packed);
		case T_OpExpr:
			set_opfuncid((OpExpr *) node);
			return compile_call(compiler, node, ((OpExpr *) node)->opfuncid,
								((OpExpr *) node)->args, packed);
		case T_CaseExpr:
			return compile_case(compiler, (CaseExpr *) node, packed);
		case T_CoalesceExpr:
			return make_term(TERM_COALESCE, node, packed,
							 compile_each(compiler, ((CoalesceExpr *) node)->args, packed));
		case T_BoolExpr:
			return term_of_logic(kind_of_logic((BoolExpr *) node),
								 compile_each(compiler, ((BoolExpr *) node)->args, false));
		case T_BooleanTest:
			return make_truth_test((BooleanTest *) node,
								   compile(compiler, (Node *) ((BooleanTest *) node)->arg, false));
		case T_NullTest:
			return compile_null_test(compiler, (NullTest *) node);
		default:
			return compile_general(compiler, node, packed);
	}
}

/* Is working it out no slower than looking it up? */
static bool
is_quick(const Scope *scope, const Term *term)
{
	ListCell *cell;

	if (term->kind == TERM_INPUT)
		return term->input->plan.kind == INPUT_LOOKUP
				   ? !term->packed
				   : scope->types.types[term->input->plan.source].integers;
	if (term->kind == TERM_FIXED)
		return true;
	if (!term->kernel || !term->type.by_value)
		return false;
	foreach (cell, term->arguments)
		if (!is_quick(scope, lfirst(cell)))
			return false;
	return true;
}

/*
 * Of words, it is "certain OR (possible IS TRUE AND check)", so only the rows in doubt are read.  A
 * jsonpath can be NULL for any row, so there the candidates only help to find the true ones.
 */
static Term *
compile_candidates(Scope *scope, Node *node, Comparison comparison)
{
	Term *possible = compile_search(scope, node, comparison);
	Term *term;

	if (comparison.spec.kind == SEARCH_MATCHES)
	{
		Term *check = compile_parts((Compiler){scope, false}, node, false);
		Term *doubt = term_of_logic(TERM_IS_TRUE, list_make1(possible));

		comparison.spec.certainly = true;
		term =
			term_of_logic(TERM_OR, list_make2(make_search(comparison.spec, possible->arguments),
											  term_of_logic(TERM_AND, list_make2(doubt, check))));
	}
	else
		term = compile_value(scope, node, false);
	term->sieve = possible;
	return term;
}

static bool
has_search(Node *node, void *scope)
{
	return node && ((!IsA(node, List) && recognize_comparison(scope, node, &(Comparison){0})) ||
					expression_tree_walker(node, has_search, scope));
}

static Term *
compile_around_search(Compiler compiler, Node *node, bool packed)
{
	Comparison comparison;

	if (recognize_comparison(compiler.scope, node, &comparison))
		return compile_search(compiler.scope, node, comparison);
	if (recognize_candidates(compiler.scope, node, &comparison) &&
		comparison.spec.kind == SEARCH_MATCHES)
		return compile_candidates(compiler.scope, node, comparison);
	return compile_parts(compiler, node, packed);
}

static Term *
compile(Compiler compiler, Node *node, bool packed)
{
	Scope *scope = compiler.scope;
	Bitmapset *inputs = inputs_in(node);
	int only;

	check_stack_depth();
	if (!inputs)
		return compile_fixed(scope, node, packed);
	if (compiler.is_remembered || !bms_get_singleton_member(inputs, &only))
		return compile_parts(compiler, node, packed);

	const Input *input = &scope->inputs[only];
	bool is_whole_json = input_field(scope, input) && (input->needs & NEEDS_ROWS);

	if (input_is_whole_list(scope, input) || input->plan.has_words ||
		(is_whole_json && has_search(node, scope)))
		return compile_around_search(compiler, node, packed);
	if (input->plan.kind == INPUT_TABLE)
		return compile_parts(compiler, node, packed);

	Term *direct = compile_parts((Compiler){scope, true}, node, packed);

	if (is_quick(scope, direct))
		return direct;

	Term *term = make_term(TERM_REMEMBERED, node, packed, list_make1(direct));

	term->input = input;
	return term;
}

Term *
compile_value(Scope *scope, Node *expression, bool packed)
{
	return compile((Compiler){scope, false}, expression, packed);
}

Term *
compile_condition(Scope *scope, Node *expression)
{
	Comparison comparison;
	List *parts = NIL;
	ListCell *cell;

	check_stack_depth();
	if (recognize_comparison(scope, expression, &comparison))
		return compile_search(scope, expression, comparison);
	if (recognize_candidates(scope, expression, &comparison))
		return compile_candidates(scope, expression, comparison);
	if (IsA(expression, BooleanTest) && ((BooleanTest *) expression)->booltesttype < IS_UNKNOWN)
		return make_truth_test(
			(BooleanTest *) expression,
			compile_condition(scope, (Node *) ((BooleanTest *) expression)->arg));
	if (!IsA(expression, BoolExpr))
		return compile_value(scope, expression, false);
	foreach (cell, ((BoolExpr *) expression)->args)
		parts = lappend(parts, compile_condition(scope, lfirst(cell)));
	return term_of_logic(kind_of_logic((BoolExpr *) expression), parts);
}
