/*
 * upkeep.c
 *		Seals, merges and moves segments, each in a change of its own.
 */
#include "postgres.h"

#include "access/xact.h"
#include "access/xlog.h"
#include "catalog/storage.h"
#include "commands/vacuum.h"
#include "miscadmin.h"
#include "postmaster/autovacuum.h"
#include "storage/lmgr.h"

#include "pg/index/storage/log.h"
#include "pg/index/storage/upkeep.h"

#if PG_VERSION_NUM < 170000
#define AmAutoVacuumWorkerProcess IsAutoVacuumWorkerProcess
#endif

/* VACUUM shrinks a file that is this much too large: both in pages, and as a share of the rest. */
#define SHRINK_PAGES_MIN 128
#define SHRINK_SHARE 3

/* Moving a segment is worth it if that lets the file end at least this many pages sooner. */
#define SHRINK_SLACK (LOG_SPARES + LOG_PAGES_MAX)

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

static void
write_segment(SegmentBuilder *builder)
{
	SegmentOutput *output = (SegmentOutput *) builder;
	Directory *directory = &output->change->directory;
	SegmentEntry entry = {.rows = builder->tids.count, .memory = segment_builder_memory(builder)};
	PageWriter writer;

	page_writer_start(&writer, output->change);
	segment_builder_write(builder, &writer.stream);
	entry.body = writer.placement;
	entry.origin = output->origin != 0 ? output->origin : entry.body.owner;
	MAKE_ROOM(directory->segments, directory->segment_room, directory->segment_count + 1);
	directory->segments[directory->segment_count++] = entry;
}

SegmentOutput *
segment_output(Change *change)
{
	SegmentOutput *output = palloc(sizeof(SegmentOutput));
	MergeLimits limits = segment_limits(change->index);

	*output = (SegmentOutput){columns_builder(&change->index->columns), change, 0};
	output->builder.row_limit = limits.rows;
	output->builder.memory_limit = limits.memory;
	output->builder.full = write_segment;
	return output;
}

static void
add_record(void *builder, Span record)
{
	segment_builder_add_record(builder, record);
}

static void
seal(Change *change)
{
	SegmentOutput *output = segment_output(change);

	pause_point("seal-begun");
	log_each_record(change->index, &change->meta, add_record, &output->builder);
	segment_builder_finish(&output->builder);
	change->sealed = true;
	change_publish(change);
}

void
seal_log(const BitmapIndex *index)
{
	Change change;

	change_begin(&change, index, true);
	if (log_row(change.meta.head) < log_row(change.meta.tail))
		seal(&change);
	change_end(&change);
}

/* Takes the segments that are next to be merged out of the directory; returns how many. */
static uint32
take_merge_sources(Change *change, MergeEffort effort, SegmentEntry **sources)
{
	Directory *directory = &change->directory;
	SegmentWeight *weights = palloc(directory->segment_count * sizeof(SegmentWeight));

	for (uint32 i = 0; i < directory->segment_count; i++)
	{
		const SegmentEntry *entry = &directory->segments[i];

		weights[i] = (SegmentWeight){entry->rows, entry->dead_rows, entry->memory, i};
	}

	uint32 count =
		choose_merge(weights, directory->segment_count, segment_limits(change->index), effort);
	Bitmapset *chosen = NULL;

	for (uint32 i = 0; i < count; i++)
		chosen = bms_add_member(chosen, (int) weights[i].number);
	*sources = palloc(count * sizeof(SegmentEntry));
	for (int number = -1, left = (int) count; (number = bms_prev_member(chosen, number)) >= 0;)
	{
		(*sources)[--left] = directory->segments[number];
		change_drop_segment(change, &directory->segments[number]);
	}
	return count;
}

/* Returns whether it is worth trying again: not if the rows needed as many segments as they had. */
static bool
merge_once(Change *change, MergeEffort effort)
{
	size_t segments_before = change->directory.segment_count;
	SegmentEntry *sources;
	uint32 count = take_merge_sources(change, effort, &sources);
	SegmentOutput *output = segment_output(change);
	uint64 dead_rows = 0;

	if (count == 0)
		return false;
	pause_point("merge-begun");
	output->origin = PG_UINT64_MAX;
	for (uint32 i = 0; i < count; i++)
		output->origin = Min(output->origin, sources[i].origin);
	for (uint32 i = 0; i < count; i++)
	{
		PageStream pages;
		Segment segment;
		Word *live = segment_entry_open(change->index, &sources[i], &pages, &segment);

		segment_builder_add_rows(&output->builder, &segment, live);
		page_stream_close(&pages);
		dead_rows += sources[i].dead_rows;
	}
	segment_builder_finish(&output->builder);
	change_publish(change);
	return dead_rows > 0 || change->directory.segment_count < segments_before;
}

