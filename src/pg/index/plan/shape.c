/*
 * shape.c
 *		Takes a query's keys, aggregates and grouping sets apart.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/optimizer.h"
#include "optimizer/tlist.h"
#include "parser/parse_oper.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/typcache.h"

#include "pg/common/recognize.h"
#include "pg/index/exec/aggregates/catalog.h"
#include "pg/index/mvcc/not_null.h"
#include "pg/index/plan/shape.h"
#include "pg/index/storage/columns.h"

/* Its groups are kept in a heap. */
#define TOP_GROUPS_MAX 100000

typedef struct Shaper
{
	PlannerInfo *root;
	Refusal *refusal;
	Shape *shape;
	size_t key_room;
	List *results; /* Aggrefs, GroupingFuncs, and columns that are not grouped */
} Shaper;

/* A subquery's state must serve one use only, so an expression that has one is never shared. */
static int
add_input(Shape *shape, Node *expression, Bitmapset **special)
{
	ListCell *cell;

	foreach (cell, contain_subplans(expression) ? NIL : shape->inputs)
	{
		int position = foreach_current_index(cell);
		bool is_special =
			bms_is_member(position, shape->counted) || bms_is_member(position, shape->unnested);

		if (equal(lfirst(cell), expression) && is_special == (special != NULL))
			return position;
	}
	if (special)
		*special = bms_add_member(*special, list_length(shape->inputs));
	shape->inputs = lappend(shape->inputs, expression);
	return list_length(shape->inputs) - 1;
}

static KeyPlan *
add_key(Shaper *shaper, Node *expression, Bitmapset **special)
{
	GroupingPlan *plan = &shaper->shape->plan;

	MAKE_ROOM(plan->keys, shaper->key_room, (size_t) plan->key_count + 1);
	plan->keys[plan->key_count] = (KeyPlan){add_input(shaper->shape, expression, special),
											InvalidOid, InvalidOid, exprCollation(expression)};
	return &plan->keys[plan->key_count++];
}

static bool
add_hashed_key(Shaper *shaper, Node *expression, Oid equals, Oid sorts_before)
{
	KeyPlan *key = add_key(shaper, expression, NULL);

	key->equals = equals;
	key->sorts_before = sorts_before;
	return (get_typlen(exprType(expression)) != -2 && OidIsValid(equals) &&
			(equality_is_of_bytes(equals, key->collation) ||
			 op_hashjoinable(equals, exprType(expression)))) ||
		   refuse(shaper->refusal, "%s cannot be hashed", expression);
}

static int
add_output(Shape *shape, Node *expression, Index reference)
{
	TargetEntry *entry = makeTargetEntry(
		(Expr *) expression, (AttrNumber) (list_length(shape->outputs) + 1), NULL, false);

	entry->ressortgroupref = reference;
	shape->outputs = lappend(shape->outputs, entry);
	return entry->resno - 1;
}

/* The plan finds a key by its expression, so it could not show a set's NULL for these. */
static bool
suits_grouping_sets(const Shaper *shaper, Node *key)
{
	Node *bare = IsA(key, PlaceHolderVar) ? (Node *) ((PlaceHolderVar *) key)->phexpr : key;

	if (!contain_var_clause(bare))
		return refuse(shaper->refusal, "a grouping set has a constant", NULL);
	if (tlist_member((Expr *) key, shaper->shape->outputs))
		return refuse(shaper->refusal, "%s is in the grouping sets under two names", key);
	return true;
}

static bool
add_group_keys(Shaper *shaper, List *clauses)
{
	ListCell *cell;

	foreach (cell, clauses)
	{
		SortGroupClause *clause = lfirst(cell);
		Node *key = get_sortgroupclause_expr(clause, shaper->root->processed_tlist);

		if ((shaper->root->parse->groupingSets && !suits_grouping_sets(shaper, key)) ||
			!add_hashed_key(shaper, key, clause->eqop, clause->sortop))
			return false;
		add_output(shaper->shape, key, clause->tleSortGroupRef);
	}
	shaper->shape->plan.group_key_count = list_length(clauses);
	return true;
}

/* By now the server has expanded ROLLUP and CUBE, and each set is a list of references. */
static void
add_sets(Shape *shape, List *sets)
{
	GroupingPlan *plan = &shape->plan;

	plan->set_count = Max(list_length(sets), 1);
	plan->sets = palloc(sizeof(bool) * plan->set_count * plan->group_key_count);
	for (int set = 0; set < plan->set_count; set++)
		for (int key = 0; key < plan->group_key_count; key++)
			plan->sets[set * plan->group_key_count + key] =
				!sets ||
				list_member_int(
					list_nth(sets, set),
					(int) list_nth_node(TargetEntry, shape->outputs, key)->ressortgroupref);
}

