/*
 * set_params.c
 *		Moves sets out of a query's conditions, into parameters that are computed once.
 *
 * The server runs a sublink under OR for each row, and cannot let a semi join's sets lead if it has
 * a second condition.  Both can be served by "key <@ (SELECT bitmap_or_agg(ids) ...)".  That takes
 * the sublink's place if it means the same, and otherwise stands beside it, as a wider test.  Only
 * conditions under AND and OR are changed, where NULL and false are alike.
 *
 * This is done as the server opens each table.  Its sublinks are planned by then, so the library
 * has been loaded even in a connection's first query, and their conditions are simplified.
 */
#include "postgres.h"

#include "access/detoast.h"
#include "access/genam.h"
#include "access/table.h"
#include "catalog/pg_aggregate.h"
#include "catalog/pg_class.h"
#include "catalog/pg_type.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/subselect.h"
#include "parser/parse_relation.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/rel.h"
#include "utils/syscache.h"

#include "pg/common/recognize.h"
#include "pg/sets/stats/scan_work.h"
#include "pg/sets/plan/set_params.h"
#include "pg/sets/stats/bitmap_selfuncs.h"
#include "pg/sets/stats/peek.h"

extern PGDLLEXPORT Datum pgbitmap_bitmap_or_agg_add(PG_FUNCTION_ARGS);

/* Copying a constant of this size takes about as long as a partition's part of a plan. */
#define SHARED_CONSTANT_MIN ((Size) 32 << 10)

typedef struct Rewrite
{
	PlannerInfo *root;
	PlannerInfo *owner; /* the level that computes the parameters */
	RelOptInfo *rel;
	bool is_parent;
} Rewrite;

/* A sublink over one table of sets, taken apart. */
typedef struct SetQuery
{
	Query *level; /* whose range table has that table */
	int table;
	const SubPlan *plan; /* NULL if the sublink has become a join */
	const OpExpr *test;  /* of membership, or NULL */
	int set_argno;
	Node *key;
	Var *set;
	List *filters; /* the conditions on the table of sets alone */
	bool has_other_conditions;
} SetQuery;

static Node *
as_initplan(PlannerInfo *root, Query *query, Expr *result)
{
	SubLink *link = makeNode(SubLink);

	query->commandType = CMD_SELECT;
	query->canSetTag = true;
	query->targetList = list_make1(makeTargetEntry(result, 1, pstrdup("ids"), false));
	link->subLinkType = EXPR_SUBLINK;
	link->subselect = (Node *) query;
	link->location = -1;
	return SS_process_sublinks(root, (Node *) link, false);
}

/* Does an expression need nothing but that table's row, and what is fixed for the whole query? */
static bool
needs_more_than(Node *node, void *table)
{
	if (node && IsA(node, Var))
		return (int) ((Var *) node)->varno != *(int *) table;
	return node &&
		   (IsA(node, PlaceHolderVar) || IsA(node, SubPlan) || IsA(node, AlternativeSubPlan) ||
			expression_tree_walker(node, needs_more_than, table));
}

static bool
is_of_table(Node *expression, int table)
{
	return !needs_more_than(expression, &table);
}

/* Puts back the outer query's columns, which a subplan takes as parameters. */
static Node *
with_arguments(Node *node, void *plan)
{
	ListCell *number;
	ListCell *argument;

	if (node && plan && IsA(node, Param) && ((Param *) node)->paramkind == PARAM_EXEC)
		forboth (number, ((SubPlan *) plan)->parParam, argument, ((SubPlan *) plan)->args)
			if (lfirst_int(number) == ((Param *) node)->paramid)
				return copyObject(lfirst(argument));
	return expression_tree_mutator(node, with_arguments, plan);
}

/* Notes a test of the outer table's key against a column of the table of sets. */
static bool
take_membership(const Rewrite *rewrite, SetQuery *sets, Node *test, Var *selected)
{
	List *args;
	const SetOperator *known = recognize_call(test, &args);

	if (sets->test || !IsA(test, OpExpr) || !known || !is_membership_operator(known))
		return false;

	Node *key = list_nth(args, 1 - known->set_argno);
	Var *set = list_nth(args, known->set_argno);

	/* Under ANY, the set is a parameter that stands for the selected column. */
	if (selected && IsA(set, Param) && ((Param *) set)->paramkind == PARAM_EXEC &&
		list_member_int(sets->plan->paramIds, ((Param *) set)->paramid))
		set = selected;
	else if (selected || (sets->plan && contain_var_clause(key)))
		return false;
	else
		key = with_arguments(key, (void *) sets->plan);
	if (!IsA(set, Var) || (int) set->varno != sets->table || !contain_var_clause(key) ||
		!is_of_table(key, (int) rewrite->rel->relid) || contain_volatile_functions(key))
		return false;
	sets->test = (const OpExpr *) test;
	sets->set_argno = known->set_argno;
	sets->key = key;
	sets->set = set;
	return true;
}

