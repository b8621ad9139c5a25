/*
 * choice_scan.c
 *		Runs one of two child plans, chosen by the number of members in the query's sets.
 *
 * The node evaluates the sets before its first row.  If they are small it runs the branch that
 * looks up their members, and otherwise the one that PostgreSQL would have run.
 *
 * Under a LIMIT the size alone may not tell.  A scan in the query's order finds its first rows
 * early if the members are spread evenly, but very late if they all lie at its far end, as old
 * accounts do under "ORDER BY created DESC".  So that scan gets a trial: it may do a fraction of
 * the work that the lookups would take.  The rows that it finds are held back until there are
 * enough for the LIMIT.  If the trial runs out first, they are dropped and the members are looked
 * up.
 *
 * A trial must count the rows that fail the scan's qual, and a set such as "a & b" should not be
 * computed again for each row.  In both cases the planner moves the qual from the scan to this
 * node, as its filter.
 */
#include "postgres.h"

#include "access/relscan.h"
#include "catalog/pg_type.h"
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
 * A trial may do between these fractions of the lookups' work.  The lower one is small because a
 * trial fails when the members lie close together, and then the lookups are much quicker than
 * estimated.
 */
#define TRIAL_SHARE_MIN 0.15
#define TRIAL_SHARE_MAX 0.6

typedef struct ChoiceScan
{
	CustomScanState node;
	Choice choice;
	Relation table;           /* NULL if the branches are aggregates */
	List *sets;               /* ScanValues */
	ExprContext *set_context; /* holds the computed sets, and a filter that has their values */
	ExprState *plain_filter;  /* the filter as it was planned */
	int column_count;         /* without the columns that only the filter needs */

	PlanState *chosen;       /* NULL before the first row */
	ExprState *filter;       /* for the chosen branch's rows, or NULL */
	const ScanState *origin; /* the scan that is on the row just returned, if there is one */
	Tuplestorestate *held;   /* the rows that a trial has found */
	TupleTableSlot *held_row;
	bool has_held_rows;
	bool is_done;
	bool has_run[2]; /* for each Branch */
} ChoiceScan;

static Const *
encode_number(int number)
{
	return makeConst(INT4OID, -1, InvalidOid, sizeof(int32), Int32GetDatum(number), false, true);
}

static int
decode_number(const List *numbers, int position)
{
	return DatumGetInt32(list_nth_node(Const, numbers, position)->constvalue);
}

List *
choice_encode(Choice choice)
{
	List *numbers = list_make4(encode_number(choice.few_max), encode_number(choice.trial_max),
							   encode_number(choice.trial_rows), encode_number(choice.trial_worth));

	return list_make3(choice.sets, choice.filter, numbers);
}

Choice
choice_decode(const List *encoded)
{
	const List *numbers = lthird(encoded);

	return (Choice){.sets = linitial(encoded),
					.filter = lsecond(encoded),
					.few_max = decode_number(numbers, 0),
					.trial_max = decode_number(numbers, 1),
					.trial_rows = decode_number(numbers, 2),
					.trial_worth = decode_number(numbers, 3)};
}

static PlanState *
branch_state(const ChoiceScan *scan, Branch branch)
{
	return list_nth(scan->node.custom_ps, branch);
}

/* Prepares a branch to return its rows from the beginning. */
static PlanState *
start_branch(ChoiceScan *scan, Branch branch)
{
	PlanState *state = branch_state(scan, branch);

	if (scan->has_run[branch])
		ExecReScan(state);
	scan->has_run[branch] = true;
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
	scan->choice = choice_decode(plan->custom_exprs);
	foreach (cell, scan->choice.sets)
		scan->sets = lappend(scan->sets, scan_value_create(lfirst(cell), &node->ss.ps));
	scan->table = node->ss.ss_currentRelation;
	scan->set_context = CreateExprContext(estate);
	scan->plain_filter = ExecInitQual(scan->choice.filter, &node->ss.ps);
	scan->column_count = ExecCleanTargetListLength(plan->custom_scan_tlist);
	if (scan->choice.trial_rows > 0)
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

	/*
	 * An id scan counts more exactly: it leaves out the members that its partition cannot have, and
	 * intersects its sets.
	 */
	if (count > scan->choice.few_max && IsA(lookups, CustomScanState) &&
		((const CustomScan *) lookups->plan)->methods == &id_scan_methods)
		return (double) id_scan_count_members(lookups);
	return count;
}

