/*
 * generic_blocks.h
 *		Searching and merging within registers, for the kernels over lows and runs.  See generic.h.
 *
 * Within a block nothing branches on the data, since one misprediction costs as much as the work.
 */

typedef Block StoredBlock __attribute__((aligned(1), may_alias));

/* An ascending sequence: a list of lows, or one end of each in a list of runs. */
typedef enum Column
{
	LOWS,
	FIRSTS,
	LASTS
} Column;

/* How many values a merge has taken from each side, padding included. */
typedef struct Merge
{
	uint32_t from_a;
	uint32_t from_b;
} Merge;

INLINE uint32_t
first_lanes(uint32_t n)
{
	return (uint32_t) ((UINT64_C(1) << LESSER(n, BLOCK_LOWS)) - 1);
}

INLINE uint32_t
mask_count(uint32_t mask)
{
	return BLOCK_LOWS == 1 ? mask : (uint32_t) __builtin_popcount(mask);
}

INLINE void
block_store(Low *out, Block block)
{
	*(StoredBlock *) out = block;
}

INLINE uint16_t
column_at(Column column, const void *list, size_t index)
{
	return ((const Low *) list)[column == LOWS ? index : 2 * index + (column == LASTS)];
}

INLINE Block
block_of(uint16_t value)
{
	return (Block){0} + value;
}

/* The values from "start" on, padded with UINT16_MAX; "start" may be past the end. */
INLINE Block
block_at(Column column, const void *list, uint32_t length, uint32_t start)
{
	size_t width = column == LOWS ? 1 : 2;
	Block halves[2];

	if (LIKELY(start + BLOCK_LOWS <= length))
#pragma GCC unroll 2
		for (size_t i = 0; i < width; i++)
			halves[i] = ((const StoredBlock *) ((const Low *) list + width * start))[i];
	else
#pragma GCC unroll 2
		for (size_t i = 0; i < width; i++)
		{
			size_t at = LESSER(width * start + i * BLOCK_LOWS, width * length);

			halves[i] = block_load((const Low *) list + at, width * length - at);
		}
	if (column == LOWS)
		return halves[0];
	return block_lookup2(halves[0], halves[1], LANES * 2 + (uint16_t) (column == LASTS));
}

/* In every lane, the last value of the block from "start" on that is not padding. */
INLINE Block
block_end(Column column, const void *list, uint32_t length, uint32_t start)
{
	return block_of(
		column_at(column, list, BLOCK_LOWS == 1 ? start : LESSER(start + BLOCK_LOWS, length) - 1));
}

/* Is there a whole block from "start" on, with all its values below "bound"? */
INLINE bool
block_is_below(Column column, const void *list, uint32_t length, uint32_t start, uint32_t bound)
{
	return BLOCK_LOWS > 1 && start + BLOCK_LOWS <= length &&
		   column_at(column, list, start + BLOCK_LOWS - 1) < bound;
}

/* The value before each lane's: the last of "previous", then all but the last of "block". */
INLINE Block
block_shift_in(Block previous, Block block)
{
	return block_lookup2(previous, block, LANES + (BLOCK_LOWS - 1));
}

/* Stores a's and b's value for each lane in the mask; returns how many pairs. */
INLINE uint32_t
store_pairs(Low *out, Block a, Block b, uint32_t mask)
{
	a = block_compress(a, mask);
	b = block_compress(b, mask);
	for (uint16_t start = 0; start < 2 * BLOCK_LOWS; start += BLOCK_LOWS)
	{
		Block place = LANES + start;

		block_store(out + start, block_lookup2(a, b, (place >> 1) + (place & 1) * BLOCK_LOWS));
	}
	return mask_count(mask);
}

/* Modulo 2^16. */
INLINE uint16_t
block_sum(Block block)
{
#pragma GCC unroll 5
	for (uint16_t step = BLOCK_LOWS / 2; step > 0; step /= 2)
		block += block_lookup(block, LANES ^ step);
	return block[0];
}

#ifndef HAVE_ADD_IF_BELOW
INLINE Block
block_add_if_below(Block sums, uint16_t step, Block a, Block b)
{
	return sums + ((Block) (a < b) & step);
}
#endif

/* For each needle, the first lane of "sorted" that is not below it, or else the last lane. */
INLINE Block
block_search(Block sorted, Block needles)
{
	uint16_t half = BLOCK_LOWS / 2;
	Block index =
		block_add_if_below((Block){0}, half, block_lookup(sorted, block_of(half - 1)), needles);

#pragma GCC unroll 4
	for (uint16_t step = half / 2; step > 0; step /= 2)
	{
		Block probes = block_lookup(block_lookup(sorted, LANES | (uint16_t) (step - 1)), index);

		index = block_add_if_below(index, step, probes, needles);
	}
	return index;
}

/*
 * The next block of the merge of two columns.  One side against the other reversed yields their
 * least values, rising and then falling, which Batcher's network sorts.  The next step waits only
 * for the comparison, not for the sort.
 */
INLINE Block
merge_next(Merge *merge, Column column, const void *a, uint32_t na, const void *b, uint32_t nb)
{
	uint32_t i = merge->from_a;
	uint32_t j = merge->from_b;
	Block rising = block_at(column, a, na, i);
	Block falling = block_at(column, b, nb, j);

	/* Skewed sizes and clusters often leave a whole block with nothing to merge. */
	if (block_is_below(column, a, na, i, j < nb ? column_at(column, b, j) : CHUNK_IDS))
	{
		merge->from_a += BLOCK_LOWS;
		return rising;
	}
	if (block_is_below(column, b, nb, j, i < na ? column_at(column, a, i) : CHUNK_IDS))
	{
		merge->from_b += BLOCK_LOWS;
		return falling;
	}
	falling = block_lookup(falling, LANES ^ (BLOCK_LOWS - 1));

	Block least = block_min(rising, falling);
	uint32_t taken = mask_count(block_at_most(rising, falling));

	merge->from_a += taken;
	merge->from_b += BLOCK_LOWS - taken;
#pragma GCC unroll 5
	for (uint16_t step = BLOCK_LOWS / 2; step > 0; step /= 2)
	{
		Block partners = block_lookup(least, LANES ^ step);
		Block is_upper = (Block) ((LANES & step) != 0);

		least = (block_max(least, partners) & is_upper) | (block_min(least, partners) & ~is_upper);
	}
	return least;
}
