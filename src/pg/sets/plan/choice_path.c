/*
 * choice_path.c
 *		Makes the path and the plan of a choice between two plans, for a table or an aggregate.
 *
 * Whether a set's members are worth looking up depends on their number, which the planner cannot be
 * sure of: the set may be a parameter, or be computed, or change after planning.  So the plan holds
 * both ways, and the number of members at which they take equal work.  The path's cost is that of
 * the branch which the estimated number would choose.
 */
#include "postgres.h"

#include <math.h>

#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/appendinfo.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/tlist.h"

#include "pg/sets/plan/array_path.h"
#include "pg/sets/plan/choice_path.h"
#include "pg/sets/plan/sublink_union.h"

/* If the other branch takes less work than this, a choice costs more than it could save. */
#define WORK_MIN 200

/* The work of putting an id in an array, if a LIMIT stops the scan before it is looked up. */
#define ARRAY_ID_WORK 1

/* A trial holds back its rows, so it is made only for a LIMIT that is no more than this. */
#define TRIAL_ROWS_MAX 10000

/*
 * Makes the custom_scan_tlist.  Under UNION ALL a column can be any expression, even one that is
 * also part of a set.  Setrefs would then make the set read it from the scan tuple, before there is
 * one.  So a column without Vars or aggregates is listed as a NULL of its type.
 */
static List *
columns_of(const Plan *branch)
{
	List *columns = copyObject(branch->targetlist);
	ListCell *cell;

	foreach (cell, columns)
	{
		TargetEntry *column = lfirst(cell);
		Node *value = (Node *) column->expr;

		if (!contain_var_clause(value) && !contain_agg_clause(value))
			column->expr =
				(Expr *) makeNullConst(exprType(value), exprTypmod(value), exprCollation(value));
	}
	return columns;
}

/* May the path return rows that fail its qual?  Not if it computes anything from them. */
static bool
has_plain_columns(const Path *path)
{
	ListCell *cell;

	foreach (cell, path->pathtarget->exprs)
		if (!IsA(lfirst(cell), Var) && !IsA(lfirst(cell), Const))
			return false;
	return true;
}

/* Would a scan's qual compute one of the sets for each row? */
static bool
has_computed_set(List *sets)
{
	ListCell *cell;

	foreach (cell, sets)
		if (!IsA(lfirst(cell), Const) && !IsA(lfirst(cell), Param) && !IsA(lfirst(cell), Var))
			return true;
	return false;
}

/* A pseudoconstant qual puts a Result above a branch's scan. */
static Plan *
scan_of(Plan *branch)
{
	return IsA(branch, Result) ? outerPlan(branch) : branch;
}

/*
 * Takes the qual from a child scan, as postgres_fdw does from its outer plan, and has the scan
 * return the columns that the qual needs, as resjunk.  The qual keeps its order, so row-level
 * security still comes first.
 */
static List *
lift_qual(Plan *branch)
{
	Plan *scan = scan_of(branch);
	List *qual = scan->qual;
	List *columns = list_copy(branch->targetlist);
	ListCell *cell;

	/* A scan with a custom_scan_tlist may be unable to return other columns. */
	if (!qual || (IsA(scan, CustomScan) && ((CustomScan *) scan)->custom_scan_tlist))
		return NIL;
	foreach (cell, pull_var_clause((Node *) qual, PVC_RECURSE_PLACEHOLDERS))
		if (!tlist_member(lfirst(cell), columns))
			columns = lappend(columns,
							  makeTargetEntry(copyObject(lfirst(cell)),
											  (AttrNumber) (list_length(columns) + 1), NULL, true));
	branch->targetlist = columns;
	scan->targetlist = copyObject(columns);
	scan->qual = NIL;
	return qual;
}

/* The branches have the relation's clauses in their own quals, so "clauses" is not needed. */
static Plan *
plan_choice(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *targets, List *clauses,
			List *children)
{
	CustomScan *plan = makeNode(CustomScan);
	Choice choice = choice_decode(path->custom_private);
	Plan *many = list_nth(children, BRANCH_MANY);

	finish_array_plan(list_nth(children, BRANCH_FEW));
	if (IS_SIMPLE_REL(rel))
		scan_of(many)->qual = qual_with_unions(root, rel, scan_of(many)->qual);
	if (choice.trial_rows > 0 || (IS_SIMPLE_REL(rel) && has_computed_set(choice.sets) &&
								  has_plain_columns(list_nth(path->custom_paths, BRANCH_MANY))))
		choice.filter = lift_qual(many);

	/* The other branch has the same columns, but for resjunk ones. */
	plan->custom_scan_tlist = columns_of(many);
	plan->custom_plans = children;
	plan->custom_exprs = choice_encode(choice);
	plan->scan.plan.targetlist = targets;
	plan->scan.scanrelid = rel->relid;
	plan->flags = path->flags;
	plan->methods = &choice_scan_methods;
	return &plan->scan.plan;
}

