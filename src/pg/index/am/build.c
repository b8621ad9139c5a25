/*
 * build.c
 *		Builds an index from its table.
 */
#include "postgres.h"

#include "access/tableam.h"
#include "commands/progress.h"
#include "pgstat.h"

#include "pg/index/am/am.h"
#include "pg/index/am/parallel_build.h"
#include "pg/index/storage/upkeep.h"

typedef struct Build
{
	RowEncoder *encoder;
	SegmentOutput *output;
	int64 rows;
} Build;

static void
add_row(Relation rel, ItemPointer pointer, Datum *values, bool *nulls, bool alive, void *state)
{
	Build *build = state;

	segment_builder_add_record(&build->output->builder,
							   row_encode(build->encoder, rel, pointer, values, nulls));
	pgstat_progress_update_param(PROGRESS_CREATEIDX_TUPLES_DONE, ++build->rows);
}

static void
build_alone(Relation heap, IndexInfo *info, Change *change, IndexBuildResult *result)
{
	const BitmapIndex *index = change->index;
	Build build = {row_encoder(&index->columns), segment_output(change), 0};

	/* The scan starts at the first block, so that a segment's rows are neighbours in the table. */
	result->heap_tuples =
		table_index_build_scan(heap, index->rel, info, false, true, add_row, &build, NULL);
	result->index_tuples = (double) build.rows;
	segment_builder_finish(&build.output->builder);
}

IndexBuildResult *
bitmap_am_build(Relation heap, Relation rel, IndexInfo *info)
{
	IndexBuildResult *result = palloc(sizeof(IndexBuildResult));
	BitmapIndex *index = bitmap_index_of(rel);
	Order order = columns_order(&index->columns);
	Change change;

	if (RelationGetNumberOfBlocks(rel) != 0)
		elog(ERROR, "index \"%s\" already contains data", RelationGetRelationName(rel));
	order_record_dependencies(&order, RelationGetRelid(rel));
	pages_initialize(index, MAIN_FORKNUM);
	change_begin(&change, index, true);
	if (!build_in_parallel(heap, info, &change, result))
		build_alone(heap, info, &change, result);
	if (result->index_tuples > 0)
		change_publish(&change);
	change_end(&change);
	return result;
}

void
bitmap_am_build_empty(Relation rel)
{
	pages_initialize(bitmap_index_of(rel), INIT_FORKNUM);
}
