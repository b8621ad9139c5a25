/*
 * id_set.c
 *		bitmap_agg, and count(DISTINCT) of integers that lie close together.
 *
 * While batch after batch goes to one group, as the rows of one day do, their codes are gathered
 * in a bitset, which becomes a set in one piece.
 */
#include "postgres.h"

#include "core/builder.h"
#include "index/code_gatherer.h"
#include "pg/index/exec/aggregates/aggregate.h"

/* Codes are gathered until so many runs of batches in a segment have been too short for it. */
#define SHORT_RUNS_MAX 4

typedef struct Gathering
{
	uint64 segment_number;
	CodeGatherer gatherer;
	uint32 group;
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
settle(Aggregate *aggregate, void *states)
{
	Gathering *gathering = aggregate->scratch;

	if (!gathering || gathering->segment_number != aggregate->scope->segment_number ||
		gathering->gatherer.items == 0)
		return;
	gathering->short_runs += !gatherer_has_paid(&gathering->gatherer);
	builder_take_set(builder_of((SetBuilder **) states + gathering->group),
					 gatherer_take(&gathering->gatherer));
}

static bool
add_codes(Aggregate *aggregate, Targets targets, Items *items, int number)
{
	Scope *scope = items->scope;

	if (targets.groups || !gatherer_serves(scope->columns[number]))
		return false;
	if (!aggregate->scratch)
		aggregate->scratch =
			MemoryContextAllocZero(scope->node->state->es_query_cxt, sizeof(Gathering));

	Gathering *gathering = aggregate->scratch;

	if (gathering->segment_number != scope->segment_number)
		*gathering = (Gathering){.segment_number = scope->segment_number,
								 .gatherer = {.column = scope->columns[number]}};
	if (gathering->group != targets.group)
		settle(aggregate, targets.states);
	if (gathering->short_runs >= SHORT_RUNS_MAX)
		return false;

	MemoryContext caller = MemoryContextSwitchTo(scope->segment_memory);

	gathering->group = targets.group;
	gatherer_add(&gathering->gatherer, items_axis(items, number), items->count);
	MemoryContextSwitchTo(caller);
	return true;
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
