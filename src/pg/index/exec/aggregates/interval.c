/*
 * interval.c
 *		sum and avg of intervals.
 */
#include "postgres.h"

#include "utils/builtins.h"
#include "utils/timestamp.h"

#include "pg/index/exec/aggregates/aggregate.h"

typedef struct IntervalSum
{
	Interval sum;
	int64 count;
} IntervalSum;

/* The server's own addition knows its version's infinities, and raises its errors. */
static void
add_interval(Interval *sum, Interval added)
{
	Interval *result = DatumGetIntervalP(
		DirectFunctionCall2(interval_pl, IntervalPGetDatum(sum), IntervalPGetDatum(&added)));

	*sum = *result;
	pfree(result);
}

/* Multiplying an interval goes through a float, so repeats are added by doubling. */
static void
add(Aggregate *aggregate, Targets targets, const Vector *arguments)
{
	IntervalSum *states = targets.states;

	for (uint32 i = 0; i < targets.count; i++)
	{
		if (vector_is_null(*arguments, i))
			continue;

		IntervalSum *state = &states[group_of_item(targets, i)];
		Interval power = *DatumGetIntervalP(arguments->values[i]);

		state->count += weight_of_item(targets, i);
		for (uint32 times = weight_of_item(targets, i); times > 0; times /= 2)
		{
			if (times % 2 == 1)
				add_interval(&state->sum, power);
			if (times > 1)
				add_interval(&power, power);
		}
	}
}

static void
combine(const Aggregate *aggregate, void *state, const void *saved, Span extra)
{
	add_interval(&((IntervalSum *) state)->sum, ((const IntervalSum *) saved)->sum);
	((IntervalSum *) state)->count += ((const IntervalSum *) saved)->count;
}

static NullableDatum
finish(Aggregate *aggregate, void *state)
{
	IntervalSum *total = state;
	Datum sum = IntervalPGetDatum(&total->sum);

	if (total->count > 0 && aggregate->variant == AVERAGES)
		sum = DirectFunctionCall2(interval_div, sum, Float8GetDatum((double) total->count));
	return (NullableDatum){sum, total->count == 0};
}

const AggregateKind interval_sum_aggregate = {.state_size = sizeof(IntervalSum),
											  .cost = 15,
											  .add = add,
											  .combine = combine,
											  .finish = finish};
