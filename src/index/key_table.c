/*
 * key_table.c
 *		A hash table with linear probing, which is at most half full.
 */
#include "index/key_table.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

typedef struct KeySlot
{
	uint32_t hash;
	uint32_t successor; /* the entry's place plus one; 0 in an empty slot */
} KeySlot;

#define FIRST_SLOTS 64
#define SLOTS_PER_CHECK 65536

/* Enough to keep the memory busy, and few enough to stay in the cache. */
#define PREFETCHED_KEYS 128

/* A table with no more slots than this is in the cache anyway. */
#define CACHED_SLOTS 8192

__attribute__((flatten)) void
keys_hash(HashedKey *keys, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++)
		keys[i].hash = (uint32_t) XXH3_64bits(keys[i].bytes, keys[i].size);
}

/* Half of the old slots are empty, at random, so the others are first listed without a branch. */
static inline void
move_slots(const KeySlot *old, KeySlot *slots, uint32_t mask)
{
	KeySlot used[FIRST_SLOTS];
	uint32_t count = 0;

	for (uint32_t i = 0; i < FIRST_SLOTS; i++)
	{
		used[count] = old[i];
		count += old[i].successor != 0;
	}
	for (uint32_t i = 0; i < count; i++)
	{
		uint32_t place = used[i].hash & mask;

		while (slots[place].successor != 0)
			place = (place + 1) & mask;
		slots[place] = used[i];
	}
}

static __attribute__((noinline)) void
grow_slots(KeyTable *table)
{
	uint32_t mask = table->slots ? table->slot_mask * 2 + 1 : FIRST_SLOTS - 1;
	KeySlot *slots = host_alloc(((size_t) mask + 1) * sizeof(KeySlot));

	for (size_t i = 0; i <= mask; i += SLOTS_PER_CHECK)
	{
		host_check_cancel();
		memset(slots + i, 0, LESSER(mask - i + 1, SLOTS_PER_CHECK) * sizeof(KeySlot));
	}
	for (size_t first = 0; table->slots && first <= table->slot_mask; first += FIRST_SLOTS)
	{
		if (first % SLOTS_PER_CHECK == 0)
			host_check_cancel();
		move_slots(table->slots + first, slots, mask);
	}
	if (table->slots)
		host_free(table->slots);
	table->slots = slots;
	table->slot_mask = mask;
}

static inline const KeyEntry *
entry_of(const KeyTable *table, KeySlot slot)
{
	return (const KeyEntry *) (table->entries + slot.successor - 1);
}

/* Short keys are compared by words that may overlap, which spares a call. */
static inline bool
same_bytes(const uint8_t *a, const uint8_t *b, uint32_t size)
{
	if (size < sizeof(uint64_t) || size > 4 * sizeof(uint64_t))
		return memcmp(a, b, size) == 0;

	uint32_t last = size - sizeof(uint64_t);
	uint64_t difference = *(const Stored64 *) (a + last) ^ *(const Stored64 *) (b + last);

	for (uint32_t at = 0; at < last; at += sizeof(uint64_t))
		difference |= *(const Stored64 *) (a + at) ^ *(const Stored64 *) (b + at);
	return difference == 0;
}

/* The key's slot, or the empty one where it belongs. */
static inline KeySlot *
find_slot(const KeyTable *table, HashedKey key)
{
	for (uint32_t place = key.hash;; place++)
	{
		KeySlot *slot = &table->slots[place & table->slot_mask];

		if (slot->successor == 0)
			return slot;
		if (slot->hash != key.hash)
			continue;

		const KeyEntry *entry = entry_of(table, *slot);

		if (LIKELY(entry->size == key.size && same_bytes(entry->bytes, key.bytes, key.size)) ||
			(table->equal &&
			 table->equal(table->context, key, (HashedKey){entry->bytes, entry->size, key.hash})))
			return slot;
	}
}

/*
 * Brings the slots of some keys into the cache, and then their entries.  It must be inlined, or the
 * compiler takes it for a function with no effect.
 */
