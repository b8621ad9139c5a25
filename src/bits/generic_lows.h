/*
 * generic_lows.h
 *		The kernels over sorted lows, written once for every level.  See generic.h.
 */

/*
 * A binary search costs about as much as stepping over two blocks, so it wins when one side has
 * more than two blocks for each low of the other.
 */
#define IS_SKEWED(few, many) ((many) / (2 * BLOCK_LOWS + 4) > (few))

/* Lows are widened this many at a time: a fixed count, which compilers turn into vector code. */
#define WIDEN_LOWS 16

/* Stores the lanes in the mask, if there is anywhere to; returns the new count. */
INLINE uint32_t
append_lanes(Low *out, uint32_t count, Block block, uint32_t mask)
{
	if (out != NULL)
		block_store(out + count, block_compress(block, mask));
	return count + mask_count(mask);
}

/* The lows that are, or are not, in a list of lows or runs; "firsts" and "lasts" say which. */
INLINE uint32_t
filter_by_blocks(Column firsts, Column lasts, const Low *lows, uint32_t n, const void *list,
				 uint32_t length, bool wanted, Low *out)
{
	uint32_t flip = wanted ? 0 : UINT32_MAX;
	uint32_t found = 0;
	uint32_t count = 0;
	uint32_t i = 0;

	for (uint32_t j = 0; i < n && j < length;)
	{
		uint32_t low_end = lows[LESSER(i + BLOCK_LOWS, n) - 1];
		uint32_t list_end = column_at(lasts, list, LESSER(j + BLOCK_LOWS, length) - 1);
		Block block = block_at(LOWS, lows, n, i);

		/* Padding repeats the list's last value, so that it matches nothing new. */
		Block limit = (Block){0} + (uint16_t) list_end;
		Block ends = block_min(block_at(lasts, list, length, j), limit);
		Block index = block_search(ends, block);

		if (lasts == LOWS)
			found |= block_equal(block, block_lookup(ends, index));
		else
			found |= block_at_most(block, limit) &
					 block_at_most(block_lookup(block_at(firsts, list, length, j), index), block);

		/* All ones once no later block of the list can hold any of these lows. */
		uint32_t settled = -(uint32_t) ((low_end <= list_end) | (j + BLOCK_LOWS >= length));

		count = append_lanes(out, count, block, (found ^ flip) & first_lanes(n - i) & settled);
		found &= ~settled;
		i += BLOCK_LOWS & settled;
		j += BLOCK_LOWS * (list_end <= low_end);
	}
	if (wanted || i >= n)
		return count;
	if (out != NULL)
		memcpy(out + count, lows + i, (n - i) * sizeof(Low));
	return count + n - i;
}

/* The same by a binary search for each low.  The searches do not wait for one another. */
INLINE uint32_t
filter_by_search(Column firsts, Column lasts, const Low *lows, uint32_t n, const void *list,
				 uint32_t length, bool wanted, Low *out)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < n; i++)
	{
		uint16_t low = lows[i];
		uint32_t at = lasts == LOWS ? lows_below(list, length - 1, 1, low)
									: runs_below(list, length - 1, low);
		uint16_t first = column_at(firsts, list, at);
		uint16_t last = column_at(lasts, list, at);

		if (out != NULL)
			out[count] = low;
		count += ((first <= low) & (low <= last)) == wanted;
	}
	return count;
}

INLINE uint32_t
filter_lows(Column firsts, Column lasts, const Low *lows, uint32_t n, const void *list,
			uint32_t length, bool wanted, Low *out)
{
	if (IS_SKEWED(n, length))
		return filter_by_search(firsts, lasts, lows, n, list, length, wanted, out);
	return filter_by_blocks(firsts, lasts, lows, n, list, length, wanted, out);
}

INLINE uint32_t
intersect_lows(const Low *a, uint32_t na, const Low *b, uint32_t nb, Low *out)
{
	return filter_lows(LOWS, LOWS, na <= nb ? a : b, LESSER(na, nb), na <= nb ? b : a,
					   GREATER(na, nb), true, out);
}

/* Merges both sides, then drops one of each equal pair for BIT_OR, and both for BIT_XOR. */
INLINE uint32_t
merge_lows(BitOp op, const Low *a, uint32_t na, const Low *b, uint32_t nb, Low *out)
{
	Merge merge = {0};
	Block previous = {0};
	uint32_t count = 0;

	for (uint32_t done = 0; done < na + nb; done += BLOCK_LOWS)
	{
		Block block = merge_next(&merge, LOWS, a, na, b, nb);
		uint32_t lanes = first_lanes(na + nb - done);
		uint32_t repeats =
			block_equal(block, block_shift_in(previous, block)) & lanes & UINT32_MAX << (done == 0);

		if (op == BIT_XOR)
		{
			count -= repeats & (count > 0);
			repeats |= repeats >> 1;
		}
		count = append_lanes(out, count, block, lanes & ~repeats);
		previous = block;
	}
	return count;
}

