/*
 * test_intersection.c
 *		Intersections of sets that mix every kind of block, against a merge of their ids.
 */
#include <string.h>

#include "check.h"
#include "core/set.h"
#include "core/sort.h"

#define IDS_MAX 60000

typedef struct Sample
{
	int64_t ids[IDS_MAX];
	size_t count;
	Blob value;
} Sample;

static Sample left, right, common;

/* Chunks "stride" apart, most with a few ids and some with an array, a run or a bitset of them. */
static void
draw(Sample *sample, uint64_t base, uint64_t stride, uint64_t chunks)
{
	uint64_t rarity = 1 + random_below(30);
	uint64_t absence = 1 + random_below(2) * random_below(40);

	sample->count = 0;
	for (uint64_t chunk = 0; chunk < chunks; chunk++)
	{
		uint64_t kind = random_below(rarity) == 0 ? random_below(4) : 0;
		uint64_t count = kind == 0 ? random_below(9) : kind == 3 ? 9000 : 9 + random_below(100);
		uint64_t span = kind == 3 ? 16000 : 2 * count + 8;

		if (random_below(absence) > 0 || sample->count + count > IDS_MAX)
			continue;
		for (uint64_t i = 0; i < count; i++)
			sample->ids[sample->count++] = (int64_t) (base + chunk * stride * CHUNK_IDS +
													  (kind == 2 ? i : random_below(span)));
	}
	sample->count = sort_distinct_ids(sample->ids, sample->count);
	sample->value = set_from_ids(sample->ids, sample->count);
}

static void
draw_pair(void)
{
	uint64_t base = random_below(2) * random_word();
	uint64_t stride = UINT64_C(1) << (random_below(2) * random_below(42));
	uint64_t chunks = 1 + random_below(UINT64_C(1) << random_below(10));

	draw(&left, base, stride, chunks);
	draw(&right, base, stride, chunks);
}

static Set *
open_either_way(Set *set, Blob value)
{
	if (random_below(2) == 0)
		set_open_bytes(set, memcpy(host_alloc(value.size), value.bytes, value.size), value.size);
	else
		set_open(set, host_sliced_source(value.bytes, value.size));
	return set;
}

static void
matches_a_merge(void)
{
	Set a;
	Set b;

	draw_pair();
	common.count = 0;
	for (size_t i = 0, j = 0; i < left.count; i++)
	{
		while (j < right.count && right.ids[j] < left.ids[i])
			j++;
		if (j < right.count && right.ids[j] == left.ids[i])
			common.ids[common.count++] = left.ids[i];
	}
	common.value = set_from_ids(common.ids, common.count);
	open_either_way(&a, left.value);
	open_either_way(&b, right.value);
	CHECK(set_overlaps(&a, &b) == (common.count > 0));
	CHECK(set_count_combined(BIT_AND, &a, &b) == (int64_t) common.count);

	Blob result = set_combine(BIT_AND, &a, &b);

	CHECK(result.size == common.value.size);
	CHECK(memcmp(result.bytes, common.value.bytes, result.size) == 0);
}

static void
intersect_samples(void *unused)
{
	Set a;
	Set b;

	(void) unused;
	set_overlaps(open_either_way(&a, left.value), open_either_way(&b, right.value));
	set_count_combined(BIT_AND, &a, &b);
	set_combine(BIT_AND, &a, &b);
}

static void
survives_damage(void)
{
	draw_pair();
	for (int round = 0; round < 10; round++)
	{
		Blob value = round % 2 == 0 ? left.value : right.value;

		/* Mostly near the end, where the directory is. */
		value.bytes[value.size - 1 - random_below(1 + random_below(value.size))] = random_word();

		const Fault *fault = host_try(intersect_samples, NULL);

		CHECK(fault == NULL || fault->kind == FAULT_DAMAGED);
	}
}

int
main(void)
{
	check_run("intersections match a merge", matches_a_merge, 300);
	check_run("damaged sets stay within bounds", survives_damage, 100);
	return check_done();
}
