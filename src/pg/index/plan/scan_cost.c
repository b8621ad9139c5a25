/*
 * scan_cost.c
 *		What a bitmap index scan costs.
 */
#include "postgres.h"

#include "access/genam.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "utils/selfuncs.h"

#include "pg/index/plan/operators.h"
#include "pg/index/plan/scan_cost.h"
#include "pg/index/storage/log.h"

/* A condition reads a bit of each row for a common value, and ten or twenty for a range. */
#define BITS_PER_CONDITION 4.0

/*
 * In operators: opening a segment and one of its dictionaries; a row of the log, for each column.
 */
#define OPERATORS_PER_SEGMENT 500
#define OPERATORS_PER_PENDING_VALUE 20

IndexSize
index_size(Oid index)
{
	Relation rel = index_open(index, NoLock);
	Meta meta;

	UnlockReleaseBuffer(log_lock_meta(&(BitmapIndex){.rel = rel}, BUFFER_LOCK_SHARE, &meta));
	index_close(rel, NoLock);
	return (IndexSize){(double) meta.segments, (double) (log_row(meta.tail) - log_row(meta.head))};
}

Cost
cost_of_searching(const IndexOptInfo *info, IndexSize size, double conditions)
{
	double pages = conditions * Max(info->tuples, 0) * BITS_PER_CONDITION / BITS_PER_BYTE / BLCKSZ;
	double operators =
		size.segments * OPERATORS_PER_SEGMENT + size.pending_rows * OPERATORS_PER_PENDING_VALUE;

	return random_page_cost + pages * seq_page_cost +
		   (conditions + 1) * operators * cpu_operator_cost;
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

		path->indexclauses = with_known_operators(path, rel->rd_opfamily);
		index_close(rel, NoLock);
		size = index_size(info->indexoid);
	}
	*startup = index_other_operands_eval_cost(root, conditions) +
			   cost_of_searching(info, size, list_length(conditions));
	*total = *startup + *selectivity * info->rel->tuples * cpu_index_tuple_cost;
	*correlation = 0;
	*pages = info->pages * *selectivity;
}
