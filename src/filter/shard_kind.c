/*
 * shard_kind.c
 *		Bloom and cuckoo filters of one layer, as the shards of a shared filter.
 *
 * The shards of level i have the rate that an ordinary filter gives its layer i.  A probe meets one
 * shard of each level, so the sum stays below the promise however deep the filter grows.
 */
#include "filter/shard_kind.h"

#include <string.h>

#include "filter/bloom_format.h"
#include "filter/cuckoo_format.h"

/* At 1%, a full shard has nine keys that look like repeats, and one in a thousand has twenty. */
#define SHARD_TALLY_ROOM 28

static void
require_one_layer(uint32_t layers)
{
	if (layers != 1)
		fail_damaged("a shard must have exactly one layer");
}

static Blob
bloom_shard_create(double fpp, uint32_t level, Blob top __attribute__((unused)))
{
	Blob shard = bloom_new(1, fpp, LAYOUT_NATIVE);
	BloomHeader plan = {.layers = level, .fpp = fpp, .capacity = 1};
	BloomLayer layer = bloom_next_layer(&plan, SHARD_BYTES);
	uint32_t blocks = (SHARD_BYTES - bloom_head_size(1)) / (layer.lanes * sizeof(Word));

	layer.ones_limit = layer.ones_limit * blocks / layer.blocks;
	layer.blocks = blocks;
	memset(bloom_append_layer(&shard, layer), 0, layer_words(&layer) * sizeof(Word));

	layer.ones = layer.ones_limit - layer.lanes;
	((BloomHeader *) shard.bytes)->capacity = (uint64_t) layer_keys(&layer);
	return shard;
}

static void
bloom_shard_require_frame(Blob shard)
{
	bloom_require_frame(shard.bytes, shard.size);
	require_one_layer(((const BloomHeader *) shard.bytes)->layers);
}

static void
bloom_shard_prefetch(Blob top, KeyHash hash)
{
	const BloomLayer *layer = bloom_directory(top.bytes);
	size_t block_size = layer->lanes * sizeof(Word);
	const uint8_t *block =
		top.bytes + bloom_head_size(1) + place_among(hash.place, layer->blocks) * block_size;

	__builtin_prefetch(block);
	__builtin_prefetch(block + block_size - 1);
}

static bool
bloom_shard_contains(Blob shard, Blob top __attribute__((unused)), KeyHash hash)
{
	Source source = source_of_value(shard);

	return bloom_contains_hashed(&source, hash);
}

static bool
bloom_shard_add(Blob *shard, Blob top __attribute__((unused)), KeyHash hash)
{
	const BloomLayer *layer = bloom_directory(shard->bytes);

	if (layer->ones + layer->lanes > layer->ones_limit)
		return false;
	bloom_add_hashed(shard, &hash, 1);
	return true;
}

const ShardKind bloom_shards = {.type_name = "bloom",
								.prefix = "bf",
								.check_parameters = bloom_check_parameters,
								.create = bloom_shard_create,
								.require_frame = bloom_shard_require_frame,
								.prefetch = bloom_shard_prefetch,
								.contains = bloom_shard_contains,
								.add = bloom_shard_add,
								.info = bloom_info};

/*
 * The shards below a top one have half its buckets, so that longer fingerprints fit in as many
 * bytes.  Both numbers are odd: see nested_hash().
 */
static Blob
cuckoo_shard_create(double fpp, uint32_t level, Blob top)
{
	CuckooHead head = {.header = {.tag = TAG_CUCKOO, .fpp = fpp, .capacity = 1}};
	CuckooHeader *header = &head.header;
	size_t slot_bytes = SHARD_BYTES - sizeof(CuckooHeader) - sizeof(CuckooLayer) - TABLE_PADDING -
						SHARD_TALLY_ROOM * sizeof(TallyEntry);

	while (header->layers <= level)
		cuckoo_plan_layer(&head);
	if (level > 0)
		head.directory[0].width = GREATER(head.directory[level].width, head.directory[0].width + 1);
	header->layers = 1;
	header->tally_room = SHARD_TALLY_ROOM;
	header->base_buckets = level > 0
							   ? ((const CuckooHeader *) top.bytes)->base_buckets / 2 | 1
							   : (slot_bytes * 8 / BUCKET_SLOTS / head.directory[0].width - 1) | 1;
	header->capacity = (uint64_t) header->base_buckets * BUCKET_SLOTS * LOAD_PERCENT / 100;

	Blob shard = value_alloc(cuckoo_size(header));

	memset(shard.bytes, 0, shard.size);
	memcpy(shard.bytes, &head, cuckoo_head_size(header));
	return shard;
}

