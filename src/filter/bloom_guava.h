/*
 * bloom_guava.h
 *		Bloom filters with Guava's layouts.  The functions of bloom.h come here for them.
 */
#ifndef BITMAP_FILTER_BLOOM_GUAVA_H
#define BITMAP_FILTER_BLOOM_GUAVA_H

#include "filter/bloom_format.h"

/* Guava's numbers for its two ways from a hash to bit positions. */
typedef enum GuavaStrategy
{
	STRATEGY_32_BIT,
	STRATEGY_64_BIT
} GuavaStrategy;

/*
 * Added to the stored strategy while a filter has no words, so that a truncated filter is not
 * mistaken for an empty one.
 */
#define STRATEGY_NO_WORDS 0x80

static inline GuavaStrategy
bloom_guava_strategy(const BloomHeader *header)
{
	return header->strategy & ~STRATEGY_NO_WORDS;
}

/* Fills in the strategy, hashes and words as BloomFilter.create would. */
extern bool bloom_guava_plan(double capacity, double fpp, BloomHeader *header, Fault *fault);

/* Why a filter of "size" bytes with this header is invalid, or NULL. */
extern const char *bloom_guava_flaw(const BloomHeader *header, size_t size);

/* Loads the filter.  Returns NULL if it has no words yet. */
extern const Word *bloom_guava_words(Source *filter);

extern bool bloom_guava_contains(Source *filter, Key key);
extern FilterEdit bloom_guava_add;
extern void bloom_guava_unite(Blob *filter, Source *other);
extern void bloom_guava_estimate(Source *filter, FilterInfo *info);

#endif
