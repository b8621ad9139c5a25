/*
 * column_writer.c
 *		Chooses a column's encoding from its values, and writes it.
 *
 * Every column gets a dictionary, the code of each row, and zones.  If its values repeat, it also
 * gets a count for each.  It then gets postings too, which list the rows of each value, unless it
 * has so few values that scanning the codes is about as fast.
 */
#include "index/column_writer.h"

#include "core/sort.h"
#include "index/marks.h"

/* Integers need no dictionary if they fill at least this share of their range. */
#define RANGE_SPARSITY_MAX 16

/*
 * In a column of arrays, even an unused code has a count and a posting.  A range may have so many
 * codes for each element, which keeps the work of writing it in proportion to its memory.
 */
#define CODES_PER_ELEMENT_MAX 2

/* Counts and postings are kept where a value has so many rows on average, or there are few. */
#define ROWS_PER_COUNTED_CODE 16
#define FEW_CODES 16

/* So few codes take at most two bits, which a posting could not much improve on. */
#define SCANNED_CODES 4

#define CANCEL_STRIDE 65536

/* A column's codes, in the order of the segment's rows. */
typedef struct Coded
{
	uint32_t rows;
	uint32_t count;
	uint32_t code_count;
	uint32_t *codes;
	uint32_t *lengths; /* NULL unless the column is multiple */
} Coded;

static inline bool
is_null(const ColumnDraft *draft, uint32_t index)
{
	return numbers_get(&draft->nulls, index) != 0;
}

static inline int64_t
integer_at(const ColumnDraft *draft, uint32_t index)
{
	return unzigzag(numbers_get(&draft->values, index));
}

size_t
column_draft_memory(const ColumnDraft *draft)
{
	return numbers_memory(&draft->values) + numbers_memory(&draft->nulls) +
		   numbers_memory(&draft->lengths) + interner_memory(&draft->strings);
}

/*
 * Writing needs a code for each value.  Beside those it needs either two copies of wide integers,
 * to sort them, or the postings.  The host also copies the strings to sort them.
 */
size_t
column_write_memory(const ColumnDraft *draft, ColumnShape shape)
{
	size_t beside = shape.integers && draft->values.width > 2 ? 16 : 2;

	return draft->values.count * (sizeof(uint32_t) + beside) +
		   draft->lengths.count * sizeof(uint32_t) + draft->strings.bytes_room +
		   (size_t) draft->strings.count * 48;
}

void
column_draft_free(ColumnDraft *draft)
{
	numbers_free(&draft->values);
	numbers_free(&draft->nulls);
	numbers_free(&draft->lengths);
	interner_free(&draft->strings);
}

static void
code_strings(const ColumnDraft *draft, uint32_t number, const StringSorter *sorter,
			 StreamWriter *stream, StoredColumn *stored, uint32_t *codes)
{
	const Interner *strings = &draft->strings;
	uint32_t *order = host_alloc(strings->count * sizeof(uint32_t));
	PackedWriter ends;
	uint32_t end = 0;

	sorter->sort(sorter, number, strings, order);
	stored->form = DICTIONARY_BYTES;
	stored->value_count = strings->count;
	stored->bytes_offset = stream->size;

	uint32_t *ranks = host_alloc(strings->count * sizeof(uint32_t));

	for (uint32_t code = 0; code < strings->count; code++)
	{
		Span string = interned(strings, order[code]);

		stream_write(stream, string.bytes, string.size);
		ranks[order[code]] = code;
	}
	packed_start(&ends, stream, stream->size - stored->bytes_offset);
	for (uint32_t code = 0; code < strings->count; code++)
		packed_add(&ends, end += interned(strings, order[code]).size);
	stored->values = packed_finish(&ends);
	for (uint32_t i = 0; i < draft->values.count; i++)
		codes[i] = is_null(draft, i) ? strings->count : ranks[numbers_get(&draft->values, i)];
	host_free(order);
	host_free(ranks);
}

/* The distinct integers of a narrow range, in order; or NULL if they fill enough of it. */
static int64_t *
list_sparse_range(const ColumnDraft *draft, int64_t least, uint32_t range, uint32_t *count)
{
	Word *seen = marks_none(range);
	int64_t *distinct = NULL;

	for (uint32_t i = 0; i < draft->values.count; i++)
		if (!is_null(draft, i))
			bit_set(seen, integer_at(draft, i) - least);
	if ((uint64_t) marks_count(seen, range) * RANGE_SPARSITY_MAX < range ||
		(draft->shape.multiple && (uint64_t) draft->values.count * CODES_PER_ELEMENT_MAX < range))
	{
		distinct = host_alloc(marks_count(seen, range) * sizeof(int64_t));
		FOR_EACH_MARK (above, seen, 0, range)
			distinct[(*count)++] = least + above;
	}
	host_free(seen);
	return distinct;
}

