/*
 * level_neon.c
 *		The kernels for 64-bit ARM.
 */
#include "bits/kernels.h"

#if defined(__aarch64__)
#include <arm_neon.h>

#define KERNEL static
#define INLINE ALWAYS_INLINE

typedef uint64_t Vector __attribute__((vector_size(16)));
typedef uint16_t Block __attribute__((vector_size(16)));

INLINE Vector
vector_count(Vector bits)
{
	return (Vector) vpaddlq_u32(vpaddlq_u16(vpaddlq_u8(vcntq_u8((uint8x16_t) bits))));
}

INLINE Block
bytes_lookup(Block a, Block index)
{
	return (Block) vqtbl1q_u8((uint8x16_t) a, (uint8x16_t) index);
}

/* From loads that overlap. */
INLINE Block
load_short(const Low *lows, uint32_t n)
{
	if (n >= 4)
		return (Block) (Vector){*(const Stored64 *) lows,
								*(const Stored64 *) (lows + n - 4) >> 16 >> 16 * (7 - n)};
	return n > 0 ? (Block){lows[0], lows[n / 2], lows[n - 1]} : (Block){0};
}

INLINE Block
block_min(Block a, Block b)
{
	return (Block) vminq_u16((uint16x8_t) a, (uint16x8_t) b);
}

INLINE Block
block_max(Block a, Block b)
{
	return (Block) vmaxq_u16((uint16x8_t) a, (uint16x8_t) b);
}

INLINE uint32_t
mask_of(Block comparison)
{
	return vaddvq_u16((uint16x8_t) (comparison & (Block){1, 2, 4, 8, 16, 32, 64, 128}));
}

INLINE uint32_t
block_equal(Block a, Block b)
{
	return mask_of((Block) (a == b));
}

INLINE uint32_t
block_at_most(Block a, Block b)
{
	return mask_of((Block) (a <= b));
}

#include "bits/eight_lanes.h"
#include "bits/generic.h"

void
kernels_load_neon(void)
{
	fill_compressions();
	kernels = (Kernels) KERNEL_TABLE;
}
#endif
