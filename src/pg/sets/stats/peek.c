/*
 * peek.c
 *		Reads, at planning time, the stored sets that a query is going to use.
 *
 * In "id <@ (SELECT ids FROM segments WHERE name = 'vip')" the set may have ten members or ten
 * million, and no statistics of the column can tell which.  Reading the row can, for the price of
 * one descent of an index.  PostgreSQL does much the same when it reads the ends of an index to
 * estimate a range.
 *
 * The result is used only for estimates, since a plan may be run much later.  Reading must not
 * reveal or do anything that the query would not.  So the user must be allowed to read the whole
 * table, and the conditions must be unable to fail or to have an effect.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/stratnum.h"
#include "access/table.h"
#include "access/tableam.h"
#include "catalog/pg_am.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "parser/parsetree.h"
#include "utils/acl.h"
#include "utils/datum.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/rel.h"
#include "utils/rls.h"
#include "utils/snapmgr.h"

#include "pg/sets/stats/peek.h"

/* Each of these takes about 0.1 ms: reading the pages, testing the rows, estimating the sets. */
#define PAGES_MAX 32
#define INDEXED_ROWS_MAX 256
#define VALUES_MAX 16

/* A query asks again for each partition, so a result is kept for as long as its relation is. */
typedef struct Peek
{
	dlist_node link;
	MemoryContextCallback forget;
	const RelOptInfo *rel;
	AttrNumber column;
	List *values;
} Peek;

static dlist_head peeks;

static bool
contains_param(Node *node, void *unused)
{
	return node && (IsA(node, Param) || expression_tree_walker(node, contains_param, NULL));
}

static bool
may_read(const RangeTblEntry *entry)
{
	return entry->rtekind == RTE_RELATION && !entry->inh && !entry->tablesample &&
		   !entry->securityQuals && ActiveSnapshotSet() &&
		   (entry->relkind == RELKIND_RELATION || entry->relkind == RELKIND_MATVIEW) &&
		   pg_class_aclcheck(entry->relid, GetUserId(), ACL_SELECT) == ACLCHECK_OK &&
		   check_enable_rls(entry->relid, InvalidOid, true) != RLS_ENABLED;
}

/* Makes a key of "column = constant" or "column IN (constants)" on the index's first column. */
static bool
match_key(const IndexOptInfo *index, const Node *condition, ScanKey key)
{
	const OpExpr *one = IsA(condition, OpExpr) ? (const OpExpr *) condition : NULL;
	const ScalarArrayOpExpr *any = (const ScalarArrayOpExpr *) condition;

	if (one ? list_length(one->args) != 2 : !IsA(condition, ScalarArrayOpExpr) || !any->useOr)
		return false;

	List *args = one ? one->args : any->args;
	Oid comparison = one ? one->opno : any->opno;
	Oid collation = one ? one->inputcollid : any->inputcollid;
	const Const *value = lsecond(args);
	Oid left_type;
	Oid right_type;

	if (!IsA(value, Const) || value->constisnull || collation != index->indexcollations[0] ||
		!match_index_to_operand(linitial(args), 0, (IndexOptInfo *) index) ||
		get_op_opfamily_strategy(comparison, index->opfamily[0]) != BTEqualStrategyNumber)
		return false;
	op_input_types(comparison, &left_type, &right_type);
	ScanKeyEntryInitialize(key, one ? 0 : SK_SEARCHARRAY, 1, BTEqualStrategyNumber, right_type,
						   collation, get_opcode(comparison), value->constvalue);
	return true;
}

static Relation
open_index_for(const RelOptInfo *rel, List *conditions, ScanKey key)
{
	ListCell *each_index;
	ListCell *each_condition;

	foreach (each_index, rel->indexlist)
	{
		const IndexOptInfo *index = lfirst(each_index);

		if (index->relam != BTREE_AM_OID || index->hypothetical || index->indpred)
			continue;
		foreach (each_condition, conditions)
			if (match_key(index, lfirst(each_condition), key))
				return index_open(index->indexoid, NoLock);
	}
	return NULL;
}

/* Unlike makeConst(), it leaves a toasted value where it is. */
static Const *
value_in_row(TupleTableSlot *row, const Var *column)
{
	Const *value = makeNode(Const);
	Datum datum = slot_getattr(row, column->varattno, &value->constisnull);

	value->consttype = column->vartype;
	value->constlen = -1;
	value->constvalue = value->constisnull ? 0 : datumCopy(datum, false, -1);
	return value;
}

