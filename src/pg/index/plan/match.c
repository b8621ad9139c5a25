/*
 * match.c
 *		Rewrites expressions in terms of inputs, and lists the steps of a route.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "pg/common/recognize.h"
#include "pg/index/exec/comparison.h"
#include "pg/index/exec/compile.h"
#include "pg/index/plan/coalesce.h"
#include "pg/index/plan/harmless.h"
#include "pg/index/plan/match.h"
#include "pg/index/plan/row_comparison.h"

typedef struct Rewriter
{
	Match *match;
	Refusal *refusal;
	bool takes_paths; /* a path into jsonb is a column of its own */
	bool is_crowded;  /* there were too many columns */
	bool failed;
	List *input_plans;
	List *lookups;       /* their MatchedSteps */
	const Route *unnest; /* the step of an unnest() in FROM */
	Node *element;       /* the input for the elements that the node unnests */
} Rewriter;

static Node *rewrite(Node *node, void *context);

static Node *
give_up(Rewriter *rewriter, const char *reason, void *node)
{
	refuse(rewriter->refusal, reason, node);
	rewriter->failed = true;
	return makeBoolConst(false, true);
}

/* A column above an outer join, or in a grouping set, is marked as one that may be made NULL. */
static bool
is_same_value(const PlannerInfo *root, Node *node, Node *column)
{
	if (!column || nodeTag(node) != nodeTag(column))
		return false;
	if (IsA(node, Var))
		return ((Var *) node)->varno == ((Var *) column)->varno &&
			   ((Var *) node)->varattno == ((Var *) column)->varattno;
	if (IsA(node, PlaceHolderVar))
		return ((PlaceHolderVar *) node)->phid == ((PlaceHolderVar *) column)->phid;
#if PG_VERSION_NUM >= 160000
	Relids nulling = bms_del_members(bms_add_range(NULL, 1, list_length(root->parse->rtable)),
									 root->all_baserels);

	node = remove_nulling_relids(node, nulling, NULL);
	column = remove_nulling_relids(column, nulling, NULL);
#endif
	return equal(node, column);
}

static int
position_of(const PlannerInfo *root, Node *node, List *columns)
{
	ListCell *cell;

	foreach (cell, columns)
		if (is_same_value(root, node, lfirst(cell)))
			return foreach_current_index(cell);
	return NO_POSITION;
}

static Node *
variable_for(Node *expression, int input)
{
	return (Node *) makeVar(INDEX_VAR, (AttrNumber) (input + 1), exprType(expression),
							exprTypmod(expression), exprCollation(expression), 0);
}

/* An input is known to the plan by the first expression that is met for it. */
static Node *
use_input(Rewriter *rewriter, Node *expression, InputPlan plan)
{
	Match *match = rewriter->match;
	ListCell *cell;

	foreach (cell, rewriter->input_plans)
		if (memcmp(lfirst(cell), &plan, sizeof(plan)) == 0)
			return variable_for(expression, foreach_current_index(cell));
	rewriter->input_plans =
		lappend(rewriter->input_plans, memcpy(palloc(sizeof(plan)), &plan, sizeof(plan)));
	match->inputs = lappend(match->inputs, expression);
	return variable_for(expression, list_length(match->inputs) - 1);
}

static int
add_column(Rewriter *rewriter, int number)
{
	RowsPlan *plan = &rewriter->match->plan;

	if (plan->column_count == COLUMNS_MAX)
	{
		rewriter->is_crowded = rewriter->failed = true;
		return 0;
	}
	plan->model.numbers[plan->column_count] = (int8) number;
	return plan->column_count++;
}

/* The node's number for a column of the model index.  One of jsonb may have several. */
static int
use_column(Rewriter *rewriter, int number)
{
	const RowsPlan *plan = &rewriter->match->plan;

	for (int i = 0; i < plan->column_count; i++)
		if (plan->model.numbers[i] == number)
			return i;
	return add_column(rewriter, number);
}

