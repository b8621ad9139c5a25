/*
 * bloom_guava.c
 *		Bloom filters with Guava's layouts.
 *
 * These are the classic kind: a key's bits lie anywhere in one array, so a probe reads up to one
 * word for each.  Every step follows Guava, so that both give the same answers and either can go on
 * adding keys.  They cannot grow, since Guava could not read the result.
 */
#include "filter/bloom_guava.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "filter/murmur3.h"

bool
bloom_guava_plan(double capacity, double fpp, BloomHeader *header, Fault *fault)
{
	if (!(fpp > 0 && fpp < 1))
		return fault_set(fault, FAULT_PARAMETER,
						 "fpp of a Guava filter must be above 0 and below 1, not %.15g", fpp);
	if (!(capacity >= 0 && isfinite(capacity)))
		return fault_set(fault, FAULT_PARAMETER,
						 "capacity of a Guava filter must be finite and not negative, not %.15g",
						 capacity);

	double bits = trunc(-fmax(ceil(capacity), 1) * log(fpp) / (M_LN2 * M_LN2));
	double words = ceil(bits / 64);
	double hashes = fmax(1, round(-log(fpp) / M_LN2));

	if (bits == 0)
		return fault_set(fault, FAULT_PARAMETER,
						 "Guava filter for %.15g keys at fpp %.15g would have no bits", capacity,
						 fpp);
	if (hashes > UINT8_MAX)
		return fault_set(fault, FAULT_PARAMETER,
						 "Guava filter at fpp %g needs %.0f hashes, and can have %d", fpp, hashes,
						 UINT8_MAX);
	if (!filter_check_size(sizeof(BloomHeader) + words * sizeof(Word), capacity, fpp, fault))
		return false;
	if (capacity >= 0x1p63)
		return fault_set(fault, FAULT_PARAMETER, "capacity %g is out of range for bigint",
						 capacity);
	header->strategy = STRATEGY_64_BIT | STRATEGY_NO_WORDS;
	header->hashes = (uint8_t) hashes;
	header->words = (uint32_t) words;
	return true;
}

static size_t
full_size(const BloomHeader *header)
{
	return sizeof(BloomHeader) + header->words * sizeof(Word);
}

const char *
bloom_guava_flaw(const BloomHeader *header, size_t size)
{
	if (header->layout >= BLOOM_LAYOUTS)
		return "its layout is unknown";
	if (bloom_guava_strategy(header) > STRATEGY_64_BIT)
		return "its strategy is unknown";
	if (header->hashes == 0 || header->words == 0 || full_size(header) > VALUE_MAX_SIZE)
		return "it has an impossible shape";
	if (!(header->fpp >= 0 && header->fpp < 1) || header->capacity > INT64_MAX)
		return "its capacity or its rate is out of range";

	size_t end = header->strategy & STRATEGY_NO_WORDS ? sizeof(BloomHeader) : full_size(header);

	if (size != end)
		return size < end ? "it is cut short" : "there are bytes after its end";
	return NULL;
}

static BloomHeader
sound_header(Source *filter)
{
	const BloomHeader *header = bloom_header(filter);
	const char *flaw = bloom_guava_flaw(header, filter->size);

	if (flaw)
		fail_damaged(flaw);
	return *header;
}

const Word *
bloom_guava_words(Source *filter)
{
	sound_header(filter);
	if (filter->size == sizeof(BloomHeader))
		return NULL;
	return (const Word *) (source_load(filter) + sizeof(BloomHeader));
}

static Word *
words_for_update(Blob *filter)
{
	if (filter->size == sizeof(BloomHeader))
	{
		value_resize(filter, full_size((const BloomHeader *) filter->bytes));
		bulk_clear(filter->bytes + sizeof(BloomHeader), filter->size - sizeof(BloomHeader));
		((BloomHeader *) filter->bytes)->strategy &= ~STRATEGY_NO_WORDS;
	}
	return (Word *) (filter->bytes + sizeof(BloomHeader));
}

