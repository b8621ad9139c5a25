/*
 * group_table.c
 *		Grows the arrays of states, and takes groups to disk and back.
 *
 * On disk a group's payload has, for each state that is not all zeros, the aggregate's number, the
 * state's own bytes, and what its save() gives.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "utils/memutils.h"

#include "pg/index/exec/groups/group_table.h"

/* Each level divides the keys by at least 8, so a part that is still too large has few. */
#define LEVELS_MAX 6

#define TRIAL_INTERVAL 8

/* Fewer keys fill the memory only if their states are large, and those are dear to combine. */
#define PASSED_KEYS_MIN 256

#define STATE_SIZE_MAX 128

typedef struct Waiting
{
	List *spills;
	int level;
	int next_part;
	int stride;
} Waiting;

GroupTable *
group_table_make(const KeyLayout *layout, List *aggregates, size_t memory_limit,
				 size_t spill_memory)
{
	MemoryContext memory =
		AllocSetContextCreate(CurrentMemoryContext, "bitmap groups", ALLOCSET_DEFAULT_SIZES);
	GroupTable *table = MemoryContextAlloc(memory, sizeof(GroupTable));
	ListCell *cell;

	*table = (GroupTable){.layout = layout,
						  .aggregates = aggregates,
						  .memory_limit = memory_limit,
						  .spill_memory = spill_memory,
						  .memory = memory};
	table->state_memory = AllocSetContextCreate(memory, "bitmap states", ALLOCSET_SMALL_MINSIZE,
												ALLOCSET_SMALL_INITSIZE, 64 * 1024);
	table->keys = key_table_for(layout);
	table->states = MemoryContextAllocZero(memory, list_length(aggregates) * sizeof(char *));
	foreach (cell, aggregates)
		table->state_bytes += ((Aggregate *) lfirst(cell))->kind->state_size;
	return table;
}

static void
drop_last_waiting(GroupTable *table)
{
	ListCell *cell;

	foreach (cell, ((Waiting *) llast(table->waiting))->spills)
		spill_end(lfirst(cell));
	table->waiting = list_delete_last(table->waiting);
}

void
group_table_end(GroupTable *table)
{
	if (table->spill)
		spill_end(table->spill);
	while (table->waiting)
		drop_last_waiting(table);
	MemoryContextDelete(table->memory);
}

void
group_table_find(GroupTable *table, const HashedKey *keys, uint32 count, uint32 *groups)
{
	MemoryContext caller = MemoryContextSwitchTo(table->memory);
	uint32 known = table->keys.count;
	size_t room = table->room;
	ListCell *cell;

	if (table->passes_through)
		key_table_append(&table->keys, keys, count, groups);
	else
		key_table_add(&table->keys, keys, count, groups);
	table->keys_offered += count;
	foreach (cell, table->keys.count > known ? table->aggregates : NIL)
	{
		size_t size = ((Aggregate *) lfirst(cell))->kind->state_size;
		char **states = &table->states[foreach_current_index(cell)];

		table->room = room;
		if (table->keys.count > room)
			*states = grow_array(*states, &table->room, table->keys.count, size);
		memset(*states + known * size, 0, (table->keys.count - known) * size);
	}
	MemoryContextSwitchTo(caller);
}

void
group_table_add(GroupTable *table, const HashedKey *keys, uint32 count)
{
	uint32 groups[BATCH_ITEMS];

	if (!table->passes_through)
		group_table_find(table, keys, count, groups);
	else
		for (uint32 i = 0; i < count; i++)
			spill_add(table->spill, keys[i], (Span){0});
}

size_t
group_table_memory(const GroupTable *table)
{
	return key_table_memory(&table->keys) + table->keys.count * table->state_bytes +
		   MemoryContextMemAllocated(table->state_memory, false);
}

void
group_table_settle(GroupTable *table)
{
	ListCell *cell;

	foreach (cell, table->aggregates)
	{
		Aggregate *aggregate = lfirst(cell);

		if (aggregate->kind->settle)
			aggregate->kind->settle(aggregate);
	}
}

static inline bool
is_all_zeros(const char *state, size_t size)
{
	uint64 bits = 0;

	for (size_t at = 0; at < size; at += sizeof(uint64))
		bits |= *(const Stored64 *) (state + at);
	return bits == 0;
}

static void
save_states(const GroupTable *table, uint32 group, RecordWriter *out)
{
	ListCell *cell;

	out->size = 0;
	foreach (cell, table->aggregates)
	{
		const Aggregate *aggregate = lfirst(cell);
		size_t size = aggregate->kind->state_size;
		char *state = table->states[foreach_current_index(cell)] + group * size;

		if (is_all_zeros(state, size))
			continue;
		record_add_varint(out, foreach_current_index(cell));
		record_add_bytes(out, (Span){(const uint8 *) state, size});
		if (!aggregate->kind->save)
			continue;

		Span extra = aggregate->kind->save(aggregate, state);

		if (extra.size > 0)
			record_add_bytes(out, extra);
		else
			record_add_null(out);
	}
}