/* An indexed expression need not be NULL where an outer join makes its columns so. */
static int
find_in_index(const Match *match, Node *node)
{
	if (IsA(node, List) || (match->request.route->gives_entries && !IsA(node, Var)))
		return NO_POSITION;
	return position_of(match->request.root, node, match->model->columns);
}

static ColumnKind
kind_in_index(const Match *match, int number)
{
	return number == NO_POSITION ? COLUMN_PLAIN : match->model->types.types[number].kind;
}

/* NULL unless the expression is a column of jsonb keys, or takes a constant path from one. */
static Node *
use_field(Rewriter *rewriter, Node *expression)
{
	Match *match = rewriter->match;
	Node *column = expression;
	int steps = 0;

	for (; column && find_in_index(match, column) == NO_POSITION; steps++)
		column = rewriter->takes_paths ? field_parent(column) : NULL;
	if (!column || kind_in_index(match, find_in_index(match, column)) != COLUMN_JSON)
		return NULL;

	int input = position_of(match->request.root, expression, match->inputs);

	if (input != NO_POSITION)
		return variable_for(expression, input);
	return use_input(rewriter, expression,
					 (InputPlan){.kind = INPUT_COLUMN,
								 .source = add_column(rewriter, find_in_index(match, column)),
								 .position = steps});
}

/* The index has no positions, so a tsvector is searched there and read from the table. */
static Node *
use_words(Rewriter *rewriter, Node *expression, int number)
{
	Match *match = rewriter->match;
	Node *column = list_nth(match->model->columns, number);

	match->table_columns = list_append_unique(match->table_columns, column);
	return use_input(rewriter, expression,
					 (InputPlan){INPUT_TABLE, use_column(rewriter, number),
								 position_of(match->request.root, column, match->table_columns),
								 true});
}

/* The name and the value of a member are two inputs of one column. */
static Node *
use_member(Rewriter *rewriter, int number, Var *part)
{
	int column = NO_COLUMN;
	ListCell *cell;

	foreach (cell, rewriter->input_plans)
		if (((InputPlan *) lfirst(cell))->kind == INPUT_ELEMENT)
			column = ((InputPlan *) lfirst(cell))->source;
	return use_input(
		rewriter, (Node *) part,
		(InputPlan){.kind = INPUT_ELEMENT,
					.source = column == NO_COLUMN ? add_column(rewriter, number) : column,
					.position = part->varattno});
}

static Node *
use_elements(Rewriter *rewriter, FuncExpr *call, Node *expression)
{
	Match *match = rewriter->match;
	Node *list = linitial(call->args);

	while (IsA(list, RelabelType))
		list = (Node *) ((RelabelType *) list)->arg;

	int number = find_in_index(match, list);

	if (number == NO_POSITION && IsA(list, Var))
		return give_up(rewriter, "%s is not in the index", list);

	ColumnKind kind = kind_in_index(match, number);
	bool is_members = gives_members((Node *) call);

	if (is_members && kind != COLUMN_JSON)
		return give_up(rewriter, "%s is not of a column that is indexed by its keys", call);
	if (!is_members &&
		((kind != COLUMN_ARRAY && kind != COLUMN_BITMAP) || call->funcresulttype == RECORDOID))
		return give_up(rewriter, "%s is not of an array or bitmap column", call);
	if (match->request.route->gives_entries)
		return give_up(rewriter, "%s is on the nullable side of a join", call);
	if (is_members)
		return use_member(rewriter, number, (Var *) expression);
	return use_input(
		rewriter, expression,
		(InputPlan){.kind = INPUT_ELEMENT, .source = use_column(rewriter, number), .position = 0});
}

static Node *
rewrite_unnest_in_list(Rewriter *rewriter, FuncExpr *call)
{
	Node *element = use_elements(rewriter, call, (Node *) call);

	if (rewriter->unnest || (rewriter->element && !equal(element, rewriter->element)))
		return give_up(rewriter, "%s is a second unnest", call);
	return rewriter->element = element;
}

