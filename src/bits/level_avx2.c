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

#include "bits/eight_lanes.h"
#include "bits/generic.h"

void
kernels_load_avx2(void)
{
	fill_compressions();
	kernels = (Kernels) KERNEL_TABLE;
}
#endif