static int64_t *
list_wide_range(const ColumnDraft *draft, uint32_t *count)
{
	int64_t *distinct = host_alloc(draft->values.count * sizeof(int64_t));

	for (uint32_t i = 0; i < draft->values.count; i++)
		if (!is_null(draft, i))
			distinct[(*count)++] = integer_at(draft, i);
	*count = (uint32_t) sort_distinct_ids(distinct, *count);
	return distinct;
}

/* Values often come in order, so the code after the last one found is tried first. */
static inline uint32_t
find_integer(const int64_t *distinct, uint32_t count, int64_t value, uint32_t last)
{
	size_t start = 0;

	if (last + 1 < count && distinct[last + 1] == value)
		return last + 1;
	for (uint32_t left = count; left > 1; left -= left / 2)
		start += -(size_t) (distinct[start + left / 2] <= value) & (left / 2);
	return (uint32_t) start;
}

static void
code_integers(const ColumnDraft *draft, StreamWriter *stream, StoredColumn *stored, uint32_t *codes)
{
	uint32_t count = draft->values.count;
	int64_t least = INT64_MAX;
	int64_t greatest = INT64_MIN;
	int64_t *distinct = NULL;

	for (uint32_t i = 0; i < count; i++)
		if (!is_null(draft, i))
		{
			least = LESSER(least, integer_at(draft, i));
			greatest = GREATER(greatest, integer_at(draft, i));
		}

	uint64_t span = (uint64_t) greatest - (uint64_t) least;

	stored->base = least;
	if (least <= greatest && span < CODES_MAX / 2)
		distinct = list_sparse_range(draft, least, span + 1, &stored->value_count);
	else if (least <= greatest)
		distinct = list_wide_range(draft, &stored->value_count);
	if (!distinct)
	{
		stored->form = DICTIONARY_RANGE;
		stored->value_count = least <= greatest ? span + 1 : 0;
		for (uint32_t i = 0; i < count; i++)
			codes[i] = is_null(draft, i) ? stored->value_count : integer_at(draft, i) - least;
		return;
	}

	PackedWriter values;

	stored->form = DICTIONARY_INTEGERS;
	packed_start(&values, stream, span);
	for (uint32_t code = 0; code < stored->value_count; code++)
		packed_add(&values, (uint64_t) distinct[code] - (uint64_t) least);
	stored->values = packed_finish(&values);
	for (uint32_t i = 0, code = 0; i < count; i++)
	{
		if (i % CANCEL_STRIDE == 0)
			host_check_cancel();
		codes[i] = code = is_null(draft, i) ? stored->value_count
											: find_integer(distinct, stored->value_count,
														   integer_at(draft, i), code);
	}
	host_free(distinct);
}

static inline uint32_t
elements_of_row(const Coded *coded, uint32_t row)
{
	return coded->lengths ? coded->lengths[row] - (coded->lengths[row] > 0) : 1;
}

static void
reorder_rows(Coded *coded, const ColumnDraft *draft, const uint32_t *order)
{
	uint32_t *starts = host_alloc((coded->rows + 1) * sizeof(uint32_t));
	uint32_t *codes = host_alloc(coded->count * sizeof(uint32_t));

	starts[0] = 0;
	for (uint32_t row = 0; row < coded->rows; row++)
		starts[row + 1] = starts[row] + elements_of_row(coded, row);
	for (uint32_t row = 0, count = 0; row < coded->rows; row++)
	{
		for (uint32_t i = starts[order[row]]; i < starts[order[row] + 1]; i++)
			codes[count++] = coded->codes[i];
		if (coded->lengths)
			coded->lengths[row] = (uint32_t) numbers_get(&draft->lengths, order[row]);
	}
	host_free(starts);
	host_free(coded->codes);
	coded->codes = codes;
}

static StoredPacked
write_zones(const Coded *coded, StreamWriter *stream)
{
	uint32_t zones[2 * SEGMENT_ROWS_MAX / ZONE_ROWS];
	uint32_t count = 0;

	for (uint32_t first = 0, element = 0; first < coded->rows; first += ZONE_ROWS)
	{
		uint32_t end = LESSER(first + ZONE_ROWS, coded->rows);
		uint32_t least = UINT32_MAX;
		uint32_t greatest = 0;

		if (coded->lengths)
		{
			zones[count++] = element;
			for (uint32_t row = first; row < end; row++)
				element += elements_of_row(coded, row);
			continue;
		}
		for (uint32_t row = first; row < end; row++)
		{
			least = LESSER(least, coded->codes[row]);
			greatest = GREATER(greatest, coded->codes[row]);
		}
		zones[count++] = least;
		zones[count++] = greatest;
	}
	return packed_write(stream, zones, count);
}

