/*
 * id_path.c
 *		Makes the path and the plan of an id scan.
 *
 * The set may be a constant, a parameter, a subquery or a column of another table.  Its size is
 * only estimated here, so the plan records how many ids are worth looking up, and id_scan.c chooses
 * once it has the set.  A path therefore costs the lesser of the two ways.
 *
 * The scan tests membership before any other condition, row-level security included.  That leaks
 * nothing: the set does not depend on the row, and no id can make the test fail with an error.
 */
#include "postgres.h"

#include "catalog/pg_am.h"
#include "catalog/pg_opfamily.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/clauses.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/pathnode.h"
#include "optimizer/paths.h"
#include "optimizer/restrictinfo.h"
#include "utils/lsyscache.h"
#include "utils/spccache.h"

#include "pg/sets/exec/id_scan.h"
#include "pg/sets/stats/scan_work.h"
#include "pg/sets/plan/id_path.h"
#include "pg/sets/plan/membership.h"

/* A scan's clauses, sorted by how the scan uses them. */
typedef struct ScanClauses
{
	List *memberships; /* RestrictInfos */
	List *calls;       /* the same as tests against one set each */
	List *sets;
	Node *id;
	List *bounds;  /* OpExprs that compare the id, on their left, with an integer */
	List *filters; /* the RestrictInfos of all but the memberships */
} ScanClauses;

static bool
is_column(const Node *node, const RelOptInfo *rel, int column)
{
	const Var *var = (const Var *) node;

	return IsA(node, Var) && (Index) var->varno == rel->relid && var->varattno == column;
}

/* The clause with the column on its left, if it bounds that column; else NULL. */
static OpExpr *
match_bound(PlannerInfo *root, const RelOptInfo *rel, int column, const RestrictInfo *clause)
{
	OpExpr *comparison = (OpExpr *) clause->clause;

	if (!is_opclause(comparison) || !op_in_opfamily(comparison->opno, INTEGER_BTREE_FAM_OID))
		return NULL;
	if (is_column(get_rightop(comparison), rel, column))
	{
		comparison = copyObject(comparison);
		CommuteOpExpr(comparison);
	}

	Node *value = get_rightop(comparison);

	if (is_column(get_leftop(comparison), rel, column) && is_fixed_for_scan(root, rel, value) &&
		!contain_subplans(value))
		return comparison;
	return NULL;
}

static ScanClauses
sort_clauses(PlannerInfo *root, const RelOptInfo *rel, int column, List *clauses)
{
	ScanClauses sorted = {0};
	ListCell *cell;

	foreach (cell, clauses)
	{
		RestrictInfo *clause = lfirst(cell);
		OpExpr *bound = match_bound(root, rel, column, clause);
		Membership match;

		if (bound)
			sorted.bounds = lappend(sorted.bounds, bound);
		if (match_membership(root, rel, (Node *) clause->clause, &match) &&
			is_column(match.key, rel, column))
		{
			sorted.memberships = lappend(sorted.memberships, clause);
			sorted.calls = lappend(sorted.calls, match.call);
			sorted.sets = lappend(sorted.sets, match.set);
			sorted.id = match.key;
		}
		else
			sorted.filters = lappend(sorted.filters, clause);
	}
	if (!sorted.id)
		elog(ERROR, "id scan has no set");
	return sorted;
}

static Plan *
plan_id_scan(PlannerInfo *root, RelOptInfo *rel, CustomPath *path, List *targets, List *clauses,
			 List *children)
{
	CustomScan *plan = makeNode(CustomScan);
	int column = id_scan_decode(path->custom_private).column;
	ScanClauses sorted = sort_clauses(root, rel, column, clauses);

	plan->custom_exprs = list_concat(sorted.calls, copyObject(sorted.bounds));
	plan->scan.plan.targetlist = targets;
	plan->scan.plan.qual = extract_actual_clauses(sorted.filters, false);
	plan->scan.scanrelid = rel->relid;
	plan->flags = path->flags;
	plan->custom_private = path->custom_private;
	plan->methods = &id_scan_methods;
	return &plan->scan.plan;
}

static const CustomPathMethods id_path_methods = {.CustomName = ID_SCAN_NAME,
												  .PlanCustomPath = plan_id_scan};

