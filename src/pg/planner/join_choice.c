/*
 * join_choice.c
 *		Plans a query's joins a second time, for a small set, and chooses when the query runs.
 *
 * A join that suits the estimate of a set can be ruinous for the set itself.  It may read all of
 * another table for twenty ids, or walk that table's index in hope of a member, for a LIMIT.  So
 * the server is shown the set's table with only a few rows, and the join that it then finds becomes
 * the first branch of a choice (choice_path.c).
 */
#include "postgres.h"

#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "parser/parsetree.h"

#include "pg/planner/choice_path.h"
#include "pg/planner/choice_scan.h"
#include "pg/planner/id_scan.h"
#include "pg/planner/join_choice.h"
#include "pg/planner/membership.h"
#include "pg/planner/peek.h"
#include "pg/planner/whole_heap.h"

/* A choice is made only if it could save all but this share of the work. */
#define WORK_SHARE_MAX 0.25

/* A table whose rows are found by a set. */
typedef struct Leader
{
	RelOptInfo *rel;
	Node *set;
	KeyShape shape;
	bool is_guessed; /* the set cannot be seen yet */
} Leader;

/* The paths of a foreign table, a subquery or another extension may not bear making two plans. */
static bool
can_be_scanned_twice(PlannerInfo *root, RelOptInfo *rel)
{
	const RangeTblEntry *entry = planner_rt_fetch(rel->relid, root);

	if (IS_DUMMY_REL(rel))
		return true;
	if (entry->inh)
		return !IsA(rel->cheapest_total_path, CustomPath);
	if (entry->rtekind == RTE_RELATION)
		return heap_is_whole_table(root, rel);

	/* All scans of a recursive query's rows share one position in them. */
	return entry->rtekind != RTE_SUBQUERY && !entry->self_reference;
}

static bool
can_be_planned_twice(PlannerInfo *root)
{
	/* A custom scan can pass on neither a lateral reference nor a changed partition's row id. */
	if (root->hasLateralRTEs || root->row_identity_vars)
		return false;
	for (int i = 1; i < root->simple_rel_array_size; i++)
	{
		RelOptInfo *rel = root->simple_rel_array[i];

		if (rel && IS_SIMPLE_REL(rel) && !can_be_scanned_twice(root, rel))
			return false;
	}
	return true;
}

static bool
adapts_to_set(const Path *path)
{
	List *parts = IsA(path, AppendPath)        ? ((const AppendPath *) path)->subpaths
				  : IsA(path, MergeAppendPath) ? ((const MergeAppendPath *) path)->subpaths
											   : NIL;
	ListCell *cell;

	foreach (cell, parts)
		if (adapts_to_set(lfirst(cell)))
			return true;
	return is_custom(path, ID_SCAN_NAME) || is_custom(path, CHOICE_SCAN_NAME);
}

static bool
has_adapting_path(const RelOptInfo *rel)
{
	ListCell *cell;

	foreach (cell, rel->pathlist)
		if (!((Path *) lfirst(cell))->param_info && adapts_to_set(lfirst(cell)))
			return true;
	return false;
}

/* The table with the fewest rows.  Without a LIMIT, the estimate of a set that is seen will do. */
static bool
find_leader(PlannerInfo *root, List *rels, bool is_limited, Leader *leader)
{
	ListCell *each_rel;
	ListCell *each_clause;

	*leader = (Leader){0};
	foreach (each_rel, rels)
	{
		RelOptInfo *rel = lfirst(each_rel);
		Membership match;

		foreach (each_clause, rel->baserestrictinfo)
			if (match_membership(root, rel, (Node *) lfirst_node(RestrictInfo, each_clause)->clause,
								 &match) &&
				(!leader->rel || rel->rows < leader->rel->rows) && has_adapting_path(rel) &&
				(is_limited || !peek_value(root, match.given)))
				*leader = (Leader){rel, match.set, key_shape(root, rel, match.key),
								   !peek_value(root, match.given)};
	}
	return leader->rel && leader->rel->rows > ASSUMED_IDS * leader->shape.rows_per_id;
}

