/*
 * measure.h
 *		The aggregates that a tally can work out on codes alone, and their way into accumulators.
 */
#ifndef BITMAP_PG_AGG_MEASURE_H
#define BITMAP_PG_AGG_MEASURE_H

#include "pg/index/exec/state.h"
#include "pg/index/exec/term.h"

/*
 * False if the aggregate needs its argument's values in this segment, of which "rows" are wanted.
 * "scale" is set for a sum of numerics.
 */
extern bool measure_choose(const Aggregate *aggregate, const Term *argument, Segment *segment,
						   uint32 rows, Measure *measure, int *scale);

/* Adds one slot, of "count" items. */
extern void measure_accumulate(const Aggregate *aggregate, const Term *argument,
							   const Measure *measure, int scale, uint32 slot, int64 count,
							   Accumulator *accumulator);

#endif
