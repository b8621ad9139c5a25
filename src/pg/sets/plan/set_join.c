/*
 * set_join.c
 *		Adds the joins that start from a table of sets and look up their members.
 *
 * "id <@ ANY (SELECT ids ...)" and the like under EXISTS are semi joins.  PostgreSQL can start a
 * semi join from its inner side only if it can make that side unique, which it knows how to do for
 * "=".  Here a union scan does that: an id is in one of the sets exactly if it is in their union,
 * and it matches the union only once.  The same holds for "&&".
 *
 * A nested loop whose outer side has one row, as the union does, keeps the order of its inner side.
 * PostgreSQL does not know that.  Under ORDER BY and LIMIT it would scan a whole index until it met
 * a member, so we add the ordered join ourselves.
 */
#include "postgres.h"

#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"

#include "pg/common/recognize.h"
#include "pg/common/whole_heap.h"
#include "pg/runtime/memory.h"
#include "pg/sets/exec/union_scan.h"
#include "pg/sets/plan/member_paths.h"
#include "pg/sets/plan/set_join.h"
#include "pg/sets/stats/bitmap_selfuncs.h"
#include "pg/sets/stats/scan_work.h"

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

/* See union_scan.c. */
static bool
comes_in_parts(const PathTarget *sets)
{
	return list_length(sets->exprs) > 1;
}

/* The set's position among that side's columns, or -1 if a union cannot stand for the sets. */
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

	/* The union is written again for each row that is returned. */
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

/*
 * Adds a nested loop that tests each row against the union.  The union is built only once, but the
 * planner would charge it for each rescan, so its cost is added after the loop is costed.
 */
static void
add_testing_path(PlannerInfo *root, RelOptInfo *join, JoinType type, JoinPathExtraData *extra,
				 Path *rows, const Path *united)
{
	CustomPath *built = COPY_OF((CustomPath *) united);

	built->path.startup_cost = built->path.total_cost = 0;

	Path *path = join_paths(root, join, type, *extra, rows, &built->path);

	built->path = *united;
	path->startup_cost += united->total_cost;
	path->total_cost += united->total_cost;
	add_path(join, path);
}

/* Adds the nested loops that start from the union and look up its members. */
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

		/* The lookups were costed for one of the sets, but the union has more members. */
		Cost for_union = Min(lookups->total_cost * join->rows / lookups->rows,
							 rows->cheapest_total_path->total_cost);

		path->total_cost += Max(for_union - united->rows * lookups->total_cost, 0);
		add_path(join, path);
	}
}

/*
 * Adds an ordered join.  If its set is cheap to find, this drops the nested loops in the same
 * order, which scan until a row matches: PostgreSQL underestimates those.
 */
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

/* Joins one set with a table, in the order that the query's LIMIT wants. */
static void
add_ordered_paths(PlannerInfo *root, RelOptInfo *join, JoinPathExtraData *extra, Path *one_set,
				  RelOptInfo *rows)
{
	ListCell *cell;

	if (!heap_is_whole_table(root, rows))
		return;
	foreach (cell, create_ordered_member_paths(root, rows, linitial(extra->restrictlist)))
	{
		Path *inner = lfirst(cell);
		Path *path = join_paths(root, join, JOIN_INNER, *extra, one_set, inner);

		path->pathkeys = inner->pathkeys;
		add_ordered_path(join, path, one_set);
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
		/* The clause is no equality, so inner_unique means that the side has at most one row. */
		if (extra->inner_unique)
			add_ordered_paths(root, join, extra, sets->cheapest_total_path, rows);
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
