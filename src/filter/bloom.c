/*
 * bloom.c
 *		Making, validating and describing Bloom filters.
 */
#include <math.h>

#include "filter/bloom_format.h"
#include "filter/bloom_guava.h"

Blob
bloom_new(double capacity, double fpp, BloomLayout layout)
{
	BloomHeader header = {.tag = TAG_BLOOM, .layout = layout, .fpp = fpp};
	Fault fault;

	if (layout == LAYOUT_NATIVE ? !bloom_check_parameters(capacity, fpp, &fault)
								: !bloom_guava_plan(capacity, fpp, &header, &fault))
		host_raise(&fault);
	header.capacity = (uint64_t) fmax(ceil(capacity), 1);
	return value_copy((const uint8_t *) &header, sizeof(header));
}

/* Why the directory is impossible or does not match the size, or NULL. */
static const char *
frame_flaw(const uint8_t *bytes, size_t size)
{
	if (size < sizeof(BloomHeader))
		return "it ends within its header";

	uint32_t layers = ((const BloomHeader *) bytes)->layers;
	size_t end = bloom_head_size(layers);

	for (uint32_t i = 0; i < layers && end <= size; i++)
	{
		const BloomLayer *layer = &bloom_directory(bytes)[i];

		if (UNLIKELY(i >= MANY_LAYERS))
			host_check_cancel();
		if (!layer_has_shape(layer))
			return "a layer has an impossible shape";
		if (layer->ones > layer->ones_limit || layer->ones_limit >= 64 * layer_words(layer))
			return "a layer is overfull";
		end += layer_words(layer) * sizeof(Word);
	}
	if (end != size)
		return end > size ? "it is cut short" : "there are bytes after its last layer";
	return NULL;
}

void
bloom_require_frame(const uint8_t *bytes, size_t size)
{
	const char *flaw = frame_flaw(bytes, size);

	if (flaw)
		fail_damaged(flaw);
}

/* The same for the parameters and the bits. */
static const char *
content_flaw(const uint8_t *bytes)
{
	const BloomHeader *header = (const BloomHeader *) bytes;
	const BloomLayer *layer = bloom_directory(bytes);
	const uint8_t *head_end = bytes + bloom_head_size(header->layers);
	const Word *words = (const Word *) head_end;
	Fault unused;

	if (header->strategy != 0 || header->hashes != 0)
		return "a reserved byte is not zero";
	if (header->capacity - 1 >= INT64_MAX || !bloom_check_parameters(1, header->fpp, &unused))
		return "its capacity or its rate is out of range";
	for (uint32_t i = 0; i < header->layers; i++, words += layer_words(layer++))
		if (layer->ones != bulk_count(words, layer_words(layer)))
			return "a layer's bits do not match their count";
	for (const uint8_t *spare = (const uint8_t *) layer; spare < head_end; spare++)
		if (*spare != 0)
			return "a reserved byte is not zero";
	return NULL;
}

bool
bloom_validate(const uint8_t *bytes, size_t size, Fault *fault)
{
	const BloomHeader *header = (const BloomHeader *) bytes;
	const char *flaw;

	if (!value_check_tag(bytes, size, TAG_BLOOM, fault))
		return false;
	if (size >= sizeof(BloomHeader) && header->layout != LAYOUT_NATIVE)
		flaw = bloom_guava_flaw(header, size);
	else
	{
		flaw = frame_flaw(bytes, size);
		if (!flaw)
			flaw = content_flaw(bytes);
	}
	return !flaw || fault_set(fault, FAULT_BYTES, "invalid bloom of %zu bytes: %s", size, flaw);
}

Word *
bloom_append_layer(Blob *filter, BloomLayer layer)
{
	uint32_t layers = ((BloomHeader *) filter->bytes)->layers;
	size_t old_head = bloom_head_size(layers);
	size_t new_head = bloom_head_size(layers + 1);
	size_t old_body = filter->size - old_head;

	value_resize(filter, new_head + old_body + layer_words(&layer) * sizeof(Word));
	if (new_head > old_head)
	{
		bulk_move(filter->bytes + new_head, filter->bytes + old_head, old_body);
		bulk_clear(filter->bytes + old_head, new_head - old_head);
	}
	bloom_directory(filter->bytes)[layers] = layer;
	((BloomHeader *) filter->bytes)->layers++;
	return (Word *) (filter->bytes + new_head + old_body);
}

FilterInfo
bloom_info(Source *filter)
{
	const BloomHeader *header = bloom_header(filter);
	FilterInfo info = {.capacity = header->capacity,
					   .fpp = header->fpp,
					   .bytes = filter->size,
					   .layout = bloom_layout_name(header->layout)};

	if (header->layout != LAYOUT_NATIVE)
	{
		bloom_guava_estimate(filter, &info);
		return info;
	}

	const BloomLayer *layer =
		bloom_directory(source_read(filter, 0, bloom_head_size(header->layers)));
	double keys = 0;

	for (; info.layers < header->layers; info.layers++, layer++)
	{
		host_check_cancel();
		if (!layer_has_shape(layer))
			fail_damaged("a layer has an impossible shape");
		keys += layer_keys(layer);
		info.current_fpp += (1 - info.current_fpp) * layer_fpp(layer);
	}
	info.keys = llround(keys);
	return info;
}

bool
bloom_is_past_twice_its_rate(Source *filter, FilterInfo *info)
{
	const BloomHeader *header = bloom_header(filter);

	/* Each layer keeps the rate, so two cannot exceed twice it.  An estimate takes microseconds. */
	if (header->fpp == 0 || (header->layout == LAYOUT_NATIVE && header->layers <= 2))
		return false;
	*info = bloom_info(filter);
	return info->current_fpp > 2 * info->fpp;
}
