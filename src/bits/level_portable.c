/*
 * level_portable.c
 *		The kernels for any processor, which are in use until simd_use() chooses others.
 */
#include "bits/kernels.h"

#define KERNEL static
#define INLINE ALWAYS_INLINE

typedef uint64_t Vector __attribute__((vector_size(16)));

/* Sums neighbouring fields of 1, 2, 4, 8, 16 and 32 bits. */
INLINE Vector
vector_count(Vector bits)
{
	bits -= bits >> 1 & 0x5555555555555555;
	bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
	bits = (bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0f;
	bits += bits >> 8;
	bits += bits >> 16;
	return (bits + (bits >> 32)) & 0x7f;
}

#include "bits/generic.h"

Kernels kernels = KERNEL_TABLE;

void
kernels_load_portable(void)
{
	kernels = (Kernels) KERNEL_TABLE;
}
