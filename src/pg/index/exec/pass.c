/*
 * pass.c
 *		Plans and runs the tallies of one segment, and turns their slots into groups.
 *
 * Each grouping set has a pass for each FILTER.  In it an aggregate is a measure of the tally, or
 * takes ids batch by batch.  One that can do neither gets a pass of its own, in which its arguments
 * are further keys: it then sees each of a group's values once, with the number of its rows.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "index/code_gatherer.h"
#include "pg/index/exec/column.h"
#include "pg/index/exec/measure.h"
#include "pg/index/exec/pass.h"

/* How many results of an expression are remembered, for when it is one key among several. */
#define REMEMBERED_RESULTS 1024

/* Ids are gathered by runs of batches until so many runs have been too short for it. */
#define SHORT_RUNS_MAX 4

#define NO_GROUP PG_UINT32_MAX

typedef struct Remembered
{
	uint32 successor; /* the code plus one, or 0 */
	NullableDatum result;
} Remembered;

typedef struct PassTerm
{
	const Term *term;
	Column *column;
	int key; /* of the tally */
	Remembered *remembered;
} PassTerm;

typedef enum Role
{
	ROLE_NONE,
	ROLE_ROWS, /* count(*) */
	ROLE_MEASURE,
	ROLE_IDS,
	ROLE_VALUES
} Role;

typedef struct Member
{
	Role role;
	int measure;
	int scale;
} Member;

/* What the passes under one FILTER share. */
typedef struct Selection
{
	Groups *groups;
	const Part *part;
	Segment *segment;
	const Word *marks;
	RowList list;
	Member *members; /* for each aggregate */
	Measure *measures;
	int measure_count;
	bool takes_ids;
} Selection;

typedef struct Pass
{
	const Selection *selection;
	int set;
	int by_values; /* the one aggregate of this pass, or -1 for all that have another role */
	MemoryContext memory;
	MemoryContext slot_memory;

	/* The conditions on elements, the set's keys, and the arguments of "by_values". */
	PassTerm *terms;
	int term_count;
	int first_key;
	int first_argument;

	TallyKey *keys;
	int key_count;
	uint32 *codes; /* for each key, of the slot at hand */
	RecordWriter group_key;
	uint32 *slot_groups; /* each slot's group plus two, 1 if it has none, or 0 until it is known */

	/* For each aggregate, the ids of a run of batches that all have the slot "gathered_slot". */
	CodeGatherer *gatherers;
	uint32 gathered_slot;
	int short_runs;

	Tally tally;
} Pass;

/* Terms of one column share a key if that has the codes themselves. */
static void
add_term(Pass *pass, const Term *term, bool may_use_buckets)
{
	const Selection *selection = pass->selection;
	PassTerm *added = &pass->terms[pass->term_count++];

	*added = (PassTerm){.term = term};
	if (term->column == NO_COLUMN)
		return;
	added->column = segment_column(selection->segment, term->column);
	while (added->key < pass->key_count &&
		   (pass->keys[added->key].column != added->column || pass->keys[added->key].buckets))
		added->key++;
	if (added->key == pass->key_count)
		pass->keys[pass->key_count++] = (TallyKey){
			added->column,
			may_use_buckets ? term_buckets(term, added->column, selection->marks) : NULL};
}

static NullableDatum
value_of_term(Pass *pass, PassTerm *term)
{
	uint32 code = term->column ? pass->codes[term->key] : 0;
	ValueType type = term->term->result;
	Datum space;

	if (term->term->is_column || (pass->key_count == 1 && term->column))
		return term_value(term->term, term->column, code);
	if (!term->remembered)
		term->remembered =
			MemoryContextAllocZero(pass->memory, REMEMBERED_RESULTS * sizeof(Remembered));

	Remembered *entry =
		&term->remembered[code * 2654435761U / (UINT32_MAX / REMEMBERED_RESULTS + 1)];

	if (entry->successor == code + 1)
		return entry->result;

	NullableDatum result = term_value(term->term, term->column, code);

	if (!type.by_value && entry->successor != 0 && !entry->result.isnull)
		pfree(DatumGetPointer(entry->result.value));
	if (!type.by_value && !result.isnull)
	{
		Span bytes = span_of_datum(type, result.value, &space);

		MemoryContextSwitchTo(pass->memory);
		result.value = datum_of_span(type, bytes);
		MemoryContextSwitchTo(pass->slot_memory);
	}
	*entry = (Remembered){code + 1, result};
	return result;
}

