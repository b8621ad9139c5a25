/*
 * batch.c
 *		Cuts marked rows into batches.
 */
#include "index/batch.h"

/* With fewer marks in a zone, taking each costs less than unpacking all of it. */
#define DENSE_ZONE_MARKS (ZONE_ROWS / 16)

/* Rows are few if at most one in so many is marked. */
#define LISTED_SHARE 64

/* A zone's elements are unpacked at once while they fit the second cache. */
#define UNPACKED_ELEMENTS_MAX 65536

void
batch_start(Batch *batch, uint32_t rows, const Word *marks, Column *unnest)
{
	batch->count = 0;
	batch->limit = BATCH_ITEMS;
	batch->zone = 0;
	batch->rows = rows;
	batch->marks = marks;
	batch->marked = marks_count(marks, rows);
	batch->next_row = batch->marked > 0 ? 0 : rows;
	batch->next_element = 0;
	batch->list = (RowList){0};
	batch->unnest = unnest ? host_alloc(sizeof(RowReader)) : NULL;
	if (unnest)
		row_reader_start(batch->unnest, unnest);
}

static uint32_t
zone_end(uint32_t row, uint32_t rows)
{
	return LESSER((row / ZONE_ROWS + 1) * ZONE_ROWS, rows);
}

/* The marked rows from "first", which begins a word, to the end of its zone, less "first". */
static uint32_t
list_marks(const Batch *batch, uint32_t first, Low *lows)
{
	uint32_t words = marks_words(zone_end(first, batch->rows)) - first / 64;

	return kernels.words_to_lows(batch->marks + first / 64, words, ZONE_ROWS, lows);
}

RowList
list_few_rows(const Word *marks, uint32_t rows, uint32_t marked)
{
	if (marked > rows / LISTED_SHARE)
		return (RowList){0};

	uint32_t *list = host_alloc(marked * sizeof(uint32_t));
	Low *lows = host_alloc(LESSER(marked, CHUNK_IDS) * sizeof(Low) + KERNEL_SLACK);
	uint32_t count = 0;

	for (uint32_t first = 0; first < rows && count < marked; first += CHUNK_IDS)
	{
		uint32_t found =
			kernels.words_to_lows(marks + first / 64, marks_words(LESSER(rows - first, CHUNK_IDS)),
								  LESSER(marked - count, CHUNK_IDS), lows);

		kernels.lows_to_int32(lows, found, (int32_t) first, (int32_t *) list + count);
		count += found;
	}
	host_free(lows);
	return (RowList){list, count};
}

static void
next_listed_rows(Batch *batch)
{
	batch->listed = true;
	batch->count = LESSER(batch->list.count, batch->limit);
	memcpy(batch->listed_rows, batch->list.rows, batch->count * sizeof(uint32_t));
	batch->list.rows += batch->count;
	batch->list.count -= batch->count;
}

static void
next_few_rows(Batch *batch)
{
	batch->listed = true;
	while (batch->count < batch->limit &&
		   (batch->next_row = marks_next(batch->marks, batch->next_row, batch->rows)) < batch->rows)
		batch->listed_rows[batch->count++] = batch->next_row++;
}

static void
next_rows(Batch *batch)
{
	uint16_t lows[ZONE_ROWS + KERNEL_SLACK / sizeof(Low)];

	batch->listed = true;
	while (batch->next_row < batch->rows && batch->count <= BATCH_ITEMS - DENSE_ZONE_MARKS)
	{
		uint32_t first = batch->next_row;
		uint32_t end = zone_end(first, batch->rows);
		uint32_t marked = marks_count(batch->marks + first / 64, end - first);

		if (marked >= DENSE_ZONE_MARKS)
		{
			if (batch->count > 0)
				return;
			batch->listed = false;
			batch->zone = first / ZONE_ROWS;
			batch->count = marked;
			batch->next_row = end;
			return;
		}
		if (marked > 0)
			kernels.lows_to_int32(lows, list_marks(batch, first, lows), (int32_t) first,
								  (int32_t *) batch->listed_rows + batch->count);
		batch->count += marked;
		batch->next_row = end;
	}
}

