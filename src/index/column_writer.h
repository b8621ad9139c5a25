/*
 * column_writer.h
 *		One column of a segment while its rows are gathered, and its way into the stream.
 */
#ifndef BITMAP_INDEX_COLUMN_WRITER_H
#define BITMAP_INDEX_COLUMN_WRITER_H

#include "index/interner.h"
#include "index/numbers.h"
#include "index/segment_format.h"

typedef struct ColumnDraft
{
	ColumnShape shape;
	Numbers values;  /* integers in zigzag form, or the numbers of "strings"; any for NULL */
	Numbers nulls;   /* 1 for each value that is NULL */
	Numbers lengths; /* as they are stored */
	Interner strings;
} ColumnDraft;

/* The host's part in writing a column of bytes: only it knows their order. */
typedef struct StringSorter
{
	/* Fills "order" with the numbers of all the strings, from the least to the greatest. */
	void (*sort)(const struct StringSorter *sorter, uint32_t column, const Interner *strings,
				 uint32_t *order);
} StringSorter;

/* The memory that a draft takes, and what writing it will take on top of that. */
extern size_t column_draft_memory(const ColumnDraft *draft);
extern size_t column_write_memory(const ColumnDraft *draft, ColumnShape shape);

/* "order" has the draft's row for each row of the segment, or is NULL if they are the same. */
extern StoredColumn column_write(const ColumnDraft *draft, uint32_t number,
								 const StringSorter *sorter, const uint32_t *order,
								 StreamWriter *stream);

/* Leaves it empty, with its shape. */
extern void column_draft_free(ColumnDraft *draft);

#endif