/* NULL unless the Var or placeholder comes from a lookup. */
static Node *
rewrite_lookup_column(Rewriter *rewriter, Node *node)
{
	const PlannerInfo *root = rewriter->match->request.root;
	ListCell *cell;

	foreach (cell, rewriter->lookups)
	{
		MatchedStep *lookup = lfirst(cell);
		List *given = lookup->route->other->reltarget->exprs;
		int found = position_of(root, node, given);

		if (found == NO_POSITION)
			continue;

		/* Until the keys are put before them, the entries are only the columns. */
		int position = position_of(root, node, lookup->entries);

		if (position == NO_POSITION)
		{
			position = list_length(lookup->entries);
			lookup->entries = lappend(lookup->entries, list_nth(given, found));
		}
		if (get_typlen(exprType(node)) == -2)
			return give_up(rewriter, "%s has a type that cannot be kept", node);
		return use_input(rewriter, node,
						 (InputPlan){.kind = INPUT_LOOKUP,
									 .source = foreach_current_index(cell),
									 .position = position});
	}
	return NULL;
}

static Node *
rewrite_variable(Rewriter *rewriter, Node *node)
{
	const Request *request = &rewriter->match->request;
	const Route *unnest = rewriter->unnest;
	Node *input = rewrite_lookup_column(rewriter, node);

	if (input)
		return input;
	if (IsA(node, Var) && unnest && (Index) ((Var *) node)->varno == unnest->other->relid &&
		(gives_members((Node *) unnest->unnest)
			 ? ((Var *) node)->varattno > 0
			 : ((Var *) node)->varattno == 1 && exprType(node) == unnest->unnest->funcresulttype))
		return use_elements(rewriter, unnest->unnest, node);

	/*
	 * A placeholder of a join's nullable side is among its lookup's columns, and was found above.
	 * Any other is never made NULL, unless a join gives entries without rows.
	 */
	if (IsA(node, PlaceHolderVar) && request->for_aggregate && !request->route->gives_entries)
		return rewrite((Node *) ((PlaceHolderVar *) node)->phexpr, rewriter);
	return give_up(rewriter, "%s is not in the index", node);
}

/* Its result for the same values is then the same, even if the subquery is volatile. */
static bool
is_hashed_once(Node *node)
{
	ListCell *cell;

	if (IsA(node, SubPlan))
		return ((SubPlan *) node)->args == NIL && ((SubPlan *) node)->useHashTable;
	foreach (cell, ((AlternativeSubPlan *) node)->subplans)
		if (!is_hashed_once(lfirst(cell)))
			return false;
	return true;
}

static Node *
rewrite(Node *node, void *context)
{
	Rewriter *rewriter = context;
	Match *match = rewriter->match;

	if (!node || rewriter->failed)
		return node;

	int number = find_in_index(match, node);
	Node *field = use_field(rewriter, node);

	if (field)
		return field;
	if (kind_in_index(match, number) == COLUMN_WORDS)
		return use_words(rewriter, node, number);
	if (number != NO_POSITION)
		return use_input(rewriter, node,
						 (InputPlan){.kind = INPUT_COLUMN,
									 .source = use_column(rewriter, number),
									 .position = 0});
	if (IsA(node, Var) || IsA(node, PlaceHolderVar))
		return rewrite_variable(rewriter, node);
	if (IsA(node, CurrentOfExpr))
		return give_up(rewriter, "%s is not in the index", node);
	if ((IsA(node, SubPlan) || IsA(node, AlternativeSubPlan)) && !is_hashed_once(node))
		return give_up(rewriter, "a subquery runs for each row", NULL);
	if (is_unnest(node))
		return rewrite_unnest_in_list(rewriter, (FuncExpr *) node);
	if ((IsA(node, FuncExpr) && ((FuncExpr *) node)->funcretset) ||
		(IsA(node, OpExpr) && ((OpExpr *) node)->opretset))
		return give_up(rewriter, "%s returns a set", node);
	return expression_tree_mutator(node, rewrite, context);
}

