/*
 * path.c
 *		Offers the planner a BitmapAggregate path for GROUP BY, aggregates and DISTINCT.
 */
#include "postgres.h"

#include "catalog/pg_class.h"
#include "catalog/pg_constraint.h"
#include "nodes/makefuncs.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/tlist.h"
#include "parser/parsetree.h"
#include "rewrite/rewriteManip.h"
#include "utils/lsyscache.h"
#include "utils/partcache.h"
#include "utils/ruleutils.h"
#include "utils/typcache.h"

#include "pg/common/whole_heap.h"
#include "pg/index/plan/scan_cost.h"
#include "pg/index/exec/node.h"
#include "pg/index/plan/cost.h"

bool enable_index_aggregate = true;
bool explain_declined = false;

/* What a path keeps for its plan. */
typedef enum PathItem
{
	PATH_PRIVATE,
	PATH_PARTS,
	PATH_OUTPUTS,
	PATH_HAVING
} PathItem;

/* The scan tuple while it is put together. */
typedef struct Outputs
{
	Request *request;
	List *keys; /* target entries */
	List *sort_operators;
	List *results; /* Aggrefs and GroupingFuncs */
} Outputs;

static bool
decline(Request *request, const char *reason, Node *node)
{
	request->refusal = reason;
	request->refused = node;
	return false;
}

static bool
has_own_index(const RelOptInfo *rel)
{
	ListCell *cell;

	foreach (cell, rel->indexlist)
		if (plans_bitmap_index(lfirst(cell)))
			return true;
	return false;
}

/* The first of a query's tables that has a bitmap index, itself or on a partition. */
static RelOptInfo *
find_indexed_table(PlannerInfo *root)
{
	for (int i = 1; i < root->simple_rel_array_size; i++)
	{
		RelOptInfo *rel = root->simple_rel_array[i];

		if (rel && IS_SIMPLE_REL(rel) && has_own_index(rel))
			return IS_OTHER_REL(rel)
					   ? find_base_rel(root, bms_singleton_member(rel->top_parent_relids))
					   : rel;
	}
	return NULL;
}

static bool
take_unnest(Request *request, RelOptInfo *join)
{
	PlannerInfo *root = request->root;
	Relids others = bms_difference(join->relids, request->table->relids);
	int other;
	ListCell *cell;

	if (root->join_info_list || !bms_get_singleton_member(others, &other))
		return false;

	const RangeTblEntry *entry = planner_rt_fetch(other, root);

	if (entry->rtekind != RTE_FUNCTION || list_length(entry->functions) != 1 ||
		entry->funcordinality ||
		!is_unnest(linitial_node(RangeTblFunction, entry->functions)->funcexpr))
		return false;
	request->elements = find_base_rel(root, other);
	request->unnest = (FuncExpr *) linitial_node(RangeTblFunction, entry->functions)->funcexpr;
	request->element_conditions = request->elements->baserestrictinfo;
	request->gates = request->table->joininfo;
	foreach (cell, request->gates)
		if (!lfirst_node(RestrictInfo, cell)->pseudoconstant)
			return false;
	return !request->table->has_eclass_joins && !type_is_rowtype(request->unnest->funcresulttype);
}

static bool
add_key(Outputs *outputs, Node *key, Index reference, Oid sort_operator)
{
	TargetEntry *entry =
		makeTargetEntry((Expr *) key, (AttrNumber) (list_length(outputs->keys) + 1), NULL, false);

	entry->ressortgroupref = reference;
	outputs->keys = lappend(outputs->keys, entry);
	outputs->sort_operators = lappend_oid(outputs->sort_operators, sort_operator);
	return OidIsValid(sort_operator) || decline(outputs->request, "%s cannot be sorted", key);
}

/*
 * A column may be shown without being grouped if the primary key is.  It may also only seem to be
 * outside the keys: a key with a subquery in it is planned anew, and differs, wherever it is
 * written.
 */
static bool
depends_on_keys(const Outputs *outputs, const Var *column)
{
	PlannerInfo *root = outputs->request->root;
	Index table = outputs->request->table->relid;
	const RangeTblEntry *entry = planner_rt_fetch(table, root);
	List *constraints = NIL;

	return (Index) column->varno == table && !root->parse->groupingSets &&
		   (!entry->inh || entry->relkind == RELKIND_PARTITIONED_TABLE) &&
		   check_functional_grouping(entry->relid, table, 0, get_tlist_exprs(outputs->keys, false),
									 &constraints);
}

