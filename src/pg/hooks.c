/*
 * hooks.c
 *		Installs the planner hooks.  Each calls the previous hook, and then the files that make the
 *		paths.
 *
 * The library also serves the catalog of an older version, and databases without the extension, so
 * no hook may assume that any SQL object exists.
 */
#include "postgres.h"

#include "nodes/supportnodes.h"
#include "optimizer/paths.h"
#include "optimizer/plancat.h"
#include "optimizer/planner.h"
#include "tcop/tcopprot.h"

#include "pg/common/whole_heap.h"
#include "pg/hooks.h"
#include "pg/index/advice/trial.h"
#include "pg/index/exec/groups/aggregate_node.h"
#include "pg/index/exec/page_node.h"
#include "pg/index/exec/rows_node.h"
#include "pg/index/plan/index_paths.h"
#include "pg/index/plan/operators.h"
#include "pg/runtime/arg.h"
#include "pg/sets/exec/choice_scan.h"
#include "pg/sets/exec/id_scan.h"
#include "pg/sets/exec/probe_scan.h"
#include "pg/sets/exec/union_scan.h"
#include "pg/sets/plan/count_distinct.h"
#include "pg/sets/plan/member_paths.h"
#include "pg/sets/plan/probe_path.h"
#include "pg/sets/plan/prune.h"
#include "pg/sets/plan/set_join.h"
#include "pg/sets/plan/worker_choice.h"

bool enable_id_scan = true;
bool rewrite_count_distinct = false;

static planner_hook_type next_planner_hook;
static get_relation_info_hook_type next_relation_hook;
static set_rel_pathlist_hook_type next_pathlist_hook;
static set_join_pathlist_hook_type next_join_hook;
static create_upper_paths_hook_type next_upper_hook;

static PlannedStmt *
rewrite_and_plan(Query *query, const char *text, int options, ParamListInfo parameters)
{
	if (rewrite_count_distinct)
		rewrite_distinct_counts(query);
	return (next_planner_hook ? next_planner_hook : standard_planner)(query, text, options,
																	  parameters);
}

static void
add_scan_paths(PlannerInfo *root, RelOptInfo *rel, Index relid, RangeTblEntry *entry)
{
	if (next_pathlist_hook)
		next_pathlist_hook(root, rel, relid, entry);
	add_index_scan_paths(root, rel);
	if (!enable_id_scan || (!rel->baserestrictinfo && !rel->joininfo) ||
		!heap_is_whole_table(root, rel))
		return;
	add_joined_member_paths(root, rel);
	add_probe_paths(root, rel);
	add_member_paths(root, rel);
}

static void
add_join_paths(PlannerInfo *root, RelOptInfo *join, RelOptInfo *outer, RelOptInfo *inner,
			   JoinType type, JoinPathExtraData *extra)
{
	if (next_join_hook)
		next_join_hook(root, join, outer, inner, type, extra);
	add_index_join_paths(root, join, outer, inner, type, extra->restrictlist);
	if (enable_id_scan)
		add_set_join_paths(root, join, outer, inner, type, extra);
}

static void
add_upper_paths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input, RelOptInfo *output,
				void *extra)
{
	if (next_upper_hook)
		next_upper_hook(root, stage, input, output, extra);
	if (stage == UPPERREL_GROUP_AGG && rewrite_count_distinct)
		sort_tiny_groups(root, output, extra);
	add_index_upper_paths(root, stage, input, output, extra);
	if (stage == UPPERREL_GROUP_AGG && enable_id_scan)
		add_worker_choice(root, input, output, extra);
}

/*
 * These should run after those of other extensions, which may replace a table's scans, or discard
 * the paths that they find.  TimescaleDB does both, and installs its hooks only when a session's
 * first statement is parsed, whatever its place among the preloaded libraries.
 */
static void
install_path_hooks(void)
{
	static bool is_done;

	if (is_done)
		return;
	is_done = true;
	next_pathlist_hook = set_rel_pathlist_hook;
	set_rel_pathlist_hook = add_scan_paths;
	next_join_hook = set_join_pathlist_hook;
	set_join_pathlist_hook = add_join_paths;
	next_upper_hook = create_upper_paths_hook;
	create_upper_paths_hook = add_upper_paths;
}

/* Opening a bitmap index loads this library just before the call, so the first query has it too. */
static void
open_table(PlannerInfo *root, Oid table, bool is_parent, RelOptInfo *rel)
{
	install_path_hooks();
	if (next_relation_hook)
		next_relation_hook(root, table, is_parent, rel);
	add_trial_index(root, table, is_parent, rel);
	offer_btree_operators(rel);
}

/*
 * The support function of "<@".  Looking it up loads this library, so even a connection's first
 * query has the hooks before any path is made.
 */
SQL_FUNCTION(bitmap_member_support)
{
	const SupportRequestSimplify *request = (SupportRequestSimplify *) PG_GETARG_POINTER(0);

	if (!IsA(request, SupportRequestSimplify) || !enable_id_scan)
		PG_RETURN_POINTER(NULL);
	PG_RETURN_POINTER(rewrite_for_pruning(request->root, request->fcall));
}

void
install_planner_hooks(void)
{
	static const CustomScanMethods *const scans[] = {
		&id_scan_methods,      &probe_scan_methods, &choice_scan_methods,    &union_scan_methods,
		&segment_scan_methods, &rows_scan_methods,  &aggregate_scan_methods, &page_scan_methods};
	static size_t registered;

	/* After an error this is called again, and a scan cannot be registered twice. */
	for (; registered < lengthof(scans); registered++)
		RegisterCustomScanMethods(scans[registered]);
	next_planner_hook = planner_hook;
	planner_hook = rewrite_and_plan;
	next_relation_hook = get_relation_info_hook;
	get_relation_info_hook = open_table;

	/* If preloaded, wait for the first table.  A statement may have opened all of its own. */
	if (debug_query_string)
		install_path_hooks();
}
