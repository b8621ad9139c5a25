/*
 * sublink_union.c
 *		Lets the sets behind an ANY or EXISTS sublink be looked up, by way of their union.
 *
 * PostgreSQL cannot turn a sublink under OR into a join, so it runs the sublink for each row, as a
 * SubPlan.  But a row can pass "EXISTS (SELECT FROM t WHERE key <@ ids AND ...)" only if it passes
 * "key <@ (SELECT bitmap_or_agg(ids) FROM t WHERE ...)", with those conditions that mention t
 * alone.  This file derives the second test from the first, and plans its subquery as an initplan.
 *
 * The query itself keeps its sublink.  The derived test is used only in the branches of a choice:
 * as an index condition in one (array_path.c), and to spare runs of the sublink in the other.
 *
 * The same test follows from a sublink that has become a semi join.  If a second condition links
 * its two sides, set_join.c cannot let the union stand for the sets.  But the table's scan may
 *still leave out the rows that are in no set, since the join would drop them.
 */
#include "postgres.h"

#include "catalog/pg_aggregate.h"
#include "catalog/pg_class.h"
#include "lib/ilist.h"
#include "miscadmin.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/restrictinfo.h"
#include "optimizer/subselect.h"
#include "parser/parse_relation.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/syscache.h"

#include "pg/common/recognize.h"
#include "pg/sets/stats/scan_work.h"
#include "pg/sets/plan/sublink_union.h"
#include "pg/sets/stats/bitmap_selfuncs.h"
#include "pg/sets/stats/peek.h"

extern PGDLLEXPORT Datum pgbitmap_bitmap_or_agg_add(PG_FUNCTION_ARGS);

/* A sublink over one table of sets, taken apart. */
typedef struct SetQuery
{
	const SubPlan *plan; /* NULL for a semi join */
	Query *query;        /* that has the table of sets, as it was planned */
	int sets_table;      /* in that query's range table */
	int key_table;       /* in the outer query's */
	const OpExpr *test;  /* of membership, or NULL */
	int set_argno;
	Node *key;
	Var *set;
	List *filters; /* the conditions on the table of sets alone */
	bool has_other_conditions;
} SetQuery;

/* Each partition of a table asks for the same union, so it is remembered while "root" exists. */
typedef struct PlannedUnion
{
	dlist_node link;
	MemoryContextCallback forget;
	const PlannerInfo *root;
	int plan_id; /* the sublink's, or 0 for a semi join */
	const Var *set;
	Node *param; /* NULL if the union is not worth building */
} PlannedUnion;

static dlist_head planned_unions;

/* Does an expression need more than that table's row and the query's parameters? */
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

/* Replaces a SubPlan's parameters by the outer query's expressions that they stand for. */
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

/*
 * Records the test, if it is the first that checks a key of the outer table against a column of
 * sets.  "Selected" is the subquery's column if this is the test of an ANY, and otherwise NULL.
 */
static bool
take_membership(SetQuery *sets, Node *test, Var *selected)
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
	if (!IsA(set, Var) || (int) set->varno != sets->sets_table || !contain_var_clause(key) ||
		!is_of_table(key, sets->key_table) || contain_volatile_functions(key))
		return false;
	sets->test = (const OpExpr *) test;
	sets->set_argno = known->set_argno;
	sets->key = key;
	sets->set = set;
	return true;
}

/* Returns the only table of a join tree, or 0, and appends the tree's quals to "conditions". */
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

/* Does the query return a row only for rows of its FROM that pass its WHERE? */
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

static bool
can_be_read_again(const SetQuery *sets, List *conditions)
{
	const RangeTblEntry *entry = rt_fetch(sets->sets_table, sets->query->rtable);

	return entry->rtekind == RTE_RELATION && entry->relkind != RELKIND_FOREIGN_TABLE &&
		   !entry->tablesample && !entry->securityQuals &&
		   !contain_volatile_functions((Node *) conditions);
}

/* Returns false unless the sublink tests the sets of one table, which can be read a second time. */
static bool
take_apart(const PlannerInfo *level, SetQuery *sets)
{
	const SubPlan *plan = sets->plan;
	List *conditions = NIL;
	ListCell *cell;

	if ((plan->subLinkType != ANY_SUBLINK && plan->subLinkType != EXISTS_SUBLINK) ||
		!only_filters(level) || level->init_plans)
		return false;
	sets->query = level->parse;
	sets->sets_table = only_table((Node *) sets->query->jointree, &conditions);
	if (sets->sets_table == 0 || !can_be_read_again(sets, conditions))
		return false;
	if (plan->subLinkType == ANY_SUBLINK &&
		(list_length(plan->paramIds) != 1 ||
		 !take_membership(sets, plan->testexpr,
						  (Var *) linitial_node(TargetEntry, sets->query->targetList)->expr)))
		return false;
	foreach (cell, conditions)
	{
		Node *condition = lfirst(cell);

		if (take_membership(sets, condition, NULL))
			continue;
		if (is_of_table(condition, sets->sets_table) &&
			equal(condition, with_arguments(condition, (void *) plan)))
			sets->filters = lappend(sets->filters, condition);
		else
			sets->has_other_conditions = true;
	}
	return sets->test != NULL;
}

