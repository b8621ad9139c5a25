/*
 * choice_scan.c
 *		Runs one of two plans for a table, a join or groups, by the size of its conditions' sets.
 *
 * Under a LIMIT the size may not tell.  A scan in the query's order finds its first rows early if
 * the members are spread evenly, but very late if they are all at its far end, as old accounts are
 * under "ORDER BY created DESC".  So that scan is given a trial, of a part of the work that the
 * lookups would take.  Its rows are held back until it has found enough, and dropped if it has not.
 */
#include "postgres.h"

#include "access/relscan.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "utils/rel.h"
#include "utils/tuplestore.h"

#include "pg/common/scan_explain.h"
#include "pg/sets/exec/choice_scan.h"
#include "pg/sets/exec/id_scan.h"
#include "pg/sets/exec/scan_value.h"
#include "pg/sets/exec/any_set.h"

/*
 * A trial's share of the work of the lookups.  The least allows for lookups being much quicker than
 * is estimated if the members are close together, which is when a trial fails.
 */
#define TRIAL_SHARE_MIN 0.15
#define TRIAL_SHARE_MAX 0.6

/*
 * A scan returns only with a row that has passed its qual.  During a trial this stands in for the
 * qual, and passes any row once the budget is spent.  A join would go on to use that row, so the
 * scan that drives one is made to end instead, after its next true row.
 */
typedef struct BudgetedQual
{
	ExprState expression;
	ExprState *qual;
	int64 rows_left;   /* negative when spent */
	PlanState *driver; /* the scan, if it drives a join */
} BudgetedQual;

typedef struct ChoiceScan
{
	CustomScanState node;
	Relation table;           /* NULL for a join or groups */
	List *sets;               /* ScanValues */
	ExprContext *set_context; /* holds the computed sets, and a qual that has their values */
	ExprState *own_qual;      /* that of the scan for many ids, while the other stands in for it */
	int column_count;

	PlanState *chosen;       /* NULL before the first row */
	const ScanState *origin; /* the scan that is on the row just returned, if there is one */
	Tuplestorestate *held;   /* the rows of a trial */
	TupleTableSlot *held_row;
	bool has_held_rows;
	bool is_done;
	bool has_run[2]; /* for each Branch */
} ChoiceScan;

static int
plan_field(const ChoiceScan *scan, ChoiceField field)
{
	return list_nth_int(((const CustomScan *) scan->node.ss.ps.plan)->custom_private, field);
}

static PlanState *
branch_state(const ChoiceScan *scan, Branch branch)
{
	return list_nth(scan->node.custom_ps, branch);
}

/* Readies a branch to give its rows from the first. */
static PlanState *
start_branch(ChoiceScan *scan, Branch branch)
{
	PlanState *state = branch_state(scan, branch);

	if (scan->has_run[branch])
		ExecReScan(state);
	scan->has_run[branch] = true;
	return state;
}

/* A condition that does not depend on the row puts a Result above a scan. */
static PlanState *
below_gate(PlanState *state)
{
	return IsA(state, ResultState) ? outerPlanState(state) : state;
}

/* The counterpart of driving_scan(), for a path that is known to have one. */
static PlanState *
first_scan(PlanState *state)
{
	while (outerPlanState(state))
		state = outerPlanState(state);
	return state;
}

static void
begin_choice_scan(CustomScanState *node, EState *estate, int flags)
{
	ChoiceScan *scan = (ChoiceScan *) node;
	const CustomScan *plan = (const CustomScan *) node->ss.ps.plan;
	ListCell *cell;

	Assert(list_length(plan->custom_plans) == 2 &&
		   !(flags & (EXEC_FLAG_BACKWARD | EXEC_FLAG_MARK)));
	foreach (cell, plan->custom_plans)
		node->custom_ps = lappend(node->custom_ps, ExecInitNode(lfirst(cell), estate, flags));
	foreach (cell, plan->custom_exprs)
		scan->sets = lappend(scan->sets, scan_value_create(lfirst(cell), &node->ss.ps));
	scan->table = node->ss.ss_currentRelation;
	scan->set_context = CreateExprContext(estate);
	scan->column_count = list_length(plan->custom_scan_tlist);
	if (plan_field(scan, CHOICE_TRIAL_ROWS) > 0)
		scan->held_row = ExecInitExtraTupleSlot(
			estate, ExecGetResultType(branch_state(scan, BRANCH_MANY)), &TTSOpsMinimalTuple);
}