/* True, to stop the walk, at something that the node cannot give. */
static bool
collect_results(Node *node, void *context)
{
	Outputs *outputs = context;
	Aggregate aggregate;

	if (!node || (!IsA(node, List) && tlist_member((Expr *) node, outputs->keys)))
		return false;
	if (IsA(node, Aggref) && !aggregate_recognize((Aggref *) node, &aggregate))
		return !decline(outputs->request, "it cannot compute %s", node);
	if (IsA(node, Aggref) || IsA(node, GroupingFunc))
	{
		outputs->results = list_append_unique(outputs->results, node);
		return false;
	}

	/* Such a column splits no group. */
	if (IsA(node, Var) && depends_on_keys(outputs, (Var *) node))
		return !add_key(outputs, node, 0,
						lookup_type_cache(exprType(node), TYPECACHE_LT_OPR)->lt_opr);
	if (IsA(node, Var) || IsA(node, PlaceHolderVar))
		return !decline(outputs->request, "%s is not grouped", node);
	return expression_tree_walker(node, collect_results, context);
}

/* By now the server has expanded ROLLUP and CUBE, and each set is a list of references. */
static List *
keys_of_sets(List *sets, List *keys)
{
	List *result = NIL;
	ListCell *set;
	ListCell *key;

	foreach (set, sets ? sets : list_make1(NIL))
	{
		List *numbers = NIL;

		foreach (key, keys)
			if (!sets ||
				list_member_int(lfirst(set), (int) lfirst_node(TargetEntry, key)->ressortgroupref))
				numbers = lappend_int(numbers, foreach_current_index(key));
		result = lappend(result, numbers);
	}
	return result;
}

/* The plan finds a key by its expression, so it could not show a set's NULL for these. */
static bool
suits_grouping_sets(const Outputs *outputs, Node *key)
{
	if (!contain_var_clause(key))
		return decline(outputs->request, "a grouping set has a constant", NULL);
	if (tlist_member((Expr *) key, outputs->keys))
		return decline(outputs->request, "%s is in the grouping sets under two names", key);
	return true;
}

static Shape *
make_shape(Request *request, List *clauses, PathTarget *target, Node *having, List **sort_operators)
{
	PlannerInfo *root = request->root;
	Outputs outputs = {.request = request};
	ListCell *cell;

	foreach (cell, clauses)
	{
		SortGroupClause *clause = lfirst(cell);
		Node *key = get_sortgroupclause_expr(clause, root->processed_tlist);

		if ((root->parse->groupingSets && !suits_grouping_sets(&outputs, key)) ||
			!add_key(&outputs, key, clause->tleSortGroupRef, clause->sortop))
			return NULL;
	}
	if (collect_results((Node *) target->exprs, &outputs) || collect_results(having, &outputs))
		return NULL;

	List *conditions = list_concat(clauses_of(request->table->baserestrictinfo),
								   clauses_of(request->element_conditions));

	/* No other expression of the plan can be taken for an AND that begins with "true". */
	List *shown = lcons(makeBoolConst(true, false), conditions);
	List *entries = list_copy(outputs.keys);

	foreach (cell, lappend(outputs.results, makeBoolExpr(AND_EXPR, shown, -1)))
		entries =
			lappend(entries, makeTargetEntry(lfirst(cell), (AttrNumber) (list_length(entries) + 1),
											 NULL, false));
	*sort_operators = outputs.sort_operators;
	return shape_make(entries, outputs.sort_operators,
					  keys_of_sets(root->parse->groupingSets, outputs.keys));
}

static List *
add_leaves(PlannerInfo *root, RelOptInfo *rel, List *leaves)
{
	ListCell *cell;

	if (!rel || IS_DUMMY_REL(rel))
		return leaves;
	if (!planner_rt_fetch(rel->relid, root)->inh)
		return lappend(leaves, rel);
	foreach (cell, root->append_rel_list)
	{
		const AppendRelInfo *link = lfirst(cell);

		if (link->parent_relid == rel->relid)
			leaves = add_leaves(root, root->simple_rel_array[link->child_relid], leaves);
	}
	return leaves;
}

