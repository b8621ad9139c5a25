/*
 * gather.c
 *		Gathering a stream of keys into a filter.
 *
 * A Bloom filter of stated capacity is filled as the keys come, and its parts are united.  One that
 * is sized from its keys must wait for the last of them, and cuckoo filters cannot be united
 * without spoiling their rate, so for these the hashes are collected and counted.
 *
 * The flat form is a short head and then the filter or the hashes.
 */
#include "filter/gather.h"

#include <math.h>

#include "filter/bloom_format.h"
#include "filter/hash_counts.h"
#include "filter/cuckoo.h"

typedef struct __attribute__((packed, may_alias)) FlatHead
{
	uint8_t tag;
	FilterSpec spec;
	uint32_t size; /* of the whole, so that a cut list of hashes is noticed */
} FlatHead;

struct Gatherer
{
	FilterSpec spec;
	uint32_t waiting;
	union
	{
		HashCounts counts;
		Blob filter;
	};
	KeyHash batch[]; /* that waits to enter the filter */
};

static inline bool
fills_at_once(const FilterSpec *spec)
{
	return spec->type == TAG_BLOOM && spec->has_capacity;
}

static bool
check_spec(const FilterSpec *spec, Fault *fault)
{
	return spec->type == TAG_BLOOM ? bloom_check_parameters(spec->capacity, spec->fpp, fault)
								   : cuckoo_check_parameters(spec->capacity, spec->fpp, fault);
}

Gatherer *
gather_start(const FilterSpec *spec)
{
	Fault fault;

	if (!check_spec(spec, &fault))
		host_raise(&fault);

	size_t batch = fills_at_once(spec) ? FILTER_BATCH : 0;
	Gatherer *gatherer = host_alloc(sizeof(Gatherer) + batch * sizeof(KeyHash));

	gatherer->spec = *spec;
	gatherer->waiting = 0;
	if (fills_at_once(spec))
		gatherer->filter = bloom_new(spec->capacity, spec->fpp, LAYOUT_NATIVE);
	else if (spec->type == TAG_BLOOM)
		hash_counts_start(&gatherer->counts,
						  "State a capacity, or split the keys over several filters "
						  "with bitmap_shard().");
	else
		hash_counts_start(&gatherer->counts,
						  "Split the keys over several filters with bitmap_shard().");
	return gatherer;
}

static _Noreturn __attribute__((cold)) void
refuse_other_spec(const FilterSpec *first, const FilterSpec *other)
{
	const char *message = "must be the same in every row of a group";

	if (first->fpp != other->fpp)
		fail(FAULT_PARAMETER, "fpp %s, not %.15g and %.15g", message, first->fpp, other->fpp);
	if (first->has_capacity && other->has_capacity)
		fail(FAULT_PARAMETER, "capacity %s, not %.15g and %.15g", message, first->capacity,
			 other->capacity);
	fail(FAULT_PARAMETER, "capacity %s, not %.15g and NULL", message,
		 first->has_capacity ? first->capacity : other->capacity);
}

static inline void
require_spec(const Gatherer *gatherer, const FilterSpec *spec)
{
	const FilterSpec *first = &gatherer->spec;

	if (UNLIKELY(first->has_capacity != spec->has_capacity || first->capacity != spec->capacity ||
				 first->fpp != spec->fpp))
		refuse_other_spec(first, spec);
}

void
gather_settle(Gatherer *gatherer)
{
	if (fills_at_once(&gatherer->spec))
		bloom_add_hashed(&gatherer->filter, gatherer->batch, gatherer->waiting);
	else
		hash_counts_settle(&gatherer->counts);
	gatherer->waiting = 0;
}

void
gather_add(Gatherer *gatherer, const FilterSpec *spec, Key key)
{
	KeyHash hash = key_hash(key);

	require_spec(gatherer, spec);
	if (fills_at_once(&gatherer->spec))
	{
		/*
		 * The first key is added at once, so that hash aggregation sees the memory that a new group
		 * takes.
		 */
		gatherer->batch[gatherer->waiting++] = hash;
		if (gatherer->waiting == FILTER_BATCH || gatherer->filter.size == sizeof(BloomHeader))
			gather_settle(gatherer);
	}
	else
		hash_counts_add(&gatherer->counts, hash);
}

