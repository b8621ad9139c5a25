/*
 * pack_avx2.c
 *		The kernels over packed codes for AVX2: 8 codes at a time, or 32 if each fits a byte.
 */
#include "bits/simd.h"
#include "index/pack_kernels.h"

#if defined(__x86_64__)
#include <immintrin.h>

#define KERNEL static TARGET_AVX2
#define INLINE ALWAYS_INLINE TARGET_AVX2

typedef uint32_t Codes __attribute__((vector_size(32)));
typedef uint16_t Shorts __attribute__((vector_size(32)));
typedef uint8_t Bytes __attribute__((vector_size(32)));

/* Shuffles stay within a half of the vector, so the upper half is loaded from further on. */
typedef struct Layout
{
	__m256i bytes;
	__m256i shifts;
	__m256i mask;
	size_t upper;
} Layout;

INLINE __m256i
load_lanes(const uint8_t *bytes, Layout layout)
{
	__m256i halves =
		_mm256_loadu2_m128i((const __m128i *) (bytes + layout.upper), (const __m128i *) bytes);

	return _mm256_shuffle_epi8(halves, layout.bytes);
}

INLINE Layout
wide_layout(uint32_t width)
{
	uint32_t upper = width / 2;
	Codes bits = (Codes){0, 1, 2, 3, 4, 5, 6, 7} * width - (Codes){0, 0, 0, 0, 8, 8, 8, 8} * upper;

	return (Layout){(__m256i) ((bits >> 3) * 0x01010101 + 0x03020100), (__m256i) (bits & 7),
					_mm256_set1_epi32((1 << width) - 1), upper};
}

INLINE Codes
load_wide(const uint8_t *bytes, Layout layout)
{
	return (Codes) (_mm256_srlv_epi32(load_lanes(bytes, layout), layout.shifts) & layout.mask);
}

/* Nothing shifts 16-bit lanes by different counts, so a product lifts each code to a high byte. */
INLINE Layout
narrow_layout(uint32_t width)
{
	Shorts bits = (Shorts){0, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 3, 4, 5, 6, 7} * (uint16_t) width;
	__m256i factors = _mm256_set1_epi64x(0x0102040810204080);

	factors = _mm256_shuffle_epi8(factors, (__m256i) ((bits & 7) | 0x8000));
	return (Layout){(__m256i) ((bits >> 3) * 0x0101 + 0x0100), _mm256_add_epi16(factors, factors),
					_mm256_set1_epi8((char) ((1 << width) - 1)), width * 2};
}

INLINE Bytes
load_narrow(const uint8_t *bytes, Layout layout)
{
	__m256i even = _mm256_mullo_epi16(load_lanes(bytes, layout), layout.shifts);
	__m256i odd = _mm256_mullo_epi16(load_lanes(bytes + layout.upper / 2, layout), layout.shifts);

	return (Bytes) (_mm256_packus_epi16(_mm256_srli_epi16(even, 8), _mm256_srli_epi16(odd, 8)) &
					layout.mask);
}

KERNEL void
unpack(PackedGroups in, uint32_t *out)
{
	Layout layout = wide_layout(in.width);
	__m256i max = _mm256_set1_epi32((int) in.max);

	for (uint32_t i = 0; i < in.count * 8; i++, in.bytes += in.width)
		_mm256_storeu_si256((__m256i *) (out + i * 8),
							_mm256_min_epu32((__m256i) load_wide(in.bytes, layout), max));
}

/* For each byte of marks, the places of its ones. */
static const Stored64 *
marked_places(void)
{
	static uint8_t places[256][8];

	if (places[2][0] == 0)
		for (int marked = 0; marked < 256; marked++)
			for (int rest = marked, count = 0; rest != 0; rest &= rest - 1)
				places[marked][count++] = (uint8_t) __builtin_ctz(rest);
	return (const Stored64 *) places;
}

KERNEL uint32_t
unpack_marked(PackedGroups in, const Word *marks, uint32_t *out)
{
	const Stored64 *places = marked_places();
	Layout layout = wide_layout(in.width);
	__m256i max = _mm256_set1_epi32((int) in.max);
	size_t count = 0;

	for (uint32_t i = 0; i < in.count * 8; i++, in.bytes += in.width)
	{
		uint8_t marked = ((const uint8_t *) marks)[i];
		__m256i codes = _mm256_min_epu32((__m256i) load_wide(in.bytes, layout), max);
		__m256i order = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((int64_t) places[marked]));

		_mm256_storeu_si256((__m256i *) (out + count), _mm256_permutevar8x32_epi32(codes, order));
		count += __builtin_popcount(marked);
	}
	return (uint32_t) count;
}

KERNEL void
keep_narrow_range(PackedGroups in, uint8_t first, uint8_t span, Word *marks)
{
	Layout layout = narrow_layout(in.width);

	for (uint32_t i = 0; i < in.count * 2; i++, in.bytes += in.width * 4)
		((Stored32 *) marks)[i] &=
			_mm256_movemask_epi8((__m256i) (load_narrow(in.bytes, layout) - first <= span));
}

KERNEL void
keep_range(PackedGroups in, uint32_t first, uint32_t last, Word *marks)
{
	if (in.width <= 8)
	{
		keep_narrow_range(in, (uint8_t) first, (uint8_t) (last - first), marks);
		return;
	}

	Layout layout = wide_layout(in.width);

	for (uint32_t i = 0; i < in.count * 8; i++, in.bytes += in.width)
		((uint8_t *) marks)[i] &=
			_mm256_movemask_ps((__m256) (load_wide(in.bytes, layout) - first <= last - first));
}

/* A code's upper bits choose a byte of the set, and its lower three a bit of that. */
KERNEL void
keep_set(PackedGroups in, uint64_t set, Word *marks)
{
	Layout layout = narrow_layout(in.width);
	__m256i table = _mm256_set1_epi64x((int64_t) set);
	__m256i bits = _mm256_set1_epi64x((int64_t) UINT64_C(0x8040201008040201));

	for (uint32_t i = 0; i < in.count * 2; i++, in.bytes += in.width * 4)
	{
		Bytes codes = load_narrow(in.bytes, layout);
		__m256i byte = _mm256_shuffle_epi8(table, (__m256i) ((Shorts) codes >> 3 & 0x0707));
		__m256i bit = _mm256_shuffle_epi8(bits, (__m256i) (codes & 7));

		((Stored32 *) marks)[i] &= _mm256_movemask_epi8(_mm256_cmpeq_epi8(byte & bit, bit));
	}
}

/* Each code's bit is shifted to the top of its lane, where the mask is taken from. */
KERNEL void
keep_members(PackedGroups in, const Word *members, Word *marks)
{
	Layout layout = wide_layout(in.width);
	__m256i max = _mm256_set1_epi32((int) in.max);

	for (uint32_t i = 0; i < in.count * 8; i++, in.bytes += in.width)
	{
		Codes codes = (Codes) _mm256_min_epu32((__m256i) load_wide(in.bytes, layout), max);
		Codes words =
			(Codes) _mm256_i32gather_epi32((const int *) members, (__m256i) (codes >> 5), 4);

		((uint8_t *) marks)[i] &= _mm256_movemask_ps((__m256) (words << (~codes & 31)));
	}
}

const PackKernels pack_kernels_avx2 = {unpack, unpack_marked, keep_range, keep_set, keep_members};
#endif