static void
combine_states(GroupTable *table, uint32 group, Span payload)
{
	_Alignas(16) char saved[STATE_SIZE_MAX];

	for (const uint8 *at = payload.bytes, *end = at + payload.size; at < end;)
	{
		int number = (int) varint_read(&at, end);
		const Aggregate *aggregate = list_nth(table->aggregates, number);
		Span state = key_read_bytes(&at);
		Span extra = aggregate->kind->save ? key_read_bytes(&at) : (Span){0};

		Assert(state.size <= STATE_SIZE_MAX);
		for (uint32 word = 0; word < state.size; word += sizeof(uint64))
			*(Stored64 *) (saved + word) = *(const Stored64 *) (state.bytes + word);
		aggregate->kind->combine(aggregate, group_state(table, number, group), saved,
								 (Span){extra.bytes ? extra.bytes : at, extra.size});
	}
}

static void
forget_groups(GroupTable *table)
{
	key_table_clear(&table->keys);
	MemoryContextReset(table->state_memory);
	table->generation++;
	table->keys_offered = 0;
}

static int
part_of_group(const GroupTable *table, HashedKey key)
{
	const uint8 *end = key.bytes;

	if (!table->team || !table->kin)
		return spill_part_of(table->spill, key.hash);
	for (int field = 0; field < table->kin->count; field++)
		key_read_bytes(&end);
	key.size = (uint32) (end - key.bytes);
	keys_set_hashes(table->kin, &key, 1);
	return spill_part_of(table->spill, key.hash);
}

static void
write_groups(GroupTable *table)
{
	MemoryContext caller = MemoryContextSwitchTo(table->memory);
	RecordWriter payload = {0};
	size_t place = 0;

	if (!table->spill)
		table->spill = spill_start(table->spill_memory, table->level, table->team);
	group_table_settle(table);
	MemoryContextSwitchTo(table->state_memory);
	for (uint32 group = 0; group < table->keys.count; group++)
	{
		HashedKey key = key_table_next(&table->keys, &place);

		CHECK_FOR_INTERRUPTS();
		save_states(table, group, &payload);
		spill_add_to_part(table->spill, part_of_group(table, key), key, record_span(&payload));
	}
	MemoryContextSwitchTo(caller);
}

void
group_table_spill(GroupTable *table)
{
	/* Now and then the keys are looked up again, in case they have begun to repeat. */
	bool is_trial = table->generation % TRIAL_INTERVAL == TRIAL_INTERVAL - 1;

	if (table->drain && !table->team)
		table->drain(table->drain_context);
	else
		write_groups(table);
	table->passes_through = !table->is_read && !is_trial && table->keys.count >= PASSED_KEYS_MIN &&
							table->keys_offered < table->keys.count + table->keys.count / 2;
	forget_groups(table);
}

static void
add_spilled_groups(void *context, const SpilledBatch *batch)
{
	GroupTable *table = context;
	uint32 groups[BATCH_ITEMS];

	group_table_find(table, batch->keys, batch->count, groups);

	MemoryContext caller = MemoryContextSwitchTo(table->state_memory);

	for (uint32 i = 0; table->aggregates && i < batch->count; i++)
		combine_states(table, groups[i], batch->payloads[i]);
	MemoryContextSwitchTo(caller);
	if (table->level < LEVELS_MAX && table->keys.count > 1 &&
		group_table_memory(table) > table->memory_limit)
		group_table_spill(table);
}

/* The groups in memory follow the others of their keys to disk. */
static void
close_spill(GroupTable *table)
{
	table->is_read = true;
	group_table_spill(table);

	MemoryContext caller = MemoryContextSwitchTo(table->memory);
	Waiting *waiting = palloc(sizeof(Waiting));
	const Team *team = table->team;

	/* A part is far smaller than the table was, and is found faster in slots that fit it. */
	key_table_free(&table->keys);
	waiting->spills = team ? spill_exchange(table->spill) : list_make1(table->spill);
	waiting->level = table->level;
	waiting->next_part = team ? team->rank : 0;
	waiting->stride = team ? team->size : 1;
	table->waiting = lappend(table->waiting, waiting);
	table->spill = NULL;
	table->team = NULL;
	MemoryContextSwitchTo(caller);
}

void
group_table_exchange(GroupTable *table)
{
	if (table->team)
		close_spill(table);
}

/* Adds the next part that is waiting to the table; false if there is none. */
static bool
read_part(GroupTable *table)
{
	ListCell *cell;

	for (; table->waiting; drop_last_waiting(table))
	{
		Waiting *waiting = llast(table->waiting);

		if (waiting->next_part >= spill_part_count(linitial(waiting->spills)))
			continue;
		table->level = waiting->level + 1;
		foreach (cell, waiting->spills)
			spill_read(lfirst(cell), waiting->next_part, add_spilled_groups, table);
		waiting->next_part += waiting->stride;
		return true;
	}
	return false;
}

bool
group_table_gather(GroupTable *table)
{
	while (!table->spill && read_part(table))
		continue;
	table->is_read = false;
	return !table->spill;
}

bool
group_table_next_part(GroupTable *table)
{
	if (!table->is_read && !table->spill)
		return table->is_read = true;
	do
	{
		if (table->spill)
			close_spill(table);
		forget_groups(table);
		if (!read_part(table))
			return false;
	} while (table->spill);
	return true;
}