static Node *
rewrite_whole(Rewriter *rewriter, void *expression)
{
	if (contain_volatile_functions(expression))
		return give_up(rewriter, "%s is volatile", expression);
	return rewrite(expression, rewriter);
}

/* If the index lacks a NOT NULL column, or has only its elements, the table can be asked. */
static Node *
rewrite_counted(Rewriter *rewriter, Var *column)
{
	Match *match = rewriter->match;
	int number = find_in_index(match, (Node *) column);
	ColumnKind kind = kind_in_index(match, number);

	if (number != NO_POSITION && (kind == COLUMN_PLAIN || kind_is_document(kind)))
		return rewrite((Node *) column, rewriter);
	if (number != NO_POSITION)
		return give_up(rewriter, "%s is needed as a whole", column);
	if (position_of(match->request.root, (Node *) column, match->table_columns) == NO_POSITION)
		match->table_columns =
			lappend(match->table_columns, makeVar(column->varno, column->varattno, column->vartype,
												  column->vartypmod, column->varcollid, 0));
	return use_input(rewriter, (Node *) column,
					 (InputPlan){.kind = INPUT_TABLE,
								 .source = 0,
								 .position = position_of(match->request.root, (Node *) column,
														 match->table_columns)});
}

static void
rewrite_outputs(Rewriter *rewriter)
{
	Match *match = rewriter->match;
	ListCell *cell;

	foreach (cell, match->request.outputs)
	{
		Node *output = lfirst(cell);

		if (bms_is_member(foreach_current_index(cell), match->request.counted))
			output = rewrite_counted(rewriter, (Var *) output);
		else if (bms_is_member(foreach_current_index(cell), match->request.unnested))
			output = use_elements(rewriter, (FuncExpr *) output, output);
		else
			output = rewrite_whole(rewriter, output);
		match->outputs = lappend(match->outputs, output);
	}
	if (match->request.unnested && (rewriter->unnest || rewriter->element))
		give_up(rewriter, "an aggregate of a bitmap's members is beside an unnest", NULL);
}

/* A cheap, leakproof condition is exempt from the order of security levels. */
static bool
runs_before(PlannerInfo *root, Node *a, Node *b)
{
	Node *both[] = {a, b};
	QualCost costs[2];
	int levels[2] = {0, 0};

	for (int i = 0; i < 2; i++)
	{
		const RestrictInfo *condition = (RestrictInfo *) both[i];

		cost_qual_eval_node(&costs[i], both[i], root);
		if (!IsA(condition, RestrictInfo))
			continue;
		if (condition->pseudoconstant)
			levels[i] = -1;
		else if (!condition->leakproof || costs[i].per_tuple >= 10 * cpu_operator_cost)
			levels[i] = (int) condition->security_level;
	}
	return levels[0] != levels[1] ? levels[0] < levels[1] : costs[0].per_tuple < costs[1].per_tuple;
}

List *
in_order_of_execution(PlannerInfo *root, List *conditions)
{
	List *ordered = NIL;
	ListCell *cell;

	foreach (cell, conditions)
	{
		int place = foreach_current_index(cell);

		while (place > 0 && runs_before(root, lfirst(cell), list_nth(ordered, place - 1)))
			place--;
		ordered = list_insert_nth(ordered, place, lfirst(cell));
	}
	return ordered;
}

static MatchedStep *
make_step(StepKind kind, const Route *route)
{
	MatchedStep *step = palloc(sizeof(MatchedStep));

	*step = (MatchedStep){.plan = {.kind = kind, .gives = route->gives}, .selectivity = 1, route};
	return step;
}

static MatchedStep *
add_condition(Rewriter *rewriter, const Route *route, const RestrictInfo *condition)
{
	MatchedStep *step = make_step(STEP_CONDITION, route);

	step->expressions =
		list_make1(rewrite_whole(rewriter, expand_row_comparison(condition->clause)));
	rewriter->match->steps = lappend(rewriter->match->steps, step);
	return step;
}

