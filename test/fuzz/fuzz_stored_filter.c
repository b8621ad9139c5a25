/*
 * fuzz_stored_filter.c
 *		Every operation on filters and their states, given stored bytes that nothing has validated.
 *
 * fuzz_stored_set.c says what is allowed.
 */
#include "fuzz.h"

#include "filter/cuckoo.h"
#include "filter/gather.h"
#include "formats/guava.h"

enum
{
	BLOOM,
	CUCKOO,
	STATE
};

const unsigned fuzz_variants = STATE + 1;

/* Set for each input, so that one operation serves both types. */
static bool is_bloom;

void
fuzz_seed(Input *input)
{
	if (input->variant == BLOOM)
		seed_blooms(input, random_below(2) ? LAYOUT_NATIVE : random_below(BLOOM_LAYOUTS));
	else if (input->variant == CUCKOO)
		seed_cuckoos(input);
	else
		seed_gatherers(input, random_below(2) ? TAG_BLOOM : TAG_CUCKOO);
}

static Blob
copy_of(Source *source)
{
	return value_copy(source_load(source), source->size);
}

static void
probe(Source *a, Source *b)
{
	const Key *keys = some_keys();

	(void) b;
	for (int i = 0; i < KEYS_TRIED; i += 4)
		(is_bloom ? bloom_contains : cuckoo_contains)(a, keys[i]);
}

static void
prefetch(Source *a, Source *b)
{
	(void) b;
	source_load(a);
	(is_bloom ? bloom_prefetch : cuckoo_prefetch)(a, *some_keys());
}

static void
describe(Source *a, Source *b)
{
	(void) b;
	(is_bloom ? bloom_info : cuckoo_info)(a);
}

static void
add(Source *a, Source *b)
{
	Blob filter = copy_of(a);

	for (uint64_t batches = 1 + random_below(4); batches > 0; batches--)
		(is_bloom ? bloom_add : cuckoo_add)(&filter, some_keys(), KEYS_TRIED);
	describe(source_somehow(filter), b);
}

static void
remove_keys(Source *a, Source *b)
{
	Blob filter = copy_of(a);

	cuckoo_remove(&filter, some_keys(), KEYS_TRIED);
	add(source_somehow(filter), b);
}

static void
unite(Source *a, Source *b)
{
	Blob filter = copy_of(a);

	bloom_unite(&filter, b);
	bloom_unite(&filter, a);
	add(source_somehow(filter), b);
}

static void export(Source *a, Source *b)
{
	(void) b;
	guava_export(a);
}

static void
finish_state(Source *a, Source *b)
{
	Gatherer *gatherer = gather_absorb(NULL, source_load(a), a->size);

	(void) b;
	gather_absorb(gatherer, source_load(a), a->size);
	gather_flatten(gatherer);
	gather_finish(gatherer);
}

bool
fuzz_run(const Input *input)
{
	static Operation *const on_bloom[] = {probe, prefetch, describe, add, unite, export};
	static Operation *const on_cuckoo[] = {probe, prefetch, describe, add, remove_keys};
	static Operation *const on_state = finish_state;

	is_bloom = input->variant == BLOOM;
	if (input->variant == STATE)
		return attempt_each(&on_state, 1, input);
	return is_bloom ? attempt_each(on_bloom, COUNT_OF(on_bloom), input)
					: attempt_each(on_cuckoo, COUNT_OF(on_cuckoo), input);
}
