/*
 * cuckoo_table.h
 *		One layer of a cuckoo filter: buckets of four packed slots, and where a key belongs in them.
 *
 * A slot holds a fingerprint, which is never zero, and above it a small count of further copies.  A
 * fingerprint may lie in either of two buckets, and each follows from the other, so it can be moved
 * without the key.  The two add up to a hash of the fingerprint, which works for any size of table.
 *
 * Layers nest.  A later one splits each bucket of the first into 2^shift and has longer
 * fingerprints, so keys that it cannot tell apart look alike in all earlier layers too.  That is
 * what makes removal safe: see cuckoo_edit.c.
 */
#ifndef BITMAP_FILTER_CUCKOO_TABLE_H
#define BITMAP_FILTER_CUCKOO_TABLE_H

#include "filter/key.h"

#define BUCKET_SLOTS 4

/* A slot is read with one 8-byte load, which it may start up to 7 bits into. */
#define SLOT_BITS_MAX 57
#define TABLE_PADDING 7

#define NO_SLOT UINT64_MAX

typedef struct Table
{
	uint8_t *bytes;
	uint32_t base_buckets; /* of the first layer */
	uint32_t base_width;
	uint32_t shift;
	uint32_t width; /* of a fingerprint */
	uint32_t slot_bits;
} Table;

/* All that a table knows of a key. */
typedef struct Spot
{
	uint64_t fingerprint;
	uint32_t buckets[2];
} Spot;

static inline uint64_t
low_bits(uint32_t count)
{
	return (UINT64_C(1) << count) - 1;
}

static inline uint64_t
table_buckets(const Table *table)
{
	return (uint64_t) table->base_buckets << table->shift;
}

static inline uint64_t
table_slots(const Table *table)
{
	return table_buckets(table) * BUCKET_SLOTS;
}

static inline size_t
table_size(const Table *table)
{
	return (table_slots(table) * table->slot_bits + 7) / 8 + TABLE_PADDING;
}

/* The most further copies that a slot can count. */
static inline uint64_t
table_count_limit(const Table *table)
{
	return low_bits(table->slot_bits - table->width);
}

static inline uint64_t
mix_bits(uint64_t word)
{
	word *= UINT64_C(0x9E3779B97F4A7C15);
	return (word ^ word >> 32) * UINT64_C(0xBF58476D1CE4E5B9);
}

/* Only the first layer's part of the fingerprint counts, so that the pairs of buckets nest. */
static inline uint32_t
other_bucket(const Table *table, uint32_t bucket, uint64_t fingerprint)
{
	uint64_t mixed = mix_bits(fingerprint >> (table->width - table->base_width));
	uint32_t sum = place_among(mixed >> 32, table->base_buckets);
	uint32_t base = bucket >> table->shift;
	uint32_t other = sum - base + (sum < base ? table->base_buckets : 0);
	uint32_t flips = place_among((uint32_t) mixed, UINT64_C(1) << table->shift);

	return other << table->shift | ((bucket & low_bits(table->shift)) ^ flips);
}

static inline Spot
spot_in_bucket(const Table *table, uint32_t bucket, uint64_t fingerprint)
{
	return (Spot){fingerprint, {bucket, other_bucket(table, bucket, fingerprint)}};
}

static inline Spot
spot_of_hash(const Table *table, KeyHash hash)
{
	uint32_t below_base = 64 - table->base_width;
	uint64_t pattern = hash.pattern | (uint64_t) (hash.pattern >> below_base == 0) << below_base;

	return spot_in_bucket(table, place_among(hash.place, table_buckets(table)),
						  pattern >> (64 - table->width));
}

static inline uint64_t
bucket_bit(const Table *table, uint32_t bucket)
{
	return (uint64_t) bucket * BUCKET_SLOTS * table->slot_bits;
}

static inline uint64_t
bits_at(const uint8_t *bytes, uint64_t bit)
{
	return *(const Stored64 *) (bytes + bit / 8) >> bit % 8;
}

/* A mask of the slots that have a fingerprint, in the bucket that starts at "bit". */
static inline unsigned
match_at(const Table *table, const uint8_t *bytes, uint64_t bit, uint64_t fingerprint)
{
	unsigned matches = 0;

#pragma GCC unroll 4
	for (unsigned i = 0; i < BUCKET_SLOTS; i++, bit += table->slot_bits)
		matches |= (unsigned) ((bits_at(bytes, bit) & low_bits(table->width)) == fingerprint) << i;
	return matches;
}

/* The same for both of a spot's buckets, the first in the low four bits.  0 finds vacant slots. */
static inline unsigned
match_pair(const Table *table, Spot spot, uint64_t fingerprint)
{
	return match_at(table, table->bytes, bucket_bit(table, spot.buckets[0]), fingerprint) |
		   match_at(table, table->bytes, bucket_bit(table, spot.buckets[1]), fingerprint)
			   << BUCKET_SLOTS;
}

static inline uint64_t
first_matched_slot(Spot spot, unsigned matches)
{
	unsigned first = __builtin_ctz(matches);

	return (uint64_t) spot.buckets[first / BUCKET_SLOTS] * BUCKET_SLOTS + first % BUCKET_SLOTS;
}

static inline uint64_t
table_find(const Table *table, Spot spot)
{
	unsigned matches = match_pair(table, spot, spot.fingerprint);

	return matches ? first_matched_slot(spot, matches) : NO_SLOT;
}

static inline uint64_t
slot_get(const Table *table, uint64_t slot)
{
	return bits_at(table->bytes, slot * table->slot_bits) & low_bits(table->slot_bits);
}

static inline void
slot_set(const Table *table, uint64_t slot, uint64_t content)
{
	uint64_t bit = slot * table->slot_bits;
	Stored64 *word = (Stored64 *) (table->bytes + bit / 8);

	*word = (*word & ~(low_bits(table->slot_bits) << bit % 8)) | content << bit % 8;
}

/* The last slot's load may reach into the next cache line. */
ALWAYS_INLINE void
spot_prefetch(const Table *table, Spot spot)
{
	for (int i = 0; i < 2; i++)
	{
		const uint8_t *bucket = table->bytes + bucket_bit(table, spot.buckets[i]) / 8;

		__builtin_prefetch(bucket);
		__builtin_prefetch(bucket + (BUCKET_SLOTS - 1) * table->slot_bits / 8 + TABLE_PADDING);
	}
}

/* Empties a slot in one of two full buckets by moving others.  NO_SLOT means that nothing moved. */
extern uint64_t table_vacate(const Table *given, Spot spot);

#endif