List *
indexes_for_id_scan(const RelOptInfo *rel, const Node *key)
{
	List *indexes = NIL;
	ListCell *cell;

	if (!enable_indexscan)
		return NIL;
	foreach (cell, rel->indexlist)
	{
		IndexOptInfo *index = lfirst(cell);

		if (index->relam == BTREE_AM_OID && index->opfamily[0] == INTEGER_BTREE_FAM_OID &&
			index->indexkeys[0] > 0 && is_column(key, rel, index->indexkeys[0]) &&
			!index->hypothetical && (!index->indpred || index->predOK))
			indexes = lappend(indexes, index);
	}
	return indexes;
}

/* Sets the path's costs, and returns the most ids for which lookups are the cheaper way. */
static double
cost_id_path(PlannerInfo *root, Path *path, const ScanClauses *clauses, bool is_ordered)
{
	const RelOptInfo *rel = path->parent;
	int relid = (int) rel->relid;
	KeyShape shape = key_shape(root, rel, clauses->id);
	double bounded =
		rel->tuples * clauselist_selectivity(root, clauses->bounds, relid, JOIN_INNER, NULL);
	double rows = clamp_row_est(
		bounded * clauselist_selectivity(root, clauses->memberships, relid, JOIN_INNER, NULL));
	QualCost set_cost;
	QualCost filter_cost;
	Cost page_cost;

	cost_qual_eval(&set_cost, clauses->sets, root);
	cost_qual_eval(&filter_cost, clauses->filters, root);
	get_tablespace_page_costs(rel->reltablespace, NULL, &page_cost);

	Cost per_id = cost_of_work(id_scan_work(shape));
	Cost reading = is_ordered ? cost_of_work(bounded + rows * shape.fetch_work)
							  : page_cost * rel->pages + cost_of_work(rel->tuples);

	path->startup_cost =
		set_cost.startup + set_cost.per_tuple + filter_cost.startup + rel->reltarget->cost.startup;
	path->total_cost = path->startup_cost +
					   Min(reading, per_id * Max(rows / shape.rows_per_id, 1)) +
					   filter_cost.per_tuple * rows + rel->reltarget->cost.per_tuple * path->rows;

	/* In order, both ways fetch the same rows, and walking the index only saves the descents. */
	if (is_ordered)
		return rel->tuples / DESCENT_WORK;
	return per_id > 0 ? reading / per_id : 0;
}

Path *
create_id_path(PlannerInfo *root, RelOptInfo *rel, IndexOptInfo *index, Relids outer,
			   ScanDirection direction)
{
	ParamPathInfo *parameters = get_baserel_parampathinfo(root, rel, outer);
	ScanClauses clauses = sort_clauses(
		root, rel, index->indexkeys[0],
		list_concat_copy(rel->baserestrictinfo, parameters ? parameters->ppi_clauses : NIL));
	bool is_ordered = !ScanDirectionIsNoMovement(direction);
	CustomPath *custom = makeNode(CustomPath);
	Path *path = &custom->path;

	path->pathtype = T_CustomScan;
	path->parent = rel;
	path->pathtarget = rel->reltarget;
	path->param_info = parameters;
	path->parallel_safe = rel->consider_parallel;
	path->rows = parameters ? parameters->ppi_rows : rel->rows;
	if (is_ordered)
		path->pathkeys =
			truncate_useless_pathkeys(root, rel, build_index_pathkeys(root, index, direction));

	double lookup_max = cost_id_path(root, path, &clauses, is_ordered);

#if PG_VERSION_NUM >= 150000
	custom->flags = CUSTOMPATH_SUPPORT_PROJECTION;
#endif
	custom->custom_private =
		id_scan_encode((IdScanPlan){index->indexoid, (AttrNumber) index->indexkeys[0],
									(int) Min(lookup_max, PG_INT32_MAX), direction});
	custom->methods = &id_path_methods;
	return path;
}

bool
id_path_covers(PlannerInfo *root, const IndexOptInfo *index, ScanDirection direction,
			   const Path *path)
{
	const IndexPath *walk = (const IndexPath *) path;
	ListCell *cell;

	if (!IsA(path, IndexPath) || walk->indexinfo != index || path->param_info ||
		ScanDirectionIsBackward(walk->indexscandir) != ScanDirectionIsBackward(direction))
		return false;
	foreach (cell, walk->indexclauses)
	{
		const IndexClause *key = lfirst(cell);

		/* min() and max() add IS NOT NULL, which no member fails. */
		if (key->indexcol > 0 || !(IsA(key->rinfo->clause, NullTest) ||
								   match_bound(root, index->rel, index->indexkeys[0], key->rinfo)))
			return false;
	}
	return true;
}
