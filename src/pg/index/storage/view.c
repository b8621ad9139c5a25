/*
 * view.c
 *		Holds off the reuse of pages while a reader visits its segments, or on a standby, where
 *		nothing can, reads again.
 */
#include "postgres.h"

#include "access/xlog.h"
#include "miscadmin.h"
#include "utils/memutils.h"

#include "pg/index/storage/log.h"
#include "pg/index/storage/view.h"
#include "pg/runtime/memory.h"

/* A read that lost so many races is slower than the primary's merges, and would go on losing. */
#define READ_ATTEMPTS 20

/* What a segment of the log may take, which is as a rule far less. */
#define PASSING_MEMORY ((size_t) 4 << 20)

void
view_open(IndexView *view, BitmapIndex *index)
{
	index->unprotected = false;

	Buffer meta = log_lock_meta(index, BUFFER_LOCK_SHARE, &view->meta);

	view->index = index;
	index->unprotected = RecoveryInProgress();
	index->directory_owner = view->meta.directory_owner;
	view->gate =
		index->unprotected ? InvalidBuffer : ReadBuffer(index->rel, GATE_BLOCK(view->meta.epoch));
	UnlockReleaseBuffer(meta);
	pause_point("view-opened");
	view->directory = directory_read(index, &view->meta);
}

void
view_close(IndexView *view)
{
	if (BufferIsValid(view->gate))
		ReleaseBuffer(view->gate);
}

static MemoryContext
make_segment_context(void)
{
	return AllocSetContextCreate(CurrentMemoryContext, "bitmap index segment",
								 ALLOCSET_DEFAULT_SIZES);
}

static void
visit_passing_segment(SegmentBuilder *builder)
{
	PassingSegments *passing = (PassingSegments *) builder;
	MemoryContext caller = MemoryContextSwitchTo(make_segment_context());
	MemoryStream *memory = palloc(sizeof(MemoryStream));
	Segment segment;

	memory_stream_start(memory);
	segment_builder_write(builder, &memory->writer);
	segment_open(&segment, &memory->stream, builder->shapes, builder->column_count);
	passing->visit(passing->context, &segment, marks_all(segment.rows));
	MemoryContextDelete(MemoryContextSwitchTo(caller));
}

PassingSegments *
passing_start(const Columns *columns, uint32 wanted, SegmentVisitor *visit, void *context)
{
	MemoryContext memory = make_segment_context();
	PassingSegments *passing = MemoryContextAlloc(memory, sizeof(PassingSegments));

	*passing = (PassingSegments){columns_builder(columns), visit, context, memory};
	passing->builder.skipped = ~wanted;
	passing->builder.row_limit = SEGMENT_ROWS_MAX;
	passing->builder.memory_limit = PASSING_MEMORY;
	passing->builder.full = visit_passing_segment;
	return passing;
}

void
passing_add(void *passing, Span record)
{
	MemoryContext caller = MemoryContextSwitchTo(((PassingSegments *) passing)->memory);

	segment_builder_add_record(passing, record);
	MemoryContextSwitchTo(caller);
}

void
passing_finish(PassingSegments *passing)
{
	segment_builder_finish(&passing->builder);
	MemoryContextDelete(passing->memory);
}

static int
compare_sizes(const void *a, const void *b)
{
	return (int) ((const SegmentEntry *) a)->rows - (int) ((const SegmentEntry *) b)->rows;
}

/*
 * The smaller a segment is, the sooner a merge replaces it, so on a standby those must come first.
 */
void
view_each_segment(IndexView *view, uint32 columns, SegmentVisitor *visit, void *context)
{
	Directory *directory = &view->directory;

	if (log_row(view->meta.head) < log_row(view->meta.tail))
	{
		PassingSegments *passing = passing_start(&view->index->columns, columns, visit, context);

		log_each_record(view->index, &view->meta, passing_add, passing);
		passing_finish(passing);
	}
	if (view->index->unprotected && directory->segment_count > 1)
		qsort(directory->segments, directory->segment_count, sizeof(SegmentEntry), compare_sizes);

	MemoryContext memory = make_segment_context();
	MemoryContext caller = MemoryContextSwitchTo(memory);

	expect_values_of_size(Min(view->meta.rows, SEGMENT_ROWS_MAX) * 2);
	for (size_t i = 0; i < directory->segment_count; i++)
	{
		PageStream pages;
		Segment segment;

		CHECK_FOR_INTERRUPTS();
		pause_point("before-segment");

		Word *live = segment_entry_open(view->index, &directory->segments[i], &pages, &segment);

		visit(context, &segment, live);
		page_stream_close(&pages);
		MemoryContextReset(memory);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(memory);
}

/*
 * The error can be caught without a subtransaction, because page_read() raises it straight from our
 * own code, which on a standby holds no pin and no lock between two reads.
 */
static bool
try_reading(void (*read)(void *context), void *context, bool is_last)
{
	MemoryContext caller = CurrentMemoryContext;
	volatile bool done = true;

	PG_TRY();
	{
		read(context);
	}
	PG_CATCH();
	{
		if (!page_was_reused() || is_last)
			PG_RE_THROW();
		MemoryContextSwitchTo(caller);
		FlushErrorState();
		done = false;
	}
	PG_END_TRY();
	return done;
}

void
read_with_retries(void (*read)(void *context), void *context)
{
	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "bitmap index read", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(memory);

	for (int attempt = 1; !try_reading(read, context, attempt == READ_ATTEMPTS); attempt++)
		MemoryContextReset(memory);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(memory);
}
