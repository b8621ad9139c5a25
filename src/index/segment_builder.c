/*
 * segment_builder.c
 *		Takes rows apart into columns, and writes the parts of a segment that are not a column's.
 */
#include "index/segment_builder.h"

#include "core/sort.h"
#include "index/row_reader.h"

/* The most memory that a byte of a record can add.  It saves measuring the memory after each row.
 */
#define MEMORY_PER_RECORD_BYTE 48

size_t
segment_builder_memory(const SegmentBuilder *builder)
{
	size_t memory = numbers_memory(&builder->tids) + builder->tids.count * sizeof(uint32_t);
	size_t writing = builder->tids.count * 2 * sizeof(int64_t);

	for (uint32_t i = 0; i < builder->column_count; i++)
	{
		memory += column_draft_memory(&builder->drafts[i]);
		writing = GREATER(writing, column_write_memory(&builder->drafts[i], builder->shapes[i]));
	}
	return memory + writing;
}

static void
end_row(SegmentBuilder *builder, size_t record_size)
{
	builder->unmeasured += record_size * MEMORY_PER_RECORD_BYTE;
	if (builder->unmeasured < builder->headroom && builder->tids.count < builder->row_limit)
		return;

	size_t limit = LESSER(builder->memory_limit, SEGMENT_MEMORY_MAX);
	size_t memory = segment_builder_memory(builder);

	host_check_cancel();
	builder->unmeasured = 0;
	builder->headroom = memory < limit ? (limit - memory) / 2 : 0;
	if (memory >= limit || builder->tids.count >= builder->row_limit)
		builder->full(builder);
}

static inline void
add_value(ColumnDraft *draft, bool is_null, uint64_t value)
{
	numbers_add(&draft->nulls, is_null);
	numbers_add(&draft->values, value);
}

void
segment_builder_add_record(SegmentBuilder *builder, Span record)
{
	const uint8_t *at = record.bytes;
	const uint8_t *end = at + record.size;

	numbers_add(&builder->tids, varint_read(&at, end) & ((UINT64_C(1) << TID_BITS) - 1));
	for (uint32_t i = 0; i < builder->column_count; i++)
	{
		ColumnDraft *draft = &builder->drafts[i];
		ColumnShape shape = builder->shapes[i];
		bool wanted = (builder->skipped >> i & 1) == 0;
		uint64_t count = 1;

		if (shape.multiple)
		{
			count = varint_read(&at, end);
			if (count > ROW_KEYS_MAX + 1)
				fail_index("a row has too many elements");
			numbers_add(&draft->lengths, count);
			count -= count > 0;
		}
		for (; count > 0; count--)
		{
			uint64_t head = varint_read(&at, end);
			uint64_t value = 0;

			if (head > 0 && shape.integers)
				value = varint_read(&at, end);
			else if (head > 0)
			{
				Span string = record_read_bytes(head, &at, end);

				value = wanted ? intern(&draft->strings, string) : 0;
			}
			if (wanted)
				add_value(draft, head == 0, value);
		}
	}
	end_row(builder, record.size);
}

/*
 * Returns about the size that the values would have in a record.  For each code of a string,
 * "successors" has its number in the draft plus one, or 0 until it has been looked up.
 */
static size_t
copy_values(ColumnDraft *draft, Column *column, RowCodes row, uint32_t *successors)
{
	size_t size = row.count + 1;

	for (uint32_t i = 0; i < row.count; i++)
	{
		uint32_t code = row.codes[i];
		int64_t integer;

		if (code_is_null(column, code))
			add_value(draft, true, 0);
		else if (!successors)
		{
			column_integers(column, &code, 1, &integer);
			add_value(draft, false, zigzag(integer));
		}
		else
		{
			if (successors[code] == 0)
			{
				Span string = column_bytes(column, code);

				successors[code] = intern(&draft->strings, string) + 1;
				size += string.size;
			}
			add_value(draft, false, successors[code] - 1);
		}
	}
	return size;
}