static void
take_conditions(const Rewrite *rewrite, SetQuery *sets, List *conditions)
{
	ListCell *cell;

	foreach (cell, conditions)
	{
		Node *condition = lfirst(cell);

		if (take_membership(rewrite, sets, condition, NULL))
			continue;
		if (is_of_table(condition, sets->table) &&
			equal(condition, with_arguments(condition, (void *) sets->plan)))
			sets->filters = lappend(sets->filters, condition);
		else
			sets->has_other_conditions = true;
	}
}

/* The number of the only table in a part of a join tree, or 0.  It adds up the conditions. */
static int
only_table(const Node *from, List **conditions)
{
	const FromExpr *list = (const FromExpr *) from;

	if (IsA(from, RangeTblRef))
		return ((const RangeTblRef *) from)->rtindex;
	if (!IsA(from, FromExpr) || list_length(list->fromlist) != 1)
		return 0;
	*conditions = list_concat_copy(*conditions, (List *) list->quals);
	return only_table(linitial(list->fromlist), conditions);
}

/* Can the table be read once more, to the same effect? */
static bool
take_from(const Rewrite *rewrite, SetQuery *sets, const Node *from, List *conditions)
{
	sets->table = only_table(from, &conditions);

	const RangeTblEntry *entry = sets->table ? rt_fetch(sets->table, sets->level->rtable) : NULL;

	if (!entry || entry->rtekind != RTE_RELATION || entry->relkind == RELKIND_FOREIGN_TABLE ||
		entry->tablesample || entry->securityQuals ||
		contain_volatile_functions((Node *) conditions))
		return false;
	take_conditions(rewrite, sets, conditions);
	return true;
}

static Query *
query_of_table(const SetQuery *sets)
{
	Query *query = makeNode(Query);
	RangeTblEntry *entry = copyObject(rt_fetch(sets->table, sets->level->rtable));
	RangeTblRef *from = makeNode(RangeTblRef);
	Node *filters = sets->filters ? (Node *) make_ands_explicit(copyObject(sets->filters)) : NULL;

#if PG_VERSION_NUM >= 160000
	query->rteperminfos =
		list_make1(copyObject(getRTEPermissionInfo(sets->level->rteperminfos, entry)));
	entry->perminfoindex = 1;
#endif
	from->rtindex = 1;
	ChangeVarNodes(filters, sets->table, 1, 0);
	query->rtable = list_make1(entry);
	query->jointree = makeFromExpr(list_make1(from), filters);
	query->hasAggs = true;
	return query;
}

/* NULL if the user may not call it. */
static Aggref *
call_of_union(const SetQuery *sets)
{
	Oid aggregate = find_sibling(sets->test->opfuncid, "bitmap_or_agg", sets->set->vartype);
	HeapTuple tuple = SearchSysCache1(AGGFNOID, ObjectIdGetDatum(aggregate));

	if (!tuple)
		return NULL;

	Oid step = ((Form_pg_aggregate) GETSTRUCT(tuple))->aggtransfn;

	ReleaseSysCache(tuple);
	if (function_address(step) != pgbitmap_bitmap_or_agg_add)
		return NULL;

	Aggref *call = makeNode(Aggref);
	Var *set = copyObject(sets->set);

	ChangeVarNodes((Node *) set, sets->table, 1, 0);
	call->aggfnoid = aggregate;
	call->aggtype = set->vartype;
	call->aggargtypes = list_make1_oid(set->vartype);
	call->args = list_make1(makeTargetEntry((Expr *) set, 1, NULL, false));
	call->aggkind = AGGKIND_NORMAL;
	call->aggno = call->aggtransno = call->location = -1;
	return call;
}

