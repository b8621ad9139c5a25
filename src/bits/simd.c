/*
 * simd.c
 *		Finds out what the processor can do, and switches between levels.
 */
#include "bits/simd.h"

#include "bits/kernels.h"

SimdLevel simd_level = SIMD_PORTABLE;

const char *
simd_name(SimdLevel level)
{
	static const char *const names[SIMD_LEVELS] = {"portable", "neon", "avx2", "avx512"};

	return names[level];
}

bool
simd_supported(SimdLevel level)
{
#if defined(__x86_64__)
	if (level == SIMD_AVX2)
		return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2");
	if (level == SIMD_AVX512)
		return __builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512vpopcntdq");
#elif defined(__aarch64__)
	if (level == SIMD_NEON)
		return true;
#endif
	return level == SIMD_PORTABLE;
}

SimdLevel
simd_best(void)
{
	SimdLevel level = SIMD_LEVELS - 1;

	while (!simd_supported(level))
		level--;
	return level;
}

void
simd_use(SimdLevel level)
{
	simd_level = level;
	kernels_load_portable();
}
