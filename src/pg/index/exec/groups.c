/*
 * groups.c
 *		Keeps groups in a hash table, and combines partial ones through a sort.
 *
 * A sorted row has the set's number, the keys, and then the columns of SortColumn.  A group has a
 * row with its saved accumulators, and for each count(DISTINCT) a row for each value or for each
 * range of ids, so that no group need fit in memory.
 */
#include "postgres.h"

#include "catalog/pg_operator.h"
#include "catalog/pg_type.h"
#include "executor/executor.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "pg/index/exec/groups.h"

/* Sets are about a bit for each row, which a small work_mem should not send to disk. */
#define MEMORY_FOR_SETS ((size_t) 16 << 20)

/* The hash table's offsets are 32 bits. */
#define GROUPS_MEMORY_MAX ((size_t) 1 << 30)

/* A range of ids takes at most 2 MB. */
#define ID_RANGE_BITS 24

typedef enum SortColumn
{
	SORT_AGGREGATE, /* -1 in the row of accumulators */
	SORT_ID_RANGE,
	SORT_VALUES /* one for each aggregate, and then the bytes, which are not sorted on */
} SortColumn;

static int
column_of(const Groups *groups, int sort_column)
{
	return 1 + groups->shape->key_count + sort_column;
}

static int
bytes_column(const Groups *groups)
{
	return column_of(groups, SORT_VALUES + groups->shape->aggregate_count);
}

Groups *
groups_start(const Shape *shape)
{
	Groups *groups = palloc0(sizeof(Groups));
	bool has_sets = false;
	ListCell *cell;

	for (int i = 0; i < shape->aggregate_count; i++)
		has_sets |= aggregate_gathers_ids(&shape->aggregates[i]);
	groups->shape = shape;
	groups->context = CurrentMemoryContext;
	groups->memory =
		AllocSetContextCreate(CurrentMemoryContext, "bitmap groups", ALLOCSET_DEFAULT_SIZES);
	groups->memory_limit =
		Min(get_hash_memory_limit() + (has_sets ? MEMORY_FOR_SETS : 0), GROUPS_MEMORY_MAX);

	/* A set with no keys has its group even if there is no row. */
	foreach (cell, shape->sets)
		if (lfirst(cell) == NIL)
		{
			uint8 key[VARINT_MAX_BYTES];

			groups_find(groups, (Span){key, varint_write(key, foreach_current_index(cell)) - key});
		}
	return groups;
}

void
groups_end(Groups *groups)
{
	if (groups->sort)
		tuplesort_end(groups->sort);
	groups->sort = NULL;
}

uint32
groups_find(Groups *groups, Span key)
{
	MemoryContext caller = MemoryContextSwitchTo(groups->memory);
	size_t each = groups->shape->aggregate_count;
	uint32 count = groups->keys.count;
	uint32 group = intern(&groups->keys, key);

	if (group == count)
	{
		MAKE_ROOM(groups->accumulators, groups->accumulator_room, (count + 1) * each);
		memset(group_accumulator(groups, group, 0), 0, each * sizeof(Accumulator));
	}
	MemoryContextSwitchTo(caller);
	return group;
}

void
groups_add_distinct(Groups *groups, uint32 group, int aggregate, Span value)
{
	uint32 size = 2 * sizeof(uint32) + value.size;
	uint32 *entry = palloc(size);
	uint32 count = groups->distinct.count;

	entry[0] = group;
	entry[1] = aggregate;
	memcpy(entry + 2, value.bytes, value.size);

	MemoryContext caller = MemoryContextSwitchTo(groups->memory);

	if (intern(&groups->distinct, (Span){(uint8 *) entry, size}) == count)
		group_accumulator(groups, group, aggregate)->count++;
	MemoryContextSwitchTo(caller);
}

bool
groups_are_full(const Groups *groups)
{
	return MemoryContextMemAllocated(groups->memory, false) > groups->memory_limit;
}

static Ordering
sort_column_ordering(const Groups *groups, int column)
{
	const Shape *shape = groups->shape;
	int aggregate = column - column_of(groups, SORT_VALUES);

	if (column > 0 && column <= shape->key_count)
		return shape->keys[column - 1];
	if (aggregate >= 0 && shape->aggregates[aggregate].kind == AGGREGATE_DISTINCT_VALUES)
		return shape->aggregates[aggregate].input;
	return (Ordering){.type.oid = INT8OID, .sort_operator = Int8LessOperator};
}