static void
add_key_value(Pass *pass, PassTerm *term)
{
	uint32 code = pass->codes[term->key];
	Datum space;

	if (term->term->is_column && !term->term->input->integers && !code_is_null(term->column, code))
	{
		record_add_bytes(&pass->group_key, column_bytes(term->column, code));
		return;
	}

	NullableDatum value = value_of_term(pass, term);

	if (value.isnull)
		record_add_null(&pass->group_key);
	else
		record_add_bytes(&pass->group_key, span_of_datum(term->term->result, value.value, &space));
}

/* NO_GROUP if a condition on elements rejects the slot.  It runs in the slot's memory. */
static uint32
group_of_slot(Pass *pass, uint32 slot)
{
	CHECK_FOR_INTERRUPTS();
	MemoryContextReset(pass->slot_memory);
	tally_slot_codes(&pass->tally, slot, pass->codes);
	for (int i = 0; i < pass->first_key; i++)
	{
		NullableDatum holds = value_of_term(pass, &pass->terms[i]);

		if (holds.isnull || !DatumGetBool(holds.value))
			return NO_GROUP;
	}
	record_start(&pass->group_key, pass->set);
	for (int i = pass->first_key; i < pass->first_argument; i++)
		add_key_value(pass, &pass->terms[i]);
	return groups_find(pass->selection->groups, record_span(&pass->group_key));
}

static void
add_slot_by_values(Pass *pass, uint32 group, int64 count)
{
	Groups *groups = pass->selection->groups;
	const Aggregate *aggregate = &groups->shape->aggregates[pass->by_values];
	Datum arguments[AGGREGATE_ARGUMENTS_MAX] = {0};
	bool has_null = false;
	Datum space;

	for (int i = pass->first_argument; i < pass->term_count; i++)
	{
		NullableDatum value = value_of_term(pass, &pass->terms[i]);

		arguments[i - pass->first_argument] = value.value;
		has_null |= value.isnull;
	}
	if (has_null)
		return;
	if (aggregate->kind == AGGREGATE_DISTINCT_VALUES)
	{
		groups_add_distinct(groups, group, pass->by_values,
							span_of_datum(aggregate->input.type, arguments[0], &space));
		return;
	}
	MemoryContextSwitchTo(groups->memory);
	accumulate_values(aggregate, group_accumulator(groups, group, pass->by_values), arguments,
					  count);
}

static void
add_slot_by_measures(Pass *pass, uint32 group, uint32 slot, int64 count)
{
	const Selection *selection = pass->selection;
	Groups *groups = selection->groups;

	MemoryContextSwitchTo(groups->memory);
	for (int i = 0; i < groups->shape->aggregate_count; i++)
	{
		Member member = selection->members[i];

		if (member.role == ROLE_ROWS)
			group_accumulator(groups, group, i)->count += count;
		else if (member.role == ROLE_MEASURE)
			measure_accumulate(&groups->shape->aggregates[i],
							   selection->part->aggregates[i].arguments[0],
							   &selection->measures[member.measure], member.scale, slot, count,
							   group_accumulator(groups, group, i));
	}
}

static void
forget_slot_groups(Pass *pass)
{
	if (pass->slot_groups)
		memset(pass->slot_groups, 0, tally_slot_room(&pass->tally) * sizeof(uint32));
}

static void
spill_if_full(Pass *pass)
{
	if (!groups_are_full(pass->selection->groups))
		return;
	MemoryContextSwitchTo(pass->memory);
	groups_spill(pass->selection->groups);
	forget_slot_groups(pass);
}

