/*
 * lanes.h
 *		The inner loops over a batch's codes and integers, at the level that simd_use() chose.
 *
 * Each works on plain arrays of "count" numbers.  The output may be one of the inputs.
 */
#ifndef BITMAP_INDEX_LANES_H
#define BITMAP_INDEX_LANES_H

#include "bits/words.h"

typedef __int128 WideSum __attribute__((aligned(8)));

typedef enum Operation
{
	OPERATION_ADD,
	OPERATION_SUBTRACT,
	OPERATION_MULTIPLY,
	OPERATION_DIVIDE,
	OPERATION_MODULO
} Operation;

/* A comparison is the set of outcomes for which it is true. */
#define OUTCOME_LESS 1
#define OUTCOME_EQUAL 2
#define OUTCOME_GREATER 4

typedef struct LaneKernels
{
	/* out = high * radix + low: adds one more digit to each slot number. */
	void (*append_digit)(const uint32_t *high, uint32_t radix, const uint32_t *low, uint32_t count,
						 uint32_t *out);
	void (*bounds)(const uint32_t *codes, uint32_t count, uint32_t *least, uint32_t *greatest);
	void (*add_base)(const uint32_t *codes, int64_t base, uint32_t count, int64_t *out);

	/* Returns whether any code is the given one. */
	bool (*find_code)(const uint32_t *codes, uint32_t code, uint32_t count, bool *out);

	/* False if a result does not fit a signed integer of so many bits, or a divisor is zero. */
	bool (*calculate)(Operation operation, const int64_t *a, const int64_t *b, uint32_t count,
					  int bits, int64_t *out);
	void (*compare)(int outcomes, const int64_t *a, const int64_t *b, uint32_t count, int64_t *out);
	WideSum (*sum)(const int64_t *values, uint32_t count);
} LaneKernels;

extern const LaneKernels *lane_kernels(void);

#endif
