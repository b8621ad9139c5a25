/*
 * trial.c
 *		Shows the planner hypothetical indexes, and looks for them in the plan that it chooses.
 *
 * So the adviser has no rules of its own for what the index answers, nor for what that costs.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_class.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteHandler.h"
#include "tcop/tcopprot.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"

#include "pg/index/advice/sandbox.h"
#include "pg/index/advice/trial.h"
#include "pg/index/advice/values.h"
#include "pg/index/exec/description.h"
#include "pg/index/exec/segment_scan.h"
#include "pg/index/plan/hypothetical.h"
#include "pg/index/plan/refusal.h"
#include "pg/index/plan/scan_cost.h"
#include "pg/runtime/memory.h"

typedef struct TrialIndex
{
	Oid leaf;
	Use *use;
	List *columns; /* the whole table's attribute numbers, in the index's order */
} TrialIndex;

typedef struct Planning
{
	const Statement *statement;
	List **tables;
	bool with_indexes;
	MemoryContext results; /* for the trial and the tables; the rest is the sandbox's */
	Trial trial;
	List *indexes; /* each has its position, from 1, for an OID */
	List *range_table;
} Planning;

static Planning *current;

Use *
use_of_table(const Trial *trial, const Table *table)
{
	ListCell *cell;

	foreach (cell, trial->uses)
		if (((Use *) lfirst(cell))->table == table)
			return lfirst(cell);
	return NULL;
}

static Table *
find_table(List **tables, Oid oid)
{
	ListCell *cell;

	foreach (cell, *tables)
		if (((Table *) lfirst(cell))->oid == oid)
			return lfirst(cell);

	Table *table = describe_table(oid);

	if (table)
		*tables = lappend(*tables, table);
	return table;
}

/* NULL if the adviser has nothing to say of the table. */
static Use *
find_use(Planning *planning, Oid relation)
{
	Oid whole = whole_table_of(relation);
	MemoryContext sandbox = MemoryContextSwitchTo(planning->results);
	Table *table = find_table(planning->tables, whole);
	Use *use = use_of_table(&planning->trial, table);

	if (table && !use)
	{
		use = palloc0(sizeof(Use));
		use->table = table;
		planning->trial.uses = lappend(planning->trial.uses, use);
	}
	MemoryContextSwitchTo(sandbox);
	return use;
}

static void
add_to_result(const Planning *planning, Bitmapset **columns, int column)
{
	MemoryContext sandbox = MemoryContextSwitchTo(planning->results);

	*columns = bms_add_member(*columns, column);
	MemoryContextSwitchTo(sandbox);
}

/* The range table entry by which the query names the relation, or its parent. */
static Index
named_relid(const PlannerInfo *root, Index relid)
{
	while (root->append_rel_array && root->append_rel_array[relid] &&
		   OidIsValid(root->append_rel_array[relid]->parent_reloid))
		relid = root->append_rel_array[relid]->parent_relid;
	return relid;
}

/* The columns that the query does more with than to return them. */
static Bitmapset *
working_columns(const PlannerInfo *root, Index relid)
{
	const Query *query = root->parse;
	Bitmapset *columns = NULL;
	ListCell *cell;

	pull_varattnos((Node *) query->jointree, relid, &columns);
	pull_varattnos(query->havingQual, relid, &columns);
	foreach (cell, query->rtable)
	{
		pull_varattnos((Node *) lfirst_node(RangeTblEntry, cell)->securityQuals, relid, &columns);
		pull_varattnos((Node *) lfirst_node(RangeTblEntry, cell)->functions, relid, &columns);
	}
	foreach (cell, query->targetList)
		if (query->hasAggs || query->hasTargetSRFs ||
			lfirst_node(TargetEntry, cell)->ressortgroupref != 0)
			pull_varattnos(lfirst(cell), relid, &columns);
	return attribute_numbers(columns);
}

/*
 * A table may have more columns than an index can, so the working ones come first.  A page gets no
 * others: it would take them from the index, but can as well fetch its few rows from the table.
 */
