/*
 * algebra.c
 *		And, or, xor and and-not of two sets, and their counts.
 *
 * One routine walks both sets in step for the operations that keep what only the left one has;
 * "and" keeps so little that it has a walk of its own, in intersection.c.  Chunks that both have
 * are combined as containers, and lists are merged id by id without being cut into chunks.  Every
 * count follows from the number of common members, which builds nothing.
 */
#include "core/intersection.h"
#include "core/probe.h"

/* Both cursors are in lists: merges them as far as the one that ends first. */
ALWAYS_INLINE void
merge_lists(BitOp op, SetCursor *a, SetCursor *b, SetWriter *writer)
{
	const int64_t *left = cursor_list_ids(a);
	const int64_t *right = cursor_list_ids(b);
	int64_t last = LESSER(left[cursor_block_count(a) - 1], right[cursor_block_count(b) - 1]);
	uint32_t left_count = cursor_list_count_before(a, id_key(last) + 1);
	uint32_t right_count = cursor_list_count_before(b, id_key(last) + 1);
	int64_t merged[2 * LIST_MAX];
	uint32_t count = 0;
	uint32_t i = 0;
	uint32_t j = 0;

	while (i < left_count && j < right_count)
	{
		int64_t x = left[i];
		int64_t y = right[j];

		merged[count] = LESSER(x, y);
		count += (x < y) | (op_keeps_right(op) & (y < x)) | (op_keeps_common(op) & (x == y));
		i += x <= y;
		j += y <= x;
	}
	while (i < left_count)
		merged[count++] = left[i++];
	while (op_keeps_right(op) && j < right_count)
		merged[count++] = right[j++];
	writer_add_ids(writer, merged, count);
	cursor_list_skip(a, left_count);
	cursor_list_skip(b, right_count);
}

/* Looks up the rest of a list in the other set, which is cheaper than cutting it into chunks. */
static void
subtract_from_list(SetCursor *list, Set *other, SetWriter *writer)
{
	uint32_t count = cursor_block_count(list);
	int64_t kept[LIST_MAX];

	writer_add_ids(writer, kept, set_filter_ids(other, cursor_list_ids(list), count, false, kept));
	cursor_list_skip(list, count);
}

ALWAYS_INLINE void
combine_chunks(BitOp op, SetCursor *a, SetCursor *b, SetWriter *writer)
{
	Container left = cursor_container(a);
	Container right = cursor_container(b);
	ContainerBuffer buffer;
	Container result = container_combine(op, &left, &right, &buffer);

	writer_add_container(writer, a->key, &result);
	cursor_next(a);
	cursor_next(b);
}

ALWAYS_INLINE void
walk(BitOp op, Set *left, Set *right, SetWriter *writer)
{
	SetCursor a;
	SetCursor b;

	cursor_start(&a, left);
	cursor_start(&b, right);
	while (!cursor_done(&a) && !cursor_done(&b))
	{
		bool both_lists = cursor_in_list(&a) && cursor_in_list(&b);

		if (both_lists && id_key(a.list[a.block.count - 1]) >= b.key &&
			id_key(b.list[b.block.count - 1]) >= a.key)
			merge_lists(op, &a, &b, writer);
		else if (a.key < b.key)
			writer_copy_before(writer, &a, b.key);
		else if (b.key < a.key && op_keeps_right(op))
			writer_copy_before(writer, &b, a.key);
		else if (b.key < a.key)
			cursor_seek(&b, a.key);
		else if (cursor_in_list(&a) && !op_keeps_right(op))
			subtract_from_list(&a, right, writer);
		else
			combine_chunks(op, &a, &b, writer);
	}
	writer_copy_before(writer, &a, KEY_END);
	if (op_keeps_right(op))
		writer_copy_before(writer, &b, KEY_END);
}

/* Slices cost at least twice what a whole fetch does, so they pay for under half of the blocks. */
static inline void
load_if_mostly_visited(Set *set, const Set *other, bool all_kept)
{
	if (!set->bytes && (all_kept || other->block_count >= set->block_count / 2))
		set_load(set);
}

static int64_t
intersect_all(Set *a, Set *b, SetWriter *writer)
{
	Set *small = a->size < b->size ? a : b;
	Set *large = a->size < b->size ? b : a;

	return probing_suits(small, large) ? probe_all(small, large, writer)
									   : intersect(a, b, writer, INT64_MAX);
}

Blob
set_combine(BitOp op, Set *a, Set *b)
{
	SetWriter writer;

	load_if_mostly_visited(a, b, op_keeps_left(op));
	load_if_mostly_visited(b, a, op_keeps_right(op));
	writer_start(&writer, op == BIT_AND ? LESSER(a->size, b->size)
										: a->size + (op_keeps_right(op) ? b->size : 0));
	switch (op)
	{
		case BIT_AND:
			intersect_all(a, b, &writer);
			break;
		case BIT_OR:
			walk(BIT_OR, a, b, &writer);
			break;
		default:
			walk(op, a, b, &writer);
	}
	return writer_finish(&writer);
}

static int64_t
count_common(Set *a, Set *b)
{
	load_if_mostly_visited(a, b, false);
	load_if_mostly_visited(b, a, false);
	return intersect_all(a, b, NULL);
}

int64_t
set_count_combined(BitOp op, Set *a, Set *b)
{
	int64_t common = count_common(a, b);

	return (op_keeps_left(op) ? a->cardinality - common : 0) +
		   (op_keeps_right(op) ? b->cardinality - common : 0) + (op_keeps_common(op) ? common : 0);
}

bool
set_overlaps(Set *a, Set *b)
{
	return intersect(a, b, NULL, 1) > 0;
}

bool
set_contains_all(Set *set, Set *subset)
{
	return subset->cardinality <= set->cardinality &&
		   count_common(set, subset) == subset->cardinality;
}
