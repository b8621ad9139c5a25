/*
 * probe_scan.c
 *		A sequential scan that tests a column against a set or filter by itself, so that it can look
 *		ahead (see probe_reader.c).
 *
 * The value is evaluated once for each scan.  Parallel workers share the table, and each has its
 * own value.
 */
#include "postgres.h"

#include "access/relscan.h"
#include "access/tableam.h"
#include "executor/executor.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"

#include "pg/common/scan_explain.h"
#include "pg/runtime/key.h"
#include "pg/sets/exec/probe_reader.h"
#include "pg/sets/exec/probe_scan.h"
#include "pg/sets/exec/scan_value.h"

typedef struct ProbeScan
{
	CustomScanState node;
	ProbeReader reader;
	ExprState *probe; /* the whole clause */
	Oid collation;
	ScanValue *value;
	ExprContext *value_context; /* its memory lasts until the scan ends or starts again */
	bool is_started;
	bool has_no_more; /* the value is NULL, or has been freed */
} ProbeScan;

static void
begin_probe_scan(CustomScanState *node, EState *estate, int flags)
{
	ProbeScan *scan = (ProbeScan *) node;
	PlanState *state = &node->ss.ps;
	List *clauses = ((const CustomScan *) state->plan)->custom_exprs;
	Probe probe;

	if (!recognize_probe(linitial(clauses), &probe))
		elog(ERROR, "probe scan has no probe");
	probe_reader_init(&scan->reader, &node->ss, probe.key->varattno);
	scan->reader.type = probe.type;
	scan->reader.kind = probe.kind;
	scan->reader.precheck = ExecInitQual(list_copy_tail(clauses, 1), state);
	scan->reader.is_reversible = (flags & EXEC_FLAG_BACKWARD) != 0;

	/* This also checks the privilege to call the function. */
	scan->probe = ExecInitQual(list_make1(linitial(clauses)), state);
	scan->collation = exprInputCollation(linitial(clauses));
	scan->value = scan_value_create(probe.value, state);
	scan->value_context = CreateExprContext(estate);
}

static void
start(ProbeScan *scan)
{
	ProbeReader *reader = &scan->reader;

	if (reader->kind == KEY_TEXT)
		check_key_collation(scan->collation);
	if (reader->type == PROBED_SET)
		reader->set = scan_value_set(scan->value, scan->value_context);
	else
		reader->source = scan_value_source(scan->value, scan->value_context);
	scan->has_no_more = !reader->set && !reader->source;
	if (!scan->has_no_more)
		probe_reader_start(reader);
	scan->is_started = true;
}

static TupleTableSlot *
next_row(ScanState *node)
{
	ProbeScan *scan = (ProbeScan *) node;

	if (unlikely(!scan->is_started))
		start(scan);
	if (!scan->has_no_more && probe_reader_next(&scan->reader))
		return node->ss_ScanTupleSlot;

	/* Free a computed value now, or each partition's scan would keep a copy to the end. */
	if (!scan->reader.is_reversible)
	{
		scan->has_no_more = true;
		ResetExprContext(scan->value_context);
	}
	return ExecClearTuple(node->ss_ScanTupleSlot);
}

static bool
recheck_row(ScanState *node, TupleTableSlot *slot)
{
	const ProbeScan *scan = (const ProbeScan *) node;
	ExprContext *context = node->ps.ps_ExprContext;

	context->ecxt_scantuple = slot;
	return ExecQual(scan->reader.precheck, context) && ExecQual(scan->probe, context);
}

static TupleTableSlot *
exec_probe_scan(CustomScanState *node)
{
	return ExecScan(&node->ss, next_row, recheck_row);
}

static void
rescan_probe_scan(CustomScanState *node)
{
	ProbeScan *scan = (ProbeScan *) node;

	probe_reader_rewind(&scan->reader);
	ResetExprContext(scan->value_context);
	scan->is_started = false;
	ExecScanReScan(&node->ss);
}

static void
end_probe_scan(CustomScanState *node)
{
	probe_reader_end(&((ProbeScan *) node)->reader);
}

static Size
estimate_shared(CustomScanState *node, ParallelContext *parallel)
{
	return table_parallelscan_estimate(node->ss.ss_currentRelation, node->ss.ps.state->es_snapshot);
}

static void
join_shared(CustomScanState *node, shm_toc *contents, void *shared)
{
	((ProbeScan *) node)->reader.table_scan =
		table_beginscan_parallel(node->ss.ss_currentRelation, shared);
}

static void
initialize_shared(CustomScanState *node, ParallelContext *parallel, void *shared)
{
	table_parallelscan_initialize(node->ss.ss_currentRelation, shared,
								  node->ss.ps.state->es_snapshot);
	join_shared(node, parallel->toc, shared);
}

static void
reinitialize_shared(CustomScanState *node, ParallelContext *parallel, void *shared)
{
	table_parallelscan_reinitialize(node->ss.ss_currentRelation, shared);
}

static void
explain_probe_scan(CustomScanState *node, List *ancestors, ExplainState *explain)
{
	List *clauses = ((const CustomScan *) node->ss.ps.plan)->custom_exprs;
	const Instrumentation *counts = node->ss.ps.instrument;

	if (list_length(clauses) > 1)
		explain_expression("Precheck", (Node *) make_ands_explicit(list_copy_tail(clauses, 1)),
						   node, ancestors, explain);
	explain_expression("Probe", linitial(clauses), node, ancestors, explain);
	if (explain->analyze && counts && counts->nloops > 0)
		ExplainPropertyFloat("Rows Removed", NULL, counts->nfiltered2 / counts->nloops, 0, explain);
}

static const CustomExecMethods probe_exec_methods = {.CustomName = PROBE_SCAN_NAME,
													 .BeginCustomScan = begin_probe_scan,
													 .ExecCustomScan = exec_probe_scan,
													 .EndCustomScan = end_probe_scan,
													 .ReScanCustomScan = rescan_probe_scan,
													 .EstimateDSMCustomScan = estimate_shared,
													 .InitializeDSMCustomScan = initialize_shared,
													 .ReInitializeDSMCustomScan =
														 reinitialize_shared,
													 .InitializeWorkerCustomScan = join_shared,
													 .ExplainCustomScan = explain_probe_scan};

static Node *
create_probe_scan(CustomScan *plan)
{
	ProbeScan *scan = palloc0(sizeof(ProbeScan));

	NodeSetTag(scan, T_CustomScanState);
	scan->node.methods = &probe_exec_methods;
	return (Node *) scan;
}

const CustomScanMethods probe_scan_methods = {PROBE_SCAN_NAME, create_probe_scan};
