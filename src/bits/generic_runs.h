/*
 * generic_runs.h
 *		The kernels over runs, written once for every level.  See generic.h.
 */

/* The bits of a word from, and up to, a position in the chunk. */
#define BITS_FROM(position) (UINT64_MAX << ((position) % 64))
#define BITS_THROUGH(position) (UINT64_MAX >> (63 - (position) % 64))

/* Loading and sorting blocks, however empty, takes as long as this many steps of a plain merge. */
#define FEW_RUNS_MAX 8

/* Applies a mask to a word of "changed", or else counts the ones that it covers in "words". */
INLINE uint32_t
visit_word(BitOp op, bool storing, Word *changed, const Word *words, size_t at, uint64_t mask)
{
	uint64_t result = BIT_APPLY(op, words[at], mask);

	if (storing)
		changed[at] = result;
	return storing ? 0 : (uint32_t) __builtin_popcountll(result);
}

INLINE uint32_t
visit_runs(BitOp op, bool storing, Word *changed, const Word *words, const Run *runs, size_t n)
{
	uint32_t count = 0;

#pragma GCC unroll 2
	for (size_t i = 0; i < n; i++)
	{
		size_t first = runs[i].first;
		size_t last = runs[i].last;
		uint64_t mask = BITS_FROM(first);

		if (UNLIKELY((first ^ last) >= 64))
			for (size_t at = first / 64; at < last / 64; at++, mask = UINT64_MAX)
				count += visit_word(op, storing, changed, words, at, mask);
		count += visit_word(op, storing, changed, words, last / 64, mask & BITS_THROUGH(last));
	}
	return LESSER(count, CHUNK_IDS);
}

KERNEL void
runs_apply(BitOp op, Word *words, const Run *runs, uint32_t n)
{
	(void) WITH_CONSTANT_OP(visit_runs, op, true, words, words, runs, n);
}

KERNEL uint32_t
runs_count_in_words(const Run *runs, uint32_t n, const Word *words)
{
	return visit_runs(BIT_AND, false, NULL, words, runs, n);
}

KERNEL uint32_t
runs_count(const Run *runs, uint32_t n)
{
	Block spans = {0};

	for (uint32_t i = 0; i < n; i += BLOCK_LOWS)
		spans += block_at(LASTS, runs, n, i) - block_at(FIRSTS, runs, n, i);

	uint32_t count = n + block_sum(spans);

	return LESSER(count, CHUNK_IDS);
}

KERNEL uint32_t
runs_to_lows(const Run *runs, uint32_t n, uint32_t limit, Low *out)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < n; i++)
	{
		uint32_t length = (uint16_t) (runs[i].last - runs[i].first) + 1u;
		uint32_t end = LESSER(count + length, limit);
		Block lows = LANES + runs[i].first;

		for (; count < end; count += BLOCK_LOWS, lows += BLOCK_LOWS)
			block_store(out + count, lows);
		count = end;
	}
	return count;
}

/*
 * Merges the firsts of both sides into one order and the lasts into another.  Where a first is at
 * most the last one place before it, both sides cover the stretch between the two; where it is
 * more than one past, neither does.  Returns the runs stored, or else the members in common.
 */
INLINE uint32_t
overlay_runs(BitOp op, bool storing, const Run *a, uint32_t na, const Run *b, uint32_t nb, Run *out)
{
	Merge first_merge = {0};
	Merge last_merge = {0};
	Block previous = {0};
	Block spans = {0};
	uint32_t count = 0;

	for (uint32_t done = 0; done < na + nb; done += BLOCK_LOWS)
	{
		Block firsts = merge_next(&first_merge, FIRSTS, a, na, b, nb);
		Block lasts = merge_next(&last_merge, LASTS, a, na, b, nb);
		Block before = block_shift_in(previous, lasts);
		uint32_t lanes = first_lanes(na + nb - done) & UINT32_MAX << (done == 0);
		uint32_t overlaps = block_at_most(firsts, before);

		previous = lasts;
		if (op == BIT_OR)
		{
			lanes &= ~(overlaps | block_equal(firsts, before + 1));
			count += store_pairs((Low *) (out + count) + 1, before, firsts, lanes);
		}
		else if (storing)
			count += store_pairs((Low *) (out + count), firsts, before, lanes & overlaps);
		else
		{
			spans += block_max(before, firsts) - firsts;
			count += mask_count(lanes & overlaps);
		}
	}
	if (op == BIT_AND)
		return storing ? count : count + block_sum(spans);
	out[0].first = LESSER(a[0].first, b[0].first);
	out[count].last = GREATER(a[na - 1].last, b[nb - 1].last);
	return count + 1;
}

