/*
 * scan_cost.c
 *		What a bitmap index scan costs.
 */
#include "postgres.h"

#include "access/genam.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "utils/selfuncs.h"

#include "pg/index/plan/document_cost.h"
#include "pg/index/plan/operators.h"
#include "pg/index/plan/scan_cost.h"
#include "pg/index/storage/log.h"

/*
 * The server charges cpu_operator_cost for about this much time in a sequential scan, where it
 * charges least.  For a B-tree's pages in memory it charges far more than they take.
 */
#define NANOSECONDS_PER_OPERATOR 2.5

/*
 * So the work that does not grow with the rows, which competes with those pages, is charged as
 * pages too: for a view, for a segment, and for a search of it.
 */
#define PAGES_PER_VIEW 2.0
#define PAGES_PER_SEGMENT 1.0
#define PAGES_PER_SEARCH 1.0

/* In nanoseconds. */
#define PER_SEARCHED_VALUE 500.0
#define PER_BIT 0.01
#define PER_PENDING_ROW 20.0
#define PER_PENDING_VALUE 30.0

/* A condition reads a bit of each row for a common value, and ten or twenty for a range. */
#define BITS_PER_CONDITION 4.0

Cost
nanoseconds(double time)
{
	return time / NANOSECONDS_PER_OPERATOR * cpu_operator_cost;
}

Cost
cost_of_opening(IndexSize size, Searching searching)
{
	return PAGES_PER_VIEW * random_page_cost +
		   nanoseconds(size.pending_rows *
					   (PER_PENDING_ROW + searching.columns * PER_PENDING_VALUE));
}

Cost
cost_of_searches(double segments, double rows, Searching searching)
{
	return segments * searching.searches * PAGES_PER_SEARCH * random_page_cost +
		   nanoseconds(segments * searching.values * PER_SEARCHED_VALUE +
					   rows * searching.bits * PER_BIT);
}

/* The marks of a segment's rows are set, and then counted. */
Cost
cost_of_reading(IndexSize size, double rows, Searching searching)
{
	return cost_of_opening(size, searching) + size.segments * PAGES_PER_SEGMENT * random_page_cost +
		   nanoseconds(rows * 2 * PER_BIT) + cost_of_searches(size.segments, rows, searching);
}

double
array_length_estimate(PlannerInfo *root, Node *array)
{
#if PG_VERSION_NUM >= 170000
	return estimate_array_length(root, array);
#else
	return estimate_array_length(array);
#endif
}

static Searching
searching_of(PlannerInfo *root, List *conditions)
{
	int count = list_length(conditions);
	Searching searching = {count, count, 0, count * BITS_PER_CONDITION};
	ListCell *cell;

	foreach (cell, conditions)
	{
		const ScalarArrayOpExpr *list =
			(ScalarArrayOpExpr *) lfirst_node(RestrictInfo, cell)->clause;

		searching.values +=
			IsA(list, ScalarArrayOpExpr) ? array_length_estimate(root, lsecond(list->args)) : 1;
	}
	return searching;
}

void
bitmap_am_cost(PlannerInfo *root, IndexPath *path, double loop_count, Cost *startup, Cost *total,
			   Selectivity *selectivity, double *correlation, double *pages)
{
	IndexOptInfo *info = path->indexinfo;
	List *conditions = get_quals_from_indexclauses(path->indexclauses);
	IndexSize size = {1, 0};

	*selectivity = clauselist_selectivity(root, add_predicate_to_index_quals(info, conditions),
										  (int) info->rel->relid, JOIN_INNER, NULL);
	if (!info->hypothetical)
	{
		Relation rel = index_open(info->indexoid, NoLock);
		Meta meta;

		path->indexclauses = with_known_operators(path, rel->rd_opfamily);
		UnlockReleaseBuffer(log_lock_meta(&(BitmapIndex){.rel = rel}, BUFFER_LOCK_SHARE, &meta));
		index_close(rel, NoLock);
		size =
			(IndexSize){(double) meta.segments, (double) (log_row(meta.tail) - log_row(meta.head))};
	}
	*startup = index_other_operands_eval_cost(root, conditions) +
			   cost_of_reading(size, Max(info->tuples, 0), searching_of(root, conditions));
	*startup += cost_of_document_scan(root, path, selectivity);
	*total = *startup + *selectivity * info->rel->tuples * cpu_index_tuple_cost;
	*correlation = 0;
	*pages = info->pages * *selectivity;
}
