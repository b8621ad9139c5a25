/*
 * algebra.c
 *		And, or, xor and and-not of two sets, and their counts.
 *
 * One routine walks both sets in step.  It skips what the operation drops, by searching the
 * directory, so a small set against a large one reads only the blocks that they share.  Chunks
 * that both have are combined as containers, and lists are merged id by id without being cut into
 * chunks.  Every count follows from the number of common members, which builds nothing.
 */
#include "core/writer.h"

/* What a walk is for: a set to write, or else a count, which may stop at its first member. */
typedef struct Outcome
{
	SetWriter *writer;
	int64_t count;
	bool any_will_do;
} Outcome;

ALWAYS_INLINE void
emit_ids(Outcome *outcome, const int64_t *ids, size_t count)
{
	if (outcome->writer)
		writer_add_ids(outcome->writer, ids, count);
	outcome->count += (int64_t) count;
}

/* Both cursors are in lists: merges them as far as the one that ends first. */
ALWAYS_INLINE void
merge_lists(BitOp op, SetCursor *a, SetCursor *b, Outcome *outcome)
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
		count += (op_keeps_left(op) & (x < y)) | (op_keeps_right(op) & (y < x)) |
				 (op_keeps_common(op) & (x == y));
		i += x <= y;
		j += y <= x;
	}
	while (op_keeps_left(op) && i < left_count)
		merged[count++] = left[i++];
	while (op_keeps_right(op) && j < right_count)
		merged[count++] = right[j++];
	emit_ids(outcome, merged, count);
	cursor_list_skip(a, left_count);
	cursor_list_skip(b, right_count);
}

/* Looks up the rest of a list in the other set, which is cheaper than cutting it into chunks. */
ALWAYS_INLINE void
filter_list(SetCursor *list, Set *other, bool members, Outcome *outcome)
{
	uint32_t count = cursor_block_count(list);
	int64_t kept[LIST_MAX];

	emit_ids(outcome, kept, set_filter_ids(other, cursor_list_ids(list), count, members, kept));
	cursor_list_skip(list, count);
}

ALWAYS_INLINE void
combine_chunks(BitOp op, SetCursor *a, SetCursor *b, Outcome *outcome)
{
	Container left = cursor_container(a);
	Container right = cursor_container(b);

	if (outcome->writer)
	{
		ContainerBuffer buffer;
		Container result = container_combine(op, &left, &right, &buffer);

		writer_add_container(outcome->writer, a->key, &result);
	}
	else
		outcome->count += container_count_common(&left, &right);
	cursor_next(a);
	cursor_next(b);
}

/* Takes a cursor up to the other's chunk, over members that only it has. */
ALWAYS_INLINE void
catch_up(SetCursor *behind, int64_t key, bool keep, Outcome *outcome)
{
	if (keep)
		writer_copy_before(outcome->writer, behind, key);
	else
		cursor_seek(behind, key);
}

ALWAYS_INLINE void
walk(BitOp op, Set *left, Set *right, Outcome *outcome)
{
	SetCursor a;
	SetCursor b;

	cursor_start(&a, left);
	cursor_start(&b, right);
	while (!cursor_done(&a) && !cursor_done(&b) && !(outcome->any_will_do && outcome->count > 0))
	{
		bool both_lists = cursor_in_list(&a) && cursor_in_list(&b);

		if (both_lists && id_key(a.list[a.block.count - 1]) >= b.key &&
			id_key(b.list[b.block.count - 1]) >= a.key)
			merge_lists(op, &a, &b, outcome);
		else if (a.key < b.key)
			catch_up(&a, b.key, op_keeps_left(op), outcome);
		else if (b.key < a.key)
			catch_up(&b, a.key, op_keeps_right(op), outcome);
		else if (cursor_in_list(&a) && !op_keeps_right(op))
			filter_list(&a, right, op == BIT_AND, outcome);
		else if (cursor_in_list(&b) && op == BIT_AND)
			filter_list(&b, left, true, outcome);
		else
			combine_chunks(op, &a, &b, outcome);
	}
	if (op_keeps_left(op))
		writer_copy_before(outcome->writer, &a, KEY_END);
	if (op_keeps_right(op))
		writer_copy_before(outcome->writer, &b, KEY_END);
}

/* Slices cost at least twice what a whole fetch does, so they pay for under half of the blocks. */
static inline void
load_if_mostly_visited(Set *set, const Set *other, bool all_kept)
{
	if (!set->bytes && (all_kept || other->block_count >= set->block_count / 2))
		set_load(set);
}

Value
set_combine(BitOp op, Set *a, Set *b)
{
	SetWriter writer;
	Outcome outcome = {.writer = &writer};

	load_if_mostly_visited(a, b, op_keeps_left(op));
	load_if_mostly_visited(b, a, op_keeps_right(op));
	writer_start(&writer, op == BIT_AND ? LESSER(a->size, b->size)
										: a->size + (op_keeps_right(op) ? b->size : 0));
	switch (op)
	{
		case BIT_AND:
			walk(BIT_AND, a, b, &outcome);
			break;
		case BIT_OR:
			walk(BIT_OR, a, b, &outcome);
			break;
		default:
			walk(op, a, b, &outcome);
	}
	return writer_finish(&writer);
}

static int64_t
count_common(Set *a, Set *b, bool any_will_do)
{
	Outcome outcome = {.any_will_do = any_will_do};

	if (!any_will_do)
	{
		load_if_mostly_visited(a, b, false);
		load_if_mostly_visited(b, a, false);
	}
	walk(BIT_AND, a, b, &outcome);
	return outcome.count;
}

int64_t
set_count_combined(BitOp op, Set *a, Set *b)
{
	int64_t common = count_common(a, b, false);

	return (op_keeps_left(op) ? a->cardinality - common : 0) +
		   (op_keeps_right(op) ? b->cardinality - common : 0) + (op_keeps_common(op) ? common : 0);
}

bool
set_overlaps(Set *a, Set *b)
{
	return count_common(a, b, true) > 0;
}

bool
set_contains_all(Set *set, Set *subset)
{
	return subset->cardinality <= set->cardinality &&
		   count_common(set, subset, false) == subset->cardinality;
}
