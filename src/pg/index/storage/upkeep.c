/*
 * upkeep.c
 *		Seals the log and merges segments.
 *
 * Writers do only steps of a bounded size, which is enough to keep the log short and to gather its
 * rows into segments of some thousands.  VACUUM and ANALYZE merge those into full segments.
 */
#include "postgres.h"

#include "commands/vacuum.h"
#include "miscadmin.h"
#include "postmaster/autovacuum.h"
#include "utils/memutils.h"

#include "pg/index/storage/log.h"
#include "pg/index/storage/rewrite.h"
#include "pg/index/storage/upkeep.h"
#include "pg/runtime/memory.h"

#if PG_VERSION_NUM < 170000
#define AmAutoVacuumWorkerProcess IsAutoVacuumWorkerProcess
#endif

/* One seal takes at most so many pages.  It is more than a long log has, so a backlog shrinks. */
#define SEAL_PAGES_MAX (LOG_PAGES_MAX + LOG_PAGES_MAX / 2)

/* A builder whose segments are written by a rewrite, and published at its end. */
typedef struct MergeOutput
{
	SegmentBuilder builder;
	Rewrite *rewrite;
	Directory written;
} MergeOutput;

void
upkeep_delay(void)
{
#if PG_VERSION_NUM >= 180000
	vacuum_delay_point(false);
#else
	vacuum_delay_point();
#endif
}

static MergeLimits
segment_limits(const BitmapIndex *index)
{
	bool own_setting = AmAutoVacuumWorkerProcess() && autovacuum_work_mem != -1;
	size_t memory = (size_t) (own_setting ? autovacuum_work_mem : maintenance_work_mem) * 1024;

	return (MergeLimits){index_options(index->rel).segment_rows, Min(memory, SEGMENT_MEMORY_MAX)};
}

SegmentBuilder
limited_builder(const BitmapIndex *index, void (*full)(SegmentBuilder *builder))
{
	SegmentBuilder builder = columns_builder(&index->columns);
	MergeLimits limits = segment_limits(index);

	builder.row_limit = limits.rows;
	builder.memory_limit = limits.memory;
	builder.full = full;
	return builder;
}

/* Returns the new segment's entry, less its placement and origin. */
static SegmentEntry
write_segment(SegmentBuilder *builder, StreamWriter *stream)
{
	SegmentEntry entry = {.rows = builder->tids.count, .memory = segment_builder_memory(builder)};

	segment_builder_write(builder, stream);
	return entry;
}

static void
write_new_segment(SegmentBuilder *builder)
{
	Change *change = ((SegmentOutput *) builder)->change;
	PageWriter writer;

	page_writer_start(&writer, change);

	SegmentEntry entry = write_segment(builder, &writer.stream);

	entry.body = writer.placement;
	change_add_segment(change, entry);
}

SegmentOutput *
segment_output(Change *change)
{
	SegmentOutput *output = palloc(sizeof(SegmentOutput));

	*output = (SegmentOutput){limited_builder(change->index, write_new_segment), change};
	return output;
}

static void
add_record(void *builder, Span record)
{
	segment_builder_add_record(builder, record);
}

void
seal_and_publish(Change *change)
{
	SegmentOutput *output = segment_output(change);

	pause_point("seal-begun");
	log_each_record(change->index, &change->meta, add_record, &output->builder);
	segment_builder_finish(&output->builder);
	change->sealed = true;
	change_publish(change);
}

static void
seal_oldest_pages(Change *change)
{
	log_shorten(change->index, &change->meta, SEAL_PAGES_MAX);
	seal_and_publish(change);
}

void
seal_log(const BitmapIndex *index)
{
	Meta start;

	UnlockReleaseBuffer(log_lock_meta(index, BUFFER_LOCK_SHARE, &start));
	while (log_row(meta_read(index->rel).head) < log_row(start.tail))
	{
		Change change;

		change_begin(&change, index, true);
		if (log_row(change.meta.head) < log_row(start.tail))
			seal_oldest_pages(&change);
		change_end(&change);
	}
}

static int
compare_origins(const void *a, const void *b)
{
	uint64 left = ((const SegmentEntry *) a)->origin;
	uint64 right = ((const SegmentEntry *) b)->origin;

	return (left > right) - (left < right);
}

/* Returns the segments to merge next, oldest first.  None has an origin after "horizon". */
static Directory
choose_sources(Change *start, MergeEffort effort, uint64 horizon)
{
	const Directory *directory = &start->directory;
	SegmentWeight *weights = palloc(directory->segment_count * sizeof(SegmentWeight));
	uint32 count = 0;
	Bitmapset *chosen = NULL;
	Directory sources = {0};

	if (directory->segment_count > 1)
		qsort(directory->segments, directory->segment_count, sizeof(SegmentEntry), compare_origins);
	for (; count < directory->segment_count && directory->segments[count].origin <= horizon;
		 count++)
	{
		const SegmentEntry *entry = &directory->segments[count];

		weights[count] = (SegmentWeight){entry->rows, entry->dead_rows, entry->memory, count};
	}
	count = choose_merge(weights, count, segment_limits(start->index), effort);
	for (uint32 i = 0; i < count; i++)
		chosen = bms_add_member(chosen, (int) weights[i].number);
	for (int number = -1; (number = bms_next_member(chosen, number)) >= 0;)
		directory_add(&sources, directory->segments[number]);
	return sources;
}