static void
add_slots(Pass *pass)
{
	Tally *tally = &pass->tally;

	tally_settle(tally);
	for (uint32 slot = 0; slot < tally->slot_count; slot++)
	{
		if (tally->counts[slot] == 0)
			continue;
		MemoryContextSwitchTo(pass->slot_memory);

		uint32 group = group_of_slot(pass, slot);

		if (group != NO_GROUP && pass->by_values >= 0)
			add_slot_by_values(pass, group, tally->counts[slot]);
		else if (group != NO_GROUP)
			add_slot_by_measures(pass, group, slot, tally->counts[slot]);
		spill_if_full(pass);
	}
	MemoryContextSwitchTo(pass->memory);
}

/* NULL if the slot has no group.  It is called, and returns, in the groups' memory. */
static inline Accumulator *
accumulator_of_slot(Pass *pass, uint32 slot, int aggregate)
{
	Groups *groups = pass->selection->groups;

	if (unlikely(pass->slot_groups[slot] == 0))
	{
		MemoryContextSwitchTo(pass->slot_memory);
		pass->slot_groups[slot] = group_of_slot(pass, slot) + 2;
		MemoryContextSwitchTo(groups->memory);
	}
	if (pass->slot_groups[slot] == 1)
		return NULL;
	return group_accumulator(groups, pass->slot_groups[slot] - 2, aggregate);
}

/* Reads an argument for each item of the batch, and marks those for which it is NULL. */
static void
read_integers(const Pass *pass, const Term *argument, int64 *integers, bool *nulls)
{
	Column *column = segment_column(pass->selection->segment, argument->column);
	const Batch *batch = &pass->tally.batch;
	uint32 codes[BATCH_ROOM];

	batch_codes(batch, column, codes);
	column_integers(column, codes, batch->count, integers);
	for (uint32 i = 0; column->stored.has_null && i < batch->count; i++)
		nulls[i] |= code_is_null(column, codes[i]);
}

static void
add_batch_of_ids(Pass *pass, int number)
{
	Groups *groups = pass->selection->groups;
	const PartAggregate *aggregate = &pass->selection->part->aggregates[number];
	bool sums = groups->shape->aggregates[number].kind == AGGREGATE_ID_SUMS;
	const Tally *tally = &pass->tally;
	uint32 count = tally->batch.count;
	int64 integers[AGGREGATE_ARGUMENTS_MAX][BATCH_ITEMS];
	bool nulls[BATCH_ITEMS] = {0};

	for (int i = 0; i < aggregate->argument_count; i++)
		read_integers(pass, aggregate->arguments[i], integers[i], nulls);
	MemoryContextSwitchTo(groups->memory);
	for (uint32 i = 0; i < count; i++)
	{
		Accumulator *accumulator =
			accumulator_of_slot(pass, tally->slots[tally->same_slot ? 0 : i], number);

		if (!accumulator || nulls[i])
			continue;
		if (sums)
			bsi_builder_add(accumulator_sums(accumulator), integers[0][i],
							aggregate->argument_count > 1 ? integers[1][i] : 1);
		else
			builder_add_id(accumulator_ids(accumulator), integers[0][i]);
	}
	MemoryContextSwitchTo(pass->memory);
}

static void
add_gathered_ids(Pass *pass)
{
	Groups *groups = pass->selection->groups;

	for (int i = 0; pass->gatherers && i < groups->shape->aggregate_count; i++)
	{
		if (pass->gatherers[i].items == 0)
			continue;
		pass->short_runs += !gatherer_has_paid(&pass->gatherers[i]);
		MemoryContextSwitchTo(groups->memory);

		Accumulator *accumulator = accumulator_of_slot(pass, pass->gathered_slot, i);
		Blob ids = gatherer_take(&pass->gatherers[i]);

		if (accumulator)
			builder_take_set(accumulator_ids(accumulator), ids);
		else
			value_free(ids);
		MemoryContextSwitchTo(pass->memory);
	}
}

