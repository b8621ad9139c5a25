/*
 * key_ranges.c
 *		Bisects a dictionary by bytes, and gathers rows' keys.
 */
#include "index/key_ranges.h"

#include "index/batch.h"
#include "index/narrow.h"

/* Finding a posting costs about as much as reading so many elements, or passing so many rows. */
#define ELEMENTS_PER_POSTING 16
#define ROWS_PER_POSTING 32
#define FEW_POSTINGS 64

/* 0 if the key begins with the prefix. */
static int
compare_with_prefix(Span key, Span prefix)
{
	int order = memcmp(key.bytes, prefix.bytes, LESSER(key.size, prefix.size));

	return order == 0 && key.size < prefix.size ? -1 : order;
}

/* The first code from "low" on whose comparison with the prefix is at least "order". */
static uint32_t
first_code_reaching(Column *keys, uint32_t low, Span prefix, int order)
{
	for (uint32_t high = keys->stored.value_count; low < high;)
		if (compare_with_prefix(column_bytes(keys, (low + high) / 2), prefix) < order)
			low = (low + high) / 2 + 1;
		else
			high = (low + high) / 2;
	return low;
}

CodeRange
codes_with_prefix(Column *keys, Span prefix)
{
	uint32_t first = first_code_reaching(keys, 0, prefix, 0);

	host_check_cancel();
	if (first == keys->stored.value_count ||
		compare_with_prefix(column_bytes(keys, first), prefix) != 0)
		return (CodeRange){first, first};
	return (CodeRange){first, first_code_reaching(keys, first + 1, prefix, 1)};
}

CodeRange
codes_of_key(Column *keys, Span key)
{
	uint32_t code = first_code_reaching(keys, 0, key, 0);

	host_check_cancel();
	if (code == keys->stored.value_count)
		return (CodeRange){code, code};

	Span found = column_bytes(keys, code);

	return (CodeRange){code, code + (found.size == key.size && !compare_with_prefix(found, key))};
}

static void
narrow_by_elements(Column *keys, CodeSet codes, Word *marks)
{
	Batch *batch = host_alloc(sizeof(Batch));
	Word *members = marks_none(keys->code_count);
	Word *tested = marks_copy(marks, keys->rows);

	for (size_t i = 0; i < codes.count; i++)
		marks_add_range(members, codes.ranges[i].first, codes.ranges[i].end);
	marks_clear(marks, keys->rows);
	for (batch_start(batch, keys->rows, tested, keys); batch_next(batch);)
		for (uint32_t i = 0; i < batch->count; i++)
			marks[batch->listed_rows[i] / 64] |= (uint64_t) bit_test(members, batch->elements[i])
												 << batch->listed_rows[i] % 64;
	host_free(batch->unnest);
	host_free(batch);
	host_free(members);
	host_free(tested);
}

/* A name may have a value of its own in every row, and so more postings than are worth reading. */
void
narrow_to_keys(Column *keys, CodeSet codes, Word *marks)
{
	uint64_t postings = 0;

	for (size_t i = 0; i < codes.count; i++)
		postings += code_range_size(codes.ranges[i]);

	uint64_t marked = postings > FEW_POSTINGS ? marks_count(marks, keys->rows) : keys->rows;
	uint64_t by_elements = marked * keys->codes.count / keys->rows / ELEMENTS_PER_POSTING +
						   LESSER(marked * ZONE_ROWS, keys->rows) / ROWS_PER_POSTING;

	if (postings > GREATER(by_elements, FEW_POSTINGS))
		narrow_by_elements(keys, codes, marks);
	else
		narrow_to_codes(keys, codes, marks);
}

void
narrow_to_range(Column *keys, CodeRange range, Word *marks)
{
	narrow_to_keys(keys, (CodeSet){&range, range.first < range.end, 1}, marks);
}

void
each_row_with_keys(Column *keys, const Word *marks, CodeRange one, CodeRange other,
				   RowKeysVisitor *visit, void *context)
{
	Batch *batch = host_alloc(sizeof(Batch));
	uint32_t *codes = NULL;
	size_t room = 0;
	uint32_t count = 0;
	uint32_t row = 0;

	for (batch_start(batch, keys->rows, marks, keys); batch_next(batch);)
	{
		uint16_t wanted[BATCH_ITEMS];
		uint32_t wanted_count = 0;

		for (uint32_t i = 0; i < batch->count; i++)
		{
			wanted[wanted_count] = (uint16_t) i;
			wanted_count +=
				code_range_has(one, batch->elements[i]) | code_range_has(other, batch->elements[i]);
		}

		/* A row may go on in the next batch. */
		MAKE_ROOM(codes, room, (size_t) count + wanted_count);
		for (uint32_t i = 0; i < wanted_count; i++)
		{
			if (batch->listed_rows[wanted[i]] != row && count > 0)
			{
				visit(context, row, (RowCodes){codes, count, false});
				count = 0;
			}
			row = batch->listed_rows[wanted[i]];
			codes[count++] = batch->elements[wanted[i]];
		}
	}
	if (count > 0)
		visit(context, row, (RowCodes){codes, count, false});
	if (codes)
		host_free(codes);
	host_free(batch->unnest);
	host_free(batch);
}
