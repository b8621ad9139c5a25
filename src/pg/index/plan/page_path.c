/*
 * page_path.c
 *		Splits a query's output into sort keys, columns that go through the sort with them, and
 *		columns that are fetched from the table afterwards.
 *
 * Like an ordered scan of a B-tree, the node computes the select list only for a few rows.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "access/sysattr.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/tlist.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"

#include "pg/index/exec/comparison.h"
#include "pg/index/exec/page_node.h"
#include "pg/index/exec/pager.h"
#include "pg/index/plan/division.h"
#include "pg/index/plan/harmless.h"
#include "pg/index/plan/page_cost.h"
#include "pg/index/plan/page_path.h"
#include "pg/runtime/memory.h"

/* For a limit that is not known yet. */
#define USUAL_PAGE_ROWS 20

typedef struct PagePath
{
	CustomPath custom;
	PagePlan plan;
} PagePath;

/* What is the same for every way to the rows. */
typedef struct Goal
{
	PlannerInfo *root;
	RelOptInfo *output;
	PagePlan plan;
	List *keys;
	List *columns; /* the other Vars and placeholders of the select list */
} Goal;

/* It stands for count(*) OVER (), since EXPLAIN can show a window function only in a WindowAgg. */
static Node *
make_total(void)
{
	Aggref *total = makeNode(Aggref);

	total->aggfnoid = F_COUNT_;
	total->aggtype = total->aggtranstype = INT8OID;
	total->aggstar = true;
	total->aggkind = AGGKIND_NORMAL;
	total->location = -1;
	return (Node *) total;
}

static Node *
with_total(Node *node, void *context)
{
	if (node && IsA(node, WindowFunc))
		return make_total();
	return expression_tree_mutator(node, with_total, context);
}

static Node *
or_null(Node *count)
{
	return count ? count : (Node *) makeNullConst(INT8OID, -1, InvalidOid);
}

static Plan *
make_plan(PlannerInfo *root, RelOptInfo *rel, CustomPath *custom, List *target, List *clauses,
		  List *children)
{
	const Request *request = &as_rows_path(linitial(custom->custom_paths))->match->request;
	CustomScan *scan = makeNode(CustomScan);

	scan->scan.plan.targetlist = (List *) with_total((Node *) target, NULL);
	scan->custom_plans = children;
	scan->custom_exprs =
		list_make2(or_null(root->parse->limitOffset), or_null(root->parse->limitCount));
	scan->custom_private = encode_page_plan(&((PagePath *) custom)->plan);
	scan->custom_scan_tlist = make_scan_tlist(
		lappend(list_concat_copy(request->outputs, request->fetched), make_total()));
	scan->methods = &page_scan_methods;
	return (Plan *) scan;
}

static bool
is_total(const Query *query, const WindowFunc *call)
{
	ListCell *cell;

	foreach (cell, query->windowClause)
	{
		const WindowClause *window = lfirst(cell);

		if (window->winref == call->winref)
			return call->winfnoid == F_COUNT_ && !call->aggfilter && !window->partitionClause &&
				   !window->orderClause && window->frameOptions == FRAMEOPTION_DEFAULTS;
	}
	return false;
}

static bool
find_keys(Goal *goal, Refusal *refusal)
{
	List *clauses = goal->root->parse->sortClause;
	ListCell *cell;

	goal->plan.keys = palloc0(list_length(clauses) * sizeof(SortKeyPlan));
	foreach (cell, clauses)
	{
		SortGroupClause *clause = lfirst(cell);
		Node *key = get_sortgroupclause_expr(clause, goal->root->processed_tlist);
		bool descending;

		if (contain_window_function(key))
			return refuse(refusal, "the rows are sorted by a window function", NULL);
		if (!contain_var_clause(key))
			continue;
		get_equality_op_for_ordering_op(clause->sortop, &descending);
		goal->keys = lappend(goal->keys, key);
		goal->plan.keys[goal->plan.key_count++] = (SortKeyPlan){
			clause->sortop, exprCollation(key), descending, clause->nulls_first, NO_COLUMN};
	}
	return goal->keys || refuse(refusal, "the rows are not sorted by any column", NULL);
}

