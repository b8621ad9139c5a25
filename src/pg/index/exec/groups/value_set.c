/*
 * value_set.c
 *		Hands a table of distinct values to their aggregates, as they come or sorted.
 */
#include "postgres.h"

#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/memutils.h"
#include "utils/tuplesort.h"

#include "pg/index/exec/decimal.h"
#include "pg/index/exec/groups/value_set.h"

#if PG_VERSION_NUM < 150000
#define TUPLESORT_RANDOMACCESS true
#endif

typedef struct Delivery
{
	const ValueSet *set;
	TablePool *pool;
	GroupTable *values;
	GroupTable *groups;
	MemoryContext memory;
	MemoryContext batch_memory;

	/* A tuple of the sort has the fields, and then the number of rows. */
	Tuplesortstate *sort;
	TupleTableSlot *input;
	TupleTableSlot *output;
	TupleTableSlot *first; /* of the group at hand */
	SortSupport orders;
} Delivery;

typedef struct GroupValues
{
	SortedValues values;
	Delivery *delivery;
	int64 left;
} GroupValues;

static Vector
read_values(const Aggregate *aggregate, const KeyField *field, const uint8 *const *starts,
			uint32 count)
{
	Datum *values = palloc(count * sizeof(Datum));
	bool *nulls = palloc(count * sizeof(bool));
	bool packs = aggregate->kind->takes_packed && aggregate->input.oid == NUMERICOID;

	for (uint32 i = 0; i < count; i++)
	{
		const uint8 *at = starts[i];

		nulls[i] = *at == 0;
		if (nulls[i] || aggregate->kind->ignores_values)
			values[i] = 0;
		else
			values[i] =
				packs ? pack_numeric_bytes(key_read_bytes(&at)) : key_read_value(field, &at).value;
	}
	return (Vector){values, nulls_if_any(nulls, count)};
}

/* A NULL value adds to no aggregate, but its group must exist. */
static void
deliver_batch(const Delivery *delivery, size_t *place, uint32 count)
{
	const ValueSet *set = delivery->set;
	GroupTable *groups = delivery->groups;
	HashedKey *keys = delivery->pool->batch->keys;
	const uint8 **starts = palloc(count * sizeof(uint8 *));
	uint32 *numbers = palloc(count * sizeof(uint32));
	Targets targets = {.count = count};
	ListCell *cell;

	for (uint32 i = 0; i < count; i++)
	{
		keys[i].bytes = starts[i] = key_table_next(&delivery->values->keys, place).bytes;
		for (int field = 0; field < set->group_key_count; field++)
			key_read_bytes(&starts[i]);
		keys[i].size = (uint32) (starts[i] - keys[i].bytes);
	}
	if (set->group_key_count > 0)
	{
		keys_set_hashes(groups->layout, keys, count);
		group_table_find(groups, keys, count, numbers);
		targets.groups = numbers;
	}
	foreach (cell, set->aggregates)
	{
		Aggregate *aggregate = list_nth(groups->aggregates, lfirst_int(cell));
		Vector values =
			read_values(aggregate, &set->layout.fields[set->group_key_count], starts, count);

		targets.states = groups->states[lfirst_int(cell)];
		MemoryContextSwitchTo(groups->state_memory);
		aggregate->kind->add(aggregate, targets, set->plan->is_row ? NULL : &values);
		MemoryContextSwitchTo(delivery->batch_memory);
	}
	pool_keep_within_memory(delivery->pool);
}

static void
sort_batch(const Delivery *delivery, size_t *place, uint32 first, uint32 count)
{
	const KeyLayout *layout = &delivery->set->layout;
	TupleTableSlot *tuple = delivery->input;

	for (uint32 group = first; group < first + count; group++)
	{
		const uint8 *at = key_table_next(&delivery->values->keys, place).bytes;

		ExecClearTuple(tuple);
		for (int field = 0; field < layout->count; field++)
		{
			NullableDatum value = key_read_value(&layout->fields[field], &at);

			tuple->tts_values[field] = value.value;
			tuple->tts_isnull[field] = value.isnull;
		}
		tuple->tts_values[layout->count] =
			Int64GetDatum(*(int64 *) group_state(delivery->values, 0, group));
		tuple->tts_isnull[layout->count] = false;
		tuplesort_puttupleslot(delivery->sort, ExecStoreVirtualTuple(tuple));
	}
}