/* Leaves the table, and the query's list of joins, as it found them. */
static RelOptInfo *
search_for_few(PlannerInfo *root, List *rels, join_search_hook_type search, const Leader *leader,
			   List *earlier_joins)
{
	RelOptInfo *rel = leader->rel;
	RelOptInfo saved = *rel;
	List *joins = root->join_rel_list;
	struct HTAB *joins_by_relids = root->join_rel_hash;
	ListCell *cell;

	rel->rows = clamp_row_est(ASSUMED_IDS * leader->shape.rows_per_id);
	rel->pathlist = rel->partial_pathlist = NIL;
	rel->consider_partitionwise_join = false;
	foreach (cell, saved.pathlist)
	{
		Path *path = lfirst(cell);

		if (path->param_info || !adapts_to_set(path))
			continue;

		/* This adds no node to the plan, and only carries the other estimate. */
		path = (Path *) create_projection_path(root, rel, path, rel->reltarget);
		path->rows = rel->rows;
		path->startup_cost = 0;
		path->total_cost = cost_of_work(ASSUMED_IDS * id_scan_work(leader->shape));
		rel->pathlist = lappend(rel->pathlist, path);
	}
	set_cheapest(rel);
	root->join_rel_list = earlier_joins;
	root->join_rel_hash = NULL;

	RelOptInfo *join = search(root, list_length(rels), rels);

	*rel = saved;
	root->join_rel_list = joins;
	root->join_rel_hash = joins_by_relids;
	return join;
}

/* Such a path already does work in proportion to the set. */
static bool
is_led_by(const Path *path, const RelOptInfo *rel)
{
	const JoinPath *join = (const JoinPath *) path;

	if (!IsA(path, NestPath))
		return path->parent == rel && adapts_to_set(path);
	return join->innerjoinpath->param_info && is_led_by(join->outerjoinpath, rel);
}

static bool
all_are_led_by(List *paths, const RelOptInfo *rel)
{
	ListCell *cell;

	foreach (cell, paths)
		if (!is_led_by(lfirst(cell), rel))
			return false;
	return true;
}

/* What should take the place of a path: a choice, or the path itself. */
static Path *
guard_join(PlannerInfo *root, const Leader *leader, const RelOptInfo *for_few, Path *many)
{
	Path *lookups =
		get_cheapest_path_for_pathkeys(for_few->pathlist, many->pathkeys, NULL, TOTAL_COST, false);

	if (!lookups || !is_led_by(lookups, leader->rel))
		lookups = for_few->cheapest_total_path;

	double work = path_work(root, lookups);

	if (is_led_by(many, leader->rel) || work > WORK_SHARE_MAX * path_work(root, many))
		return many;

	/* The two searches may have put the columns in different orders. */
	Lookups few = {(Path *) create_projection_path(root, many->parent, lookups, many->pathtarget),
				   {0, work / ASSUMED_IDS},
				   PG_INT32_MAX,
				   list_make1(leader->set),
				   ASSUMED_IDS};
	Path *choice = create_choice_path(root, &few, many);

	return choice ? choice : many;
}

/* Workers start only when their rows are asked for, so they can be a second branch, but no trial.
 */
static void
arrange_workers(PlannerInfo *root, RelOptInfo *join, const Leader *leader)
{
	ListCell *cell;

	foreach (cell, join->partial_pathlist)
	{
		const Path *path = lfirst(cell);

		if (path->pathkeys && first_rows_wanted(root, join, path->pathkeys) > 0)
			join->partial_pathlist = foreach_delete_current(join->partial_pathlist, cell);
	}
	if (leader->is_guessed)
		generate_gather_paths(root, join, false);
}

RelOptInfo *
search_joins_with_choice(PlannerInfo *root, List *rels, join_search_hook_type search)
{
	List *earlier_joins = list_copy(root->join_rel_list);
	RelOptInfo *join = search(root, list_length(rels), rels);
	bool is_limited = first_rows_wanted(root, join, root->query_pathkeys) > 0;
	Leader leader;
	ListCell *cell;

	if (!bms_is_subset(root->all_baserels, join->relids) || IS_DUMMY_REL(join) ||
		!find_leader(root, rels, is_limited, &leader) || !can_be_planned_twice(root) ||
		(!join->partial_pathlist && all_are_led_by(join->pathlist, leader.rel)))
		return join;

	RelOptInfo *for_few = search_for_few(root, rels, search, &leader, earlier_joins);

	arrange_workers(root, join, &leader);

	List *paths = join->pathlist;

	join->pathlist = NIL;
	foreach (cell, paths)
	{
		Path *many = lfirst(cell);
		bool is_hopeful = first_rows_wanted(root, join, many->pathkeys) > 0;
		Path *path =
			is_hopeful || leader.is_guessed ? guard_join(root, &leader, for_few, many) : many;

		/* The server must not prefer to gather the same join later, with no choice. */
		if (many == linitial(paths) && !is_hopeful && leader.is_guessed && join->partial_pathlist &&
			path != many)
			cap_costs(path, linitial(join->partial_pathlist));
		add_path(join, path);
	}
	set_cheapest(join);
	return join;
}
