/*
 * ranking.c
 *		Selects by rank, with a heap of the best ranks so far.
 */
#include "index/ranking.h"

CodeSet
codes_before_rank(Ranking ranking, uint32_t rank)
{
	uint32_t values = ranking.column->stored.value_count;
	uint32_t count = LESSER(GREATER(rank, 1) - 1, values);
	CodeSet codes = ranking.descending ? code_set_of_range(values - count, values)
									   : code_set_of_range(0, count);

	if (rank_of_code(ranking, values) < rank)
		code_set_add(&codes, values, ranking.column->code_count);
	return codes;
}

/* If the zone's greatest code is NULL's, its greatest value is unknown. */
static uint32_t
best_rank_in_zone(Ranking ranking, uint32_t least, uint32_t greatest)
{
	uint32_t best = LESSER(rank_of_code(ranking, least), rank_of_code(ranking, greatest));

	return least < greatest ? LESSER(best, rank_of_code(ranking, greatest - 1)) : best;
}

static void
replace_greatest(uint32_t *heap, uint32_t size, uint32_t rank)
{
	uint32_t at = 0;

	for (uint32_t child = 1; child < size; at = child, child = 2 * at + 1)
	{
		child += child + 1 < size && heap[child + 1] > heap[child];
		if (heap[child] <= rank)
			break;
		heap[at] = heap[child];
	}
	heap[at] = rank;
}

/* Ids and times ascend with the rows, so a descending key is read from the end. */
uint32_t
nth_code(Ranking ranking, const Word *marks, uint32_t n)
{
	Column *column = ranking.column;
	const uint32_t *zones = column_zones(column);
	uint32_t *heap = memset(host_alloc(n * sizeof(uint32_t)), 0xFF, n * sizeof(uint32_t));
	uint32_t codes[ZONE_ROWS + PACK_SLACK];

	for (uint32_t step = 0, total = zone_count(column->rows); step < total; step++)
	{
		uint32_t zone = ranking.descending ? total - 1 - step : step;
		uint32_t first = zone * ZONE_ROWS;
		uint32_t end = LESSER(first + ZONE_ROWS, column->rows);

		if (best_rank_in_zone(ranking, zones[2 * zone], zones[2 * zone + 1]) >= heap[0] ||
			marks_next(marks, first, end) == end)
			continue;
		host_check_cancel();

		uint32_t count = packed_read_marked(&column->codes, first, end, marks, codes);

		for (uint32_t i = 0; i < count; i++)
		{
			uint32_t rank = rank_of_code(ranking, codes[ranking.descending ? count - 1 - i : i]);

			if (UNLIKELY(rank < heap[0]))
				replace_greatest(heap, n, rank);
		}
	}

	uint32_t code = code_of_rank(ranking, heap[0]);

	host_free(heap);
	return code;
}