/* How many rows the sublink is sure to be run for: none if a join or a LIMIT may spare them. */
static double
rows_tested(const Rewrite *rewrite)
{
	PlannerInfo *root = rewrite->root;
	RelOptInfo *rel = rewrite->rel;
	Node *from = (Node *) root->parse->jointree;
	List *conditions = NIL;
	ListCell *cell;

	while (IsA(from, FromExpr) ? list_length(((FromExpr *) from)->fromlist) == 1
							   : IsA(from, JoinExpr) && ((JoinExpr *) from)->jointype == JOIN_SEMI)
		if (IsA(from, JoinExpr))
			from = ((JoinExpr *) from)->larg;
		else
		{
			conditions = list_concat(conditions, (List *) ((FromExpr *) from)->quals);
			from = linitial(((FromExpr *) from)->fromlist);
		}
	if (!IsA(from, RangeTblRef) || ((RangeTblRef *) from)->rtindex != (int) rel->relid ||
		(root->tuple_fraction > 0 && !root->parse->hasAggs))
		return 0;

	HeapTuple table =
		SearchSysCache1(RELOID, ObjectIdGetDatum(planner_rt_fetch(rel->relid, root)->relid));
	double rows = Max(rel->tuples, ((Form_pg_class) GETSTRUCT(table))->reltuples);

	ReleaseSysCache(table);

	/* The estimators look for the table here, where the server is about to put it. */
	root->simple_rel_array[rel->relid] = rel;
	foreach (cell, conditions)
		if (is_of_table(lfirst(cell), (int) rel->relid))
			rows *= clause_selectivity(root, lfirst(cell), (int) rel->relid, JOIN_INNER, NULL);
	return rows;
}

/* The server has not listed the indexes of a partitioned table for us. */
static bool
is_indexed_for_all_rows(const Rewrite *rewrite, Node *key)
{
	Index relid = rewrite->rel->relid;
	Relation table = table_open(planner_rt_fetch(relid, rewrite->root)->relid, NoLock);
	bool is_indexed = false;
	ListCell *cell;

	foreach (cell, RelationGetIndexList(table))
	{
		Relation index = index_open(lfirst_oid(cell), AccessShareLock);
		List *expressions = RelationGetIndexExpressions(index);

		ChangeVarNodes((Node *) expressions, 1, (int) relid, 0);
		is_indexed |= index->rd_index->indisvalid && !RelationGetIndexPredicate(index) &&
					  list_member(expressions, key);
		index_close(index, NoLock);
	}
	table_close(table, NoLock);
	return is_indexed;
}

/* The new test may run before a condition that is there to keep its key from failing. */
static bool
cannot_fail(const Rewrite *rewrite, Node *key)
{
	return !contain_leaked_vars(key) || is_indexed_for_all_rows(rewrite, without_casts(key));
}

/* The test against the union of the sets; NULL if building that could cost more than it saves. */
static Node *
test_of_union(const Rewrite *rewrite, const SetQuery *sets)
{
	PlannerInfo *root = rewrite->owner;
	Aggref *call = sets->test && cannot_fail(rewrite, sets->key) ? call_of_union(sets) : NULL;

	if (!call)
		return NULL;

	Node *united = as_initplan(root, query_of_table(sets), (Expr *) call);
	PlannerInfo *level;
	const Aggref *planned = castNode(Aggref, subquery_result(root, united, &level));
	const RelOptInfo *table = find_base_rel(level, 1);
	Var *column = (Var *) linitial_node(TargetEntry, planned->args)->expr;
	double work = table->rows * (SET_WORK + mean_set_bytes(level, column) * BYTE_WORK);

	if (llast_node(SubPlan, root->init_plans)->startup_cost + cost_of_work(work) >
		cost_of_work(NEGLIGIBLE_WORK + rows_tested(rewrite)))
	{
		root->init_plans = list_delete_last(root->init_plans);
		return NULL;
	}

	OpExpr *test = copyObject((OpExpr *) sets->test);

	lfirst(list_nth_cell(test->args, sets->set_argno)) = united;
	lfirst(list_nth_cell(test->args, 1 - sets->set_argno)) = copyObject(sets->key);
	return (Node *) test;
}

/* Does the query return a row for each row of its FROM that passes its WHERE, or for each kind? */
static bool
only_filters(const PlannerInfo *level)
{
	const Query *query = level->parse;

	/* A HAVING that is always true has been removed, but still makes one row out of none. */
	return !query->hasAggs && !query->hasWindowFuncs && !query->hasTargetSRFs &&
		   !query->groupClause && !query->groupingSets && !level->hasHavingQual &&
		   !query->hasDistinctOn && !query->limitCount && !query->limitOffset && !query->rowMarks &&
		   !query->setOperations && !contain_volatile_functions((Node *) query->targetList);
}

