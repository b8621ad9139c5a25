/*
 * scan_work.c
 *		Estimates the work of a scan.  The unit is one row of a sequential scan in memory.
 *
 * PostgreSQL costs each index lookup as a read from disk.  By those costs, a table would be read
 * whole for a set a tenth of the size at which that pays in memory.  So we compare lookups with
 * other scans by the time that each takes in memory.  For a table on disk this favours the index
 * somewhat.  The harm is small, since ids are looked up in order and no page of the index is read
 * twice.
 */
#include "postgres.h"

#include "catalog/pg_statistic.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "utils/lsyscache.h"
#include "utils/selfuncs.h"

#include "pg/sets/stats/scan_work.h"

/* Fetching a row from the same page as the last. */
#define NEXT_ROW_WORK 2

/* A LIMIT that is a parameter is assumed to be about one page of results. */
#define UNKNOWN_LIMIT 100

KeyShape
key_shape(PlannerInfo *root, const RelOptInfo *rel, Node *key)
{
	VariableStatData column;
	AttStatsSlot slot;
	bool is_default;
	double correlation = 0;

	examine_variable(root, key, (int) rel->relid, &column);

	double distinct = get_variable_numdistinct(&column, &is_default);

	if (column.statsTuple && get_attstatsslot(&slot, column.statsTuple, STATISTIC_KIND_CORRELATION,
											  InvalidOid, ATTSTATSSLOT_NUMBERS))
	{
		correlation = slot.numbers[0];
		free_attstatsslot(&slot);
	}
	ReleaseVariableStats(column);
	return (KeyShape){is_default ? 1 : Max(rel->tuples / distinct, 1),
					  FETCH_WORK - (FETCH_WORK - NEXT_ROW_WORK) * correlation * correlation};
}

double
id_scan_work(KeyShape shape)
{
	return DESCENT_WORK + FETCH_WORK + (shape.rows_per_id - 1) * shape.fetch_work;
}

double
rows_visited(const Path *path)
{
	Selectivity share = 1;
	Cost unused;

	if (IsA(path, IndexPath))
		share = ((const IndexPath *) path)->indexselectivity;
	else if (IsA(path, BitmapHeapPath))
		cost_bitmap_tree_node(((const BitmapHeapPath *) path)->bitmapqual, &unused, &share);
	else if (path->pathtype == T_TidScan || path->pathtype == T_TidRangeScan)
		return path->rows;
	return share * path->parent->tuples;
}

static double
fetch_work(PlannerInfo *root, const IndexPath *path)
{
	const TargetEntry *first = linitial(path->indexinfo->indextlist);

	return key_shape(root, path->path.parent, (Node *) first->expr).fetch_work;
}

double
path_work(PlannerInfo *root, const Path *path)
{
	const RelOptInfo *rel = path->parent;
	double rows = rows_visited(path);

	switch (path->pathtype)
	{
		case T_IndexOnlyScan:
			return rows * (1 + (1 - rel->allvisfrac) * fetch_work(root, (const IndexPath *) path));
		case T_IndexScan:
			return rows * fetch_work(root, (const IndexPath *) path);
		case T_BitmapHeapScan:
		{
			const Path *search = ((const BitmapHeapPath *) path)->bitmapqual;
			double fetch =
				IsA(search, IndexPath) ? fetch_work(root, (const IndexPath *) search) : FETCH_WORK;

			/* No page is fetched twice, so at worst the whole table is read. */
			return rows + Min(rows * Min(fetch, SORTED_FETCH_WORK), rel->tuples);
		}
		case T_CustomScan:
			/* Our own paths got their cost from cost_of_work(), so this reverses it. */
			return path->total_cost < cost_of_work(rows) ? path->total_cost / cost_of_work(1)
														 : rows;
		default:
			return rows;
	}
}

Cost
cost_of_work(double work)
{
	return work * (cpu_tuple_cost + cpu_operator_cost);
}

/*
 * Can a LIMIT stop the scan early?  With grouping or a window it can only if the groups are made in
 * the order of the result, so that each is returned as soon as it is complete.
 */
static bool
can_stop_early(const PlannerInfo *root)
{
	const Query *query = root->parse;

	if (!query->hasAggs && !query->groupClause && !query->groupingSets && !query->hasWindowFuncs &&
		!query->distinctClause)
		return true;
	if (query->groupingSets || (query->hasAggs && !query->groupClause) || !root->query_pathkeys)
		return false;
	if (query->hasWindowFuncs &&
		(list_length(query->windowClause) > 1 || !root->window_pathkeys ||
		 !pathkeys_contained_in(root->window_pathkeys, root->query_pathkeys)))
		return false;
	return !root->sort_pathkeys || linitial(root->sort_pathkeys) == linitial(root->query_pathkeys);
}

/* How many of the table's rows are read together, as one group or one partition of a window. */
static double
rows_per_group(PlannerInfo *root, const RelOptInfo *rel)
{
	const Query *query = root->parse;
	List *keys = query->groupClause ? query->groupClause : query->distinctClause;

	if (!keys && query->hasWindowFuncs)
		keys = linitial_node(WindowClause, query->windowClause)->partitionClause;
	if (!keys)
		return 1;
	return rel->rows / estimate_num_groups(root, get_sortgrouplist_exprs(keys, query->targetList),
										   rel->rows, NULL, NULL);
}

static double
results_wanted(const PlannerInfo *root)
{
	const Node *limit = root->parse->limitCount;

	if (root->limit_tuples > 0)
		return root->limit_tuples;

	/* A tuple_fraction of 1 or more is a number of rows, as under EXISTS. */
	if (root->tuple_fraction >= 1)
		return root->tuple_fraction;
	return limit && !IsA(limit, Const) ? UNKNOWN_LIMIT : 0;
}

double
first_rows_wanted(PlannerInfo *root, const RelOptInfo *rel, List *pathkeys)
{
	double results = results_wanted(root);
	int common;

	if (results <= 0 || !can_stop_early(root))
		return 0;

	/* Without an order, a join may well read one of its tables to the end before its first row. */
	pathkeys_count_contained_in(root->query_pathkeys, pathkeys, &common);
	if (root->query_pathkeys ? common == 0 : bms_membership(root->all_baserels) != BMS_SINGLETON)
		return 0;
	return results * rows_per_group(root, rel);
}
