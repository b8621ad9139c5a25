/*
 * intersection.c
 *		The members that two sets have in common: as a set, as a count, or whether there are any.
 *
 * The two sets leapfrog through their directories, so a small set against a large one reads only
 * the blocks that they share.  Most ids of a sparse set are passed over, so lists are searched
 * where they lie and decoded only to be merged, which is why this does not use cursors.  Every
 * step leaves a block behind, however damaged the sets.
 */
#include "core/intersection.h"

/* A step takes at most about 0.1 ms, so this many stay far below 100 ms. */
#define STEPS_BETWEEN_CANCEL_CHECKS 16

/* Searches overlap in time and the steps of a merge do not, so one costs about four steps. */
#define SEARCH_COST 4

/* Past this many ids, one wide comparison of two arrays is faster than a search for each. */
#define HANDFUL_MAX 4

/* An offset is read by one load that ends with it, and so starts up to this far before it. */
#define LOAD_REACH 3

/* A list in place.  "At" is the first id left, or the last id once none is. */
typedef struct List
{
	const uint8_t *bytes;
	uint64_t base;
	size_t width;
	size_t count;
	size_t at;
} List;

/* A place in one of the sets. */
typedef struct Side
{
	Set *set;
	uint32_t index;
	SetBlock block;
	List list;

	/* What is left of the block lies between these ids. */
	int64_t next;
	int64_t last;
} Side;

typedef struct Outcome
{
	SetWriter *writer; /* NULL to count only */
	int64_t count;
} Outcome;

ALWAYS_INLINE int64_t
id_at(List list, size_t at)
{
	return (int64_t) (list.base + list_offset_by_end(list.bytes, at, list.width));
}

/* The first place left whose id is not below "id", or else the last place. */
ALWAYS_INLINE size_t
search_list(List list, int64_t id)
{
	size_t at = list.at;

	for (size_t left = list.count - at; left > 1; left -= left / 2)
		at += -(size_t) (id_at(list, at + left / 2 - 1) < id) & left / 2;
	return at;
}

ALWAYS_INLINE void
move_in_list(Side *side, size_t at)
{
	side->list.at = LESSER(at, side->list.count - 1);
	side->next = id_at(side->list, side->list.at);
}

ALWAYS_INLINE void
enter_block(Side *side, uint32_t index)
{
	SetBlock block = set_block(side->set, index);

	side->index = index;
	side->block = block;
	side->next = key_first_id(block.key);
	side->last = side->next + (CHUNK_IDS - 1);
	if (block.kind != BLOCK_LIST)
		return;
	if (UNLIKELY(block.start < LOAD_REACH))
		fail_damaged("a block overlaps the header");
	side->list =
		(List){.bytes = set_read(side->set, block.start - LOAD_REACH, block.size + LOAD_REACH) +
						LOAD_REACH,
			   .base = side->next,
			   .width = block.size / block.count,
			   .count = block.count};
	side->next = id_at(side->list, 0);
	side->last = id_at(side->list, block.count - 1);
}

/* Moves to a later block: the one that would hold "id", if that is later still. */
ALWAYS_INLINE bool
leave_block(Side *side, int64_t id)
{
	if (side->index + 1 >= side->set->block_count)
		return false;
	enter_block(side, set_find_block(side->set, id_key(id), side->index + 1));
	return true;
}

ALWAYS_INLINE void
emit_ids(Outcome *outcome, const int64_t *ids, size_t count)
{
	if (outcome->writer && count > 0)
		writer_add_ids(outcome->writer, ids, count);
	outcome->count += (int64_t) count;
}

ALWAYS_INLINE void
intersect_containers(int64_t key, const Container *a, const Container *b, Outcome *outcome)
{
	if (outcome->writer)
	{
		ContainerBuffer buffer;
		Container result = container_combine(BIT_AND, a, b, &buffer);

		writer_add_container(outcome->writer, key, &result);
	}
	else
		outcome->count += container_count_common(a, b);
}

ALWAYS_INLINE void
intersect_with_chunk(Side *sparse, const Side *chunk, Outcome *outcome)
{
	List list = sparse->list;
	size_t at = sparse->next >= chunk->next ? list.at : search_list(list, chunk->next);

	if (id_at(list, at) <= chunk->last)
	{
		Container container = block_container(chunk->set, &chunk->block);
		uint16_t lows[LIST_MAX];
		Container array = container_of_lows(lows, 0);

		for (; at < list.count && id_at(list, at) <= chunk->last; at++)
			lows[array.count++] = (uint16_t) id_at(list, at);
		intersect_containers(chunk->block.key, &array, &container, outcome);
	}
	move_in_list(sparse, at);
}

