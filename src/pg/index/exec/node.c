/*
 * node.c
 *		Runs a BitmapAggregate plan.
 *
 * All reading is done before the first row goes out, so no pin outlives a call of the node, and a
 * standby can start again without anyone seeing it.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/table.h"
#include "catalog/objectaccess.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "pgstat.h"
#include "utils/acl.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"

#include "pg/common/recognize.h"
#include "pg/common/scan_explain.h"
#include "pg/index/exec/node.h"
#include "pg/index/exec/pass.h"
#include "pg/index/mvcc/visibility.h"

typedef struct PartScan
{
	struct AggregateScan *scan;
	Part *part;
	Relation heap;
	BitmapIndex *index; /* or else: */
	PlanState *child;
	bool child_has_run;
	Visibility *visibility;
} PartScan;

typedef struct AggregateScan
{
	CustomScanState node;
	Shape *shape;
	int part_count;
	PartScan *parts;

	MemoryContext run_memory; /* lasts until the next rescan */
	Groups *groups;
	uint64 pages_checked;
} AggregateScan;

static void
prepare_aggregate(Aggregate *aggregate)
{
	Oid function = aggregate->call->aggfnoid;

	if (!may_execute(function))
		aclcheck_error(ACLCHECK_NO_PRIV, OBJECT_AGGREGATE, get_func_name(function));
	InvokeFunctionExecuteHook(function);
	if (aggregate->kind != AGGREGATE_EXTREME)
		return;
	aggregate->support = palloc0(sizeof(SortSupportData));
	aggregate->support->ssup_cxt = CurrentMemoryContext;
	aggregate->support->ssup_collation = aggregate->input.collation;
	PrepareSortSupportFromOrderingOp(aggregate->input.sort_operator, aggregate->support);
}

static const Columns *
open_child(PartScan *part, int flags)
{
	CustomScanState *node = &part->scan->node;
	Plan *plan =
		list_nth(((CustomScan *) node->ss.ps.plan)->custom_plans, list_length(node->custom_ps));
	Columns *columns = palloc0(sizeof(Columns));
	ListCell *cell;

	part->child = ExecInitNode(plan, node->ss.ps.state, flags);
	node->custom_ps = lappend(node->custom_ps, part->child);
	foreach (cell, plan->targetlist)
	{
		Node *column = (Node *) lfirst_node(TargetEntry, cell)->expr;

		if (!columns_add(columns, exprType(column), exprCollation(column)))
			elog(ERROR, "a column's type has changed since the query was planned");
	}
	return columns;
}

/* The plan has a key of no column, such as current_date, as a reference to the scan tuple. */
static Node *
with_keys_spelled_out(Node *node, void *outputs)
{
	if (node && IsA(node, Var))
		return (Node *) list_nth_node(TargetEntry, outputs, ((Var *) node)->varattno - 1)->expr;
	return expression_tree_mutator(node, with_keys_spelled_out, outputs);
}

/* As for any scan, a materialized view that was never filled is not an empty one. */
static Relation
open_table(Oid table, int flags)
{
	Relation heap = table_open(table, AccessShareLock);

	if (!RelationIsScannable(heap) &&
		(flags & (EXEC_FLAG_EXPLAIN_ONLY | EXEC_FLAG_WITH_NO_DATA)) == 0)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("materialized view \"%s\" has not been populated",
					   RelationGetRelationName(heap)),
				errhint("Use the REFRESH MATERIALIZED VIEW command."));
	return heap;
}

static void
begin_scan(CustomScanState *node, EState *estate, int flags)
{
	AggregateScan *scan = (AggregateScan *) node;
	CustomScan *plan = (CustomScan *) node->ss.ps.plan;
	List *tables = list_nth(plan->custom_private, PLAN_TABLES);
	List *indexes = list_nth(plan->custom_private, PLAN_INDEXES);
	List *items =
		(List *) with_keys_spelled_out((Node *) plan->custom_exprs, plan->custom_scan_tlist);

	scan->shape =
		shape_make(plan->custom_scan_tlist, list_nth(plan->custom_private, PLAN_SORT_OPERATORS),
				   list_nth(plan->custom_private, PLAN_SETS));
	for (int i = 0; i < scan->shape->aggregate_count; i++)
		prepare_aggregate(&scan->shape->aggregates[i]);
	scan->run_memory =
		AllocSetContextCreate(CurrentMemoryContext, "bitmap aggregate", ALLOCSET_DEFAULT_SIZES);
	scan->part_count = list_length(tables);
	scan->parts = palloc0(scan->part_count * sizeof(PartScan));
	for (int i = 0; i < scan->part_count; i++)
	{
		PartScan *part = &scan->parts[i];
		PartRefusal refused;

		part->scan = scan;
		if (OidIsValid(list_nth_oid(indexes, i)))
		{
			part->heap = open_table(list_nth_oid(tables, i), flags);
			part->index = bitmap_index_of(index_open(list_nth_oid(indexes, i), AccessShareLock));
		}
		part->part = part_make(list_nth(items, i),
							   part->index ? &part->index->columns : open_child(part, flags),
							   &node->ss.ps, &refused);
		if (!part->part)
			elog(ERROR, "an expression has changed since the query was planned");
	}
}

