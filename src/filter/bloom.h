/*
 * bloom.h
 *		Bloom filters, which never lose a key.
 *
 * A native filter grows so as to keep its false-positive rate, and any two unite.  A filter with
 * one of Guava's layouts answers as Guava does, and has a fixed size.
 */
#ifndef BITMAP_FILTER_BLOOM_H
#define BITMAP_FILTER_BLOOM_H

#include "filter/filter.h"

/* These numbers are stored. */
typedef enum BloomLayout
{
	LAYOUT_NATIVE,
	LAYOUT_GUAVA_STRING,
	LAYOUT_GUAVA_BYTES,
	LAYOUT_GUAVA_LONG,
	LAYOUT_GUAVA_INT
} BloomLayout;

#define BLOOM_LAYOUTS (LAYOUT_GUAVA_INT + 1)

extern const char *bloom_layout_name(BloomLayout layout);
extern bool bloom_parse_layout(const char *name, size_t length, BloomLayout *layout, Fault *fault);

/* Whether bloom_new() would succeed for a native filter. */
extern bool bloom_check_parameters(double capacity, double fpp, Fault *fault);
extern Blob bloom_new(double capacity, double fpp, BloomLayout layout);

extern bool bloom_validate(const uint8_t *bytes, size_t size, Fault *fault);

/* Reads the head of the filter and one block of each layer. */
extern bool bloom_contains(Source *filter, Key key);
extern FilterInfo bloom_info(Source *filter);

/* Fills in "info" when it returns true.  False for an imported filter, whose rate is unknown. */
extern bool bloom_is_past_twice_its_rate(Source *filter, FilterInfo *info);

/* Starts to bring what a probe for the key will read into the cache, from a filter in memory. */
extern void bloom_prefetch(Source *filter, Key key);

extern FilterEdit bloom_add;

/* For native filters only. */
extern FilterEditHashed bloom_add_hashed;
extern bool bloom_contains_hashed(Source *filter, KeyHash hash);

extern void bloom_unite(Blob *filter, Source *other);

#endif