static double
count_members(ChoiceScan *scan)
{
	PlanState *lookups = branch_state(scan, BRANCH_FEW);
	double count = 0;
	ListCell *cell;

	foreach (cell, scan->sets)
	{
		const Set *set = scan_value_set(lfirst(cell), scan->set_context);

		count += set ? (double) set->cardinality : 0;
	}
	while (IsA(lookups, SortState) || IsA(lookups, ResultState) || IsA(lookups, AggState))
		lookups = outerPlanState(lookups);

	/* An id scan can tell if few of many members lie in this partition, or in all of its sets. */
	if (count > plan_field(scan, CHOICE_FEW_MAX) && IsA(lookups, CustomScanState) &&
		((const CustomScan *) lookups->plan)->methods == &id_scan_methods)
		return (double) id_scan_count_members(lookups);
	return count;
}

static bool
is_computed(const ScanValue *set)
{
	return !IsA(set->expression->expr, Const) && !IsA(set->expression->expr, Param);
}

static Node *
insert_values(Node *node, void *sets)
{
	ListCell *cell;

	foreach (cell, (List *) sets)
	{
		const ScanValue *set = lfirst(cell);

		if (is_computed(set) && equal(node, set->expression->expr))
			return (Node *) makeConst(exprType(node), -1, InvalidOid, -1, set->datum.value,
									  set->datum.isnull, false);
	}
	return expression_tree_mutator(node, insert_values, sets);
}

/* Under AND and OR alone, where NULL is as false, one of the sets may stand for an array's. */
static Node *
insert_unions(Node *node, List *sets)
{
	ListCell *cell;

	if (is_andclause(node) || is_orclause(node))
	{
		List *args = NIL;

		foreach (cell, ((BoolExpr *) node)->args)
			args = lappend(args, insert_unions(lfirst(cell), sets));
		return (Node *) makeBoolExpr(((BoolExpr *) node)->boolop, args, -1);
	}

	Node *call = against_one_set(node);

	foreach (cell, call == node ? NIL : sets)
		if (equal(lsecond(((FuncExpr *) call)->args),
				  ((ScanValue *) lfirst(cell))->expression->expr))
			return call;
	return node;
}

/* A scan would compute a set such as "a & b" for each row, so it gets a qual with the result. */
static void
lend_computed_sets(ChoiceScan *scan, PlanState *reader)
{
	Node *clauses = (Node *) reader->plan->qual;
	bool has_computed = false;
	ListCell *cell;

	foreach (cell, scan->sets)
		has_computed |= is_computed(lfirst(cell));

	/* A subplan cannot be set up a second time. */
	if (!has_computed || !clauses || contain_subplans(clauses))
		return;

	MemoryContext caller = MemoryContextSwitchTo(scan->set_context->ecxt_per_tuple_memory);
	Node *united = insert_unions((Node *) make_ands_explicit((List *) clauses), scan->sets);
	ExprState *qual =
		ExecInitQual(make_ands_implicit((Expr *) insert_values(united, scan->sets)), NULL);

	scan->own_qual = reader->qual;
	reader->qual = qual;
	MemoryContextSwitchTo(caller);
}

/* A computed set must not stay in memory once for each partition. */
static void
release_sets(ChoiceScan *scan)
{
	if (scan->own_qual)
		below_gate(branch_state(scan, BRANCH_MANY))->qual = scan->own_qual;
	scan->own_qual = NULL;
	ResetExprContext(scan->set_context);
}