static Node *
rewrite_subplan(const Rewrite *rewrite, SubPlan *plan)
{
	const PlannerInfo *level = list_nth(rewrite->root->glob->subroots, plan->plan_id - 1);
	SetQuery sets = {.level = level->parse, .plan = plan};
	List *unused = NIL;

	if ((plan->subLinkType != ANY_SUBLINK && plan->subLinkType != EXISTS_SUBLINK) ||
		!only_filters(level) || level->init_plans)
		return (Node *) plan;
	sets.table = only_table((Node *) level->parse->jointree, &unused);
	if ((plan->subLinkType == ANY_SUBLINK &&
		 (list_length(plan->paramIds) != 1 ||
		  !take_membership(rewrite, &sets, plan->testexpr,
						   (Var *) linitial_node(TargetEntry, level->parse->targetList)->expr))) ||
		!take_from(rewrite, &sets, (Node *) level->parse->jointree, NIL))
		return (Node *) plan;

	Node *test = test_of_union(rewrite, &sets);

	if (test && sets.has_other_conditions)
		return (Node *) make_andclause(list_make2(test, plan));
	return test ? test : (Node *) plan;
}

/* With no second condition, set_join.c offers the union, and lets the server judge its cost. */
static void
rewrite_semi_join(const Rewrite *rewrite, JoinExpr *join)
{
	SetQuery sets = {.level = rewrite->root->parse};

	if (!take_from(rewrite, &sets, join->rarg, (List *) join->quals) ||
		!sets.has_other_conditions || sets.table == (int) rewrite->rel->relid)
		return;

	Node *test = test_of_union(rewrite, &sets);

	if (test)
		join->quals = (Node *) lappend((List *) join->quals, test);
}

/* The server copies a constant for each partition of a plan that it keeps or sends to workers. */
static void
share_constant(const Rewrite *rewrite, Node *condition)
{
	Probe probe;
	ListCell *cell;

	if (!rewrite->is_parent || !recognize_probe(condition, &probe) ||
		(Index) probe.key->varno != rewrite->rel->relid || !IsA(probe.value, Const) ||
		((Const *) probe.value)->constisnull ||
		toast_raw_datum_size(((Const *) probe.value)->constvalue) < SHARED_CONSTANT_MIN)
		return;

	Query *query = makeNode(Query);

	query->jointree = makeFromExpr(NIL, NULL);
	foreach (cell,
			 IsA(condition, OpExpr) ? ((OpExpr *) condition)->args : ((FuncExpr *) condition)->args)
		if (lfirst(cell) == probe.value)
			lfirst(cell) = as_initplan(rewrite->owner, query, (Expr *) probe.value);
}

/* The server expects no AND directly under another, so such a result is spliced into the list. */
static List *
rewrite_conditions(const Rewrite *rewrite, List *conditions, bool are_all_required)
{
	List *result = NIL;
	ListCell *cell;

	check_stack_depth();
	foreach (cell, conditions)
	{
		Node *condition = lfirst(cell);
		BoolExpr *junction = (BoolExpr *) condition;

		if (IsA(condition, SubPlan))
			condition = rewrite_subplan(rewrite, (SubPlan *) condition);
		else if (is_andclause(condition) || is_orclause(condition))
			junction->args = rewrite_conditions(rewrite, junction->args, is_andclause(condition));
		else
			share_constant(rewrite, condition);
		result = are_all_required && is_andclause(condition)
					 ? list_concat(result, ((BoolExpr *) condition)->args)
					 : lappend(result, condition);
	}
	return result;
}

static void
rewrite_from(const Rewrite *rewrite, Node *from)
{
	ListCell *cell;

	check_stack_depth();
	if (IsA(from, FromExpr))
	{
		FromExpr *list = (FromExpr *) from;

		foreach (cell, list->fromlist)
			rewrite_from(rewrite, lfirst(cell));
		list->quals = (Node *) rewrite_conditions(rewrite, (List *) list->quals, true);
	}
	else if (IsA(from, JoinExpr))
	{
		JoinExpr *join = (JoinExpr *) from;

		rewrite_from(rewrite, join->larg);
		rewrite_from(rewrite, join->rarg);
		join->quals = (Node *) rewrite_conditions(rewrite, (List *) join->quals, true);
		if (join->jointype == JOIN_SEMI)
			rewrite_semi_join(rewrite, join);
	}
}

void
make_set_params(PlannerInfo *root, RelOptInfo *rel, bool is_parent)
{
	PlannerInfo *above = root->parent_root;

	/*
	 * min() and max() are planned as a copy of their query, which can have no initplans of its own.
	 */
	bool is_copy = above && above->agginfos && !above->simple_rel_array;

	/* CLUSTER and CREATE INDEX open their table with no query around it. */
	if (rel->reloptkind == RELOPT_BASEREL && root->parse->jointree &&
		(root->parse->hasSubLinks || is_parent))
		rewrite_from(&(Rewrite){root, is_copy ? above : root, rel, is_parent},
					 (Node *) root->parse->jointree);
}
