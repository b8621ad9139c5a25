/*
 * count.c
 *		count(*) and count(x).
 */
#include "postgres.h"

#include "pg/index/exec/aggregates/aggregate.h"

static void
add(Aggregate *aggregate, Targets targets, const Vector *arguments)
{
	int64 *counts = targets.states;
	const bool *nulls = arguments ? arguments->nulls : NULL;

	if (nulls || targets.weights)
		for (uint32 i = 0; i < targets.count; i++)
			counts[group_of_item(targets, i)] += nulls && nulls[i] ? 0 : weight_of_item(targets, i);
	else if (!targets.groups)
		counts[targets.group] += targets.count;
	else
#pragma GCC unroll 4
		for (size_t i = 0; i < targets.count; i++)
			counts[targets.groups[i]]++;
}

static void
combine(const Aggregate *aggregate, void *state, const void *saved, Span extra)
{
	*(int64 *) state += *(const int64 *) saved;
}

static NullableDatum
finish(Aggregate *aggregate, void *state)
{
	return (NullableDatum){Int64GetDatum(*(int64 *) state), false};
}

static double
rank(const Aggregate *aggregate, const void *state)
{
	return (double) *(const int64 *) state;
}

const AggregateKind count_aggregate = {.state_size = sizeof(int64),
									   .ignores_values = true,
									   .cost = 0.5,
									   .add = add,
									   .combine = combine,
									   .finish = finish,
									   .rank = rank};
