/*
 * generic_runs.h
 *		The kernels over runs, written once for every level.  See generic.h.
 */

/* The bits of a word from, and up to, a position in the chunk. */
#define BITS_FROM(position) (UINT64_MAX << ((position) % 64))
#define BITS_THROUGH(position) (UINT64_MAX >> (63 - (position) % 64))

INLINE void
apply_runs(BitOp op, Word *words, const Run *runs, uint32_t n)
{
	for (uint32_t i = 0; i < n; i++)
	{
		Run run = runs[i];
		uint32_t at = run.first / 64;
		uint64_t mask = BITS_FROM(run.first);

		for (; at < run.last / 64u; at++, mask = UINT64_MAX)
			words[at] = BIT_APPLY(op, words[at], mask);
		words[at] = BIT_APPLY(op, words[at], mask & BITS_THROUGH(run.last));
	}
}

KERNEL void
runs_apply(BitOp op, Word *words, const Run *runs, uint32_t n)
{
	WITH_CONSTANT_OP(apply_runs, op, words, runs, n);
}

KERNEL uint32_t
runs_count_in_words(const Run *runs, uint32_t n, const Word *words)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < n; i++)
	{
		Run run = runs[i];
		uint32_t at = run.first / 64;
		uint64_t mask = BITS_FROM(run.first);

		for (; at < run.last / 64u; at++, mask = UINT64_MAX)
			count += __builtin_popcountll(words[at] & mask);
		count += __builtin_popcountll(words[at] & mask & BITS_THROUGH(run.last));
	}
	return LESSER(count, CHUNK_IDS);
}

KERNEL uint32_t
runs_count(const Run *runs, uint32_t n)
{
	uint32_t count = n;

	for (uint32_t i = 0; i < n; i++)
		count += (uint16_t) (runs[i].last - runs[i].first);
	return LESSER(count, CHUNK_IDS);
}

KERNEL uint32_t
runs_to_lows(const Run *runs, uint32_t n, uint32_t limit, Low *out)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < n; i++)
		for (uint32_t low = runs[i].first; low <= runs[i].last && count < limit; low++)
			out[count++] = (uint16_t) low;
	return count;
}

KERNEL uint32_t
lows_in_runs(const Low *lows, uint32_t n, const Run *runs, uint32_t run_count, bool wanted,
			 Low *out)
{
	uint32_t count = 0;

	for (uint32_t i = 0, j = 0; i < n; i++)
	{
		while (j < run_count && runs[j].last < lows[i])
			j++;
		if (out != NULL)
			out[count] = lows[i];
		count += (j < run_count && runs[j].first <= lows[i]) == wanted;
	}
	return count;
}

/* Where membership changes: a run's first, then one past its last.  Past the end, no position. */
INLINE uint32_t
edge_at(const Run *runs, uint32_t n, uint32_t index)
{
	return index < 2 * n ? ((const Low *) runs)[index] + index % 2 : UINT32_MAX;
}

/* Sweeps the edges of both sides; a side is inside a run after an odd number of its edges. */
INLINE uint32_t
sweep_runs(BitOp op, const Run *a, uint32_t na, const Run *b, uint32_t nb, Run *out)
{
	uint32_t count = 0;

	for (uint32_t i = 0, j = 0; i < 2 * na || j < 2 * nb;)
	{
		uint32_t x = edge_at(a, na, i);
		uint32_t y = edge_at(b, nb, j);

		i += x <= y;
		j += y <= x;
		((Low *) out)[count] = (uint16_t) (LESSER(x, y) - count % 2);
		count += (BIT_APPLY(op, i, j) ^ count) % 2;
	}
	return count / 2;
}

KERNEL uint32_t
runs_combine(BitOp op, const Run *a, uint32_t na, const Run *b, uint32_t nb, Run *out)
{
	return WITH_CONSTANT_OP(sweep_runs, op, a, na, b, nb, out);
}

KERNEL uint32_t
runs_count_common(const Run *a, uint32_t na, const Run *b, uint32_t nb)
{
	uint32_t count = 0;

	for (uint32_t i = 0, j = 0; i < na && j < nb;)
	{
		Run x = a[i];
		Run y = b[j];
		int overlap = LESSER(x.last, y.last) - GREATER(x.first, y.first) + 1;

		count += GREATER(overlap, 0);
		i += x.last <= y.last;
		j += y.last <= x.last;
	}
	return LESSER(count, CHUNK_IDS);
}
