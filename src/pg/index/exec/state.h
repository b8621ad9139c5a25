/*
 * state.h
 *		One aggregate of one group, while it is added up.
 *
 * Whatever it allocates is in the current memory context, which must last as long as it does.
 */
#ifndef BITMAP_PG_AGG_STATE_H
#define BITMAP_PG_AGG_STATE_H

#include "bsi/builder.h"
#include "core/builder.h"
#include "index/tally.h"
#include "pg/index/exec/shape.h"

/* Start one as all zeros. */
typedef struct Accumulator
{
	int64 count;
	union
	{
		WideSum units; /* of an exact sum, at "scale" */
		double real;
		SetBuilder *ids;
		BsiBuilder *sums;
	};
	Datum value; /* the extreme; or the part of an exact sum that has other scales */
	int16 scale;
	bool has_units;
	bool has_value;
} Accumulator;

/* Adds "count" rows with these arguments, none of them NULL.  Not for AGGREGATE_DISTINCT_VALUES. */
extern void accumulate_values(const Aggregate *aggregate, Accumulator *accumulator,
							  const Datum *arguments, int64 count);

/* They add the sum of "count" values. */
extern void accumulate_units(Accumulator *accumulator, WideSum units, int scale, int64 count);
extern void accumulate_real(Accumulator *accumulator, double sum, int64 count);

extern SetBuilder *accumulator_ids(Accumulator *accumulator);
extern BsiBuilder *accumulator_sums(Accumulator *accumulator);

/* A count(DISTINCT) saves nothing: its values travel apart. */
extern void accumulator_save(const Aggregate *aggregate, Accumulator *accumulator,
							 RecordWriter *out);
extern void accumulator_add_saved(const Aggregate *aggregate, Accumulator *accumulator,
								  const uint8 **position, const uint8 *end);

extern NullableDatum accumulator_result(const Aggregate *aggregate, Accumulator *accumulator);

#endif
