/*
 * cuckoo_edit.c
 *		Adding keys to a cuckoo filter, and removing them.
 *
 * A copy of a key may be recorded in any layer, but is always removed from the last one that
 * matches.  That may take the record of another key, which looks the same there.  Since layers
 * nest, it also looks the same in the layer that has the removed key's own record, which then
 * stands for it.  So no live key is lost, and room that removals free in early layers is reused.
 *
 * Keys go in batches, whose buckets are prefetched.  Growth rewrites the filter, but doubles the
 * part that was full, so it costs a constant for each key.
 */
#include <string.h>

#include "filter/cuckoo_format.h"

/*
 * Counts more copies for an occupied slot.  The tally must not be full.  COPIES_UNCOUNTED stands
 * for any larger number too, so it reaches the tally whatever the slot takes.
 */
static void
count_repeats(Cuckoo *cuckoo, uint32_t layer, Spot spot, uint64_t slot, uint32_t copies)
{
	const Table *table = &cuckoo->tables[layer];
	uint64_t content = slot_get(table, slot);
	uint64_t fitting = LESSER(copies, table_count_limit(table) - (content >> table->width));

	slot_set(table, slot, content + (fitting << table->width));
	cuckoo->header->copies += fitting;
	if (fitting < copies)
	{
		uint32_t bucket;
		TallyEntry *entry = tally_entry_of_spot(cuckoo, layer, spot, &bucket);
		uint32_t rest = copies == COPIES_UNCOUNTED ? copies : copies - fitting;
		uint32_t sum = copies_sum(entry->copies, rest);

		cuckoo->header->tally_used += entry->copies == 0;
		cuckoo->header->copies += sum - entry->copies;
		*entry = (TallyEntry){spot.fingerprint, bucket, sum};
	}
}

static void
copy_table(const Table *to, const Table *from)
{
	if (to->slot_bits == from->slot_bits)
	{
		bulk_move(to->bytes, from->bytes, table_size(from));
		return;
	}
	for (uint64_t slot = 0; slot < table_slots(from); slot++)
	{
		if (slot % STEP_SLOTS == 0)
			host_check_cancel();
		slot_set(to, slot, slot_get(from, slot));
	}
}

/* Rewrites a filter in the larger shape that "plan" gives its head. */
static void
enlarge(Blob *filter, Cuckoo *cuckoo, void (*plan)(CuckooHead *))
{
	const Cuckoo old = *cuckoo;
	CuckooHead head;

	memcpy(&head, old.header, cuckoo_head_size(old.header));
	plan(&head);
	head.header.tally_used = 0;

	Blob larger = value_alloc(cuckoo_size(&head.header));

	bulk_clear(larger.bytes, larger.size);
	memcpy(larger.bytes, &head, cuckoo_head_size(&head.header));
	cuckoo_open(cuckoo, larger);
	for (uint32_t layer = 0; layer < old.header->layers; layer++)
		copy_table(&cuckoo->tables[layer], &old.tables[layer]);
	for (uint32_t i = 0; i < old.tally.room; i++)
	{
		TallyEntry entry = old.tally.entries[i];
		uint32_t layer;
		Spot spot;

		host_check_cancel();
		if (entry.copies == 0)
			continue;

		uint64_t slot = cuckoo_slot_of_entry(cuckoo, entry, &layer, &spot);

		if (slot == NO_SLOT)
			fail_damaged("an entry of its tally is out of place");
		cuckoo->header->copies -= entry.copies;
		count_repeats(cuckoo, layer, spot, slot, entry.copies);
	}
	value_free(*filter);
	*filter = larger;
}

/* The slot of the last layer that matches, or NO_SLOT. */
static inline uint64_t
find_finest(const Cuckoo *cuckoo, KeyHash hash, uint32_t *layer, Spot *spot)
{
	for (*layer = cuckoo->header->layers; (*layer)-- > 0;)
	{
		*spot = spot_of_hash(&cuckoo->tables[*layer], hash);

		uint64_t slot = table_find(&cuckoo->tables[*layer], *spot);

		if (slot != NO_SLOT)
			return slot;
	}
	return NO_SLOT;
}

/* Choosing the emptier bucket puts off the time when fingerprints must be moved. */
static inline uint64_t
vacant_slot(const Table *table, Spot spot)
{
	const uint64_t ones_in_nibble = UINT64_C(0x4332322132212110);
	unsigned vacancies = match_pair(table, spot, 0);
	unsigned first = vacancies & 15;
	unsigned second = vacancies >> BUCKET_SLOTS;

	if (!vacancies)
		return table_vacate(table, spot);

	bool prefer_second = (ones_in_nibble >> 4 * second & 15) > (ones_in_nibble >> 4 * first & 15);

	return first_matched_slot(spot, vacancies & ~(15U * prefer_second));
}

