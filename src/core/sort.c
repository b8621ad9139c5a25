/*
 * sort.c
 *		Sorting ids by their most significant bits first.
 *
 * A pass finds the span of its ids and deals them into about as many buckets as there are ids, so
 * that it adapts to narrow ranges and to clusters.  Buckets that come out large get a pass of their
 * own; the rest are nearly in order, and one sweep without branches finishes them together.  Each
 * pass consumes at least five bits of the span, which bounds the work for an id by a constant.
 */
#include "core/sort.h"

#include <string.h>

#include "bits/words.h"
#include "host.h"

/* Up to here, insertion costs less than clearing and summing a pass's counters. */
#define SMALL_BUCKET 24

/* 2^13 ids, their copy and their counters stay in the second-level cache. */
#define FINAL_BITS 13

/* A pass over more writes to at most 2^11 places at once: a cache line and a TLB entry each. */
#define SPLIT_BITS 11

/* A few milliseconds of the slowest loop here. */
#define CANCEL_STRIDE ((size_t) 1 << 18)

/* Runs the block that follows for each "i" below "end", cancellably. */
#define FOR_EACH_I(end)                                                                            \
	for (size_t i = 0, stop; (stop = next_stop(i, end)) > i;)                                      \
		for (; i < stop; i++)

ALWAYS_INLINE size_t
next_stop(size_t position, size_t end)
{
	if (end - position <= CANCEL_STRIDE)
		return end;
	host_check_cancel();
	return position + CANCEL_STRIDE;
}

static int
bit_length(uint64_t value)
{
	return 64 - __builtin_clzll(value | 1);
}

/* Enough bits for one or two buckets an id, now or after a further pass. */
static int
digit_bits(size_t count)
{
	int bits = bit_length(count);

	if (bits <= FINAL_BITS)
		return bits;

	/* A quarter of what a final pass can take, since a span may fill only half of its buckets. */
	return LESSER(GREATER(bits - (FINAL_BITS - 2), bit_length(SMALL_BUCKET)), SPLIT_BITS);
}

ALWAYS_INLINE void
insert(int64_t *sorted, size_t count, int64_t id)
{
	for (; count > 0 && sorted[count - 1] > id; count--)
		sorted[count] = sorted[count - 1];
	sorted[count] = id;
}

/* Leaves the greater of the two in "held" and returns the lesser. */
ALWAYS_INLINE int64_t
keep_greater(int64_t *held, int64_t id)
{
	int64_t lesser = LESSER(*held, id);

	*held = GREATER(*held, id);
	return lesser;
}

/*
 * Insertion sort that holds the three greatest ids so far in registers, so that only an id more
 * than three places from home takes a branch.  "out" may be "ids".
 */
static void
sort_nearly_sorted(const int64_t *ids, size_t count, int64_t *out)
{
	int64_t first = INT64_MIN;
	int64_t second = INT64_MIN;
	int64_t third = INT64_MIN;

	FOR_EACH_I(count)
	{
		int64_t id = keep_greater(&third, keep_greater(&second, keep_greater(&first, ids[i])));

		if (i >= 3)
			insert(out, i - 3, id);
	}
	if (count >= 3)
		out[count - 3] = third;
	if (count >= 2)
		out[count - 2] = second;
	if (count >= 1)
		out[count - 1] = first;
}

/* Sorts into "out", which is "ids" or "spare"; both are overwritten. */
static void
sort_by_digit(int64_t *ids, int64_t *spare, size_t count, int64_t *out, size_t *ends)
{
	int64_t min = ids[0];
	int64_t max = ids[0];

	host_check_cancel();

	/* From both ends at once, which halves the chain of comparisons. */
	FOR_EACH_I((count + 1) / 2)
	{
		int64_t greater = ids[count - 1 - i];
		int64_t lesser = keep_greater(&greater, ids[i]);

		min = LESSER(min, lesser);
		max = GREATER(max, greater);
	}

	uint64_t span = (uint64_t) max - (uint64_t) min;
	int shift = GREATER(bit_length(span) - digit_bits(count), 0);
	size_t buckets = (span >> shift) + 1;
	size_t largest = 0;

	memset(ends, 0, buckets * sizeof(size_t));
	FOR_EACH_I(count)
	{
		ends[((uint64_t) ids[i] - (uint64_t) min) >> shift]++;
	}
	for (size_t bucket = 0, start = 0; bucket < buckets; bucket++)
	{
		size_t size = ends[bucket];

		ends[bucket] = start;
		start += size;
		largest = GREATER(largest, size);
	}
	FOR_EACH_I(count)
	{
		int64_t id = ids[i];

		spare[ends[((uint64_t) id - (uint64_t) min) >> shift]++] = id;
	}

	size_t done = 0;

	/* With no shift, each bucket holds repeats of one id. */
	if (largest > SMALL_BUCKET && shift > 0)
		for (size_t bucket = 0, start = 0; bucket < buckets; start = ends[bucket++])
		{
			if (ends[bucket] - start <= SMALL_BUCKET)
				continue;
			sort_nearly_sorted(spare + done, start - done, out + done);
			done = ends[bucket];
			sort_by_digit(spare + start, ids + start, done - start, out + start, ends + buckets);
		}
	sort_nearly_sorted(spare + done, count - done, out + done);
}

/* Gives up at the first id out of line, which is early unless the ids are nearly in order. */
ALWAYS_INLINE bool
is_monotonic(const int64_t *ids, size_t count, bool ascending)
{
	FOR_EACH_I(count - 1)
	{
		if (ascending ? ids[i] > ids[i + 1] : ids[i] < ids[i + 1])
			return false;
	}
	return true;
}

static bool
sort_if_easy(int64_t *ids, size_t count)
{
	if (count <= SMALL_BUCKET)
		sort_nearly_sorted(ids, count, ids);
	else if (is_monotonic(ids, count, false))
	{
		FOR_EACH_I(count / 2)
		{
			ids[i] = keep_greater(&ids[count - 1 - i], ids[i]);
		}
	}
	else
		return is_monotonic(ids, count, true);
	return true;
}

void
sort_ids(int64_t *ids, size_t count)
{
	if (sort_if_easy(ids, count))
		return;

	/* Nested passes share 64 bits among them, and need the most counters if each takes its most. */
	int bits = LESSER(bit_length(count), FINAL_BITS);
	size_t counters = (size_t) (64 / bits + 1) << bits;
	int64_t *spare = host_alloc(count * sizeof(int64_t) + counters * sizeof(size_t));

	/* The first pass writes all over at once, and would wait for every huge page to be cleared. */
	for (size_t i = CANCEL_STRIDE; i < count; i += CANCEL_STRIDE)
	{
		host_check_cancel();
		spare[i] = 0;
	}
	sort_by_digit(ids, spare, count, ids, (size_t *) (spare + count));
	host_free(spare);
}

size_t
sort_distinct_ids(int64_t *ids, size_t count)
{
	if (count == 0)
		return 0;
	sort_ids(ids, count);

	size_t kept = 1;
	int64_t previous = ids[0];

	FOR_EACH_I(count - 1)
	{
		int64_t id = ids[i + 1];

		ids[kept] = id;
		kept += id != previous;
		previous = id;
	}
	return kept;
}
