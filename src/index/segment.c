/*
 * segment.c
 *		Opening a segment and its columns, and the way from a code to its value.
 */
#include "index/segment.h"

#include "index/lanes.h"

/* Reading one integer from its page costs about as much as copying so many bytes. */
#define INTEGER_LOOKUP_COST 512

/* A copy that is larger than this is not in the cache. */
#define CACHED_BYTES (256 << 10)

/* Turning to another page costs about as much as copying so many bytes. */
#define PAGE_TURN_COST 2048
#define COPIED_BYTES_MAX (24 << 20)

void
segment_open(Segment *segment, Stream *stream, const ColumnShape *shapes, uint32_t column_count)
{
	*segment = (Segment){.stream = stream, .shapes = shapes};
	stream_copy(stream, (uint64_t) stream->size - sizeof(StoredSegment), sizeof(StoredSegment),
				&segment->stored);
	segment->rows = segment->stored.rows;
	if (segment->rows == 0 || segment->rows > SEGMENT_ROWS_MAX)
		fail_index("a segment has an impossible number of rows");
	if (segment->stored.column_count != column_count)
		fail_index("a segment has the wrong number of columns");
}

static bool
column_is_sound(const StoredColumn *stored, ColumnShape shape, uint32_t rows)
{
	uint64_t codes = (uint64_t) stored->value_count + stored->has_null;

	if (stored->form > DICTIONARY_BYTES || (stored->form != DICTIONARY_BYTES) != shape.integers ||
		stored->multiple != shape.multiple || stored->has_null > 1 || codes > CODES_MAX)
		return false;
	if (stored->codes.max != GREATER(codes, 1) - 1 || (codes == 0 && stored->codes.count > 0) ||
		stored->values.count != (stored->form == DICTIONARY_RANGE ? 0 : stored->value_count))
		return false;
	if ((stored->counts.count != 0 && stored->counts.count != codes) ||
		stored->counts.max > stored->codes.count || stored->codes.count >= CODES_MAX ||
		(stored->posting_ends.count != 0 && stored->posting_ends.count != stored->counts.count))
		return false;
	if (!shape.multiple)
		return stored->codes.count == rows && stored->zones.count == 2 * zone_count(rows) &&
			   stored->zones.max <= stored->codes.max;
	return stored->lengths.count == rows && stored->lengths.max <= ROW_KEYS_MAX + 1 &&
		   stored->zones.count == zone_count(rows) && stored->zones.max <= stored->codes.count &&
		   stored->posting_ends.count == codes;
}

Column *
segment_column(Segment *segment, uint32_t number)
{
	if (segment->columns[number])
		return segment->columns[number];

	Stream *stream = segment->stream;
	Column *column = alloc_zeroed(sizeof(Column));
	const StoredColumn *stored = &column->stored;
	uint64_t from_end =
		sizeof(StoredSegment) + (segment->stored.column_count - number) * sizeof(StoredColumn);

	stream_copy(stream, stream->size - from_end, sizeof(StoredColumn), &column->stored);
	if (!column_is_sound(stored, segment->shapes[number], segment->rows))
		fail_index("a segment's column contradicts itself");
	column->stream = stream;
	column->rows = segment->rows;
	column->code_count = stored->value_count + stored->has_null;
	packed_open(&column->values, stream, stored->values);
	packed_open(&column->codes, stream, stored->codes);
	packed_open(&column->lengths, stream, stored->lengths);
	packed_open(&column->counts, stream, stored->counts);
	packed_open(&column->posting_ends, stream, stored->posting_ends);
	packed_open(&column->packed_zones, stream, stored->zones);
	column->zones = host_alloc(1);
	column->values_copy = host_alloc(1);
	column->scratch = host_alloc(1);
	column->bytes = host_alloc(1);
	return segment->columns[number] = column;
}

const uint32_t *
column_zones(Column *column)
{
	uint32_t count = column->packed_zones.count;

	if (!column->has_zones)
	{
		column->zones = host_realloc(column->zones, (count + PACK_SLACK) * sizeof(uint32_t));
		packed_read(&column->packed_zones, 0, count, column->zones);
		column->has_zones = true;
	}
	return column->zones;
}

static void
load_values(Column *column)
{
	column->values_copy = host_realloc(column->values_copy, packed_copy_size(&column->values));
	packed_copy(&column->values, column->values_copy);
	column->has_values = true;
}

/* Copies the whole of "values" once enough of them have been read one by one. */
static inline void
note_reads(Column *column, uint32_t count)
{
	if (!column->has_values &&
		(column->values_read += count) >= packed_copy_size(&column->values) / INTEGER_LOOKUP_COST)
		load_values(column);
}