/* True, to stop the walk, at something that the node cannot give. */
static bool
collect_results(Node *node, void *context)
{
	Shaper *shaper = context;

	if (!node || (!IsA(node, List) && tlist_member((Expr *) node, shaper->shape->outputs)))
		return false;

	bool is_column = IsA(node, Var) || IsA(node, PlaceHolderVar);

	/* In grouping sets it is a key that has been planned anew, with a subquery of its own. */
	if (is_column && shaper->root->parse->groupingSets)
		return !refuse(shaper->refusal, "%s is not grouped", node);
	if (!is_column && !IsA(node, Aggref) && !IsA(node, GroupingFunc))
		return expression_tree_walker(node, collect_results, context);
	shaper->results = list_append_unique(shaper->results, node);
	return false;
}

static Node *
both_hold(Node *filter, Node *condition)
{
	if (!filter)
		return condition;

	/* AND would go on to the condition after a NULL, and FILTER does not. */
	BooleanTest *holds = makeNode(BooleanTest);

	holds->arg = (Expr *) filter;
	holds->booltesttype = IS_TRUE;
	holds->location = -1;
	return (Node *) makeBoolExpr(AND_EXPR, list_make2(holds, condition), -1);
}

/* To an aggregate that skips NULLs, CASE WHEN a THEN x END is x with FILTER (WHERE a). */
static Node *
without_case(Node *argument, Node **filter)
{
	const CaseExpr *choice = (CaseExpr *) argument;

	if (!IsA(argument, CaseExpr) || choice->arg || list_length(choice->args) != 1 ||
		!IsA(choice->defresult, Const) || !((Const *) choice->defresult)->constisnull)
		return argument;

	const CaseWhen *arm = linitial(choice->args);

	if (exprCollation((Node *) arm->result) != choice->casecollid)
		return argument;
	*filter = both_hold(*filter, (Node *) arm->expr);
	return (Node *) arm->result;
}

static bool
is_declared_not_null(PlannerInfo *root, Node *node)
{
	const Var *column = (Var *) node;
	const RangeTblEntry *entry = IsA(node, Var) ? planner_rt_fetch(column->varno, root) : NULL;

	if (!entry || entry->rtekind != RTE_RELATION)
		return false;

	Relation table = table_open(entry->relid, NoLock);
	bool is_declared = column_is_never_null(table, column->varattno, NULL);

	table_close(table, NoLock);
	return is_declared;
}

/* Only whether its argument is NULL matters to count(), so the index need not have the values. */
static void
add_counted(Shaper *shaper, Node *argument, Node **filter)
{
	ColumnType type;

	if (is_declared_not_null(shaper->root, argument))
		add_key(shaper, argument, &shaper->shape->counted);
	else if (column_type_of(exprType(argument), getBaseType(exprType(argument)), InvalidOid,
							&type) &&
			 type.kind != COLUMN_PLAIN)
	{
		NullTest *test = makeNode(NullTest);

		test->arg = (Expr *) argument;
		test->nulltesttype = IS_NOT_NULL;
		test->location = -1;
		*filter = both_hold(*filter, (Node *) test);
	}
	else
		add_key(shaper, argument, NULL);
}

/* Rows are distinct if their fields are, by each type's default equality. */
static bool
add_fields(Shaper *shaper, const RowExpr *row)
{
	ListCell *cell;

	foreach (cell, row->args)
	{
		TypeCacheEntry *type = lookup_type_cache(exprType(lfirst(cell)), TYPECACHE_EQ_OPR);

		if (!add_hashed_key(shaper, lfirst(cell), type->eq_opr, InvalidOid))
			return false;
	}
	return true;
}

static bool
add_members(Shaper *shaper, const Aggref *call, Node *set)
{
	Oid unnest = find_sibling(call->aggfnoid, "unnest", getBaseType(exprType(set)));
	FuncExpr *members = makeFuncExpr(unnest, INT8OID, list_make1(set), InvalidOid, InvalidOid,
									 COERCE_EXPLICIT_CALL);

	if (identify_function(unnest) != OUR_UNNEST)
		return refuse(shaper->refusal, "it cannot compute %s", (Node *) call);
	members->funcretset = true;
	add_key(shaper, (Node *) members, &shaper->shape->unnested);
	return true;
}

/* The values are sorted by their keys too, since hashing them is not enough. */
static bool
add_ordered(Shaper *shaper, const Aggref *call, Node *argument, AggregatePlan *plan)
{
	const GroupingPlan *grouping = &shaper->shape->plan;
	bool can_sort = !contain_var_clause((Node *) call->aggdirectargs);

	for (int i = 0; i < grouping->group_key_count; i++)
		can_sort &= OidIsValid(grouping->keys[i].sorts_before);
	if (call->aggdirectargs)
		plan->first_direct = add_input(shaper->shape, linitial(call->aggdirectargs), NULL);
	add_key(shaper, argument, NULL)->sorts_before =
		linitial_node(SortGroupClause, call->aggorder)->sortop;
	return can_sort || refuse(shaper->refusal, "it cannot compute %s", (Node *) call);
}