typedef struct Posting
{
	uint32_t at;       /* in the first pass its size; in the second, where to write next */
	uint32_t next_row; /* the one after the last that was added */
} Posting;

/* Adds every row to the postings of its codes.  With no "bytes", it only finds their sizes. */
ALWAYS_INLINE void
fill_postings(const Coded *coded, const uint32_t *counts, Posting *postings, uint8_t *bytes)
{
	const uint32_t *code = coded->codes;

	for (uint32_t row = 0; row < coded->rows; row++)
	{
		if (row % CANCEL_STRIDE == 0)
			host_check_cancel();
		for (const uint32_t *end = code + elements_of_row(coded, row); code < end; code++)
		{
			Posting *posting = &postings[*code];

			if (posting->next_row > row)
				continue;
			if (!bytes)
				posting->at += varint_size(row - posting->next_row);
			else if (posting_is_dense(counts[*code], coded->rows))
				bit_set((Word *) (bytes + posting->at), row);
			else
				posting->at = varint_write(bytes + posting->at, row - posting->next_row) - bytes;
			posting->next_row = row + 1;
		}
	}
}

static void
write_postings(const Coded *coded, const uint32_t *counts, StreamWriter *stream,
			   StoredColumn *stored)
{
	Posting *postings = alloc_zeroed(coded->code_count * sizeof(Posting));
	uint32_t *ends = host_alloc(coded->code_count * sizeof(uint32_t));
	uint32_t size = 0;

	fill_postings(coded, counts, postings, NULL);
	for (uint32_t code = 0; code < coded->code_count; code++)
	{
		bool dense = posting_is_dense(counts[code], coded->rows);
		uint32_t start = dense ? (size + 7) & ~7U : size;

		ends[code] = size = start + (dense ? marks_bytes(coded->rows) : postings[code].at);
		postings[code] = (Posting){start, 0};
	}

	uint8_t *bytes = alloc_zeroed(size);

	fill_postings(coded, counts, postings, bytes);
	stream_write(stream, NULL, -stream->size % sizeof(Word));
	stored->postings_offset = stream->size;
	stream_write(stream, bytes, size);
	stored->posting_ends = packed_write(stream, ends, coded->code_count);
	host_free(bytes);
	host_free(ends);
	host_free(postings);
}

static void
write_counts_and_postings(const Coded *coded, StreamWriter *stream, StoredColumn *stored)
{
	uint32_t *counts = alloc_zeroed(coded->code_count * sizeof(uint32_t));

	for (uint32_t i = 0; i < coded->count; i++)
		counts[coded->codes[i]]++;
	stored->counts = packed_write(stream, counts, coded->code_count);
	if (coded->lengths || coded->code_count > SCANNED_CODES)
		write_postings(coded, counts, stream, stored);
	host_free(counts);
}

StoredColumn
column_write(const ColumnDraft *draft, uint32_t number, const StringSorter *sorter,
			 const uint32_t *order, StreamWriter *stream)
{
	bool multiple = draft->shape.multiple;
	StoredColumn stored = {.multiple = multiple, .has_null = draft->nulls.mask > 0};
	Coded coded = {.rows = multiple ? draft->lengths.count : draft->values.count,
				   .count = draft->values.count,
				   .codes = host_alloc(draft->values.count * sizeof(uint32_t))};
	PackedWriter codes;

	if (draft->shape.integers)
		code_integers(draft, stream, &stored, coded.codes);
	else
		code_strings(draft, number, sorter, stream, &stored, coded.codes);
	coded.code_count = stored.value_count + stored.has_null;
	if (multiple)
	{
		coded.lengths = host_alloc(coded.rows * sizeof(uint32_t));
		for (uint32_t row = 0; row < coded.rows; row++)
			coded.lengths[row] = (uint32_t) numbers_get(&draft->lengths, row);
	}
	if (order)
		reorder_rows(&coded, draft, order);

	stored.zones = write_zones(&coded, stream);
	packed_start(&codes, stream, GREATER(coded.code_count, 1) - 1);
	for (uint32_t i = 0; i < coded.count; i++)
		packed_add(&codes, coded.codes[i]);
	stored.codes = packed_finish(&codes);
	if (multiple || coded.code_count <= GREATER(coded.rows / ROWS_PER_COUNTED_CODE, FEW_CODES))
		write_counts_and_postings(&coded, stream, &stored);
	if (coded.lengths)
	{
		stored.lengths = packed_write(stream, coded.lengths, coded.rows);
		host_free(coded.lengths);
	}
	host_free(coded.codes);
	return stored;
}
