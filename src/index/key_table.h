/*
 * key_table.h
 *		Numbers the keys of groups and joins 0, 1, 2... in the order in which they first come.
 *
 * A large table misses the cache twice for each key, in its slots and in its entries.  Keys
 * therefore come in batches, whose misses overlap.
 */
#ifndef BITMAP_INDEX_KEY_TABLE_H
#define BITMAP_INDEX_KEY_TABLE_H

#include "index/stream.h"

#define NO_KEY UINT32_MAX

typedef struct HashedKey
{
	const uint8_t *bytes;
	uint32_t size;
	uint32_t hash;
} HashedKey;

/* Are two keys with the same hash and different bytes equal all the same? */
typedef bool KeysEqual(const void *context, HashedKey a, HashedKey b);

typedef struct KeyEntry
{
	uint32_t number;
	uint32_t size;
	uint32_t hash;
	uint8_t bytes[];
} KeyEntry;

/* Start one as all zeros, or with "equal" and its context.  Its entries may take up to 16 GB. */
typedef struct KeyTable
{
	KeysEqual *equal;
	const void *context;

	uint32_t count;
	uint32_t slots_used;
	uint32_t slot_mask;
	struct KeySlot *slots;
	uint32_t *entries; /* one after another, each in whole words */
	size_t entries_used;
	size_t entries_room;
} KeyTable;

/* Most keys are short.  Two moves that may overlap copy those, which spares a call. */
static inline void
key_copy(uint8_t *to, HashedKey key)
{
	if (key.size < 8 || key.size > 32)
		memcpy(to, key.bytes, key.size);
	else if (key.size <= 16)
	{
		memcpy(to, key.bytes, 8);
		memcpy(to + key.size - 8, key.bytes + key.size - 8, 8);
	}
	else
	{
		memcpy(to, key.bytes, 16);
		memcpy(to + key.size - 16, key.bytes + key.size - 16, 16);
	}
}

/* Sets the hash of each key from its bytes. */
extern void keys_hash(HashedKey *keys, uint32_t count);

/* Both give each key's number.  The first adds a key that is new; the second gives NO_KEY. */
extern void key_table_add(KeyTable *table, const HashedKey *keys, uint32_t count,
						  uint32_t *numbers);
extern void key_table_find(const KeyTable *table, const HashedKey *keys, uint32_t count,
						   uint32_t *numbers);

/* Gives each key a new number without looking for it.  Nothing finds such a key afterwards. */
extern void key_table_append(KeyTable *table, const HashedKey *keys, uint32_t count,
							 uint32_t *numbers);

/* The keys in the order of their numbers, from a "place" of 0.  They last until one is added. */
static inline HashedKey
key_table_next(const KeyTable *table, size_t *place)
{
	const KeyEntry *entry = (const KeyEntry *) (table->entries + *place);

	*place += (sizeof(KeyEntry) + entry->size + 3) / 4;
	return (HashedKey){entry->bytes, entry->size, entry->hash};
}

/* What its keys take.  Room that has never been written is not counted. */
extern size_t key_table_memory(const KeyTable *table);

/* Forgets the keys, and keeps the memory for the next ones. */
extern void key_table_clear(KeyTable *table);
extern void key_table_free(KeyTable *table);

#endif