/* In a partitionwise join, a set from the other table becomes one from its partition. */
static List *
reparameterize_choice(PlannerInfo *root, List *private, RelOptInfo *child)
{
#if PG_VERSION_NUM >= 160000
	return (List *) adjust_appendrel_attrs_multilevel(root, (Node *) private, child,
													  child->top_parent);
#else
	return (List *) adjust_appendrel_attrs_multilevel(root, (Node *) private, child->relids,
													  child->top_parent_relids);
#endif
}

static const CustomPathMethods choice_path_methods = {.CustomName = CHOICE_SCAN_NAME,
													  .PlanCustomPath = plan_choice,
													  .ReparameterizeCustomPathByChild =
														  reparameterize_choice};

/* Does the path return each row as it finds it, and can it be abandoned with no side effect? */
static bool
can_be_tried(const Path *many)
{
	return (IsA(many, IndexPath) || many->pathtype == T_SeqScan) && has_plain_columns(many) &&
		   !contain_volatile_functions((Node *) many->parent->baserestrictinfo);
}

static int
as_limit(double count)
{
	return (int) Max(Min(count, PG_INT32_MAX), 0);
}

/* Fills in the limits of a choice.  Returns false if the lookups are never the better way. */
static bool
find_limits(PlannerInfo *root, const Lookups *few, const Path *many, bool is_sorted, Choice *choice)
{
	double work = path_work(root, many);
	double wanted = first_rows_wanted(root, many->parent, many->pathkeys);
	double most = Min((work - few->work.fixed) / few->work.per_id, few->ids_max);

	if (work < WORK_MIN || most < 1)
		return false;
	choice->few_max = choice->trial_max = as_limit(most);
	if (wanted <= 0 || wanted > TRIAL_ROWS_MAX || !can_be_tried(many))
		return true;

	bool stops_early = !is_sorted && IsA(few->path, IndexPath) && few->path->rows >= wanted;
	double per_id = stops_early ? ARRAY_ID_WORK : few->work.per_id;
	double rows_per_id = few->path->rows / Max(few->ids, 1);
	double trial_max = Min(Max(most, work / per_id), few->ids_max);

	/*
	 * With n members spread evenly, "many" does 1/n of its whole work to find each one, while the
	 * lookups' work grows with n.  The two are equal at this square root.
	 */
	choice->few_max = as_limit(Min(sqrt(work * wanted / rows_per_id / per_id), most));
	choice->trial_max = as_limit(trial_max);
	choice->trial_rows = as_limit(wanted);
	choice->trial_worth = as_limit(trial_max * per_id / (work / Max(rows_visited(many), 1)));
	return true;
}

Path *
make_choice_path(Path *few, Path *many, Choice choice)
{
	CustomPath *custom = makeNode(CustomPath);
	Path *path = &custom->path;

	*path = *many;
	NodeSetTag(path, T_CustomPath);
	path->pathtype = T_CustomScan;
	path->parallel_safe = few->parallel_safe && many->parallel_safe;
#if PG_VERSION_NUM >= 150000
	custom->flags = CUSTOMPATH_SUPPORT_PROJECTION;
#endif
#if PG_VERSION_NUM >= 180000
	path->disabled_nodes = Min(few->disabled_nodes, many->disabled_nodes);
#endif
	custom->custom_paths = list_make2(few, many);
	custom->custom_private = choice_encode(choice);
	custom->methods = &choice_path_methods;
	return path;
}

Path *
create_choice_path(PlannerInfo *root, const Lookups *few, Path *many)
{
	bool needs_sort = !pathkeys_contained_in(many->pathkeys, few->path->pathkeys);
	Choice choice = {.sets = few->sets};

	if (!find_limits(root, few, many, needs_sort, &choice))
		return NULL;

	Path *lookups =
		needs_sort ? (Path *) create_sort_path(root, many->parent, few->path, many->pathkeys, -1)
				   : few->path;
	Path *path = make_choice_path(lookups, many, choice);

	Assert(few->path->param_info == many->param_info);
	lookups->param_info = many->param_info;
	if (few->ids <= choice.few_max)
	{
		Cost cost = cost_of_work(few->work.fixed + Max(few->ids, 1) * few->work.per_id);

		path->total_cost = Min(many->total_cost, many->pathkeys ? cost * ORDER_SURCHARGE : cost);
		path->startup_cost = Min(path->startup_cost, path->total_cost);
		path->rows = clamp_row_est(path->rows * (1 - few->dropped));
	}
	return path;
}
