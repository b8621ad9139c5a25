/*
 * segment_scan.c
 *		Holds one index's view for a query, and fetches rows from its table.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/tableam.h"
#include "access/xact.h"
#include "executor/executor.h"
#include "pgstat.h"
#include "utils/builtins.h"

#include "pg/common/scan_explain.h"
#include "pg/index/exec/parallel/team.h"
#include "pg/index/exec/segment_scan.h"
#include "pg/index/mvcc/not_null.h"

static const CustomExecMethods exec_methods;

SegmentScan *
segment_scan_of(PlanState *node)
{
	bool is_one =
		IsA(node, CustomScanState) && ((CustomScanState *) node)->methods == &exec_methods;

	return is_one ? (SegmentScan *) node : NULL;
}

static void
begin_scan(CustomScanState *node, EState *estate, int flags)
{
	SegmentScan *scan = (SegmentScan *) node;
	ListCell *cell;

	scan->plan = decode_segments_plan(((CustomScan *) node->ss.ps.plan)->custom_private);
	scan->index = bitmap_index_of(index_open(scan->plan.index, AccessShareLock));
	if (flags & EXEC_FLAG_EXPLAIN_ONLY)
		return;
	scan->view_memory =
		AllocSetContextCreate(CurrentMemoryContext, "bitmap index view", ALLOCSET_SMALL_SIZES);
	foreach (cell, node->ss.ps.plan->targetlist)
	{
		const Var *column = (Var *) lfirst_node(TargetEntry, cell)->expr;

		if (IsA(column, Var) && column->varattno > 0 &&
			column_is_never_null(node->ss.ss_currentRelation, column->varattno,
								 estate->es_snapshot))
			scan->never_null = bms_add_member(scan->never_null, foreach_current_index(cell));
	}
}

static TupleTableSlot *
take_turn(CustomScanState *node)
{
	SegmentScan *scan = (SegmentScan *) node;

	if (!scan->turn)
		elog(ERROR, "%s is not under %s", SEGMENTS_NODE, ROWS_NODE);
	if (scan->has_had_turn)
		return NULL;
	scan->has_had_turn = true;
	*scan->turn = scan;
	if (!scan->share.shared)
		pgstat_count_index_scan(scan->index->rel);
	return ExecStoreAllNullTuple(node->ss.ps.ps_ResultTupleSlot);
}

static uint32
wanted_columns(const SegmentsPlan *plan)
{
	uint32 columns = 0;

	for (int i = 0; i < COLUMNS_MAX; i++)
		if (plan->numbers[i] != NO_COLUMN)
			columns |= UINT32_C(1) << plan->numbers[i];
	return columns;
}

void
segment_scan_forget_view(SegmentScan *scan)
{
	if (scan->has_view)
		view_close(&scan->view);
	scan->has_view = scan->view_is_shared = false;
	scan->share = (ViewShare){.shared = scan->share.shared};
	if (scan->view_memory)
		MemoryContextReset(scan->view_memory);
}

static void
open_view(SegmentScan *scan)
{
	segment_scan_forget_view(scan);

	MemoryContext caller = MemoryContextSwitchTo(scan->view_memory);
	Relation heap = scan->node.ss.ss_currentRelation;
	Snapshot snapshot = scan->node.ss.ps.state->es_snapshot;

	if (scan->share.shared)
		shared_view_join(scan->share.shared, &scan->visibility, &scan->view, scan->index, heap,
						 snapshot);
	else
		visibility_open(&scan->visibility, &scan->view, scan->index, heap, snapshot);
	scan->has_view = true;
	scan->view_is_shared = scan->share.shared != NULL;
	MemoryContextSwitchTo(caller);
}

static void
read_log(SegmentScan *scan)
{
	MemoryContext caller = MemoryContextSwitchTo(scan->view_memory);

	view_read_log(&scan->view, wanted_columns(&scan->plan));
	MemoryContextSwitchTo(caller);
}

/* The snapshot is the same for every run, so a view and its copy of the map stay good for it. */
bool
segment_scan_open(SegmentScan *scan)
{
	if (scan->view_is_shared ? scan->share.shared != NULL
							 : scan->has_view && view_reopen(&scan->view))
		return true;
	open_view(scan);
	if (!scan->view_is_shared)
		read_log(scan);
	return false;
}