/* Every row of a partial index meets its predicate, whatever the snapshot. */
static void
add_table_conditions(Rewriter *rewriter, const Route *route)
{
	Match *match = rewriter->match;
	PlannerInfo *root = match->request.root;
	ListCell *cell;

	foreach (cell, in_order_of_execution(root, route->table->baserestrictinfo))
	{
		RestrictInfo *condition = lfirst(cell);

		/* The server tests it in a Result above each scan, ours and those below it. */
		if (condition->pseudoconstant && contain_subplans((Node *) condition->clause))
			give_up(rewriter, "a subquery decides whether the table is read", NULL);
		if (condition->pseudoconstant)
			continue;
		if (match->model->predicate && !contain_mutable_functions((Node *) condition->clause) &&
			predicate_implied_by(list_make1(condition->clause), match->model->predicate, false))
			match->implied = lappend(match->implied, condition->clause);
		else
			add_condition(rewriter, route, condition)->selectivity =
				clause_selectivity(root, (Node *) condition, 0, JOIN_INNER, NULL);
	}
	match->plan.scan_steps = list_length(match->steps);
}

/* An expression of a lookup's side, with its columns just as the lookup's plan gives them. */
static Node *
as_lookup_gives(Node *node, void *context)
{
	const Rewriter *rewriter = context;
	List *given = ((MatchedStep *) llast(rewriter->match->steps))->route->other->reltarget->exprs;

	if (!node || (!IsA(node, Var) && !IsA(node, PlaceHolderVar)))
		return expression_tree_mutator(node, as_lookup_gives, context);

	int position = position_of(rewriter->match->request.root, node, given);

	return position == NO_POSITION ? node : list_nth(given, position);
}

static Node *
hash_of(Node *value, Oid function, Oid collation)
{
	return (Node *) makeFuncExpr(function, INT4OID, list_make1(value), InvalidOid, collation,
								 COERCE_EXPLICIT_CALL);
}

/*
 * Adds a key, and returns whether that is all there is to the clause.  Values that can be equal
 * without having equal bytes meet by their hashes, and the clause then decides.
 */
static bool
add_key(Rewriter *rewriter, MatchedStep *step, const RestrictInfo *clause, List **keys)
{
	List *sides = sides_of_key(step->route, clause);

	if (!sides)
		return false;

	const OpExpr *equals = (OpExpr *) clause->clause;
	bool is_exact = equality_is_of_bytes(equals->opno, equals->inputcollid);
	bool is_left = linitial(sides) == linitial(equals->args);
	Node *own = linitial(sides);
	Node *other = as_lookup_gives(lsecond(sides), rewriter);
	RegProcedure hashes[2];

	if (!is_exact)
	{
		if (!get_op_hash_functions(equals->opno, &hashes[0], &hashes[1]))
			elog(ERROR, "could not find hash function for operator %u", equals->opno);
		own = hash_of(own, hashes[!is_left], equals->inputcollid);
		other = hash_of(other, hashes[is_left], equals->inputcollid);
	}
	step->expressions = lappend(step->expressions, rewrite_whole(rewriter, own));
	*keys = lappend(*keys, other);
	return is_exact;
}

/* Returns the lookup's own keys. */
static List *
add_lookup(Rewriter *rewriter, MatchedStep *step)
{
	const Route *route = step->route;
	List *keys = NIL;
	List *others = NIL;
	List *later = NIL;
	ListCell *cell;

	rewriter->match->steps = lappend(rewriter->match->steps, step);
	foreach (cell, route->clauses)
		if (!add_key(rewriter, step, lfirst(cell), &keys))
			others = lappend(others, lfirst(cell));
	step->plan.key_count = list_length(keys);
	foreach (cell, in_order_of_execution(rewriter->match->request.root, others))
	{
		const RestrictInfo *clause = lfirst(cell);

		if (route->gives != GIVES_PAIRS && clause_decides_match(route, clause))
			step->expressions = lappend(step->expressions, rewrite_whole(rewriter, clause->clause));
		else
			later = lappend(later, lfirst(cell));
	}
	foreach (cell, later)
		add_condition(rewriter, route, lfirst(cell));
	return keys;
}

