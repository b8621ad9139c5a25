/*
 * rows_node.c
 *		Turns a pipeline's items into tuples, for the server's own nodes.
 *
 * The node reads one batch of rows at a time, and copies what it needs out of the index's pages
 * before the first of them leaves.  Between batches it can therefore give up its view.
 */
#include "postgres.h"

#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "utils/memutils.h"
#include "utils/tuplestore.h"

#include "pg/common/scan_explain.h"
#include "pg/index/exec/compile.h"
#include "pg/index/exec/rows_node.h"
#include "pg/index/storage/retry.h"

typedef struct RowsScan
{
	CustomScanState node;
	Pipeline pipeline;
	bool is_started;
	bool is_done;

	/* The inputs that the target list has, and their values for the batch at hand. */
	int output_count;
	Term **outputs;
	int *attributes;
	Vector *vectors;

	Batch *batch; /* NULL between segments */
	Items items;
	uint32 next_item;

	/* If a row can give several items, they wait here. */
	bool is_stored;
	Tuplestorestate *store;
	TupleTableSlot *stored;
} RowsScan;

static const CustomExecMethods exec_methods;

Pipeline *
pipeline_of_node(PlanState *node)
{
	bool is_one =
		IsA(node, CustomScanState) && ((CustomScanState *) node)->methods == &exec_methods;

	return is_one ? &((RowsScan *) node)->pipeline : NULL;
}

static void
begin_scan(CustomScanState *node, EState *estate, int flags)
{
	RowsScan *scan = (RowsScan *) node;
	ListCell *cell;

	foreach (cell, ((CustomScan *) node->ss.ps.plan)->custom_plans)
		node->custom_ps =
			lappend(node->custom_ps, ExecInitNode(lfirst(cell), estate,
												  flags & ~(EXEC_FLAG_REWIND | EXEC_FLAG_MARK)));
	pipeline_init(&scan->pipeline, node, pipeline_of_node);
	items_start(&scan->items, &scan->pipeline.scope, 0);
}

static void
prepare_outputs(RowsScan *scan)
{
	Scope *scope = &scan->pipeline.scope;
	Bitmapset *inputs = inputs_in((Node *) scan->node.ss.ps.plan->targetlist);
	MemoryContext caller = MemoryContextSwitchTo(scan->node.ss.ps.state->es_query_cxt);

	scan->attributes = palloc(bms_num_members(inputs) * sizeof(int));
	scan->vectors = palloc(bms_num_members(inputs) * sizeof(Vector));
	scan->outputs = palloc(bms_num_members(inputs) * sizeof(Term *));
	for (int i = -1; (i = bms_next_member(inputs, i)) >= 0; scan->output_count++)
	{
		scan->attributes[scan->output_count] = i;
		scan->outputs[scan->output_count] = compile_value(scope, input_variable(scope, i), false);
	}
	MemoryContextSwitchTo(caller);
}

static void
read_outputs(RowsScan *scan, Items *items)
{
	for (int i = 0; i < scan->output_count; i++)
		scan->vectors[i] = term_evaluate(scan->outputs[i], items);
}

/* The other attributes were made NULL when the batch was read. */
static inline TupleTableSlot *
fill_tuple(RowsScan *scan, uint32 item)
{
	TupleTableSlot *tuple = scan->node.ss.ss_ScanTupleSlot;

	for (int i = 0; i < scan->output_count; i++)
	{
		tuple->tts_values[scan->attributes[i]] = scan->vectors[i].values[item];
		tuple->tts_isnull[scan->attributes[i]] = vector_is_null(scan->vectors[i], item);
	}
	return tuple;
}

static void
store_items(void *context, Items *items)
{
	RowsScan *scan = context;
	TupleTableSlot *tuple = scan->node.ss.ss_ScanTupleSlot;

	read_outputs(scan, items);
	ExecStoreAllNullTuple(tuple);
	for (uint32 i = 0; i < items->count; i++)
		tuplestore_putvalues(scan->store, tuple->tts_tupleDescriptor,
							 fill_tuple(scan, i)->tts_values, tuple->tts_isnull);
}

static void
empty_store(RowsScan *scan)
{
	EState *estate = scan->node.ss.ps.state;

	if (scan->store)
	{
		ExecClearTuple(scan->stored);
		tuplestore_clear(scan->store);
		return;
	}

	MemoryContext caller = MemoryContextSwitchTo(estate->es_query_cxt);

	scan->stored = ExecInitExtraTupleSlot(
		estate, scan->node.ss.ss_ScanTupleSlot->tts_tupleDescriptor, &TTSOpsMinimalTuple);
	scan->store = tuplestore_begin_heap(false, false, work_mem);
	MemoryContextSwitchTo(caller);
}