static bool
claim_piece(SegmentScan *scan)
{
	MemoryContext caller = MemoryContextSwitchTo(scan->view_memory);
	bool claimed = share_claim(&scan->share, &scan->view, wanted_columns(&scan->plan));

	MemoryContextSwitchTo(caller);
	return claimed;
}

Word *
segment_scan_read(SegmentScan *scan, int number, OpenSegment *open)
{
	if (scan->view_is_shared)
		read_log(scan);
	if (number == view_segment_count(&scan->view))
		return NULL;
	if (scan->view_is_shared)
		pg_atomic_fetch_add_u64(&scan->share.shared->segments_read, 1);
	else
		scan->segments_read++;
	return view_open_segment(&scan->view, number, open);
}

Word *
segment_scan_read_piece(SegmentScan *scan, int number, OpenSegment *open)
{
	if (number == list_length(scan->share.pieces) && !claim_piece(scan))
		return NULL;
	return share_open_piece(&scan->share, &scan->view, number, open);
}

void
segment_scan_close(SegmentScan *scan, bool for_now)
{
	if (scan->view_is_shared)
		return;
	if (!for_now && !scan->is_rescanned)
		segment_scan_forget_view(scan);
	else if (scan->has_view)
		view_close(&scan->view);
}

void
segment_scan_keep_visible(SegmentScan *scan, Segment *segment, Word *marks)
{
	Visibility *visibility = &scan->visibility;
	Relation rel = scan->index->rel;

	visibility->pages_checked = visibility->rows_checked = 0;
	pgstat_count_index_tuples(rel, marks_count(marks, segment->rows));
	narrow_to_visible(visibility, segment, marks);
	if (scan->view_is_shared)
		pg_atomic_fetch_add_u64(&scan->share.shared->pages_checked,
								(int64) visibility->pages_checked);
	else
		scan->pages_checked += visibility->pages_checked;
	for (uint64 i = 0; i < visibility->rows_checked; i++)
		pgstat_count_heap_fetch(rel);
}

TupleTableSlot *
segment_scan_fetch(SegmentScan *scan, Tid tid)
{
	ScanState *node = &scan->node.ss;
	EState *estate = node->ps.state;
	ItemPointerData pointer = pointer_of_tid(tid);
	MemoryContext caller = MemoryContextSwitchTo(estate->es_query_cxt);
	TupleTableSlot *row = ExecClearTuple(node->ss_ScanTupleSlot);
	int count = row->tts_tupleDescriptor->natts;
	bool has_more = false;

	if (!scan->fetch)
	{
		scan->table_row = table_slot_create(node->ss_currentRelation, &estate->es_tupleTable);
		scan->fetch = table_index_fetch_begin(node->ss_currentRelation);
	}
	if (!table_index_fetch_tuple(scan->fetch, &pointer, estate->es_snapshot, scan->table_row,
								 &has_more, NULL))
		fail_index("a row that it takes for visible is not in the table");
	pgstat_count_heap_fetch(scan->index->rel);

	/* A custom scan's expressions are compiled for a virtual tuple. */
	slot_getallattrs(scan->table_row);
	memcpy(row->tts_values, scan->table_row->tts_values, count * sizeof(Datum));
	memcpy(row->tts_isnull, scan->table_row->tts_isnull, count * sizeof(bool));
	ExecStoreVirtualTuple(row);
	row->tts_tid = scan->table_row->tts_tid;
	row->tts_tableOid = RelationGetRelid(node->ss_currentRelation);
	MemoryContextSwitchTo(caller);
	if (!node->ps.ps_ProjInfo)
		return row;
	ResetExprContext(node->ps.ps_ExprContext);
	node->ps.ps_ExprContext->ecxt_scantuple = row;
	return ExecProject(node->ps.ps_ProjInfo);
}

