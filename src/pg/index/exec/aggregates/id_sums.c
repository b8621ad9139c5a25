/*
 * id_sums.c
 *		bsi_agg and bsi_count_agg.
 */
#include "postgres.h"

#include "common/int.h"

#include "bsi/builder.h"
#include "pg/index/exec/aggregates/aggregate.h"

static inline BsiBuilder *
builder_of(BsiBuilder **state)
{
	if (unlikely(!*state))
		*state = palloc0(sizeof(BsiBuilder));
	return *state;
}

/* A counter may pass the ends of bigint on its way, so a product that would is added apart. */
static void
add_repeats(BsiBuilder *sums, int64 id, int64 value, uint32 times)
{
	int64 product;

	if (!pg_mul_s64_overflow(value, times, &product))
	{
		bsi_builder_add(sums, id, product);
		return;
	}
	for (; times > 0; times--)
		bsi_builder_add(sums, id, value);
}

static void
add(Aggregate *aggregate, Targets targets, const Vector *arguments)
{
	BsiBuilder **states = targets.states;
	const Vector *values = list_length(aggregate->call->args) > 1 ? &arguments[1] : NULL;

	for (uint32 i = 0; i < targets.count; i++)
		if (!vector_is_null(arguments[0], i) && !(values && vector_is_null(*values, i)))
			add_repeats(builder_of(&states[group_of_item(targets, i)]),
						DatumGetInt64(arguments[0].values[i]),
						values ? DatumGetInt64(values->values[i]) : 1, weight_of_item(targets, i));
}

static Span
save(const Aggregate *aggregate, void *state)
{
	Blob sums = bsi_builder_result(builder_of(state));

	return (Span){sums.bytes, (uint32) sums.size};
}

static void
combine(const Aggregate *aggregate, void *state, const void *saved, Span extra)
{
	Bsi sums;

	bsi_builder_add_bsi(builder_of(state), bsi_open_wide(&sums, extra.bytes, extra.size));
}

static NullableDatum
finish(Aggregate *aggregate, void *state)
{
	BsiBuilder *none = NULL;
	Blob sums = bsi_builder_result(builder_of(*(BsiBuilder **) state ? state : &none));

	return (NullableDatum){value_datum(bsi_refuse_overflow(sums, "sum")), false};
}

const AggregateKind id_sums_aggregate = {.state_size = sizeof(BsiBuilder *),
										 .cost = 10,
										 .add = add,
										 .save = save,
										 .combine = combine,
										 .finish = finish};