static TupleTableSlot *
no_more_rows(PlanState *scan)
{
	return NULL;
}

static Datum
test_within_budget(ExprState *expression, ExprContext *context, bool *is_null)
{
	BudgetedQual *budgeted = (BudgetedQual *) expression;

	*is_null = false;
	if (--budgeted->rows_left < 0)
	{
		if (!budgeted->driver)
			return BoolGetDatum(true);
		budgeted->driver->ExecProcNode = no_more_rows;
	}
	return BoolGetDatum(ExecQual(budgeted->qual, context));
}

/* Did the branch find its first rows, or all of them, among this many? */
static bool
passes_trial(ChoiceScan *scan, PlanState *branch, double budget)
{
	PlanState *reader = first_scan(branch);
	BudgetedQual budgeted = {{.flags = EEO_FLAG_IS_QUAL, .evalfunc = test_within_budget},
							 reader->qual,
							 (int64) budget,
							 scan->table ? NULL : reader};

	NodeSetTag(&budgeted.expression, T_ExprState);
	if (!scan->held)
		scan->held = tuplestore_begin_heap(false, false, work_mem);
	tuplestore_clear(scan->held);

	/* After an error the plan is not run again, so the qual need not be put back then. */
	reader->qual = &budgeted.expression;
	for (int rows = plan_field(scan, CHOICE_TRIAL_ROWS); rows > 0; rows--)
	{
		TupleTableSlot *row = ExecProcNode(branch);

		if (budgeted.rows_left < 0)
			break;
		scan->is_done = TupIsNull(row);
		if (scan->is_done)
			break;
		tuplestore_puttupleslot(scan->held, row);
	}
	reader->qual = budgeted.qual;
	ExecSetExecProcNode(reader, reader->ExecProcNodeReal);
	scan->has_held_rows = budgeted.rows_left >= 0;
	return scan->has_held_rows;
}

/* How many rows a trial may look at: if it can, twice as many as an even spread would need. */
static double
trial_budget(const ChoiceScan *scan, double members)
{
	double crossing = plan_field(scan, CHOICE_FEW_MAX) / members;
	double share = Max(Min(2 * crossing * crossing, TRIAL_SHARE_MAX), TRIAL_SHARE_MIN);

	return share * members * plan_field(scan, CHOICE_TRIAL_WORTH) /
		   plan_field(scan, CHOICE_TRIAL_MAX);
}

static PlanState *
choose_branch(ChoiceScan *scan)
{
	double members = count_members(scan);

	if (members > plan_field(scan, CHOICE_FEW_MAX))
	{
		PlanState *many = start_branch(scan, BRANCH_MANY);

		if (scan->table)
			lend_computed_sets(scan, below_gate(many));

		/* The recheck of a changed row is given that row only once, so it must not be dropped. */
		if (members > plan_field(scan, CHOICE_TRIAL_MAX) || many->state->es_epq_active ||
			passes_trial(scan, many, trial_budget(scan, members)))
			return many;
	}
	release_sets(scan);
	return start_branch(scan, BRANCH_FEW);
}

/*
 * WHERE CURRENT OF takes the row from this node's scan slot.  Rows that come from a sort or a trial
 * have no place in the table, and the server refuses a node that has no table.
 */
static void
note_origin(ChoiceScan *scan)
{
	const ScanState *reader = (const ScanState *) below_gate(scan->chosen);
	bool is_scan = scan->table && !scan->has_held_rows && reader->ss_currentRelation;

	scan->origin = is_scan ? reader : NULL;
	scan->node.ss.ss_currentRelation = is_scan ? scan->table : NULL;
}

static TupleTableSlot *
next_row(ChoiceScan *scan)
{
	if (unlikely(scan->has_held_rows))
	{
		if (tuplestore_gettupleslot(scan->held, true, false, scan->held_row))
			return scan->held_row;
		scan->has_held_rows = false;
	}
	return scan->is_done ? NULL : ExecProcNode(scan->chosen);
}