/* Takes a slot in the last layer that has room, or returns NO_SLOT. */
static inline uint64_t
occupy(Cuckoo *cuckoo, KeyHash hash, uint32_t *layer, Spot *spot)
{
	for (*layer = cuckoo->header->layers; (*layer)-- > 0;)
	{
		const Table *table = &cuckoo->tables[*layer];

		if (layer_is_full(cuckoo, *layer))
			continue;
		*spot = spot_of_hash(table, hash);

		uint64_t slot = vacant_slot(table, *spot);

		if (slot != NO_SLOT)
		{
			slot_set(table, slot, spot->fingerprint);
			cuckoo->directory[*layer].used++;
			cuckoo->header->copies++;
			return slot;
		}
	}
	return NO_SLOT;
}

static inline void
add_key(Blob *filter, Cuckoo *cuckoo, KeyHash hash)
{
	uint32_t layer;
	Spot spot;
	uint64_t slot = find_finest(cuckoo, hash, &layer, &spot);

	if (slot == NO_SLOT)
	{
		while ((slot = occupy(cuckoo, hash, &layer, &spot)) == NO_SLOT)
			enlarge(filter, cuckoo, cuckoo_plan_layer);
		if (hash.copies != COPIES_UNCOUNTED && --hash.copies == 0)
			return;
	}
	count_repeats(cuckoo, layer, spot, slot, hash.copies);
	while (tally_is_full(cuckoo->header))
		enlarge(filter, cuckoo, cuckoo_plan_repeats);
}

static inline void
remove_key(Cuckoo *cuckoo, KeyHash hash)
{
	uint32_t layer;
	Spot spot;
	uint64_t slot = find_finest(cuckoo, hash, &layer, &spot);

	if (slot == NO_SLOT)
		return;

	const Table *table = &cuckoo->tables[layer];
	uint64_t content = slot_get(table, slot);
	uint32_t bucket;
	TallyEntry *entry = tally_entry_of_spot(cuckoo, layer, spot, &bucket);

	if (entry->copies == COPIES_UNCOUNTED)
		return;
	cuckoo->header->copies--;
	if (entry->copies > 1)
		entry->copies--;
	else if (entry->copies == 1)
	{
		tally_delete(cuckoo->tally, entry);
		cuckoo->header->tally_used--;
	}
	else if (content >> table->width > 0)
		slot_set(table, slot, content - (UINT64_C(1) << table->width));
	else
	{
		slot_set(table, slot, 0);
		cuckoo->directory[layer].used--;
	}
}

ALWAYS_INLINE void
edit(Blob *filter, const KeyHash *hashes, size_t count, bool is_removal)
{
	Cuckoo cuckoo;

	cuckoo_open(&cuckoo, *filter);
	for (size_t done = 0; done < count;)
	{
		size_t end = LESSER(done + FILTER_BATCH, count);

		host_check_cancel();
		for (uint32_t layer = 0; layer < cuckoo.header->layers; layer++)
			for (size_t i = done; i < end; i++)
				spot_prefetch(&cuckoo.tables[layer],
							  spot_of_hash(&cuckoo.tables[layer], hashes[i]));
		for (; done < end; done++)
			if (is_removal)
				remove_key(&cuckoo, hashes[done]);
			else
				add_key(filter, &cuckoo, hashes[done]);
	}
}

void
cuckoo_add_hashed(Blob *filter, const KeyHash *hashes, size_t count)
{
	edit(filter, hashes, count, false);
}

void
cuckoo_remove_hashed(Blob *filter, const KeyHash *hashes, size_t count)
{
	edit(filter, hashes, count, true);
}

static void
hash_and_edit(Blob *filter, const Key *keys, size_t count, bool removes)
{
	KeyHash hashes[HASH_BATCH];

	for (size_t done = 0; done < count; done += HASH_BATCH)
		edit(filter, hashes, filter_hash_batch(keys + done, count - done, hashes), removes);
}

void
cuckoo_add(Blob *filter, const Key *keys, size_t count)
{
	hash_and_edit(filter, keys, count, false);
}

void
cuckoo_remove(Blob *filter, const Key *keys, size_t count)
{
	hash_and_edit(filter, keys, count, true);
}
