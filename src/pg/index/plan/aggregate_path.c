/*
 * aggregate_path.c
 *		Puts a shape on top of the rows of a route, or of a subquery that the index answers.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"

#include "pg/index/exec/groups/aggregate_node.h"
#include "pg/index/plan/aggregate_path.h"
#include "pg/index/plan/division.h"
#include "pg/index/plan/group_cost.h"
#include "pg/index/plan/rows_path.h"
#include "pg/runtime/memory.h"

#define CHEAPER_THAN_AGG 0.5

typedef struct AggregatePath
{
	CustomPath custom;
	GroupingPlan plan;
	List *outputs;
	List *having;
	GroupEstimate estimate;
	Cost waived; /* what least_cost_of_agg() has taken off */
} AggregatePath;

/* What is the same for every way to the rows. */
typedef struct Goal
{
	PlannerInfo *root;
	RelOptInfo *output;
	PathTarget *target;
	double rows; /* as the server estimates them */
	Shape *shape;
	List *having;
} Goal;

static Plan *
make_plan(PlannerInfo *root, RelOptInfo *rel, CustomPath *custom, List *target, List *clauses,
		  List *children)
{
	const AggregatePath *path = (AggregatePath *) custom;
	CustomScan *scan = makeNode(CustomScan);

	scan->scan.plan.targetlist = target;

	/* The server's own Agg tests HAVING by cost, but for grouping sets as it was written. */
	scan->scan.plan.qual =
		root->parse->groupingSets ? path->having : in_order_of_execution(root, path->having);
	scan->flags = custom->flags;
	scan->custom_plans = children;
	scan->custom_private = encode_grouping_plan(&path->plan);
	scan->custom_scan_tlist = copyObject(path->outputs);
	scan->methods = &aggregate_scan_methods;
	return (Plan *) scan;
}

static void *
copy_array(const void *items, size_t size)
{
	return size > 0 ? memcpy(palloc(size), items, size) : NULL;
}

/*
 * The server charges an Agg an operator or two for hashing or sorting a row, and nothing for
 * DISTINCT, though that takes ten or more times as long.  Against such prices a true estimate would
 * lose where the node wins, so it is held below that of an Agg above the same rows.  The
 * benchmark's suite "choices" checks the plans that come of this.
 */
static Cost
least_cost_of_agg(const Goal *goal, const RowsPath *rows)
{
	const GroupingPlan *plan = &goal->shape->plan;
	Path tuples = {.pathtarget = rows->custom.path.pathtarget};
	Reading reading = rows->reading;

	/* The server charges a tuple from unnest() or a join no more than any other. */
	reading.rows = reading.items;
	cost_tuples(&tuples, rows->match, &reading);
	return CHEAPER_THAN_AGG *
		   (tuples.total_cost + rows->reading.items * cpu_operator_cost *
									(plan->group_key_count + plan->aggregate_count));
}

/* "inputs" are the shape's, in the terms of the rows' match. */
static AggregatePath *
make_path(const Goal *goal, Path *child, const RowsPath *rows, List *inputs)
{
	static const CustomPathMethods methods = {.CustomName = AGGREGATE_NODE,
											  .PlanCustomPath = make_plan};
	AggregatePath *path = palloc(sizeof(AggregatePath));
	Shape shape = *goal->shape;
	QualCost having;

	shape.plan.keys = copy_array(shape.plan.keys, shape.plan.key_count * sizeof(KeyPlan));
	shape.plan.aggregates =
		copy_array(shape.plan.aggregates, shape.plan.aggregate_count * sizeof(AggregatePlan));

	GroupEstimate estimate = estimate_groups(&shape, inputs, rows->match, &rows->reading);
	Path *costs = &path->custom.path;

	init_custom_path(&path->custom, &methods, goal->output, goal->target, list_make1(child));
	path->plan = shape.plan;
	path->outputs = shape.outputs;
	path->having = goal->having;
	cost_qual_eval(&having, goal->having, goal->root);
	path->estimate = estimate;
	path->waived = Max(estimate.cost - least_cost_of_agg(goal, rows), 0);
	estimate.cost += estimate.sorting - path->waived;
	costs->rows = clamp_row_est(Min(goal->rows, estimate.groups));
	costs->startup_cost =
		rows->reading.cost + estimate.cost + having.startup + goal->target->cost.startup;
	costs->total_cost = costs->startup_cost + Min(estimate.groups, goal->rows) * cpu_tuple_cost +
						estimate.groups * having.per_tuple +
						costs->rows * goal->target->cost.per_tuple;
	return path;
}

static Path *
path_of_route(const Goal *goal, const Route *route, Refusal *refusal)
{
	const Shape *shape = goal->shape;
	Request request = {.root = goal->root,
					   .route = route,
					   .outputs = shape->inputs,
					   .for_aggregate = true,
					   .unnested = shape->unnested};

	for (int i = -1; (i = bms_next_member(shape->counted, i)) >= 0;)
		if ((Index) list_nth_node(Var, shape->inputs, i)->varno == route->table->relid)
			request.counted = bms_add_member(request.counted, i);

	/* The grouped relation has no conditions, so the server puts no node of its own between ours.
	 */
	RowsPath *rows = make_rows_path(&request, goal->output, refusal);

	return rows ? (Path *) make_path(goal, &rows->custom.path, rows, rows->match->outputs) : NULL;
}