ALWAYS_INLINE void
prefetch_keys(const KeyTable *table, const HashedKey *keys, uint32_t first, uint32_t count)
{
	if (table->slot_mask < CACHED_SLOTS || first % PREFETCHED_KEYS != 0)
		return;
	for (uint32_t i = first == 0 ? 0 : first + PREFETCHED_KEYS;
		 i < LESSER(first + 2 * PREFETCHED_KEYS, count); i++)
		__builtin_prefetch(&table->slots[keys[i].hash & table->slot_mask], 1, 2);
	for (uint32_t i = first; i < LESSER(first + PREFETCHED_KEYS, count); i++)
	{
		/* Most keys are in their own slot or the next.  Choosing by masks spares a branch. */
		KeySlot own = table->slots[keys[i].hash & table->slot_mask];
		KeySlot next = table->slots[(keys[i].hash + 1) & table->slot_mask];
		uint32_t successor = (own.successor & -(uint32_t) (own.hash == keys[i].hash)) |
							 (next.successor & -(uint32_t) (next.hash == keys[i].hash));
		const uint8_t *entry = (const uint8_t *) (table->entries + successor - (successor > 0));

		__builtin_prefetch(entry, 0, 2);
		__builtin_prefetch(entry + sizeof(KeyEntry) + keys[i].size - 1, 0, 2);
	}
}

static inline uint32_t
append_entry(KeyTable *table, HashedKey key)
{
	size_t place = table->entries_used;
	size_t end = place + (sizeof(KeyEntry) + key.size + 3) / 4;

	HOST_ASSERT(end < UINT32_MAX);
	MAKE_ROOM(table->entries, table->entries_room, end);

	KeyEntry *entry = (KeyEntry *) (table->entries + place);

	*entry = (KeyEntry){table->count, key.size, key.hash};
	key_copy(entry->bytes, key);
	table->entries_used = end;
	return table->count++;
}

static inline uint32_t
add_entry(KeyTable *table, KeySlot *slot, HashedKey key)
{
	*slot = (KeySlot){key.hash, (uint32_t) table->entries_used + 1};
	if (UNLIKELY(++table->slots_used > table->slot_mask / 2))
		grow_slots(table);
	return append_entry(table, key);
}

void
key_table_append(KeyTable *table, const HashedKey *keys, uint32_t count, uint32_t *numbers)
{
	for (uint32_t i = 0; i < count; i++)
		numbers[i] = append_entry(table, keys[i]);
}

void
key_table_add(KeyTable *table, const HashedKey *keys, uint32_t count, uint32_t *numbers)
{
	if (!table->slots)
		grow_slots(table);
	MAKE_ROOM(table->entries, table->entries_room, 1);
	for (uint32_t i = 0; i < count; i++)
	{
		prefetch_keys(table, keys, i, count);

		KeySlot *slot = find_slot(table, keys[i]);

		numbers[i] =
			slot->successor != 0 ? entry_of(table, *slot)->number : add_entry(table, slot, keys[i]);
	}
}

void
key_table_find(const KeyTable *table, const HashedKey *keys, uint32_t count, uint32_t *numbers)
{
	for (uint32_t i = 0; i < count; i++)
	{
		prefetch_keys(table, keys, i, count);

		const KeySlot *slot = table->slots ? find_slot(table, keys[i]) : NULL;

		numbers[i] = slot && slot->successor != 0 ? entry_of(table, *slot)->number : NO_KEY;
	}
}

size_t
key_table_memory(const KeyTable *table)
{
	return table->entries_used * sizeof(uint32_t) +
		   (size_t) table->slots_used * 3 * sizeof(KeySlot);
}

void
key_table_clear(KeyTable *table)
{
	if (table->slots_used > 0)
		memset(table->slots, 0, ((size_t) table->slot_mask + 1) * sizeof(KeySlot));
	table->count = table->slots_used = 0;
	table->entries_used = 0;
}

void
key_table_free(KeyTable *table)
{
	if (table->slots)
		host_free(table->slots);
	if (table->entries)
		host_free(table->entries);
	*table = (KeyTable){.equal = table->equal, .context = table->context};
}