static void
visit_segment(void *context, Segment *segment, Word *marks)
{
	PartScan *source = context;
	AggregateScan *scan = source->scan;
	const Part *part = source->part;

	conditions_narrow(part->conditions, 0, part->blind_conditions, segment, marks,
					  scan->run_memory);
	if (source->index && marks_any(marks, segment->rows))
		narrow_to_visible(source->visibility, segment, marks);
	conditions_narrow(part->conditions, part->blind_conditions, list_length(part->conditions),
					  segment, marks, scan->run_memory);
	if (marks_any(marks, segment->rows))
		aggregate_segment(scan->groups, part, segment, marks, scan->run_memory);
}

static void
read_index(PartScan *source)
{
	Visibility visibility;
	IndexView view;

	pgstat_count_index_scan(source->index->rel);
	visibility_open(&visibility, &view, source->index, source->heap,
					source->scan->node.ss.ps.state->es_snapshot);
	source->visibility = &visibility;
	view_each_segment(&view, source->part->used_columns, visit_segment, source);
	source->visibility = NULL;
	view_close(&view);
	pfree(visibility.map);
	source->scan->pages_checked += visibility.pages_checked;
}

/* A partition with no index has its rows made into segments on the way. */
static void
read_child(PartScan *source)
{
	const Columns *columns = source->part->columns;
	PassingSegments *passing = passing_start(columns, ALL_COLUMNS, visit_segment, source);
	MemoryContext row_memory =
		AllocSetContextCreate(CurrentMemoryContext, "bitmap index row", ALLOCSET_DEFAULT_SIZES);
	RecordWriter record = {0};

	/* Allocated now, the record stays in this context as it grows. */
	record_start(&record, 0);

	/* A plan may allocate for the whole query in the context that it is called in. */
	MemoryContext caller = MemoryContextSwitchTo(source->child->state->es_query_cxt);

	if (source->child_has_run)
		ExecReScan(source->child);
	source->child_has_run = true;
	for (Tid number = 0;; number++)
	{
		MemoryContextSwitchTo(source->child->state->es_query_cxt);

		TupleTableSlot *row = ExecProcNode(source->child);

		if (TupIsNull(row))
			break;
		slot_getallattrs(row);
		MemoryContextSwitchTo(row_memory);
		record_of_row(&record, columns, NULL, number, row->tts_values, row->tts_isnull);
		passing_add(passing, record_span(&record));
		MemoryContextReset(row_memory);
	}
	MemoryContextSwitchTo(caller);
	passing_finish(passing);
	MemoryContextDelete(row_memory);
}

static void
forget_run(AggregateScan *scan)
{
	if (scan->groups)
		groups_end(scan->groups);
	scan->groups = NULL;
	MemoryContextReset(scan->run_memory);
}

static void
run(void *context)
{
	AggregateScan *scan = context;

	forget_run(scan);

	MemoryContext caller = MemoryContextSwitchTo(scan->run_memory);

	scan->groups = groups_start(scan->shape);
	MemoryContextSwitchTo(caller);
	for (int i = 0; i < scan->part_count; i++)
		if (scan->parts[i].index)
			read_index(&scan->parts[i]);
		else
			read_child(&scan->parts[i]);
	groups_finish(scan->groups);
}

/* A bit for each argument that is not in the group's set, the last one lowest. */
static int32
grouping_bits(const Shape *shape, const GroupingFunc *call, int set)
{
	int32 bits = 0;
	ListCell *cell;

	/* Every argument is in the only set, even one that the planner has dropped as a key. */
	if (list_length(shape->sets) == 1)
		return 0;
	foreach (cell, call->refs)
	{
		int key = 0;

		while ((int) list_nth_node(TargetEntry, shape->outputs, key)->ressortgroupref !=
			   lfirst_int(cell))
			key++;
		bits = bits * 2 + !list_member_int(list_nth(shape->sets, set), key);
	}
	return bits;
}