static void
add_unnest(Rewriter *rewriter, const Route *route, Node *element)
{
	MatchedStep *step = make_step(STEP_UNNEST, route);

	step->expressions = list_make1(element);
	rewriter->match->steps = lappend(rewriter->match->steps, step);
}

static void
add_unnest_in_from(Rewriter *rewriter, const Route *route)
{
	PlannerInfo *root = rewriter->match->request.root;
	FuncExpr *call = route->unnest;
	Var *element =
		makeVar((int) route->other->relid, 1, call->funcresulttype, -1, call->funccollid, 0);
	ListCell *cell;

	if (gives_members((Node *) call))
		element =
			call->funcid == F_JSONB_EACH
				? makeVar(element->varno, MEMBER_VALUE, JSONBOID, -1, InvalidOid, 0)
				: makeVar(element->varno, MEMBER_VALUE, TEXTOID, -1, DEFAULT_COLLATION_OID, 0);
	add_unnest(rewriter, route, use_elements(rewriter, call, (Node *) element));
	foreach (cell, list_concat(in_order_of_execution(root, route->other->baserestrictinfo),
							   in_order_of_execution(root, route->clauses)))
		add_condition(rewriter, route, lfirst(cell));
}

/* Lists the route's steps from the table on, and readies the rewriter for their columns. */
static List *
survey_route(Rewriter *rewriter, const Route *route)
{
	if (!route->before)
		return list_make1((Route *) route);

	List *routes = lappend(survey_route(rewriter, route->before), (Route *) route);

	if (route->unnest && rewriter->unnest)
		give_up(rewriter, "%s is a second unnest", route->unnest);
	if (route->unnest)
		rewriter->unnest = route;
	else
		rewriter->lookups = lappend(rewriter->lookups, make_step(STEP_LOOKUP, route));
	return routes;
}

static void
add_steps(Rewriter *rewriter, List *routes)
{
	List *keys = NIL;
	ListCell *own_keys;
	ListCell *cell;

	foreach (cell, routes)
	{
		const Route *route = lfirst(cell);

		if (!route->before)
			add_table_conditions(rewriter, route);
		else if (route->unnest)
			add_unnest_in_from(rewriter, route);
		else
			keys = lappend(keys,
						   add_lookup(rewriter, list_nth(rewriter->lookups, route->lookups - 1)));
	}
	if (rewriter->element)
		add_unnest(rewriter, llast(routes), rewriter->element);
	forboth (cell, rewriter->lookups, own_keys, keys)
	{
		MatchedStep *lookup = lfirst(cell);

		lookup->entries = list_concat(lfirst(own_keys), lookup->entries);
	}
}

static void
describe_inputs(Rewriter *rewriter)
{
	Match *match = rewriter->match;
	ListCell *cell;

	match->plan.input_count = list_length(match->inputs);
	match->plan.inputs = palloc(match->plan.input_count * sizeof(InputPlan));
	foreach (cell, rewriter->input_plans)
		match->plan.inputs[foreach_current_index(cell)] = *(InputPlan *) lfirst(cell);
	match->field_censuses = palloc0(match->plan.column_count * sizeof(ColumnCensus));
	scope_describe(&match->scope, &match->plan, &match->model->types, match->inputs);
}

/*
 * A search is far cheaper than the server takes it for, and leaves fewer values for the other
 * conditions to see.  It may pass those of them whose errors it cannot hide.
 */
