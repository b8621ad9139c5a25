/*
 * source.c
 *		Goes through the scans of the child plan, and through each one's segments.
 */
#include "postgres.h"

#include "access/htup_details.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "pg/index/exec/source.h"

/* Only these nodes come between BitmapRows and its scans.  Whatever else is there gives rows. */
static void
find_scans(RowSource *source, PlanState *node)
{
	if (segment_scan_of(node))
	{
		segment_scan_of(node)->turn = &source->turn;
		source->scans = lappend(source->scans, node);
	}
	else if (IsA(node, AppendState))
		for (int i = 0; i < ((AppendState *) node)->as_nplans; i++)
			find_scans(source, ((AppendState *) node)->appendplans[i]);
	else if (IsA(node, ResultState) && outerPlanState(node))
		find_scans(source, outerPlanState(node));
}

static const TidMap *
tid_map(RowSource *source)
{
	if (!source->tids)
	{
		MemoryContext caller = MemoryContextSwitchTo(source->scope->segment_memory);
		TidMap *map = palloc(sizeof(TidMap));

		tid_map_open(map, &source->open.segment);
		source->tids = map;
		MemoryContextSwitchTo(caller);
	}
	return source->tids;
}

Tid
source_tid(RowSource *source, uint32 row)
{
	Tid tid;

	tid_map_tids(tid_map(source), &row, 1, &tid);
	return tid;
}

static TupleTableSlot *
fetch_row(void *context, uint32 row)
{
	RowSource *source = context;

	if (!source->scan)
		return source->rows ? ExecStoreMinimalTuple(list_nth(source->rows, row), source->row, false)
							: NULL;
	return segment_scan_fetch(source->scan, source_tid(source, row));
}

void
source_init(RowSource *source, Scope *scope, const RowsPlan *plan, PlanState *child)
{
	*source = (RowSource){.scope = scope, .plan = plan, .child = child};
	source->history =
		AllocSetContextCreate(CurrentMemoryContext, "bitmap delivered rows", ALLOCSET_SMALL_SIZES);
	if (plan->reads_table)
		source->row =
			ExecInitExtraTupleSlot(child->state, ExecGetResultType(child), &TTSOpsMinimalTuple);
	scope->fetch_row = fetch_row;
	scope->fetch_context = source;
	find_scans(source, child);
}

static void
close_segment(RowSource *source)
{
	if (source->has_segment)
		view_close_segment(&source->open);
	source->has_segment = false;
	source->tids = NULL;
	source->rows = NIL;
	source->row_bytes = 0;
}

static void
end_turn(RowSource *source)
{
	close_segment(source);
	if (source->scan)
		segment_scan_close(source->scan, false);
	source->scan = NULL;
	source->is_paused = source->has_new_view = false;
	source->finished = NIL;
	MemoryContextReset(source->history);
	builder_start(&source->delivered, BIT_OR);
}

void
source_reset(RowSource *source)
{
	end_turn(source);
	source->turn = NULL;
	source->is_done = false;
	if (source->has_run && !source->child->chgParam)
	{
		MemoryContext caller = MemoryContextSwitchTo(source->child->state->es_query_cxt);

		ExecReScan(source->child);
		MemoryContextSwitchTo(caller);
	}
	source->has_run = false;
}

static Word *
enter_memory_segment(RowSource *source, MemorySegments *segments)
{
	Scope *scope = source->scope;
	int8 numbers[COLUMNS_MAX];

	for (int i = 0; i < scope->types.count; i++)
		numbers[i] = (int8) (segments->builder.skipped >> i & 1 ? NO_COLUMN : i);
	segment_open(&source->open.segment, linitial(segments->streams), scope->types.shapes,
				 scope->types.count);
	scope_enter_segment(scope, &source->open.segment, numbers);
	scope->never_null = NULL;
	return marks_all(scope->rows);
}

