/*
 * memory_segment.h
 *		Segments that never leave memory.  A reader makes them of rows that are in no stored
 *		segment, so that it has one way to search all rows.
 */
#ifndef BITMAP_PG_MEMORY_SEGMENT_H
#define BITMAP_PG_MEMORY_SEGMENT_H

#include "nodes/pg_list.h"

#include "pg/index/storage/columns.h"

#define ALL_COLUMNS PG_UINT32_MAX

typedef struct MemorySegments
{
	SegmentBuilder builder;
	List *streams; /* a Stream for each segment that is complete */
} MemorySegments;

/*
 * The segments have only the columns with a bit in "wanted".  They are in the memory context that
 * is current while records are added.
 */
extern MemorySegments *memory_segments_start(const Columns *columns, uint32 wanted);
extern void memory_segments_add(void *segments, Span record);
extern void memory_segments_finish(MemorySegments *segments);

#endif