static inline uint64_t
stored_value(Column *column, uint32_t code)
{
	if (column->has_values)
		return packed_in_copy(&column->values, column->values_copy, code);
	return packed_get(&column->values, code);
}

int64_t
column_integer(Column *column, uint32_t code)
{
	uint64_t above = column->stored.form == DICTIONARY_RANGE ? code : stored_value(column, code);

	return (int64_t) ((uint64_t) column->stored.base + above);
}

static void
load_bytes(Column *column)
{
	uint32_t size = (uint32_t) column->values.max;

	if (!column->has_values)
		load_values(column);
	column->bytes = host_realloc(column->bytes, (size_t) size + STREAM_SLACK);
	stream_copy(column->stream, column->stored.bytes_offset, size, column->bytes);
	column->has_bytes = true;
}

/* A reader that goes through the dictionary in order never turns to enough pages for a copy. */
static inline void
note_page(Column *column, uint32_t page)
{
	if (page != column->last_page && page != column->last_page + 1 &&
		++column->page_turns > column->values.max / PAGE_TURN_COST + 32 &&
		column->values.max <= COPIED_BYTES_MAX)
		load_bytes(column);
	column->last_page = page;
}

static inline Span
loaded_bytes(Column *column, uint32_t code)
{
	uint32_t start = code > 0 ? (uint32_t) stored_value(column, code - 1) : 0;
	uint32_t end = (uint32_t) stored_value(column, code);

	if (UNLIKELY(end - start > COLUMN_VALUE_MAX_BYTES))
		fail_index("a segment's value has an impossible size");
	return (Span){column->bytes + start, end - start};
}

void
column_spans(Column *column, const uint32_t *codes, uint32_t count, Span *out)
{
	HOST_ASSERT(column->has_bytes);
	for (uint32_t i = 0; i < count; i++)
	{
		out[i] = code_is_null(column, codes[i]) ? (Span){column->bytes, 0}
												: loaded_bytes(column, codes[i]);
		__builtin_prefetch(out[i].bytes);
	}
}

Span
column_bytes(Column *column, uint32_t code)
{
	if (column->has_bytes)
		return loaded_bytes(column, code);
	note_reads(column, 1);

	uint64_t start = code > 0 ? stored_value(column, code - 1) : 0;
	uint64_t size = stored_value(column, code) - start;
	uint64_t offset = column->stored.bytes_offset + start;
	uint32_t within = offset % STREAM_PAGE_BYTES;

	if (size > COLUMN_VALUE_MAX_BYTES)
		fail_index("a segment's value has an impossible size");
	stream_check_range(column->stream, offset, size);
	note_page(column, offset / STREAM_PAGE_BYTES);
	if (size > 0 && within + size <= STREAM_PAGE_BYTES)
		return (Span){column->stream->fetch(column->stream, offset / STREAM_PAGE_BYTES) + within,
					  (uint32_t) size};
	MAKE_ROOM(column->scratch, column->scratch_room, size + STREAM_SLACK);
	stream_copy(column->stream, offset, (uint32_t) size, column->scratch);
	return (Span){column->scratch, (uint32_t) size};
}

double
column_mean_bytes(Column *column)
{
	uint32_t count = column->stored.value_count;

	if (column->stored.form != DICTIONARY_BYTES || count == 0)
		return 0;
	return (double) stored_value(column, count - 1) / count;
}

void
column_integers(Column *column, const uint32_t *codes, uint32_t count, int64_t *out)
{
	if (column->stored.form == DICTIONARY_RANGE)
	{
		lane_kernels()->add_base(codes, column->stored.base, count, out);
		return;
	}
	note_reads(column, count);
	if (!column->has_values)
	{
		for (uint32_t i = 0; i < count; i++)
			out[i] = code_is_null(column, codes[i]) ? 0 : column_integer(column, codes[i]);
		return;
	}

	/* NULL's code reads the room after the last value. */
	Packed values = column->values;
	const uint8_t *copy = column->values_copy;
	uint64_t base = column->stored.base;
	bool is_large = packed_copy_size(&column->values) > CACHED_BYTES;

	for (uint32_t i = 0; is_large && i < count; i++)
		__builtin_prefetch(place_in_copy(&values, copy, codes[i]), 0, 2);
	for (uint32_t i = 0; i < count; i++)
		out[i] = (int64_t) (base + packed_in_copy(&values, copy, codes[i]));
}

uint32_t
column_integer_rank(Column *column, int64_t value)
{
	uint32_t low = 0;
	uint32_t high = column->stored.value_count;

	if (value <= column->stored.base)
		return 0;
	if (column->stored.form == DICTIONARY_RANGE)
		return LESSER((uint64_t) value - (uint64_t) column->stored.base, high);
	while (low < high)
	{
		uint32_t middle = (low + high) / 2;

		if (column_integer(column, middle) < value)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
