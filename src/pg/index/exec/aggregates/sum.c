/*
 * sum.c
 *		sum and avg of integers and of numerics.
 */
#include "postgres.h"

#include <math.h>

#include "utils/builtins.h"

#include "pg/index/exec/aggregates/aggregate.h"
#include "pg/index/exec/aggregates/exact_sum.h"

/* One vector addition adds to both. */
typedef uint64 SumAndCount __attribute__((vector_size(16), aligned(8)));

typedef struct IntegerSum
{
	WideSum sum;
	int64 count;
} IntegerSum;

typedef struct NumericSum
{
	ExactSum sum;
	int64 count;
} NumericSum;

static NullableDatum
sum_or_average(const Aggregate *aggregate, Datum sum, int64 count)
{
	if (aggregate->variant == AVERAGES)
		sum = DirectFunctionCall2(numeric_div, sum, numeric_of_units(count, 0));
	return (NullableDatum){sum, false};
}

/* A NULL result has no place among numbers. */
static double
rank_of(const Aggregate *aggregate, double sum, int64 count)
{
	if (count == 0)
		return NAN;
	return aggregate->variant == AVERAGES ? sum / (double) count : sum;
}

/* The server's sum of smaller integers is a bigint that is not checked, and so is this. */
static void
add_small_integers(Aggregate *aggregate, Targets targets, const Vector *arguments)
{
	SumAndCount *states = targets.states;
	const Datum *values = arguments->values;

	if (arguments->nulls || targets.weights)
		for (uint32 i = 0; i < targets.count; i++)
		{
			uint64 times = vector_is_null(*arguments, i) ? 0 : weight_of_item(targets, i);

			states[group_of_item(targets, i)] += (SumAndCount){values[i] * times, times};
		}
	else if (!targets.groups)
		states[targets.group] += (SumAndCount){
			(uint64) lane_kernels()->sum((const int64 *) values, targets.count), targets.count};
	else
#pragma GCC unroll 4
		for (size_t i = 0; i < targets.count; i++)
			states[targets.groups[i]] += (SumAndCount){values[i], 1};
}

static void
combine_small_integers(const Aggregate *aggregate, void *state, const void *saved, Span extra)
{
	*(SumAndCount *) state += *(const SumAndCount *) saved;
}

static NullableDatum
finish_small_integers(Aggregate *aggregate, void *state)
{
	SumAndCount total = *(SumAndCount *) state;

	if (total[1] == 0 || aggregate->variant != AVERAGES)
		return (NullableDatum){Int64GetDatum((int64) total[0]), total[1] == 0};
	return sum_or_average(aggregate, numeric_of_units((int64) total[0], 0), (int64) total[1]);
}

static double
rank_small_integers(const Aggregate *aggregate, const void *state)
{
	SumAndCount total = *(const SumAndCount *) state;

	return rank_of(aggregate, (double) (int64) total[0], (int64) total[1]);
}

const AggregateKind small_sum_aggregate = {.state_size = sizeof(SumAndCount),
										   .cost = 0.7,
										   .add = add_small_integers,
										   .combine = combine_small_integers,
										   .finish = finish_small_integers,
										   .rank = rank_small_integers};

static void
add_integers(Aggregate *aggregate, Targets targets, const Vector *arguments)
{
	IntegerSum *states = targets.states;
	const int64 *values = (const int64 *) arguments->values;

	if (arguments->nulls || targets.weights)
		for (uint32 i = 0; i < targets.count; i++)
		{
			IntegerSum *state = &states[group_of_item(targets, i)];
			int64 times = vector_is_null(*arguments, i) ? 0 : weight_of_item(targets, i);

			state->sum += (WideSum) values[i] * times;
			state->count += times;
		}
	else if (!targets.groups)
	{
		states[targets.group].sum += lane_kernels()->sum(values, targets.count);
		states[targets.group].count += targets.count;
	}
	else
		for (size_t i = 0; i < targets.count; i++)
		{
			states[targets.groups[i]].sum += values[i];
			states[targets.groups[i]].count++;
		}
}

static void
combine_integers(const Aggregate *aggregate, void *state, const void *saved, Span extra)
{
	((IntegerSum *) state)->sum += ((const IntegerSum *) saved)->sum;
	((IntegerSum *) state)->count += ((const IntegerSum *) saved)->count;
}

static NullableDatum
finish_integers(Aggregate *aggregate, void *state)
{
	const IntegerSum *total = state;

	if (total->count == 0)
		return (NullableDatum){0, true};
	return sum_or_average(aggregate, numeric_of_units(total->sum, 0), total->count);
}

static double
rank_integers(const Aggregate *aggregate, const void *state)
{
	const IntegerSum *total = state;

	return rank_of(aggregate, (double) total->sum, total->count);
}

const AggregateKind integer_sum_aggregate = {.state_size = sizeof(IntegerSum),
											 .cost = 1,
											 .add = add_integers,
											 .combine = combine_integers,
											 .finish = finish_integers,
											 .rank = rank_integers};

static void
add_numerics(Aggregate *aggregate, Targets targets, const Vector *arguments)
{
	NumericSum *states = targets.states;

	for (uint32 i = 0; i < targets.count; i++)
		if (!vector_is_null(*arguments, i))
		{
			NumericSum *state = &states[group_of_item(targets, i)];

			exact_sum_add_packed(&state->sum, arguments->values[i], weight_of_item(targets, i));
			state->count += weight_of_item(targets, i);
		}
}

static Span
save_numerics(const Aggregate *aggregate, void *state)
{
	return exact_sum_save(&((NumericSum *) state)->sum);
}

static void
combine_numerics(const Aggregate *aggregate, void *state, const void *saved, Span extra)
{
	exact_sum_combine(&((NumericSum *) state)->sum, &((const NumericSum *) saved)->sum, extra);
	((NumericSum *) state)->count += ((const NumericSum *) saved)->count;
}

static NullableDatum
finish_numerics(Aggregate *aggregate, void *state)
{
	const NumericSum *total = state;

	if (total->count == 0)
		return (NullableDatum){0, true};
	return sum_or_average(aggregate, exact_sum_result(&total->sum), total->count);
}

static double
rank_numerics(const Aggregate *aggregate, const void *state)
{
	const NumericSum *total = state;

	if (total->sum.rest || total->sum.scale > DECIMAL_POWER_MAX)
		return NAN;
	return rank_of(aggregate, (double) total->sum.units / (double) powers_of_ten[total->sum.scale],
				   total->count);
}

const AggregateKind numeric_sum_aggregate = {.state_size = sizeof(NumericSum),
											 .takes_packed = true,
											 .cost = 2.5,
											 .add = add_numerics,
											 .save = save_numerics,
											 .combine = combine_numerics,
											 .finish = finish_numerics,
											 .rank = rank_numerics};
