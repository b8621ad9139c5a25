/*
 * set_join.c
 *		Offers the planner the joins in which a table of sets leads.
 *
 * "id <@ ANY (SELECT ids ...)" and the like under EXISTS are semi joins.  The server can let a semi
 * join's inner side lead only if it can make that side unique, which it knows how to do for "=".
 * Here the sets' union does that: an id is in one of the sets if it is in their union, and matches
 * the union only once.  The same holds for "&&".
 *
 * A nested loop whose outer side has one row, as the union does, keeps the order of its inner side.
 * The server does not know that, and under a LIMIT would walk a whole index in hope of a member.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/tlist.h"

#include "pg/common/recognize.h"
#include "pg/common/whole_heap.h"
#include "pg/sets/stats/scan_work.h"
#include "pg/sets/exec/union_scan.h"
#include "pg/sets/plan/member_paths.h"
#include "pg/sets/plan/set_join.h"
#include "pg/sets/stats/bitmap_selfuncs.h"

static Plan *
plan_union_scan(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *targets, List *clauses,
				List *children)
{
	CustomScan *plan = makeNode(CustomScan);

	/* The child tests the clauses. */
	plan->custom_plans = children;
	plan->custom_scan_tlist = copyObject(((Plan *) linitial(children))->targetlist);
	plan->custom_private = path->custom_private;
	plan->scan.plan.targetlist = targets;
	plan->methods = &union_scan_methods;
	return &plan->scan.plan;
}

static const CustomPathMethods union_path_methods = {.CustomName = UNION_SCAN_NAME,
													 .PlanCustomPath = plan_union_scan};

static bool
comes_in_parts(const PathTarget *sets)
{
	return list_length(sets->exprs) > 1;
}

/* The position among that side's columns of the set, if a union can stand for it; else -1. */
static int
column_to_unite(PlannerInfo *root, const RelOptInfo *sets, const RestrictInfo *clause)
{
	List *args;
	const SetOperator *known = recognize_call((Node *) clause->clause, &args);
	ListCell *cell;

	if (!known)
		return -1;

	bool is_symmetric = known->meaning == MEANS_OVERLAPS && known->operand == OPERAND_IS_SET;
	int argno = is_symmetric ? bms_overlap(pull_varnos(root, lsecond(args)), sets->relids)
							 : known->set_argno;
	Node *other = list_nth(args, 1 - argno);

	/* An id is in only one part of a union, but a set can overlap several. */
	if (is_symmetric && comes_in_parts(sets->reltarget))
		return -1;
	if ((!is_membership_operator(known) && !is_symmetric) ||
		bms_overlap(pull_varnos(root, other), sets->relids) || contain_volatile_functions(other))
		return -1;
	foreach (cell, sets->reltarget->exprs)
		if (IsA(lfirst(cell), Var) && equal(lfirst(cell), list_nth(args, argno)))
			return foreach_current_index(cell);
	return -1;
}

static Path *
create_union_path(PlannerInfo *root, Path *child, int column)
{
	CustomPath *custom = makeNode(CustomPath);
	Path *path = &custom->path;
	double bytes = child->rows * mean_set_bytes(root, list_nth(child->pathtarget->exprs, column));

	*path = *child;
	NodeSetTag(path, T_CustomPath);
	path->pathtype = T_CustomScan;
	path->pathkeys = NIL;
	path->rows = comes_in_parts(child->pathtarget) ? child->rows : 1;

	/* Each row that is returned has the union written anew. */
	path->total_cost += cost_of_work(child->rows * SET_WORK + path->rows * bytes * BYTE_WORK);
	path->startup_cost = path->total_cost;
	custom->custom_paths = list_make1(child);
	custom->custom_private = list_make1_int(column);
	custom->methods = &union_path_methods;
	return path;
}

static Path *
join_paths(PlannerInfo *root, RelOptInfo *join, JoinType type, JoinPathExtraData extra, Path *outer,
		   Path *inner)
{
	JoinCostWorkspace costs;

	extra.inner_unique = false;
	initial_cost_nestloop(root, &costs, type, outer, inner, &extra);
	return (Path *) create_nestloop_path(root, join, type, &costs, &extra, outer, inner,
										 extra.restrictlist, NIL, NULL);
}

/* The union is on the inside, where it is built once and then tested against each row. */
static void
add_testing_path(PlannerInfo *root, RelOptInfo *join, JoinType type, JoinPathExtraData *extra,
				 Path *rows, const Path *united)
{
	CustomPath *built = memcpy(palloc(sizeof(CustomPath)), united, sizeof(CustomPath));

	built->path.startup_cost = built->path.total_cost = 0;

	Path *path = join_paths(root, join, type, *extra, rows, &built->path);

	built->path = *united;
	path->startup_cost += united->total_cost;
	path->total_cost += united->total_cost;
	add_path(join, path);
}

