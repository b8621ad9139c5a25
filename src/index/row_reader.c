/*
 * row_reader.c
 *		Unpacks a column a zone at a time, and serves its rows from that.
 */
#include "index/row_reader.h"

void
row_reader_start(RowReader *reader, Column *column)
{
	reader->column = column;
	reader->zone = UINT32_MAX;
	reader->elements = NULL;
	reader->elements_room = 0;
	reader->first_element = reader->end_element = 0;
}

/* Lengths are stored plus one, and as 0 for NULL.  Returns where the last row ends. */
static uint32_t
add_up_lengths(const uint32_t *lengths, uint32_t rows, uint32_t start, uint32_t *starts)
{
	const FourItems none = {0};
	FourItems before = none + start;

	starts[0] = start;
	for (size_t i = 0; i < rows; i += 4)
	{
		FourItems sums = *(const FourItems *) (lengths + i);

		sums += (FourItems) (sums != 0);
		sums += (FourItems){0, sums[0], sums[1], sums[2]};
		sums += (FourItems){0, 0, sums[0], sums[1]};
		*(FourItems *) (starts + i + 1) = before + sums;
		before += sums[3];
	}
	return starts[rows];
}

void
row_reader_enter_zone(RowReader *reader, uint32_t zone)
{
	Column *column = reader->column;
	uint32_t first = zone * ZONE_ROWS;
	uint32_t rows = LESSER(ZONE_ROWS, column->rows - first);

	reader->zone = zone;
	if (!column->stored.multiple)
	{
		packed_read(&column->codes, first, rows, reader->numbers);
		return;
	}

	packed_read(&column->lengths, first, rows, reader->numbers);
	if (add_up_lengths(reader->numbers, rows, column_zones(column)[zone], reader->starts) >
		column->codes.count)
		fail_index("a segment's rows have more elements than it holds");
}

void
row_reader_load_elements(RowReader *reader, uint32_t start, uint32_t end)
{
	const Packed *codes = &reader->column->codes;
	uint32_t first = start & ~63U;
	uint32_t count = LESSER(GREATER(end, first + ZONE_ROWS), codes->count) - first;

	if (start >= reader->first_element && end <= reader->end_element)
		return;
	MAKE_ROOM(reader->elements, reader->elements_room, (size_t) count + PACK_SLACK);
	packed_read(codes, first, count, reader->elements);
	reader->first_element = first;
	reader->end_element = first + count;
}

RowCodes
row_reader_read(RowReader *reader, uint32_t row)
{
	Column *column = reader->column;
	uint32_t within = row % ZONE_ROWS;

	if (row / ZONE_ROWS != reader->zone)
		row_reader_enter_zone(reader, row / ZONE_ROWS);
	if (!column->stored.multiple)
		return (RowCodes){&reader->numbers[within], 1, false};

	uint32_t start = reader->starts[within];
	uint32_t end = reader->starts[within + 1];

	if (start == end)
		return (RowCodes){reader->numbers, 0, reader->numbers[within] == 0};
	row_reader_load_elements(reader, start, end);
	return (RowCodes){reader->elements + (start - reader->first_element), end - start, false};
}

void
row_to_record(RowReader *readers, uint32_t column_count, uint32_t row, Tid tid,
			  RecordWriter *record)
{
	record_start(record, tid);
	for (RowReader *reader = readers; reader < readers + column_count; reader++)
	{
		Column *column = reader->column;
		RowCodes codes = row_reader_read(reader, row);

		if (codes.is_null)
			record_add_null(record);
		else if (column->stored.multiple)
			record_add_length(record, codes.count);
		for (uint32_t i = 0; i < codes.count; i++)
			if (code_is_null(column, codes.codes[i]))
				record_add_null(record);
			else if (column->stored.form == DICTIONARY_BYTES)
				record_add_bytes(record, column_bytes(column, codes.codes[i]));
			else
				record_add_integer(record, column_integer(column, codes.codes[i]));
	}
}
