/*
 * reals.c
 *		sum, avg, variance and stddev of floats.
 *
 * Their results depend on the order of the rows, in the server's own plans too.  A sum of reals is
 * kept in a double, and so is more accurate than the server's.
 */
#include "postgres.h"

#include <math.h>

#include "catalog/pg_type.h"
#include "utils/builtins.h"
#include "utils/float.h"

#include "pg/index/exec/aggregates/aggregate.h"

typedef struct RealSum
{
	int64 count;
	double sum;
} RealSum;

typedef struct RealSpread
{
	RealSum total;
	double squares; /* of the distances from the mean */
} RealSpread;

static inline double
real_of(const Aggregate *aggregate, Datum value)
{
	return aggregate->input.oid == FLOAT4OID ? DatumGetFloat4(value) : DatumGetFloat8(value);
}

static inline RealSum
sum_of_repeats(double value, uint32 times)
{
	return (RealSum){times, times == 1 ? value : float8_mul(value, times)};
}

/* A sum begins at its first value, which may be -0. */
static inline void
add_sum(RealSum *state, RealSum other)
{
	state->sum = state->count == 0 ? other.sum : float8_pl(state->sum, other.sum);
	state->count += other.count;
}

static void
add_to_sums(Aggregate *aggregate, Targets targets, const Vector *arguments)
{
	RealSum *states = targets.states;

	for (uint32 i = 0; i < targets.count; i++)
		if (!vector_is_null(*arguments, i))
			add_sum(&states[group_of_item(targets, i)],
					sum_of_repeats(real_of(aggregate, arguments->values[i]),
								   weight_of_item(targets, i)));
}

static void
combine_sums(const Aggregate *aggregate, void *state, const void *saved, Span extra)
{
	add_sum(state, *(const RealSum *) saved);
}

static NullableDatum
finish_sum(Aggregate *aggregate, void *state)
{
	const RealSum *total = state;

	if (total->count == 0)
		return (NullableDatum){0, true};

	/* The server's average begins at +0. */
	if (aggregate->variant == AVERAGES)
		return (NullableDatum){Float8GetDatum((0.0 + total->sum) / (double) total->count), false};
	if (aggregate->result.oid == FLOAT4OID)
		return (NullableDatum){DirectFunctionCall1(dtof, Float8GetDatum(total->sum)), false};
	return (NullableDatum){Float8GetDatum(total->sum), false};
}

static double
rank_sum(const Aggregate *aggregate, const void *state)
{
	const RealSum *total = state;

	if (total->count == 0)
		return NAN;
	return aggregate->variant == AVERAGES ? total->sum / (double) total->count : total->sum;
}

const AggregateKind real_sum_aggregate = {.state_size = sizeof(RealSum),
										  .cost = 2.5,
										  .add = add_to_sums,
										  .combine = combine_sums,
										  .finish = finish_sum,
										  .rank = rank_sum};

/* Youngs and Cramer's way to combine two parts, which the server's workers use too. */
static inline void
add_spread(RealSpread *state, RealSpread other)
{
	double own = (double) state->total.count;
	double added = (double) other.total.count;

	if (state->total.count == 0)
	{
		*state = other;
		return;
	}

	double apart = state->total.sum / own - other.total.sum / added;
	double squares = state->squares + other.squares + own * added * apart * apart / (own + added);

	if (unlikely(isinf(squares)))
		float_overflow_error();
	state->squares = squares;
	add_sum(&state->total, other.total);
}

static void
add_to_spreads(Aggregate *aggregate, Targets targets, const Vector *arguments)
{
	RealSpread *states = targets.states;

	for (uint32 i = 0; i < targets.count; i++)
		if (!vector_is_null(*arguments, i))
		{
			double value = real_of(aggregate, arguments->values[i]);

			add_spread(&states[group_of_item(targets, i)],
					   (RealSpread){sum_of_repeats(value, weight_of_item(targets, i)),
									isfinite(value) ? 0 : get_float8_nan()});
		}
}

static void
combine_spreads(const Aggregate *aggregate, void *state, const void *saved, Span extra)
{
	add_spread(state, *(const RealSpread *) saved);
}

static NullableDatum
finish_spread(Aggregate *aggregate, void *state)
{
	const RealSpread *spread = state;
	int64 divisor = spread->total.count - ((aggregate->variant & OF_SAMPLE) != 0);

	if (divisor <= 0)
		return (NullableDatum){0, true};

	double variance = spread->squares / (double) divisor;

	return (NullableDatum){
		Float8GetDatum(aggregate->variant & TAKES_ROOT ? sqrt(variance) : variance), false};
}

const AggregateKind real_spread_aggregate = {.state_size = sizeof(RealSpread),
											 .cost = 8,
											 .add = add_to_spreads,
											 .combine = combine_spreads,
											 .finish = finish_spread};