static List *
columns_to_try(const PlannerInfo *root, const RelOptInfo *rel, const Table *table)
{
	Index relid = named_relid(root, rel->relid);
	Bitmapset *working = working_columns(root, relid);
	List *columns = NIL;

	for (int i = -1; (i = bms_next_member(working, i)) >= 0;)
	{
		int column = same_column(planner_rt_fetch(relid, root)->relid, i, table->oid);

		if (bms_is_member(column, table->offered))
			columns = lappend_int(columns, column);
	}
	if (!root->parse->sortClause || !root->parse->limitCount)
		for (int i = -1; (i = bms_next_member(table->offered, i)) >= 0;)
			columns = list_append_unique_int(columns, i);
	return list_truncate(columns, COLUMNS_MAX);
}

static void
add_index(Planning *planning, RelOptInfo *rel, TrialIndex index)
{
	Relation leaf = table_open(index.leaf, NoLock);
	List *own_columns = NIL;
	ListCell *cell;

	foreach (cell, index.columns)
		own_columns = lappend_int(own_columns,
								  same_column(index.use->table->oid, lfirst_int(cell), index.leaf));

	IndexOptInfo *info = make_hypothetical_index(rel, leaf, own_columns, bitmap_access_method());

	table_close(leaf, NoLock);
	planning->indexes = lappend(planning->indexes, COPY_OF(&index));
	info->indexoid = list_length(planning->indexes);
	rel->indexlist = lappend(rel->indexlist, info);
}

void
add_trial_index(PlannerInfo *root, Oid table, bool is_parent, RelOptInfo *rel)
{
	Use *use = current ? find_use(current, table) : NULL;
	ListCell *cell;

	if (!use || is_parent || !RELKIND_HAS_STORAGE(get_rel_relkind(table)))
		return;
	foreach (cell, rel->indexlist)
		if (plans_bitmap_index(lfirst(cell)) && !lfirst_node(IndexOptInfo, cell)->indpred)
		{
			rel->indexlist = foreach_delete_current(rel->indexlist, cell);
			current->trial.hides_index = true;
		}

	/* Advice is for the long run, so a table that has just been loaded counts as vacuumed. */
	rel->allvisfrac = 1;
	if (!current->with_indexes || use->table->rows < TABLE_ROWS_MIN)
		return;

	List *columns = columns_to_try(root, rel, use->table);

	if (columns)
		add_index(current, rel, (TrialIndex){table, use, columns});
}

static void
keep_refusal(Oid table, const char *reason)
{
	Use *use = OidIsValid(table) ? find_use(current, table) : NULL;

	/* That needs no explaining, and a reason from another level of the query may. */
	if (use && !use->refusal && strcmp(reason, COSTS_MORE) != 0)
		use->refusal = MemoryContextStrdup(current->results, reason);
}

/* "number" counts from 0.  It does nothing for a real index. */
static void
note_column(const Planning *planning, const Scan *scan, Oid index_oid, int number)
{
	if (index_oid > (Oid) list_length(planning->indexes))
		return;

	const TrialIndex *index = list_nth(planning->indexes, (int) index_oid - 1);

	if (index->leaf == rt_fetch(scan->scanrelid, planning->range_table)->relid)
		add_to_result(planning, &index->use->columns, list_nth_int(index->columns, number));
}

static void
note_segments(const Planning *planning, const CustomScan *scan)
{
	SegmentsPlan plan = decode_segments_plan(scan->custom_private);

	/* count(*) of a whole table needs an index, though none of its columns. */
	if (plan.numbers[0] == NO_COLUMN)
		note_column(planning, &scan->scan, plan.index, 0);
	for (int i = 0; i < COLUMNS_MAX && plan.numbers[i] != NO_COLUMN; i++)
		note_column(planning, &scan->scan, plan.index, plan.numbers[i]);
}

static void
note_index_scan(const Planning *planning, const BitmapIndexScan *scan)
{
	ListCell *cell;

	foreach (cell, pull_var_clause((Node *) scan->indexqual, 0))
		note_column(planning, &scan->scan, scan->indexid, lfirst_node(Var, cell)->varattno - 1);
}

