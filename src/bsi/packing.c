/*
 * packing.c
 *		Packs together the bits that a mask selects, and spreads them out again.
 *
 * With BMI2 a word takes one instruction.  Elsewhere it takes a step for each run of ones in the
 * mask, which is one step for consecutive ids and 16 at random.
 */
#include "bsi/packing.h"

#include "bits/simd.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

typedef uint64_t (*MoveBits)(uint64_t bits, uint64_t mask);

ALWAYS_INLINE uint64_t
move_by_runs(bool extract, uint64_t bits, uint64_t mask)
{
	uint64_t moved = 0;

	for (int packed = 0; mask != 0;)
	{
		int start = __builtin_ctzll(mask);
		uint64_t run = mask & ~(mask + (mask & -mask));

		moved |= extract ? (bits & run) >> (start - packed) : (bits << (start - packed)) & run;
		packed += 64 - __builtin_clzll(run) - start;
		mask ^= run;
	}
	return moved;
}

static inline uint64_t
extract_by_runs(uint64_t bits, uint64_t mask)
{
	return move_by_runs(true, bits, mask);
}

static inline uint64_t
deposit_by_runs(uint64_t bits, uint64_t mask)
{
	return move_by_runs(false, bits, mask);
}

ALWAYS_INLINE void
extract_with(MoveBits extract, Word *packed, size_t at, const Word *words, const Word *mask,
			 uint32_t n)
{
	uint64_t held = packed[at / 64];

	for (uint32_t i = 0; i < n; i++)
	{
		uint64_t bits = extract(words[i], mask[i]);
		uint64_t filled = held | bits << (at % 64);
		uint64_t spilled = bits >> 1 >> (63 - at % 64);
		size_t next = at + __builtin_popcountll(mask[i]);

		/* No branch: whether a word fills is as good as random.  Nothing spills unless it does. */
		held = spilled | (filled & (next / 64 - at / 64 - 1));
		packed[at / 64] = filled;
		at = next;
	}
	packed[at / 64] = held;
}

ALWAYS_INLINE void
deposit_with(MoveBits deposit, const Word *packed, size_t at, size_t last, Word *words,
			 const Word *mask, uint32_t n)
{
	for (uint32_t i = 0; i < n && at / 64 <= last; i++)
	{
		uint64_t selected = mask[i];
		uint64_t low = packed[at / 64] >> (at % 64);
		uint64_t high = packed[at / 64 + (at / 64 < last)] << 1 << (63 - at % 64);

		words[i] |= deposit(low | high, selected);
		at += __builtin_popcountll(selected);
	}
}

#if defined(__x86_64__)
static inline TARGET_AVX2 uint64_t
extract_by_bmi(uint64_t bits, uint64_t mask)
{
	return _pext_u64(bits, mask);
}

static inline TARGET_AVX2 uint64_t
deposit_by_bmi(uint64_t bits, uint64_t mask)
{
	return _pdep_u64(bits, mask);
}

static TARGET_AVX2 void
extract_with_bmi(Word *packed, size_t at, const Word *words, const Word *mask, uint32_t n)
{
	extract_with(extract_by_bmi, packed, at, words, mask, n);
}

static TARGET_AVX2 void
deposit_with_bmi(const Word *packed, size_t at, size_t last, Word *words, const Word *mask,
				 uint32_t n)
{
	deposit_with(deposit_by_bmi, packed, at, last, words, mask, n);
}
#endif

void
bits_extract(Word *packed, uint32_t at, const Word *words, const Word *mask, uint32_t n)
{
#if defined(__x86_64__)
	if (simd_level >= SIMD_AVX2)
	{
		extract_with_bmi(packed, at, words, mask, n);
		return;
	}
#endif
	extract_with(extract_by_runs, packed, at, words, mask, n);
}

void
bits_deposit(const Word *packed, uint32_t at, uint32_t packed_words, Word *words, const Word *mask,
			 uint32_t n)
{
#if defined(__x86_64__)
	if (simd_level >= SIMD_AVX2)
	{
		deposit_with_bmi(packed, at, packed_words - 1, words, mask, n);
		return;
	}
#endif
	deposit_with(deposit_by_runs, packed, at, packed_words - 1, words, mask, n);
}