static void
add_ids(Pass *pass, int number)
{
	const Selection *selection = pass->selection;
	const Tally *tally = &pass->tally;
	Column *column = segment_column(selection->segment,
									selection->part->aggregates[number].arguments[0]->column);

	if (!tally->same_slot || pass->short_runs >= SHORT_RUNS_MAX || !gatherer_serves(column) ||
		selection->groups->shape->aggregates[number].kind == AGGREGATE_ID_SUMS)
	{
		add_batch_of_ids(pass, number);
		return;
	}
	if (tally->slots[0] != pass->gathered_slot)
		add_gathered_ids(pass);
	pass->gathered_slot = tally->slots[0];
	pass->gatherers[number].column = column;
	gatherer_add(&pass->gatherers[number], &tally->batch);
}

static void
add_terms(Pass *pass, bool unnests)
{
	const Part *part = pass->selection->part;
	List *keys = list_nth(pass->selection->groups->shape->sets, pass->set);
	int room = list_length(part->element_conditions) + list_length(keys) + AGGREGATE_ARGUMENTS_MAX;
	ListCell *cell;

	/*
	 * A row without elements never comes to a key, so nothing may be evaluated by the rows alone.
	 */
	bool may_use_buckets = !unnests;

	pass->terms = palloc(room * sizeof(PassTerm));
	pass->keys = palloc(room * sizeof(TallyKey));
	pass->codes = palloc(room * sizeof(uint32));
	foreach (cell, part->element_conditions)
		add_term(pass, lfirst(cell), may_use_buckets);
	pass->first_key = pass->term_count;
	foreach (cell, keys)
		add_term(pass, part->keys[lfirst_int(cell)], may_use_buckets);
	pass->first_argument = pass->term_count;
	for (int i = 0; pass->by_values >= 0 && i < part->aggregates[pass->by_values].argument_count;
		 i++)
		add_term(pass, part->aggregates[pass->by_values].arguments[i], may_use_buckets);
}

static void
run_pass(const Selection *selection, int set, int by_values, Pass *pass)
{
	const Shape *shape = selection->groups->shape;
	bool takes_ids = by_values < 0 && selection->takes_ids;
	int unnested = by_values >= 0 && shape->aggregates[by_values].of_members
					   ? selection->part->aggregates[by_values].arguments[0]->column
					   : selection->part->unnested;
	Tally *tally = &pass->tally;

	memset(pass, 0, offsetof(Pass, tally));
	pass->selection = selection;
	pass->set = set;
	pass->by_values = by_values;
	pass->memory =
		AllocSetContextCreate(CurrentMemoryContext, "bitmap pass", ALLOCSET_DEFAULT_SIZES);
	pass->slot_memory = AllocSetContextCreate(pass->memory, "bitmap slot", ALLOCSET_DEFAULT_SIZES);

	MemoryContext caller = MemoryContextSwitchTo(pass->memory);

	/* Allocated now, the key stays in this context as it grows. */
	record_start(&pass->group_key, 0);
	add_terms(pass, unnested != NO_COLUMN);
	tally_describe(tally, pass->keys, pass->key_count, selection->measures,
				   by_values < 0 ? selection->measure_count : 0, takes_ids);
	tally_start(tally, selection->segment->rows, selection->marks,
				unnested == NO_COLUMN ? NULL : segment_column(selection->segment, unnested));
	tally_use_list(tally, selection->list);
	if (takes_ids)
	{
		pass->slot_groups = palloc0(tally_slot_room(tally) * sizeof(uint32));
		pass->gatherers = palloc0(shape->aggregate_count * sizeof(CodeGatherer));
	}
	while (tally_next(tally))
	{
		for (int i = 0; takes_ids && i < shape->aggregate_count; i++)
			if (selection->members[i].role == ROLE_IDS)
				add_ids(pass, i);
		spill_if_full(pass);
		if (tally_is_full(tally))
		{
			add_slots(pass);
			tally_clear(tally);
			forget_slot_groups(pass);
		}
	}
	add_gathered_ids(pass);
	add_slots(pass);
	MemoryContextSwitchTo(caller);
	MemoryContextDelete(pass->memory);
}