static List *
children_of(const Plan *plan)
{
	switch (nodeTag(plan))
	{
		case T_Append:
			return ((const Append *) plan)->appendplans;
		case T_MergeAppend:
			return ((const MergeAppend *) plan)->mergeplans;
		case T_BitmapAnd:
			return ((const BitmapAnd *) plan)->bitmapplans;
		case T_BitmapOr:
			return ((const BitmapOr *) plan)->bitmapplans;
		case T_CustomScan:
			return ((const CustomScan *) plan)->custom_plans;
		case T_SubqueryScan:
			return list_make1(((const SubqueryScan *) plan)->subplan);
		default:
			return list_make2(plan->lefttree, plan->righttree);
	}
}

static void
note_scans(const Planning *planning, List *plans)
{
	ListCell *cell;

	check_stack_depth();
	foreach (cell, plans)
	{
		Plan *plan = lfirst(cell);

		if (!plan)
			continue;
		if (IsA(plan, CustomScan) && ((CustomScan *) plan)->methods == &segment_scan_methods)
			note_segments(planning, (CustomScan *) plan);
		else if (IsA(plan, BitmapIndexScan))
			note_index_scan(planning, (BitmapIndexScan *) plan);
		note_scans(planning, children_of(plan));
	}
}

static void
note_update(Planning *planning, Oid relation, Bitmapset *columns)
{
	Use *use = columns ? find_use(planning, relation) : NULL;

	for (int i = -1; use && (i = bms_next_member(columns, i)) >= 0;)
		add_to_result(planning, &use->updated, same_column(relation, i, use->table->oid));
}

/* The caller must be allowed to read what the statement reads, but not to write what it writes. */
static void
check_rights_and_note_updates(Planning *planning, PlannedStmt *plan)
{
	ListCell *cell;

#if PG_VERSION_NUM >= 160000
	foreach (cell, plan->permInfos)
	{
		RTEPermissionInfo *entry = lfirst(cell);
#else
	foreach (cell, plan->rtable)
	{
		RangeTblEntry *entry = lfirst(cell);
#endif
		if (entry->requiredPerms & ACL_UPDATE)
			note_update(planning, entry->relid, attribute_numbers(entry->updatedCols));
		if (entry->requiredPerms != 0)
			entry->requiredPerms = ACL_SELECT;
	}
#if PG_VERSION_NUM >= 160000
	ExecCheckPermissions(plan->rtable, plan->permInfos, true);
#else
	ExecCheckRTPerms(plan->rtable, true);
#endif
}

static void
turn_on(const char *setting)
{
	set_config_option(setting, "on", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_LOCAL, true, 0, false);
}

static void
plan_statement(void *context)
{
	Planning *planning = context;
	ListCell *cell;

	turn_on("bitmap.enable_index_aggregate");
	turn_on("bitmap.explain_declined");
	foreach (cell, QueryRewrite(analyze_statement(planning->statement)))
	{
		if (lfirst_node(Query, cell)->commandType == CMD_UTILITY)
			continue;

		Query *query = with_likely_values(hide_forbidden_calls(lfirst(cell)));

		refuse_unguarded_operators();

		/* Without workers, the costs of two plans compare as their work does. */
		PlannedStmt *plan = pg_plan_query(query, planning->statement->text, 0, NULL);

		check_rights_and_note_updates(planning, plan);
		planning->range_table = plan->rtable;
		note_scans(planning, lcons(plan->planTree, list_copy(plan->subplans)));
		planning->trial.cost += plan->planTree->total_cost;
	}
}

Trial
plan_trial(const Statement *statement, List **tables, bool with_indexes)
{
	Planning planning = {statement, tables, with_indexes, .results = CurrentMemoryContext};

	CHECK_FOR_INTERRUPTS();
	current = &planning;
	refusal_hook = keep_refusal;
	PG_TRY();
	{
		planning.trial.error = run_in_sandbox(plan_statement, &planning);
	}
	PG_FINALLY();
	{
		current = NULL;
		refusal_hook = NULL;
	}
	PG_END_TRY();
	return planning.trial;
}
