/*
 * census.c
 *		The distinct hashes of a stream of keys, and how often each came.
 *
 * One large hash table would cost a cache miss for each key, and twice the memory.  Instead hashes
 * are appended to a list, and repeats are merged now and then, through an index that lasts only for
 * that pass.  A large census is split by the top bits of the place, so that each pass stays in the
 * cache.  A filter is then also built from one end to the other.
 *
 * A pass is due when a list has grown by half, or by a quarter if the last one found repeats.  So
 * each hash is passed over three to five times.  Memory is 16 bytes for each distinct hash, and
 * up to 8 more for repeats that await a pass, however many come.  Less would take more passes.
 */
#include "filter/census.h"

#include <string.h>

#include "core/fault.h"

/* A part of the largest census is then 2.5 MB, and the ends of all parts fit the L1 cache. */
#define PARTS 256

/* 512 kB, which fits the L2 cache, and gives each part a start of 2 kB. */
#define SPLIT_COUNT 32768

/* A power of two, so that doubling reaches a page. */
#define ROOM_MIN 4

/* An index of this many entries is kept on the stack. */
#define SMALL_INDEX 256

static CensusPart
new_part(uint32_t room)
{
	CensusPart part = {.pages = host_alloc(sizeof(KeyHash *)), .room = room, .settle_at = room};

	part.pages[0] = host_alloc(room * sizeof(KeyHash));
	return part;
}

static void
extend_part(CensusPart *part)
{
	uint32_t pages = part->room / CENSUS_PAGE;

	if (pages == 0)
	{
		part->room *= 2;
		part->pages[0] = host_realloc(part->pages[0], part->room * sizeof(KeyHash));
		return;
	}
	part->pages = host_realloc(part->pages, (pages + 1) * sizeof(KeyHash *));
	part->pages[pages] = host_alloc(CENSUS_PAGE * sizeof(KeyHash));
	part->room += CENSUS_PAGE;
}

void
census_start(Census *census, const char *limit_hint)
{
	*census = (Census){host_alloc(sizeof(CensusPart)), 1, 0, limit_hint};
	census->parts[0] = new_part(ROOM_MIN);
}

/* Returns how many are left.  "index" has "size" zeros, more than there are hashes. */
static uint32_t
merge_repeats(const CensusPart part, uint32_t *index, uint32_t size)
{
	uint32_t kept = 0;

	for (uint32_t i = 0; i < part.count; i++)
	{
		KeyHash hash = *census_entry(&part, i);
		uint32_t position = place_among((uint32_t) hash.pattern, size);

		if (i % CENSUS_PAGE == 0)
			host_check_cancel();
		for (; index[position] != 0; position = position + 1 == size ? 0 : position + 1)
		{
			KeyHash *seen = census_entry(&part, index[position] - 1);

			if (seen->pattern == hash.pattern && seen->place == hash.place)
			{
				seen->copies = copies_sum(seen->copies, hash.copies);
				break;
			}
		}
		if (index[position] == 0)
		{
			*census_entry(&part, kept++) = hash;
			index[position] = kept;
		}
	}
	return kept;
}

static void
settle_part(Census *census, CensusPart *part)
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
	census->distinct += part->count - part->distinct;
	part->distinct = part->count;
	if (census->distinct > CENSUS_KEYS_MAX)
	{
		Fault fault;

		fault_set(&fault, FAULT_LIMIT, "aggregate cannot collect more than %d distinct keys",
				  CENSUS_KEYS_MAX);
		fault_hint(&fault, "%s", census->limit_hint);
		host_raise(&fault);
	}
}

static void
split(Census *census)
{
	CensusPart whole = census->parts[0];

	census->parts = host_realloc(census->parts, PARTS * sizeof(CensusPart));
	census->part_count = PARTS;
	census->distinct = 0;
	for (int i = 0; i < PARTS; i++)
		census->parts[i] = new_part(CENSUS_PAGE);
	for (uint32_t i = 0; i < whole.count; i++)
		census_add(census, *census_entry(&whole, i));
	for (uint32_t page = 0; page < whole.room / CENSUS_PAGE; page++)
		host_free(whole.pages[page]);
	host_free(whole.pages);
}

CensusPart *
census_make_room(Census *census, KeyHash hash)
{
	if (census->part_count == 1 && census->distinct >= SPLIT_COUNT)
		split(census);

	CensusPart *part = &census->parts[place_among(hash.place, census->part_count)];
	uint32_t before = part->count;

	if (before >= part->settle_at)
	{
		settle_part(census, part);
		part->settle_at = part->count + part->count / (part->count < before ? 4 : 2) + ROOM_MIN;
	}
	if (part->count == part->room)
		extend_part(part);
	return part;
}

size_t
census_settle(Census *census)
{
	for (uint32_t i = 0; i < census->part_count; i++)
		settle_part(census, &census->parts[i]);
	return census->distinct;
}

void
census_pour(const Census *census, Blob *into, FilterEditHashed *take)
{
	for (uint32_t i = 0; i < census->part_count; i++)
	{
		const CensusPart *part = &census->parts[i];

		for (uint32_t done = 0; done < part->count; done += CENSUS_PAGE)
			take(into, census_entry(part, done), LESSER(part->count - done, CENSUS_PAGE));
	}
}