static bool
add_arguments(Shaper *shaper, const Aggregate *aggregate, AggregatePlan *plan, Node **filter)
{
	const Aggref *call = aggregate->call;
	Node *argument = (Node *) linitial_node(TargetEntry, call->args)->expr;

	if (list_length(call->args) > 1)
	{
		add_key(shaper, argument, NULL);
		add_key(shaper, (Node *) lsecond_node(TargetEntry, call->args)->expr, NULL);
		return true;
	}
	argument = without_case(argument, filter);
	if (aggregate->kind->of_sorted)
		return add_ordered(shaper, call, argument, plan);
	if (aggregate->kind == &id_sums_aggregate && aggregate->variant == OF_MEMBERS)
		return add_members(shaper, call, argument);
	if (aggregate_takes_distinct_values(aggregate))
	{
		plan->is_row = IsA(argument, RowExpr) && ((RowExpr *) argument)->args &&
					   ((RowExpr *) argument)->row_typeid == RECORDOID;
		return plan->is_row
				   ? add_fields(shaper, (RowExpr *) argument)
				   : add_hashed_key(shaper, argument,
									linitial_node(SortGroupClause, call->aggdistinct)->eqop,
									InvalidOid);
	}
	if (aggregate->kind == &count_aggregate)
		add_counted(shaper, argument, filter);
	else
		add_key(shaper, argument, NULL)->sorts_before = aggregate_sort_operator(call->aggfnoid);
	return true;
}

static bool
add_aggregate(Shaper *shaper, Node *result)
{
	Shape *shape = shaper->shape;
	Aggregate *aggregate = &shape->aggregates[shape->plan.aggregate_count];
	AggregatePlan *plan = &shape->plan.aggregates[shape->plan.aggregate_count++];

	*plan = (AggregatePlan){.output = add_output(shape, result, 0),
							.first_argument = shape->plan.key_count,
							.first_direct = NO_POSITION,
							.filter = NO_POSITION};
	if (!aggregate_recognize(result, false, aggregate))
		return refuse(shaper->refusal, "it cannot compute %s", result);

	Node *filter = aggregate->call ? (Node *) aggregate->call->aggfilter : NULL;

	if (!aggregate->call)
		add_key(shaper, result, NULL);
	else if (aggregate->call->args && !add_arguments(shaper, aggregate, plan, &filter))
		return false;
	plan->argument_count = shape->plan.key_count - plan->first_argument;
	if (filter)
		plan->filter = add_input(shape, filter, NULL);
	return true;
}

static int64
constant_count(Node *node)
{
	const Const *count = (Const *) node;

	if (!node)
		return 0;
	return IsA(node, Const) && !count->constisnull && DatumGetInt64(count->constvalue) >= 0
			   ? Min(DatumGetInt64(count->constvalue), TOP_GROUPS_MAX + 1)
			   : TOP_GROUPS_MAX + 1;
}

/*
 * Groups can be dropped early only if nothing but the Sort and the Limit would see them: no
 * condition, and no expression that might raise an error.
 */
static void
find_top_groups(PlannerInfo *root, Shape *shape)
{
	const Query *query = root->parse;
	int64 count = constant_count(query->limitCount) + constant_count(query->limitOffset);
	ListCell *cell;

	if (!query->sortClause || !query->limitCount || count > TOP_GROUPS_MAX || query->havingQual ||
		query->distinctClause || query->hasWindowFuncs)
		return;
	foreach (cell, root->processed_tlist)
		if (!IsA(lfirst_node(TargetEntry, cell)->expr, Const) &&
			!tlist_member(lfirst_node(TargetEntry, cell)->expr, shape->outputs))
			return;

	SortGroupClause *first = linitial(query->sortClause);
	Node *key = get_sortgroupclause_expr(first, root->processed_tlist);
	TypeCacheEntry *type = lookup_type_cache(exprType(key), TYPECACHE_LT_OPR | TYPECACHE_GT_OPR);

	for (int i = 0; i < shape->plan.aggregate_count; i++)
		if (equal(shape->aggregates[i].call, key) && shape->aggregates[i].kind->rank &&
			(first->sortop == type->lt_opr || first->sortop == type->gt_opr))
			shape->plan.top = (TopGroupsPlan){count, i, first->sortop == type->gt_opr, 0};
}

Shape *
make_shape(PlannerInfo *root, List *clauses, PathTarget *target, List *having, Refusal *refusal)
{
	Shape *shape = palloc0(sizeof(Shape));
	Shaper shaper = {.root = root, .refusal = refusal, .shape = shape};
	ListCell *cell;

	if (!add_group_keys(&shaper, clauses) || collect_results((Node *) target->exprs, &shaper) ||
		collect_results((Node *) having, &shaper))
		return NULL;
	add_sets(shape, root->parse->groupingSets);
	shape->aggregates = palloc(list_length(shaper.results) * sizeof(Aggregate));
	shape->plan.aggregates = palloc(list_length(shaper.results) * sizeof(AggregatePlan));
	foreach (cell, shaper.results)
		if (IsA(lfirst(cell), GroupingFunc))
			add_output(shape, lfirst(cell), 0);
		else if (!add_aggregate(&shaper, lfirst(cell)))
			return NULL;

	/* With no scan tuple of its own, the node would be taken for a scan of relation 0. */
	if (!shape->outputs)
		add_output(shape, makeBoolConst(false, true), 0);
	find_top_groups(root, shape);
	return shape;
}
