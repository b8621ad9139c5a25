/*
 * tally.c
 *		Finds each item's slot, and counts it there.
 */
#include "index/tally.h"

#include "index/lanes.h"

/* Few slots are counted in several copies, so that neighbouring items do not wait for one. */
#define COUNTER_COPIES 4
#define COPIED_SLOTS_MAX 512

bool
batch_has_one_class(const Batch *batch, TallyKey key, uint32_t *class)
{
	uint32_t least;
	uint32_t greatest;

	batch_code_bounds(batch, key.column, &least, &greatest);
	*class = key.buckets ? bucket_of_code(key.buckets, least) : least;
	return *class == (key.buckets ? bucket_of_code(key.buckets, greatest) : greatest);
}

uint64_t
tally_slot_count(const TallyKey *keys, uint32_t key_count)
{
	uint64_t slots = 1;

	for (uint32_t i = 0; i < key_count && slots <= TALLY_SLOTS_MAX; i++)
		slots *= class_count(keys[i]);
	return slots;
}

/*
 * An item's slot is the result plus its number in "slots".  If all the items have the same slot,
 * "slots" is not written and "varies" is false.
 */
static uint32_t
find_slots(const Tally *tally, const Batch *batch, uint32_t *slots, bool *varies)
{
	_Alignas(64) uint32_t classes[BATCH_ROOM];
	uint32_t common = 0;
	uint32_t radix = 1; /* of the keys since the last that varied */

	*varies = false;
	for (const TallyKey *key = tally->keys; key < tally->keys + tally->key_count; key++)
	{
		uint32_t *out = *varies ? classes : slots;
		uint32_t class;

		common *= class_count(*key);
		radix *= class_count(*key);
		if (batch_has_one_class(batch, *key, &class))
		{
			common += class;
			continue;
		}
		batch_codes(batch, key->column, out);
		if (key->buckets)
			buckets_of_codes(key->buckets, out, batch->count, out);
		if (*varies)
			lane_kernels()->append_digit(slots, radix, classes, batch->count, slots);
		*varies = true;
		radix = 1;
	}

	/* This multiplies the slots by the radix of the last keys, which did not vary. */
	if (*varies && radix > 1)
		lane_kernels()->append_digit(slots, radix - 1, slots, batch->count, slots);
	return common;
}

static void
count_slots(uint32_t *counts, size_t apart, const uint32_t *slots, size_t count)
{
	size_t i = 0;

	for (; i + COUNTER_COPIES <= count; i += COUNTER_COPIES)
	{
		counts[slots[i]]++;
		(counts + apart)[slots[i + 1]]++;
		(counts + 2 * apart)[slots[i + 2]]++;
		(counts + 3 * apart)[slots[i + 3]]++;
	}
	for (; i < count; i++)
		counts[slots[i]]++;
}

static void
count_items(Tally *tally, Batch *batch)
{
	size_t apart = tally->slot_count <= COPIED_SLOTS_MAX ? tally->slot_count : 0;
	_Alignas(64) uint32_t slots[BATCH_ROOM];

	tally->counts =
		alloc_zeroed((tally->slot_count + (COUNTER_COPIES - 1) * apart) * sizeof(uint32_t));
	while (batch_next(batch))
	{
		bool varies;
		uint32_t *counts = tally->counts + find_slots(tally, batch, slots, &varies);

		if (varies)
			count_slots(counts, apart, slots, batch->count);
		else
			*counts += batch->count;
	}
	for (size_t copy = 1; copy < COUNTER_COPIES; copy++)
		for (size_t slot = 0; slot < apart; slot++)
			tally->counts[slot] += tally->counts[copy * apart + slot];
}

/* Counts by one column are stored for all the rows, so it may be less work to count the others. */
static bool
can_subtract(const Tally *tally, const Batch *batch)
{
	return tally->key_count == 1 && !tally->keys[0].buckets &&
		   tally->keys[0].column->counts.count > 0 && batch->marked > batch->rows / 2 &&
		   (!batch->unnest || batch->unnest->column == tally->keys[0].column);
}

static void
count_by_subtraction(Tally *tally, Batch *batch)
{
	Word *others = marks_all(batch->rows);
	uint32_t *all = packed_read_all(&tally->keys[0].column->counts);

	marks_apply(BIT_ANDNOT, others, batch->marks, batch->rows);
	batch_start(batch, batch->rows, others, batch->unnest ? batch->unnest->column : NULL);
	count_items(tally, batch);
	for (uint32_t slot = 0; slot < tally->slot_count; slot++)
		tally->counts[slot] = all[slot] - tally->counts[slot];
	host_free(all);
	host_free(others);
}

Tally
tally_count(const TallyKey *keys, uint32_t key_count, Batch *batch)
{
	Tally tally = {keys, key_count, (uint32_t) tally_slot_count(keys, key_count), NULL, 0};

	HOST_ASSERT(tally_slot_count(keys, key_count) <= TALLY_SLOTS_MAX);
	if (tally.slot_count == 1 && !batch->unnest)
	{
		tally.counts = host_alloc(sizeof(uint32_t));
		tally.counts[0] = batch->marked;
	}
	else if (can_subtract(&tally, batch))
		count_by_subtraction(&tally, batch);
	else
		count_items(&tally, batch);
	return tally;
}

uint32_t
tally_next(Tally *tally, uint32_t limit, uint32_t *const *codes, uint32_t *counts)
{
	uint32_t slots[BATCH_ITEMS];
	uint32_t count = 0;
	uint32_t slot = tally->next_slot;

	for (; slot < tally->slot_count && count < limit; slot++)
	{
		slots[count] = slot;
		counts[count] = tally->counts[slot];
		count += counts[count] != 0;
	}
	tally->next_slot = slot;
	for (uint32_t key = tally->key_count; key-- > 0;)
	{
		const Buckets *buckets = tally->keys[key].buckets;
		uint32_t radix = class_count(tally->keys[key]);

		for (uint32_t i = 0; i < count; i++)
		{
			uint32_t higher = key == 0 ? 0 : slots[i] / radix;
			uint32_t class = slots[i] - higher * radix;

			codes[key][i] = buckets ? code_of_bucket(buckets, class) : class;
			slots[i] = higher;
		}
	}
	return count;
}