static TupleTableSlot *
next_group(ScanState *node)
{
	AggregateScan *scan = (AggregateScan *) node;
	const Shape *shape = scan->shape;
	TupleTableSlot *slot = ExecClearTuple(node->ss_ScanTupleSlot);
	Accumulator *accumulators;

	if (!scan->groups)
		read_with_retries(run, scan);

	MemoryContext caller = MemoryContextSwitchTo(node->ps.ps_ExprContext->ecxt_per_tuple_memory);
	int set = groups_next(scan->groups, slot->tts_values, slot->tts_isnull, &accumulators);

	for (int i = shape->key_count, done = 0; set >= 0 && i < list_length(shape->outputs); i++)
	{
		Expr *output = list_nth_node(TargetEntry, shape->outputs, i)->expr;
		NullableDatum result = {0, true};

		if (IsA(output, GroupingFunc))
			result = (NullableDatum){
				Int32GetDatum(grouping_bits(shape, (GroupingFunc *) output, set)), false};
		else if (IsA(output, Aggref))
		{
			result = accumulator_result(&shape->aggregates[done], &accumulators[done]);
			done++;
		}
		slot->tts_values[i] = result.value;
		slot->tts_isnull[i] = result.isnull;
	}
	MemoryContextSwitchTo(caller);
	return set >= 0 ? ExecStoreVirtualTuple(slot) : slot;
}

/* Not ExecScan(), which under EvalPlanQual would take this for a join that has one row to test. */
static TupleTableSlot *
execute_scan(CustomScanState *node)
{
	ExprContext *econtext = node->ss.ps.ps_ExprContext;

	for (;;)
	{
		CHECK_FOR_INTERRUPTS();
		ResetExprContext(econtext);
		econtext->ecxt_scantuple = next_group(&node->ss);
		if (TupIsNull(econtext->ecxt_scantuple))
			return NULL;
		if (ExecQual(node->ss.ps.qual, econtext))
			return node->ss.ps.ps_ProjInfo ? ExecProject(node->ss.ps.ps_ProjInfo)
										   : econtext->ecxt_scantuple;
		InstrCountFiltered1(node, 1);
	}
}

static void
rescan(CustomScanState *node)
{
	ListCell *cell;

	forget_run((AggregateScan *) node);
	foreach (cell, node->custom_ps)
		if (node->ss.ps.chgParam)
			UpdateChangedParamSet(lfirst(cell), node->ss.ps.chgParam);
}

static void
end_scan(CustomScanState *node)
{
	AggregateScan *scan = (AggregateScan *) node;

	forget_run(scan);
	for (PartScan *part = scan->parts; part < scan->parts + scan->part_count; part++)
		if (part->index)
		{
			index_close(part->index->rel, NoLock);
			table_close(part->heap, NoLock);
		}
		else
			ExecEndNode(part->child);
}

static List *
expressions_of_set(const Shape *shape, List *set)
{
	List *expressions = NIL;
	ListCell *cell;

	foreach (cell, set)
		expressions = lappend(expressions,
							  list_nth_node(TargetEntry, shape->outputs, lfirst_int(cell))->expr);
	return expressions;
}

static void
explain_scan(CustomScanState *node, List *ancestors, ExplainState *explain)
{
	AggregateScan *scan = (AggregateScan *) node;
	const Shape *shape = scan->shape;
	List *conditions =
		list_copy_tail(castNode(BoolExpr, llast_node(TargetEntry, shape->outputs)->expr)->args, 1);
	List *context = set_deparse_context_plan(explain->deparse_cxt, node->ss.ps.plan, ancestors);
	List *indexes = NIL;
	List *sets = NIL;
	ListCell *cell;

	for (const PartScan *part = scan->parts; part < scan->parts + scan->part_count; part++)
		if (part->index)
			indexes = lappend(indexes,
							  (char *) quote_identifier(RelationGetRelationName(part->index->rel)));
	ExplainPropertyList("Index", indexes, explain);
	if (conditions)
		ExplainPropertyText(
			"Index Cond",
			deparse_expression((Node *) make_ands_explicit(conditions), context, false, false),
			explain);
	foreach (cell, shape->sets)
	{
		char *keys = deparse_expression((Node *) expressions_of_set(shape, lfirst(cell)), context,
										false, false);

		sets = lappend(sets, list_length(shape->sets) > 1 ? psprintf("(%s)", keys) : keys);
	}
	if (list_length(sets) > 1)
		ExplainPropertyList("Grouping Sets", sets, explain);
	else if (shape->key_count > 0)
		ExplainPropertyText("Group Key", linitial(sets), explain);
	if (explain->analyze)
		ExplainPropertyUInteger("Heap Pages Checked", NULL, scan->pages_checked, explain);
}

static Node *
create_scan_state(CustomScan *plan)
{
	static const CustomExecMethods methods = {.CustomName = AGGREGATE_SCAN_NAME,
											  .BeginCustomScan = begin_scan,
											  .ExecCustomScan = execute_scan,
											  .EndCustomScan = end_scan,
											  .ReScanCustomScan = rescan,
											  .ExplainCustomScan = explain_scan};
	CustomScanState *node = (CustomScanState *) newNode(sizeof(AggregateScan), T_CustomScanState);

	node->methods = &methods;
	return (Node *) node;
}

const CustomScanMethods aggregate_scan_methods = {AGGREGATE_SCAN_NAME, create_scan_state};