/*
 * Lists the elements of the marked rows "lows"; false if they did not all fit.  It copies their
 * codes from "unpacked", which begins at the element "base", or with none lists their places.
 */
ALWAYS_INLINE bool
take_elements(Batch *batch, uint32_t first, const uint16_t *lows, uint32_t marked,
			  const uint32_t *unpacked, uint32_t base)
{
	const uint32_t *starts = batch->unnest->starts + first % ZONE_ROWS;
	uint32_t count = batch->count;
	uint32_t skipped = batch->next_element;

	for (uint32_t i = 0; i < marked; i++)
	{
		uint32_t row = first + lows[i];
		uint32_t start = starts[lows[i]] + skipped;
		uint32_t length = starts[lows[i] + 1] - start;
		uint32_t taken = LESSER(length, BATCH_ITEMS - count);
		size_t at = 0;

		do
		{
			for (int half = 0; half < 2; half++, at += 4)
			{
				FourItems four = (FourItems){0, 1, 2, 3} + (start + (uint32_t) at);

				if (unpacked)
					four = *(const FourItems *) (unpacked + (start - base) + at);
				*(FourItems *) (batch->elements + count + at) = four;
				*(FourItems *) (batch->listed_rows + count + at) = (FourItems){0} + row;
			}
		} while (UNLIKELY(at < taken));
		count += taken;
		if (UNLIKELY(taken < length))
		{
			batch->count = count;
			batch->next_row = row;
			batch->next_element = skipped + taken;
			return false;
		}
		skipped = 0;
	}
	batch->count = count;
	batch->next_row = zone_end(first, batch->rows);
	batch->next_element = 0;
	return true;
}

/* Lists the elements of what is left of a zone; false if they did not all fit. */
static bool
list_elements(Batch *batch)
{
	uint16_t lows[ZONE_ROWS + KERNEL_SLACK / sizeof(Low)];
	RowReader *reader = batch->unnest;
	uint32_t first = batch->next_row & ~63U;
	uint32_t marked = list_marks(batch, first, lows);
	uint32_t done = lows_below(lows, marked, 1, batch->next_row - first);
	uint32_t before = batch->count;
	uint32_t start = reader->starts[first % ZONE_ROWS];
	uint32_t end = reader->starts[(zone_end(first, batch->rows) - 1) % ZONE_ROWS + 1];

	if (marked * (ZONE_ROWS / DENSE_ZONE_MARKS) >= zone_end(first, batch->rows) - first &&
		end - start <= UNPACKED_ELEMENTS_MAX && start < end)
	{
		row_reader_load_elements(reader, start, end);
		return take_elements(batch, first, lows + done, marked - done, reader->elements,
							 reader->first_element);
	}

	bool all = take_elements(batch, first, lows + done, marked - done, NULL, 0);
	uint32_t places[BATCH_ITEMS];

	memcpy(places, batch->elements + before, (batch->count - before) * sizeof(uint32_t));
	packed_gather(&reader->column->codes, places, batch->count - before, batch->elements + before);
	return all;
}

static void
next_elements(Batch *batch)
{
	batch->listed = true;
	do
	{
		batch->next_row = marks_next(batch->marks, batch->next_row, batch->rows);
		if (batch->next_row == batch->rows)
			return;
		if (batch->unnest->zone != batch->next_row / ZONE_ROWS)
			row_reader_enter_zone(batch->unnest, batch->next_row / ZONE_ROWS);
	} while (list_elements(batch));
}

bool
batch_next(Batch *batch)
{
	host_check_cancel();
	batch->count = 0;
	if (batch->unnest)
		next_elements(batch);
	else if (batch->list.rows)
		next_listed_rows(batch);
	else if (batch->limit < BATCH_ITEMS)
		next_few_rows(batch);
	else
		next_rows(batch);
	return batch->count > 0;
}