/* With no tuple, the row is all NULLs. */
static void
add_row(RowSource *source, MemorySegments *segments, TupleTableSlot *tuple, RecordWriter *record)
{
	Scope *scope = source->scope;
	Datum values[COLUMNS_MAX] = {0};
	bool nulls[COLUMNS_MAX];

	/* Allocated now, the record stays in the segment's memory as it grows. */
	record_start(record, 0);
	MemoryContextSwitchTo(scope->batch_memory);
	for (int i = 0; i < scope->types.count; i++)
	{
		nulls[i] = true;
		if (tuple && source->plan->positions[i] != NO_POSITION)
			values[i] = slot_getattr(tuple, source->plan->positions[i] + 1, &nulls[i]);
	}
	record_of_row(record, &scope->types, NULL, segments->builder.tids.count, values, nulls);
	MemoryContextSwitchTo(scope->segment_memory);
	MemoryContextReset(scope->batch_memory);
	if (tuple && source->row)
	{
		source->rows = lappend(source->rows, ExecCopySlotMinimalTuple(tuple));
		source->row_bytes += GetMemoryChunkSpace(llast(source->rows));
	}
	memory_segments_add(segments, record_span(record));
}

Word *
source_row_of_nulls(RowSource *source)
{
	end_turn(source);
	scope_leave_segment(source->scope);

	MemorySegments *segments = memory_segments_start(&source->scope->types, ALL_COLUMNS);

	add_row(source, segments, NULL, &(RecordWriter){0});
	memory_segments_finish(segments);

	Word *marks = enter_memory_segment(source, segments);

	scope_derive(source->scope, NEEDS_COLUMNS, marks);
	return marks;
}

/* A plan may allocate for the whole query in the context that it is called in. */
static TupleTableSlot *
next_tuple(RowSource *source)
{
	MemoryContext caller = MemoryContextSwitchTo(source->child->state->es_query_cxt);
	TupleTableSlot *tuple = ExecProcNode(source->child);

	MemoryContextSwitchTo(caller);
	source->has_run = true;
	source->is_done = TupIsNull(tuple);
	return source->is_done || source->turn ? NULL : tuple;
}

/* Reads the child until a segment is full, an index has its turn, or it ends.  NULL if no rows. */
static Word *
read_ordinary_rows(RowSource *source)
{
	TupleTableSlot *tuple = next_tuple(source);
	RecordWriter record = {0};
	uint32 wanted = 0;

	if (!tuple)
		return NULL;
	for (int i = 0; i < source->scope->types.count; i++)
		wanted |= (uint32) (source->plan->positions[i] != NO_POSITION) << i;

	MemorySegments *segments = memory_segments_start(&source->scope->types, wanted);

	do
		add_row(source, segments, tuple, &record);
	while (!segments->streams && source->row_bytes < (size_t) work_mem * 1024 &&
		   (tuple = next_tuple(source)) != NULL);
	memory_segments_finish(segments);
	return enter_memory_segment(source, segments);
}

static bool
was_finished(const RowSource *source, int number)
{
	const IndexView *view = &source->scan->view;
	int stored = number - list_length(view->log);
	ListCell *cell;

	if (!source->has_new_view || stored < 0)
		return false;
	foreach (cell, source->finished)
		if (*(uint64 *) lfirst(cell) == view->directory.segments[stored].body.owner)
			return true;
	return false;
}

static void
note_finished(RowSource *source)
{
	if (!source->has_segment || !source->open.entry)
		return;

	MemoryContext caller = MemoryContextSwitchTo(source->history);
	uint64 *owner = palloc(sizeof(uint64));

	*owner = source->open.entry->body.owner;
	source->finished = lappend(source->finished, owner);
	MemoryContextSwitchTo(caller);
}

static Word *
next_of_scan(RowSource *source)
{
	SegmentScan *scan = source->scan;

	while (source->next_segment < view_segment_count(&scan->view) &&
		   was_finished(source, source->next_segment))
		source->next_segment++;

	Word *live = scan->view_is_shared && !source->reads_all
					 ? segment_scan_read_piece(scan, source->next_segment, &source->open)
					 : segment_scan_read(scan, source->next_segment, &source->open);

	if (!live)
		return NULL;
	source->next_segment++;
	source->has_segment = true;
	scope_enter_segment(source->scope, &source->open.segment, scan->plan.numbers);
	source->scope->never_null = scan->never_null;
	return live;
}