static bool
is_computed(const ScanValue *set)
{
	return !IsA(set->expression->expr, Const) && !IsA(set->expression->expr, Param);
}

/* Replaces each computed set by its value. */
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

/*
 * Replaces "key <@ ANY (array)" by a test against the array's union, if that is one of the sets.
 * This may turn NULL into false, so it looks only under AND and OR.
 */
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

/* Compiles the filter with the current values of its computed sets. */
static ExprState *
filter_for_sets(ChoiceScan *scan)
{
	List *filter = scan->choice.filter;
	bool has_computed = false;
	ListCell *cell;

	foreach (cell, scan->sets)
		has_computed |= is_computed(lfirst(cell));

	/* A subplan must not be initialized again for each rescan. */
	if (!has_computed || !filter || contain_subplans((Node *) filter))
		return scan->plain_filter;

	MemoryContext caller = MemoryContextSwitchTo(scan->set_context->ecxt_per_tuple_memory);
	Node *united = insert_unions((Node *) make_ands_explicit(filter), scan->sets);
	ExprState *state =
		ExecInitQual(make_ands_implicit((Expr *) insert_values(united, scan->sets)), NULL);

	MemoryContextSwitchTo(caller);
	return state;
}

/* Frees the computed sets early, or each partition's node would keep a copy to the end. */
static void
release_sets(ChoiceScan *scan)
{
	scan->filter = NULL;
	ResetExprContext(scan->set_context);
}

/* Makes the first columns of a row this node's scan tuple. */
static inline void
store_row(ChoiceScan *scan, TupleTableSlot *row, int columns)
{
	TupleTableSlot *slot = ExecClearTuple(scan->node.ss.ss_ScanTupleSlot);

	slot_getsomeattrs(row, columns);
	for (int i = 0; i < columns; i++)
	{
		slot->tts_values[i] = row->tts_values[i];
		slot->tts_isnull[i] = row->tts_isnull[i];
	}
	ExecStoreVirtualTuple(slot);
}

/*
 * Stores and returns the chosen branch's next row that passes the filter.  Each row that is read
 * counts against the budget.  Returns NULL when that is spent, or at the branch's end, which also
 * sets is_done.
 */
static inline TupleTableSlot *
read_row(ChoiceScan *scan, int64 *budget)
{
	while (!scan->is_done && (*budget)-- > 0)
	{
		TupleTableSlot *row = ExecProcNode(scan->chosen);

		scan->is_done = TupIsNull(row);
		if (scan->is_done)
			break;
		store_row(scan, row, scan->filter ? row->tts_tupleDescriptor->natts : scan->column_count);
		if (!scan->filter || ExecQualAndReset(scan->filter, scan->node.ss.ps.ps_ExprContext))
			return row;
		InstrCountFiltered1(scan, 1);
	}
	return NULL;
}

/* How many rows a trial may read.  Within its limits, twice as many as an even spread needs. */
static int64
trial_budget(const Choice *choice, double members)
{
	double crossing = choice->few_max / members;
	double share = Max(Min(2 * crossing * crossing, TRIAL_SHARE_MAX), TRIAL_SHARE_MIN);

	return (int64) (share * members * choice->trial_worth / choice->trial_max);
}

/* Does the chosen branch find the rows for the LIMIT, or reach its end, within the budget? */
static bool
passes_trial(ChoiceScan *scan, int64 budget)
{
	int missing = scan->choice.trial_rows;

	if (!scan->held)
		scan->held = tuplestore_begin_heap(false, false, work_mem);
	tuplestore_clear(scan->held);
	for (TupleTableSlot *row; missing > 0 && (row = read_row(scan, &budget)); missing--)
		tuplestore_puttupleslot(scan->held, row);
	scan->has_held_rows = missing == 0 || scan->is_done;
	return scan->has_held_rows;
}

