/*
 * choice_path.c
 *		Makes the path and the plan of a choice between two plans for a table, a join or groups.
 *
 * Whether a set's members are worth looking up depends on their number, which a plan cannot be sure
 * of: the set may be a parameter, or be computed, or have changed.  So the plan has both ways, and
 * the number at which their work is equal.  It costs what the branch does that the estimate picks.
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

#include "pg/sets/exec/choice_scan.h"
#include "pg/sets/plan/array_path.h"
#include "pg/sets/plan/choice_path.h"

/* Below this much work, the lookups could not gain what planning and starting them takes. */
#define WORK_MIN 200

/* An id that is put in an array, but that a LIMIT spares from being looked up. */
#define ARRAY_ID_WORK 1

/* A trial holds back its rows, so it is made only for a LIMIT that is no more than this. */
#define TRIAL_ROWS_MAX 10000

/*
 * Under UNION ALL a column can be any expression.  If it is also part of a set, the server would
 * have the set read it from the row, of which there is none yet.  So such columns go unnamed.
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

static Plan *
plan_choice(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *targets, List *clauses,
			List *children)
{
	CustomScan *plan = makeNode(CustomScan);

	/*
	 * The branches test the clauses.  Only the one for few ids can have extra columns, to sort by.
	 */
	finish_array_plan(list_nth(children, BRANCH_FEW));
	plan->custom_scan_tlist = columns_of(list_nth(children, BRANCH_MANY));
	plan->custom_plans = children;
	plan->custom_exprs = SETS_OF(path->custom_private);
	plan->custom_private = FIELDS_OF(path->custom_private);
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
	return list_make2(adjust_appendrel_attrs_multilevel(root, (Node *) SETS_OF(private),
#if PG_VERSION_NUM >= 160000
														child, child->top_parent),
#else
														child->relids, child->top_parent_relids),
#endif
					  FIELDS_OF(private));
}

static const CustomPathMethods choice_path_methods = {.CustomName = CHOICE_SCAN_NAME,
													  .PlanCustomPath = plan_choice,
													  .ReparameterizeCustomPathByChild =
														  reparameterize_choice};

/* Does the path return each row as it finds it, and can it be abandoned without a trace? */
static bool
can_be_tried(PlannerInfo *root, const Path *many)
{
	ListCell *cell;

	if (IS_JOIN_REL(many->parent))
		return IsA(driving_scan(many), IndexPath) &&
			   !contain_volatile_functions((Node *) root->parse);

	/* A trial ends on a row that has passed no condition, so nothing may be computed from it. */
	foreach (cell, many->pathtarget->exprs)
		if (!IsA(lfirst(cell), Var))
			return false;
	return (IsA(many, IndexPath) || many->pathtype == T_SeqScan) &&
		   !contain_volatile_functions((Node *) many->parent->baserestrictinfo);
}

static int
as_field(double count)
{
	return (int) Max(Min(count, PG_INT32_MAX), 0);
}

/* The ChoiceFields; NIL if the lookups are never the better way. */
static List *
find_limits(PlannerInfo *root, const Lookups *few, const Path *many, bool is_sorted)
{
	double work = path_work(root, many);
	double wanted = first_rows_wanted(root, many->parent, many->pathkeys);
	bool has_trial = wanted > 0 && wanted <= TRIAL_ROWS_MAX && can_be_tried(root, many);
	double per_id =
		has_trial && !is_sorted && IsA(few->path, IndexPath) && few->path->rows >= wanted
			? ARRAY_ID_WORK
			: few->work.per_id;
	double most = Min((work - few->work.fixed) / few->work.per_id, few->ids_max);

	if (work < WORK_MIN || most < 1)
		return NIL;

	/* If they are spread evenly, n members leave the other branch 1/n of its work for each row. */
	double rows_per_id = few->path->rows / Max(few->ids, 1);
	double few_max = Min(sqrt(work * wanted / rows_per_id / per_id), most);

	if (!has_trial)
	{
		/* A join seldom has a trial, so it trusts in that spread rather than sort many rows. */
		bool trusts = wanted > 0 && IS_JOIN_REL(many->parent) && is_sorted;
		int limit = as_field(trusts ? few_max : most);

		return list_make4_int(limit, limit, 0, 0);
	}

	double trial_max = Min(Max(most, work / per_id), few->ids_max);
	double worth = trial_max * per_id / (work / Max(rows_visited(driving_scan(many)), 1));

	return list_make4_int(as_field(few_max), as_field(trial_max), as_field(wanted),
						  as_field(worth));
}

Path *
make_choice_path(Path *few, Path *many, List *sets, List *fields)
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
	custom->custom_private = list_make2(sets, fields);
	custom->methods = &choice_path_methods;
	return path;
}

Path *
create_choice_path(PlannerInfo *root, const Lookups *few, Path *many)
{
	bool needs_sort = !pathkeys_contained_in(many->pathkeys, few->path->pathkeys);
	List *fields = find_limits(root, few, many, needs_sort);

	if (!fields)
		return NULL;

	Path *lookups =
		needs_sort ? (Path *) create_sort_path(root, many->parent, few->path, many->pathkeys, -1)
				   : few->path;
	Path *path = make_choice_path(lookups, many, few->sets, fields);

	Assert(few->path->param_info == many->param_info);
	lookups->param_info = many->param_info;

	/* Among a join's second branches, the server is to pick as it would have. */
	if (!IS_JOIN_REL(many->parent) && few->ids <= list_nth_int(fields, CHOICE_FEW_MAX))
	{
		Cost cost = cost_of_work(few->work.fixed + Max(few->ids, 1) * few->work.per_id);

		path->total_cost = Min(many->total_cost, many->pathkeys ? cost * ORDER_SURCHARGE : cost);
		path->startup_cost = Min(path->startup_cost, path->total_cost);
	}
	return path;
}
