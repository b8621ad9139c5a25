/*
 * test_sort.c
 *		Sorting, against qsort.
 */
#include <stdlib.h>
#include <string.h>

#include "check.h"
#include "core/sort.h"
#include "index/byte_order.h"

typedef enum Shape
{
	UNIFORM,
	ASCENDING,
	DESCENDING,
	CLUSTERED,
	FEW_VALUES,
	EVERY_SCALE, /* nests passes as deep as they go */
	EXTREMES,
	SHAPES
} Shape;

static int
compare_ids(const void *a, const void *b)
{
	int64_t x = *(const int64_t *) a;
	int64_t y = *(const int64_t *) b;

	return (x > y) - (x < y);
}

static void
fill(int64_t *ids, size_t count, Shape shape)
{
	uint64_t base = random_word();
	uint64_t shift = random_below(64);

	for (size_t i = 0; i < count; i++)
	{
		uint64_t offset = random_word() >> shift;

		if (shape == CLUSTERED)
			offset = random_below(7) * base + random_below(1000);
		else if (shape == FEW_VALUES)
			offset = random_below(shift + 1) * base;
		else if (shape == EVERY_SCALE)
			offset = random_word() >> random_below(64);
		else if (shape == EXTREMES)
			offset = (uint64_t) INT64_MAX - 2 + random_below(6) - base;
		ids[i] = (int64_t) (base + offset);
	}
	if (shape == ASCENDING || shape == DESCENDING)
	{
		qsort(ids, count, sizeof(int64_t), compare_ids);
		for (size_t i = 0; shape == DESCENDING && i < count; i++)
			ids[i] = ~ids[i];
		if (count > 0 && random_below(2) == 0)
			ids[random_below(count)] = (int64_t) base;
	}
}

static void
check_sorts(size_t count)
{
	size_t size = count * sizeof(int64_t);
	int64_t *expected = host_alloc(size);
	int64_t *sorted = host_alloc(size);
	int64_t *distinct = host_alloc(size);

	fill(expected, count, (Shape) random_below(SHAPES));
	memcpy(sorted, expected, size);
	memcpy(distinct, expected, size);
	qsort(expected, count, sizeof(int64_t), compare_ids);

	sort_ids(sorted, count);
	CHECK(memcmp(sorted, expected, size) == 0);

	size_t kept = 0;

	for (size_t i = 0; i < count; i++)
		if (kept == 0 || expected[i] != expected[kept - 1])
			expected[kept++] = expected[i];
	CHECK(sort_distinct_ids(distinct, count) == kept);
	CHECK(memcmp(distinct, expected, kept * sizeof(int64_t)) == 0);
}

static void
sorts_few(void)
{
	check_sorts(random_below(UINT64_C(2) << random_below(14)));
}

static void
sorts_many(void)
{
	check_sorts(270000 + random_below(1000));
}

static int
compare_strings(Span a, Span b)
{
	int order = memcmp(a.bytes, b.bytes, LESSER(a.size, b.size));

	return order != 0 ? order : (a.size > b.size) - (a.size < b.size);
}

/* Each string is an edit of the one before, so that many share a prefix, or are one. */
static void
sorts_strings(void)
{
	static const uint8_t alphabet[] = {0, 1, 'a', 0x80, 0xFF};
	uint8_t bytes[40] = {0};
	Interner strings = {0};

	for (uint64_t left = random_below(UINT64_C(2) << random_below(14)); left > 0; left--)
	{
		bytes[random_below(sizeof(bytes))] = alphabet[random_below(sizeof(alphabet))];
		intern(&strings, (Span){bytes, (uint32_t) random_below(sizeof(bytes) + 1)});
	}

	uint32_t *order = host_alloc(strings.count * sizeof(uint32_t));

	sort_by_bytes(&strings, order);
	for (uint32_t i = 0; i < strings.count; i++)
		CHECK(order[i] < strings.count &&
			  (i == 0 || compare_strings(interned(&strings, order[i - 1]),
										 interned(&strings, order[i])) < 0));
}

int
main(void)
{
	check_run("sorts up to 16,000 ids", sorts_few, 400);
	check_run("sorts across checks for cancellation", sorts_many, 3);
	check_run("sorts strings by their bytes", sorts_strings, 300);
	return check_done();
}
