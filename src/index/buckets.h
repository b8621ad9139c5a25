/*
 * buckets.h
 *		Cuts a column's codes into ranges whose values a function treats alike, such as the
 *		timestamps of one day, by finding the edges instead of calling it on every value.
 */
#ifndef BITMAP_INDEX_BUCKETS_H
#define BITMAP_INDEX_BUCKETS_H

#include "index/segment.h"

/* A code's top bits nearly always decide its bucket, through a table that fits the first cache. */
#define BUCKET_GUESS_BITS 12

typedef struct Buckets
{
	uint32_t count;
	uint32_t *edges; /* the first code of each bucket, and then UINT32_MAX */
	size_t room;
	uint32_t least; /* the codes that are known to belong to a bucket, NULL's aside */
	uint32_t greatest;
	uint32_t shift;
	uint32_t *guesses;
} Buckets;

typedef enum Likeness
{
	CODES_DIFFER, /* or may */
	CODES_ALIKE,
	CODES_UNSAFE /* they may differ, and a value between them may raise an error */
} Likeness;

/* Is every value from the code "first" to the code "last" alike? */
typedef Likeness CodesAlike(void *context, uint32_t first, uint32_t last);

/*
 * Buckets for the marked rows of a plain column; NULL has one to itself.  "alike" is asked only of
 * those rows' codes, and of codes between two that it did not call unsafe.  It is asked at most
 * "budget" times; past that, returns NULL.
 */
extern Buckets *buckets_find(Column *column, const Word *marks, CodesAlike *alike, void *context,
							 uint32_t budget);

static inline uint32_t
bucket_of_code(const Buckets *buckets, uint32_t code)
{
	uint32_t bucket = buckets->guesses[code >> buckets->shift];

	while (UNLIKELY(code >= buckets->edges[bucket + 1]))
		bucket++;
	return bucket;
}

static inline void
buckets_of_codes(const Buckets *buckets, const uint32_t *codes, size_t count, uint32_t *out)
{
	/* A copy, so that the compiler knows that writing "out" does not change it. */
	Buckets local = *buckets;

#pragma GCC unroll 4
	for (size_t i = 0; i < count; i++)
		out[i] = bucket_of_code(&local, codes[i]);
}

/* A code that stands for all of a bucket. */
static inline uint32_t
code_of_bucket(const Buckets *buckets, uint32_t bucket)
{
	return bucket == 0 ? buckets->least : buckets->edges[bucket];
}

/* The same, but no marked row of the bucket has a later code. */
static inline uint32_t
last_code_of_bucket(const Buckets *buckets, uint32_t bucket)
{
	uint32_t first = code_of_bucket(buckets, bucket);

	return GREATER(first, LESSER(buckets->edges[bucket + 1] - 1, buckets->greatest));
}

#endif
