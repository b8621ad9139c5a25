/*
 * segment_builder.h
 *		Gathers rows, from records or from other segments, and writes them as segments.
 *
 * An index is built, its log sealed and its segments merged through this.  Rows may come in any
 * order.  The builder hands over a segment whenever it has reached its limit of rows or of memory,
 * so it takes no more than that limit and one row.
 */
#ifndef BITMAP_INDEX_SEGMENT_BUILDER_H
#define BITMAP_INDEX_SEGMENT_BUILDER_H

#include "index/column_writer.h"
#include "index/segment.h"

/* More would make no query faster, and a reader's memory grows with a segment's dictionaries. */
#define SEGMENT_MEMORY_MAX ((size_t) 64 << 20)

typedef struct SegmentBuilder
{
	/* The caller sets these, and the rest to zeros. */
	const ColumnShape *shapes;
	uint32_t column_count;
	uint32_t skipped; /* a bit for each column that is left out, and must not be opened */
	const StringSorter *sorter;
	uint32_t row_limit;
	size_t memory_limit;
	void (*full)(struct SegmentBuilder *builder); /* must call segment_builder_write() */

	Numbers tids;
	ColumnDraft drafts[COLUMNS_MAX];
	size_t unmeasured; /* the most that memory has grown by since it was last added up */
	size_t headroom;
	uint32_t segments_written;
} SegmentBuilder;

extern void segment_builder_add_record(SegmentBuilder *builder, Span record);

/* Adds the marked rows. */
extern void segment_builder_add_rows(SegmentBuilder *builder, Segment *segment, const Word *marks);

/* Calls "full" if there is any row. */
extern void segment_builder_finish(SegmentBuilder *builder);

/* What the rows so far take, at the peak of writing them. */
extern size_t segment_builder_memory(const SegmentBuilder *builder);

/* Writes a whole stream, and leaves the builder empty. */
extern void segment_builder_write(SegmentBuilder *builder, StreamWriter *stream);

#endif
