/*
 * probe.c
 *		Tests ids for membership, one or many at a time.
 *
 * In a set of many megabytes each test is a cache miss.  Where there are many to do, the bits are
 * located and prefetched a batch at a time and read afterwards, so that the misses overlap.
 */
#include "core/probe.h"

ALWAYS_INLINE bool
block_contains(Set *set, uint32_t index, int64_t id)
{
	SetBlock block = set_block(set, index);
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

void
set_prefetch(Set *set, int64_t id)
{
	if (set->block_count == 0 || !set->bytes)
		return;

	const uint8_t *byte = byte_of_dense_id(set, entry_key(set->entries), id);

	if (byte)
		__builtin_prefetch(byte);
}

size_t
set_filter_ids(Set *set, const int64_t *ids, size_t count, bool members, int64_t *out)
{
	size_t kept = 0;

	for (size_t i = 0; i < count; i++)
	{
		out[kept] = ids[i];
		kept += set_contains(set, ids[i]) == members;
	}
	return kept;
}

/* Ids whose bytes have been prefetched, and are yet to be read. */
typedef struct Probes
{
	uint32_t count;
	int64_t ids[2 * LIST_MAX];
	const uint8_t *bytes[2 * LIST_MAX];
} Probes;

/* A byte that has the answer at any bit, for an id that is not in a bitset. */
static const uint8_t *
byte_of_answer(Set *set, uint32_t from, int64_t id)
{
	static const uint8_t answers[] = {0x00, 0xFF};

	return &answers[contains_from(set, from, id)];
}

static void
add_probes(Probes *probes, Set *sparse, const SetBlock *block, Set *dense)
{
	int64_t *ids = probes->ids + probes->count;
	const uint8_t **bytes = probes->bytes + probes->count;
	uint32_t from = set_find_block(dense, block->key, 0);
	int64_t first_key = entry_key(&dense->entries[from]) - from;
	int64_t base = key_first_id(block->key);
	const uint8_t *bitset = byte_of_dense_id(dense, first_key, base);
	uint32_t count = block->count;

	probes->count += count;
	if (block->kind == BLOCK_LIST)
	{
		block_list_ids(sparse, block, ids);
		for (uint32_t i = 0; i < count; i++)
		{
			const uint8_t *byte = byte_of_dense_id(dense, first_key, ids[i]);

			bytes[i] = LIKELY(byte) ? byte : byte_of_answer(dense, from, ids[i]);
			__builtin_prefetch(bytes[i], 0, 2);
		}
		return;
	}

	const Low *lows = (const Low *) set_read(sparse, block->start, block->size);

	for (uint32_t i = 0; i < count; i++)
	{
		uint16_t low = lows[i];
		const uint8_t *byte =
			LIKELY(bitset) ? bitset + low / 8 : byte_of_answer(dense, from, base + low);

		__builtin_prefetch(byte, 0, 2);
		bytes[i] = byte;
		ids[i] = base + low;
	}
}

static uint32_t
make_probes(Probes *probes, SetWriter *writer)
{
	uint32_t count = probes->count;
	uint32_t hits = 0;

	for (uint32_t i = 0; i < count; i++)
	{
		int64_t id = probes->ids[i];

		if (writer)
			probes->ids[hits] = id;
		hits += (*probes->bytes[i] >> (id & 7)) & 1;
	}
	if (writer)
		writer_add_ids(writer, probes->ids, hits);
	probes->count = 0;
	host_check_cancel();
	return hits;
}

/* Bitsets of consecutive chunks, which lie side by side as one array of bits. */
typedef struct Stretch
{
	const uint8_t *bytes;
	uint64_t first_id;
	uint64_t bits;
} Stretch;

static Stretch
longest_stretch(const Set *dense)
{
	Stretch longest = {0};
	uint32_t start = dense->blocks_start;
	uint64_t chunks = 0;

	for (const Entry *entry = dense->entries; entry < dense->entries + dense->block_count; entry++)
	{
		uint32_t end = entry_end(entry);

		if (entry_kind(entry) != CONTAINER_BITSET || end != start + CHUNK_BYTES ||
			end > dense->blocks_end)
			chunks = 0;
		else if (chunks > 0 && entry_key(entry) == entry_key(entry - 1) + 1)
			chunks++;
		else
			chunks = 1;
		if (chunks * CHUNK_IDS > longest.bits)
			longest = (Stretch){dense->bytes + end - chunks * CHUNK_BYTES,
								key_first_id(entry_key(entry) - (int64_t) chunks + 1),
								chunks * CHUNK_IDS};
		start = end;
	}
	return longest;
}

/* "last" is the last offset, which only in a damaged list is not the greatest. */
ALWAYS_INLINE void
add_offsets(Probes *probes, const uint8_t *bitsets, const SetBlock *block, const uint8_t *list,
			unsigned width, uint64_t last)
{
	int64_t *ids = probes->ids + probes->count;
	const uint8_t **bytes = probes->bytes + probes->count;
	int64_t base = key_first_id(block->key);
	uint32_t count = block->count;

	probes->count += count;
	for (uint32_t i = 0; i < count; i++)
	{
		uint64_t offset = LESSER(list_offset(list, i, width), last);

		__builtin_prefetch(bitsets + offset / 8, 0, 2);
		bytes[i] = bitsets + offset / 8;
		ids[i] = (int64_t) ((uint64_t) base + offset);
	}
}

/* As add_probes(), without the directory.  False unless the block lies within the stretch. */
static bool
add_probes_within(Probes *probes, Set *sparse, const SetBlock *block, Stretch stretch)
{
	const uint8_t *list = set_read(sparse, block->start, block->size);
	unsigned width = block->kind == BLOCK_LIST ? block->size / block->count : sizeof(Low);
	uint64_t first = (uint64_t) key_first_id(block->key) - stretch.first_id;
	uint64_t last = list_offset(list, block->count - 1, width);

	if (first >= stretch.bits || last >= stretch.bits - first)
		return false;
	if (width == 2)
		add_offsets(probes, stretch.bytes + first / 8, block, list, 2, UINT16_MAX);
	else if (width == 3)
		add_offsets(probes, stretch.bytes + first / 8, block, list, 3, last);
	else
		add_offsets(probes, stretch.bytes + first / 8, block, list, width, last);
	return true;
}

bool
has_only_few_ids_per_block(const Set *set)
{
	for (uint32_t index = 0; index < set->block_count; index++)
		if (entry_kind(&set->entries[index]) != CONTAINER_ARRAY ||
			entry_count(&set->entries[index]) > LIST_MAX)
			return false;
	return true;
}

int64_t
probe_all(Set *sparse, Set *dense, SetWriter *writer)
{
	Probes probes;
	int64_t hits = 0;

	/* Finding the stretch must cost less than the probes. */
	Stretch stretch =
		sparse->cardinality >= dense->block_count ? longest_stretch(dense) : (Stretch){0};

	probes.count = 0;
	for (uint32_t index = 0; index < sparse->block_count; index++)
	{
		SetBlock block = set_block(sparse, index);

		if (!add_probes_within(&probes, sparse, &block, stretch))
			add_probes(&probes, sparse, &block, dense);
		if (probes.count >= LIST_MAX)
			hits += make_probes(&probes, writer);
	}
	return hits + make_probes(&probes, writer);
}