/* The subquery's path, if its plan will be just a BitmapRows node that computes its outputs. */
static RowsPath *
rows_of_subquery(Path *path)
{
	while (IsA(path, ProjectionPath))
		path = ((ProjectionPath *) path)->subpath;
	if (!IsA(path, SubqueryScanPath) || path->param_info)
		return NULL;

	const PlannerInfo *subroot = path->parent->subroot;
	Path *inner = ((SubqueryScanPath *) path)->subpath;
	Node *outputs = (Node *) subroot->processed_tlist;

	if (IsA(inner, ProjectionPath) && ((ProjectionPath *) inner)->dummypp)
		inner = ((ProjectionPath *) inner)->subpath;
	if (subroot->hasPseudoConstantQuals || contain_volatile_functions(outputs) ||
		contain_subplans(outputs))
		return NULL;
	return as_rows_path(inner);
}

/*
 * A subquery with OFFSET 0, or with unnest() in its list, is planned apart.  If the query only
 * groups and aggregates its columns, the node can still take items from it, and not tuples.
 */
static Path *
path_of_subquery(const Goal *goal, Path *scan)
{
	RowsPath *rows = scan->parent->baserestrictinfo ? NULL : rows_of_subquery(scan);
	List *inputs = NIL;
	ListCell *cell;

	foreach (cell, rows ? goal->shape->inputs : NIL)
	{
		const Var *column = lfirst(cell);

		if (!IsA(column, Var) || column->varattno <= 0)
			return NULL;

		const TargetEntry *output =
			list_nth(scan->parent->subroot->processed_tlist, column->varattno - 1);

		inputs = lappend(inputs, in_terms_of_inputs(rows->match, (Node *) output->expr));
	}
	if (!rows)
		return NULL;
	while (IsA(scan, ProjectionPath))
		scan = ((ProjectionPath *) scan)->subpath;

	AggregatePath *path = make_path(goal, scan, rows, inputs);
	GroupingPlan *plan = &path->plan;

	/* The positions are those of the subquery's own target list. */
	for (KeyPlan *key = plan->keys; key < plan->keys + plan->key_count; key++)
		key->position = list_nth_node(Var, goal->shape->inputs, key->position)->varattno - 1;
	for (AggregatePlan *own = plan->aggregates; own < plan->aggregates + plan->aggregate_count;
		 own++)
		if (own->filter != NO_POSITION)
			own->filter = list_nth_node(Var, goal->shape->inputs, own->filter)->varattno - 1;
	return (Path *) path;
}

/*
 * Each process gives whole groups, so nothing but a Gather is needed above.  It may be NULL.
 * "discount" is set to the share of its true estimate that the path is charged.
 */
static Path *
make_partial_path(const AggregatePath *serial, double *discount)
{
	const RowsPath *rows = as_rows_path(linitial(serial->custom.custom_paths));
	Cost cost = serial->custom.path.total_cost;
	Division division;

	if (!rows || !serial->custom.path.parent->consider_parallel)
		return NULL;

	Cost visits = cost_of_unforeseen_visits(rows);

	*discount = cost > 0 ? cost / (cost + serial->waived + visits) : 1;
	if (!divide_rows(rows, cost, *discount, &division))
		return NULL;

	AggregatePath *path = COPY_OF(serial);

	/* With ranges, every process searches every segment, and visits nearly every changed page. */
	Cost by_segments = serial->estimate.exchange;
	Cost by_ranges =
		serial->estimate.exchange_in_ranges +
		(rows->reading.cost - rows->reading.filling + visits) * (1 - 1 / division.divisor);

	if (by_segments <= by_ranges)
		path->plan.ranges.column = NO_COLUMN;
	division.overhead += Min(by_segments, by_ranges) * *discount;
	make_partial(&path->custom, &division);
	return &path->custom.path;
}

static Path *
cheaper_of(Path *path, Path *other)
{
	return is_cheaper(path, other) ? path : other;
}

bool
add_aggregate_path(PlannerInfo *root, bool is_distinct, RelOptInfo *input, RelOptInfo *output,
				   Refusal *refusal)
{
	const Query *query = root->parse;
	const Path *rival = linitial(output->pathlist);
	Goal goal = {root,        output, rival->pathtarget,
				 rival->rows, NULL,   is_distinct ? NIL : (List *) query->havingQual};
	List *routes = routes_to(root, input);
	List *scans = NIL;
	Path *best = NULL;
	ListCell *cell;

	foreach (cell, input->rtekind == RTE_SUBQUERY ? input->pathlist : NIL)
		if (rows_of_subquery(lfirst(cell)))
			scans = lappend(scans, lfirst(cell));
	if (!routes && !scans)
		return refuse(refusal, NO_ROUTE, NULL);
	goal.shape = make_shape(root, is_distinct ? query->distinctClause : query->groupClause,
							goal.target, goal.having, refusal);
	if (!goal.shape)
		return false;
	foreach (cell, routes)
		best = cheaper_of(path_of_route(&goal, lfirst(cell), refusal), best);
	foreach (cell, scans)
		best = cheaper_of(path_of_subquery(&goal, lfirst(cell)), best);
	if (!best)
		return false;
	*refusal = (Refusal){COSTS_MORE, NULL};

	double discount = 1;
	Path *partial = make_partial_path((AggregatePath *) best, &discount);
	bool wins =
		partial && add_path_and_win(output, make_gather_path(root, partial, best->rows, discount));

	/* The server can then sort in the workers too.  It frees a path that loses, hence a copy. */
	if (partial)
		offer_partial_path(output, (Path *) COPY_OF((AggregatePath *) partial));
	return add_path_and_win(output, best) || wins;
}
