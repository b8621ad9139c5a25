/*
 * derived_column.c
 *		Packs codes in memory, so that every reader of columns takes them as it takes stored ones.
 */
#include "index/derived_column.h"

#include "index/narrow.h"

/* Eight codes of so many bits fill a word. */
#define SPREAD_WIDTH_MAX 8

/* Reading one element of a row costs about as much as spreading a bit of so many rows. */
#define SPREAD_BITS_PER_ELEMENT 24

/* The groups lie end to end, and a page begins where the whole groups of the last one end. */
typedef struct MemoryArray
{
	Stream stream;
	size_t page_bytes;
	uint8_t *bytes;
} MemoryArray;

static const uint8_t *
fetch_page(Stream *stream, uint32_t page)
{
	const MemoryArray *array = (MemoryArray *) stream;

	return array->bytes + page * array->page_bytes;
}

/* Returns its bytes, which are all zeros. */
static uint8_t *
make_array(Packed *packed, uint32_t count, uint32_t max)
{
	MemoryArray *array = host_alloc(sizeof(MemoryArray));

	array->stream = (Stream){fetch_page, UINT32_MAX, NULL};
	packed_open(packed, &array->stream, (StoredPacked){0, count, max});
	array->page_bytes = (size_t) packed->page_groups * packed->width * 8;
	return array->bytes = alloc_zeroed((size_t) marks_bytes(count) * packed->width + STREAM_SLACK);
}

/* The number is still 0. */
static inline void
set_number(uint8_t *bytes, uint32_t width, size_t index, uint32_t number)
{
	*(Stored64 *) (bytes + index * width / 8) |= (uint64_t) number << index * width % 8;
}

static Column *
make_column(uint32_t rows, uint32_t code_count, bool multiple)
{
	Column *column = alloc_zeroed(sizeof(Column));

	if (code_count > CODES_MAX)
		fail_index("a segment's documents have too many values");
	column->rows = rows;
	column->stored.multiple = multiple;
	column->stored.value_count = column->code_count = code_count;
	column->zones = alloc_zeroed(2 * zone_count(rows) * sizeof(uint32_t));
	column->has_zones = true;
	for (uint32_t zone = 0; !multiple && zone < zone_count(rows); zone++)
		column->zones[2 * zone + 1] = code_count - 1;
	return column;
}

Column *
derive_plain_column(uint32_t rows, uint32_t code_count, const CodedRows *coded)
{
	Column *column = make_column(rows, code_count, false);
	uint8_t *codes = make_array(&column->codes, rows, code_count - 1);

	for (size_t i = 0; i < coded->count; i++)
		set_number(codes, column->codes.width, coded->items[i].row, coded->items[i].code);
	return column;
}

/* Returns the place after the last item of the row that "first" is of. */
static size_t
end_of_row(const CodedRows *coded, size_t first)
{
	size_t end = first + 1;

	while (end < coded->count && coded->items[end].row == coded->items[first].row)
		end++;
	return end;
}

Column *
derive_multiple_column(uint32_t rows, uint32_t code_count, const CodedRows *coded)
{
	Column *column = make_column(rows, code_count, true);
	uint8_t *codes = make_array(&column->codes, coded->count, GREATER(code_count, 1) - 1);
	size_t longest = 0;
	uint32_t zone = 0;

	for (size_t i = 0; i < coded->count; i++)
		set_number(codes, column->codes.width, i, coded->items[i].code);
	for (size_t first = 0, end; first < coded->count; first = end)
	{
		end = end_of_row(coded, first);
		longest = GREATER(longest, end - first);
	}

	uint8_t *lengths = make_array(&column->lengths, rows, longest + 1);

	for (size_t first = 0, end; first < coded->count; first = end)
	{
		end = end_of_row(coded, first);
		set_number(lengths, column->lengths.width, coded->items[first].row, end - first + 1);
		while (zone <= coded->items[first].row / ZONE_ROWS)
			column->zones[zone++] = first;
	}
	return column;
}

bool
postings_derive_faster(const Column *source, CodeRange range, uint32_t rows)
{
	uint32_t width = 32 - __builtin_clz((range.end - range.first) | 1);
	uint64_t spreading = (uint64_t) source->rows * width;

	if (width > SPREAD_WIDTH_MAX)
		return false;
	for (uint32_t code = range.first; code < range.end; code++)
	{
		uint32_t count = (uint32_t) packed_get(&source->counts, code);

		if (!posting_is_dense(count, source->rows))
			spreading += (uint64_t) count * width * SPREAD_BITS_PER_ELEMENT / 2;
	}
	return spreading / SPREAD_BITS_PER_ELEMENT <
		   (uint64_t) rows * (source->codes.count / source->rows + 4);
}

/* Each bit of the new codes is a union of postings.  Eight rows at a time are put in place. */
Column *
derive_from_postings(Column *source, CodeRange range)
{
	uint32_t rows = source->rows;
	Column *column = make_column(rows, range.end - range.first + 1, false);
	uint8_t *codes = make_array(&column->codes, rows, column->code_count - 1);
	uint32_t width = column->codes.width;
	Word *planes[SPREAD_WIDTH_MAX];
	uint64_t spread[256] = {0};

	HOST_ASSERT(width <= SPREAD_WIDTH_MAX);
	for (uint32_t byte = 1; byte < 256; byte++)
		spread[byte] = spread[byte / 2] << width | (byte & 1);
	for (uint32_t bit = 0; bit < width; bit++)
	{
		CodeSet with_bit = {0};

		for (uint32_t code = range.first; code < range.end; code++)
			code_set_add(&with_bit, code, code + ((code - range.first + 1) >> bit & 1));
		narrow_to_codes(source, with_bit, planes[bit] = marks_all(rows));
	}
	for (size_t word = 0; word < marks_words(rows); word++)
	{
		uint64_t eights[8] = {0};

		for (uint32_t bit = width; bit-- > 0;)
		{
			uint64_t plane = planes[bit][word];

#pragma GCC unroll 8
			for (size_t i = 0; i < 8; i++)
				eights[i] = eights[i] * 2 + spread[plane >> 8 * i & 0xFF];
		}
#pragma GCC unroll 8
		for (size_t i = 0; i < 8; i++)
			*(Stored64 *) (codes + (word * 8 + i) * width) = eights[i];
	}
	for (uint32_t bit = 0; bit < width; bit++)
		host_free(planes[bit]);
	return column;
}