static void
choose_branch(ChoiceScan *scan)
{
	double members = count_members(scan);

	if (members > scan->choice.few_max)
	{
		scan->chosen = start_branch(scan, BRANCH_MANY);
		scan->filter = filter_for_sets(scan);

		/* EvalPlanQual hands out its row only once, so a failed trial would lose it. */
		if (members > scan->choice.trial_max || scan->node.ss.ps.state->es_epq_active ||
			passes_trial(scan, trial_budget(&scan->choice, members)))
			return;
	}
	release_sets(scan);
	scan->chosen = start_branch(scan, BRANCH_FEW);
}

/*
 * WHERE CURRENT OF takes the row's TID from this node's scan slot.  A row that comes from a sort or
 * a trial has none.  The node then names no relation, so that PostgreSQL refuses the statement.
 */
static void
note_origin(ChoiceScan *scan)
{
	/* A pseudoconstant qual puts a Result above the branch's scan. */
	PlanState *top = scan->chosen;
	const ScanState *reader = (ScanState *) (IsA(top, ResultState) ? outerPlanState(top) : top);
	bool is_scan = scan->table && !scan->has_held_rows && reader->ss_currentRelation;

	scan->origin = is_scan ? reader : NULL;
	scan->node.ss.ss_currentRelation = is_scan ? scan->table : NULL;
}

static bool
next_row(ChoiceScan *scan)
{
	int64 unlimited = PG_INT64_MAX;

	if (unlikely(scan->has_held_rows))
		scan->has_held_rows = tuplestore_gettupleslot(scan->held, true, false, scan->held_row);
	if (!scan->has_held_rows)
		return read_row(scan, &unlimited) != NULL;
	store_row(scan, scan->held_row, scan->column_count);
	return true;
}

static TupleTableSlot *
exec_choice_scan(CustomScanState *node)
{
	ChoiceScan *scan = (ChoiceScan *) node;
	TupleTableSlot *slot = node->ss.ss_ScanTupleSlot;
	bool is_first = !scan->chosen;

	node->ss.ps.ps_ExprContext->ecxt_scantuple = slot;
	if (unlikely(is_first))
		choose_branch(scan);
	if (!next_row(scan))
	{
		release_sets(scan);
		ExecClearTuple(slot);
		return NULL;
	}
	if (unlikely(is_first))
		note_origin(scan);
	if (scan->table)
		slot->tts_tableOid = RelationGetRelid(scan->table);
	if (scan->origin)
		slot->tts_tid = IsA(scan->origin, IndexOnlyScanState)
							? ((const IndexOnlyScanState *) scan->origin)->ioss_ScanDesc->xs_heaptid
							: scan->origin->ss_ScanTupleSlot->tts_tid;
	if (!node->ss.ps.ps_ProjInfo)
		return slot;
	ResetExprContext(node->ss.ps.ps_ExprContext);
	return ExecProject(node->ss.ps.ps_ProjInfo);
}

static void
rescan_choice_scan(CustomScanState *node)
{
	ChoiceScan *scan = (ChoiceScan *) node;
	ListCell *cell;

	/*
	 * Rescanning an index scan evaluates its keys, so start_branch() rescans only the chosen
	 * branch.
	 */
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
	const Choice *choice = &((const ChoiceScan *) node)->choice;
	const Instrumentation *counts = node->ss.ps.instrument;

	explain_expression("Ids", (Node *) choice->sets, node, ancestors, explain);
	if (choice->filter)
		explain_expression("Filter", (Node *) make_ands_explicit(choice->filter), node, ancestors,
						   explain);
	if (choice->filter && explain->analyze && counts && counts->nloops > 0)
		ExplainPropertyFloat("Rows Removed by Filter", NULL, counts->nfiltered1 / counts->nloops, 0,
							 explain);
	if (!explain->costs)
		return;
	ExplainPropertyInteger("Few Up To", NULL, choice->few_max, explain);
	if (choice->trial_rows > 0)
		ExplainPropertyInteger("Trial Up To", NULL, choice->trial_max, explain);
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
