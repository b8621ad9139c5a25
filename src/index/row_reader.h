/*
 * row_reader.h
 *		Reads a column's codes row by row, for work that takes whole rows: merging and verifying.
 */
#ifndef BITMAP_INDEX_ROW_READER_H
#define BITMAP_INDEX_ROW_READER_H

#include "index/segment.h"

typedef uint32_t FourItems __attribute__((vector_size(16), aligned(4), may_alias));

typedef struct RowReader
{
	Column *column;
	uint32_t zone;
	uint32_t numbers[ZONE_ROWS + PACK_SLACK]; /* the zone's codes, or its lengths */
	uint32_t starts[ZONE_ROWS + 1];           /* the first element of each of its rows */
	uint32_t *elements;
	size_t elements_room;
	uint32_t first_element; /* of those that "elements" has */
	uint32_t end_element;
} RowReader;

/* The codes last until the next row is read. */
typedef struct RowCodes
{
	const uint32_t *codes;
	uint32_t count;
	bool is_null; /* of a list as a whole */
} RowCodes;

extern void row_reader_start(RowReader *reader, Column *column);
extern RowCodes row_reader_read(RowReader *reader, uint32_t row);

/* Fills "numbers", and "starts" if the column is multiple. */
extern void row_reader_enter_zone(RowReader *reader, uint32_t zone);

/* Unpacks at least the elements from "start" to "end", which must not be an empty range. */
extern void row_reader_load_elements(RowReader *reader, uint32_t start, uint32_t end);

/* Writes a row as the record that it came from, given a reader for each column. */
extern void row_to_record(RowReader *readers, uint32_t column_count, uint32_t row, Tid tid,
						  RecordWriter *record);

#endif
