/*
 * memory_segment.c
 *		Has a segment builder write to memory.
 */
#include "postgres.h"

#include "pg/index/storage/memory_segment.h"

/* What building one segment may take.  A log as a rule needs far less. */
#define BUILDING_MEMORY ((size_t) 4 << 20)

static void
write_segment(SegmentBuilder *builder)
{
	MemorySegments *segments = (MemorySegments *) builder;
	MemoryStream *memory = palloc(sizeof(MemoryStream));

	memory_stream_start(memory);
	segment_builder_write(builder, &memory->writer);
	segments->streams = lappend(segments->streams, &memory->stream);
}

MemorySegments *
memory_segments_start(const Columns *columns, uint32 wanted)
{
	MemorySegments *segments = palloc(sizeof(MemorySegments));

	*segments = (MemorySegments){columns_builder(columns), NIL};
	segments->builder.skipped = ~wanted;
	segments->builder.row_limit = SEGMENT_ROWS_MAX;
	segments->builder.memory_limit = BUILDING_MEMORY;
	segments->builder.full = write_segment;
	return segments;
}

void
memory_segments_add(void *segments, Span record)
{
	segment_builder_add_record(segments, record);
}

void
memory_segments_finish(MemorySegments *segments)
{
	segment_builder_finish(&segments->builder);
}