static void
rescan(CustomScanState *node)
{
	SegmentScan *scan = (SegmentScan *) node;

	scan->has_had_turn = false;
	scan->is_rescanned = true;
}

static void
end_scan(CustomScanState *node)
{
	SegmentScan *scan = (SegmentScan *) node;

	segment_scan_forget_view(scan);
	if (scan->fetch)
		table_index_fetch_end(scan->fetch);
	index_close(scan->index->rel, NoLock);
}

/* The size of the shared view is known only once it is open. */
static Size
open_shared_view(CustomScanState *node, ParallelContext *context)
{
	SegmentScan *scan = (SegmentScan *) node;

	open_view(scan);
	scan->view_is_shared = true;
	return shared_view_size(&scan->visibility);
}

/*
 * The workers have ended.  The node may not for a long time, if its portal is left open in an idle
 * transaction.  After an error it is the resource owner that releases the pin.
 */
static void
close_shared_view(dsm_segment *segment, Datum scan)
{
	if (IsTransactionState())
		view_close(&((SegmentScan *) DatumGetPointer(scan))->view);
}

static void
share_view(CustomScanState *node, ParallelContext *context, void *shared)
{
	SegmentScan *scan = (SegmentScan *) node;

	shared_view_init(shared, &scan->view, &scan->visibility, processes_with(context->nworkers));
	scan->share.shared = shared;
	if (context->seg)
		on_dsm_detach(context->seg, close_shared_view, PointerGetDatum(scan));
	pgstat_count_index_scan(scan->index->rel);
}

static void
share_view_again(CustomScanState *node, ParallelContext *context, void *shared)
{
	SegmentScan *scan = (SegmentScan *) node;

	shared_view_rewind(shared);
	list_free_deep(scan->share.pieces);
	scan->share = (ViewShare){.shared = scan->share.shared};
	pgstat_count_index_scan(scan->index->rel);
}

static void
attach_to_view(CustomScanState *node, shm_toc *contents, void *shared)
{
	((SegmentScan *) node)->share.shared = shared;
}

/* The shared memory is about to go.  The gate stays pinned, since workers may still be reading. */
static void
shutdown_scan(CustomScanState *node)
{
	SegmentScan *scan = (SegmentScan *) node;

	if (!scan->share.shared)
		return;
	scan->segments_read += pg_atomic_read_u64(&scan->share.shared->segments_read);
	scan->pages_checked += pg_atomic_read_u64(&scan->share.shared->pages_checked);
	scan->share.shared = NULL;
}

static void
explain_scan(CustomScanState *node, List *ancestors, ExplainState *explain)
{
	SegmentScan *scan = (SegmentScan *) node;
	const char *name = RelationGetRelationName(scan->index->rel);

	ExplainPropertyText(
		"Index", explain->format == EXPLAIN_FORMAT_TEXT ? quote_identifier(name) : name, explain);
	if (!explain->analyze)
		return;
	ExplainPropertyUInteger("Segments Read", NULL, scan->segments_read, explain);
	ExplainPropertyUInteger("Heap Pages Checked", NULL, scan->pages_checked, explain);
}

static const CustomExecMethods exec_methods = {.CustomName = SEGMENTS_NODE,
											   .BeginCustomScan = begin_scan,
											   .ExecCustomScan = take_turn,
											   .EndCustomScan = end_scan,
											   .ReScanCustomScan = rescan,
											   .EstimateDSMCustomScan = open_shared_view,
											   .InitializeDSMCustomScan = share_view,
											   .ReInitializeDSMCustomScan = share_view_again,
											   .InitializeWorkerCustomScan = attach_to_view,
											   .ShutdownCustomScan = shutdown_scan,
											   .ExplainCustomScan = explain_scan};

static Node *
create_scan_state(CustomScan *plan)
{
	CustomScanState *node = (CustomScanState *) newNode(sizeof(SegmentScan), T_CustomScanState);

	node->methods = &exec_methods;
	return (Node *) node;
}

const CustomScanMethods segment_scan_methods = {SEGMENTS_NODE, create_scan_state};
