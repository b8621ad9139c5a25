/*
 * aggregate_node.c
 *		Runs a BitmapAggregate plan.
 *
 * Its scan tuple has the keys, and then the aggregates and GROUPING() calls.  All reading is done
 * before the first group goes out, so no pin outlives a call of the node, and a standby can start
 * again without anyone seeing it.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"

#include "pg/common/scan_explain.h"
#include "pg/index/exec/groups/aggregate_node.h"
#include "pg/index/exec/groups/grouping.h"
#include "pg/index/exec/rows_node.h"

typedef struct AggregateScan
{
	TeamScan base;
	Grouping grouping;
	List *outputs; /* the scan tuple's target entries */
	bool has_grouping_calls;
	bool has_run;
	bool has_groups;
} AggregateScan;

/* A subquery that only hands its columns on may be left in the plan. */
static PlanState *
rows_node_under(PlanState *child)
{
	return IsA(child, SubqueryScanState) ? ((SubqueryScanState *) child)->subplan : child;
}

static void
begin_scan(CustomScanState *node, EState *estate, int flags)
{
	AggregateScan *scan = (AggregateScan *) node;
	CustomScan *plan = (CustomScan *) node->ss.ps.plan;
	PlanState *child = ExecInitNode(linitial(plan->custom_plans), estate,
									flags & ~(EXEC_FLAG_REWIND | EXEC_FLAG_MARK));
	Pipeline *pipeline = pipeline_of_node(rows_node_under(child));
	ListCell *cell;

	if (!pipeline)
		elog(ERROR, "%s is not above %s", AGGREGATE_NODE, ROWS_NODE);
	node->custom_ps = list_make1(child);
	scan->outputs = plan->custom_scan_tlist;
	foreach (cell, scan->outputs)
		scan->has_grouping_calls |= IsA(lfirst_node(TargetEntry, cell)->expr, GroupingFunc);
	grouping_init(&scan->grouping, decode_grouping_plan(plan->custom_private),
				  get_tlist_exprs(scan->outputs, true), pipeline);
}

/* A bit for each argument that is not in the group's set, the last one lowest. */
static int32
grouping_bits(const AggregateScan *scan, const GroupingFunc *call, int set)
{
	int32 bits = 0;
	ListCell *cell;

	/* Every argument is in the only set, even one that the planner has dropped as a key. */
	if (scan->grouping.plan.set_count == 1)
		return 0;
	foreach (cell, call->refs)
	{
		int key = get_sortgroupref_tle(lfirst_int(cell), scan->outputs)->resno - 1;

		bits = bits * 2 + !set_has_key(&scan->grouping.plan, set, key);
	}
	return bits;
}

static TupleTableSlot *
next_group(AggregateScan *scan)
{
	ScanState *node = &scan->base.node.ss;
	TupleTableSlot *slot = ExecClearTuple(node->ss_ScanTupleSlot);
	MemoryContext caller = MemoryContextSwitchTo(node->ps.ps_ExprContext->ecxt_per_tuple_memory);
	int set = grouping_next(&scan->grouping, slot->tts_values, slot->tts_isnull);
	ListCell *cell;

	MemoryContextSwitchTo(caller);
	if (set < 0)
		return NULL;
	foreach (cell, scan->has_grouping_calls ? scan->outputs : NIL)
	{
		const GroupingFunc *call = (GroupingFunc *) lfirst_node(TargetEntry, cell)->expr;

		if (!IsA(call, GroupingFunc))
			continue;
		slot->tts_values[foreach_current_index(cell)] =
			Int32GetDatum(grouping_bits(scan, call, set));
		slot->tts_isnull[foreach_current_index(cell)] = false;
	}
	return ExecStoreVirtualTuple(slot);
}