static void
put_searches_first(Match *match)
{
	int place = 0;

	for (int i = 0; i < match->plan.scan_steps; i++)
	{
		MatchedStep *step = list_nth(match->steps, i);
		Node *condition = linitial(step->expressions) =
			with_coalesce_searched(&match->scope, linitial(step->expressions));

		if (is_all_searches(&match->scope, condition) &&
			(place == i || arguments_cannot_fail(match->request.root, condition)))
			match->steps = list_insert_nth(list_delete_nth_cell(match->steps, i), place++, step);
		else if (!cannot_fail(condition))
			return;
	}
}

/* The index has a list's elements, but not its dimensions, and so can only search it. */
static void
check_lists(Rewriter *rewriter, List *expressions, bool may_search)
{
	Match *match = rewriter->match;
	ListCell *cell;

	foreach (cell, expressions)
	{
		Bitmapset *inputs = inputs_in(lfirst(cell));
		bool has_list = false;

		for (int i = -1; (i = bms_next_member(inputs, i)) >= 0;)
			has_list |= input_is_whole_list(&match->scope, &match->scope.inputs[i]);
		if (has_list && !(may_search && compile_value(&match->scope, lfirst(cell), false)))
			give_up(rewriter,
					"%s needs a whole array or bitmap, of which the index has the elements",
					linitial(in_terms_of_query(match, list_make1(lfirst(cell)))));
	}
}

/* A value from the index is the table's in all but how it is stored. */
static void
check_storage_is_unseen(Rewriter *rewriter)
{
	const Match *match = rewriter->match;

	for (int i = 0; i < match->scope.input_count; i++)
		if (match->scope.inputs[i].type.length == -1 && query_sees_storage(match->request.root))
			give_up(rewriter, "the query asks how a value is stored", NULL);
}

static Match *
try_match(const Request *request, LeafIndex *model, Refusal *refusal, bool takes_paths)
{
	Match *match = palloc0(sizeof(Match));
	Rewriter rewriter = {.match = match, .refusal = refusal, .takes_paths = takes_paths};
	ListCell *cell;

	match->request = *request;
	match->model = model;
	match->plan.model.index = model->info->indexoid;
	memset(match->plan.model.numbers, NO_COLUMN, sizeof(match->plan.model.numbers));

	List *routes = survey_route(&rewriter, request->route);

	/* The outputs come first, since the nodes above must find their own spelling of each input. */
	rewrite_outputs(&rewriter);
	if (!rewriter.failed)
		add_steps(&rewriter, routes);

	/* Any number of paths can be taken from the whole document. */
	if (rewriter.is_crowded && takes_paths)
		return try_match(request, model, refusal, false);
	if (rewriter.is_crowded)
		refuse(refusal, "the query reads too many columns", NULL);
	if (rewriter.failed)
		return NULL;
	describe_inputs(&rewriter);
	put_searches_first(match);
	check_lists(&rewriter, match->outputs, request->for_aggregate);
	foreach (cell, match->steps)
		check_lists(&rewriter, ((MatchedStep *) lfirst(cell))->expressions, true);
	check_storage_is_unseen(&rewriter);
	return rewriter.failed ? NULL : match;
}

Match *
match_request(const Request *request, LeafIndex *model, Refusal *refusal)
{
	return try_match(request, model, refusal, true);
}

static Node *
to_inputs(Node *node, void *context)
{
	const Match *match = context;
	int input = !node || IsA(node, List) ? NO_POSITION
										 : position_of(match->request.root, node, match->inputs);

	if (input != NO_POSITION)
		return variable_for(node, input);
	return expression_tree_mutator(node, to_inputs, context);
}

Node *
in_terms_of_inputs(Match *match, Node *expression)
{
	return to_inputs(expression, match);
}

static Node *
to_query(Node *node, void *inputs)
{
	if (node && IsA(node, Var))
		return copyObject(list_nth(inputs, ((Var *) node)->varattno - 1));
	return expression_tree_mutator(node, to_query, inputs);
}

List *
in_terms_of_query(const Match *match, List *expressions)
{
	return (List *) to_query((Node *) expressions, match->inputs);
}
