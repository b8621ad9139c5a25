/*
 * id_scan.c
 *		Finds the rows whose id is in a set, through a B-tree or by reading the whole table.
 *
 * The choice is made anew for each set, by the number of its members that lie between the least
 * and the greatest id in the index, and within the query's bounds.  So a partition that holds few
 * of a large set's ids still looks them up.  A scan that must keep the index's order walks the
 * index where another would read the table.
 *
 * The scan can run in a parallel worker, but does not share its work among several.
 */
#include "postgres.h"

#include "catalog/pg_opfamily.h"
#include "executor/executor.h"
#include "nodes/nodeFuncs.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "pg/common/scan_explain.h"
#include "pg/sets/exec/id_reader.h"
#include "pg/sets/exec/id_scan.h"
#include "pg/sets/exec/probe_reader.h"
#include "pg/sets/exec/scan_value.h"

/* For a set this small, finding the ends of the index would add too much to the lookups. */
#define UNCLIPPED_IDS_MAX 32

/* A comparison of the id with an integer. */
typedef struct Bound
{
	int strategy;
	int width;
	ExprState *value;
} Bound;

typedef enum Phase
{
	PHASE_CHOOSING,
	PHASE_READING_INDEX,
	PHASE_READING_TABLE,
	PHASE_DONE
} Phase;

typedef struct IdScan
{
	CustomScanState node;
	ExprState *conditions; /* the whole clauses */
	List *set_expressions;
	List *sets; /* their ScanValues */
	List *bounds;
	IdScanPlan plan;

	IdReader index;
	ProbeReader table;

	Phase phase;
	ExprContext *set_context; /* its memory lasts until the scan ends or starts again */

	int64 index_scans;
	int64 table_scans;
} IdScan;

List *
id_scan_encode(IdScanPlan plan)
{
	return list_make4_int((int) plan.index, plan.column, plan.lookup_max, plan.direction);
}

IdScanPlan
id_scan_decode(const List *encoded)
{
	return (IdScanPlan){.index = (Oid) linitial_int(encoded),
						.column = (AttrNumber) lsecond_int(encoded),
						.lookup_max = lthird_int(encoded),
						.direction = (ScanDirection) lfourth_int(encoded)};
}

static void
add_condition(IdScan *scan, Node *condition)
{
	PlanState *state = &scan->node.ss.ps;
	Probe probe;

	if (recognize_probe(condition, &probe))
	{
		scan->set_expressions = lappend(scan->set_expressions, probe.value);
		scan->sets = lappend(scan->sets, scan_value_create(probe.value, state));
		return;
	}

	const OpExpr *comparison = castNode(OpExpr, condition);
	Node *value = get_rightop(comparison);
	Bound *bound = palloc(sizeof(Bound));

	*bound = (Bound){get_op_opfamily_strategy(comparison->opno, INTEGER_BTREE_FAM_OID),
					 get_typlen(exprType(value)), ExecInitExpr((Expr *) value, state)};
	scan->bounds = lappend(scan->bounds, bound);
}

static void
begin_id_scan(CustomScanState *node, EState *estate, int flags)
{
	IdScan *scan = (IdScan *) node;
	const CustomScan *plan = (const CustomScan *) node->ss.ps.plan;
	ListCell *cell;

	scan->plan = id_scan_decode(plan->custom_private);
	probe_reader_init(&scan->table, &node->ss, scan->plan.column);
	scan->table.type = PROBED_SET;

	/* This also checks the privilege to call the functions, as an index scan does. */
	scan->conditions = ExecInitQual(plan->custom_exprs, &node->ss.ps);
	foreach (cell, plan->custom_exprs)
		add_condition(scan, lfirst(cell));
	Assert(scan->sets != NIL);
	scan->set_context = CreateExprContext(estate);
	id_reader_init(&scan->index, &node->ss, scan->plan.index,
				   ScanDirectionIsBackward(scan->plan.direction) ? BackwardScanDirection
																 : ForwardScanDirection);
}

/* The intersection of the sets; NULL if that is NULL or empty. */
static Set *
evaluate_sets(IdScan *scan)
{
	Set *result = NULL;
	ListCell *cell;

	foreach (cell, scan->sets)
	{
		Set *set = scan_value_set(lfirst(cell), scan->set_context);

		if (set && result)
			set = set_of_value(palloc(sizeof(Set)), set_combine(BIT_AND, result, set));
		if (!set || set->cardinality == 0)
			return NULL;
		result = set;
	}
	return result;
}

/* A strict bound is taken as an inclusive one, since the plan's qual tests it again. */
static bool
apply_bounds(IdScan *scan, IdRange *range)
{
	ListCell *cell;

	range->first = Max(range->first, scan->index.type_range.first);
	range->last = Min(range->last, scan->index.type_range.last);
	foreach (cell, scan->bounds)
	{
		const Bound *bound = lfirst(cell);
		bool is_null;
		int64 id =
			integer_of_datum(ExecEvalExpr(bound->value, scan->set_context, &is_null), bound->width);

		if (is_null)
			return false;
		if (bound->strategy >= BTEqualStrategyNumber)
			range->first = Max(range->first, id);
		if (bound->strategy <= BTEqualStrategyNumber)
			range->last = Min(range->last, id);
	}
	return range->first <= range->last;
}