static void
start_sort(Delivery *delivery)
{
	const ValueSet *set = delivery->set;
	int count = set->layout.count;
	TupleDesc descriptor = CreateTemplateTupleDesc(count + 1);
	AttrNumber *attributes = palloc(count * sizeof(AttrNumber));
	Oid *operators = palloc(count * sizeof(Oid));
	Oid *collations = palloc(count * sizeof(Oid));
	bool *nulls_first = palloc0(count * sizeof(bool));

	delivery->orders = palloc0(count * sizeof(SortSupportData));
	for (int i = 0; i < count; i++)
	{
		attributes[i] = (AttrNumber) (i + 1);
		operators[i] = set->orders[i]->sorts_before;
		collations[i] = set->layout.fields[i].collation;
		TupleDescInitEntry(descriptor, attributes[i], NULL, set->layout.fields[i].type.oid, -1, 0);
		delivery->orders[i].ssup_cxt = CurrentMemoryContext;
		delivery->orders[i].ssup_collation = collations[i];
		PrepareSortSupportFromOrderingOp(operators[i], &delivery->orders[i]);
	}
	TupleDescInitEntry(descriptor, (AttrNumber) (count + 1), NULL, INT8OID, -1, 0);
	delivery->input = MakeSingleTupleTableSlot(descriptor, &TTSOpsVirtual);
	delivery->output = MakeSingleTupleTableSlot(descriptor, &TTSOpsMinimalTuple);
	delivery->first = MakeSingleTupleTableSlot(descriptor, &TTSOpsMinimalTuple);
	delivery->sort = tuplesort_begin_heap(descriptor, count, attributes, operators, collations,
										  nulls_first, work_mem, NULL, TUPLESORT_RANDOMACCESS);
}

static bool
next_tuple(const Delivery *delivery)
{
	CHECK_FOR_INTERRUPTS();
	if (!tuplesort_gettupleslot(delivery->sort, true, false, delivery->output, NULL))
		return false;
	slot_getallattrs(delivery->output);
	return true;
}

static bool
is_of_first_group(const Delivery *delivery)
{
	const TupleTableSlot *a = delivery->first;
	const TupleTableSlot *b = delivery->output;

	for (int i = 0; i < delivery->set->group_key_count; i++)
		if (ApplySortComparator(a->tts_values[i], a->tts_isnull[i], b->tts_values[i],
								b->tts_isnull[i], &delivery->orders[i]) != 0)
			return false;
	return true;
}

static bool
next_value(SortedValues *values, Datum *value, int64 *count)
{
	GroupValues *group = (GroupValues *) values;
	int field = group->delivery->set->group_key_count;
	const TupleTableSlot *tuple = group->delivery->output;

	if (group->left-- == 0 || !next_tuple(group->delivery))
		return false;
	*value = tuple->tts_values[field];
	*count = DatumGetInt64(tuple->tts_values[field + 1]);
	return true;
}

static uint32
group_of_first(const Delivery *delivery)
{
	int count = delivery->set->group_key_count;
	FieldValues *fields = palloc0(count * sizeof(FieldValues));
	uint32 group;

	for (int i = 0; i < count; i++)
		fields[i].vector =
			(Vector){&delivery->first->tts_values[i], &delivery->first->tts_isnull[i]};
	keys_encode(delivery->groups->layout, fields, 1, delivery->pool->batch);
	group_table_find(delivery->groups, delivery->pool->batch->keys, 1, &group);
	return group;
}