static bool
find_columns(Goal *goal, Refusal *refusal)
{
	const Query *query = goal->root->parse;
	ListCell *output;
	ListCell *cell;

	if (query->hasDistinctOn)
		return refuse(refusal, "the query has DISTINCT ON", NULL);
	if (query->hasTargetSRFs)
		return refuse(refusal, "a function in the select list returns a set", NULL);
	foreach (output, goal->root->upper_targets[UPPERREL_FINAL]->exprs)
	{
		/* The server calls it for the rows of the offset too. */
		if (contain_volatile_functions(lfirst(output)))
			return refuse(refusal, "%s is volatile", lfirst(output));
		if (list_member(goal->keys, lfirst(output)))
			continue;
		foreach (cell, pull_var_clause(lfirst(output),
									   PVC_INCLUDE_WINDOWFUNCS | PVC_INCLUDE_PLACEHOLDERS))
			if (IsA(lfirst(cell), WindowFunc) && !is_total(query, lfirst(cell)))
				return refuse(refusal, "a window function is not count(*) OVER ()", NULL);
			else if (IsA(lfirst(cell), WindowFunc))
				goal->plan.has_total = true;
			else if (!list_member(goal->keys, lfirst(cell)))
				goal->columns = list_append_unique(goal->columns, lfirst(cell));
	}
	return list_length(goal->keys) + list_length(goal->columns) < MaxTupleAttributeNumber ||
		   refuse(refusal, "the query has too many columns", NULL);
}

/* The column that the key is, if its dictionary has the key's order; otherwise NO_COLUMN. */
static int
coded_column(const Match *match, Node *expression, const SortKeyPlan *key)
{
	int column = column_of(&match->scope, expression);

	if (column == NO_COLUMN)
		return NO_COLUMN;

	const ColumnType *type = &match->scope.types.types[column];
	Oid less_than = key->descending ? get_commutator(key->sorts_before) : key->sorts_before;

	return less_than == type->less_than && key->collation == type->collation ? column : NO_COLUMN;
}

static bool
steps_cannot_fail(const Match *match)
{
	ListCell *cell;

	foreach (cell, match->steps)
	{
		const MatchedStep *step = lfirst(cell);

		if (!(step->plan.kind == STEP_CONDITION &&
			  is_all_searches(&match->scope, linitial(step->expressions))) &&
			!cannot_fail((Node *) step->expressions))
			return false;
	}
	return true;
}

/* A row may be dropped early only if that hides no error of a key or of a condition. */
static PagePlan
plan_for_match(const Goal *goal, const Match *match)
{
	PagePlan plan = goal->plan;
	List *keys = list_truncate(list_copy(match->outputs), plan.key_count);

	plan.keys = palloc(plan.key_count * sizeof(SortKeyPlan));
	memcpy(plan.keys, goal->plan.keys, plan.key_count * sizeof(SortKeyPlan));
	for (int i = 0; i < plan.key_count; i++)
	{
		plan.keys[i].column = coded_column(match, list_nth(keys, i), &plan.keys[i]);
		plan.coded_keys += plan.coded_keys == i && plan.keys[i].column != NO_COLUMN;
	}
	if (!cannot_fail((Node *) keys))
		plan.coded_keys = 0;
	plan.defers_checks = !plan.has_total && steps_cannot_fail(match);
	return plan;
}

/* A few documents are sooner read from the table than put together from their keys. */
static bool
has_document(List *columns)
{
	ListCell *cell;

	foreach (cell, columns)
		if (type_is_document(getBaseType(exprType(lfirst(cell)))))
			return true;
	return false;
}

