/*
 * cursor.h
 *		Walks a set chunk by chunk, in ascending order.
 *
 * Every chunk can be had as a Container, whether it is stored as one or in a list, and its data
 * is read only when asked for.  Code that wants speed on sparse sets can instead take the ids of a
 * list in bulk.  On a damaged set keys may not ascend, but every call here moves forward.
 */
#ifndef BITMAP_CORE_CURSOR_H
#define BITMAP_CORE_CURSOR_H

#include "core/reader.h"

typedef struct SetCursor
{
	int64_t key; /* of the current chunk; KEY_END after the last */
	Set *set;
	uint32_t index;
	SetBlock block;
	uint32_t list_at; /* in a list, the first id of the current chunk */
	int64_t list[LIST_MAX];
	uint16_t lows[LIST_MAX];
} SetCursor;

extern void cursor_enter_block(SetCursor *cursor, uint32_t index);

static inline void
cursor_start(SetCursor *cursor, Set *set)
{
	cursor->set = set;
	cursor_enter_block(cursor, 0);
}

static inline bool
cursor_done(const SetCursor *cursor)
{
	return cursor->key == KEY_END;
}

static inline bool
cursor_in_list(const SetCursor *cursor)
{
	return cursor->block.kind == BLOCK_LIST;
}

extern void cursor_next(SetCursor *cursor);

/* Moves to the first chunk at or after "key"; never backwards. */
extern void cursor_seek(SetCursor *cursor, int64_t key);

extern Container cursor_list_container(SetCursor *cursor);

/* Good until the cursor moves. */
static inline Container
cursor_container(SetCursor *cursor)
{
	if (cursor_in_list(cursor))
		return cursor_list_container(cursor);
	return block_container(cursor->set, &cursor->block);
}

/* How many ids are left in the current block: its chunk, or the rest of its list. */
static inline uint32_t
cursor_block_count(const SetCursor *cursor)
{
	return cursor->block.count - cursor->list_at;
}

/*
 * Writes those ids, at most CHUNK_IDS, and moves to the next block.  "Room" for what the set's
 * cardinality leaves is enough: only a damaged set has more, and that is an error.
 */
extern uint32_t cursor_take_ids(SetCursor *cursor, int64_t *ids, size_t room);

/* In a list: the ids that are left, how many are before a chunk, and moving past some. */
static inline const int64_t *
cursor_list_ids(const SetCursor *cursor)
{
	return cursor->list + cursor->list_at;
}

extern uint32_t cursor_list_count_before(const SetCursor *cursor, int64_t key);
extern void cursor_list_skip(SetCursor *cursor, uint32_t count);

/* Walks the maximal runs of consecutive ids, which may span chunks. */
typedef struct RunCursor
{
	SetCursor chunks;
	Container container;
	uint32_t position;
	bool has_next;
	IdRange next;
} RunCursor;

extern void run_cursor_start(RunCursor *cursor, Set *set);
extern bool run_cursor_next(RunCursor *cursor, IdRange *run);

#endif
