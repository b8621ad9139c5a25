/*
 * count.c
 *		count(*) and count(x).
 */
#include "postgres.h"

#include "pg/index/exec/aggregates/aggregate.h"

/* Neighbouring items of one group would wait for each other, so few groups have several counters.
 */
#define FEW_GROUPS 256
#define COUNTERS 4

static void
count_few_groups(Targets targets)
{
	uint16 counters[FEW_GROUPS][COUNTERS];
	int64 *counts = targets.states;
	size_t i = 0;

	memset(counters, 0, targets.group_count * sizeof(counters[0]));
	for (; i + COUNTERS <= targets.count; i += COUNTERS)
#pragma GCC unroll 4
		for (int counter = 0; counter < COUNTERS; counter++)
			counters[targets.groups[i + counter]][counter]++;
	for (; i < targets.count; i++)
		counts[targets.groups[i]]++;
	for (uint32 group = 0; group < targets.group_count; group++)
		counts[group] +=
			counters[group][0] + counters[group][1] + counters[group][2] + counters[group][3];
}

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
	else if (targets.group_count - 1 < Min(FEW_GROUPS, targets.count / 32))
		count_few_groups(targets);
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
