/*
 * match.c
 *		Rewrites a query's expressions in terms of one index's columns, or of a scan's.
 */
#include "postgres.h"

#include "access/table.h"
#include "catalog/pg_type.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/appendinfo.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/fmgroids.h"
#include "utils/partcache.h"
#include "utils/rel.h"

#include "pg/common/recognize.h"
#include "pg/index/exec/column.h"
#include "pg/index/plan/match.h"

extern PGDLLEXPORT Datum pgbitmap_bitmap_unnest(PG_FUNCTION_ARGS);

typedef struct Rewriter
{
	Request *request;
	Match *match;
	Columns *columns;
	Node *element; /* a reference to the unnested column's, once that is known */
	bool failed;
} Rewriter;

static Node *rewrite(Node *node, void *context);

static Node *
refuse(Rewriter *rewriter, const char *reason, Node *node)
{
	if (!rewriter->failed)
	{
		rewriter->request->refusal = reason;
		rewriter->request->refused = node;
	}
	rewriter->failed = true;
	return node;
}

bool
is_unnest(Node *node)
{
	const FuncExpr *call = (FuncExpr *) node;

	return IsA(node, FuncExpr) && call->funcretset &&
		   (call->funcid == F_UNNEST_ANYARRAY ||
			function_address(call->funcid) == pgbitmap_bitmap_unnest);
}

static Node *
in_terms_of_partition(const Rewriter *rewriter, void *node)
{
	RelOptInfo *table = rewriter->request->table;
	RelOptInfo *rel = rewriter->match->rel;

	if (rel == table)
		return node;
#if PG_VERSION_NUM >= 160000
	return adjust_appendrel_attrs_multilevel(rewriter->request->root, node, rel, table);
#else
	return adjust_appendrel_attrs_multilevel(rewriter->request->root, node, rel->relids,
											 table->relids);
#endif
}

/* A grouped column may be marked as one that a grouping set makes NULL, which equal() would see. */
static bool
is_same_source(Node *node, Node *source)
{
	if (IsA(node, Var) && IsA(source, Var))
		return ((Var *) node)->varno == ((Var *) source)->varno &&
			   ((Var *) node)->varattno == ((Var *) source)->varattno;
	return equal(node, source);
}

/* A scan can give any column of the table, so it gains them as they are met. */
static int
find_column(Rewriter *rewriter, Node *node)
{
	Match *match = rewriter->match;
	ListCell *cell;

	foreach (cell, match->sources)
		if (is_same_source(node, lfirst(cell)))
			return foreach_current_index(cell);
	if (match->index || !IsA(node, Var) || ((Var *) node)->varattno <= 0 ||
		(Index) ((Var *) node)->varno != match->rel->relid ||
		!columns_add(rewriter->columns, exprType(node), exprCollation(node)))
		return NO_COLUMN;

	Var *var = (Var *) node;

	match->sources = lappend(match->sources, makeVar(var->varno, var->varattno, var->vartype,
													 var->vartypmod, var->varcollid, 0));
	return list_length(match->sources) - 1;
}

static Node *
rewrite_unnest(Rewriter *rewriter, FuncExpr *call)
{
	int column = referenced_column(rewrite(linitial(call->args), rewriter));

	if (column == NO_COLUMN || column >= ELEMENT_OF ||
		rewriter->columns->types[column].kind == COLUMN_PLAIN || call->funcresulttype == RECORDOID)
		return refuse(rewriter, "%s is not of an array or bitmap column", (Node *) call);
	if (rewriter->element &&
		(rewriter->request->unnest || referenced_column(rewriter->element) != ELEMENT_OF + column))
		return refuse(rewriter, "%s is a second unnest", (Node *) call);
	return rewriter->element = make_column_reference(ELEMENT_OF + column, (Node *) call);
}

static bool
is_evaluated_once(Node *node)
{
	ListCell *cell;

	if (IsA(node, SubPlan))
		return ((SubPlan *) node)->args == NIL && ((SubPlan *) node)->useHashTable;
	foreach (cell, ((AlternativeSubPlan *) node)->subplans)
		if (!is_evaluated_once(lfirst(cell)))
			return false;
	return true;
}

