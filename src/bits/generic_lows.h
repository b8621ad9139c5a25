/*
 * generic_lows.h
 *		The kernels over sorted lows, written once for every level.  See generic.h.
 */

INLINE uint32_t
merge_lows(BitOp op, bool storing, const Low *a, uint32_t na, const Low *b, uint32_t nb, Low *out)
{
	uint32_t i = 0;
	uint32_t j = 0;
	uint32_t count = 0;

	while (i < na && j < nb)
	{
		uint16_t x = a[i];
		uint16_t y = b[j];

		if (storing)
			out[count] = LESSER(x, y);
		count += x == y ? op_keeps_common(op) : x < y ? op_keeps_left(op) : op_keeps_right(op);
		i += x <= y;
		j += y <= x;
	}
	for (; op_keeps_left(op) && i < na; i++)
		out[count++] = a[i];
	for (; op_keeps_right(op) && j < nb; j++)
		out[count++] = b[j];
	return count;
}

KERNEL uint32_t
lows_combine(BitOp op, const Low *a, uint32_t na, const Low *b, uint32_t nb, Low *out)
{
	return WITH_CONSTANT_OP(merge_lows, op, true, a, na, b, nb, out);
}

KERNEL uint32_t
lows_count_common(const Low *a, uint32_t na, const Low *b, uint32_t nb)
{
	return merge_lows(BIT_AND, false, a, na, b, nb, NULL);
}

KERNEL uint32_t
lows_in_words(const Low *lows, uint32_t n, const Word *words, bool wanted, Low *out)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < n; i++)
	{
		if (out != NULL)
			out[count] = lows[i];
		count += bit_test(words, lows[i]) == wanted;
	}
	return count;
}

KERNEL uint32_t
lows_count_runs(const Low *lows, uint32_t n, uint32_t enough)
{
	uint32_t count = n > 0;

	for (uint32_t i = 1; i < n && count < enough; i++)
		count += (uint16_t) (lows[i] - lows[i - 1]) != 1;
	return count;
}

KERNEL uint32_t
lows_to_runs(const Low *lows, uint32_t n, Run *out)
{
	uint32_t count = 0;

	if (n == 0)
		return 0;
	out[0].first = lows[0];
	for (uint32_t i = 1; i < n; i++)
	{
		out[count].last = lows[i - 1];
		out[count + 1].first = lows[i];
		count += (uint16_t) (lows[i] - lows[i - 1]) != 1;
	}
	out[count].last = lows[n - 1];
	return count + 1;
}

KERNEL void
lows_to_int32(const Low *lows, uint32_t n, int32_t base, int32_t *out)
{
	for (uint32_t i = 0; i < n; i++)
		out[i] = (int32_t) ((uint32_t) base + lows[i]);
}

KERNEL void
lows_to_int64(const Low *lows, uint32_t n, int64_t base, int64_t *out)
{
	for (uint32_t i = 0; i < n; i++)
		out[i] = (int64_t) ((uint64_t) base + lows[i]);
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
