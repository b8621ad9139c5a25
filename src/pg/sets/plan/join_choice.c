/*
 * join_choice.c
 *		Plans a query's joins a second time, for a small set, and chooses when the query runs.
 *
 * A join that suits the estimate of a set can be ruinous for the set itself.  It may read all of
 * another table for twenty ids, or walk that table's index in hope of a member, for a LIMIT.  So
 * the server is shown the set's table with only a few rows, and the join that it then finds becomes
 * the first branch of a choice (choice_path.c).  With sets on several tables, each choice is the
 * second branch of the next.
 */
#include "postgres.h"

#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "parser/parsetree.h"

#include "pg/common/whole_heap.h"
#include "pg/sets/exec/choice_scan.h"
#include "pg/sets/exec/id_scan.h"
#include "pg/sets/plan/choice_path.h"
#include "pg/sets/plan/join_choice.h"
#include "pg/sets/plan/membership.h"
#include "pg/sets/stats/peek.h"

/* A choice is made only if it could save all but this share of the work. */
#define WORK_SHARE_MAX 0.25

/* Each takes a search for joins of its own. */
#define LEADERS_MAX 3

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

/* Without a LIMIT, the estimate of a set that is seen will do. */
static Leader *
as_leader(PlannerInfo *root, RelOptInfo *rel, bool is_limited)
{
	Membership match;
	ListCell *cell;

	foreach (cell, rel->baserestrictinfo)
		if (match_membership(root, rel, (Node *) lfirst_node(RestrictInfo, cell)->clause, &match) &&
			has_adapting_path(rel) && (is_limited || !peek_value(root, match.given)))
		{
			Leader *leader = palloc(sizeof(Leader));

			*leader = (Leader){rel, match.set, key_shape(root, rel, match.key),
							   !peek_value(root, match.given)};
			return leader;
		}
	return NULL;
}

static int
compare_rows(const ListCell *a, const ListCell *b)
{
	const RelOptInfo *left = ((const Leader *) lfirst(a))->rel;
	const RelOptInfo *right = ((const Leader *) lfirst(b))->rel;

	if (left->rows != right->rows)
		return left->rows < right->rows ? -1 : 1;
	return (int) left->relid - (int) right->relid;
}

/* The table with the fewest rows, and then others whose sets may yet prove smaller. */
static List *
find_leaders(PlannerInfo *root, List *rels, bool is_limited)
{
	List *leaders = NIL;
	ListCell *cell;

	foreach (cell, rels)
	{
		Leader *leader = as_leader(root, lfirst(cell), is_limited);

		if (leader && leader->rel->rows <= ASSUMED_IDS * leader->shape.rows_per_id)
			return NIL;
		if (leader)
			leaders = lappend(leaders, leader);
	}
	list_sort(leaders, compare_rows);
	for_each_from(cell, leaders, 1) if (!((Leader *) lfirst(cell))->is_guessed) leaders =
		foreach_delete_current(leaders, cell);
	return list_truncate(leaders, LEADERS_MAX);
}

/* This adds no node to the plan, and only carries another estimate. */
static Path *
with_work(PlannerInfo *root, Path *path, double work)
{
	path = (Path *) create_projection_path(root, path->parent, path, path->parent->reltarget);
	path->rows = path->parent->rows;
	path->startup_cost = 0;
	path->total_cost = cost_of_work(work);
	return path;
}

static void
assume_few(PlannerInfo *root, const Leader *leader)
{
	RelOptInfo *rel = leader->rel;
	List *paths = rel->pathlist;
	ListCell *cell;

	rel->rows = clamp_row_est(ASSUMED_IDS * leader->shape.rows_per_id);
	rel->pathlist = rel->partial_pathlist = NIL;
	rel->consider_partitionwise_join = false;
	foreach (cell, paths)
		if (!((Path *) lfirst(cell))->param_info && adapts_to_set(lfirst(cell)))
			rel->pathlist =
				lappend(rel->pathlist,
						with_work(root, lfirst(cell), ASSUMED_IDS * id_scan_work(leader->shape)));
	set_cheapest(rel);
}

