/*
 * test_merge_policy.c
 *		What merges come to over the life of an index: few segments, and few writes of each row.
 */
#include "check.h"

#include <string.h>

#include "bits/words.h"
#include "index/merge_policy.h"

#define SEGMENTS_MAX 400

/* That is 30,000 rows for a writer. */
#define MEMORY_PER_ROW 100

typedef struct Index
{
	MergeLimits limits;
	SegmentWeight segments[SEGMENTS_MAX];
	uint32_t count;
	uint64_t rows_written;
} Index;

static void
add_segment(Index *index, uint32_t rows, uint32_t dead_rows)
{
	CHECK(index->count < SEGMENTS_MAX);
	index->segments[index->count++] = (SegmentWeight){rows, dead_rows, rows * MEMORY_PER_ROW, 0};
	index->rows_written += rows;
}

static uint32_t
most_rows(const Index *index)
{
	return LESSER(index->limits.rows, index->limits.memory / MEMORY_PER_ROW);
}

static bool
merge_once(Index *index, MergeEffort effort)
{
	SegmentWeight weights[SEGMENTS_MAX];
	bool chosen[SEGMENTS_MAX] = {0};
	uint32_t rows = 0;
	uint32_t left = 0;

	for (uint32_t i = 0; i < index->count; i++)
	{
		weights[i] = index->segments[i];
		weights[i].number = i;
	}

	uint32_t count = choose_merge(weights, index->count, index->limits, effort);

	if (count == 0)
		return false;
	for (uint32_t i = 0; i < count; i++)
	{
		CHECK(!chosen[weights[i].number]);
		chosen[weights[i].number] = true;
		rows += weights[i].rows - weights[i].dead_rows;
	}
	CHECK(count > 1 || weights[0].dead_rows > 0);
	CHECK(rows <= most_rows(index));
	CHECK(effort != MERGE_FOR_WRITER || (size_t) rows * MEMORY_PER_ROW <= WRITER_MERGE_MEMORY);
	for (uint32_t i = 0; i < index->count; i++)
		if (!chosen[i])
			index->segments[left++] = index->segments[i];
	index->count = left;
	add_segment(index, rows, 0);
	return true;
}

static void
merge_all_there_is(Index *index, MergeEffort effort)
{
	for (uint32_t left = 2 * index->count; merge_once(index, effort); left--)
		CHECK(left > 0);
}

static Index
index_empty(void)
{
	uint32_t rows = 200000 + random_below(800000);

	return (Index){.limits = {rows, random_below(2) ? SIZE_MAX : (size_t) rows * 70}};
}

static Index
index_random(void)
{
	Index index = index_empty();

	for (uint64_t left = random_below(60); left > 0; left--)
	{
		uint32_t rows = 1 + (random_below(most_rows(&index)) >> random_below(12));

		add_segment(&index, rows, random_below(2) * random_below(rows));
	}
	return index;
}

/* Each seal is followed by one merge at most, and ANALYZE comes when a tenth has been added. */
static void
writers_keep_segments_few(void)
{
	Index index = index_empty();
	uint64_t writer_rows = WRITER_MERGE_MEMORY / MEMORY_PER_ROW;
	uint64_t rows = 0;
	uint64_t analyzed = 0;

	for (int seal = 0; seal < 4000; seal++)
	{
		uint32_t sealed = 1000 + random_below(500);

		add_segment(&index, sealed, 0);
		rows += sealed;
		merge_once(&index, MERGE_FOR_WRITER);
		CHECK(index.count <=
			  16 + 2 * analyzed / most_rows(&index) + 2 * (rows - analyzed) / writer_rows);
		if (rows > analyzed + analyzed / 10 + 100000)
		{
			merge_all_there_is(&index, MERGE_FOR_VACUUM);
			analyzed = rows;
		}
	}
	CHECK(index.rows_written <= 6 * rows);
}

static void
vacuum_takes_small_segments_by_age(void)
{
	MergeLimits limits = {100000, SIZE_MAX};
	SegmentWeight weights[SEGMENTS_MAX];

	for (uint32_t i = 0; i < SEGMENTS_MAX; i++)
		weights[i] = (SegmentWeight){1000 + random_below(5000), 0, 1, i};

	uint32_t count = choose_merge(weights, SEGMENTS_MAX, limits, MERGE_FOR_VACUUM);

	CHECK(count >= 16);
	for (uint32_t i = 0; i < count; i++)
		CHECK(weights[i].number == i);
}

static void
vacuum_leaves_few_dead_rows(void)
{
	Index index = index_random();
	uint32_t small = 0;

	merge_all_there_is(&index, MERGE_FOR_VACUUM);
	for (const SegmentWeight *left = index.segments; left < index.segments + index.count; left++)
	{
		CHECK(left->dead_rows * 5 < left->rows);
		small += left->rows <= most_rows(&index) / 16;
	}
	CHECK(small <= 1);
}

static void
compacting_leaves_nothing_that_fits_together(void)
{
	Index index = index_random();

	merge_all_there_is(&index, MERGE_ALL);
	for (uint32_t i = 0; i < index.count; i++)
	{
		CHECK(index.segments[i].dead_rows == 0);
		for (uint32_t j = 0; j < i; j++)
			CHECK(index.segments[i].rows + index.segments[j].rows > most_rows(&index));
	}
}

int
main(void)
{
	check_run("writers keep segments few", writers_keep_segments_few, 5);
	check_run("VACUUM takes small segments by age", vacuum_takes_small_segments_by_age, 10);
	check_run("VACUUM leaves few dead rows", vacuum_leaves_few_dead_rows, 100);
	check_run("compacting leaves nothing that fits together",
			  compacting_leaves_nothing_that_fits_together, 100);
	return check_done();
}