KERNEL uint32_t
lows_combine(BitOp op, const Low *a, uint32_t na, const Low *b, uint32_t nb, Low *out)
{
	if (op == BIT_AND)
		return intersect_lows(a, na, b, nb, out);
	if (op == BIT_ANDNOT)
		return filter_lows(LOWS, LOWS, a, na, b, nb, false, out);
	return op == BIT_OR ? merge_lows(BIT_OR, a, na, b, nb, out)
						: merge_lows(BIT_XOR, a, na, b, nb, out);
}

KERNEL uint32_t
lows_count_common(const Low *a, uint32_t na, const Low *b, uint32_t nb)
{
	return intersect_lows(a, na, b, nb, NULL);
}

KERNEL uint32_t
lows_in_runs(const Low *lows, uint32_t n, const Run *runs, uint32_t run_count, bool wanted,
			 Low *out)
{
	return filter_lows(FIRSTS, LASTS, lows, n, runs, run_count, wanted, out);
}

KERNEL uint32_t
lows_in_words(const Low *lows, uint32_t n, const Word *words, bool wanted, Low *out)
{
	uint32_t count = 0;

	if (out == NULL)
	{
#pragma GCC unroll 4
		for (uint32_t i = 0; i < n; i++)
			count += bit_test(words, lows[i]);
		return wanted ? count : n - count;
	}
#pragma GCC unroll 4
	for (uint32_t i = 0; i < n; i++)
	{
		uint16_t low = lows[i];

		out[count] = low;
		count += bit_test(words, low) == wanted;
	}
	return count;
}

/* Counts the gaps between neighbours, up to "enough", and stores each as the lows at its sides. */
INLINE uint32_t
find_gaps(const Low *lows, uint32_t n, uint32_t enough, Low *out)
{
	uint32_t count = 0;

	for (uint32_t i = 1; i < n && count < enough; i += BLOCK_LOWS)
	{
		Block before = block_load(lows + i - 1, n - i);
		Block after = block_load(lows + i, n - i);
		uint32_t gaps = ~block_equal(before + 1, after) & first_lanes(n - i);

		count += out != NULL ? store_pairs(out + 2 * (size_t) count, before, after, gaps)
							 : mask_count(gaps);
	}
	return count;
}

KERNEL uint32_t
lows_count_runs(const Low *lows, uint32_t n, uint32_t enough)
{
	return find_gaps(lows, n, enough, NULL) + (n > 0);
}

KERNEL uint32_t
lows_to_runs(const Low *lows, uint32_t n, Run *out)
{
	if (n == 0)
		return 0;

	uint32_t gaps = find_gaps(lows, n, UINT32_MAX, (Low *) out + 1);

	out[0].first = lows[0];
	out[gaps].last = lows[n - 1];
	return gaps + 1;
}

INLINE void
widen_lows(bool wide, const Low *restrict lows, size_t start, size_t n, uint64_t base,
		   void *restrict out)
{
	for (size_t i = 0; i < n; i++)
		if (wide)
			((uint64_t *) out)[start + i] = base + lows[start + i];
		else
			((uint32_t *) out)[start + i] = (uint32_t) base + lows[start + i];
}

INLINE void
widen_all_lows(bool wide, const Low *lows, size_t n, uint64_t base, void *out)
{
	if (n < WIDEN_LOWS)
	{
		widen_lows(wide, lows, 0, n, base, out);
		return;
	}
	for (size_t i = 0; i < n - WIDEN_LOWS; i += WIDEN_LOWS)
		widen_lows(wide, lows, i, WIDEN_LOWS, base, out);
	widen_lows(wide, lows, n - WIDEN_LOWS, WIDEN_LOWS, base, out);
}

KERNEL void
lows_to_int32(const Low *restrict lows, uint32_t n, int32_t base, int32_t *restrict out)
{
	widen_all_lows(false, lows, n, (uint64_t) base, out);
}

KERNEL void
lows_to_int64(const Low *restrict lows, uint32_t n, int64_t base, int64_t *restrict out)
{
	widen_all_lows(true, lows, n, (uint64_t) base, out);
}

INLINE void
apply_lows(BitOp op, Word *words, const Low *lows, uint32_t n)
{
	for (uint32_t i = 0; i < n; i++)
	{
		uint32_t low = lows[i];

		words[low / 64] = BIT_APPLY(op, words[low / 64], UINT64_C(1) << (low % 64));
	}
}

KERNEL void
lows_apply(BitOp op, Word *words, const Low *lows, uint32_t n)
{
	WITH_CONSTANT_OP(apply_lows, op, words, lows, n);
}