/* Not ExecScan(), which under EvalPlanQual would take this for a join that has one row to test. */
static TupleTableSlot *
execute_scan(CustomScanState *node)
{
	AggregateScan *scan = (AggregateScan *) node;
	ExprContext *econtext = node->ss.ps.ps_ExprContext;
	PlanState *child = linitial(node->custom_ps);

	if (!scan->has_run)
	{
		Team *team = team_of(&scan->base);

		if (child->chgParam)
			ExecReScan(child);
		scan->has_groups = !team || team_join(team);
		if (scan->has_groups)
			grouping_run(&scan->grouping, team);
		scan->has_run = true;
	}
	while (scan->has_groups)
	{
		ResetExprContext(econtext);
		econtext->ecxt_scantuple = next_group(scan);
		if (!econtext->ecxt_scantuple)
			return NULL;
		if (ExecQual(node->ss.ps.qual, econtext))
			return node->ss.ps.ps_ProjInfo ? ExecProject(node->ss.ps.ps_ProjInfo)
										   : econtext->ecxt_scantuple;
		InstrCountFiltered1(node, 1);
	}
	return NULL;
}

/* A team's files go with its shared memory. */
static void
shutdown_scan(CustomScanState *node)
{
	AggregateScan *scan = (AggregateScan *) node;

	if (!team_leave(&scan->base))
		return;
	grouping_stop(&scan->grouping);
	scan->has_groups = false;
}

static void
rescan(CustomScanState *node)
{
	AggregateScan *scan = (AggregateScan *) node;

	grouping_stop(&scan->grouping);
	scan->has_run = false;
	rescan_rows_node(&node->ss.ps, linitial(node->custom_ps));
}

static void
end_scan(CustomScanState *node)
{
	grouping_stop(&((AggregateScan *) node)->grouping);
	ExecEndNode(linitial(node->custom_ps));
}

static void
explain_scan(CustomScanState *node, List *ancestors, ExplainState *explain)
{
	AggregateScan *scan = (AggregateScan *) node;
	const GroupingPlan *plan = &scan->grouping.plan;
	List *context = set_deparse_context_plan(explain->deparse_cxt, node->ss.ps.plan, ancestors);
	const CustomScanState *rows = (CustomScanState *) scan->grouping.pipeline->scope.node;
	bool qualify = explain->verbose || list_length(rows->custom_ps) > 1;
	List *sets = NIL;

	for (int set = 0; set < plan->set_count; set++)
	{
		List *keys = NIL;

		for (int key = 0; key < plan->group_key_count; key++)
			if (set_has_key(plan, set, key))
				keys = lappend(keys, list_nth_node(TargetEntry, scan->outputs, key)->expr);

		char *shown = deparse_expression((Node *) keys, context, qualify, false);

		sets = lappend(sets, plan->set_count > 1 ? psprintf("(%s)", shown) : shown);
	}
	if (plan->set_count != 1)
		ExplainPropertyList("Grouping Sets", sets, explain);
	else if (plan->group_key_count > 0)
		ExplainPropertyText("Group Key", linitial(sets), explain);
	if (plan->top.count > 0)
		ExplainPropertyInteger("Top Groups", NULL, plan->top.count, explain);
	if (scan->grouping.share)
		ExplainPropertyInteger("Value Ranges", NULL, value_share_range_count(scan->grouping.share),
							   explain);
}

static Node *
create_scan_state(CustomScan *plan)
{
	static const CustomExecMethods methods = {.CustomName = AGGREGATE_NODE,
											  .BeginCustomScan = begin_scan,
											  .ExecCustomScan = execute_scan,
											  .EndCustomScan = end_scan,
											  .ReScanCustomScan = rescan,
											  .ExplainCustomScan = explain_scan,
											  .ShutdownCustomScan = shutdown_scan,
											  TEAM_METHODS};
	CustomScanState *node = (CustomScanState *) newNode(sizeof(AggregateScan), T_CustomScanState);

	node->methods = &methods;
	return (Node *) node;
}

const CustomScanMethods aggregate_scan_methods = {AGGREGATE_NODE, create_scan_state};