/* A group is read once to count its rows, and then once for each aggregate.  NULL sorts last. */
static bool
deliver_sorted_group(Delivery *delivery)
{
	int field = delivery->set->group_key_count;
	int64 tuples = 0;
	int64 values = 0;
	int64 rows = 0;
	ListCell *cell;

	tuplesort_markpos(delivery->sort);
	if (!next_tuple(delivery))
		return false;
	slot_getallattrs(ExecCopySlot(delivery->first, delivery->output));
	do
	{
		bool is_null = delivery->output->tts_isnull[field];

		tuples++;
		values += !is_null;
		rows += is_null ? 0 : DatumGetInt64(delivery->output->tts_values[field + 1]);
	} while (next_tuple(delivery) && is_of_first_group(delivery));

	uint32 group = group_of_first(delivery);

	foreach (cell, delivery->set->aggregates)
	{
		Aggregate *aggregate = list_nth(delivery->groups->aggregates, lfirst_int(cell));
		GroupValues sorted = {{rows, next_value}, delivery, values};

		tuplesort_restorepos(delivery->sort);

		NullableDatum result = aggregate->kind->of_sorted(aggregate, &sorted.values);

		MemoryContextSwitchTo(delivery->groups->state_memory);
		keep_value(group_state(delivery->groups, lfirst_int(cell), group), aggregate->result,
				   result);
		MemoryContextSwitchTo(delivery->batch_memory);
	}
	tuplesort_restorepos(delivery->sort);
	tuplesort_skiptuples(delivery->sort, tuples, true);
	pool_keep_within_memory(delivery->pool);
	return true;
}

static void
hand_over_table(void *context)
{
	Delivery *delivery = context;
	MemoryContext caller = MemoryContextSwitchTo(delivery->memory);
	uint32 total = delivery->values->keys.count;
	size_t place = 0;

	if (delivery->set->orders && !delivery->sort)
		start_sort(delivery);
	MemoryContextSwitchTo(delivery->batch_memory);
	for (uint32 first = 0; first < total; first += BATCH_ITEMS)
	{
		CHECK_FOR_INTERRUPTS();
		if (delivery->sort)
			sort_batch(delivery, &place, first, Min(total - first, BATCH_ITEMS));
		else
			deliver_batch(delivery, &place, Min(total - first, BATCH_ITEMS));
		MemoryContextReset(delivery->batch_memory);
	}
	MemoryContextSwitchTo(caller);
}

void
value_set_start(ValueSet *set, TablePool *pool)
{
	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "bitmap values", ALLOCSET_DEFAULT_SIZES);
	Delivery *delivery = set->delivery = MemoryContextAlloc(memory, sizeof(Delivery));

	*delivery = (Delivery){
		.set = set,
		.pool = pool,
		.values = list_nth(pool->tables, set->table),
		.groups = list_nth(pool->tables, set->group_table),
		.memory = memory,
		.batch_memory = AllocSetContextCreate(memory, "bitmap batch", ALLOCSET_DEFAULT_SIZES)};

	/* The sort brings a value's repeats together, and goes to disk itself. */
	if (set->orders)
	{
		delivery->values->drain = hand_over_table;
		delivery->values->drain_context = delivery;
		delivery->values->kin = delivery->groups->layout;
	}
}

void
value_set_stop(ValueSet *set)
{
	if (!set->delivery)
		return;
	if (set->delivery->sort)
		tuplesort_end(set->delivery->sort);
	MemoryContextDelete(set->delivery->memory);
	set->delivery = NULL;
}

void
value_set_finish(ValueSet *set)
{
	Delivery *delivery = set->delivery;
	MemoryContext caller = MemoryContextSwitchTo(delivery->batch_memory);

	group_table_exchange(delivery->values);
	while (group_table_next_part(delivery->values))
		hand_over_table(delivery);
	group_table_end(delivery->values);
	lfirst(list_nth_cell(delivery->pool->tables, set->table)) = NULL;
	if (delivery->sort)
	{
		tuplesort_performsort(delivery->sort);
		while (deliver_sorted_group(delivery))
			MemoryContextReset(delivery->batch_memory);
	}
	MemoryContextSwitchTo(caller);
	value_set_stop(set);
}
