/*
 * lookup.c
 *		Questions about one id or one position.  Each reads a single block.
 */
#include "core/reader.h"

/* How many ids of a list are <= id, which is not before the list's first chunk. */
static uint32_t
list_rank(Set *set, const Block *block, int64_t id, bool *is_member)
{
	const uint8_t *list = set_read(set, block->start, block->size);
	unsigned width = block->size / block->count;
	uint64_t offset = (uint64_t) id - (uint64_t) key_first_id(block->key);
	uint32_t at = 0;

	for (uint32_t count = block->count; count > 1;)
	{
		uint32_t half = count / 2;

		at += list_offset(list, at + half, width) <= offset ? half : 0;
		count -= half;
	}

	uint64_t found = list_offset(list, at, width);

	*is_member = found == offset;
	return at + (found <= offset);
}

ALWAYS_INLINE bool
block_contains(Set *set, uint32_t index, int64_t id)
{
	Block block = set_block(set, index);
	uint16_t low = (uint16_t) id;

	if (block.kind == BLOCK_LIST)
	{
		bool is_member = false;

		if (block.key <= id_key(id))
			list_rank(set, &block, id, &is_member);
		return is_member;
	}
	if (block.key != id_key(id))
		return false;
	if (block.kind == CONTAINER_BITSET)
		return (*set_read(set, block.start + low / 8, 1) >> (low % 8)) & 1;

	Container container = block_container(set, &block);

	return container_contains(&container, low);
}

/*
 * Where a dense set in memory keeps an id's bit, or NULL.  It is the general way cut down to a
 * dozen instructions, so that the processor can have many probes in flight.
 */
ALWAYS_INLINE const uint8_t *
byte_of_dense_id(const Set *set, int64_t first_key, int64_t id)
{
	uint64_t index = (uint64_t) id_key(id) - (uint64_t) first_key;

	if (index >= set->block_count)
		return NULL;

	const Entry *entry = &set->entries[index];
	uint32_t end = entry_end(entry);

	if (entry_key(entry) != id_key(id) || entry_kind(entry) != CONTAINER_BITSET ||
		end < CHUNK_BYTES || end > set->blocks_end)
		return NULL;
	return set->bytes + end - CHUNK_BYTES + (uint16_t) id / 8;
}

static bool
contains_from(Set *set, uint32_t from, int64_t id)
{
	return block_contains(set, set_find_block(set, id_key(id), from), id);
}

bool
set_contains(Set *set, int64_t id)
{
	if (set->block_count == 0)
		return false;

	const uint8_t *byte = set->bytes ? byte_of_dense_id(set, entry_key(set->entries), id) : NULL;

	return byte ? (*byte >> (id & 7)) & 1 : contains_from(set, 0, id);
}

/* At most LIST_MAX ids, and at least one. */
static size_t
filter_batch(Set *set, const int64_t *ids, size_t count, bool members, int64_t *out)
{
	/* Each search starts from the first id's block, so that none waits for the one before. */
	uint32_t from = set_find_block(set, id_key(ids[0]), 0);
	int64_t first_key = entry_key(set_entry(set, from)) - from;
	const uint8_t *bytes[LIST_MAX];
	size_t kept = 0;

	for (size_t i = 0; i < count; i++)
	{
		bytes[i] = set->bytes ? byte_of_dense_id(set, first_key, ids[i]) : NULL;
		if (bytes[i])
			__builtin_prefetch(bytes[i], 0, 2);
	}
	for (size_t i = 0; i < count; i++)
	{
		int64_t id = ids[i];
		bool is_member = bytes[i] ? (*bytes[i] >> (id & 7)) & 1 : contains_from(set, from, id);

		out[kept] = id;
		kept += is_member == members;
	}
	return kept;
}

size_t
set_filter_ids(Set *set, const int64_t *ids, size_t count, bool members, int64_t *out)
{
	size_t kept = 0;

	if (set->block_count == 0)
	{
		for (; !members && kept < count; kept++)
			out[kept] = ids[kept];
		return kept;
	}
	for (size_t done = 0; done < count; done += LIST_MAX)
		kept += filter_batch(set, ids + done, LESSER(count - done, LIST_MAX), members, out + kept);
	return kept;
}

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
	Block block = set_block(set, index);
	uint64_t rank = members_before_page(set, index / PAGE_ENTRIES);
	bool is_member;

	if (block.key > id_key(id))
		return 0;
	for (uint32_t before = index - index % PAGE_ENTRIES; before < index; before++)
		rank += entry_count(set_entry(set, before));
	if (block.kind == BLOCK_LIST)
		rank += list_rank(set, &block, id, &is_member);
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
block_select(Set *set, const Block *block, uint32_t index)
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
			Block block = set_block(set, at);

			return block_select(set, &block, rest);
		}
		rest -= count;
	}
	fail_damaged("its counts do not add up");
}

IdRange
set_bounds(Set *set)
{
	Block first = set_block(set, 0);
	Block last = set_block(set, set->block_count - 1);

	return (IdRange){block_select(set, &first, 0), block_select(set, &last, last.count - 1)};
}

IdRange
set_key_bounds(Set *set)
{
	Block last = set_block(set, set->block_count - 1);

	if (last.kind == BLOCK_LIST)
		last.key = id_key(block_select(set, &last, last.count - 1));
	return (IdRange){entry_key(set_entry(set, 0)), last.key};
}