/* The pieces are cut to suit all the partitions together. */
static void
measure_shared_views(const RowSource *source, ViewShare *own)
{
	bool is_later = false;
	ListCell *cell;

	own->all_rows = own->later_rows = own->earlier_rows = 0;
	foreach (cell, source->scans)
	{
		const ViewShare *share = &((SegmentScan *) lfirst(cell))->share;

		own->all_rows += share->shared->meta.rows;
		if (is_later)
			own->later_rows += share->shared->meta.rows;
		else if (share != own)
			own->earlier_rows += share->rows;
		is_later |= share == own;
	}
}

Word *
source_next(RowSource *source)
{
	source_resume(source);
	note_finished(source);
	close_segment(source);
	for (;;)
	{
		scope_leave_segment(source->scope);

		Word *marks = source->scan ? next_of_scan(source) : NULL;

		if (marks)
			return marks;
		end_turn(source);
		if (source->turn)
		{
			source->scan = source->turn;
			source->turn = NULL;
			source->next_segment = 0;
			segment_scan_open(source->scan);
			if (source->scan->view_is_shared)
				measure_shared_views(source, &source->scan->share);
		}
		else if (source->is_done || (marks = read_ordinary_rows(source)) != NULL)
			return marks;
	}
}

/* A block takes only as many ids as it can have rows, which keeps the set dense. */
static void
read_row_ids(RowSource *source, Items *rows, int64 *ids)
{
	Tid *tids = (Tid *) ids;

	tid_map_tids(tid_map(source), items_axis(rows, AXIS_OF_ROWS), rows->count, tids);
	for (uint32 i = 0; i < rows->count; i++)
		ids[i] = (int64) tid_block(tids[i]) * MaxHeapTuplesPerPage + tid_offset(tids[i]);
}

void
source_note_delivered(RowSource *source, Items *rows)
{
	if (!source->scan)
		return;

	int64 *ids = items_buffer(rows);

	read_row_ids(source, rows, ids);

	MemoryContext caller = MemoryContextSwitchTo(source->history);

	for (uint32 i = 0; i < rows->count; i++)
		builder_add_id(&source->delivered, ids[i]);
	MemoryContextSwitchTo(caller);
}

typedef struct Undelivered
{
	RowSource *source;
	Set delivered;
	Word *marks;
} Undelivered;

static void
keep_undelivered(void *context, Items *rows)
{
	Undelivered *filter = context;
	int64 *ids = items_buffer(rows);

	read_row_ids(filter->source, rows, ids);
	for (uint32 i = 0; i < rows->count; i++)
		if (set_contains(&filter->delivered, ids[i]))
			marks_remove(filter->marks, items_axis(rows, AXIS_OF_ROWS)[i]);
}

void
source_keep_wanted(RowSource *source, Word *marks)
{
	if (source->has_new_view)
	{
		MemoryContext caller = MemoryContextSwitchTo(source->history);
		Blob delivered = builder_result(&source->delivered);
		Undelivered filter = {.source = source, .marks = marks};

		MemoryContextSwitchTo(caller);
		set_of_value(&filter.delivered, delivered);
		each_batch(source->scope, marks, NO_COLUMN, keep_undelivered, &filter);
	}
	segment_scan_keep_visible(source->scan, &source->open.segment, marks);
}

void
source_pause(RowSource *source)
{
	if (!source->scan || source->is_paused)
		return;
	if (source->has_segment)
		view_close_segment(&source->open);
	segment_scan_close(source->scan, true);
	source->is_paused = true;
}

bool
source_resume(RowSource *source)
{
	if (!source->is_paused)
		return true;

	bool had_segment = source->has_segment;

	/* Opening may fail on a standby, or free the segment's entry. */
	source->has_segment = false;
	if (segment_scan_open(source->scan))
		source->has_segment = had_segment;
	else
	{
		source->next_segment = 0;
		source->has_new_view = true;
	}
	source->is_paused = false;
	return source->has_segment;
}

void
source_recover(RowSource *source)
{
	close_segment(source);
	if (!source->scan)
		return;
	segment_scan_forget_view(source->scan);
	source->is_paused = true;
}
