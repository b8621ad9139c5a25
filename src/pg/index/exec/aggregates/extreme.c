/*
 * extreme.c
 *		min, max, bool_and and bool_or: the first value by the aggregate's sort operator.
 *
 * Where that is the order of a column's dictionary, codes are compared, and a value is read only
 * when a group has a new best one.
 */
#include "postgres.h"

#include <math.h>

#include "utils/lsyscache.h"

#include "index/lanes.h"
#include "pg/index/exec/aggregates/aggregate.h"

typedef struct Extreme
{
	KeptValue kept;

	/* The segment's number, above a rank for the best code in it, so that any later one wins. */
	uint64 best;
} Extreme;

#define RANK_BITS 26
#define RANK_MASK ((1 << RANK_BITS) - 1)

/* The aggregate's variant: how its order relates to its column's, once that has been asked. */
typedef enum Direction
{
	NOT_ASKED,
	UNRELATED,
	LEAST,
	GREATEST
} Direction;

static inline void
offer(const Aggregate *aggregate, Extreme *state, Datum value)
{
	if (!state->kept.is_set ||
		ApplySortComparator(value, false, state->kept.value, false, aggregate->order) < 0)
		keep_value(&state->kept, aggregate->result, (NullableDatum){value, false});
}

static void
add(Aggregate *aggregate, Targets targets, const Vector *arguments)
{
	Extreme *states = targets.states;

	for (uint32 i = 0; i < targets.count; i++)
		if (!vector_is_null(*arguments, i))
			offer(aggregate, &states[group_of_item(targets, i)], arguments->values[i]);
}

static Direction
direction_of(const Aggregate *aggregate, const ColumnType *type)
{
	int strategy = get_op_opfamily_strategy(aggregate->sort_operator, type->family);

	if (aggregate->order->ssup_collation != type->collation || strategy == 0)
		return UNRELATED;
	return strategy == BTLessStrategyNumber ? LEAST : GREATEST;
}

/* NULL's code, which is the last, has the rank 0. */
static inline uint32
rank_of_code(uint32 code, uint32 null, bool greatest)
{
	if (!greatest)
		return null - code;
	return code == null ? 0 : code + 1;
}

static void
offer_best_code(const Aggregate *aggregate, Extreme *state, const Scope *scope, int number)
{
	const ColumnType *type = &scope->types.types[number];
	Column *column = scope->columns[number];
	uint32 rank = state->best & RANK_MASK;

	if (rank == 0)
		return;

	Datum value = datum_of_code(type, column,
								aggregate->variant == GREATEST ? rank - 1
															   : column->stored.value_count - rank);

	offer(aggregate, state, value);
	if (!type->value.by_value)
		pfree(DatumGetPointer(value));
}

/* Lists the groups that have a new best code; one may be listed several times. */
ALWAYS_INLINE uint32
compare_codes(Targets targets, const uint32 *codes, uint32 null, uint64 segment, bool greatest,
			  uint32 *changed)
{
	Extreme *states = targets.states;
	uint32 count = 0;

#pragma GCC unroll 4
	for (size_t i = 0; i < targets.count; i++)
	{
		uint32 group = targets.groups[i];
		uint64 mark = segment | rank_of_code(codes[i], null, greatest);

		if (unlikely(mark > states[group].best))
		{
			states[group].best = mark;
			changed[count] = group;
			count += count == 0 || changed[count - 1] != group;
		}
	}
	return count;
}

/* The best rank among items of one group, or 0 if the zone shows that it cannot beat "known". */
static uint32
best_rank(Items *items, int number, bool greatest, uint32 known)
{
	Column *column = items->scope->columns[number];
	uint32 null = column->stored.value_count;
	uint32 low = 0;
	uint32 high = null;

	if (items->batch && !column->stored.multiple)
		batch_code_bounds(items->batch, column, &low, &high);
	if ((greatest ? Min(high + 1, null) : null - low) <= known)
		return 0;

	const uint32 *codes = items_axis(items, number);

	lane_kernels()->bounds(codes, items->count, &low, &high);
	if (!greatest || high != null)
		return rank_of_code(greatest ? high : low, null, greatest);
	high = 0;
	for (uint32 i = 0; i < items->count; i++)
		high = Max(high, rank_of_code(codes[i], null, true));
	return high;
}

static bool
add_codes(Aggregate *aggregate, Targets targets, Items *items, int number)
{
	const Scope *scope = items->scope;
	Extreme *states = targets.states;
	uint64 segment = scope->segment_number << RANK_BITS;

	Assert(scope->columns[number]->code_count < RANK_MASK);
	if (aggregate->variant == NOT_ASKED)
		aggregate->variant = direction_of(aggregate, &scope->types.types[number]);
	if (aggregate->variant == UNRELATED)
		return false;
	if (!targets.groups)
	{
		Extreme *state = &states[targets.group];
		uint32 known = state->best >= segment ? state->best & RANK_MASK : 0;
		uint32 rank = best_rank(items, number, aggregate->variant == GREATEST, known);

		if (rank > known)
		{
			state->best = segment | rank;
			offer_best_code(aggregate, state, scope, number);
		}
		return true;
	}

	const uint32 *codes = items_axis(items, number);
	uint32 null = scope->columns[number]->stored.value_count;
	uint32 *changed = items_buffer(items);
	uint32 count = aggregate->variant == GREATEST
					   ? compare_codes(targets, codes, null, segment, true, changed)
					   : compare_codes(targets, codes, null, segment, false, changed);

	for (uint32 i = 0; i < count; i++)
		offer_best_code(aggregate, &states[changed[i]], scope, number);
	return true;
}

static void
combine(const Aggregate *aggregate, void *state, const void *saved, Span extra)
{
	NullableDatum value = saved_kept_value(aggregate->result, saved, extra);

	if (value.isnull)
		return;
	offer(aggregate, state, value.value);
	if (!aggregate->result.by_value)
		pfree(DatumGetPointer(value.value));
}

static NullableDatum
finish(Aggregate *aggregate, void *state)
{
	const Extreme *extreme = state;

	return (NullableDatum){extreme->kept.value, !extreme->kept.is_set};
}

static double
rank(const Aggregate *aggregate, const void *state)
{
	const Extreme *extreme = state;

	return extreme->kept.is_set && type_is_integer(aggregate->result.oid)
			   ? (double) DatumGetInt64(extreme->kept.value)
			   : NAN;
}

const AggregateKind extreme_aggregate = {.state_size = sizeof(Extreme),
										 .ignores_repeats = true,
										 .cost = 1,
										 .add = add,
										 .add_codes = add_codes,
										 .save = save_kept_value,
										 .combine = combine,
										 .finish = finish,
										 .rank = rank};
