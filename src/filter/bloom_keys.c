/*
 * bloom_keys.c
 *		Adding keys to a Bloom filter, and probing it.
 *
 * Either costs a cache miss for each layer, and little else: four lanes are handled at a time, with
 * no branch on their bits.  Adding waits for the misses of a whole batch at once.  The routines are
 * written once with the compiler's vectors, and compiled for the baseline and for AVX2.
 */
#include "bits/simd.h"
#include "filter/bloom_format.h"
#include "filter/bloom_guava.h"

typedef uint64_t Lanes __attribute__((vector_size(LANES_STEP * 8), aligned(1), may_alias));

/* A word of the hash has six bits for each of this many lanes. */
#define LANES_PER_PATTERN 8

#define CACHE_LINE 64

/* One step of SplitMix64, which gives the bits for the next eight lanes. */
static inline uint64_t
next_pattern(uint64_t pattern)
{
	pattern += UINT64_C(0x9E3779B97F4A7C15);
	pattern = (pattern ^ pattern >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
	pattern = (pattern ^ pattern >> 27) * UINT64_C(0x94D049BB133111EB);
	return pattern ^ pattern >> 31;
}

/* How many of a key's bits a block lacks.  With "set", it then has them. */
ALWAYS_INLINE uint64_t
visit_block(const uint8_t *block, uint32_t lanes, uint64_t pattern, bool set)
{
	Lanes *words = (Lanes *) block;
	Lanes present = {0};

	for (uint32_t lane = 0; lane < lanes; lane += LANES_STEP, words++)
	{
		uint32_t position = lane % LANES_PER_PATTERN;

		if (position == 0 && lane > 0)
			pattern = next_pattern(pattern);

		Lanes bits = (pattern >> 6 * position) >> (Lanes){0, 6, 12, 18} & 63;

		present += *words >> bits & 1;
		if (set)
			*words |= (Lanes){1, 1, 1, 1} << bits;
	}
	return lanes - (present[0] + present[1] + present[2] + present[3]);
}

/* From the start of its layer. */
static inline size_t
block_offset(const BloomLayer *layer, KeyHash hash)
{
	return (size_t) place_among(hash.place, layer->blocks) * layer->lanes * sizeof(Word);
}

ALWAYS_INLINE const uint8_t *
read_block(Source *filter, size_t layer_offset, const BloomLayer *layer, KeyHash hash)
{
	if (UNLIKELY(!layer_has_shape(layer)))
		fail_damaged("a layer has an impossible shape");
	return source_read(filter, layer_offset + block_offset(layer, hash),
					   layer->lanes * sizeof(Word));
}

ALWAYS_INLINE bool
probe(Source *filter, uint32_t layers, KeyHash hash)
{
	size_t offset = bloom_head_size(layers);
	const BloomLayer *layer = bloom_directory(source_read(filter, 0, offset));

	for (; layers > 0; layers--, offset += layer_words(layer++) * sizeof(Word))
	{
		const uint8_t *block = read_block(filter, offset, layer, hash);
		bool found = visit_block(block, layer->lanes, hash.pattern, false) == 0;

		/*
		 * There is no branch on the last layer's answer, so the processor can continue with the
		 * caller during the cache miss.
		 */
		if (layers == 1)
			return found;
		if (found)
			return true;
		if (UNLIKELY(layers % MANY_LAYERS == 0))
			host_check_cancel();
	}
	return false;
}

ALWAYS_INLINE void
prefetch_block(const uint8_t *block, uint32_t lanes)
{
	const uint8_t *last = block + lanes * sizeof(Word) - 1;

	for (; block < last; block += CACHE_LINE)
		__builtin_prefetch(block);
	__builtin_prefetch(last);
}

/*
 * Puts a batch of keys in the layer with the most room, unless they are in another.  Returns how
 * many it dealt with before that layer was full.
 */
ALWAYS_INLINE size_t
add_batch(Blob filter, const KeyHash *hashes, size_t count)
{
	uint32_t layers = ((BloomHeader *) filter.bytes)->layers;
	Source source = source_of_value(filter);
	BloomLayer *layer = bloom_directory(filter.bytes);
	BloomLayer *target = layer;
	uint8_t *words = filter.bytes + bloom_head_size(layers);
	uint8_t *target_words = words;

	for (uint32_t n = 0; n < layers; n++, words += layer_words(layer++) * sizeof(Word))
	{
		if (UNLIKELY(n > MANY_LAYERS))
			host_check_cancel();
		for (size_t i = 0; i < count; i++)
			prefetch_block(words + block_offset(layer, hashes[i]), layer->lanes);
		if ((layer->ones_limit - layer->ones) * target->lanes >
			(target->ones_limit - target->ones) * layer->lanes)
		{
			target = layer;
			target_words = words;
		}
	}

	BloomLayer filled = *target;
	size_t done = 0;

	for (; done < count; done++)
	{
		KeyHash hash = hashes[done];
		bool is_full = filled.ones + filled.lanes > filled.ones_limit;

		if ((layers > 1 || is_full) && probe(&source, layers, hash))
			continue;
		if (is_full)
			break;
		filled.ones += visit_block(target_words + block_offset(&filled, hash), filled.lanes,
								   hash.pattern, true);
	}
	target->ones = filled.ones;
	return done;
}

#ifdef __x86_64__
TARGET_AVX2 static bool
probe_avx2(Source *filter, uint32_t layers, KeyHash hash)
{
	return probe(filter, layers, hash);
}

TARGET_AVX2 static size_t
add_batch_avx2(Blob filter, const KeyHash *hashes, size_t count)
{
	return add_batch(filter, hashes, count);
}

#define AT_SIMD_LEVEL(routine, ...)                                                                \
	(simd_level >= SIMD_AVX2 ? routine##_avx2(__VA_ARGS__) : routine(__VA_ARGS__))
#else
#define AT_SIMD_LEVEL(routine, ...) routine(__VA_ARGS__)
#endif

bool
bloom_contains(Source *filter, Key key)
{
	const BloomHeader *header = bloom_header(filter);

	if (header->layout != LAYOUT_NATIVE)
		return bloom_guava_contains(filter, key);
	return AT_SIMD_LEVEL(probe, filter, header->layers, key_hash(key));
}

bool
bloom_contains_hashed(Source *filter, KeyHash hash)
{
	return AT_SIMD_LEVEL(probe, filter, bloom_header(filter)->layers, hash);
}

void
bloom_prefetch(Source *filter, Key key)
{
	const BloomHeader *header = bloom_header(filter);

	/*
	 * With this many layers, the first prefetched block would be evicted before the probe reads it.
	 */
	if (header->layout != LAYOUT_NATIVE || header->layers > MANY_LAYERS)
		return;

	KeyHash hash = key_hash(key);
	size_t offset = bloom_head_size(header->layers);
	const BloomLayer *layer = bloom_directory(source_read(filter, 0, offset));

	for (uint32_t n = 0; n < header->layers; n++, offset += layer_words(layer++) * sizeof(Word))
		prefetch_block(read_block(filter, offset, layer, hash), layer->lanes);
}

void
bloom_add_hashed(Blob *filter, const KeyHash *hashes, size_t count)
{
	bloom_require_frame(filter->bytes, filter->size);
	for (size_t done = 0; done < count;)
	{
		const BloomHeader *header = (const BloomHeader *) filter->bytes;
		size_t batch = LESSER(count - done, FILTER_BATCH);
		size_t added = header->layers ? AT_SIMD_LEVEL(add_batch, *filter, hashes + done, batch) : 0;

		host_check_cancel();
		done += added;
		if (added == 0)
		{
			BloomLayer layer = bloom_next_layer(header, filter->size);

			bulk_clear((uint8_t *) bloom_append_layer(filter, layer),
					   layer_words(&layer) * sizeof(Word));
		}
	}
}

void
bloom_add(Blob *filter, const Key *keys, size_t count)
{
	Source source = source_of_value(*filter);
	KeyHash hashes[HASH_BATCH];

	if (bloom_header(&source)->layout == LAYOUT_NATIVE)
		for (size_t done = 0; done < count; done += HASH_BATCH)
			bloom_add_hashed(filter, hashes, filter_hash_batch(keys + done, count - done, hashes));
	else
		bloom_guava_add(filter, keys, count);
}