/* A parent's "tuples" may be only those that meet its conditions. */
static double
stored_rows(PlannerInfo *root, const RelOptInfo *rel)
{
	double rows = 0;
	ListCell *cell;

	if (!planner_rt_fetch(rel->relid, root)->inh)
		return rel->tuples;
	foreach (cell, root->append_rel_list)
	{
		const AppendRelInfo *link = lfirst(cell);

		if (link->parent_relid == rel->relid)
			rows += stored_rows(root, find_base_rel(root, (int) link->child_relid));
	}
	return rows;
}

/* Its set may be large, so the table should be reached from the leader's rows if it can be. */
static void
assume_costly(PlannerInfo *root, const Leader *other)
{
	RelOptInfo *rel = other->rel;
	double work = stored_rows(root, rel);
	ListCell *cell;

	rel->pathlist = list_copy(rel->pathlist);
	rel->partial_pathlist = NIL;
	rel->consider_partitionwise_join = false;
	foreach (cell, rel->pathlist)
		if (!((Path *) lfirst(cell))->param_info)
			lfirst(cell) = with_work(root, lfirst(cell), work);
	set_cheapest(rel);
}

/* Leaves the tables, and the query's list of joins, as it found them. */
static RelOptInfo *
search_for_few(PlannerInfo *root, List *rels, join_search_hook_type search, List *leaders,
			   const Leader *leader, List *earlier_joins)
{
	RelOptInfo saved[LEADERS_MAX];
	List *joins = root->join_rel_list;
	struct HTAB *joins_by_relids = root->join_rel_hash;
	ListCell *cell;

	foreach (cell, leaders)
	{
		const Leader *each = lfirst(cell);

		saved[foreach_current_index(cell)] = *each->rel;
		if (each == leader)
			assume_few(root, each);
		else if (each->is_guessed)
			assume_costly(root, each);
	}
	root->join_rel_list = list_copy(earlier_joins);
	root->join_rel_hash = NULL;

	RelOptInfo *join = search(root, list_length(rels), rels);

	foreach (cell, leaders)
		*((Leader *) lfirst(cell))->rel = saved[foreach_current_index(cell)];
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

/*
 * Workers start only when their rows are asked for, so they can be a second branch, but no trial.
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

static void
guard_joins(PlannerInfo *root, RelOptInfo *join, const Leader *leader, const RelOptInfo *for_few)
{
	List *paths = join->pathlist;
	ListCell *cell;

	join->pathlist = NIL;
	foreach (cell, paths)
	{
		Path *many = lfirst(cell);
		bool is_hopeful = first_rows_wanted(root, join, many->pathkeys) > 0;
		Path *path =
			is_hopeful || leader->is_guessed ? guard_join(root, leader, for_few, many) : many;

		/* The server must not prefer to gather the same join later, with no choice. */
		if (many == linitial(paths) && !is_hopeful && leader->is_guessed &&
			join->partial_pathlist && path != many)
			cap_costs(path, linitial(join->partial_pathlist));
		add_path(join, path);
	}
	set_cheapest(join);
}

RelOptInfo *
search_joins_with_choice(PlannerInfo *root, List *rels, join_search_hook_type search)
{
	List *earlier_joins = list_copy(root->join_rel_list);
	RelOptInfo *join = search(root, list_length(rels), rels);
	bool has_choice = false;
	ListCell *cell;

	if (!bms_is_subset(root->all_baserels, join->relids) || IS_DUMMY_REL(join))
		return join;

	bool is_limited = first_rows_wanted(root, join, root->query_pathkeys) > 0;
	List *leaders = find_leaders(root, rels, is_limited);

	if (!leaders || !can_be_planned_twice(root))
		return join;
	foreach (cell, leaders)
	{
		const Leader *leader = lfirst(cell);

		if (!join->partial_pathlist && all_are_led_by(join->pathlist, leader->rel))
			continue;

		RelOptInfo *for_few = search_for_few(root, rels, search, leaders, leader, earlier_joins);

		if (!has_choice)
			arrange_workers(root, join, leader);
		guard_joins(root, join, leader, for_few);
		has_choice = true;
	}
	return join;
}