static void
cuckoo_shard_require_frame(Blob shard)
{
	Cuckoo cuckoo;

	cuckoo_open(&cuckoo, shard);
	require_one_layer(cuckoo.header->layers);
}

static Table
table_of_shard(Blob shard)
{
	const CuckooHeader *header = (const CuckooHeader *) shard.bytes;
	Table table = cuckoo_table(header, 0);

	table.bytes = shard.bytes + cuckoo_head_size(header);
	return table;
}

static bool
is_top(const Table *table, Blob top)
{
	return table->bytes == top.bytes + cuckoo_head_size((const CuckooHeader *) top.bytes);
}

/*
 * The hash under which a shard keeps a key.  Removal is safe only if keys that look alike in one
 * shard also do in those above it (see cuckoo_edit.c).  The two buckets of a key add up to a hash
 * of its fingerprint, so modulo an odd number, the fingerprint and the gap between them are all
 * that a shard knows.  A lower shard keeps the top's fingerprint and the last bit of its gap at the
 * start of its own fingerprint, and the rest of that gap as its own gap.
 */
static KeyHash
nested_hash(const Table *table, Blob top, KeyHash hash)
{
	if (is_top(table, top))
		return hash;

	Table top_table = table_of_shard(top);
	Spot above = spot_of_hash(&top_table, hash);
	uint64_t gap =
		GREATER(above.buckets[0], above.buckets[1]) - LESSER(above.buckets[0], above.buckets[1]);
	uint32_t rest = 63 - top_table.width;

	gap = LESSER(gap, top_table.base_buckets - gap);
	hash.pattern = (above.fingerprint << 1 | (gap & 1)) << rest | (hash.pattern & low_bits(rest));

	Spot here = spot_of_hash(table, hash);
	uint64_t buckets = table->base_buckets;
	uint64_t bucket = (here.buckets[0] + here.buckets[1] + gap / 2) * ((buckets + 1) / 2) % buckets;

	hash.place = ((bucket << 32) + buckets - 1) / buckets;
	return hash;
}

static void
cuckoo_shard_prefetch(Blob top, KeyHash hash)
{
	Table table = table_of_shard(top);

	spot_prefetch(&table, spot_of_hash(&table, hash));
}

static bool
cuckoo_shard_contains(Blob shard, Blob top, KeyHash hash)
{
	Table table = table_of_shard(shard);

	return table_find(&table, spot_of_hash(&table, nested_hash(&table, top, hash))) != NO_SLOT;
}

/* Whether another copy of a key that has a slot would fill the tally, and so enlarge the shard. */
static bool
repeat_needs_room(const Cuckoo *cuckoo, Spot spot)
{
	CuckooHeader after = *cuckoo->header;
	uint32_t bucket;

	after.tally_used += tally_entry_of_spot(cuckoo, 0, spot, &bucket)->copies == 0;
	return tally_is_full(&after);
}

/*
 * Makes sure of a slot first, since cuckoo_add_hashed() would answer a lack with another layer.  A
 * top shard has no bytes to spare, so it passes on the repeats that it cannot count.
 */
static bool
cuckoo_shard_add(Blob *shard, Blob top, KeyHash hash)
{
	Cuckoo cuckoo;

	cuckoo_open(&cuckoo, *shard);

	const Table *table = &cuckoo.tables[0];
	KeyHash nested = nested_hash(table, top, hash);
	Spot spot = spot_of_hash(table, nested);

	if (table_find(table, spot) == NO_SLOT)
	{
		if (layer_is_full(&cuckoo, 0))
			return false;
		if (!match_pair(table, spot, 0))
		{
			uint64_t slot = table_vacate(table, spot);

			if (slot == NO_SLOT)
				return false;
			slot_set(table, slot, 0);
		}
	}
	else if (is_top(table, top) && repeat_needs_room(&cuckoo, spot))
		return false;
	cuckoo_add_hashed(shard, &nested, 1);
	return true;
}

static void
cuckoo_shard_remove(Blob *shard, Blob top, KeyHash hash)
{
	Table table = table_of_shard(*shard);
	KeyHash nested = nested_hash(&table, top, hash);

	cuckoo_remove_hashed(shard, &nested, 1);
}

const ShardKind cuckoo_shards = {.type_name = "cuckoo",
								 .prefix = "cf",
								 .check_parameters = cuckoo_check_parameters,
								 .create = cuckoo_shard_create,
								 .require_frame = cuckoo_shard_require_frame,
								 .prefetch = cuckoo_shard_prefetch,
								 .contains = cuckoo_shard_contains,
								 .add = cuckoo_shard_add,
								 .remove = cuckoo_shard_remove,
								 .info = cuckoo_info};
