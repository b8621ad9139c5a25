/*
 * probe.c
 *		Tests ids for membership, one or many at a time.
 *
 * In a set of many megabytes each test is a cache miss.  Where there are many to do, the bits are
 * located and prefetched a batch at a time and read afterwards, so that the misses overlap.
 */
#include "core/reader.h"

/* Twice a common L2 cache. */
#define PROBED_SIZE_MIN ((size_t) 2 << 20)

ALWAYS_INLINE bool
block_contains(Set *set, uint32_t index, int64_t id)
{
	Block block = set_block(set, index);
	uint16_t low = (uint16_t) id;

	if (block.kind == BLOCK_LIST)
	{
		bool is_member = false;

		if (block.key <= id_key(id))
			block_list_rank(set, &block, id, &is_member);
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

/* Bits of a set in memory that have been prefetched, and are yet to be read. */
typedef struct Probes
{
	const uint8_t *bytes;
	uint32_t count;
	uint64_t bits[2 * LIST_MAX];
} Probes;

static int64_t
count_hits(Probes *probes)
{
	int64_t hits = 0;

	for (uint32_t i = 0; i < probes->count; i++)
		hits += (probes->bytes[probes->bits[i] / 8] >> (probes->bits[i] % 8)) & 1;
	probes->count = 0;
	return hits;
}

/* These two return the members among the ids that they could not put off. */
static int64_t
probe_list(Set *sparse, const Block *block, Set *dense, Probes *probes)
{
	int64_t first_key = entry_key(dense->entries);
	uint32_t count = probes->count;
	int64_t ids[LIST_MAX];
	int64_t hits = 0;

	block_list_ids(sparse, block, ids);
	for (uint32_t i = 0; i < block->count; i++)
	{
		const uint8_t *byte = byte_of_dense_id(dense, first_key, ids[i]);

		if (LIKELY(byte))
		{
			__builtin_prefetch(byte, 0, 2);
			probes->bits[count++] = (uint64_t) (byte - dense->bytes) * 8 + (ids[i] & 7);
		}
		else
			hits += contains_from(dense, 0, ids[i]);
	}
	probes->count = count;
	return hits;
}

static int64_t
probe_array(Set *sparse, const Block *block, Set *dense, Probes *probes)
{
	const Low *lows = (const Low *) set_read(sparse, block->start, block->size);
	int64_t base = key_first_id(block->key);
	const uint8_t *bitset = byte_of_dense_id(dense, entry_key(dense->entries), base);
	uint64_t *bits = probes->bits + probes->count;
	int64_t hits = 0;

	if (UNLIKELY(!bitset))
	{
		for (uint32_t i = 0; i < block->count; i++)
			hits += contains_from(dense, 0, base + lows[i]);
		return hits;
	}
	for (uint32_t i = 0; i < block->count; i++)
	{
		__builtin_prefetch(bitset + lows[i] / 8, 0, 2);
		bits[i] = (uint64_t) (bitset - dense->bytes) * 8 + lows[i];
	}
	probes->count += block->count;
	return 0;
}

static bool
is_few_ids(const Entry *entry)
{
	return entry_kind(entry) == CONTAINER_ARRAY && entry_count(entry) <= LIST_MAX;
}

bool
set_count_by_probing(Set *sparse, Set *dense, int64_t *common)
{
	/* Smaller sets stay in the cache.  Chunks must be bitsets with no gaps, or nearly all. */
	if (!sparse->bytes || !dense->bytes || dense->size < PROBED_SIZE_MIN ||
		dense->size < (size_t) dense->block_count * (CHUNK_BYTES / 8 * 7) ||
		entry_key(&dense->entries[dense->block_count - 1]) - entry_key(dense->entries) >=
			dense->block_count)
		return false;
	for (uint32_t index = 0; index < sparse->block_count; index++)
		if (!is_few_ids(&sparse->entries[index]))
			return false;

	Probes probes;

	probes.bytes = dense->bytes;
	probes.count = 0;
	*common = 0;
	for (uint32_t index = 0; index < sparse->block_count; index++)
	{
		Block block = set_block(sparse, index);

		*common += block.kind == BLOCK_LIST ? probe_list(sparse, &block, dense, &probes)
											: probe_array(sparse, &block, dense, &probes);
		if (probes.count >= LIST_MAX)
			*common += count_hits(&probes);
		if (index % PAGE_ENTRIES == 0)
			host_check_cancel();
	}
	*common += count_hits(&probes);
	return true;
}
