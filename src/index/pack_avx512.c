/*
 * pack_avx512.c
 *		The kernels over packed codes for AVX-512: 16 codes at a time, or 64 if each fits a byte.
 */
#include "bits/simd.h"
#include "index/pack_kernels.h"

#if defined(__x86_64__)
#include <immintrin.h>
#include <string.h>

#define KERNEL static TARGET_AVX512
#define INLINE ALWAYS_INLINE TARGET_AVX512

typedef uint32_t Codes __attribute__((vector_size(64)));
typedef uint64_t Words __attribute__((vector_size(64)));

/* Which bytes each lane takes, and where in them its codes begin. */
typedef struct Layout
{
	__m512i bytes;
	__m512i shifts;
	__m512i mask;
} Layout;

INLINE Layout
wide_layout(uint32_t width)
{
	Codes bits = (Codes){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} * width;

	return (Layout){(__m512i) ((bits >> 3) * 0x01010101 + 0x03020100), (__m512i) (bits & 7),
					_mm512_set1_epi32((1 << width) - 1)};
}

INLINE __m512i
load_wide(const uint8_t *bytes, Layout layout)
{
	__m512i lanes = _mm512_permutexvar_epi8(layout.bytes, _mm512_loadu_si512(bytes));

	return _mm512_srlv_epi32(lanes, layout.shifts) & layout.mask;
}

INLINE Layout
narrow_layout(uint32_t width)
{
	const uint64_t steps = UINT64_C(0x0706050403020100);
	Words starts = (Words){0, 1, 2, 3, 4, 5, 6, 7} * (width * UINT64_C(0x0101010101010101));

	return (Layout){(__m512i) (starts + steps), _mm512_set1_epi64((int64_t) (steps * width)),
					_mm512_set1_epi8((char) ((1 << width) - 1))};
}

INLINE __m512i
load_narrow(const uint8_t *bytes, Layout layout)
{
	__m512i words = _mm512_permutexvar_epi8(layout.bytes, _mm512_loadu_si512(bytes));

	return _mm512_multishift_epi64_epi8(layout.shifts, words) & layout.mask;
}

KERNEL void
unpack(PackedGroups in, uint32_t *out)
{
	Layout layout = wide_layout(in.width);
	__m512i max = _mm512_set1_epi32((int) in.max);

	for (uint32_t i = 0; i < in.count * 4; i++, in.bytes += in.width * 2)
		_mm512_storeu_si512(out + i * 16, _mm512_min_epu32(load_wide(in.bytes, layout), max));
}

KERNEL uint32_t
unpack_marked(PackedGroups in, const Word *marks, uint32_t *out)
{
	Layout layout = wide_layout(in.width);
	__m512i max = _mm512_set1_epi32((int) in.max);
	size_t count = 0;

	for (uint32_t i = 0; i < in.count * 4; i++, in.bytes += in.width * 2)
	{
		uint16_t marked = ((const Stored16 *) marks)[i];
		__m512i codes = _mm512_min_epu32(load_wide(in.bytes, layout), max);

		_mm512_storeu_si512(out + count, _mm512_mask_compress_epi32(codes, marked, codes));
		count += __builtin_popcount(marked);
	}
	return (uint32_t) count;
}

KERNEL void
keep_narrow_range(PackedGroups in, uint32_t first, uint32_t last, Word *marks)
{
	Layout layout = narrow_layout(in.width);
	__m512i firsts = _mm512_set1_epi8((char) first);
	__m512i span = _mm512_set1_epi8((char) (last - first));

	for (uint32_t group = 0; group < in.count; group++, in.bytes += in.width * 8)
		marks[group] &=
			_mm512_cmple_epu8_mask(_mm512_sub_epi8(load_narrow(in.bytes, layout), firsts), span);
}

KERNEL void
keep_range(PackedGroups in, uint32_t first, uint32_t last, Word *marks)
{
	if (in.width <= 8)
	{
		keep_narrow_range(in, first, last, marks);
		return;
	}

	Layout layout = wide_layout(in.width);
	__m512i firsts = _mm512_set1_epi32((int) first);
	__m512i span = _mm512_set1_epi32((int) (last - first));

	for (uint32_t i = 0; i < in.count * 4; i++, in.bytes += in.width * 2)
		((Stored16 *) marks)[i] &=
			_mm512_cmple_epu32_mask(_mm512_sub_epi32(load_wide(in.bytes, layout), firsts), span);
}

KERNEL void
keep_set(PackedGroups in, uint64_t set, Word *marks)
{
	Layout layout = narrow_layout(in.width);
	__m512i table = _mm512_movm_epi8(set);

	for (uint32_t group = 0; group < in.count; group++, in.bytes += in.width * 8)
		marks[group] &=
			_mm512_movepi8_mask(_mm512_permutexvar_epi8(load_narrow(in.bytes, layout), table));
}

/* A set of up to 2,048 codes lies in four registers, which is faster than a gather. */
KERNEL void
keep_few_members(PackedGroups in, const Word *members, Word *marks)
{
	Layout layout = wide_layout(in.width);
	__m512i table[4] = {0};

	memcpy(table, members, (in.max / 64 + 1) * sizeof(Word));
	for (uint32_t i = 0; i < in.count * 4; i++, in.bytes += in.width * 2)
	{
		__m512i codes = load_wide(in.bytes, layout);
		__m512i places = _mm512_srli_epi32(codes, 5);
		__m512i words =
			_mm512_mask_blend_epi32(_mm512_test_epi32_mask(places, _mm512_set1_epi32(32)),
									_mm512_permutex2var_epi32(table[0], places, table[1]),
									_mm512_permutex2var_epi32(table[2], places, table[3]));

		((Stored16 *) marks)[i] &=
			_mm512_test_epi32_mask(_mm512_rorv_epi32(words, codes), _mm512_set1_epi32(1));
	}
}

KERNEL void
keep_members(PackedGroups in, const Word *members, Word *marks)
{
	if (in.max < 2048)
	{
		keep_few_members(in, members, marks);
		return;
	}

	Layout layout = wide_layout(in.width);
	__m512i max = _mm512_set1_epi32((int) in.max);

	for (uint32_t i = 0; i < in.count * 4; i++, in.bytes += in.width * 2)
	{
		__m512i codes = _mm512_min_epu32(load_wide(in.bytes, layout), max);
		__m512i words = _mm512_i32gather_epi32(_mm512_srli_epi32(codes, 5), members, 4);

		((Stored16 *) marks)[i] &=
			_mm512_test_epi32_mask(_mm512_rorv_epi32(words, codes), _mm512_set1_epi32(1));
	}
}

const PackKernels pack_kernels_avx512 = {unpack, unpack_marked, keep_range, keep_set, keep_members};
#endif
