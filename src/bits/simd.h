/*
 * simd.h
 *		Which vector instructions are in use.  Every level gives the same results.
 */
#ifndef BITMAP_BITS_SIMD_H
#define BITMAP_BITS_SIMD_H

#include <stdbool.h>

typedef enum SimdLevel
{
	SIMD_PORTABLE,
	SIMD_NEON,
	SIMD_AVX2,  /* with BMI1, BMI2, LZCNT and POPCNT */
	SIMD_AVX512 /* the above with F, BW, DQ, VL, VBMI, VBMI2 and VPOPCNTDQ */
} SimdLevel;

#define SIMD_LEVELS (SIMD_AVX512 + 1)

/* Attributes for a function that runs only at the level named. */
#define TARGET_AVX2 __attribute__((target("avx2,bmi,bmi2,lzcnt,popcnt")))
#define TARGET_AVX512                                                                              \
	__attribute__((target("avx2,bmi,bmi2,lzcnt,popcnt,avx512f,avx512bw,avx512dq,avx512vl,"         \
						  "avx512vbmi,avx512vbmi2,avx512vpopcntdq")))

/* SIMD_PORTABLE until simd_use() is called. */
extern SimdLevel simd_level;

extern const char *simd_name(SimdLevel level);
extern bool simd_supported(SimdLevel level);
extern SimdLevel simd_best(void);
extern void simd_use(SimdLevel level);

#endif
