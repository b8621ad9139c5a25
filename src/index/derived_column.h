/*
 * derived_column.h
 *		A column that a reader makes in memory from another, for the rows that it still wants.
 *
 * It has codes and no dictionary.  What they stand for, NULL included, is the maker's business.
 */
#ifndef BITMAP_INDEX_DERIVED_COLUMN_H
#define BITMAP_INDEX_DERIVED_COLUMN_H

#include "index/code_set.h"

/* Codes of some rows, which do not descend.  Start one as all zeros. */
typedef struct CodedRows
{
	struct
	{
		uint32_t row;
		uint32_t code;
	} * items;
	size_t count;
	size_t room;
} CodedRows;

static inline void
coded_rows_add(CodedRows *coded, uint32_t row, uint32_t code)
{
	MAKE_ROOM(coded->items, coded->room, coded->count + 1);
	coded->items[coded->count].row = row;
	coded->items[coded->count++].code = code;
}

/* A plain column, with 0 for the rows that are not listed. */
extern Column *derive_plain_column(uint32_t rows, uint32_t code_count, const CodedRows *coded);

/* A multiple column, in which a row has as many elements as it is listed. */
extern Column *derive_multiple_column(uint32_t rows, uint32_t code_count, const CodedRows *coded);

/* Is it less work to go by the postings of a range than by so many rows? */
extern bool postings_derive_faster(const Column *source, CodeRange range, uint32_t rows);

/* For such a range, of which no row has two codes: its codes from 1 on, and 0 for other rows. */
extern Column *derive_from_postings(Column *source, CodeRange range);

#endif