/* Makes "(SELECT call FROM table WHERE filters)". */
static SubLink *
make_sublink(const SetQuery *sets, Aggref *call)
{
	SubLink *link = makeNode(SubLink);
	Query *query = makeNode(Query);
	RangeTblEntry *entry = copyObject(rt_fetch(sets->sets_table, sets->query->rtable));
	RangeTblRef *from = makeNode(RangeTblRef);
	Node *filters = sets->filters ? (Node *) make_ands_explicit(copyObject(sets->filters)) : NULL;

#if PG_VERSION_NUM >= 160000
	query->rteperminfos =
		list_make1(copyObject(getRTEPermissionInfo(sets->query->rteperminfos, entry)));
	entry->perminfoindex = 1;
#endif
	from->rtindex = 1;
	ChangeVarNodes(filters, sets->sets_table, 1, 0);
	query->rtable = list_make1(entry);
	query->jointree = makeFromExpr(list_make1(from), filters);
	query->targetList = list_make1(makeTargetEntry((Expr *) call, 1, pstrdup("ids"), false));
	query->commandType = CMD_SELECT;
	query->canSetTag = query->hasAggs = true;
	link->subLinkType = EXPR_SUBLINK;
	link->subselect = (Node *) query;
	link->location = -1;
	return link;
}

/* Makes "bitmap_or_agg(set)".  Returns NULL if the user may not call it. */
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

	ChangeVarNodes((Node *) set, sets->sets_table, 1, 0);
	call->aggfnoid = aggregate;
	call->aggtype = set->vartype;
	call->aggargtypes = list_make1_oid(set->vartype);
	call->args = list_make1(makeTargetEntry((Expr *) set, 1, NULL, false));
	call->aggkind = AGGKIND_NORMAL;
	call->aggno = call->aggtransno = call->location = -1;
	return call;
}

/* About how many rows the sublink is sure to be run for: none if a join or a LIMIT may stop it. */
static double
rows_tested(PlannerInfo *root, const SetQuery *sets)
{
	Relids tables = bms_copy(root->all_baserels);
	int table;

	if (!sets->plan)
		tables = bms_del_member(tables, sets->sets_table);
	if (!bms_get_singleton_member(tables, &table) ||
		(root->tuple_fraction > 0 && !root->parse->hasAggs))
		return 0;
	return find_base_rel(root, table)->rows;
}

/* Adds the union's initplan and returns its Param, unless it could cost more than it saves. */
static Node *
plan_union(PlannerInfo *owner, const SetQuery *sets, double rows)
{
	Aggref *call = call_of_union(sets);

	if (!call)
		return NULL;

	Node *param = SS_process_sublinks(owner, (Node *) make_sublink(sets, call), false);
	PlannerInfo *level;
	const Aggref *planned = castNode(Aggref, subquery_result(owner, param, &level));
	Var *column = (Var *) linitial_node(TargetEntry, planned->args)->expr;
	double work =
		find_base_rel(level, 1)->rows * (SET_WORK + mean_set_bytes(level, column) * BYTE_WORK);

	if (llast_node(SubPlan, owner->init_plans)->startup_cost + cost_of_work(work) <=
		cost_of_work(NEGLIGIBLE_WORK + rows))
		return param;
	owner->init_plans = list_delete_last(owner->init_plans);
	return NULL;
}

static void
forget_union(void *planned)
{
	dlist_delete(&((PlannedUnion *) planned)->link);
}

/* Returns the Param of the union, or NULL.  It is too late to plan one once paths are complete. */
static Node *
find_union(PlannerInfo *root, const SetQuery *sets, bool may_plan)
{
	int plan_id = sets->plan ? sets->plan->plan_id : 0;
	dlist_iter each;

	dlist_foreach(each, &planned_unions)
	{
		const PlannedUnion *known = dlist_container(PlannedUnion, link, each.cur);

		if (known->root == root && known->plan_id == plan_id && equal(known->set, sets->set))
			return known->param;
	}
	if (!may_plan)
		return NULL;

	/*
	 * For min() and max(), planagg.c plans a copy of the query before the query itself.  The copy
	 * cannot have initplans, so the union goes to the original, which is its parent.
	 */
	PlannerInfo *above = root->parent_root;
	bool is_copy = above && above->agginfos && !above->simple_rel_array;
	PlannedUnion *planned = MemoryContextAlloc(root->planner_cxt, sizeof(PlannedUnion));

	*planned =
		(PlannedUnion){.forget = {.func = forget_union, .arg = planned},
					   .root = root,
					   .plan_id = plan_id,
					   .set = sets->set,
					   .param = plan_union(is_copy ? above : root, sets, rows_tested(root, sets))};
	dlist_push_head(&planned_unions, &planned->link);
	MemoryContextRegisterResetCallback(root->planner_cxt, &planned->forget);
	return planned->param;
}

