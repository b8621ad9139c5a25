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

#define BLOCK_LOWS 1
#define LANES ((Block){0})

typedef uint16_t Block __attribute__((vector_size(2)));

INLINE Block
block_load(const Low *lows, uint32_t n)
{
	return (Block){n > 0 ? lows[0] : UINT16_MAX};
}

INLINE Block
block_min(Block a, Block b)
{
	return (Block){LESSER(a[0], b[0])};
}

INLINE Block
block_max(Block a, Block b)
{
	return (Block){GREATER(a[0], b[0])};
}

INLINE uint32_t
block_equal(Block a, Block b)
{
	return a[0] == b[0];
}

INLINE uint32_t
block_at_most(Block a, Block b)
{
	return a[0] <= b[0];
}

INLINE Block
block_lookup2(Block a, Block b, Block index)
{
	return index[0] == 0 ? a : b;
}

#define block_lookup(a, index) ((void) (index), (a))
#define block_compress(a, mask) ((void) (mask), (a))

#include "bits/generic.h"

Kernels kernels = KERNEL_TABLE;

void
kernels_load_portable(void)
{
	kernels = (Kernels) KERNEL_TABLE;
}