KERNEL uint32_t
intersect_runs(const Run *a, uint32_t na, const Run *b, uint32_t nb, Run *out)
{
	return overlay_runs(BIT_AND, true, a, na, b, nb, out);
}

/* One by one, each run joining the one before or following it. */
INLINE uint32_t
unite_few_runs(const Run *a, const Run *a_end, const Run *b, const Run *b_end, Run *out)
{
	uint32_t count = 0;
	int32_t first = 0;
	int32_t last = -2;

	while (a < a_end || b < b_end)
	{
		uint32_t next_a = a < a_end ? a->first : CHUNK_IDS;
		uint32_t next_b = b < b_end ? b->first : CHUNK_IDS;
		Run run = *(next_a <= next_b ? a : b);
		bool follows = run.first > last + 1;

		a += next_a <= next_b;
		b += next_a > next_b;
		count += follows;
		first = follows ? run.first : first;
		last = GREATER(last, run.last);
		out[count - 1] = (Run){(uint16_t) first, (uint16_t) last};
	}
	return count;
}

KERNEL uint32_t
unite_runs(const Run *a, uint32_t na, const Run *b, uint32_t nb, Run *out)
{
	if (na + nb <= FEW_RUNS_MAX)
		return unite_few_runs(a, a + na, b, b + nb, out);
	return overlay_runs(BIT_OR, true, a, na, b, nb, out);
}

/* Gives at most n + 1 runs. */
KERNEL uint32_t
invert_runs(const Run *runs, uint32_t n, Run *out)
{
	uint32_t count = 0;
	uint32_t next = 0;

	for (uint32_t i = 0; i < n; next = runs[i++].last + 1u)
		if (runs[i].first > next)
			out[count++] = (Run){(uint16_t) next, runs[i].first - 1};
	if (next < CHUNK_IDS)
		out[count++] = (Run){(uint16_t) next, UINT16_MAX};
	return count;
}

/* a - b is a and not b; a xor b is their union less their intersection. */
KERNEL uint32_t
subtract_runs(BitOp op, const Run *a, uint32_t na, const Run *b, uint32_t nb, Run *out)
{
	Run kept[COMBINED_RUNS_MAX + 1];
	Run either[COMBINED_RUNS_MAX + KERNEL_SLACK / sizeof(Run)];

	if (op == BIT_ANDNOT)
		return intersect_runs(a, na, kept, invert_runs(b, nb, kept), out);

	uint32_t kept_count = invert_runs(out, intersect_runs(a, na, b, nb, out), kept);
	uint32_t count =
		intersect_runs(either, unite_runs(a, na, b, nb, either), kept, kept_count, out);

	return LESSER(count, na + nb);
}

KERNEL uint32_t
runs_combine(BitOp op, const Run *a, uint32_t na, const Run *b, uint32_t nb, Run *out)
{
	if (op == BIT_AND)
		return intersect_runs(a, na, b, nb, out);
	return op == BIT_OR ? unite_runs(a, na, b, nb, out) : subtract_runs(op, a, na, b, nb, out);
}

KERNEL uint32_t
runs_count_common(const Run *a, uint32_t na, const Run *b, uint32_t nb)
{
	uint32_t count = overlay_runs(BIT_AND, false, a, na, b, nb, NULL);

	return LESSER(count, CHUNK_IDS);
}