static Node *
test_of_union(const SetQuery *sets, Node *united)
{
	OpExpr *test = copyObject((OpExpr *) sets->test);

	lfirst(list_nth_cell(test->args, sets->set_argno)) = copyObject(united);
	lfirst(list_nth_cell(test->args, 1 - sets->set_argno)) = copyObject(sets->key);
	return (Node *) test;
}

static Node *
replace_subplan(PlannerInfo *root, const RelOptInfo *rel, SubPlan *plan, bool may_widen)
{
	SetQuery sets = {.plan = plan, .key_table = (int) rel->relid};
	const PlannerInfo *level = list_nth(root->glob->subroots, plan->plan_id - 1);
	Node *united = take_apart(level, &sets) ? find_union(root, &sets, may_widen) : NULL;

	/* In a qual, the key would be computed before conditions that may keep it from failing. */
	if (!united || (!may_widen && contain_leaked_vars(sets.key)))
		return (Node *) plan;

	Node *test = test_of_union(&sets, united);

	if (sets.has_other_conditions && !may_widen)
		return (Node *) make_andclause(list_make2(test, plan));
	return test;
}

/*
 * Looks only under AND and OR.  There a wider operand makes the whole condition wider, and NULL has
 * the same effect as false.
 */
static Node *
replace_sublinks(PlannerInfo *root, const RelOptInfo *rel, Node *condition, bool may_widen)
{
	List *args = NIL;
	ListCell *cell;

	check_stack_depth();
	if (IsA(condition, SubPlan))
		return replace_subplan(root, rel, (SubPlan *) condition, may_widen);
	if (!is_andclause(condition) && !is_orclause(condition))
		return condition;
	foreach (cell, ((BoolExpr *) condition)->args)
		args = lappend(args, replace_sublinks(root, rel, lfirst(cell), may_widen));
	return (Node *) makeBoolExpr(((BoolExpr *) condition)->boolop, args, -1);
}

Node *
widen_sublinks(PlannerInfo *root, const RelOptInfo *rel, Node *condition)
{
	return replace_sublinks(root, rel, condition, true);
}

/* The table that is the whole inner side of a semi join, if the clause mentions one; else NULL. */
static const RelOptInfo *
semi_joined_table(PlannerInfo *root, const RestrictInfo *clause)
{
	ListCell *cell;
	int table;

	foreach (cell, root->join_info_list)
	{
		const SpecialJoinInfo *join = lfirst(cell);

		if (join->jointype == JOIN_SEMI && bms_get_singleton_member(join->syn_righthand, &table) &&
			bms_is_member(table, clause->clause_relids))
			return find_base_rel(root, table);
	}
	return NULL;
}

/*
 * Only the semi join's own conditions can mention its inner side.  If such a clause may be moved to
 * the scan of "rel", then no outer join lies between, and a row that fails it for every set is
 * lost.
 */
Node *
widen_semi_join(PlannerInfo *root, RelOptInfo *rel, RestrictInfo *clause)
{
	const RelOptInfo *inner = semi_joined_table(root, clause);
	ListCell *cell;

	if (!inner || (list_length(inner->joininfo) == 1 && !inner->has_eclass_joins) ||
		!join_clause_is_movable_to(clause, rel))
		return NULL;

	SetQuery sets = {
		.query = root->parse, .sets_table = (int) inner->relid, .key_table = (int) rel->relid};
	List *conditions = extract_actual_clauses(inner->baserestrictinfo, false);

	if (!take_membership(&sets, (Node *) clause->clause, NULL) ||
		!can_be_read_again(&sets, conditions))
		return NULL;
	foreach (cell, conditions)
		if (is_of_table(lfirst(cell), sets.sets_table))
			sets.filters = lappend(sets.filters, lfirst(cell));

	Node *united = find_union(root, &sets, true);

	return united ? test_of_union(&sets, united) : NULL;
}

List *
qual_with_unions(PlannerInfo *root, const RelOptInfo *rel, List *qual)
{
	List *result = NIL;
	ListCell *cell;

	foreach (cell, qual)
		result = lappend(result, replace_sublinks(root, rel, lfirst(cell), false));
	return result;
}
