/*
 * exact_sum.h
 *		A sum of numerics, which stays in an integer for as long as it can.
 *
 * As in the server, its scale is the greatest of those that were added.
 */
#ifndef BITMAP_PG_EXACT_SUM_H
#define BITMAP_PG_EXACT_SUM_H

#include "pg/index/exec/decimal.h"

/* Start one as all zeros. */
typedef struct ExactSum
{
	WideSum units;
	Datum rest; /* a numeric for what did not fit, or 0 */
	int scale;
} ExactSum;

extern void exact_sum_add(ExactSum *sum, WideSum units, int scale);
extern void exact_sum_add_numeric(ExactSum *sum, Datum numeric, int64 times);

/* exact_sum_add() leaves room for 2^63 packed decimals, so these need no check. */
static inline void
exact_sum_add_packed(ExactSum *sum, Datum packed, uint32 times)
{
	if (likely((uint8) packed == PACKED_TAG(sum->scale)))
		sum->units += (WideSum) packed_units(packed) * times;
	else if (packed_is_decimal(packed))
		exact_sum_add(sum, (WideSum) packed_units(packed) * times, packed_scale(packed));
	else
		exact_sum_add_numeric(sum, packed, times);
}

/* The bytes of "rest", and adding a sum that was saved with those. */
extern Span exact_sum_save(const ExactSum *sum);
extern void exact_sum_combine(ExactSum *sum, const ExactSum *saved, Span rest);

extern Datum exact_sum_result(const ExactSum *sum);

#endif
