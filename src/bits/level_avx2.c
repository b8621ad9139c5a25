/*
 * level_avx2.c
 *		The kernels for AVX2.  Blocks are 128 bits wide, because its shuffles reach no further.
 */
#include "bits/kernels.h"
#include "bits/simd.h"

#if defined(__x86_64__)
#include <immintrin.h>

#define KERNEL static TARGET_AVX2
#define INLINE ALWAYS_INLINE TARGET_AVX2

typedef uint64_t Vector __attribute__((vector_size(32)));
typedef uint16_t Block __attribute__((vector_size(16)));

/* Looks each half of a byte up in a table of counts, then sums the bytes of each word. */
INLINE Vector
vector_count(Vector bits)
{
	__m256i table =
		_mm256_broadcastsi128_si256(_mm_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4));
	__m256i low = _mm256_shuffle_epi8(table, (__m256i) (bits & 0x0f0f0f0f0f0f0f0f));
	__m256i high = _mm256_shuffle_epi8(table, (__m256i) (bits >> 4 & 0x0f0f0f0f0f0f0f0f));

	return (Vector) _mm256_sad_epu8(_mm256_add_epi8(low, high), _mm256_setzero_si256());
}

INLINE Block
bytes_lookup(Block a, Block index)
{
	return (Block) _mm_shuffle_epi8((__m128i) a, (__m128i) index);
}

/* A masked load takes the lows two by two. */
INLINE Block
load_short(const Low *lows, uint32_t n)
{
	Block seconds = {1, 1, 3, 3, 5, 5, 7, 7};
	Block twos = (Block) _mm_maskload_epi32((const int *) lows, (__m128i) (seconds < (uint16_t) n));

	return n % 2 == 0 ? twos : twos | ((Block) (seconds == (uint16_t) n) & lows[n - 1]);
}

INLINE Block
block_min(Block a, Block b)
{
	return (Block) _mm_min_epu16((__m128i) a, (__m128i) b);
}

INLINE Block
block_max(Block a, Block b)
{
	return (Block) _mm_max_epu16((__m128i) a, (__m128i) b);
}

INLINE uint32_t
block_equal(Block a, Block b)
{
	return (uint32_t) _mm_movemask_epi8(_mm_packs_epi16((__m128i) (a == b), _mm_setzero_si128()));
}

INLINE uint32_t
block_at_most(Block a, Block b)
{
	return block_equal(a, block_min(a, b));
}

/* Comparing takes the whole width, and no shuffle. */
#define PAIRED_LOWS 16

/* Two lows of "b" are broadcast at once, and meet those of "a" both ways round. */
INLINE uint32_t
match_pairs(const Low *a, const Low *b)
{
	__m256i straight = _mm256_loadu_si256((const __m256i *) a);
	__m256i swapped = _mm256_slli_epi32(straight, 16) | _mm256_srli_epi32(straight, 16);
	__m256i found = {0};
	__m256i found_swapped = {0};

#pragma GCC unroll 8
	for (int i = 0; i < PAIRED_LOWS; i += 2)
	{
		__m256i two = _mm256_set1_epi32((int) *(const Stored32 *) (b + i));

		found |= _mm256_cmpeq_epi16(two, straight);
		found_swapped |= _mm256_cmpeq_epi16(two, swapped);
	}
	found |= _mm256_slli_epi32(found_swapped, 16) | _mm256_srli_epi32(found_swapped, 16);
	return (uint32_t) _mm_movemask_epi8(
		_mm_packs_epi16(_mm256_castsi256_si128(found), _mm256_extracti128_si256(found, 1)));
}

#include "bits/eight_lanes.h"
#include "bits/generic.h"

void
kernels_load_avx2(void)
{
	fill_compressions();
	kernels = (Kernels) KERNEL_TABLE;
}
#endif