void
segment_builder_add_rows(SegmentBuilder *builder, Segment *segment, const Word *marks)
{
	uint32_t column_count = builder->column_count;
	RowReader *readers = host_alloc(column_count * sizeof(RowReader));
	uint32_t *successors[COLUMNS_MAX] = {0};
	uint32_t translated_for = UINT32_MAX;
	Tid *tids = segment_tids(segment);

	for (uint32_t i = 0; i < column_count; i++)
	{
		row_reader_start(&readers[i], segment_column(segment, i));
		if (!builder->shapes[i].integers)
			successors[i] = host_alloc(readers[i].column->code_count * sizeof(uint32_t));
	}
	FOR_EACH_MARK (row, marks, 0, segment->rows)
	{
		size_t size = sizeof(Tid);

		for (uint32_t i = 0; translated_for != builder->segments_written && i < column_count; i++)
			if (successors[i])
				memset(successors[i], 0, readers[i].column->code_count * sizeof(uint32_t));
		translated_for = builder->segments_written;
		numbers_add(&builder->tids, tids[row]);
		for (uint32_t i = 0; i < column_count; i++)
		{
			RowCodes codes = row_reader_read(&readers[i], row);

			if (builder->shapes[i].multiple)
				numbers_add(&builder->drafts[i].lengths, codes.is_null ? 0 : codes.count + 1);
			size += copy_values(&builder->drafts[i], readers[i].column, codes, successors[i]);
		}
		end_row(builder, size);
	}
	for (uint32_t i = 0; i < column_count; i++)
		if (successors[i])
			host_free(successors[i]);
	host_free(tids);
	host_free(readers);
}

void
segment_builder_finish(SegmentBuilder *builder)
{
	if (builder->tids.count > 0)
		builder->full(builder);
}

/* The builder's row for each row of the segment, or NULL if they came in order. */
static uint32_t *
order_by_tid(const Numbers *tids)
{
	uint32_t row = 1;

	while (row < tids->count && numbers_get(tids, row - 1) < numbers_get(tids, row))
		row++;
	if (row == tids->count)
		return NULL;

	int64_t *keys = host_alloc(tids->count * sizeof(int64_t));
	uint32_t *order = host_alloc(tids->count * sizeof(uint32_t));

	for (row = 0; row < tids->count; row++)
		keys[row] = (int64_t) (numbers_get(tids, row) << SEGMENT_ROW_BITS | row);
	sort_ids(keys, tids->count);
	for (row = 0; row < tids->count; row++)
	{
		if (row > 0 && keys[row] >> SEGMENT_ROW_BITS == keys[row - 1] >> SEGMENT_ROW_BITS)
			fail_index("it holds a row twice");
		order[row] = keys[row] & (SEGMENT_ROWS_MAX - 1);
	}
	host_free(keys);
	return order;
}

static void
write_tid_map(const Numbers *tids, const uint32_t *order, StreamWriter *stream,
			  StoredSegment *stored)
{
	uint32_t rows = tids->count;
	uint32_t *gaps = host_alloc((3 * rows + 1) * sizeof(uint32_t));
	uint32_t *blocks = gaps + rows;
	uint32_t *block_rows = blocks + rows;
	uint32_t count = 0;

	stored->first_block = tid_block(numbers_get(tids, order ? order[0] : 0));
	for (uint32_t row = 0; row < rows; row++)
	{
		Tid tid = numbers_get(tids, order ? order[row] : row);

		if (count == 0 || blocks[count - 1] != tid_block(tid) - stored->first_block)
		{
			blocks[count] = tid_block(tid) - stored->first_block;
			block_rows[count++] = row;
		}
		gaps[row] = tid_offset(tid) - 1 - (row - block_rows[count - 1]);
	}
	block_rows[count] = rows;
	stored->gaps = packed_write(stream, gaps, rows);
	stored->blocks = packed_write(stream, blocks, count);
	stored->block_rows = packed_write(stream, block_rows, count + 1);
	host_free(gaps);
}

void
segment_builder_write(SegmentBuilder *builder, StreamWriter *stream)
{
	StoredSegment stored = {.rows = builder->tids.count, .column_count = builder->column_count};
	StoredColumn columns[COLUMNS_MAX] = {0};
	uint32_t *order = order_by_tid(&builder->tids);

	write_tid_map(&builder->tids, order, stream, &stored);
	numbers_free(&builder->tids);
	for (uint32_t i = 0; i < builder->column_count; i++)
	{
		builder->drafts[i].shape = builder->shapes[i];
		if ((builder->skipped >> i & 1) == 0)
			columns[i] = column_write(&builder->drafts[i], i, builder->sorter, order, stream);
		column_draft_free(&builder->drafts[i]);
	}
	stream_write(stream, columns, builder->column_count * sizeof(StoredColumn));
	stream_write(stream, &stored, sizeof(stored));
	stream_finish(stream);
	if (order)
		host_free(order);
	builder->headroom = 0;
	builder->segments_written++;
}