/* Decodes the ids up to "last", and moves past them. */
ALWAYS_INLINE size_t
take_ids(Side *side, int64_t last, int64_t *ids)
{
	List list = side->list;
	size_t count = 0;

	for (; list.at + count < list.count && id_at(list, list.at + count) <= last; count++)
		ids[count] = id_at(list, list.at + count);
	move_in_list(side, list.at + count);
	return count;
}

ALWAYS_INLINE void
intersect_lists(Side *shorter, Side *longer, Outcome *outcome)
{
	int64_t few[LIST_MAX];
	int64_t many[LIST_MAX];
	int64_t common[LIST_MAX];
	size_t few_count = take_ids(shorter, longer->last, few);
	size_t count = 0;

	if (few_count * SEARCH_COST < longer->list.count - longer->list.at + SEARCH_COST)
	{
		List list = longer->list;
		size_t found = list.at;

		for (size_t i = 0; i < few_count; i++)
		{
			found = search_list(list, few[i]);
			common[count] = few[i];
			count += id_at(list, found) == few[i];
		}
		move_in_list(longer, found);
	}
	else
		for (size_t i = 0, j = 0, many_count = take_ids(longer, shorter->last, many);
			 i < few_count && j < many_count;)
		{
			int64_t x = few[i];
			int64_t y = many[j];

			common[count] = x;
			count += x == y;
			i += x <= y;
			j += y <= x;
		}
	emit_ids(outcome, common, count);
}

ALWAYS_INLINE void
intersect_blocks(Side *a, Side *b, Outcome *outcome)
{
	if (a->block.kind != BLOCK_LIST && b->block.kind != BLOCK_LIST)
	{
		Container left = block_container(a->set, &a->block);
		Container right = block_container(b->set, &b->block);

		intersect_containers(a->block.key, &left, &right, outcome);
	}
	else if (b->block.kind != BLOCK_LIST)
		intersect_with_chunk(a, b, outcome);
	else if (a->block.kind != BLOCK_LIST)
		intersect_with_chunk(b, a, outcome);
	else if (a->list.count - a->list.at <= b->list.count - b->list.at)
		intersect_lists(a, b, outcome);
	else
		intersect_lists(b, a, outcome);
}

/* Opening a set in the small form has checked all of its one block. */
ALWAYS_INLINE bool
is_small_form(const Set *set)
{
	return set->bytes && set->entries == &set->only_entry;
}

ALWAYS_INLINE List
list_of_small_form(const Set *set)
{
	return (List){.bytes = set->bytes + set->blocks_start,
				  .base = key_first_id(entry_key(&set->only_entry)),
				  .width = set->bytes[1],
				  .count = set->cardinality};
}

/* Looks up each id of a handful, which is over before the two sets could begin to leapfrog. */
static int64_t
intersect_handful(const Set *handful, Set *other, SetWriter *writer)
{
	List few = list_of_small_form(handful);
	int64_t common[HANDFUL_MAX];
	size_t count = 0;

	if (is_small_form(other))
	{
		List list = list_of_small_form(other);

		if (id_at(few, 0) > id_at(list, list.count - 1) ||
			id_at(few, few.count - 1) < id_at(list, 0))
			return 0;
		for (size_t i = 0; i < few.count; i++)
		{
			common[count] = id_at(few, i);
			count += id_at(list, search_list(list, common[count])) == common[count];
		}
	}
	else
		for (size_t i = 0; i < few.count; i++)
		{
			common[count] = id_at(few, i);
			count += set_contains(other, common[count]);
		}
	if (writer && count > 0)
		writer_add_ids(writer, common, count);
	return (int64_t) count;
}

static __attribute__((noinline)) int64_t
leapfrog(Set *left, Set *right, SetWriter *writer, int64_t enough)
{
	Outcome outcome = {.writer = writer};
	Side a = {.set = left};
	Side b = {.set = right};

	enter_block(&a, 0);
	enter_block(&b, 0);
	for (uint32_t step = 1;; step++)
	{
		if (a.next <= b.last && b.next <= a.last)
			intersect_blocks(&a, &b, &outcome);

		/* Whichever block ends first has nothing more in common with the other set. */
		bool a_ends = a.last <= b.last;
		bool b_ends = b.last <= a.last;

		if (outcome.count >= enough || (a_ends && !leave_block(&a, b.next)) ||
			(b_ends && !leave_block(&b, a.next)))
			break;
		if (step % STEPS_BETWEEN_CANCEL_CHECKS == 0)
			host_check_cancel();
	}
	return outcome.count;
}

int64_t
intersect(Set *left, Set *right, SetWriter *writer, int64_t enough)
{
	Set *fewer = left->cardinality <= right->cardinality ? left : right;
	Set *more = left->cardinality <= right->cardinality ? right : left;

	if (fewer->block_count == 0)
		return 0;
	if (fewer->cardinality <= HANDFUL_MAX && is_small_form(fewer))
		return intersect_handful(fewer, more, writer);
	return leapfrog(left, right, writer, enough);
}