static bool
advance_batch(RowsScan *scan)
{
	Pipeline *pipeline = &scan->pipeline;

	if (!source_resume(&pipeline->source))
		scan->batch = NULL;
	MemoryContextSwitchTo(pipeline->scope.segment_memory);
	while (!scan->batch || !batch_next(scan->batch))
	{
		scan->batch = NULL;

		Word *marks = pipeline_next_segment(pipeline);

		if (!marks)
			return false;
		scan->batch = palloc(sizeof(Batch));
		batch_start(scan->batch, pipeline->scope.rows, marks, NULL);
		scan->batch->limit = pipeline->scope.batch_limit;
	}
	return true;
}

/* A row's elements may fill several batches, but must all be delivered together. */
static void
store_elements(RowsScan *scan)
{
	Word *marks = marks_none(scan->pipeline.scope.rows);
	const uint32 *rows = items_axis(&scan->items, AXIS_OF_ROWS);

	for (uint32 i = 0; i < scan->items.count; i++)
		bit_set(marks, rows[i]);
	pipeline_push_rows(&scan->pipeline, marks, store_items, scan);
	pfree(marks);
}

static void
read_batch(void *context)
{
	RowsScan *scan = context;
	Pipeline *pipeline = &scan->pipeline;

	scan->is_done = !advance_batch(scan);
	if (scan->is_done)
		return;
	items_of_batch(&scan->items, &pipeline->scope, scan->batch);
	scan->is_stored = !pipeline_gives_rows(pipeline);
	if (scan->is_stored)
		empty_store(scan);
	if (!scan->is_stored)
		read_outputs(scan, &scan->items);
	else if (pipeline->unnest != NO_COLUMN)
		store_elements(scan);
	else
		pipeline_push(pipeline, &scan->items, store_items, scan);
	source_note_delivered(&pipeline->source, &scan->items);
}

static void
forget_batch(RowsScan *scan)
{
	items_end(&scan->items);
	MemoryContextReset(scan->pipeline.scope.batch_memory);
	scan->items.count = scan->next_item = 0;
	scan->is_stored = false;
}

static void
refill(RowsScan *scan)
{
	MemoryContext caller = CurrentMemoryContext;

	if (!scan->outputs)
		prepare_outputs(scan);
	if (!scan->is_started)
		pipeline_start(&scan->pipeline);
	scan->is_started = true;
	forget_batch(scan);
	for (int attempt = 1; !try_reading(read_batch, scan, attempt); attempt++)
	{
		source_recover(&scan->pipeline.source);
		forget_batch(scan);
		scan->batch = NULL;
	}
	MemoryContextSwitchTo(caller);
	ExecStoreAllNullTuple(scan->node.ss.ss_ScanTupleSlot);

	/* Under an Append, the next partition's node should find this one's memory free. */
	if (scan->is_done)
		scope_start_run(&scan->pipeline.scope);

	/* The executor tells a node of a pause, by shutdown_scan(), except in a scrollable cursor. */
	if (scan->node.ss.ps.state->es_top_eflags & EXEC_FLAG_BACKWARD)
		source_pause(&scan->pipeline.source);
}

static TupleTableSlot *
next_stored_tuple(RowsScan *scan)
{
	TupleTableSlot *tuple = scan->node.ss.ss_ScanTupleSlot;
	int count = tuple->tts_tupleDescriptor->natts;

	if (!tuplestore_gettupleslot(scan->store, true, false, scan->stored))
		return NULL;
	slot_getallattrs(scan->stored);
	memcpy(tuple->tts_values, scan->stored->tts_values, count * sizeof(Datum));
	memcpy(tuple->tts_isnull, scan->stored->tts_isnull, count * sizeof(bool));
	return tuple;
}

/* Not ExecScan(), which under EvalPlanQual would take this for a join that has one row to test. */
static TupleTableSlot *
execute_scan(CustomScanState *node)
{
	RowsScan *scan = (RowsScan *) node;
	ExprContext *econtext = node->ss.ps.ps_ExprContext;
	TupleTableSlot *tuple = NULL;

	CHECK_FOR_INTERRUPTS();
	while (!tuple)
	{
		if (scan->is_stored)
			tuple = next_stored_tuple(scan);
		else if (scan->next_item < scan->items.count)
			tuple = fill_tuple(scan, scan->next_item++);
		if (!tuple && scan->is_done)
			return NULL;
		if (!tuple)
			refill(scan);
	}

	/* A node above may have had the tuple copied into the slot's own memory, which is then stale.
	 */
	if (!node->ss.ps.ps_ProjInfo)
		return ExecStoreVirtualTuple(ExecClearTuple(tuple));
	ResetExprContext(econtext);
	econtext->ecxt_scantuple = tuple;
	return ExecProject(node->ss.ps.ps_ProjInfo);
}

