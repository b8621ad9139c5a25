/*
 * lookup.c
 *		From ids to positions and back.  Each question reads a single block.
 */
#include "core/reader.h"

static uint64_t
members_before_page(Set *set, uint32_t page)
{
	return page > 0 ? set_page_mark(set, page)->members_before : 0;
}

int64_t
set_rank(Set *set, int64_t id)
{
	if (set->block_count == 0)
		return 0;

	uint32_t index = set_find_block(set, id_key(id), 0);
	SetBlock block = set_block(set, index);
	uint64_t rank = members_before_page(set, index / PAGE_ENTRIES);
	bool is_member;

	if (block.key > id_key(id))
		return 0;
	for (uint32_t before = index - index % PAGE_ENTRIES; before < index; before++)
		rank += entry_count(set_entry(set, before));
	if (block.kind == BLOCK_LIST)
		rank += block_list_rank(set, &block, id, &is_member);
	else if (block.key < id_key(id))
		rank += block.count;
	else
	{
		Container container = block_container(set, &block);

		rank += container_rank(&container, (uint16_t) id);
	}
	return (int64_t) LESSER(rank, (uint64_t) set->cardinality);
}

int64_t
set_count_range(Set *set, IdRange range)
{
	if (range.first > range.last)
		return 0;
	return set_rank(set, range.last) -
		   (range.first > INT64_MIN ? set_rank(set, range.first - 1) : 0);
}

static int64_t
block_select(Set *set, const SetBlock *block, uint32_t index)
{
	uint64_t base = key_first_id(block->key);

	if (block->kind == BLOCK_LIST)
		return (int64_t) (base + list_offset(set_read(set, block->start, block->size), index,
											 block->size / block->count));

	Container container = block_container(set, block);

	return (int64_t) (base + container_select(&container, index));
}

int64_t
set_select(Set *set, int64_t index)
{
	uint32_t page = 0;

	for (uint32_t pages = page_mark_count(set->block_count) + 1; pages > 1;)
	{
		uint32_t half = pages / 2;

		if (members_before_page(set, page + half) <= (uint64_t) index)
			page += half;
		pages -= half;
	}

	uint64_t rest = index - members_before_page(set, page);
	uint32_t end = LESSER((page + 1) * PAGE_ENTRIES, set->block_count);

	for (uint32_t at = page * PAGE_ENTRIES; at < end; at++)
	{
		uint32_t count = entry_count(set_entry(set, at));

		if (rest < count)
		{
			SetBlock block = set_block(set, at);

			return block_select(set, &block, rest);
		}
		rest -= count;
	}
	fail_damaged("its counts do not add up");
}

IdRange
set_bounds(Set *set)
{
	SetBlock first = set_block(set, 0);
	SetBlock last = set_block(set, set->block_count - 1);

	return (IdRange){block_select(set, &first, 0), block_select(set, &last, last.count - 1)};
}

IdRange
set_key_bounds(Set *set)
{
	SetBlock last = set_block(set, set->block_count - 1);

	if (last.kind == BLOCK_LIST)
		last.key = id_key(block_select(set, &last, last.count - 1));
	return (IdRange){entry_key(set_entry(set, 0)), last.key};
}