/* The cheapest of a table's indexes that serves, or NULL. */
static Match *
best_index(Request *request, RelOptInfo *rel, Estimate *estimate)
{
	Match *best = NULL;
	ListCell *cell;

	if (has_own_index(rel) && !heap_is_whole_table(request->root, rel))
	{
		decline(request, "the table is sampled, or is not read as an ordinary heap", NULL);
		return NULL;
	}
	foreach (cell, rel->indexlist)
	{
		IndexOptInfo *index = lfirst(cell);
		Match *match = plans_bitmap_index(index) && !index->hypothetical
						   ? match_index(request, rel, index)
						   : NULL;

		if (!match)
			continue;

		Estimate own = estimate_match(request, match);

		if (!best || own.cost < estimate->cost)
		{
			best = match;
			*estimate = own;
		}
	}
	return best;
}

static Plan *
make_plan(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *target, List *clauses,
		  List *children)
{
	CustomScan *scan = makeNode(CustomScan);

	scan->scan.plan.targetlist = target;
	scan->scan.plan.qual = list_nth(path->custom_private, PATH_HAVING);
	scan->flags = path->flags;
	scan->custom_plans = children;
	scan->custom_exprs = list_nth(path->custom_private, PATH_PARTS);
	scan->custom_private = list_nth(path->custom_private, PATH_PRIVATE);
	scan->custom_scan_tlist = copyObject(list_nth(path->custom_private, PATH_OUTPUTS));
	scan->methods = &aggregate_scan_methods;
	return (Plan *) scan;
}

static bool
has_plan_reference(Node *node, void *context)
{
	return node && (IsA(node, Param) || IsA(node, SubPlan) || IsA(node, PlaceHolderVar) ||
					expression_tree_walker(node, has_plan_reference, context));
}

/* An ordinary plan may skip a partition by a value that is known only when the query runs. */
static bool
may_be_pruned_later(PlannerInfo *root, const RelOptInfo *rel)
{
	Bitmapset *key_columns = NULL;
	ListCell *cell;

	pull_varattnos((Node *) get_partition_qual_relid(planner_rt_fetch(rel->relid, root)->relid), 1,
				   &key_columns);
	foreach (cell, clauses_of(rel->baserestrictinfo))
	{
		Bitmapset *columns = NULL;

		pull_varattnos(lfirst(cell), rel->relid, &columns);
		if (bms_overlap(columns, key_columns) &&
			(has_plan_reference(lfirst(cell), NULL) || contain_mutable_functions(lfirst(cell))))
			return true;
	}
	return false;
}

/* For a partition that no index serves.  The node would read all of it, whatever the parameters. */
static Match *
scan_of_partition(Request *request, RelOptInfo *rel)
{
	if (rel->rtekind != RTE_RELATION)
		return NULL;
	if (!may_be_pruned_later(request->root, rel))
		return match_scan(request, rel);
	decline(request, "it would scan a partition that an ordinary plan may skip", NULL);
	return NULL;
}

/* Fills in the path's parts; false if no index serves, or if a partition cannot be read. */
static bool
add_parts(Request *request, CustomPath *path, List *sort_operators, Estimate *total)
{
	List *leaves = add_leaves(request->root, request->table, NIL);
	List *tables = NIL;
	List *indexes = NIL;
	List *parts = NIL;
	ListCell *cell;

	decline(request, "no partition that it reads has one", NULL);
	foreach (cell, leaves)
	{
		RelOptInfo *rel = lfirst(cell);
		Estimate estimate = {0};
		Match *match = best_index(request, rel, &estimate);

		if (!match && list_length(leaves) > 1 && (match = scan_of_partition(request, rel)) != NULL)
		{
			estimate = estimate_match(request, match);
			path->custom_paths = lappend(path->custom_paths, match->child);
		}
		if (!match)
			return false;
		estimate_add(total, estimate);
		tables = lappend_oid(tables, planner_rt_fetch(rel->relid, request->root)->relid);
		indexes = lappend_oid(indexes, match->index ? match->index->indexoid : InvalidOid);
		parts = lappend(parts, match->items);
	}
	path->custom_private =
		list_make3(list_make4(sort_operators, request->shape->sets, tables, indexes), parts,
				   request->shape->outputs);
	return list_length(path->custom_paths) < list_length(leaves);
}

