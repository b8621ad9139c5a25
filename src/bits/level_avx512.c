/*
 * level_avx512.c
 *		The kernels for AVX-512, which has an instruction for nearly every primitive.
 */
#include "bits/kernels.h"
#include "bits/simd.h"

#if defined(__x86_64__)
#include <immintrin.h>

#define KERNEL static TARGET_AVX512
#define INLINE ALWAYS_INLINE TARGET_AVX512

#define BLOCK_LOWS 32
#define EIGHT_FROM(n) (n), (n) + 1, (n) + 2, (n) + 3, (n) + 4, (n) + 5, (n) + 6, (n) + 7
#define THIRTY_TWO_FROM(n)                                                                         \
	EIGHT_FROM(n), EIGHT_FROM((n) + 8), EIGHT_FROM((n) + 16), EIGHT_FROM((n) + 24)
#define LANES ((Block){THIRTY_TWO_FROM(0)})

typedef uint64_t Vector __attribute__((vector_size(64)));
typedef uint16_t Block __attribute__((vector_size(64)));
typedef uint8_t Bytes __attribute__((vector_size(64)));

INLINE Vector
vector_count(Vector bits)
{
	return (Vector) _mm512_popcnt_epi64((__m512i) bits);
}

/* Merging into a vector of ones would wait for the old value of its register, as GCC makes it. */
INLINE Block
block_load(const Low *lows, uint32_t n)
{
	__mmask32 present = _bzhi_u32(UINT32_MAX, LESSER(n, BLOCK_LOWS));

	return (Block) (_mm512_maskz_loadu_epi16(present, lows) | _mm512_movm_epi16(~present));
}

INLINE Block
block_min(Block a, Block b)
{
	return (Block) _mm512_min_epu16((__m512i) a, (__m512i) b);
}

INLINE Block
block_max(Block a, Block b)
{
	return (Block) _mm512_max_epu16((__m512i) a, (__m512i) b);
}

INLINE uint32_t
block_equal(Block a, Block b)
{
	return _mm512_cmpeq_epu16_mask((__m512i) a, (__m512i) b);
}

INLINE uint32_t
block_at_most(Block a, Block b)
{
	return _mm512_cmple_epu16_mask((__m512i) a, (__m512i) b);
}

INLINE Block
block_lookup(Block a, Block index)
{
	return (Block) _mm512_permutexvar_epi16((__m512i) index, (__m512i) a);
}

INLINE Block
block_lookup2(Block a, Block b, Block index)
{
	return (Block) _mm512_permutex2var_epi16((__m512i) a, (__m512i) index, (__m512i) b);
}

/* Merging into "a", where zeroing would do, avoids a false dependency on AMD's processors. */
INLINE Block
block_compress(Block a, uint32_t mask)
{
	return (Block) _mm512_mask_compress_epi16((__m512i) a, mask, (__m512i) a);
}

#define HAVE_ADD_IF_BELOW

INLINE Block
block_add_if_below(Block sums, uint16_t step, Block a, Block b)
{
	__mmask32 below = _mm512_cmplt_epu16_mask((__m512i) a, (__m512i) b);

	return (Block) _mm512_mask_add_epi16((__m512i) sums, below, (__m512i) sums,
										 _mm512_set1_epi16((short) step));
}

#define HAVE_DECODE_WORD

INLINE uint32_t
decode_word(uint64_t word, uint32_t base, Low *out)
{
	__m512i all = (__m512i) (Bytes){THIRTY_TWO_FROM(0), THIRTY_TWO_FROM(32)};
	__m512i places = _mm512_mask_compress_epi8(all, word, all);
	uint32_t count = (uint32_t) __builtin_popcountll(word);
	Block lows = (Block) _mm512_cvtepu8_epi16(_mm512_castsi512_si256(places));

	_mm512_storeu_si512(out, (__m512i) (lows + (uint16_t) base));
	if (count > BLOCK_LOWS)
	{
		lows = (Block) _mm512_cvtepu8_epi16(_mm512_extracti64x4_epi64(places, 1));
		_mm512_storeu_si512(out + BLOCK_LOWS, (__m512i) (lows + (uint16_t) base));
	}
	return count;
}

#define HAVE_DECODE_BYTES

/* Appends the bytes that are not zero, and their numbers from "first" on; returns how many. */
INLINE uint32_t
gather_bytes(Vector bits, uint16_t first, uint8_t *bytes, uint16_t *numbers)
{
	uint64_t used = _mm512_test_epi8_mask((__m512i) bits, (__m512i) bits);

	_mm512_storeu_si512(bytes, _mm512_mask_compress_epi8((__m512i) bits, used, (__m512i) bits));
	_mm512_storeu_si512(numbers, (__m512i) block_compress(LANES + first, (uint32_t) used));
	_mm512_storeu_si512(
		numbers + __builtin_popcount((uint32_t) used),
		(__m512i) block_compress(LANES + (uint16_t) (first + BLOCK_LOWS), (uint32_t) (used >> 32)));
	return (uint32_t) __builtin_popcountll(used);
}

/* As decode_word(), for eight such bytes. */
INLINE uint32_t
decode_bytes(uint64_t bytes, const uint16_t *numbers, Low *out)
{
	__m512i all = (__m512i) (Bytes){THIRTY_TWO_FROM(0), THIRTY_TWO_FROM(32)};
	__m512i places = _mm512_mask_compress_epi8(all, bytes, all);
	Block bases = (Block) _mm512_zextsi128_si512(_mm_loadu_si128((const __m128i *) numbers)) * 8;
	uint32_t count = (uint32_t) __builtin_popcountll(bytes);
	Block bits = (Block) _mm512_cvtepu8_epi16(_mm512_castsi512_si256(places));

	_mm512_storeu_si512(out, (__m512i) (block_lookup(bases, bits / 8) + bits % 8));
	if (count > BLOCK_LOWS)
	{
		bits = (Block) _mm512_cvtepu8_epi16(_mm512_extracti64x4_epi64(places, 1));
		_mm512_storeu_si512(out + BLOCK_LOWS, (__m512i) (block_lookup(bases, bits / 8) + bits % 8));
	}
	return count;
}

#include "bits/generic.h"

void
kernels_load_avx512(void)
{
	kernels = (Kernels) KERNEL_TABLE;
}
#endif
