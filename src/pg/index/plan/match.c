/*
 * match.c
 *		Lists the steps of a route, with their expressions rewritten, and checks the result.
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
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "pg/common/recognize.h"
#include "pg/index/exec/comparison.h"
#include "pg/index/exec/compile.h"
#include "pg/index/plan/coalesce.h"
#include "pg/index/plan/harmless.h"
#include "pg/index/plan/rewriter.h"
#include "pg/index/plan/row_comparison.h"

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