static Member
choose_role(Selection *selection, int number, uint32 rows)
{
	const Aggregate *aggregate = &selection->groups->shape->aggregates[number];
	const PartAggregate *terms = &selection->part->aggregates[number];
	Member member = {ROLE_MEASURE, selection->measure_count, 0};
	bool has_id_columns = aggregate_gathers_ids(aggregate) && !aggregate->of_members;

	if (terms->argument_count == 0)
		return (Member){.role = ROLE_ROWS};
	for (int i = 0; i < terms->argument_count; i++)
		has_id_columns &= terms->arguments[i]->is_column && terms->arguments[i]->input->integers;
	selection->takes_ids |= has_id_columns;
	if (has_id_columns)
		return (Member){.role = ROLE_IDS};
	if (!measure_choose(aggregate, terms->arguments[0], selection->segment, rows,
						&selection->measures[member.measure], &member.scale))
		return (Member){.role = ROLE_VALUES};
	selection->measure_count++;
	return member;
}

/* Runs the aggregates whose filter is that of "owner"; with -1, those that have none. */
static void
aggregate_selection(Selection selection, int owner, Pass *pass)
{
	const Shape *shape = selection.groups->shape;
	uint32 rows = marks_count(selection.marks, selection.segment->rows);
	bool has_common_pass = false;

	/* The groups come from all the rows, whatever a FILTER lets through. */
	bool makes_groups = owner < 0;

	if (rows == 0)
		return;
	if (shape->key_count > 0 && selection.part->unnested == NO_COLUMN)
		selection.list = list_few_rows(selection.marks, selection.segment->rows, rows);
	selection.members = palloc0(shape->aggregate_count * sizeof(Member));
	selection.measures = palloc(shape->aggregate_count * sizeof(Measure));
	for (int i = 0; i < shape->aggregate_count; i++)
	{
		const PartAggregate *aggregate = &selection.part->aggregates[i];

		if ((aggregate->filter ? aggregate->filter_owner : -1) != owner)
			continue;
		selection.members[i] = choose_role(&selection, i, rows);
		has_common_pass |= selection.members[i].role != ROLE_VALUES;
		makes_groups &= shape->aggregates[i].of_members;
	}
	for (int set = 0; set < list_length(shape->sets); set++)
	{
		if (has_common_pass || (makes_groups && list_nth(shape->sets, set) != NIL))
			run_pass(&selection, set, -1, pass);
		for (int i = 0; i < shape->aggregate_count; i++)
			if (selection.members[i].role == ROLE_VALUES)
				run_pass(&selection, set, i, pass);
	}
}

void
aggregate_segment(Groups *groups, const Part *part, Segment *segment, const Word *marks,
				  MemoryContext memory)
{
	Selection selection = {.groups = groups, .part = part, .segment = segment, .marks = marks};
	Pass *pass = palloc(sizeof(Pass));

	/* A column must outlive the pass that first reads it. */
	for (int i = 0; i < part->columns->count; i++)
		if (part->used_columns >> i & 1)
			segment_column(segment, i);
	aggregate_selection(selection, -1, pass);
	for (int i = 0; i < groups->shape->aggregate_count; i++)
	{
		if (!part->aggregates[i].filter || part->aggregates[i].filter_owner != i)
			continue;

		/* Each filter's measures may hold a copy of a dictionary. */
		MemoryContext caller = MemoryContextSwitchTo(
			AllocSetContextCreate(CurrentMemoryContext, "bitmap filter", ALLOCSET_DEFAULT_SIZES));
		Word *filtered = marks_copy(marks, segment->rows);

		conditions_narrow(part->aggregates[i].filter, 0, 1, segment, filtered, memory);
		selection.marks = filtered;
		aggregate_selection(selection, i, pass);
		MemoryContextDelete(MemoryContextSwitchTo(caller));
	}
}
