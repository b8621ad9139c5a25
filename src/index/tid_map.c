/*
 * tid_map.c
 *		The way from a segment's row numbers to TIDs.
 *
 * It takes about four bytes for each table block, and nothing for a row while no block has gaps.
 */
#include "index/segment.h"

void
tid_map_open(TidMap *map, const Segment *segment)
{
	const StoredSegment *stored = &segment->stored;
	Packed block_rows;

	if (stored->blocks.count == 0 || stored->blocks.count > segment->rows ||
		stored->block_rows.count != stored->blocks.count + 1 ||
		stored->block_rows.max != segment->rows || stored->gaps.count != segment->rows ||
		stored->gaps.max >= BLOCK_ROWS_MAX || segment_last_block(segment) >= UINT32_MAX)
		fail_index("a segment's map of rows contradicts itself");
	map->first_block = stored->first_block;
	map->block_count = stored->blocks.count;
	map->rows = segment->rows;
	packed_open(&map->blocks, segment->stream, stored->blocks);
	packed_open(&map->gaps, segment->stream, stored->gaps);
	packed_open(&block_rows, segment->stream, stored->block_rows);
	map->block_rows = packed_read_all(&block_rows);
	map->narrow_blocks = map->blocks.width <= PACK_WIDTH_MAX ? packed_read_all(&map->blocks) : NULL;
	if (map->block_rows[0] != 0 || map->block_rows[map->block_count] != map->rows)
		fail_index("a segment's map leaves out rows");
}

uint32_t
tid_map_find_row(const TidMap *map, uint32_t row, uint32_t start)
{
	uint32_t step = 1;

	while (start + step < map->block_count && map->block_rows[start + step] <= row)
	{
		start += step;
		step *= 2;
	}
	while ((step /= 2) > 0)
		if (start + step < map->block_count && map->block_rows[start + step] <= row)
			start += step;
	return start;
}

uint32_t
tid_map_offsets(const TidMap *map, BlockRows block, const Word *marks, uint32_t *rows,
				uint32_t *offsets)
{
	uint32_t count = 0;

	for (uint32_t base = block.first; base < block.end; base = (base | 63) + 1)
	{
		uint64_t word = marks[base / 64] >> base % 64;

		if (block.end - base < 64)
			word &= (UINT64_C(1) << (block.end - base)) - 1;
		for (; word != 0; word &= word - 1)
			rows[count++] = base + __builtin_ctzll(word);
	}
	if (map->gaps.width == 0)
	{
		for (uint32_t i = 0; i < count; i++)
			offsets[i] = rows[i] - block.first + 1;
		return count;
	}
	packed_gather(&map->gaps, rows, count, offsets);
	for (uint32_t i = 0; i < count; i++)
		offsets[i] = LESSER(offsets[i] + rows[i] - block.first + 1, BLOCK_ROWS_MAX);
	return count;
}

void
tid_map_tids(const TidMap *map, const uint32_t *rows, uint32_t count, Tid *out)
{
	BlockRows block = {0};

	for (uint32_t i = 0, index = 0; i < count; i++)
	{
		if (rows[i] >= block.end)
		{
			index = tid_map_find_row(map, rows[i], index);
			block = tid_map_block(map, index);
		}
		out[i] = tid_make(block.block, tid_map_offset(map, block, rows[i]));
	}
}

Tid *
segment_tids(const Segment *segment)
{
	Tid *tids = host_alloc(segment->rows * sizeof(Tid));
	TidMap map;

	tid_map_open(&map, segment);

	uint32_t *gaps = packed_read_all(&map.gaps);

	for (uint32_t index = 0; index < map.block_count; index++)
	{
		BlockRows block = tid_map_block(&map, index);

		for (uint32_t row = block.first; row < block.end; row++)
			tids[row] =
				tid_make(block.block, LESSER(gaps[row] + row - block.first + 1, BLOCK_ROWS_MAX));
	}
	host_free(gaps);
	return tids;
}
