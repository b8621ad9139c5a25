/*
 * page_node.c
 *		Runs a BitmapPage plan.
 *
 * Its custom_exprs are the offset and the limit.  The index is read to its end before the first row
 * goes out, so a paused cursor holds no view, and a standby can start again unseen.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "pg/common/scan_explain.h"
#include "pg/index/exec/compile.h"
#include "pg/index/exec/pager.h"
#include "pg/index/exec/page_node.h"
#include "pg/index/exec/rows_node.h"

typedef struct PageScan
{
	TeamScan base;
	Pager pager;
	ExprState *offset;
	ExprState *limit;
	bool has_run;
	bool is_done;
} PageScan;

static void
begin_scan(CustomScanState *node, EState *estate, int flags)
{
	PageScan *scan = (PageScan *) node;
	CustomScan *plan = (CustomScan *) node->ss.ps.plan;
	PlanState *child = ExecInitNode(linitial(plan->custom_plans), estate,
									flags & ~(EXEC_FLAG_REWIND | EXEC_FLAG_MARK));

	if (!pipeline_of_node(child))
		elog(ERROR, "%s is not above %s", PAGE_NODE, ROWS_NODE);
	node->custom_ps = list_make1(child);
	scan->offset = ExecInitExpr(linitial(plan->custom_exprs), &node->ss.ps);
	scan->limit = ExecInitExpr(lsecond(plan->custom_exprs), &node->ss.ps);
	pager_init(&scan->pager, decode_page_plan(plan->custom_private), pipeline_of_node(child),
			   node->ss.ss_ScanTupleSlot->tts_tupleDescriptor);
	if (scan->pager.plan.has_total)
		require_execute(F_COUNT_, OBJECT_FUNCTION);
}

static int64
evaluate_count(ExprState *count, ExprContext *econtext, int64 if_null)
{
	bool is_null;
	Datum value = ExecEvalExprSwitchContext(count, econtext, &is_null);

	return is_null ? if_null : Min(DatumGetInt64(value), ALL_TUPLES);
}

/* The errors are those of a Limit node. */
static void
run(PageScan *scan)
{
	ExprContext *econtext = scan->base.node.ss.ps.ps_ExprContext;
	int64 offset = evaluate_count(scan->offset, econtext, 0);

	if (offset < 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_ROW_COUNT_IN_RESULT_OFFSET_CLAUSE),
				errmsg("OFFSET must not be negative"));

	int64 limit = evaluate_count(scan->limit, econtext, ALL_TUPLES);

	if (limit < 0)
		ereport(ERROR, errcode(ERRCODE_INVALID_ROW_COUNT_IN_LIMIT_CLAUSE),
				errmsg("LIMIT must not be negative"));

	Team *team = team_of(&scan->base);

	scan->is_done =
		limit == 0 || (team && !team_join(team)) || !pager_find(&scan->pager, offset, limit, team);
	scan->has_run = true;
}

/* Not ExecScan(), which under EvalPlanQual would take this for a join that has one row to test. */
static TupleTableSlot *
execute_scan(CustomScanState *node)
{
	PageScan *scan = (PageScan *) node;
	ExprContext *econtext = node->ss.ps.ps_ExprContext;
	TupleTableSlot *tuple = ExecClearTuple(node->ss.ss_ScanTupleSlot);

	if (!scan->has_run)
		run(scan);
	ResetExprContext(econtext);

	MemoryContext caller = MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);

	scan->is_done =
		scan->is_done || !pager_next(&scan->pager, tuple->tts_values, tuple->tts_isnull);
	MemoryContextSwitchTo(caller);
	if (scan->is_done)
		return NULL;
	econtext->ecxt_scantuple = ExecStoreVirtualTuple(tuple);
	return node->ss.ps.ps_ProjInfo ? ExecProject(node->ss.ps.ps_ProjInfo) : tuple;
}

static void
shutdown_scan(CustomScanState *node)
{
	team_leave((TeamScan *) node);
}

static void
rescan(CustomScanState *node)
{
	PageScan *scan = (PageScan *) node;

	pager_stop(&scan->pager);
	scan->has_run = false;
	rescan_rows_node(&node->ss.ps, linitial(node->custom_ps));
}

static void
end_scan(CustomScanState *node)
{
	pager_stop(&((PageScan *) node)->pager);
	ExecEndNode(linitial(node->custom_ps));
}

static char *
describe_key(const SortKeyPlan *key, Node *expression, List *context, bool qualify)
{
	const TypeCacheEntry *type =
		lookup_type_cache(exprType(expression), TYPECACHE_LT_OPR | TYPECACHE_GT_OPR);
	const char *way = key->sorts_before == type->lt_opr ? ""
					  : key->sorts_before == type->gt_opr
						  ? " DESC"
						  : psprintf(" USING %s", get_opname(key->sorts_before));
	const char *nulls = key->nulls_first == key->descending ? ""
						: key->nulls_first                  ? " NULLS FIRST"
															: " NULLS LAST";

	return psprintf("%s%s%s", deparse_expression(expression, context, qualify, false), way, nulls);
}

static void
explain_count(const char *label, Node *count, const char *suffix, List *context,
			  ExplainState *explain)
{
	const Const *constant = IsA(count, Const) ? (Const *) count : NULL;

	if (constant && constant->constisnull)
		return;
	ExplainPropertyText(label,
						psprintf("%s%s",
								 constant
									 ? psprintf(INT64_FORMAT, DatumGetInt64(constant->constvalue))
									 : deparse_expression(count, context, true, false),
								 suffix),
						explain);
}

static void
explain_scan(CustomScanState *node, List *ancestors, ExplainState *explain)
{
	const Pager *pager = &((PageScan *) node)->pager;
	CustomScan *plan = (CustomScan *) node->ss.ps.plan;
	List *context = set_deparse_context_plan(explain->deparse_cxt, node->ss.ps.plan, ancestors);
	const CustomScanState *rows = linitial(node->custom_ps);
	bool qualify = explain->verbose || list_length(rows->custom_ps) > 1;
	List *keys = NIL;

	for (int i = 0; i < pager->plan.key_count; i++)
	{
		Node *key = (Node *) list_nth_node(TargetEntry, plan->custom_scan_tlist, i)->expr;

		keys = lappend(keys, describe_key(&pager->plan.keys[i], key, context, qualify));
	}
	ExplainPropertyList("Sort Key", keys, explain);
	explain_count("Limit", lsecond(plan->custom_exprs), pager->plan.with_ties ? " WITH TIES" : "",
				  context, explain);
	explain_count("Offset", linitial(plan->custom_exprs), "", context, explain);
	if (!explain->analyze)
		return;
	ExplainPropertyUInteger("Rows Sorted", NULL, pager->rows_sorted, explain);
	ExplainPropertyUInteger("Rows Fetched", NULL, pager->rows_fetched, explain);
}

static Node *
create_scan_state(CustomScan *plan)
{
	static const CustomExecMethods methods = {.CustomName = PAGE_NODE,
											  .BeginCustomScan = begin_scan,
											  .ExecCustomScan = execute_scan,
											  .EndCustomScan = end_scan,
											  .ReScanCustomScan = rescan,
											  .ExplainCustomScan = explain_scan,
											  .ShutdownCustomScan = shutdown_scan,
											  TEAM_METHODS};
	CustomScanState *node = (CustomScanState *) newNode(sizeof(PageScan), T_CustomScanState);

	node->methods = &methods;
	return (Node *) node;
}

const CustomScanMethods page_scan_methods = {PAGE_NODE, create_scan_state};
