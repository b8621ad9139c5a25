/*
 * classic.h
 *		Bloom filters with Guava's layouts.  The functions of bloom.h come here for them.
 */
#ifndef BITMAP_FILTER_CLASSIC_H
#define BITMAP_FILTER_CLASSIC_H

#include "filter/bloom_format.h"

/* Guava's numbers for its two ways from a hash to bit positions. */
typedef enum GuavaStrategy
{
	STRATEGY_32_BIT,
	STRATEGY_64_BIT
} GuavaStrategy;

/* Added to the stored strategy until there are words, so that a cut filter is not an empty one. */
#define STRATEGY_NO_WORDS 0x80

static inline GuavaStrategy
classic_strategy(const BloomHeader *header)
{
	return header->strategy & ~STRATEGY_NO_WORDS;
}

/* Fills in the strategy, hashes and words as BloomFilter.create would. */
extern bool classic_plan(double capacity, double fpp, BloomHeader *header, Fault *fault);

/* Why a filter of "size" bytes with this header is invalid, or NULL. */
extern const char *classic_flaw(const BloomHeader *header, size_t size);

/* Loads the filter.  Returns NULL if it has no words yet. */
extern const Word *classic_words(Source *filter);

extern bool classic_contains(Source *filter, Key key);
extern FilterEdit classic_add;
extern void classic_unite(Blob *filter, Source *other);
extern void classic_estimate(Source *filter, FilterInfo *info);

#endif
