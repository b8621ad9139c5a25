/*
 * batch.h
 *		The way from rows to values: walks the marked rows of a segment a few thousand at a time,
 *		and gives their codes in any column.
 *
 * With a column to unnest, an item is an element of a marked row, and not the row itself.  Work
 * goes by the marked rows: a zone with many is unpacked by vectors, and the rows of zones with few
 * are listed, so that their cache misses overlap.
 */
#ifndef BITMAP_INDEX_BATCH_H
#define BITMAP_INDEX_BATCH_H

#include "index/row_reader.h"

#define BATCH_ITEMS ZONE_ROWS
#define BATCH_ROOM (BATCH_ITEMS + PACK_SLACK)

typedef struct RowList
{
	const uint32_t *rows;
	uint32_t count;
} RowList;

typedef struct Batch
{
	uint32_t count;
	uint32_t limit; /* of rows; the caller may lower it from BATCH_ITEMS */

	uint32_t rows;
	const Word *marks;
	uint32_t marked;
	uint32_t next_row;
	bool listed; /* otherwise the batch is the marked rows of "zone" */
	uint32_t zone;
	uint32_t listed_rows[BATCH_ROOM];
	RowList list; /* what is left of the marked rows, if the caller has set it to them */

	RowReader *unnest;
	uint32_t next_element;         /* within the next row */
	uint32_t elements[BATCH_ROOM]; /* their codes */
} Batch;

/* "unnest" may be NULL. */
extern void batch_start(Batch *batch, uint32_t rows, const Word *marks, Column *unnest);
extern bool batch_next(Batch *batch);

/* The marked rows if they are few, for several walks over them to share; otherwise no list. */
extern RowList list_few_rows(const Word *marks, uint32_t rows, uint32_t marked);

/* The row of each item.  "out" needs BATCH_ROOM. */
extern void batch_rows(const Batch *batch, uint32_t *out);

/* "out" needs BATCH_ROOM.  A multiple column must be the one that is unnested. */
extern void batch_codes(const Batch *batch, Column *column, uint32_t *out);

/* The batch's codes lie within these, both included.  It reads no code. */
extern void batch_code_bounds(const Batch *batch, Column *column, uint32_t *least,
							  uint32_t *greatest);

/* The least and greatest code of the marked rows of a plain column, NULL aside; false if none. */
extern bool marked_code_bounds(Column *column, const Word *marks, uint32_t *least,
							   uint32_t *greatest);

/* A mark for each code that a marked row of a plain column has. */
extern Word *marked_codes(Column *column, const Word *marks);

#endif