/* Reads the whole table if there is no index. */
static List *
read_values(Relation table, Relation index, ScanKey key, List *conditions, const Var *column)
{
	Snapshot snapshot = GetActiveSnapshot();
	ExprState *test = ExecInitQual(conditions, NULL);
	ExprContext *context = CreateStandaloneExprContext();
	TupleTableSlot *row = context->ecxt_scantuple = table_slot_create(table, NULL);
	TableScanDesc all = index ? NULL : table_beginscan(table, snapshot, 0, NULL);
	IndexScanDesc some = !index ? NULL
								: index_beginscan(table, index, snapshot,
#if PG_VERSION_NUM >= 180000
												  NULL,
#endif
												  1, 0);
	List *values = NIL;

	if (index)
		index_rescan(some, key, 1, NULL, 0);
	for (int rows = 1; index ? index_getnext_slot(some, ForwardScanDirection, row)
							 : table_scan_getnextslot(all, ForwardScanDirection, row);
		 rows++)
	{
		if (ExecQualAndReset(test, context))
			values = lappend(values, value_in_row(row, column));
		if (list_length(values) > VALUES_MAX || (index && rows > INDEXED_ROWS_MAX))
		{
			values = NIL;
			break;
		}
	}
	ExecDropSingleTupleTableSlot(row);
	FreeExprContext(context, true);
	if (index)
		index_endscan(some);
	else
		table_endscan(all);
	return values;
}

static List *
look(PlannerInfo *root, const RelOptInfo *rel, const Var *column)
{
	const RangeTblEntry *entry = planner_rt_fetch(rel->relid, root);

	if (!may_read(entry))
		return NIL;

	Node *conditions = estimate_expression_value(
		root, (Node *) extract_actual_clauses(rel->baserestrictinfo, false));

	if (contain_leaked_vars(conditions) || contain_mutable_functions(conditions) ||
		contains_param(conditions, NULL))
		return NIL;
	fix_opfuncids(conditions);

	ScanKeyData key;
	Relation table = table_open(entry->relid, NoLock);
	Relation index = open_index_for(rel, (List *) conditions, &key);
	List *values = NIL;

	if (table->rd_tableam == GetHeapamTableAmRoutine() && (index || rel->pages <= PAGES_MAX))
		values = read_values(table, index, &key, (List *) conditions, column);
	if (index)
		index_close(index, NoLock);
	table_close(table, NoLock);
	return values;
}

static void
forget_peek(void *peek)
{
	dlist_delete(&((Peek *) peek)->link);
}

List *
peek_column(PlannerInfo *root, const Var *column)
{
	RelOptInfo *rel = column->varlevelsup == 0 && (int) column->varno > 0 &&
							  (int) column->varno < root->simple_rel_array_size
						  ? root->simple_rel_array[column->varno]
						  : NULL;
	dlist_iter each;

	if (!rel || column->varattno <= 0 || get_typlen(column->vartype) != -1)
		return NIL;
	dlist_foreach(each, &peeks)
	{
		const Peek *known = dlist_container(Peek, link, each.cur);

		if (known->rel == rel && known->column == column->varattno)
			return known->values;
	}

	MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(rel));
	Peek *peek = palloc(sizeof(Peek));

	*peek = (Peek){.forget = {.func = forget_peek, .arg = peek},
				   .rel = rel,
				   .column = column->varattno,
				   .values = look(root, rel, column)};
	dlist_push_head(&peeks, &peek->link);
	MemoryContextRegisterResetCallback(CurrentMemoryContext, &peek->forget);
	MemoryContextSwitchTo(caller);
	return peek->values;
}

Node *
subquery_result(PlannerInfo *root, const Node *node, PlannerInfo **level)
{
	const Param *param = (const Param *) node;
	ListCell *cell;

	if (!IsA(node, Param) || param->paramkind != PARAM_EXEC)
		return NULL;
	for (const PlannerInfo *outer = root; outer; outer = outer->parent_root)
		foreach (cell, outer->init_plans)
		{
			const SubPlan *subquery = lfirst(cell);

			if (subquery->subLinkType != EXPR_SUBLINK ||
				!list_member_int(subquery->setParam, param->paramid))
				continue;
			*level = list_nth(root->glob->subroots, subquery->plan_id - 1);
			return (Node *) linitial_node(TargetEntry, (*level)->parse->targetList)->expr;
		}
	return NULL;
}

Const *
peek_value(PlannerInfo *root, Node *node)
{
	PlannerInfo *level;
	Node *result = subquery_result(root, node, &level);

	if (result && IsA(result, Var))
	{
		List *values = peek_column(level, (Var *) result);

		return list_length(values) == 1 ? linitial(values) : NULL;
	}
	if (result)
		return peek_value(level, result);
	node = estimate_expression_value(root, node);
	return IsA(node, Const) ? (Const *) node : NULL;
}