void
merge_segments(const BitmapIndex *index, MergeEffort effort)
{
	bool waits = effort != MERGE_FOR_WRITER;

	/* Writers could supply work for ever, so the segments at the start set a limit. */
	for (uint64 left = 2 * meta_read(index->rel).segments; left > 0; left--)
	{
		Change change;

		if (!change_begin(&change, index, waits))
			return;

		bool merged = merge_once(&change, effort);

		change_end(&change);
		if (!merged)
			return;
		if (waits)
			upkeep_delay();
	}
}

void
upkeep_for_writer(const BitmapIndex *index)
{
	Change change;

	if (!change_begin(&change, index, false))
		return;

	bool is_long = log_is_long(index, &change.meta);

	if (is_long)
		seal(&change);
	change_end(&change);
	if (is_long)
		merge_segments(index, MERGE_FOR_WRITER);
}

static BlockNumber
placement_end(const Placement *placement)
{
	BlockNumber end = 0;

	for (size_t i = 0; i < placement->extents.count; i++)
		end = Max(end, placement->extents.items[i].first + placement->extents.items[i].count);
	return end;
}

static void
move_stream(Change *change, Placement *placement)
{
	PageStream pages;
	PageWriter writer;

	page_stream_open(&pages, change->index, placement);
	page_writer_start(&writer, change);
	for (uint32 page = 0; page < stream_page_count(placement->size); page++)
		stream_write(&writer.stream, pages.stream.fetch(&pages.stream, page),
					 Min(STREAM_PAGE_BYTES, placement->size - page * STREAM_PAGE_BYTES));
	stream_finish(&writer.stream);
	page_stream_close(&pages);
	change_retire(change, &placement->extents);
	*placement = writer.placement;
}

/* Copies the stream that ends last to free pages, if they are well before its end. */
static bool
move_last_stream(Change *change)
{
	Placement *last = NULL;
	BlockNumber end = 0;

	for (size_t i = 0; i < 2 * change->directory.segment_count; i++)
	{
		SegmentEntry *entry = &change->directory.segments[i / 2];
		Placement *placement = i % 2 == 0 ? &entry->body : &entry->dead;

		if (placement_end(placement) > end)
		{
			last = placement;
			end = placement_end(placement);
		}
	}
	if (!last || end <= SHRINK_SLACK ||
		change_free_pages(change, end - SHRINK_SLACK) < stream_page_count(last->size))
		return false;
	move_stream(change, last);
	change_publish(change);
	return true;
}

/*
 * The file shrinks on disk at once, so the directory that gave up its last pages must be durable
 * first.  Before the minor releases of February 2025, RelationTruncate() flushes the WAL only for a
 * relation that has a free space map or a visibility map.
 */
static void
truncate_file(Relation rel, BlockNumber blocks)
{
	XLogFlush(XactLastRecEnd);
	pause_point("before-truncate");
	RelationTruncate(rel, blocks);
	XLogFlush(XactLastRecEnd);
}

/* The caller has the index to itself, so no writer is at the log, and no reader at a gate. */
static void
truncate_free_end(const BitmapIndex *index)
{
	Change change;

	change_begin(&change, index, true);
	change.moves_log = true;
	seal(&change);
	change_end(&change);

	change_begin(&change, index, true);
	if (change.free.count > 0)
	{
		Extent last = change.free.items[change.free.count - 1];

		if (last.first + last.count == change.blocks)
			truncate_file(index->rel, last.first);
	}
	change_end(&change);
}

void
shrink_file(const BitmapIndex *index, MergeEffort effort)
{
	Change change;

	/* The exclusive lock needs a transaction id, which a parallel VACUUM cannot get. */
	if (IsInParallelMode())
		return;
	change_begin(&change, index, true);

	BlockNumber unused = change_free_pages(&change, change.blocks) + change.meta.spare_count;
	BlockNumber enough =
		effort == MERGE_ALL ? 2 : Max(SHRINK_PAGES_MIN, (change.blocks - unused) / SHRINK_SHARE);
	size_t moves_left = 2 * change.directory.segment_count;

	for (; unused >= enough && moves_left > 0 && move_last_stream(&change); moves_left--)
	{
		change_end(&change);
		upkeep_delay();
		change_begin(&change, index, true);
	}
	change_end(&change);
	if (unused >= enough && ConditionalLockRelation(index->rel, AccessExclusiveLock))
	{
		truncate_free_end(index);
		UnlockRelation(index->rel, AccessExclusiveLock);
	}
}
