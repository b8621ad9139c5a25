/*
 * bloom_union.c
 *		The union of Bloom filters.
 *
 * Each layer of one filter is merged into a layer of the other that has its shape, if the result
 * stays within the limit of both.  Otherwise it is appended.  Every layer thus keeps the rate that
 * it was made for, and the union's rate is at most the sum of the two.
 */
#include "bits/kernels.h"
#include "filter/bloom_format.h"
#include "filter/bloom_guava.h"

/*
 * A layer may be merged into the layer at its own position, or one of this many of the newest.
 * Trying them all would make a union of many filters quadratic, and the older ones are likely to be
 * full.
 */
#define MERGE_CANDIDATES 64

/* 4 kB: a merge that overflows is given up early, and both operands are read from the L1 cache. */
#define TRIAL_WORDS 512

static bool
try_merge(BloomLayer *layer, Word *words, const BloomLayer *other, const Word *other_words)
{
	if (layer->blocks != other->blocks || layer->lanes != other->lanes)
		return false;

	uint64_t limit = LESSER(layer->ones_limit, other->ones_limit);
	uint64_t ones = layer->ones;
	size_t count = layer_words(layer);

	for (size_t done = 0; done < count; done += TRIAL_WORDS)
	{
		size_t step = LESSER(count - done, TRIAL_WORDS);

		host_check_cancel();
		ones += kernels.words_count(other_words + done, step) -
				kernels.words_count_common(words + done, other_words + done, step);
		if (ones > limit)
			return false;
	}
	bulk_unite(words, other_words, count);
	layer->ones = ones;
	layer->ones_limit = limit;
	return true;
}

/* The words of a layer, which the caller's directory says are there. */
static Word *
words_at(Blob filter, size_t offset, const BloomLayer *layer)
{
	Source source = source_of_value(filter);

	return (Word *) source_read(&source, offset, layer_words(layer) * sizeof(Word));
}

static bool
try_merge_with_newest(Blob filter, const BloomLayer *other, const Word *other_words)
{
	uint32_t layers = ((BloomHeader *) filter.bytes)->layers;
	size_t offset = filter.size;

	for (uint32_t age = 1; age <= LESSER(layers, MERGE_CANDIDATES); age++)
	{
		BloomLayer *layer = &bloom_directory(filter.bytes)[layers - age];

		offset -= layer_words(layer) * sizeof(Word);
		if (try_merge(layer, words_at(filter, offset, layer), other, other_words))
			return true;
	}
	return false;
}

static void
unite_layers(Blob *filter, const uint8_t *other)
{
	uint32_t own_layers = ((BloomHeader *) filter->bytes)->layers;
	uint32_t other_layers = ((const BloomHeader *) other)->layers;
	const BloomLayer *layer = bloom_directory(other);
	const Word *words = (const Word *) (other + bloom_head_size(other_layers));
	size_t own_offset = 0;

	for (uint32_t i = 0; i < other_layers; i++, words += layer_words(layer++))
	{
		bool merged = false;

		if (i < own_layers)
		{
			BloomLayer *own = &bloom_directory(filter->bytes)[i];
			size_t head = bloom_head_size(((BloomHeader *) filter->bytes)->layers);

			merged = try_merge(own, words_at(*filter, head + own_offset, own), layer, words);
			own_offset += layer_words(own) * sizeof(Word);
		}
		if (!merged && !try_merge_with_newest(*filter, layer, words))
			bulk_move((uint8_t *) bloom_append_layer(filter, *layer), (const uint8_t *) words,
					  layer_words(layer) * sizeof(Word));
	}
}

void
bloom_unite(Blob *filter, Source *other)
{
	Source own = source_of_value(*filter);
	BloomHeader *header = (BloomHeader *) bloom_header(&own);
	const uint8_t *other_bytes = source_load(other);
	const BloomHeader *other_header = bloom_header(other);

	if (header->layout != LAYOUT_NATIVE || other_header->layout != LAYOUT_NATIVE)
	{
		bloom_guava_unite(filter, other);
		return;
	}

	/*
	 * Validating the whole result again for each input would be quadratic, so words_at() checks
	 * each access instead.
	 */
	source_read(&own, 0, bloom_head_size(header->layers));
	bloom_require_frame(other_bytes, other->size);

	/* An empty filter's capacity and rate must not replace those of a filter that has keys. */
	if (header->layers == 0 && other_header->layers > 0)
	{
		header->capacity = other_header->capacity;
		header->fpp = other_header->fpp;
	}
	else if (header->layers == 0 || other_header->layers > 0)
	{
		header->capacity = GREATER(header->capacity, other_header->capacity);
		header->fpp = GREATER(header->fpp, other_header->fpp);
	}
	unite_layers(filter, other_bytes);
}