/* The set, and the positions in it of the members that the table may have; NULL if it has none. */
static Set *
find_members(IdScan *scan, int64 *from, int64 *to)
{
	MemoryContext caller = MemoryContextSwitchTo(scan->set_context->ecxt_per_tuple_memory);
	Set *set = evaluate_sets(scan);
	IdRange range = set ? set_bounds(set) : (IdRange){0};
	bool has_some = set && apply_bounds(scan, &range);

	MemoryContextSwitchTo(caller);
	if (!has_some ||
		(set->cardinality > UNCLIPPED_IDS_MAX && !id_reader_clip(&scan->index, &range)))
		return NULL;
	*from = range.first > PG_INT64_MIN ? set_rank(set, range.first - 1) : 0;
	*to = set_rank(set, range.last);
	return set;
}

int64
id_scan_count_members(PlanState *node)
{
	IdScan *scan = (IdScan *) castNode(CustomScanState, node);
	int64 from = 0;
	int64 to = 0;

	find_members(scan, &from, &to);
	ResetExprContext(scan->set_context);
	scan->phase = PHASE_CHOOSING;
	return to - from;
}

static Phase
choose_way(IdScan *scan)
{
	int64 from;
	int64 to;
	Set *set = find_members(scan, &from, &to);

	if (!set)
		return PHASE_DONE;

	bool has_many = to - from > scan->plan.lookup_max;

	if (has_many && ScanDirectionIsNoMovement(scan->plan.direction))
	{
		probe_reader_rewind(&scan->table);
		scan->table.set = set;
		probe_reader_start(&scan->table);
		scan->table_scans++;
		return PHASE_READING_TABLE;
	}
	id_reader_start(&scan->index, set, from, to, has_many);
	scan->index_scans++;
	return PHASE_READING_INDEX;
}

static bool
recheck_row(ScanState *node, TupleTableSlot *slot)
{
	ExprContext *context = node->ps.ps_ExprContext;

	context->ecxt_scantuple = slot;
	return ExecQual(((IdScan *) node)->conditions, context);
}

static TupleTableSlot *
next_row(ScanState *node)
{
	IdScan *scan = (IdScan *) node;

	if (unlikely(scan->phase == PHASE_CHOOSING))
		scan->phase = choose_way(scan);
	if (scan->phase != PHASE_DONE &&
		(scan->phase == PHASE_READING_TABLE ? probe_reader_next(&scan->table)
											: id_reader_next(&scan->index)))
		return node->ss_ScanTupleSlot;

	/* Free a computed set now, or each partition's scan would keep a copy to the end. */
	scan->phase = PHASE_DONE;
	ResetExprContext(scan->set_context);
	ResetExprContext(scan->index.batch_context);
	return ExecClearTuple(node->ss_ScanTupleSlot);
}

static TupleTableSlot *
exec_id_scan(CustomScanState *node)
{
	return ExecScan(&node->ss, next_row, recheck_row);
}

static void
rescan_id_scan(CustomScanState *node)
{
	IdScan *scan = (IdScan *) node;

	ResetExprContext(scan->set_context);
	scan->phase = PHASE_CHOOSING;
	ExecScanReScan(&node->ss);
}

static void
end_id_scan(CustomScanState *node)
{
	IdScan *scan = (IdScan *) node;

	probe_reader_end(&scan->table);
	id_reader_end(&scan->index);
}

static void
explain_id_scan(CustomScanState *node, List *ancestors, ExplainState *explain)
{
	const IdScan *scan = (const IdScan *) node;

	ExplainPropertyText("Index", quote_identifier(RelationGetRelationName(scan->index.index)),
						explain);
	if (!ScanDirectionIsNoMovement(scan->plan.direction))
		ExplainPropertyText("Scan Direction",
							ScanDirectionIsBackward(scan->plan.direction) ? "Backward" : "Forward",
							explain);
	explain_expression("Ids", (Node *) scan->set_expressions, node, ancestors, explain);
	if (explain->analyze)
	{
		ExplainPropertyInteger("Index Scans", NULL, scan->index_scans, explain);
		ExplainPropertyInteger("Table Scans", NULL, scan->table_scans, explain);
	}
}

static const CustomExecMethods id_exec_methods = {.CustomName = ID_SCAN_NAME,
												  .BeginCustomScan = begin_id_scan,
												  .ExecCustomScan = exec_id_scan,
												  .EndCustomScan = end_id_scan,
												  .ReScanCustomScan = rescan_id_scan,
												  .ExplainCustomScan = explain_id_scan};

static Node *
create_id_scan(CustomScan *plan)
{
	IdScan *scan = palloc0(sizeof(IdScan));

	NodeSetTag(scan, T_CustomScanState);
	scan->node.methods = &id_exec_methods;
	return (Node *) scan;
}

const CustomScanMethods id_scan_methods = {ID_SCAN_NAME, create_id_scan};