static Node *
rewrite(Node *node, void *context)
{
	Rewriter *rewriter = context;
	const RelOptInfo *elements = rewriter->request->elements;

	if (!node || rewriter->failed)
		return node;

	int column = IsA(node, List) ? NO_COLUMN : find_column(rewriter, node);

	if (column != NO_COLUMN)
		return make_column_reference(column, node);
	if (IsA(node, Var) && elements && (Index) ((Var *) node)->varno == elements->relid &&
		((Var *) node)->vartype == exprType(rewriter->element) && ((Var *) node)->varattno == 1)
		return copyObject(rewriter->element);
	if (IsA(node, Var) || IsA(node, PlaceHolderVar) || IsA(node, CurrentOfExpr))
		return refuse(rewriter, "%s is not in the index", node);
	if ((IsA(node, SubPlan) || IsA(node, AlternativeSubPlan)) && !is_evaluated_once(node))
		return refuse(rewriter, "a subquery runs for each row", NULL);
	if (is_unnest(node))
		return rewrite_unnest(rewriter, (FuncExpr *) node);
	if ((IsA(node, FuncExpr) && ((FuncExpr *) node)->funcretset) ||
		(IsA(node, OpExpr) && ((OpExpr *) node)->opretset))
		return refuse(rewriter, "%s returns a set", node);
	return expression_tree_mutator(node, rewrite, context);
}

static Node *
rewrite_whole(Rewriter *rewriter, Node *expression)
{
	if (contain_volatile_functions(expression))
		return refuse(rewriter, "%s is volatile", expression);
	return rewrite(expression, rewriter);
}

static List *
rewrite_each(Rewriter *rewriter, List *expressions)
{
	List *rewritten = NIL;
	ListCell *cell;

	foreach (cell, expressions)
		rewritten = lappend(rewritten,
							rewrite_whole(rewriter, in_terms_of_partition(rewriter, lfirst(cell))));
	return rewritten;
}

/*
 * The executor's order: by security level, from which a cheap, leakproof one is exempt, and cost.
 */
static bool
runs_before(PlannerInfo *root, RestrictInfo *a, RestrictInfo *b)
{
	RestrictInfo *both[] = {a, b};
	QualCost costs[2];
	Index levels[2];

	for (int i = 0; i < 2; i++)
	{
		cost_qual_eval_node(&costs[i], (Node *) both[i], root);
		levels[i] = both[i]->leakproof && costs[i].per_tuple < 10 * cpu_operator_cost
						? 0
						: both[i]->security_level;
	}
	if (a->pseudoconstant != b->pseudoconstant)
		return a->pseudoconstant;
	return levels[0] != levels[1] ? levels[0] < levels[1] : costs[0].per_tuple < costs[1].per_tuple;
}

static List *
in_order_of_execution(PlannerInfo *root, List *conditions)
{
	List *ordered = NIL;
	ListCell *cell;

	foreach (cell, conditions)
	{
		int place = foreach_current_index(cell);

		while (place > 0 && runs_before(root, lfirst(cell), list_nth(ordered, place - 1)))
			place--;
		ordered = list_insert_nth(ordered, place, lfirst(cell));
	}
	return ordered;
}

List *
clauses_of(List *conditions)
{
	List *clauses = NIL;
	ListCell *cell;

	foreach (cell, conditions)
		clauses = lappend(clauses, lfirst_node(RestrictInfo, cell)->clause);
	return clauses;
}

static bool
holds_in_whole_partition(Relation table, const RelOptInfo *rel, Expr *clause)
{
	if (!table->rd_rel->relispartition || contain_mutable_functions((Node *) clause))
		return false;

	List *bounds = (List *) eval_const_expressions(NULL, (Node *) RelationGetPartitionQual(table));

	ChangeVarNodes((Node *) bounds, 1, (int) rel->relid, 0);
	return predicate_implied_by(list_make1(clause), bounds, false);
}