static bool
is_table_column(Node *node, const Route *route)
{
	const Var *column = (Var *) node;

	return IsA(node, Var) && (Index) column->varno == route->table->relid &&
		   (column->varattno >= SelfItemPointerAttributeNumber ||
			column->varattno == TableOidAttributeNumber);
}

/*
 * If the index lacks one column, the row must be fetched anyway, and gives them all.  A key after
 * the first only breaks ties, and so may come from the table too.
 */
static RowsPath *
make_rows_for_page(const Goal *goal, const Route *route, Refusal *refusal)
{
	Request request = {
		.root = goal->root, .route = route, .outputs = list_concat_copy(goal->keys, goal->columns)};
	RowsPath *rows =
		has_document(goal->columns) ? NULL : make_rows_path(&request, goal->output, &(Refusal){0});
	ListCell *cell;

	if (rows)
		return rows;
	request.outputs = list_copy(goal->keys);
	for_each_from (cell, goal->keys, 1)
		if (is_table_column(lfirst(cell), route))
			request.counted = bms_add_member(request.counted, foreach_current_index(cell));
	foreach (cell, goal->columns)
		if (is_table_column(lfirst(cell), route))
			request.fetched = lappend(request.fetched, lfirst(cell));
		else
			request.outputs = lappend(request.outputs, lfirst(cell));
	return make_rows_path(&request, goal->output, refusal);
}

static void
set_size(PagePath *page, int64 offset, int64 limit)
{
	const RowsPath *rows = as_rows_path(linitial(page->custom.custom_paths));
	Path *path = &page->custom.path;
	Cost startup = 0;
	Cost total = 1;

	/* For costs from 0 to 1, the startup cost becomes the share of the rows that is skipped. */
	path->rows = rows->custom.path.rows;
	adjust_limit_rows_costs(&path->rows, &startup, &total, offset, limit);
	cost_page(path, &page->plan, rows, startup * rows->custom.path.rows);
}

static PagePath *
make_path(const Goal *goal, RowsPath *rows)
{
	static const CustomPathMethods methods = {.CustomName = PAGE_NODE, .PlanCustomPath = make_plan};
	PagePath *path = palloc(sizeof(PagePath));

	init_custom_path(&path->custom, &methods, goal->output,
					 goal->root->upper_targets[UPPERREL_FINAL], list_make1(rows));
	path->custom.flags = 0;
	path->custom.path.parallel_safe = false;
	path->custom.path.pathkeys = goal->root->sort_pathkeys;
	path->plan = plan_for_match(goal, rows->match);
	return path;
}

/*
 * NULL if workers are no help, as for a deep page, which they cannot survey.  One process gives all
 * the rows, so a plain Gather keeps their order.
 */
static Path *
make_parallel_path(PlannerInfo *root, const PagePath *serial, int64 offset)
{
	const Path *costs = &serial->custom.path;
	Division division;

	if (offset < 0 || offset >= SURVEYED_OFFSET_MIN ||
		!divide_rows(as_rows_path(linitial(serial->custom.custom_paths)), costs->startup_cost, 1,
					 &division))
		return NULL;

	/* The server keeps workers away from any window function, but the total is the whole team's. */
	List *outputs = (List *) with_total((Node *) costs->pathtarget->exprs, NULL);

	/* Each process evaluates these for itself, and all must agree. */
	Node *counts = (Node *) list_make2(root->parse->limitOffset, root->parse->limitCount);

	if (!is_parallel_safe(root, (Node *) list_make2(outputs, counts)) ||
		contain_volatile_functions(counts))
		return NULL;

	PagePath *page = COPY_OF(serial);
	Path *path = &page->custom.path;

	make_partial(&page->custom, &division);
	path->total_cost = path->startup_cost + costs->total_cost - costs->startup_cost;
	path->pathtarget = copy_pathtarget(path->pathtarget);
	path->pathtarget->exprs = outputs;

	Path *gather = make_gather_path(root, path, costs->rows, 1);

	gather->pathkeys = path->pathkeys;
	return gather;
}

