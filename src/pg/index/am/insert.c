/*
 * insert.c
 *		Builds an index, and adds rows to one.
 */
#include "postgres.h"

#include "access/tableam.h"
#include "commands/progress.h"
#include "pgstat.h"
#include "storage/predicate.h"
#include "utils/memutils.h"

#include "pg/index/am/am.h"
#include "pg/index/storage/log.h"
#include "pg/index/storage/upkeep.h"

typedef struct Inserter
{
	BitmapIndex *index;
	RecordWriter record;
	MemoryContext row_context;
	SegmentOutput *output; /* in a build */
	int64 rows;
} Inserter;

static Inserter *
make_inserter(Relation rel, MemoryContext context)
{
	MemoryContext caller = MemoryContextSwitchTo(context);
	Inserter *inserter = palloc0(sizeof(Inserter));

	inserter->index = bitmap_index_of(rel);
	inserter->row_context =
		AllocSetContextCreate(context, "bitmap index row", ALLOCSET_DEFAULT_SIZES);

	/* Allocated now, the record stays in this context as it grows. */
	record_start(&inserter->record, 0);
	MemoryContextSwitchTo(caller);
	return inserter;
}

static Span
make_record(Inserter *inserter, ItemPointer pointer, const Datum *values, const bool *nulls)
{
	MemoryContext caller = MemoryContextSwitchTo(inserter->row_context);

	record_of_row(&inserter->record, &inserter->index->columns, inserter->index->rel,
				  tid_of_pointer(pointer), values, nulls);
	MemoryContextSwitchTo(caller);
	MemoryContextReset(inserter->row_context);
	return record_span(&inserter->record);
}

static void
add_built_row(Relation rel, ItemPointer pointer, Datum *values, bool *nulls, bool alive,
			  void *state)
{
	Inserter *inserter = state;

	segment_builder_add_record(&inserter->output->builder,
							   make_record(inserter, pointer, values, nulls));
	pgstat_progress_update_param(PROGRESS_CREATEIDX_TUPLES_DONE, ++inserter->rows);
}

IndexBuildResult *
bitmap_am_build(Relation heap, Relation rel, IndexInfo *info)
{
	IndexBuildResult *result = palloc(sizeof(IndexBuildResult));
	Inserter *inserter = make_inserter(rel, CurrentMemoryContext);
	Change change;

	if (RelationGetNumberOfBlocks(rel) != 0)
		elog(ERROR, "index \"%s\" already contains data", RelationGetRelationName(rel));
	pages_initialize(rel, MAIN_FORKNUM);
	change_begin(&change, inserter->index, true);
	inserter->output = segment_output(&change);

	/* From the first block on, so that a segment's rows are neighbours in the table. */
	result->heap_tuples =
		table_index_build_scan(heap, rel, info, false, true, add_built_row, inserter, NULL);
	result->index_tuples = (double) inserter->rows;
	segment_builder_finish(&inserter->output->builder);
	if (inserter->rows > 0)
		change_publish(&change);
	change_end(&change);
	MemoryContextDelete(inserter->row_context);
	return result;
}

void
bitmap_am_build_empty(Relation rel)
{
	pages_initialize(rel, INIT_FORKNUM);
}

/* A row that fits no page of the log is large enough to be a segment. */
static void
insert_large_row(const BitmapIndex *index, Span record)
{
	Change change;

	change_begin(&change, index, true);

	SegmentOutput *output = segment_output(&change);

	segment_builder_add_record(&output->builder, record);
	segment_builder_finish(&output->builder);
	change_publish(&change);
	change_end(&change);
	merge_segments(index, MERGE_FOR_WRITER);
}

bool
bitmap_am_insert(Relation rel, Datum *values, bool *nulls, ItemPointer pointer, Relation heap,
				 IndexUniqueCheck unique, bool unchanged, IndexInfo *info)
{
	if (!info->ii_AmCache)
		info->ii_AmCache = make_inserter(rel, info->ii_Context);

	Inserter *inserter = info->ii_AmCache;

	inserter->index->rel = rel;

	Span record = make_record(inserter, pointer, values, nulls);

	pause_point("before-append");
	if (record.size > LOG_RECORD_MAX)
		insert_large_row(inserter->index, record);
	else if (log_append(inserter->index, record))
		upkeep_for_writer(inserter->index);

	/* The server asked before this call, which misses a reader that came and went since. */
	CheckForSerializableConflictIn(rel, NULL, InvalidBlockNumber);
	return false;
}