static void
start_sort(Groups *groups)
{
	MemoryContext caller = MemoryContextSwitchTo(groups->context);
	int count = bytes_column(groups);
	TupleDesc row = CreateTemplateTupleDesc(count + 1);
	AttrNumber *columns = palloc(count * sizeof(AttrNumber));
	Oid *operators = palloc(count * sizeof(Oid));
	Oid *collations = palloc(count * sizeof(Oid));

	/* The sort is fastest on its first column, so that is not the set's number if it has keys. */
	groups->orders = palloc0(count * sizeof(SortSupportData));
	for (int i = 0; i < count; i++)
	{
		int place = groups->shape->key_count > 0 && i < 2 ? 1 - i : i;
		Ordering ordering = sort_column_ordering(groups, i);

		TupleDescInitEntry(row, (AttrNumber) (i + 1), NULL, ordering.type.oid, -1, 0);
		columns[place] = (AttrNumber) (i + 1);
		operators[place] = ordering.sort_operator;
		collations[place] = ordering.collation;
		groups->orders[i].ssup_cxt = groups->context;
		groups->orders[i].ssup_collation = ordering.collation;
		PrepareSortSupportFromOrderingOp(ordering.sort_operator, &groups->orders[i]);
	}
	TupleDescInitEntry(row, (AttrNumber) (count + 1), NULL, BYTEAOID, -1, 0);
	groups->sort = tuplesort_begin_heap(row, count, columns, operators, collations, palloc0(count),
										work_mem, NULL, 0);
	groups->input = MakeSingleTupleTableSlot(row, &TTSOpsVirtual);
	groups->next = MakeSingleTupleTableSlot(row, &TTSOpsMinimalTuple);
	groups->first = MakeSingleTupleTableSlot(row, &TTSOpsMinimalTuple);
	groups->last = MakeSingleTupleTableSlot(row, &TTSOpsMinimalTuple);
	MemoryContextSwitchTo(caller);
}

/* Returns the group's set. */
static int
read_keys(const Groups *groups, uint32 group, Datum *keys, bool *nulls)
{
	Span key = interned(&groups->keys, group);
	const uint8 *at = key.bytes;
	const uint8 *end = at + key.size;
	int set = (int) varint_read(&at, end);
	ListCell *cell;

	memset(nulls, true, groups->shape->key_count);
	foreach (cell, (List *) list_nth(groups->shape->sets, set))
	{
		uint64 head = varint_read(&at, end);
		int number = lfirst_int(cell);

		nulls[number] = head == 0;
		if (head > 0)
			keys[number] =
				datum_of_span(groups->shape->keys[number].type, record_read_bytes(head, &at, end));
	}
	return set;
}

/* "value" is for the column "column", if that is not negative; "bytes" may have none. */
static void
sort_row(Groups *groups, uint32 group, int aggregate, int column, Datum value, Span bytes)
{
	TupleTableSlot *slot = ExecClearTuple(groups->input);
	Datum *values = slot->tts_values;
	bool *nulls = slot->tts_isnull;

	CHECK_FOR_INTERRUPTS();
	memset(nulls, true, bytes_column(groups) + 1);
	values[0] = Int64GetDatum(read_keys(groups, group, values + 1, nulls + 1));
	values[column_of(groups, SORT_AGGREGATE)] = Int64GetDatum(aggregate);
	nulls[0] = nulls[column_of(groups, SORT_AGGREGATE)] = false;
	if (column >= 0)
	{
		values[column_of(groups, column)] = value;
		nulls[column_of(groups, column)] = false;
	}
	if (bytes.size > 0)
	{
		values[bytes_column(groups)] = datum_of_span((ValueType){.length = -1}, bytes);
		nulls[bytes_column(groups)] = false;
	}
	tuplesort_puttupleslot(groups->sort, ExecStoreVirtualTuple(slot));
}

static void
sort_id_ranges(Groups *groups, uint32 group, int aggregate, SetBuilder *ids)
{
	const int64 within = (INT64CONST(1) << ID_RANGE_BITS) - 1;
	Set all;
	Set part;

	set_of_value(&all, builder_finish(ids));
	for (int64 done = 0; done < all.cardinality; done += part.cardinality)
	{
		int64 first = set_select(&all, done) & ~within;
		Blob range = set_combine_range(BIT_AND, &all, (IdRange){first, first | within});

		set_of_value(&part, range);
		sort_row(groups, group, aggregate, SORT_ID_RANGE, Int64GetDatum(first),
				 (Span){range.bytes, (uint32) range.size});
		value_free(range);
	}
}

static void
sort_group(Groups *groups, uint32 group)
{
	RecordWriter saved = {0};

	for (int i = 0; i < groups->shape->aggregate_count; i++)
	{
		const Aggregate *aggregate = &groups->shape->aggregates[i];
		Accumulator *accumulator = group_accumulator(groups, group, i);

		if (aggregate->kind == AGGREGATE_DISTINCT_IDS && accumulator->ids)
			sort_id_ranges(groups, group, i, accumulator->ids);
		accumulator_save(aggregate, accumulator, &saved);
	}
	sort_row(groups, group, -1, -1, 0, record_span(&saved));
}

static void
sort_distinct_value(Groups *groups, Span entry)
{
	const Stored32 *head = (const Stored32 *) entry.bytes;
	Span value = {entry.bytes + 2 * sizeof(uint32), entry.size - 2 * sizeof(uint32)};

	sort_row(groups, head[0], (int) head[1], SORT_VALUES + (int) head[1],
			 datum_of_span(groups->shape->aggregates[head[1]].input.type, value), (Span){0});
}

