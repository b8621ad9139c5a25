/*
 * insert.c
 *		Adds a row to an index.
 */
#include "postgres.h"

#include "storage/predicate.h"

#include "pg/index/am/am.h"
#include "pg/index/storage/log.h"
#include "pg/index/storage/upkeep.h"

/* What a statement keeps from row to row. */
typedef struct Inserter
{
	BitmapIndex *index;
	RowEncoder *encoder;
} Inserter;

static Inserter *
make_inserter(Relation rel, MemoryContext context)
{
	MemoryContext caller = MemoryContextSwitchTo(context);
	Inserter *inserter = palloc(sizeof(Inserter));

	inserter->index = bitmap_index_of(rel);
	inserter->encoder = row_encoder(&inserter->index->columns);
	MemoryContextSwitchTo(caller);
	return inserter;
}

/* A row that is too large for the log is large enough to be a segment. */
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
	upkeep_for_writer(index, true);
}

bool
bitmap_am_insert(Relation rel, Datum *values, bool *nulls, ItemPointer pointer, Relation heap,
				 IndexUniqueCheck unique, bool unchanged, IndexInfo *info)
{
	if (!info->ii_AmCache)
		info->ii_AmCache = make_inserter(rel, info->ii_Context);

	Inserter *inserter = info->ii_AmCache;

	inserter->index->rel = rel;

	Span record = row_encode(inserter->encoder, rel, pointer, values, nulls);

	pause_point("before-append");
	if (!log_takes(inserter->index, record.size))
		insert_large_row(inserter->index, record);
	else if (log_append(inserter->index, record))
		upkeep_for_writer(inserter->index, false);

	/* The server checked before this call, but a reader may have come and gone since. */
	CheckForSerializableConflictIn(rel, NULL, InvalidBlockNumber);
	return false;
}
