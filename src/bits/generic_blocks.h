/*
 * generic_blocks.h
 *		Searching and merging within registers, for the kernels over lows and runs.  See generic.h.
 *
 * Nothing here branches on the data: with lists of a few blocks, one misprediction would cost as
 * much as all the work.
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

/* The values from "start" on, padded with UINT16_MAX; "start" may be past the end. */
INLINE Block
block_at(Column column, const void *list, uint32_t length, uint32_t start)
{
	start = LESSER(start, length);
	if (column == LOWS)
		return block_load((const Low *) list + start, length - start);

	const Low *ends = (const Low *) list + 2 * (size_t) start;
	uint32_t n = 2 * (length - start);
	uint32_t half = LESSER(n, BLOCK_LOWS);

	return block_lookup2(block_load(ends, n), block_load(ends + half, n - half),
						 LANES * 2 + (uint16_t) (column == LASTS));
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

/* For each needle, the first lane of "sorted" that is not below it, or else the last lane. */
INLINE Block
block_search(Block sorted, Block needles)
{
	Block index = {0};

#pragma GCC unroll 5
	for (uint16_t step = BLOCK_LOWS / 2; step > 0; step /= 2)
	{
		Block probes = block_lookup(block_lookup(sorted, (LANES | (uint16_t) (step - 1))), index);

		index |= (Block) (probes < needles) & step;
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
	Block rising = block_at(column, a, na, merge->from_a);
	Block falling = block_lookup(block_at(column, b, nb, merge->from_b), LANES ^ (BLOCK_LOWS - 1));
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
