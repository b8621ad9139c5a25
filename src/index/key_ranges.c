/*
 * key_ranges.c
 *		Bisects a dictionary by bytes, and gathers rows' keys.
 */
#include "index/key_ranges.h"

#include "index/batch.h"
#include "index/narrow.h"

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

void
narrow_to_range(Column *keys, CodeRange range, Word *marks)
{
	narrow_to_codes(keys, (CodeSet){&range, range.first < range.end}, marks);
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