static TupleTableSlot *
exec_choice_scan(CustomScanState *node)
{
	ChoiceScan *scan = (ChoiceScan *) node;
	TupleTableSlot *slot = ExecClearTuple(node->ss.ss_ScanTupleSlot);
	bool is_first = !scan->chosen;

	if (unlikely(is_first))
		scan->chosen = choose_branch(scan);

	TupleTableSlot *row = next_row(scan);

	if (TupIsNull(row))
	{
		release_sets(scan);
		return NULL;
	}
	if (unlikely(is_first))
		note_origin(scan);
	slot_getsomeattrs(row, scan->column_count);
	for (int i = 0; i < scan->column_count; i++)
	{
		slot->tts_values[i] = row->tts_values[i];
		slot->tts_isnull[i] = row->tts_isnull[i];
	}
	ExecStoreVirtualTuple(slot);
	if (scan->table)
		slot->tts_tableOid = RelationGetRelid(scan->table);
	if (scan->origin)
		slot->tts_tid = IsA(scan->origin, IndexOnlyScanState)
							? ((const IndexOnlyScanState *) scan->origin)->ioss_ScanDesc->xs_heaptid
							: scan->origin->ss_ScanTupleSlot->tts_tid;
	if (!node->ss.ps.ps_ProjInfo)
		return slot;
	ResetExprContext(node->ss.ps.ps_ExprContext);
	node->ss.ps.ps_ExprContext->ecxt_scantuple = slot;
	return ExecProject(node->ss.ps.ps_ProjInfo);
}

static void
rescan_choice_scan(CustomScanState *node)
{
	ChoiceScan *scan = (ChoiceScan *) node;
	ListCell *cell;

	/* A rescan of an index scan evaluates its keys, so a branch has it only once it is chosen. */
	foreach (cell, node->custom_ps)
		if (node->ss.ps.chgParam)
			UpdateChangedParamSet(lfirst(cell), node->ss.ps.chgParam);
	ExecClearTuple(node->ss.ss_ScanTupleSlot);
	release_sets(scan);
	scan->chosen = NULL;
	scan->has_held_rows = scan->is_done = false;
}

static void
end_choice_scan(CustomScanState *node)
{
	ChoiceScan *scan = (ChoiceScan *) node;

	if (scan->held)
		tuplestore_end(scan->held);
	ExecEndNode(branch_state(scan, BRANCH_FEW));
	ExecEndNode(branch_state(scan, BRANCH_MANY));
}

static void
explain_choice_scan(CustomScanState *node, List *ancestors, ExplainState *explain)
{
	const ChoiceScan *scan = (const ChoiceScan *) node;
	const CustomScan *plan = (const CustomScan *) node->ss.ps.plan;

	explain_expression("Ids", (Node *) plan->custom_exprs, node, ancestors, explain);
	if (!explain->costs)
		return;
	ExplainPropertyInteger("Few Up To", NULL, plan_field(scan, CHOICE_FEW_MAX), explain);
	if (plan_field(scan, CHOICE_TRIAL_ROWS) > 0)
		ExplainPropertyInteger("Trial Up To", NULL, plan_field(scan, CHOICE_TRIAL_MAX), explain);
}

static const CustomExecMethods choice_exec_methods = {.CustomName = CHOICE_SCAN_NAME,
													  .BeginCustomScan = begin_choice_scan,
													  .ExecCustomScan = exec_choice_scan,
													  .EndCustomScan = end_choice_scan,
													  .ReScanCustomScan = rescan_choice_scan,
													  .ExplainCustomScan = explain_choice_scan};

static Node *
create_choice_scan(CustomScan *plan)
{
	ChoiceScan *scan = palloc0(sizeof(ChoiceScan));

	NodeSetTag(scan, T_CustomScanState);
	scan->node.methods = &choice_exec_methods;
	return (Node *) scan;
}

const CustomScanMethods choice_scan_methods = {CHOICE_SCAN_NAME, create_choice_scan};
