/*
 * merge_policy.c
 *		Merges segments of like size, so that a row is written a few times in its life.
 */
#include "index/merge_policy.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

/* A writer merges once it has so many segments of like size, or enough to reach its limit. */
#define WRITER_FAN_IN 8

/* Segments are of like size within this factor. */
#define LIKE_SIZE 4

/* VACUUM merges every segment that is under this share of the limits, whatever the others' size. */
#define SMALL_SHARE 16

/* VACUUM rewrites a segment once one row in so many is dead. */
#define DEAD_SHARE 5

static uint32_t
live_rows(const SegmentWeight *segment)
{
	return segment->rows - segment->dead_rows;
}

static int
compare_live_rows(const void *a, const void *b)
{
	return (int) live_rows(a) - (int) live_rows(b);
}

static int
compare_numbers(const void *a, const void *b)
{
	return (int) ((const SegmentWeight *) a)->number - (int) ((const SegmentWeight *) b)->number;
}

static uint64_t
live_memory(const SegmentWeight *segment)
{
	return (uint64_t) segment->memory * live_rows(segment) / segment->rows;
}

static bool
is_small(const SegmentWeight *segment, MergeLimits limits)
{
	return live_rows(segment) <= limits.rows / SMALL_SHARE &&
		   live_memory(segment) <= limits.memory / SMALL_SHARE;
}

/*
 * Smaller segments come first.  But VACUUM may find more small ones than one merge can take, and
 * takes those by age.  Rows that came together then stay together, and a search for a range of
 * times or ids can skip the other segments.
 */
static void
sort_candidates(SegmentWeight *segments, uint32_t count, MergeLimits limits, MergeEffort effort)
{
	uint32_t small = 0;

	qsort(segments, count, sizeof(SegmentWeight), compare_live_rows);
	while (effort != MERGE_FOR_WRITER && small < count && is_small(&segments[small], limits))
		small++;
	qsort(segments, small, sizeof(SegmentWeight), compare_numbers);
}

/* Is "next" worth adding to a merge that begins with "first", and has "rows" so far? */
static bool
joins_merge(const SegmentWeight *first, const SegmentWeight *next, uint64_t rows,
			MergeLimits limits, MergeEffort effort)
{
	uint64_t live = live_rows(next);

	/* A writer leaves a segment of over half its limit, which it could not even double. */
	if (effort == MERGE_FOR_WRITER)
		return live < (uint64_t) live_rows(first) * LIKE_SIZE &&
			   live_memory(next) <= WRITER_MERGE_MEMORY / 2;
	return effort == MERGE_ALL || next == first || live <= rows * LIKE_SIZE ||
		   live <= limits.rows / SMALL_SHARE;
}

/* How many segments, from the first on, are worth merging. */
static uint32_t
merge_from(const SegmentWeight *segments, uint32_t count, MergeLimits limits, MergeEffort effort)
{
	uint64_t rows = 0;
	uint64_t memory = 0;
	uint32_t taken = 0;

	for (; taken < count && joins_merge(segments, &segments[taken], rows, limits, effort); taken++)
	{
		rows += live_rows(&segments[taken]);
		memory += live_memory(&segments[taken]);
		if (rows > limits.rows || memory > limits.memory)
			return taken >= 2 ? taken : 0;
	}
	return taken >= (effort == MERGE_FOR_WRITER ? WRITER_FAN_IN : 2) ? taken : 0;
}

uint32_t
choose_merge(SegmentWeight *segments, uint32_t count, MergeLimits limits, MergeEffort effort)
{
	if (effort == MERGE_FOR_WRITER && limits.memory > WRITER_MERGE_MEMORY)
		limits.memory = WRITER_MERGE_MEMORY;
	sort_candidates(segments, count, limits, effort);
	for (uint32_t first = 0; first < count; first++)
	{
		uint32_t taken = merge_from(segments + first, count - first, limits, effort);
		uint64_t dead = segments[first].dead_rows;

		if (taken == 0 && effort != MERGE_FOR_WRITER)
			taken = effort == MERGE_ALL ? dead > 0 : dead * DEAD_SHARE >= segments[first].rows;
		if (taken > 0)
		{
			memmove(segments, segments + first, taken * sizeof(SegmentWeight));
			return taken;
		}
	}
	return 0;
}
