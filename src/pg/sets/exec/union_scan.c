/*
 * union_scan.c
 *		Returns the union of the sets in its child's rows, so that no member comes twice.
 *
 * If the set is the only column there is one row, which is kept for a rescan.  A query that locks
 * or changes rows has more columns, since it must know which row of the child led to each.  Then
 * the union comes in parts: every row of the child, with the members that no earlier row had.
 */
#include "postgres.h"

#include "executor/executor.h"

#include "pg/runtime/set_arg.h"
#include "pg/sets/exec/union_scan.h"

typedef struct UnionScan
{
	CustomScanState node;
	int column; /* of the set, from 0 */
	bool is_in_parts;
	ExprContext *union_context;
	Blob set; /* the union so far; its bytes are NULL before the first row */
	bool is_returned;
} UnionScan;

static void
begin_union_scan(CustomScanState *node, EState *estate, int flags)
{
	UnionScan *scan = (UnionScan *) node;
	const CustomScan *plan = (const CustomScan *) node->ss.ps.plan;

	node->custom_ps = list_make1(ExecInitNode(linitial(plan->custom_plans), estate, flags));
	scan->column = linitial_int(plan->custom_private);
	scan->is_in_parts = list_length(plan->custom_scan_tlist) > 1;
	scan->union_context = CreateExprContext(estate);
}

/* The child's next row that has a set, or NULL. */
static TupleTableSlot *
next_with_set(const UnionScan *scan)
{
	for (;;)
	{
		TupleTableSlot *row = ExecProcNode(linitial(scan->node.custom_ps));

		if (TupIsNull(row))
			return NULL;
		slot_getallattrs(row);
		if (!row->tts_isnull[scan->column])
			return row;
	}
}

static void
unite_all(UnionScan *scan)
{
	MemoryContext memory = scan->union_context->ecxt_per_tuple_memory;
	MemoryContext caller = CurrentMemoryContext;
	SetBuilder builder;

	builder_start(&builder, BIT_OR);
	for (const TupleTableSlot *row; (row = next_with_set(scan));)
	{
		MemoryContextSwitchTo(memory);
		builder_add_datum(&builder, row->tts_values[scan->column]);
		MemoryContextSwitchTo(caller);
	}
	MemoryContextSwitchTo(memory);
	scan->set = builder_finish(&builder);
	MemoryContextSwitchTo(caller);
}

/* Adds a set to the union, and returns what was new of it, in the memory of the current row. */
static Datum
unite_one(UnionScan *scan, Datum datum)
{
	MemoryContext caller =
		MemoryContextSwitchTo(scan->node.ss.ps.ps_ExprContext->ecxt_per_tuple_memory);
	Set set;
	Set earlier;

	datum_set(datum, &set);
	set_of_value(&earlier, scan->set.bytes ? scan->set : set_empty());

	Blob part = set_combine(BIT_ANDNOT, &set, &earlier);
	Blob all = set_combine(BIT_OR, &set, &earlier);

	ResetExprContext(scan->union_context);
	MemoryContextSwitchTo(scan->union_context->ecxt_per_tuple_memory);
	scan->set = value_copy(all.bytes, all.size);
	MemoryContextSwitchTo(caller);
	return value_datum(part);
}

static TupleTableSlot *
exec_union_scan(CustomScanState *node)
{
	UnionScan *scan = (UnionScan *) node;
	TupleTableSlot *slot = ExecClearTuple(node->ss.ss_ScanTupleSlot);
	ExprContext *context = node->ss.ps.ps_ExprContext;

	ResetExprContext(context);
	if (scan->is_in_parts)
	{
		const TupleTableSlot *row = next_with_set(scan);
		int count = slot->tts_tupleDescriptor->natts;

		if (!row)
			return NULL;
		memcpy(slot->tts_values, row->tts_values, count * sizeof(Datum));
		memcpy(slot->tts_isnull, row->tts_isnull, count * sizeof(bool));
		slot->tts_values[scan->column] = unite_one(scan, row->tts_values[scan->column]);
	}
	else
	{
		if (scan->is_returned)
			return NULL;
		if (!scan->set.bytes)
			unite_all(scan);
		scan->is_returned = true;
		slot->tts_values[0] = value_datum(scan->set);
		slot->tts_isnull[0] = false;
	}
	context->ecxt_scantuple = ExecStoreVirtualTuple(slot);
	return node->ss.ps.ps_ProjInfo ? ExecProject(node->ss.ps.ps_ProjInfo) : slot;
}

static void
rescan_union_scan(CustomScanState *node)
{
	UnionScan *scan = (UnionScan *) node;
	PlanState *child = linitial(node->custom_ps);

	scan->is_returned = false;
	if (node->ss.ps.chgParam)
		UpdateChangedParamSet(child, node->ss.ps.chgParam);

	/* A child whose parameters have changed starts again by itself. */
	if (!child->chgParam)
	{
		if (!scan->is_in_parts)
			return;
		ExecReScan(child);
	}
	scan->set.bytes = NULL;
	ResetExprContext(scan->union_context);
}

static void
end_union_scan(CustomScanState *node)
{
	ExecEndNode(linitial(node->custom_ps));
}

static const CustomExecMethods union_exec_methods = {.CustomName = UNION_SCAN_NAME,
													 .BeginCustomScan = begin_union_scan,
													 .ExecCustomScan = exec_union_scan,
													 .EndCustomScan = end_union_scan,
													 .ReScanCustomScan = rescan_union_scan};

static Node *
create_union_scan(CustomScan *plan)
{
	UnionScan *scan = palloc0(sizeof(UnionScan));

	NodeSetTag(scan, T_CustomScanState);
	scan->node.methods = &union_exec_methods;
	return (Node *) scan;
}

const CustomScanMethods union_scan_methods = {UNION_SCAN_NAME, create_union_scan};