static void
add_leading_paths(PlannerInfo *root, RelOptInfo *join, JoinPathExtraData *extra, Path *united,
				  const RelOptInfo *rows)
{
	ListCell *cell;

	foreach (cell, rows->cheapest_parameterized_paths)
	{
		Path *lookups = lfirst(cell);

		if (!lookups->param_info || !bms_is_subset(PATH_REQ_OUTER(lookups), united->parent->relids))
			continue;

		Path *path = join_paths(root, join, JOIN_INNER, *extra, united, lookups);

		/* The lookups were costed for one of the sets. */
		Cost for_union = Min(lookups->total_cost * join->rows / lookups->rows,
							 rows->cheapest_total_path->total_cost);

		path->total_cost += Max(for_union - united->rows * lookups->total_cost, 0);
		add_path(join, path);
	}
}

/* The joins of one set with a table that are in the query's order. */
static List *
ordered_joins(PlannerInfo *root, RelOptInfo *join, JoinPathExtraData *extra, Path *one_set,
			  RelOptInfo *rows)
{
	List *paths = NIL;
	ListCell *cell;

	if (!heap_is_whole_table(root, rows))
		return NIL;
	foreach (cell, create_ordered_member_paths(root, rows, linitial(extra->restrictlist)))
	{
		Path *inner = lfirst(cell);
		Path *path = join_paths(root, join, JOIN_INNER, *extra, one_set, inner);

		path->pathkeys = inner->pathkeys;
		paths = lappend(paths, path);
	}
	return paths;
}

/* If finding the set takes next to nothing, the path displaces those that hope for a member. */
static void
add_ordered_path(RelOptInfo *join, Path *path, const Path *one_set)
{
	ListCell *cell;

	if (one_set->total_cost <= cost_of_work(NEGLIGIBLE_WORK))
		foreach (cell, join->pathlist)
		{
			const Path *other = lfirst(cell);

			if (!IsA(other, NestPath) || other->param_info ||
				compare_pathkeys(other->pathkeys, path->pathkeys) != PATHKEYS_EQUAL)
				continue;
			cap_costs(path, other);
			join->pathlist = foreach_delete_current(join->pathlist, cell);
		}
	add_path(join, path);
}

static void
add_ordered_paths(PlannerInfo *root, RelOptInfo *join, JoinPathExtraData *extra, Path *one_set,
				  RelOptInfo *rows)
{
	ListCell *cell;

	foreach (cell, ordered_joins(root, join, extra, one_set, rows))
		add_ordered_path(join, lfirst(cell), one_set);
}

static bool
can_be_read_twice(PlannerInfo *root, const RelOptInfo *sets)
{
	return sets->reloptkind == RELOPT_BASEREL && heap_is_whole_table(root, sets) &&
		   !root->rowMarks && !contain_volatile_functions((Node *) sets->baserestrictinfo);
}

/*
 * For an inner join with several sets, the union finds the rows in order, and then each its sets.
 */
static void
add_ordered_pairs(PlannerInfo *root, RelOptInfo *join, JoinPathExtraData *extra, RelOptInfo *rows,
				  RelOptInfo *sets, Var *column)
{
	PathTarget *only_set = create_empty_pathtarget();
	ListCell *cell;

	add_column_to_pathtarget(only_set, (Expr *) column, 0);

	Path *each = (Path *) create_projection_path(root, sets, sets->cheapest_total_path, only_set);
	Path *united = create_union_path(root, each, 0);

	foreach (cell, ordered_joins(root, join, extra, united, rows))
	{
		Path *members = lfirst(cell);

		members->parent = rows;
		members->pathtarget = rows->reltarget;
		members->rows = Min(join->rows, rows->rows);

		Path *path = join_paths(root, join, JOIN_INNER, *extra, members,
								(Path *) create_material_path(sets, sets->cheapest_total_path));

		path->pathkeys = members->pathkeys;
		add_ordered_path(join, path, united);
	}
}

void
add_set_join_paths(PlannerInfo *root, RelOptInfo *join, RelOptInfo *rows, RelOptInfo *sets,
				   JoinType type, JoinPathExtraData *extra)
{
	if ((type != JOIN_INNER && type != JOIN_SEMI && type != JOIN_ANTI) ||
		list_length(extra->restrictlist) != 1 || sets->lateral_relids || rows->lateral_relids ||
		sets->cheapest_total_path->param_info || rows->cheapest_total_path->param_info)
		return;

	const RestrictInfo *clause = linitial(extra->restrictlist);
	int column = column_to_unite(root, sets, clause);

	if (column < 0)
		return;
	if (type == JOIN_INNER)
	{
		/* The clause is no equality, so it is the side's own conditions that make it unique. */
		if (extra->inner_unique)
			add_ordered_paths(root, join, extra, sets->cheapest_total_path, rows);
		else if (root->query_pathkeys && root->tuple_fraction > 0 && can_be_read_twice(root, sets))
			add_ordered_pairs(root, join, extra, rows, sets,
							  list_nth(sets->reltarget->exprs, column));
		return;
	}

	Path *united = create_union_path(root, sets->cheapest_total_path, column);

	if (type == JOIN_SEMI)
		add_leading_paths(root, join, extra, united, rows);
	if (comes_in_parts(united->pathtarget) || (type == JOIN_ANTI && clause->is_pushed_down))
		return;
	add_testing_path(root, join, type, extra, rows->cheapest_total_path, united);
	if (type == JOIN_SEMI)
		add_ordered_paths(root, join, extra, united, rows);
}
