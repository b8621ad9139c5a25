/*
 * pack_portable.c
 *		The kernels over packed codes in plain C, and the choice of a level.
 */
#include "bits/simd.h"
#include "index/pack_kernels.h"

static void
unpack(PackedGroups in, uint32_t *out)
{
	for (uint32_t i = 0; i < in.count * 64; i++)
	{
		uint32_t code = pack_code_at(in.bytes, in.width, i);

		out[i] = LESSER(code, in.max);
	}
}

static uint32_t
unpack_marked(PackedGroups in, const Word *marks, uint32_t *out)
{
	uint32_t count = 0;

	for (uint32_t group = 0; group < in.count; group++)
		for (uint64_t word = marks[group]; word != 0; word &= word - 1)
		{
			uint32_t code = pack_code_at(in.bytes, in.width, group * 64 + __builtin_ctzll(word));

			out[count++] = LESSER(code, in.max);
		}
	return count;
}

static void
keep_range(PackedGroups in, uint32_t first, uint32_t last, Word *marks)
{
	for (uint32_t group = 0; group < in.count; group++)
	{
		uint64_t kept = 0;

		for (uint64_t word = marks[group]; word != 0; word &= word - 1)
		{
			int bit = __builtin_ctzll(word);
			uint32_t code = pack_code_at(in.bytes, in.width, group * 64 + bit);

			kept |= (uint64_t) (code - first <= last - first) << bit;
		}
		marks[group] = kept;
	}
}

static void
keep_set(PackedGroups in, uint64_t set, Word *marks)
{
	for (uint32_t group = 0; group < in.count; group++)
	{
		uint64_t kept = 0;

		for (uint64_t word = marks[group]; word != 0; word &= word - 1)
		{
			int bit = __builtin_ctzll(word);

			kept |= (set >> pack_code_at(in.bytes, in.width, group * 64 + bit) & 1) << bit;
		}
		marks[group] = kept;
	}
}

static void
keep_members(PackedGroups in, const Word *members, Word *marks)
{
	for (uint32_t group = 0; group < in.count; group++)
	{
		uint64_t kept = 0;

		for (uint64_t word = marks[group]; word != 0; word &= word - 1)
		{
			int bit = __builtin_ctzll(word);
			uint32_t code = pack_code_at(in.bytes, in.width, group * 64 + bit);

			kept |= (uint64_t) bit_test(members, LESSER(code, in.max)) << bit;
		}
		marks[group] = kept;
	}
}

const PackKernels *
pack_kernels(void)
{
	static const PackKernels portable = {unpack, unpack_marked, keep_range, keep_set, keep_members};

#if defined(__x86_64__)
	if (simd_level == SIMD_AVX512)
		return &pack_kernels_avx512;
	if (simd_level == SIMD_AVX2)
		return &pack_kernels_avx2;
#endif
	return &portable;
}
