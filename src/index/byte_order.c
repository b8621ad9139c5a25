/*
 * byte_order.c
 *		Sorts by a few bytes at a time, as integers, and then each run of ties by the next few.
 *
 * From its top bits down, a key has those bytes, padded with zeros; how many the string has, or one
 * more if it goes on; and the string's number.  The strings are distinct, so those that tie go on.
 */
#include "index/byte_order.h"

#include "core/sort.h"

#define LENGTH_BITS 3
#define STEP_MAX ((1 << LENGTH_BITS) - 2)

/* Keys whose strings have the same first "depth" bytes. */
typedef struct Ties
{
	uint32_t first;
	uint32_t end;
	uint32_t depth;
} Ties;

typedef struct ByteSort
{
	const Interner *strings;
	int64_t *keys;
	uint32_t number_bits;
	uint32_t step; /* the bytes in a key */
	Ties *waiting;
	size_t waiting_count;
	size_t waiting_room;
} ByteSort;

static inline uint32_t
number_in(const ByteSort *sort, int64_t key)
{
	return (uint32_t) (key & ((INT64_C(1) << sort->number_bits) - 1));
}

static inline int64_t
key_of(const ByteSort *sort, uint32_t number, uint32_t depth)
{
	Span string = interned(sort->strings, number);
	uint32_t rest = string.size - depth;
	uint32_t last = rest > 0 ? string.size - 1 : 0;
	uint64_t key = 0;

	for (uint32_t i = 0; i < sort->step && rest > 0; i++)
		key = key << 8 | (string.bytes[LESSER(depth + i, last)] & -(uint32_t) (i < rest));
	key = key << LENGTH_BITS | LESSER(rest, sort->step + 1);
	return (int64_t) (key << sort->number_bits | number);
}

static void
put_off(ByteSort *sort, Ties ties)
{
	MAKE_ROOM(sort->waiting, sort->waiting_room, sort->waiting_count + 1);
	sort->waiting[sort->waiting_count++] = ties;
}

static void
break_ties(ByteSort *sort, Ties ties)
{
	int64_t *keys = sort->keys;

	host_check_cancel();
	for (uint32_t i = ties.first; i < ties.end; i++)
		keys[i] = key_of(sort, number_in(sort, keys[i]), ties.depth);
	sort_ids(keys + ties.first, ties.end - ties.first);
	for (uint32_t first = ties.first, end = first + 1; first < ties.end; first = end++)
	{
		while (end < ties.end && (keys[first] ^ keys[end]) >> sort->number_bits == 0)
			end++;
		if (end - first > 1)
			put_off(sort, (Ties){first, end, ties.depth + sort->step});
	}
}

void
sort_by_bytes(const Interner *strings, uint32_t *order)
{
	ByteSort sort = {.strings = strings,
					 .keys = host_alloc(strings->count * sizeof(int64_t)),
					 .number_bits = 32 - __builtin_clz(strings->count | 1)};

	sort.step = LESSER((63 - LENGTH_BITS - sort.number_bits) / 8, STEP_MAX);
	for (uint32_t i = 0; i < strings->count; i++)
		sort.keys[i] = i;
	put_off(&sort, (Ties){0, strings->count, 0});
	while (sort.waiting_count > 0)
		break_ties(&sort, sort.waiting[--sort.waiting_count]);
	for (uint32_t i = 0; i < strings->count; i++)
		order[i] = number_in(&sort, sort.keys[i]);
	host_free(sort.waiting);
	host_free(sort.keys);
}
