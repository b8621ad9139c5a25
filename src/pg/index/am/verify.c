/*
 * verify.c
 *		Two passes under one snapshot: each live row of the index must agree with the table's row
 *		if that is visible, and each visible row of the table must have been met exactly once.
 */
#include "postgres.h"

#include "access/tableam.h"
#include "access/xact.h"
#include "catalog/index.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/snapmgr.h"

#include "core/builder.h"
#include "index/row_reader.h"
#include "index/segment_check.h"
#include "pg/index/am/verify.h"
#include "pg/index/storage/retry.h"
#include "pg/index/storage/view.h"

typedef struct Verifier
{
	BitmapIndex *index;
	Relation heap;
	Snapshot snapshot;
	IndexInfo *info;
	EState *estate;
	ExprState *predicate;
	TupleTableSlot *slot;

	MemoryContext met_context;
	SetBuilder met; /* the TIDs of the visible rows that the index has */
	int64 met_count;
	Set met_set;
} Verifier;

static void
fail_row(const Verifier *verifier, Tid tid, const char *flaw)
{
	blame_index(RelationGetRelationName(verifier->index->rel));
	fail_index(psprintf("row (%u,%u) %s", tid_block(tid), tid_offset(tid), flaw));
}

/* The record that the table's row makes; false if the snapshot sees no such row. */
static bool
read_table_row(Verifier *verifier, Tid tid, RecordWriter *record)
{
	ExprContext *econtext = GetPerTupleExprContext(verifier->estate);
	IndexFetchTableData *fetch = table_index_fetch_begin(verifier->heap);
	ItemPointerData pointer = pointer_of_tid(tid);
	bool again = false;
	bool found =
		table_index_fetch_tuple(fetch, &pointer, verifier->snapshot, verifier->slot, &again, NULL);

	if (found)
	{
		Datum values[INDEX_MAX_KEYS];
		bool nulls[INDEX_MAX_KEYS];
		MemoryContext caller = MemoryContextSwitchTo(econtext->ecxt_per_tuple_memory);

		econtext->ecxt_scantuple = verifier->slot;
		if (!ExecQual(verifier->predicate, econtext))
			fail_row(verifier, tid, "is in it, but does not meet its predicate");
		FormIndexDatum(verifier->info, verifier->slot, verifier->estate, values, nulls);
		record_of_row(record, &verifier->index->columns, verifier->index->rel, tid, values, nulls);
		MemoryContextSwitchTo(caller);
		ResetExprContext(econtext);
	}
	ExecClearTuple(verifier->slot);
	table_index_fetch_end(fetch);
	return found;
}

static void
check_rows(Verifier *verifier, Segment *segment, RowReader *readers, const Word *live)
{
	BlockNumber blocks = RelationGetNumberOfBlocks(verifier->heap);
	Tid *tids = segment_tids(segment);
	RecordWriter stored = {0};
	RecordWriter actual = {0};

	/* Allocated now, it outlives the memory of a row. */
	record_start(&actual, 0);
	FOR_EACH_MARK (row, live, 0, segment->rows)
	{
		CHECK_FOR_INTERRUPTS();
		if (tid_block(tids[row]) >= blocks)
			fail_row(verifier, tids[row], "is past the end of the table");
		if (!read_table_row(verifier, tids[row], &actual))
			continue;
		row_to_record(readers, segment->stored.column_count, row, tids[row], &stored);
		if (stored.size != actual.size || memcmp(stored.bytes, actual.bytes, stored.size) != 0)
			fail_row(verifier, tids[row], "has other values in it than in the table");

		MemoryContext caller = MemoryContextSwitchTo(verifier->met_context);

		builder_add_id(&verifier->met, (int64) tids[row]);
		verifier->met_count++;
		MemoryContextSwitchTo(caller);
	}
}

static void
check_segment(void *context, Segment *segment, Word *live)
{
	Verifier *verifier = context;
	const Columns *columns = &verifier->index->columns;
	RowReader *readers = palloc(columns->count * sizeof(RowReader));

	for (uint32 page = 0; page < stream_page_count(segment->stream->size); page++)
	{
		CHECK_FOR_INTERRUPTS();
		segment->stream->fetch(segment->stream, page);
	}
	verifier->index->checks_every_read = false;
	for (int i = 0; i < columns->count; i++)
	{
		Column *column = segment_column(segment, i);

		column_check(column);
		if (!dictionary_is_sorted(&columns->types[i], column))
			fail_index("a dictionary is out of order, as after a change of its collation or class");
		row_reader_start(&readers[i], column);
	}
	check_rows(verifier, segment, readers, live);
	verifier->index->checks_every_read = true;
}

static void
check_index_rows(void *context)
{
	Verifier *verifier = context;
	IndexView view;

	MemoryContextReset(verifier->met_context);
	builder_start(&verifier->met, BIT_OR);
	verifier->met_count = 0;
	view_open(&view, verifier->index);
	view_each_segment(&view, ALL_COLUMNS, check_segment, verifier);
	view_close(&view);
}

static void
check_table_row(Relation rel, ItemPointer pointer, Datum *values, bool *nulls, bool alive,
				void *context)
{
	Verifier *verifier = context;

	if (!set_contains(&verifier->met_set, (int64) tid_of_pointer(pointer)))
		fail_row(verifier, tid_of_pointer(pointer), "of the table is missing from it");
}

/* An index that was built over broken HOT chains does not have the rows of older snapshots. */
static void
refuse_older_snapshot(Relation rel, Snapshot snapshot)
{
	if (rel->rd_index->indcheckxmin &&
		!TransactionIdPrecedes(HeapTupleHeaderGetXmin(rel->rd_indextuple->t_data),
							   snapshot->xmin) &&
		IsolationUsesXactSnapshot())
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("index \"%s\" is too new for this transaction's snapshot",
					   RelationGetRelationName(rel)));
}

void
verify_index(Relation heap, Relation rel)
{
	Verifier verifier = {.index = bitmap_index_of(rel),
						 .heap = heap,
						 .snapshot = RegisterSnapshot(GetTransactionSnapshot()),
						 .info = BuildIndexInfo(rel),
						 .estate = CreateExecutorState(),
						 .slot = table_slot_create(heap, NULL)};

	refuse_older_snapshot(rel, verifier.snapshot);
	verifier.index->checks_every_read = true;
	verifier.index->any_order = true;
	verifier.predicate = ExecPrepareQual(verifier.info->ii_Predicate, verifier.estate);
	verifier.met_context =
		AllocSetContextCreate(CurrentMemoryContext, "bitmap index rows", ALLOCSET_DEFAULT_SIZES);
	read_with_retries(check_index_rows, &verifier);
	ExecDropSingleTupleTableSlot(verifier.slot);
	FreeExecutorState(verifier.estate);

	set_of_value(&verifier.met_set, builder_result(&verifier.met));
	if (verifier.met_set.cardinality != verifier.met_count)
		fail_index("it holds a row twice");

	/*
	 * Scan as a concurrent build does: it gives each visible row the TID of its HOT chain's root.
	 */
	IndexInfo *info = BuildIndexInfo(rel);

	info->ii_Concurrent = true;
	table_index_build_scan(heap, rel, info, true, false, check_table_row, &verifier,
						   table_beginscan(heap, verifier.snapshot, 0, NULL));
	UnregisterSnapshot(verifier.snapshot);
	MemoryContextDelete(verifier.met_context);
}
