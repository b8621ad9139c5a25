/*
 * worker_choice.c
 *		Lets parallel workers aggregate the rows of a set that turns out large.
 *
 * For a set that it cannot see, the planner expects a few lookups, which one process does best.  If
 * the set is large and the table is read whole, a parallel plan would have been faster.  A Gather
 * starts its workers only when it is first asked for a row, so the parallel aggregate can be the
 * second branch of a choice, and costs nothing unless it is chosen.
 */
#include "postgres.h"

#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"

#include "pg/common/whole_heap.h"
#include "pg/sets/exec/choice_scan.h"
#include "pg/sets/exec/id_scan.h"
#include "pg/sets/plan/choice_path.h"
#include "pg/sets/plan/membership.h"
#include "pg/sets/plan/worker_choice.h"
#include "pg/sets/stats/peek.h"

/* What one of our scans falls back on for a large set. */
typedef struct Fallback
{
	List *sets;
	int ids_max; /* up to this many members, it looks them up instead */
	const Path *path;
} Fallback;

/*
 * Returns NIL if several conditions have sets, since no single one then tells how many rows pass.
 */
static List *
sets_of_table(PlannerInfo *root, const RelOptInfo *rel)
{
	List *sets = NIL;
	ListCell *cell;
	ListCell *each;

	foreach (cell, rel->baserestrictinfo)
	{
		List *found = find_memberships(root, rel, (Node *) lfirst_node(RestrictInfo, cell)->clause);

		if (found && sets)
			return NIL;
		foreach (each, found)
			sets = lappend(sets, ((Membership *) lfirst(each))->set);
	}
	return sets;
}

static Fallback
find_fallback(PlannerInfo *root, const Path *path)
{
	if (IsA(path, ProjectionPath))
		path = ((const ProjectionPath *) path)->subpath;

	const CustomPath *custom = (const CustomPath *) path;

	if (path->param_info)
		return (Fallback){0};
	if (is_custom(path, ID_SCAN_NAME))
		return (Fallback){sets_of_table(root, path->parent),
						  id_scan_decode(custom->custom_private).lookup_max,
						  create_seqscan_path(root, path->parent, NULL, 0)};
	if (is_custom(path, CHOICE_SCAN_NAME))
		return (Fallback){sets_of_table(root, path->parent),
						  choice_decode(custom->custom_private).trial_max,
						  list_nth(custom->custom_paths, BRANCH_MANY)};
	return (Fallback){0};
}

static bool
are_all_seen(PlannerInfo *root, List *sets)
{
	ListCell *cell;

	foreach (cell, sets)
		if (!peek_value(root, lfirst(cell)))
			return false;
	return true;
}

void
add_worker_choice(PlannerInfo *root, RelOptInfo *input, RelOptInfo *groups,
				  const GroupPathExtraData *extra)
{
	AggPath *alone = groups->pathlist ? linitial(groups->pathlist) : NULL;

	/*
	 * A choice computes a column again if it has no Var and no aggregate, so none may be volatile.
	 */
	if (!alone || !IsA(alone, AggPath) || alone->aggsplit != AGGSPLIT_SIMPLE ||
		alone->aggstrategy == AGG_SORTED || IS_OTHER_REL(groups) || !input->partial_pathlist ||
		!root->upper_rels[UPPERREL_PARTIAL_GROUP_AGG] ||
		contain_volatile_functions((Node *) groups->reltarget->exprs))
		return;

	Path *gathered =
		fetch_upper_rel(root, UPPERREL_PARTIAL_GROUP_AGG, groups->relids)->cheapest_total_path;
	Fallback fallback = find_fallback(root, alone->subpath);

	if (!gathered || !fallback.sets || gathered->total_cost >= fallback.path->total_cost ||
		are_all_seen(root, fallback.sets))
		return;

	AggPath *shared = create_agg_path(
		root, groups, gathered, alone->path.pathtarget, alone->aggstrategy, AGGSPLIT_FINAL_DESERIAL,
		alone->groupClause, alone->qual, &extra->agg_final_costs, alone->numGroups);
	Path *choice = make_choice_path(&alone->path, &shared->path,
									(Choice){.sets = fallback.sets,
											 .few_max = fallback.ids_max,
											 .trial_max = fallback.ids_max});

	cap_costs(choice, &alone->path);
	linitial(groups->pathlist) = choice;
}