void
groups_spill(Groups *groups)
{
	MemoryContext row_memory =
		AllocSetContextCreate(groups->memory, "bitmap group", ALLOCSET_DEFAULT_SIZES);
	MemoryContext caller = MemoryContextSwitchTo(row_memory);

	if (!groups->sort)
		start_sort(groups);
	for (uint32 i = 0; i < groups->keys.count + groups->distinct.count; i++)
	{
		if (i < groups->keys.count)
			sort_group(groups, i);
		else
			sort_distinct_value(groups, interned(&groups->distinct, i - groups->keys.count));
		MemoryContextReset(row_memory);
	}
	MemoryContextSwitchTo(caller);
	MemoryContextReset(groups->memory);
	groups->keys = groups->distinct = (Interner){0};
	groups->accumulators = NULL;
	groups->accumulator_room = 0;
}

static void
advance(Groups *groups)
{
	CHECK_FOR_INTERRUPTS();
	if (tuplesort_gettupleslot(groups->sort, true, false, groups->next, NULL))
		slot_getallattrs(groups->next);
}

void
groups_finish(Groups *groups)
{
	if (!groups->sort && shape_is_told_by_bytes(groups->shape))
		return;
	groups_spill(groups);
	tuplesort_performsort(groups->sort);
	advance(groups);
}

/* Does the next row agree with "row" in the columns from "first" to "end"? */
static bool
next_agrees(const Groups *groups, const TupleTableSlot *row, int first, int end)
{
	const TupleTableSlot *next = groups->next;

	for (int i = first; i < end; i++)
		if (ApplySortComparator(row->tts_values[i], row->tts_isnull[i], next->tts_values[i],
								next->tts_isnull[i], &groups->orders[i]) != 0)
			return false;
	return true;
}

static void
keep_next(const Groups *groups, TupleTableSlot *slot)
{
	slot_getallattrs(ExecCopySlot(slot, groups->next));
}

static Span
next_bytes(const Groups *groups)
{
	Datum space;

	if (groups->next->tts_isnull[bytes_column(groups)])
		return (Span){0};
	return span_of_datum((ValueType){.length = -1}, groups->next->tts_values[bytes_column(groups)],
						 &space);
}

static void
add_next_to_distinct(Groups *groups, const Aggregate *aggregate, Accumulator *accumulator)
{
	bool is_new = TTS_EMPTY(groups->last) ||
				  !next_agrees(groups, groups->last, column_of(groups, 0), bytes_column(groups));
	Span bytes = next_bytes(groups);
	Set set;

	if (is_new)
		keep_next(groups, groups->last);
	if (aggregate->kind == AGGREGATE_DISTINCT_VALUES)
	{
		accumulator->count += is_new;
		return;
	}
	if (is_new && accumulator->ids)
	{
		Blob finished = builder_finish(accumulator->ids);

		accumulator->count += set_of_value(&set, finished)->cardinality;
		value_free(finished);
	}
	set_open_bytes(&set, bytes.bytes, bytes.size);
	builder_add_set(accumulator_ids(accumulator), &set);
}

static int
combine_next_group(Groups *groups, Datum *keys, bool *nulls, Accumulator *accumulators)
{
	const Shape *shape = groups->shape;

	keep_next(groups, groups->first);
	ExecClearTuple(groups->last);
	do
	{
		int64 number = DatumGetInt64(groups->next->tts_values[column_of(groups, SORT_AGGREGATE)]);
		Span saved = next_bytes(groups);
		const uint8 *at = saved.bytes;

		if (number >= 0)
			add_next_to_distinct(groups, &shape->aggregates[number], &accumulators[number]);
		for (int i = 0; number < 0 && saved.size > 0 && i < shape->aggregate_count; i++)
			accumulator_add_saved(&shape->aggregates[i], &accumulators[i], &at,
								  saved.bytes + saved.size);
		advance(groups);
	} while (!TTS_EMPTY(groups->next) &&
			 next_agrees(groups, groups->first, 0, column_of(groups, 0)));
	memcpy(keys, groups->first->tts_values + 1, shape->key_count * sizeof(Datum));
	memcpy(nulls, groups->first->tts_isnull + 1, shape->key_count * sizeof(bool));
	return (int) DatumGetInt64(groups->first->tts_values[0]);
}

int
groups_next(Groups *groups, Datum *keys, bool *nulls, Accumulator **accumulators)
{
	if (groups->sort ? TTS_EMPTY(groups->next) : groups->returned == groups->keys.count)
		return -1;
	if (groups->sort)
	{
		*accumulators = palloc0(groups->shape->aggregate_count * sizeof(Accumulator));
		return combine_next_group(groups, keys, nulls, *accumulators);
	}
	*accumulators = group_accumulator(groups, groups->returned, 0);
	return read_keys(groups, groups->returned++, keys, nulls);
}
