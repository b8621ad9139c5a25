/*
 * id_set.c
 *		bitmap_agg, and count(DISTINCT) of integers that lie close together.
 *
 * While batch after batch goes to one group, as the rows of one day do, their codes are gathered
 * in a bitset, which becomes a set in one piece.
 */
#include "postgres.h"

#include "utils/memutils.h"

#include "core/builder.h"
#include "index/code_gatherer.h"
#include "pg/index/exec/aggregates/aggregate.h"

/* Codes are gathered until so many runs of batches in a segment have been too short for it. */
#define SHORT_RUNS_MAX 4

typedef struct Gathering
{
	CodeGatherer gatherer;
	SetBuilder *builder; /* of the group that it is for */
	uint64 segment_number;
	int short_runs;
} Gathering;

static inline SetBuilder *
builder_of(SetBuilder **state)
{
	if (unlikely(!*state))
		builder_start(*state = palloc(sizeof(SetBuilder)), BIT_OR);
	return *state;
}

static void
add(Aggregate *aggregate, Targets targets, const Vector *arguments)
{
	SetBuilder **states = targets.states;

	for (uint32 i = 0; i < targets.count; i++)
		if (!vector_is_null(*arguments, i))
			builder_add_id(builder_of(&states[group_of_item(targets, i)]),
						   DatumGetInt64(arguments->values[i]));
}

static void
settle(Aggregate *aggregate)
{
	Gathering *gathering = aggregate->scratch;

	if (!gathering || gathering->gatherer.items == 0)
		return;

	MemoryContext caller = MemoryContextSwitchTo(GetMemoryChunkContext(gathering->builder));

	gathering->short_runs += !gatherer_has_paid(&gathering->gatherer);
	builder_take_set(gathering->builder, gatherer_take(&gathering->gatherer));
	MemoryContextSwitchTo(caller);
}

/* False if the gatherer has been given up for this segment. */
static bool
gather(Aggregate *aggregate, SetBuilder *builder, const Column *column, const uint32 *codes,
	   uint32 count)
{
	Gathering *gathering = aggregate->scratch;

	if (gathering->builder != builder || !gatherer_covers(&gathering->gatherer, column))
		settle(aggregate);
	if (gathering->short_runs >= SHORT_RUNS_MAX)
		return false;

	MemoryContext caller = MemoryContextSwitchTo(aggregate->scratch_memory);

	if (gathering->gatherer.items == 0)
		gatherer_fit(&gathering->gatherer, column);
	MemoryContextSwitchTo(caller);
	gathering->builder = builder;
	gatherer_add(&gathering->gatherer, column, codes, count);
	return true;
}

/* Where the items of the group at "first" end. */
static uint32
end_of_run(Targets targets, uint32 first)
{
	uint32 end = targets.groups ? first + 1 : targets.count;

	while (end < targets.count && targets.groups[end] == targets.groups[first])
		end++;
	return end;
}

/* It takes a batch of one group, or one that goes on to a second.  Adding twice does no harm. */
static bool
add_codes(Aggregate *aggregate, Targets targets, Items *items, int number)
{
	const Column *column = items->scope->columns[number];
	SetBuilder **states = targets.states;
	uint32 turn = end_of_run(targets, 0);

	if (!gatherer_serves(column) ||
		(turn < targets.count && end_of_run(targets, turn) < targets.count))
		return false;
	if (!aggregate->scratch)
		aggregate->scratch = MemoryContextAllocZero(aggregate->scratch_memory, sizeof(Gathering));

	Gathering *gathering = aggregate->scratch;
	const uint32 *codes = items_axis(items, number);

	if (gathering->segment_number != items->scope->segment_number)
		gathering->short_runs = 0;
	gathering->segment_number = items->scope->segment_number;
	return gather(aggregate, builder_of(&states[group_of_item(targets, 0)]), column, codes, turn) &&
		   (turn == targets.count || gather(aggregate, builder_of(&states[targets.groups[turn]]),
											column, codes + turn, targets.count - turn));
}

static Span
save(const Aggregate *aggregate, void *state)
{
	Blob set = builder_result(builder_of(state));

	return (Span){set.bytes, (uint32) set.size};
}

static void
combine(const Aggregate *aggregate, void *state, const void *saved, Span extra)
{
	Set set;

	builder_add_set(builder_of(state),
					set_of_value(&set, (Blob){(uint8 *) extra.bytes, extra.size}));
}

static NullableDatum
finish(Aggregate *aggregate, void *state)
{
	SetBuilder *none = NULL;
	SetBuilder *builder = builder_of(*(SetBuilder **) state ? state : &none);
	Blob ids = builder_finish(builder);
	Set set;

	if (aggregate->variant == COUNTS_IDS)
		return (NullableDatum){Int64GetDatum(set_of_value(&set, ids)->cardinality), false};
	return (NullableDatum){value_datum(ids), false};
}

const AggregateKind id_set_aggregate = {.state_size = sizeof(SetBuilder *),
										.ignores_repeats = true,
										.cost = 4,
										.add = add,
										.add_codes = add_codes,
										.settle = settle,
										.save = save,
										.combine = combine,
										.finish = finish};
