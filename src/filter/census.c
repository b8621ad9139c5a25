/*
 * census.c
 *		The distinct hashes of a stream of keys, and how often each came.
 *
 * One large hash table would cost a cache miss for each key, and twice the memory.  Instead hashes
 * are appended to an array, and repeats are merged when it is full, through an index that lasts
 *only for that pass.  A large census is split by the top bits of the place, so that each pass stays
 *in the cache.  A filter is then also built from one end to the other.
 *
 * An array grows to one and a half times its distinct hashes, so each is passed over three times or
 * so, and memory does not grow with repeats.
 */
#include "filter/census.h"

#include <string.h>

#include "core/fault.h"

/* A part of the largest census is then 2.5 MB, and the ends of all parts fit the L1 cache. */
#define PARTS 256

/* 512 kB, which fits the L2 cache, and gives each part a start of 2 kB. */
#define SPLIT_COUNT 32768

/* With one hash in 16 bytes, what the smallest group costs at least. */
#define ROOM_MIN 4

/* An index of this many entries is kept on the stack. */
#define SMALL_INDEX 256

#define STEP_HASHES 1024

void
census_start(Census *census, const char *limit_hint)
{
	*census = (Census){host_alloc(sizeof(CensusPart)), 1, 0, limit_hint};
	census->parts[0] = (CensusPart){host_alloc(ROOM_MIN * sizeof(KeyHash)), 0, ROOM_MIN, 0};
}

/* Returns how many are left.  "index" has "size" zeros, more than there are hashes. */
static uint32_t
merge_repeats(KeyHash *hashes, uint32_t count, uint32_t *index, uint32_t size)
{
	uint32_t kept = 0;

	for (uint32_t i = 0; i < count; i++)
	{
		KeyHash hash = hashes[i];
		uint32_t position = place_among((uint32_t) hash.pattern, size);

		if (i % STEP_HASHES == 0)
			host_check_cancel();
		for (; index[position] != 0; position = position + 1 == size ? 0 : position + 1)
		{
			KeyHash *seen = &hashes[index[position] - 1];

			if (seen->pattern == hash.pattern && seen->place == hash.place)
			{
				seen->copies = copies_sum(seen->copies, hash.copies);
				break;
			}
		}
		if (index[position] == 0)
		{
			hashes[kept++] = hash;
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
	part->count = merge_repeats(part->hashes, part->count, index, size);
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
	uint32_t room = 2 * SPLIT_COUNT / PARTS;

	census->parts = host_realloc(census->parts, PARTS * sizeof(CensusPart));
	census->part_count = PARTS;
	census->distinct = 0;
	for (int i = 0; i < PARTS; i++)
		census->parts[i] = (CensusPart){host_alloc(room * sizeof(KeyHash)), 0, room, 0};
	for (uint32_t i = 0; i < whole.count; i++)
		census_add(census, whole.hashes[i]);
	host_free(whole.hashes);
}

CensusPart *
census_make_room(Census *census, KeyHash hash)
{
	if (census->part_count == 1 && census->parts[0].count >= SPLIT_COUNT)
		split(census);

	CensusPart *part = &census->parts[place_among(hash.place, census->part_count)];

	settle_part(census, part);

	uint32_t room = part->count + part->count / 2 + ROOM_MIN;

	if (room > part->room)
	{
		part->hashes = host_realloc(part->hashes, room * sizeof(KeyHash));
		part->room = room;
	}
	return part;
}

size_t
census_settle(Census *census)
{
	for (uint32_t i = 0; i < census->part_count; i++)
		settle_part(census, &census->parts[i]);
	return census->distinct;
}
