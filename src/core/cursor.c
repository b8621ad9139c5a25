/*
 * cursor.c
 *		Walks a set chunk by chunk, or run by run.
 *
 * Cancellation is checked here, so a loop that moves a cursor needs no check of its own.
 */
#include "core/cursor.h"

#include <string.h>

/* The slowest work on a block takes about 0.1 ms, so this many stay far below 100 ms. */
#define BLOCKS_BETWEEN_CANCEL_CHECKS 16

void
cursor_enter_block(SetCursor *cursor, uint32_t index)
{
	if (index / BLOCKS_BETWEEN_CANCEL_CHECKS > 0 &&
		(index % BLOCKS_BETWEEN_CANCEL_CHECKS == 0 || index != cursor->index + 1))
		host_check_cancel();
	cursor->index = index;
	cursor->list_at = 0;
	if (index >= cursor->set->block_count)
	{
		cursor->block = (SetBlock){.key = KEY_END};
		cursor->key = KEY_END;
		return;
	}

	/* In place: copying the block would wait for the stores of its fields. */
	set_get_block(cursor->set, index, &cursor->block);
	cursor->key = cursor->block.key;
	if (cursor_in_list(cursor))
	{
		block_list_ids(cursor->set, &cursor->block, cursor->list);
		/* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): that call has filled the list */
		cursor->key = id_key(cursor->list[0]);
	}
}

uint32_t
cursor_list_count_before(const SetCursor *cursor, int64_t key)
{
	const int64_t *ids = cursor_list_ids(cursor);
	uint32_t left = cursor_block_count(cursor);
	uint32_t count = 0;

	if (id_key(ids[left - 1]) < key)
		return left;
	while (id_key(ids[count]) < key)
		count++;
	return count;
}

void
cursor_list_skip(SetCursor *cursor, uint32_t count)
{
	HOST_ASSERT(cursor_in_list(cursor) && count <= cursor_block_count(cursor));
	cursor->list_at += count;
	if (cursor->list_at < cursor->block.count)
		cursor->key = id_key(cursor->list[cursor->list_at]);
	else
		cursor_enter_block(cursor, cursor->index + 1);
}

void
cursor_next(SetCursor *cursor)
{
	if (cursor_in_list(cursor))
		cursor_list_skip(cursor, cursor_list_count_before(cursor, cursor->key + 1));
	else
		cursor_enter_block(cursor, cursor->index + 1);
}

void
cursor_seek(SetCursor *cursor, int64_t key)
{
	while (cursor->key < key)
	{
		uint32_t next = cursor->index + 1;

		if (cursor_in_list(cursor) && id_key(cursor->list[cursor->block.count - 1]) >= key)
			cursor_list_skip(cursor, cursor_list_count_before(cursor, key));
		else if (next + 1 >= cursor->set->block_count ||
				 entry_key(set_entry(cursor->set, next + 1)) > key)
			cursor_enter_block(cursor, next);
		else
			cursor_enter_block(cursor, set_find_block(cursor->set, key, next));
	}
}

Container
cursor_list_container(SetCursor *cursor)
{
	const int64_t *ids = cursor_list_ids(cursor);
	uint32_t count = cursor_list_count_before(cursor, cursor->key + 1);

	for (uint32_t i = 0; i < count; i++)
		cursor->lows[i] = (uint16_t) ids[i];
	return container_of_lows(cursor->lows, count);
}

/* "ids" are of 64 bits if "wide", and else of 32. */
ALWAYS_INLINE uint32_t
take_ids(SetCursor *cursor, bool wide, void *ids, size_t room)
{
	uint32_t count = cursor_block_count(cursor);

	if (count > room)
		fail_damaged("its counts do not add up");
	if (!cursor_in_list(cursor))
	{
		Container container = cursor_container(cursor);

		if (wide)
			container_to_int64(&container, key_first_id(cursor->key), ids);
		else
			container_to_int32(&container, (int32_t) key_first_id(cursor->key), ids);
	}
	else if (wide)
		memcpy(ids, cursor_list_ids(cursor), count * sizeof(int64_t));
	else
		for (uint32_t i = 0; i < count; i++)
			((int32_t *) ids)[i] = (int32_t) cursor_list_ids(cursor)[i];
	cursor_enter_block(cursor, cursor->index + 1);
	return count;
}

uint32_t
cursor_take_ids(SetCursor *cursor, int64_t *ids, size_t room)
{
	return take_ids(cursor, true, ids, room);
}

static void
take_all_ids(Set *set, bool wide, void *ids)
{
	SetCursor cursor;
	size_t width = wide ? sizeof(int64_t) : sizeof(int32_t);
	int64_t done = 0;

	set_load(set);
	for (cursor_start(&cursor, set); !cursor_done(&cursor);)
		done += take_ids(&cursor, wide, (char *) ids + done * width, set->cardinality - done);
	if (done != set->cardinality)
		fail_damaged("its counts do not add up");
}

void
set_to_int64(Set *set, int64_t *ids)
{
	take_all_ids(set, true, ids);
}

void
set_to_int32(Set *set, int32_t *ids)
{
	take_all_ids(set, false, ids);
}

static void
enter_chunk(RunCursor *cursor)
{
	cursor->position = 0;
	if (!cursor_done(&cursor->chunks))
		cursor->container = cursor_container(&cursor->chunks);
}

/* Finds the next run within a chunk. */
static void
look_ahead(RunCursor *cursor)
{
	Run run;

	while (!cursor_done(&cursor->chunks))
	{
		if (container_next_run(&cursor->container, &cursor->position, &run))
		{
			int64_t base = key_first_id(cursor->chunks.key);

			cursor->next = (IdRange){base + run.first, base + GREATER(run.first, run.last)};
			cursor->has_next = true;
			return;
		}
		cursor_next(&cursor->chunks);
		enter_chunk(cursor);
	}
	cursor->has_next = false;
}

void
run_cursor_start(RunCursor *cursor, Set *set)
{
	cursor_start(&cursor->chunks, set);
	enter_chunk(cursor);
	look_ahead(cursor);
}

bool
run_cursor_next(RunCursor *cursor, IdRange *run)
{
	if (!cursor->has_next)
		return false;
	*run = cursor->next;
	for (;;)
	{
		look_ahead(cursor);
		if (!cursor->has_next || run->last == INT64_MAX || cursor->next.first != run->last + 1)
			return true;
		run->last = cursor->next.last;
	}
}