static int64_t
integer_of_key(Key key, BloomLayout layout)
{
	uint8_t space[KEY_SPELLING_MAX];
	int64_t integer = key.integer;
	Fault fault;

	if (key.kind != KEY_INTEGER)
	{
		Key spelled = key_spell(key, space);

		/* The error quotes the key, which is safe in every encoding only for ASCII. */
		for (uint32_t i = 0; i < spelled.length; i++)
			if (spelled.bytes[i] == 0 || spelled.bytes[i] > 127)
				fail(FAULT_TEXT, "layout %s takes only keys that spell an integer",
					 bloom_layout_name(layout));

		char *text = memcpy(host_alloc(spelled.length + 1), spelled.bytes, spelled.length);

		text[spelled.length] = '\0';
		if (!host_parse_integer(text, &integer, &fault))
			host_raise(&fault);
		host_free(text);
	}
	if (layout == LAYOUT_GUAVA_INT && (integer < INT32_MIN || integer > INT32_MAX))
		fail(FAULT_RANGE, "key %" PRId64 " is out of range for layout guava_int", integer);
	return integer;
}

/* Hashes the bytes that the layout's funnel would give. */
static Murmur3
hash_key(Key key, BloomLayout layout)
{
	if (layout == LAYOUT_GUAVA_LONG || layout == LAYOUT_GUAVA_INT)
	{
		int64_t integer = integer_of_key(key, layout);

		return murmur3((const uint8_t *) &integer, layout == LAYOUT_GUAVA_LONG ? 8 : 4);
	}

	uint8_t space[KEY_SPELLING_MAX];
	Key spelled = key_spell(key, space);

	return murmur3(spelled.bytes, spelled.length);
}

static inline uint64_t
bit_position(const BloomHeader *header, Murmur3 hash, uint32_t i)
{
	uint64_t bits = 64 * (uint64_t) header->words;

	if (bloom_guava_strategy(header) == STRATEGY_64_BIT)
		return ((hash.h1 + i * hash.h2) & INT64_MAX) % bits;

	uint32_t combined = (uint32_t) hash.h1 + (i + 1) * (uint32_t) (hash.h1 >> 32);

	return (combined > INT32_MAX ? ~combined : combined) % bits;
}

bool
bloom_guava_contains(Source *filter, Key key)
{
	BloomHeader header = sound_header(filter);
	Murmur3 hash = hash_key(key, header.layout);

	if (filter->size == sizeof(BloomHeader))
		return false;
	for (uint32_t i = 0; i < header.hashes; i++)
	{
		uint64_t position = bit_position(&header, hash, i);

		if (!(*source_read(filter, sizeof(BloomHeader) + position / 8, 1) >> position % 8 & 1))
			return false;
	}
	return true;
}

void
bloom_guava_add(Blob *filter, const Key *keys, size_t count)
{
	Source source = source_of_value(*filter);
	BloomHeader header = sound_header(&source);

	for (size_t done = 0; done < count; done++)
	{
		Murmur3 hash = hash_key(keys[done], header.layout);
		Word *words = words_for_update(filter);

		host_check_cancel();
		for (uint32_t i = 0; i < header.hashes; i++)
			bit_set(words, bit_position(&header, hash, i));
	}
}

static void
require_same_shape(const BloomHeader *a, const BloomHeader *b)
{
	Fault fault;

	if (a->layout != b->layout)
		fault_set(&fault, FAULT_PARAMETER, "cannot unite filters with layouts %s and %s",
				  bloom_layout_name(a->layout), bloom_layout_name(b->layout));
	else if (a->words != b->words || a->hashes != b->hashes ||
			 bloom_guava_strategy(a) != bloom_guava_strategy(b))
		fault_set(&fault, FAULT_PARAMETER,
				  "cannot unite a Guava filter of %u words, %d hashes and strategy %d with one of "
				  "%u words, %d hashes and strategy %d",
				  a->words, a->hashes, bloom_guava_strategy(a), b->words, b->hashes,
				  bloom_guava_strategy(b));
	else
		return;
	fault_hint(&fault, "A Guava filter unites only with one of the same layout and shape.");
	host_raise(&fault);
}

void
bloom_guava_unite(Blob *filter, Source *other)
{
	Source own = source_of_value(*filter);

	require_same_shape(bloom_header(&own), bloom_header(other));

	BloomHeader header = sound_header(&own);
	const Word *words = bloom_guava_words(other);

	if (words)
		bulk_unite(words_for_update(filter), words, header.words);
}

/* As expectedFpp() and approximateElementCount(). */
void
bloom_guava_estimate(Source *filter, FilterInfo *info)
{
	const BloomHeader *header = bloom_header(filter);
	const Word *words = bloom_guava_words(filter);

	if (!words)
		return;

	double bits = 64.0 * header->words;
	double fill = (double) bulk_count(words, header->words) / bits;

	info->layers = 1;
	info->current_fpp = pow(fill, header->hashes);
	info->keys = fill < 1 ? llround(-log1p(-fill) * bits / header->hashes) : -1;
}
