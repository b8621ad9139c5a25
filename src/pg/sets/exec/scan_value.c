/*
 * scan_value.c
 *		A set or filter that a custom scan evaluates before it reads any row.
 *
 * A stored value is remembered like any function's argument, so a rescan does not fetch it again,
 * and the scans of a table's partitions share one copy.
 */
#include "postgres.h"

#include "access/parallel.h"
#include "executor/executor.h"

#include "pg/runtime/lasting.h"
#include "pg/sets/exec/scan_value.h"

ScanValue *
scan_value_create(Node *expression, PlanState *scan)
{
	ScanValue *value = palloc0(sizeof(ScanValue));

	value->expression = ExecInitExpr((Expr *) expression, scan);
	value->call_site.fn_mcxt = scan->state->es_query_cxt;
	return value;
}

Source *
scan_value_source(ScanValue *value, ExprContext *context)
{
	MemoryContext caller = MemoryContextSwitchTo(context->ecxt_per_tuple_memory);
	LOCAL_FCINFO(call, 1);

	InitFunctionCallInfoData(*call, &value->call_site, 1, InvalidOid, NULL, NULL);
	value->datum.value = ExecEvalExpr(value->expression, context, &value->datum.isnull);
	call->args[0] = value->datum;

	Source *source = call->args[0].isnull ? NULL : arg_source(call, 0, &value->plain);

	/*
	 * A parallel worker has not opened the tables of the leader's subqueries.  It needs no such
	 * care, since it never runs a cursor.
	 */
	if (source && !IsParallelWorker())
		make_lasting(source, value->datum.value, context->ecxt_estate);
	MemoryContextSwitchTo(caller);
	return source;
}

Set *
scan_value_set(ScanValue *value, ExprContext *context)
{
	Source *source = scan_value_source(value, context);

	if (!source)
		return NULL;
	set_open(&value->set, source);
	return &value->set;
}
