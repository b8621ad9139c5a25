/*
 * hash_counts.c
 *		The distinct hashes of a stream of keys, and how often each came.
 *
 * One large hash table would cost a cache miss for each key, and twice the memory.  Instead hashes
 * are appended to a list, and repeats are merged now and then, through an index that lasts only for
 * that pass.  A large list is split by the top bits of the place, so that each pass stays in the
 * cache.  A filter is then also built from one end to the other.
 *
 * A pass is due when a list has grown by half, or by a quarter if the last one found repeats.  So
 * each hash is passed over three to five times.  Memory is 16 bytes for each distinct hash, and
 * up to 8 more for repeats that await a pass, however many come.  Less would take more passes.
 */
#include "filter/hash_counts.h"

#include <string.h>

#include "core/fault.h"

/* A part of the largest list is then 2.5 MB, and the ends of all parts fit the L1 cache. */
#define PARTS 256

/* 512 kB, which fits the L2 cache, and gives each part a start of 2 kB. */
#define SPLIT_COUNT 32768

/* A power of two, so that doubling reaches a page. */
#define ROOM_MIN 4

/* 16 MB, for huge pages.  Only split() frees pages, and it comes long before the first slab. */
#define SLAB_PAGES 4096

/* An index of this many entries is kept on the stack. */
#define SMALL_INDEX 256

static HashPart
new_part(uint32_t room)
{
	HashPart part = {.pages = host_alloc(sizeof(KeyHash *)), .room = room, .settle_at = room};

	part.pages[0] = host_alloc(room * sizeof(KeyHash));
	return part;
}

static KeyHash *
new_page(HashCounts *counts)
{
	if (counts->pages_made++ < SLAB_PAGES / 2)
		return host_alloc(HASH_COUNTS_PAGE * sizeof(KeyHash));
	if (counts->slab_pages == 0)
	{
		counts->slab = host_alloc(sizeof(KeyHash) * HASH_COUNTS_PAGE * SLAB_PAGES);
		counts->slab_pages = SLAB_PAGES;
	}
	counts->slab_pages--;
	counts->slab += HASH_COUNTS_PAGE;
	return counts->slab - HASH_COUNTS_PAGE;
}

static void
extend_part(HashCounts *counts, HashPart *part)
{
	uint32_t pages = part->room / HASH_COUNTS_PAGE;

	if (pages == 0)
	{
		part->room *= 2;
		part->pages[0] = host_realloc(part->pages[0], part->room * sizeof(KeyHash));
		return;
	}
	part->pages = host_realloc(part->pages, (pages + 1) * sizeof(KeyHash *));
	part->pages[pages] = new_page(counts);
	part->room += HASH_COUNTS_PAGE;
}

void
hash_counts_start(HashCounts *counts, const char *limit_hint)
{
	*counts = (HashCounts){
		.parts = host_alloc(sizeof(HashPart)), .part_count = 1, .limit_hint = limit_hint};
	counts->parts[0] = new_part(ROOM_MIN);
}

/* Returns how many are left.  "index" has "size" zeros, more than there are hashes. */
static uint32_t
merge_repeats(const HashPart part, uint32_t *index, uint32_t size)
{
	uint32_t kept = 0;

	for (uint32_t i = 0; i < part.count; i++)
	{
		KeyHash hash = *hash_counts_entry(&part, i);
		uint32_t position = place_among((uint32_t) hash.pattern, size);

		if (i % HASH_COUNTS_PAGE == 0)
			host_check_cancel();
		for (; index[position] != 0; position = position + 1 == size ? 0 : position + 1)
		{
			KeyHash *seen = hash_counts_entry(&part, index[position] - 1);

			if (seen->pattern == hash.pattern && seen->place == hash.place)
			{
				seen->copies = copies_sum(seen->copies, hash.copies);
				break;
			}
		}
		if (index[position] == 0)
		{
			*hash_counts_entry(&part, kept++) = hash;
			index[position] = kept;
		}
	}
	return kept;
}

static void
settle_part(HashCounts *counts, HashPart *part)
{
	if (part->count == part->distinct)
		return;

	/* So sparse that few hashes collide, since each collision is a mispredicted branch. */
	uint32_t size = 6 * part->count;
	uint32_t small[SMALL_INDEX];
	uint32_t *index = size <= SMALL_INDEX ? small : host_alloc(size * sizeof(uint32_t));

	memset(index, 0, size * sizeof(uint32_t));
	part->count = merge_repeats(*part, index, size);
	if (index != small)
		host_free(index);
	counts->distinct += part->count - part->distinct;
	part->distinct = part->count;
	if (counts->distinct > HASH_COUNTS_KEYS_MAX)
	{
		Fault fault;

		fault_set(&fault, FAULT_LIMIT, "aggregate cannot collect more than %d distinct keys",
				  HASH_COUNTS_KEYS_MAX);
		fault_hint(&fault, "%s", counts->limit_hint);
		host_raise(&fault);
	}
}

static void
split(HashCounts *counts)
{
	HashPart whole = counts->parts[0];

	counts->parts = host_realloc(counts->parts, PARTS * sizeof(HashPart));
	counts->part_count = PARTS;
	counts->distinct = 0;
	for (int i = 0; i < PARTS; i++)
		counts->parts[i] = new_part(HASH_COUNTS_PAGE);
	for (uint32_t i = 0; i < whole.count; i++)
		hash_counts_add(counts, *hash_counts_entry(&whole, i));
	for (uint32_t page = 0; page < whole.room / HASH_COUNTS_PAGE; page++)
		host_free(whole.pages[page]);
	host_free(whole.pages);
}

HashPart *
hash_counts_make_room(HashCounts *counts, KeyHash hash)
{
	if (counts->part_count == 1 && counts->distinct >= SPLIT_COUNT)
		split(counts);

	HashPart *part = &counts->parts[place_among(hash.place, counts->part_count)];
	uint32_t before = part->count;

	if (before >= part->settle_at)
	{
		settle_part(counts, part);
		part->settle_at = part->count + part->count / (part->count < before ? 4 : 2) + ROOM_MIN;
	}
	if (part->count == part->room)
		extend_part(counts, part);
	return part;
}

void
hash_counts_add_all(HashCounts *counts, const KeyHash *hashes, size_t count)
{
	if (counts->part_count == 1 && count >= SPLIT_COUNT)
		split(counts);

	/* Two such lists fit before the next pass, with an eighth to spare for an uneven spread. */
	uint32_t share = (uint32_t) (count / counts->part_count);

	for (uint32_t i = 0; i < counts->part_count; i++)
	{
		HashPart *part = &counts->parts[i];

		part->settle_at = GREATER(part->settle_at, part->distinct + 2 * share + share / 4);
	}
	for (size_t i = 0; i < count; i++)
	{
		if (i % SPLIT_COUNT == 0)
			host_check_cancel();
		hash_counts_add(counts, hashes[i]);
	}
}

size_t
hash_counts_settle(HashCounts *counts)
{
	for (uint32_t i = 0; i < counts->part_count; i++)
		settle_part(counts, &counts->parts[i]);
	return counts->distinct;
}

void
hash_counts_pour(const HashCounts *counts, Blob *into, FilterEditHashed *take)
{
	for (uint32_t i = 0; i < counts->part_count; i++)
	{
		const HashPart *part = &counts->parts[i];

		for (uint32_t done = 0; done < part->count; done += HASH_COUNTS_PAGE)
			take(into, hash_counts_entry(part, done), LESSER(part->count - done, HASH_COUNTS_PAGE));
	}
}