/*
 * The hashes come in the order of their places, which would crowd one end of a layer that cannot
 * take them all.  So a stated capacity that proves too small is raised, which also gives a smaller
 * filter than growth would.
 */
Blob
gather_finish(const Gatherer *gatherer)
{
	const FilterSpec *spec = &gatherer->spec;

	if (fills_at_once(spec))
		return value_copy(gatherer->filter.bytes, gatherer->filter.size);

	const HashCounts *counts = &gatherer->counts;
	double capacity = fmax(spec->capacity, counts->distinct);
	bool is_bloom = spec->type == TAG_BLOOM;
	FilterEditHashed *add = is_bloom ? bloom_add_hashed : cuckoo_add_hashed;
	Blob filter =
		is_bloom ? bloom_new(capacity, spec->fpp, LAYOUT_NATIVE) : cuckoo_new(capacity, spec->fpp);

	hash_counts_pour(counts, &filter, add);
	return filter;
}

/* The value has room past its size. */
static void
append_hashes(Blob *flat, const KeyHash *hashes, size_t count)
{
	bulk_move(flat->bytes + flat->size, (const uint8_t *) hashes, count * sizeof(KeyHash));
	flat->size += count * sizeof(KeyHash);
}

Blob
gather_flatten(Gatherer *gatherer)
{
	bool is_filter = fills_at_once(&gatherer->spec);

	gather_settle(gatherer);

	size_t body = is_filter ? gatherer->filter.size : gatherer->counts.distinct * sizeof(KeyHash);
	Blob flat = value_alloc(sizeof(FlatHead) + body);

	*(FlatHead *) flat.bytes = (FlatHead){TAG_STATE, gatherer->spec, (uint32_t) flat.size};
	if (is_filter)
		bulk_move(flat.bytes + sizeof(FlatHead), gatherer->filter.bytes, body);
	else
		hash_counts_pour(&gatherer->counts, &(Blob){flat.bytes, sizeof(FlatHead)}, append_hashes);
	return flat;
}

static bool
hashes_are_valid(const uint8_t *body, size_t size)
{
	for (size_t i = 0; i < size / sizeof(KeyHash); i++)
	{
		if (i % 65536 == 0)
			host_check_cancel();
		if (((const KeyHash *) body)[i].copies == 0)
			return false;
	}
	return size % sizeof(KeyHash) == 0;
}

bool
gather_validate(const uint8_t *bytes, size_t size, ValueTag type, Fault *fault)
{
	if (!value_check_tag(bytes, size, TAG_STATE, fault))
		return false;

	const FlatHead *head = (const FlatHead *) bytes;
	const FilterSpec *spec = &head->spec;

	if (size < sizeof(FlatHead) || head->size != size || spec->type != type ||
		spec->has_capacity > 1 || !check_spec(spec, fault))
		return fault_set(fault, FAULT_BYTES, "invalid aggregate state: its header is malformed");

	const uint8_t *body = bytes + sizeof(FlatHead);

	if (fills_at_once(spec) && !bloom_validate(body, size - sizeof(FlatHead), fault))
		return false;
	if (fills_at_once(spec) ? ((const BloomHeader *) body)->layout != LAYOUT_NATIVE
							: !hashes_are_valid(body, size - sizeof(FlatHead)))
		return fault_set(fault, FAULT_BYTES, "invalid aggregate state: its keys are malformed");
	return true;
}

Gatherer *
gather_absorb(Gatherer *gatherer, const uint8_t *bytes, size_t size)
{
	Source flat = source_of_bytes(bytes, size);
	const FilterSpec *spec = &((const FlatHead *) source_read(&flat, 0, sizeof(FlatHead)))->spec;
	Source body = source_of_bytes(bytes + sizeof(FlatHead), size - sizeof(FlatHead));

	if (!gatherer)
		gatherer = gather_start(spec);
	require_spec(gatherer, spec);
	if (fills_at_once(&gatherer->spec))
	{
		gather_settle(gatherer);
		bloom_unite(&gatherer->filter, &body);
	}
	else
		hash_counts_add_all(&gatherer->counts, (const KeyHash *) body.bytes,
							body.size / sizeof(KeyHash));
	return gatherer;
}