void
batch_rows(const Batch *batch, uint32_t *out)
{
	uint16_t lows[ZONE_ROWS + KERNEL_SLACK / sizeof(Low)];
	uint32_t first = batch->zone * ZONE_ROWS;

	if (batch->listed)
		memcpy(out, batch->listed_rows, batch->count * sizeof(uint32_t));
	else
		kernels.lows_to_int32(lows, list_marks(batch, first, lows), (int32_t) first,
							  (int32_t *) out);
}

void
batch_codes(const Batch *batch, Column *column, uint32_t *out)
{
	uint32_t first = batch->zone * ZONE_ROWS;

	HOST_ASSERT(!column->stored.multiple || batch->unnest->column == column);
	if (column->stored.multiple)
		memcpy(out, batch->elements, batch->count * sizeof(uint32_t));
	else if (batch->listed)
		packed_gather(&column->codes, batch->listed_rows, batch->count, out);
	else if (batch->count == ZONE_ROWS)
		packed_read(&column->codes, first, ZONE_ROWS, out);
	else
		packed_read_marked(&column->codes, first, zone_end(first, batch->rows), batch->marks, out);
}

void
batch_code_bounds(const Batch *batch, Column *column, uint32_t *least, uint32_t *greatest)
{
	*least = batch->listed ? 0 : column_zones(column)[2 * batch->zone];
	*greatest =
		batch->listed ? (uint32_t) column->codes.max : column_zones(column)[2 * batch->zone + 1];
}

static uint32_t
read_zone(Column *column, uint32_t zone, const Word *marks, uint32_t *out)
{
	uint32_t first = zone * ZONE_ROWS;
	uint32_t end = zone_end(first, column->rows);

	if (marks_next(marks, first, end) == end)
		return 0;
	return packed_read_marked(&column->codes, first, end, marks, out);
}

/* Zones are taken from both ends inward, so that in a sorted column few can change the bounds. */
bool
marked_code_bounds(Column *column, const Word *marks, uint32_t *least, uint32_t *greatest)
{
	const uint32_t *zones = column_zones(column);
	uint32_t null = column->stored.value_count;
	uint32_t low = null;
	uint32_t end = 0;
	uint32_t codes[BATCH_ROOM];

	for (uint32_t step = 0, total = zone_count(column->rows); step < total; step++)
	{
		uint32_t zone = step % 2 == 0 ? step / 2 : total - 1 - step / 2;

		if (zones[2 * zone] >= low && LESSER(zones[2 * zone + 1] + 1, null) <= end)
			continue;
		for (uint32_t i = 0, count = read_zone(column, zone, marks, codes); i < count; i++)
		{
			low = LESSER(low, codes[i]);
			end = GREATER(end, codes[i] == null ? 0 : codes[i] + 1);
		}
	}
	*least = low;
	*greatest = end - 1;
	return end > 0;
}

Word *
marked_codes(Column *column, const Word *marks)
{
	Word *present = marks_none(column->code_count);
	Batch *batch = host_alloc(sizeof(Batch));
	uint32_t codes[BATCH_ROOM];
	uint32_t missing = column->code_count;

	if (column->counts.count > 0 && marks_count(marks, column->rows) == column->rows)
	{
		for (uint32_t code = 0; code < column->code_count; code++)
			present[code / 64] |= (uint64_t) (packed_get(&column->counts, code) > 0) << code % 64;
		missing = 0;
	}
	for (batch_start(batch, column->rows, marks, NULL); missing > 0 && batch_next(batch);)
	{
		batch_codes(batch, column, codes);
		for (uint32_t i = 0; i < batch->count; i++)
		{
			missing -= !bit_test(present, codes[i]);
			bit_set(present, codes[i]);
		}
	}
	host_free(batch);
	return present;
}