static RelOptInfo *
whole_join(PlannerInfo *root)
{
#if PG_VERSION_NUM >= 160000
	Relids all = root->all_query_rels;
#else
	Relids all = root->all_baserels;
#endif
	int only;

	return bms_get_singleton_member(all, &only) ? find_base_rel(root, only)
												: find_join_rel(root, all);
}

/*
 * The server takes an unknown limit for a tenth of the rows, which makes an ordered scan of a
 * B-tree look slow.  Most pages are far shorter, so the node must win for a short one too.
 */
static bool
loses_short_page(PagePath page, const RelOptInfo *output, const FinalPathExtraData *extra)
{
	int64 offset = Max(extra->offset_est, 0);
	int64 limit = extra->count_est > 0 ? extra->count_est : USUAL_PAGE_ROWS;
	ListCell *cell;

	set_size(&page, offset, limit);
	foreach (cell, output->pathlist)
	{
		Path rival = *castNode(LimitPath, lfirst(cell))->subpath;

		adjust_limit_rows_costs(&rival.rows, &rival.startup_cost, &rival.total_cost, offset, limit);
		if (compare_path_costs(&rival, &page.custom.path, TOTAL_COST) < 0)
			return true;
	}
	return false;
}

/*
 * Before PostgreSQL 17, a WindowAgg is taken to give its first row at once, though a total needs
 * all of them.  Drops the plans that look cheaper than the page only for that reason.
 */
static void
drop_underrated_totals(Path *page, RelOptInfo *output)
{
	ListCell *cell;

	foreach (cell, output->pathlist)
		if (compare_path_costs(castNode(LimitPath, lfirst(cell))->subpath, page, TOTAL_COST) > 0)
			output->pathlist = foreach_delete_current(output->pathlist, cell);
}

static bool
has_only_limits(const RelOptInfo *output)
{
	ListCell *cell;

	foreach (cell, output->pathlist)
		if (!IsA(lfirst(cell), LimitPath))
			return false;
	return true;
}

bool
add_page_path(PlannerInfo *root, RelOptInfo *output, const FinalPathExtraData *extra,
			  Refusal *refusal)
{
	Goal goal = {.root = root,
				 .output = output,
				 .plan.with_ties = root->parse->limitOption == LIMIT_OPTION_WITH_TIES};
	RelOptInfo *join = whole_join(root);
	List *routes = routes_to(root, join);
	PagePath *best = NULL;
	ListCell *cell;

	if (IS_DUMMY_REL(join))
		return true;
	if (!routes)
		return refuse(refusal, NO_ROUTE, NULL);
	if (!find_keys(&goal, refusal) || !find_columns(&goal, refusal))
		return false;

	/* Beside a B-tree that finds the page at once, even planning the node would take too long. */
	if (!goal.plan.has_total &&
		is_cheaper(linitial(output->pathlist), &(Path){.total_cost = least_cost_of_page()}))
		return refuse(refusal, COSTS_MORE, NULL);
	foreach (cell, routes)
	{
		RowsPath *rows = make_rows_for_page(&goal, lfirst(cell), refusal);
		PagePath *path = rows ? make_path(&goal, rows) : NULL;

		if (path)
			set_size(path, extra->offset_est, extra->count_est);
		if (is_cheaper((Path *) path, (Path *) best))
			best = path;
	}
	if (!best)
		return false;
	*refusal = (Refusal){COSTS_MORE, NULL};

	/* Another extension may have added paths of its own. */
	if (has_only_limits(output))
	{
		if (goal.plan.has_total && PG_VERSION_NUM < 170000)
			drop_underrated_totals(&best->custom.path, output);
		else if (!goal.plan.has_total && (extra->count_est < 0 || extra->offset_est < 0) &&
				 loses_short_page(*best, output, extra))
			return false;
	}

	Path *parallel = make_parallel_path(root, best, extra->offset_est);

	return add_path_and_win(output,
							is_cheaper(parallel, (Path *) best) ? parallel : &best->custom.path);
}