static void
shutdown_scan(CustomScanState *node)
{
	source_pause(&((RowsScan *) node)->pipeline.source);
}

static void
rescan(CustomScanState *node)
{
	RowsScan *scan = (RowsScan *) node;
	ListCell *cell;

	foreach (cell, node->custom_ps)
		if (node->ss.ps.chgParam)
			UpdateChangedParamSet(lfirst(cell), node->ss.ps.chgParam);
	forget_batch(scan);
	pipeline_stop(&scan->pipeline);
	scan->batch = NULL;
	scan->is_started = scan->is_done = false;
}

void
rescan_rows_node(PlanState *parent, PlanState *child)
{
	if (parent->chgParam)
		UpdateChangedParamSet(child, parent->chgParam);
	if (!child->chgParam)
		ExecReScan(child);
}

static void
end_scan(CustomScanState *node)
{
	RowsScan *scan = (RowsScan *) node;
	ListCell *cell;

	pipeline_end(&scan->pipeline);
	if (scan->store)
		tuplestore_end(scan->store);
	foreach (cell, node->custom_ps)
		ExecEndNode(lfirst(cell));
}

static const char *
name_of_join(int gives)
{
	switch (gives)
	{
		case GIVES_PAIRS:
			return "Join";
		case GIVES_PAIRS | GIVES_UNMATCHED_ROWS:
			return "Left Join";
		case GIVES_PAIRS | GIVES_UNMATCHED_ENTRIES:
			return "Right Join";
		case GIVES_MATCHED_ROWS:
			return "Semi Join";
		case GIVES_UNMATCHED_ROWS:
			return "Anti Join";
		case GIVES_MATCHED_ENTRIES:
			return "Right Semi Join";
		case GIVES_UNMATCHED_ENTRIES:
			return "Right Anti Join";
		default:
			return "Full Join";
	}
}

static char *
describe_step(const Step *step, List *context, bool qualify)
{
	if (!step->join)
		return psprintf("%s %s", step->condition ? "Filter" : "Unnest",
						deparse_expression(linitial(step->expressions), context, qualify, false));

	int key_count = list_length(step->join->keys);
	List *keys = list_truncate(list_copy(step->expressions), key_count);
	List *conditions = list_copy_tail(step->expressions, key_count);

	return psprintf("%s by %s%s%s%s", name_of_join(step->join->gives),
					deparse_expression((Node *) keys, context, qualify, false),
					conditions ? " where " : "",
					conditions ? deparse_expression((Node *) make_ands_explicit(conditions),
													context, qualify, false)
							   : "",
					step->join->table.spill ? " (in parts, beyond work_mem)" : "");
}

static void
explain_scan(CustomScanState *node, List *ancestors, ExplainState *explain)
{
	const Pipeline *pipeline = &((RowsScan *) node)->pipeline;
	List *context = set_deparse_context_plan(explain->deparse_cxt, node->ss.ps.plan, ancestors);
	bool qualify = explain->verbose || list_length(node->custom_ps) > 1;
	List *conditions = NIL;
	List *others = NIL;

	for (int i = 0; i < pipeline->plan.step_count; i++)
		if (pipeline->steps[i].condition && !others)
			conditions = list_concat(conditions, pipeline->steps[i].expressions);
		else
			others = lappend(others, describe_step(&pipeline->steps[i], context, qualify));
	if (conditions)
		ExplainPropertyText(
			"Index Cond",
			deparse_expression((Node *) make_ands_explicit(conditions), context, qualify, false),
			explain);
	if (others)
		ExplainPropertyList("Steps", others, explain);
}

static const CustomExecMethods exec_methods = {.CustomName = ROWS_NODE,
											   .BeginCustomScan = begin_scan,
											   .ExecCustomScan = execute_scan,
											   .EndCustomScan = end_scan,
											   .ReScanCustomScan = rescan,
											   .ShutdownCustomScan = shutdown_scan,
											   .ExplainCustomScan = explain_scan};

static Node *
create_scan_state(CustomScan *plan)
{
	CustomScanState *node = (CustomScanState *) newNode(sizeof(RowsScan), T_CustomScanState);

	node->methods = &exec_methods;
	return (Node *) node;
}

const CustomScanMethods rows_scan_methods = {ROWS_NODE, create_scan_state};
