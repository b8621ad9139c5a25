/*
 * hash_counts.h
 *		The distinct hashes of a stream of keys, and how often each came.
 */
#ifndef BITMAP_FILTER_HASH_COUNTS_H
#define BITMAP_FILTER_HASH_COUNTS_H

#include "filter/filter.h"

/* At 16 bytes each they fit in one value, as they must to pass between processes. */
#define HASH_COUNTS_KEYS_MAX 40000000

/* 4 kB.  Pages never move, so growth leaves no holes in the heap. */
#define HASH_COUNTS_PAGE 256

typedef struct HashPart
{
	KeyHash **pages; /* a lone one may be short */
	uint32_t count;
	uint32_t room;
	uint32_t distinct;  /* this many at the start have no repeats among them */
	uint32_t settle_at; /* the count at which repeats are next merged */
} HashPart;

typedef struct HashCounts
{
	HashPart *parts; /* in the order of their places */
	uint32_t part_count;
	uint32_t distinct;      /* the sum over the parts */
	const char *limit_hint; /* for the error past HASH_COUNTS_KEYS_MAX */
	KeyHash *slab;          /* what is left of the memory that a long list cuts its pages from */
	uint32_t slab_pages;
	uint32_t pages_made;
} HashCounts;

extern void hash_counts_start(HashCounts *counts, const char *limit_hint);

/* Returns the part that "hash" now has room in. */
extern HashPart *hash_counts_make_room(HashCounts *counts, KeyHash hash);

static inline KeyHash *
hash_counts_entry(const HashPart *part, uint32_t index)
{
	return &part->pages[index / HASH_COUNTS_PAGE][index % HASH_COUNTS_PAGE];
}

static inline void
hash_counts_add(HashCounts *counts, KeyHash hash)
{
	HashPart *part = &counts->parts[place_among(hash.place, counts->part_count)];

	if (UNLIKELY(part->count >= LESSER(part->room, part->settle_at)))
		part = hash_counts_make_room(counts, hash);

	/* The hardware prefetcher cannot track this many streams of writes. */
	__builtin_prefetch(hash_counts_entry(part, LESSER(part->count + 8, part->room - 1)), 1);
	*hash_counts_entry(part, part->count++) = hash;
}

/* Adds another list's hashes, which have few repeats among them, with fewer passes. */
extern void hash_counts_add_all(HashCounts *counts, const KeyHash *hashes, size_t count);

/* Merges all repeats, and returns how many hashes are left. */
extern size_t hash_counts_settle(HashCounts *counts);

/* Hands all the hashes to "take", a page at a time. */
extern void hash_counts_pour(const HashCounts *counts, Blob *into, FilterEditHashed *take);

#endif
