/*
 * any_value.c
 *		A column that is shown without being grouped, as one may be if the primary key is.
 *
 * Like the server's Agg, it takes the value of the group's first row.
 */
#include "postgres.h"

#include "utils/datum.h"

#include "pg/index/exec/aggregates/aggregate.h"

void
keep_value(KeptValue *kept, ValueType type, NullableDatum value)
{
	Datum space;

	if (kept->is_set && !kept->is_null && !type.by_value)
		pfree(DatumGetPointer(kept->value));
	kept->value = value.value;
	kept->is_null = value.isnull;
	kept->is_set = true;
	if (!value.isnull && !type.by_value)
		kept->value = datum_of_span(type, span_of_datum(type, value.value, &space));
}

Span
save_kept_value(const Aggregate *aggregate, void *state)
{
	const KeptValue *kept = state;
	Datum space;

	if (!kept->is_set || kept->is_null || aggregate->result.by_value)
		return (Span){0};
	return span_of_datum(aggregate->result, kept->value, &space);
}

NullableDatum
saved_kept_value(ValueType type, const KeptValue *saved, Span extra)
{
	if (!saved->is_set || saved->is_null)
		return (NullableDatum){0, true};
	return (NullableDatum){type.by_value ? saved->value : datum_of_span(type, extra), false};
}

void
combine_first_value(const Aggregate *aggregate, void *state, const void *saved, Span extra)
{
	KeptValue *kept = state;

	if (kept->is_set)
		return;

	NullableDatum value = saved_kept_value(aggregate->result, saved, extra);

	*kept = (KeptValue){value.value, true, value.isnull};
}

static void
add(Aggregate *aggregate, Targets targets, const Vector *arguments)
{
	KeptValue *states = targets.states;

	for (uint32 i = 0; i < targets.count; i++)
		if (unlikely(!states[group_of_item(targets, i)].is_set))
			keep_value(&states[group_of_item(targets, i)], aggregate->result,
					   (NullableDatum){arguments->values[i], vector_is_null(*arguments, i)});
}

static NullableDatum
finish(Aggregate *aggregate, void *state)
{
	const KeptValue *kept = state;

	return (NullableDatum){kept->value, !kept->is_set || kept->is_null};
}

const AggregateKind any_value_aggregate = {.state_size = sizeof(KeptValue),
										   .takes_nulls = true,
										   .cost = 1,
										   .add = add,
										   .save = save_kept_value,
										   .combine = combine_first_value,
										   .finish = finish};