static bool
try_path(Request *request, bool is_distinct, RelOptInfo *input, RelOptInfo *output)
{
	static const CustomPathMethods methods = {.CustomName = AGGREGATE_SCAN_NAME,
											  .PlanCustomPath = make_plan};
	PlannerInfo *root = request->root;
	const Path *rival = linitial(output->pathlist);
	List *having = is_distinct ? NIL : (List *) root->parse->havingQual;
	CustomPath *path = makeNode(CustomPath);
	List *sort_operators;
	Estimate estimate = {0};
	QualCost having_cost;

	if (!enable_index_aggregate)
		return decline(request, "bitmap.enable_index_aggregate is off", NULL);
	if (request->table->rtekind != RTE_RELATION ||
		(input != request->table && !take_unnest(request, input)))
		return decline(request, "the query reads more than the table and one unnest of it", NULL);
	request->shape =
		make_shape(request, is_distinct ? root->parse->distinctClause : root->parse->groupClause,
				   rival->pathtarget, (Node *) having, &sort_operators);
	if (!request->shape || !add_parts(request, path, sort_operators, &estimate))
		return false;

	double groups =
		request->shape->key_count > 0 ? estimate.groups : list_length(request->shape->sets);

	cost_qual_eval(&having_cost, having, root);
	path->path.pathtype = T_CustomScan;
	path->path.parent = output;
	path->path.pathtarget = rival->pathtarget;
	path->path.rows = clamp_row_est(Min(rival->rows, groups));
	path->path.startup_cost = estimate_total_cost(request->shape, estimate) + having_cost.startup +
							  rival->pathtarget->cost.startup;
	path->path.total_cost = path->path.startup_cost +
							groups * (cpu_tuple_cost + having_cost.per_tuple) +
							path->path.rows * rival->pathtarget->cost.per_tuple;
#if PG_VERSION_NUM >= 150000
	path->flags = CUSTOMPATH_SUPPORT_PROJECTION;
#endif
	path->custom_private = lappend(path->custom_private, having);
	path->methods = &methods;

	Cost cost = path->path.total_cost;
	ListCell *cell;

	add_path(output, &path->path);
	foreach (cell, output->pathlist)
		if (((Path *) lfirst(cell))->total_cost < cost || !list_member_ptr(output->pathlist, path))
			return decline(request, "an ordinary plan is estimated to cost less", NULL);
	return true;
}

static char *
describe_expression(PlannerInfo *root, Node *node)
{
	int relid;

	/* Only a plan can name its parameters and subqueries. */
	if (!bms_get_singleton_member(pull_varnos(root, node), &relid) ||
		has_plan_reference(node, NULL) || planner_rt_fetch(relid, root)->rtekind != RTE_RELATION)
		return "an expression";

	Oid table = planner_rt_fetch(relid, root)->relid;

	node = copyObject(node);
	ChangeVarNodes(node, relid, 1, 0);
	return deparse_expression(node, deparse_context_for(get_rel_name(table), table), false, false);
}

void
add_aggregate_path(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input,
				   RelOptInfo *output)
{
	bool is_distinct = stage == UPPERREL_DISTINCT;

	if (stage != UPPERREL_GROUP_AGG && !is_distinct)
		return;

	/* The input may also be one partition, or for DISTINCT the output of groups or windows. */
	if ((input->reloptkind != RELOPT_BASEREL && input->reloptkind != RELOPT_JOINREL) ||
		(is_distinct && root->parse->hasDistinctOn) || !output->pathlist)
		return;

	Request request = {.root = root, .table = find_indexed_table(root)};

	if (!request.table || IS_DUMMY_REL(input) || try_path(&request, is_distinct, input, output) ||
		!explain_declined)
		return;

	const RangeTblEntry *entry = planner_rt_fetch(request.table->relid, root);

	ereport(NOTICE,
			errmsg("the bitmap index on \"%s\" does not answer this query: %s",
				   OidIsValid(entry->relid) ? get_rel_name(entry->relid) : entry->eref->aliasname,
				   request.refused
					   ? psprintf(request.refusal, describe_expression(root, request.refused))
					   : request.refusal));
}
