/*
 * lanes.c
 *		Plain loops, which the compiler turns into vector code once for each level.
 */
#include "index/lanes.h"

#include "bits/simd.h"

ALWAYS_INLINE void
append_digit(const uint32_t *high, uint32_t radix, const uint32_t *low, size_t count, uint32_t *out)
{
	for (size_t i = 0; i < count; i++)
		out[i] = high[i] * radix + low[i];
}

ALWAYS_INLINE void
bounds(const uint32_t *codes, size_t count, uint32_t *least, uint32_t *greatest)
{
	uint32_t low = UINT32_MAX;
	uint32_t high = 0;

	for (size_t i = 0; i < count; i++)
	{
		low = LESSER(low, codes[i]);
		high = GREATER(high, codes[i]);
	}
	*least = low;
	*greatest = high;
}

ALWAYS_INLINE void
add_base(const uint32_t *codes, int64_t base, size_t count, int64_t *out)
{
	for (size_t i = 0; i < count; i++)
		out[i] = (int64_t) ((uint64_t) base + codes[i]);
}

ALWAYS_INLINE bool
find_code(const uint32_t *restrict codes, uint32_t code, size_t count, bool *restrict out)
{
	uint32_t found = 0;

	for (size_t i = 0; i < count; i++)
	{
		out[i] = codes[i] == code;
		found |= codes[i] == code;
	}
	return found != 0;
}

ALWAYS_INLINE bool
all_fit(const int64_t *values, size_t count, int bits)
{
	uint64_t above = 0;

	for (size_t i = 0; i < count; i++)
		above |= (uint64_t) values[i] + (UINT64_C(1) << (bits - 1));
	return above >> bits == 0;
}

/* "flip" is 0 to add, and all ones to subtract: a - b is a + ~b + 1. */
ALWAYS_INLINE bool
add(const int64_t *a, const int64_t *b, uint64_t flip, size_t count, int64_t *out)
{
	uint64_t overflow = 0;

	for (size_t i = 0; i < count; i++)
	{
		uint64_t left = (uint64_t) a[i];
		uint64_t right = (uint64_t) b[i] ^ flip;
		uint64_t result = left + right - flip;

		overflow |= (left ^ result) & (right ^ result);
		out[i] = (int64_t) result;
	}
	return overflow >> 63 == 0;
}

ALWAYS_INLINE bool
multiply(const int64_t *a, const int64_t *b, size_t count, int64_t *out)
{
	if (all_fit(a, count, 32) && all_fit(b, count, 32))
	{
		for (size_t i = 0; i < count; i++)
			out[i] = a[i] * b[i];
		return true;
	}
	for (size_t i = 0; i < count; i++)
	{
		/* Not straight into "out": GCC may read an operand again after it has stored the result. */
		int64_t product;

		if (__builtin_mul_overflow(a[i], b[i], &product))
			return false;
		out[i] = product;
	}
	return true;
}

ALWAYS_INLINE bool
divide(const int64_t *a, const int64_t *b, bool remainder, size_t count, int64_t *out)
{
	for (size_t i = 0; i < count; i++)
	{
		if (b[i] == 0 || (b[i] == -1 && a[i] == INT64_MIN))
			return false;
		out[i] = remainder ? a[i] % b[i] : a[i] / b[i];
	}
	return true;
}

ALWAYS_INLINE bool
calculate(Operation operation, const int64_t *a, const int64_t *b, size_t count, int bits,
		  int64_t *out)
{
	bool done = false;

	switch (operation)
	{
		case OPERATION_ADD:
		case OPERATION_SUBTRACT:
			done = add(a, b, operation == OPERATION_ADD ? 0 : UINT64_MAX, count, out);
			break;
		case OPERATION_MULTIPLY:
			done = multiply(a, b, count, out);
			break;
		case OPERATION_DIVIDE:
		case OPERATION_MODULO:
			done = divide(a, b, operation == OPERATION_MODULO, count, out);
			break;
	}
	return done && (bits == 64 || all_fit(out, count, bits));
}

ALWAYS_INLINE void
compare(int outcomes, const int64_t *a, const int64_t *b, size_t count, int64_t *out)
{
	int64_t less = (outcomes & OUTCOME_LESS) != 0;
	int64_t equal = (outcomes & OUTCOME_EQUAL) != 0;
	int64_t greater = (outcomes & OUTCOME_GREATER) != 0;

	for (size_t i = 0; i < count; i++)
		out[i] = a[i] < b[i] ? less : a[i] == b[i] ? equal : greater;
}

/* The halves of the values are summed apart, so that neither sum can overflow. */
ALWAYS_INLINE WideSum
sum(const int64_t *values, size_t count)
{
	int64_t high = 0;
	uint64_t low = 0;

	for (size_t i = 0; i < count; i++)
	{
		high += values[i] >> 32;
		low += (uint32_t) values[i];
	}
	return (WideSum) high * (INT64_C(1) << 32) + low;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): "target" is an attribute */
#define DEFINE_LEVEL(level, target)                                                                \
	static target void level##_append_digit(const uint32_t *high, uint32_t radix,                  \
											const uint32_t *low, uint32_t count, uint32_t *out)    \
	{                                                                                              \
		append_digit(high, radix, low, count, out);                                                \
	}                                                                                              \
	static target void level##_bounds(const uint32_t *codes, uint32_t count, uint32_t *least,      \
									  uint32_t *greatest)                                          \
	{                                                                                              \
		bounds(codes, count, least, greatest);                                                     \
	}                                                                                              \
	static target void level##_add_base(const uint32_t *codes, int64_t base, uint32_t count,       \
										int64_t *out)                                              \
	{                                                                                              \
		add_base(codes, base, count, out);                                                         \
	}                                                                                              \
	static target bool level##_find_code(const uint32_t *codes, uint32_t code, uint32_t count,     \
										 bool *out)                                                \
	{                                                                                              \
		return find_code(codes, code, count, out);                                                 \
	}                                                                                              \
	static target bool level##_calculate(Operation operation, const int64_t *a, const int64_t *b,  \
										 uint32_t count, int bits, int64_t *out)                   \
	{                                                                                              \
		return calculate(operation, a, b, count, bits, out);                                       \
	}                                                                                              \
	static target void level##_compare(int outcomes, const int64_t *a, const int64_t *b,           \
									   uint32_t count, int64_t *out)                               \
	{                                                                                              \
		compare(outcomes, a, b, count, out);                                                       \
	}                                                                                              \
	static target WideSum level##_sum(const int64_t *values, uint32_t count)                       \
	{                                                                                              \
		return sum(values, count);                                                                 \
	}                                                                                              \
	static const LaneKernels level##_kernels = {                                                   \
		level##_append_digit, level##_bounds,  level##_add_base, level##_find_code,                \
		level##_calculate,    level##_compare, level##_sum}
/* NOLINTEND(bugprone-macro-parentheses) */

/* On ARM this one uses NEON, which every such processor has. */
DEFINE_LEVEL(portable, );

#if defined(__x86_64__)
DEFINE_LEVEL(avx2, TARGET_AVX2);
DEFINE_LEVEL(avx512, TARGET_AVX512);
#endif

const LaneKernels *
lane_kernels(void)
{
#if defined(__x86_64__)
	if (simd_level == SIMD_AVX512)
		return &avx512_kernels;
	if (simd_level == SIMD_AVX2)
		return &avx2_kernels;
#endif
	return &portable_kernels;
}