static List *
rewrite_conditions(Rewriter *rewriter, Relation table)
{
	Match *match = rewriter->match;
	List *all = list_concat_copy(rewriter->request->gates,
								 match->index ? match->index->indrestrictinfo : NIL);
	List *rewritten = NIL;
	ListCell *cell;

	foreach (cell, in_order_of_execution(rewriter->request->root, all))
	{
		Expr *clause = lfirst_node(RestrictInfo, cell)->clause;

		if (holds_in_whole_partition(table, match->rel, clause))
			continue;
		match->conditions = lappend(match->conditions, lfirst(cell));
		rewritten = lappend(rewritten, rewrite_whole(rewriter, (Node *) clause));
	}
	return rewritten;
}

static bool
is_never_null(Relation table, const RelOptInfo *rel, Node *node)
{
	const Var *var = (Var *) node;

	if (IsA(node, Const))
		return !((Const *) node)->constisnull;
	if (!IsA(node, Var) || (Index) var->varno != rel->relid || var->varattno <= 0 ||
		table->rd_rel->relkind == RELKIND_FOREIGN_TABLE)
		return false;
#if PG_VERSION_NUM >= 180000
	return TupleDescCompactAttr(RelationGetDescr(table), var->varattno - 1)->attnullability ==
		   ATTNULLABLE_VALID;
#else
	return TupleDescAttr(RelationGetDescr(table), var->varattno - 1)->attnotnull;
#endif
}

/* An integer's datum is the same at any width, and a counter takes only bigint. */
static Node *
without_widening(Node *node)
{
	const FuncExpr *call = (FuncExpr *) node;

	if (IsA(node, FuncExpr) && (call->funcid == F_INT8_INT4 || call->funcid == F_INT8_INT2))
		return linitial(call->args);
	return node;
}

static List *
rewrite_arguments(Rewriter *rewriter, Relation table, const Aggregate *aggregate)
{
	List *rewritten = NIL;
	ListCell *cell;

	foreach (cell, aggregate->call->args)
	{
		Node *argument = in_terms_of_partition(rewriter, lfirst_node(TargetEntry, cell)->expr);

		if (aggregate->kind == AGGREGATE_COUNT &&
			is_never_null(table, rewriter->match->rel, argument))
			return NIL;
		argument = rewrite_whole(
			rewriter, aggregate_gathers_ids(aggregate) ? without_widening(argument) : argument);
		if (aggregate->of_members && !rewriter->failed)
		{
			int column = referenced_column(argument);

			if (rewriter->element || column == NO_COLUMN)
				refuse(rewriter, "%s is not of a column, or is beside an unnest",
					   (Node *) aggregate->call);
			argument = make_column_reference(ELEMENT_OF + column,
											 (Node *) makeNullConst(INT8OID, -1, InvalidOid));
		}
		rewritten = lappend(rewritten, argument);
	}
	return rewritten;
}

/* count(list) is count(*) FILTER (WHERE list IS NOT NULL), since a list is not one value. */
static void
count_lists_as_rows(const Rewriter *rewriter, List **arguments, List **filter)
{
	int column =
		*arguments && !rewriter->failed ? referenced_column(linitial(*arguments)) : NO_COLUMN;

	if (column == NO_COLUMN || column >= ELEMENT_OF ||
		rewriter->columns->types[column].kind == COLUMN_PLAIN)
		return;

	NullTest *test = makeNode(NullTest);

	test->arg = linitial(*arguments);
	test->nulltesttype = IS_NOT_NULL;
	test->location = -1;
	*filter = list_make1(make_ands_explicit(lappend(*filter, test)));
	*arguments = NIL;
}

static List *
rewrite_items(Rewriter *rewriter, Relation table, List *element_clauses)
{
	const Request *request = rewriter->request;
	const Shape *shape = request->shape;
	List *arguments = NIL;
	List *filters = NIL;
	List *keys = NIL;

	if (request->unnest)
		rewrite_unnest(rewriter, (FuncExpr *) in_terms_of_partition(rewriter, request->unnest));
	for (int i = 0; i < shape->key_count; i++)
		keys = lappend(keys, list_nth_node(TargetEntry, shape->outputs, i)->expr);
	keys = rewrite_each(rewriter, keys);
	for (int i = 0; i < shape->aggregate_count; i++)
	{
		const Aggregate *aggregate = &shape->aggregates[i];
		Expr *condition = aggregate->call->aggfilter;
		List *own = rewrite_arguments(rewriter, table, aggregate);
		List *filter = condition ? rewrite_each(rewriter, list_make1(condition)) : NIL;

		if (aggregate->kind == AGGREGATE_COUNT)
			count_lists_as_rows(rewriter, &own, &filter);
		arguments = lappend(arguments, own);
		filters = lappend(filters, filter);
	}

	List *conditions = rewrite_conditions(rewriter, table);
	List *items = list_make4(conditions, rewriter->element ? list_make1(rewriter->element) : NIL,
							 rewrite_each(rewriter, element_clauses), keys);

	return lappend(lappend(items, arguments), filters);
}