static void
write_merged_segment(SegmentBuilder *builder)
{
	MergeOutput *output = (MergeOutput *) builder;
	SegmentEntry entry = write_segment(builder, &output->rewrite->stream);

	entry.body = rewrite_take_stream(output->rewrite);
	directory_add(&output->written, entry);
}

/* Returns whether that gained anything: fewer segments, or fewer dead rows. */
static bool
merge(Rewrite *rewrite, const Directory *sources)
{
	const BitmapIndex *index = rewrite->start.index;
	MergeOutput *output = palloc(sizeof(MergeOutput));
	uint64 dead_rows = 0;
	Change change;

	*output = (MergeOutput){limited_builder(index, write_merged_segment), rewrite, {0}};
	pause_point("merge-begun");
	for (size_t i = 0; i < sources->segment_count; i++)
	{
		PageStream pages;
		Segment segment;
		Word *live = segment_entry_open(index, &sources->segments[i], &pages, &segment);

		segment_builder_add_rows(&output->builder, &segment, live);
		page_stream_close(&pages);
		dead_rows += sources->segments[i].dead_rows;
	}
	segment_builder_finish(&output->builder);

	rewrite_begin_last_change(rewrite, &change);
	for (size_t i = 0; i < sources->segment_count; i++)
		change_drop_segment(&change,
							directory_find(&change.directory, sources->segments[i].body.owner));
	for (size_t i = 0; i < output->written.segment_count; i++)
	{
		output->written.segments[i].origin = sources->segments[0].origin;
		directory_add(&change.directory, output->written.segments[i]);
	}
	change_publish(&change);
	change_end(&change);
	return dead_rows > 0 || output->written.segment_count < sources->segment_count;
}

/* Returns whether another merge is worth trying. */
static bool
merge_once(const BitmapIndex *index, MergeEffort effort, uint64 horizon)
{
	Rewrite *rewrite = rewrite_begin(index, effort != MERGE_FOR_WRITER);

	if (!rewrite)
		return false;

	Directory sources = choose_sources(&rewrite->start, effort, horizon);
	bool gained = sources.segment_count > 0 && merge(rewrite, &sources);

	rewrite_end(rewrite);
	return gained;
}

void
merge_segments(const BitmapIndex *index, MergeEffort effort)
{
	/* Writers could supply work for ever, so leave out the segments that they add from now on. */
	uint64 horizon = meta_read(index->rel).directory_owner;

	while (merge_once(index, effort, horizon))
		upkeep_delay();
}

static bool
segment_is_sorted(const BitmapIndex *index, const SegmentEntry *entry)
{
	MemoryContext caller = MemoryContextSwitchTo(
		AllocSetContextCreate(CurrentMemoryContext, "bitmap index order", ALLOCSET_DEFAULT_SIZES));
	PageStream pages;
	Segment segment;
	bool sorted = true;

	segment_entry_open(index, entry, &pages, &segment);
	for (int i = 0; sorted && i < index->columns.count; i++)
		sorted = dictionary_is_sorted(&index->columns.types[i], segment_column(&segment, i));
	page_stream_close(&pages);
	MemoryContextDelete(MemoryContextSwitchTo(caller));
	return sorted;
}

/* Of the segments with an owner after "*checked", the first that is out of order; or NULL. */
static SegmentEntry *
next_unsorted(const Change *change, uint64 *checked)
{
	for (SegmentEntry *entry; (entry = directory_next(&change->directory, *checked));)
	{
		*checked = entry->body.owner;
		if (!segment_is_sorted(change->index, entry))
			return entry;
	}
	return NULL;
}

void
restore_order(const BitmapIndex *index)
{
	Meta meta = meta_read(index->rel);
	uint64 checked = 0;

	for (bool more = meta.order != index->columns.order; more; upkeep_delay())
	{
		Rewrite *rewrite = rewrite_begin(index, true);
		SegmentEntry *unsorted = next_unsorted(&rewrite->start, &checked);
		Change change;

		/*
		 * A merge of one segment sorts it.  If a newer one is out of order too, then a writer still
		 * has the old order, or the comparison is inconsistent.  Leave that to the next time.
		 */
		more = unsorted && unsorted->body.owner <= meta.directory_owner;
		if (more)
			merge(rewrite, &(Directory){.segments = unsorted, .segment_count = 1});
		else if (!unsorted)
		{
			rewrite_begin_last_change(rewrite, &change);
			change.all_sorted = next_unsorted(&change, &checked) == NULL;
			change_publish(&change);
			change_end(&change);
		}
		rewrite_end(rewrite);
	}
}

/*
 * A cancel or a timeout waits until both steps are published.  Otherwise the next writer would
 * start the same work again, and under a short statement_timeout every insert would fail.  So the
 * steps must never wait for a lock: the change lock is kept throughout, and the merge's own changes
 * find it granted.
 */
void
upkeep_for_writer(const BitmapIndex *index, bool added_segment)
{
	/* Restored and not decremented, since an error that a comparison catches resets the count. */
	uint32 holdoff = QueryCancelHoldoffCount;
	Change change;

	HOLD_CANCEL_INTERRUPTS();
	if (change_begin(&change, index, false))
	{
		bool is_long = log_is_long(index, &change.meta);

		/* The next steps should not have to fault the same pages in again. */
		expect_values_of_size(WRITER_MERGE_MEMORY / 3);
		if (is_long)
			seal_oldest_pages(&change);
		if (is_long || added_segment)
			merge_once(index, MERGE_FOR_WRITER, PG_UINT64_MAX);
		change_end(&change);
	}
	QueryCancelHoldoffCount = holdoff;
	CHECK_FOR_INTERRUPTS();
}
