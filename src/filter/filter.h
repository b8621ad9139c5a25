/*
 * filter.h
 *		What Bloom and cuckoo filters have in common.
 */
#ifndef BITMAP_FILTER_FILTER_H
#define BITMAP_FILTER_FILTER_H

#include "core/value.h"
#include "filter/key.h"

#define FILTER_DEFAULT_FPP 0.01

/* Keys hashed and prefetched together: about as many cache misses as a core can have waiting. */
#define FILTER_BATCH 32

typedef struct FilterInfo
{
	uint64_t capacity; /* this and "fpp" are 0 if unknown */
	double fpp;
	int64_t keys; /* -1 if unknown */
	double current_fpp;
	uint32_t layers;
	size_t bytes;
	const char *layout; /* of a Bloom filter */
} FilterInfo;

/* Changes a filter in place; its bytes may move. */
typedef void FilterEdit(Blob *filter, const Key *keys, size_t count);
typedef void FilterEditHashed(Blob *filter, const KeyHash *hashes, size_t count);

/* Hashes the first keys, up to HASH_BATCH of them, and returns how many. */
#define HASH_BATCH ((size_t) 8 * FILTER_BATCH)
extern size_t filter_hash_batch(const Key *keys, size_t count, KeyHash hashes[HASH_BATCH]);

extern bool filter_check_parameters(double capacity, double fpp, double lowest_fpp,
									double highest_fpp, Fault *fault);

/* Checks the bytes that a filter needs to hold "capacity" keys. */
extern bool filter_check_size(double size, double capacity, double fpp, Fault *fault);

/* The part of the rate left for growth that goes to layer 1, 2, ...: 1/2, 1/6, 1/12, ... of it. */
static inline double
filter_growth_share(uint32_t layer)
{
	return 1 / (layer * (layer + 1.0));
}

/* Work on up to a whole value, which can be cancelled.  A move may overlap if it is upwards. */
extern void bulk_clear(uint8_t *bytes, size_t size);
extern void bulk_move(uint8_t *to, const uint8_t *from, size_t size);
extern uint64_t bulk_count(const Word *words, size_t count);
extern void bulk_unite(Word *into, const Word *words, size_t count);

#endif
