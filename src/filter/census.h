/*
 * census.h
 *		The distinct hashes of a stream of keys, and how often each came.
 */
#ifndef BITMAP_FILTER_CENSUS_H
#define BITMAP_FILTER_CENSUS_H

#include "filter/filter.h"

/* At 16 bytes each they fit in one value, as they must to pass between processes. */
#define CENSUS_KEYS_MAX 40000000

/* 4 kB.  Pages never move, so growth leaves no holes in the heap. */
#define CENSUS_PAGE 256

typedef struct CensusPart
{
	KeyHash **pages; /* a lone one may be short */
	uint32_t count;
	uint32_t room;
	uint32_t distinct;  /* this many at the start have no repeats among them */
	uint32_t settle_at; /* the count at which repeats are next merged */
} CensusPart;

typedef struct Census
{
	CensusPart *parts; /* in the order of their places */
	uint32_t part_count;
	uint32_t distinct;      /* the sum over the parts */
	const char *limit_hint; /* for the error past CENSUS_KEYS_MAX */
} Census;

extern void census_start(Census *census, const char *limit_hint);

/* Returns the part that "hash" now has room in. */
extern CensusPart *census_make_room(Census *census, KeyHash hash);

static inline KeyHash *
census_entry(const CensusPart *part, uint32_t index)
{
	return &part->pages[index / CENSUS_PAGE][index % CENSUS_PAGE];
}

static inline void
census_add(Census *census, KeyHash hash)
{
	CensusPart *part = &census->parts[place_among(hash.place, census->part_count)];

	if (UNLIKELY(part->count >= LESSER(part->room, part->settle_at)))
		part = census_make_room(census, hash);

	/* The processor does not follow this many streams of writes by itself. */
	__builtin_prefetch(census_entry(part, LESSER(part->count + 8, part->room - 1)), 1);
	*census_entry(part, part->count++) = hash;
}

/* Merges all repeats, and returns how many hashes are left. */
extern size_t census_settle(Census *census);

/* Hands all the hashes to "take", a page at a time. */
extern void census_pour(const Census *census, Blob *into, FilterEditHashed *take);

#endif