static Node *
refused_expression(const Rewriter *rewriter, List *element_clauses, PartRefusal refused)
{
	const Shape *shape = rewriter->request->shape;

	switch (refused.item)
	{
		case PART_CONDITIONS:
			return list_nth(clauses_of(rewriter->match->conditions), refused.position);
		case PART_ELEMENT_CONDITIONS:
			return list_nth(element_clauses, refused.position);
		case PART_KEYS:
			return (Node *) list_nth_node(TargetEntry, shape->outputs, refused.position)->expr;
		default:
			return (Node *) shape->aggregates[refused.position].call;
	}
}

static Match *
finish_match(Rewriter *rewriter)
{
	PlannerInfo *root = rewriter->request->root;
	Match *match = rewriter->match;
	Relation table = table_open(planner_rt_fetch(match->rel->relid, root)->relid, NoLock);
	List *element_clauses =
		clauses_of(in_order_of_execution(root, rewriter->request->element_conditions));
	PartRefusal refused;

	match->items = rewrite_items(rewriter, table, element_clauses);
	table_close(table, NoLock);
	if (rewriter->failed)
		return NULL;
	match->part = part_make(match->items, rewriter->columns, NULL, &refused);
	if (!match->part)
		refuse(rewriter, "%s does not depend on exactly one scalar column",
			   refused_expression(rewriter, element_clauses, refused));
	return match->part ? match : NULL;
}

static Rewriter
start_match(Request *request, RelOptInfo *rel, IndexOptInfo *index)
{
	Rewriter rewriter = {request, palloc0(sizeof(Match)), palloc0(sizeof(Columns)), NULL, false};

	rewriter.match->rel = rel;
	rewriter.match->index = index;
	return rewriter;
}

Match *
match_index(Request *request, RelOptInfo *rel, IndexOptInfo *index)
{
	Rewriter rewriter = start_match(request, rel, index);

	if (index->indpred && !index->predOK)
	{
		refuse(&rewriter, "the query does not imply the index's predicate, %s",
			   (Node *) make_ands_explicit(index->indpred));
		return NULL;
	}
	rewriter.match->sources = get_tlist_exprs(index->indextlist, false);
	for (int i = 0; i < index->nkeycolumns; i++)
		if (!columns_add(rewriter.columns, exprType(list_nth(rewriter.match->sources, i)),
						 index->indexcollations[i]))
			elog(ERROR, "column %d of index %u has lost its B-tree class", i + 1, index->indexoid);
	return finish_match(&rewriter);
}

Match *
match_scan(Request *request, RelOptInfo *rel)
{
	Rewriter rewriter = start_match(request, rel, NULL);
	Match *match = finish_match(&rewriter);
	Path *scan = rel->cheapest_total_path;
	PathTarget *target = create_empty_pathtarget();

	if (!match)
		return NULL;

	/* The server has already put the query's keys on top of the scan, and they may return sets. */
	while (IsA(scan, ProjectionPath) || IsA(scan, ProjectSetPath))
		scan = IsA(scan, ProjectionPath) ? ((ProjectionPath *) scan)->subpath
										 : ((ProjectSetPath *) scan)->subpath;
	if (scan->pathtype != T_SeqScan && scan->pathtype != T_IndexScan &&
		scan->pathtype != T_IndexOnlyScan && scan->pathtype != T_BitmapHeapScan)
	{
		refuse(&rewriter, "a partition is not an ordinary table", NULL);
		return NULL;
	}
	add_new_columns_to_pathtarget(target, match->sources);
	match->child = (Path *) create_projection_path(
		request->root, rel, scan, set_pathtarget_cost_width(request->root, target));
	return match;
}
