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
	/* Every processor with BMI2 has LZCNT, which not every compiler can ask about. */
	bool has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
					__builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");

	if (level == SIMD_AVX2)
		return has_avx2;
	if (level == SIMD_AVX512)
		return has_avx2 && __builtin_cpu_supports("avx512f") &&
			   __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
			   __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512vbmi") &&
			   __builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512vpopcntdq");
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
	switch (level)
	{
#if defined(__x86_64__)
		case SIMD_AVX512:
			kernels_load_avx512();
			break;
		case SIMD_AVX2:
			kernels_load_avx2();
			break;
#elif defined(__aarch64__)
		case SIMD_NEON:
			kernels_load_neon();
			break;
#endif
		default:
			kernels_load_portable();
	}
}
