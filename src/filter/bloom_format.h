/*
 * bloom_format.h
 *		The stored bytes of a Bloom filter.
 *
 * A native filter is a header, a directory, and the words of each layer.  A layer is an array of
 * blocks.  A key chooses one block in it and sets one bit in each of the block's words, or lanes.
 * So a probe reads one short stretch of bytes, and the lanes are tested side by side.  Lower rates
 * take more lanes.
 *
 * The directory counts the ones in each layer and says how many it may have while keeping its
 * share of the rate.  Judging by the ones, not by a count of keys, makes repeated keys free, works
 * after a union, and gives the same bytes for any order of the keys that fit.
 *
 * A Guava filter is the header and one array of words.  Neither kind has words until it has a key.
 */
#ifndef BITMAP_FILTER_BLOOM_FORMAT_H
#define BITMAP_FILTER_BLOOM_FORMAT_H

#include "filter/bloom.h"

typedef struct __attribute__((packed, may_alias)) BloomHeader
{
	uint8_t tag;
	uint8_t layout;
	uint8_t strategy; /* Guava's; else 0 */
	uint8_t hashes;   /* Guava's; else 0 */
	union __attribute__((packed))
	{
		uint32_t layers; /* native */
		uint32_t words;  /* Guava's */
	};
	double fpp; /* this and the capacity are 0 after an import */
	uint64_t capacity;
} BloomHeader;

typedef struct __attribute__((packed, may_alias)) BloomLayer
{
	uint32_t blocks;
	uint32_t lanes;
	uint64_t ones;
	uint64_t ones_limit;
} BloomLayer;

/* Lanes come in fours, the words of a 256-bit vector.  64 are the best number for 1e-18. */
#define LANES_STEP 4
#define LANES_MAX 64

/*
 * A union can have millions of layers.  With this many, a batch of keys takes about a millisecond.
 */
#define MANY_LAYERS 1024

static inline bool
layer_has_shape(const BloomLayer *layer)
{
	return layer->blocks > 0 && layer->lanes % LANES_STEP == 0 && layer->lanes - 1 < LANES_MAX;
}

static inline size_t
layer_words(const BloomLayer *layer)
{
	return (size_t) layer->blocks * layer->lanes;
}

/* The directory has room for a power of two of layers, so that adding one seldom moves the rest. */
static inline size_t
bloom_head_size(uint32_t layers)
{
	size_t room = layers <= 2 ? layers : UINT64_C(2) << (31 - __builtin_clz(layers - 1));

	return sizeof(BloomHeader) + room * sizeof(BloomLayer);
}

static inline BloomLayer *
bloom_directory(const uint8_t *filter)
{
	return (BloomLayer *) (filter + sizeof(BloomHeader));
}

static inline const BloomHeader *
bloom_header(Source *filter)
{
	return (const BloomHeader *) source_read(filter, 0, sizeof(BloomHeader));
}

/* bloom.c.  Raises an error unless a native filter's layers fill its bytes exactly. */
extern void bloom_require_frame(const uint8_t *bytes, size_t size);

/* Appends a layer, and returns its words for the caller to fill. */
extern Word *bloom_append_layer(Blob *filter, BloomLayer layer);

/* bloom_size.c.  The empty layer that a full filter takes next. */
extern BloomLayer bloom_next_layer(const BloomHeader *header, size_t filter_size);

/* Estimates from a layer's ones. */
extern double layer_keys(const BloomLayer *layer);
extern double layer_fpp(const BloomLayer *layer);

#endif
