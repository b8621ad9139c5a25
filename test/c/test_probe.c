/*
 * test_probe.c
 *		Intersection by probing, which only sets of megabytes take, against the ordinary way.
 */
#include "check.h"

#include <string.h>

#include "core/intersection.h"
#include "core/probe.h"

#define CHUNKS 320

/* Bitsets, but for an array or a missing chunk here and there. */
static Blob
random_dense(int64_t first_key)
{
	uint64_t words[CHUNK_WORDS];
	SetWriter writer;

	writer_start(&writer, 0);
	for (int64_t key = first_key; key < first_key + CHUNKS; key++)
	{
		int filled = random_below(20) > 0 ? CHUNK_WORDS : (int) random_below(3);

		for (int i = 0; i < CHUNK_WORDS; i++)
			words[i] = i < filled ? random_word() : 0;

		Container container = container_of_words(words);

		writer_add_container(&writer, key, &container);
	}
	return writer_finish(&writer);
}

/* From lists to arrays, and reaching past both ends of the dense set. */
static Blob
random_sparse(int64_t first_key)
{
	size_t count = 1 + random_below((size_t) 100 << random_below(9));
	int64_t *ids = host_alloc(count * sizeof(int64_t));

	for (size_t i = 0; i < count; i++)
		ids[i] = key_first_id(first_key - 5) +
				 (int64_t) random_below((uint64_t) (CHUNKS + 10) * CHUNK_IDS);
	return set_from_ids(ids, count);
}

static void
probing_agrees(void)
{
	int64_t first_key = (int64_t) random_below(1000) - 500;
	Set dense;

	set_of_value(&dense, random_dense(first_key));
	for (int round = 0; round < 10; round++)
	{
		SetWriter writer;
		Set sparse;
		Set common;

		CHECK(probing_suits(set_of_value(&sparse, random_sparse(first_key)), &dense));
		writer_start(&writer, 0);
		intersect(&sparse, &dense, &writer, INT64_MAX);

		Blob expected = writer_finish(&writer);
		Blob actual = set_combine(BIT_AND, &dense, &sparse);

		CHECK(actual.size == expected.size &&
			  memcmp(actual.bytes, expected.bytes, actual.size) == 0);
		CHECK(set_count_combined(BIT_AND, &sparse, &dense) ==
			  set_of_value(&common, expected)->cardinality);
	}
}

static void
count_both(void *values)
{
	Set sparse;
	Set dense;

	set_count_combined(BIT_AND, set_of_value(&sparse, ((Blob *) values)[0]),
					   set_of_value(&dense, ((Blob *) values)[1]));
}

/* The sanitizers are the judges.  The dense set is damaged in its directory. */
static void
damage_stays_in_bounds(void)
{
	Blob values[2] = {[1] = random_dense(0)};

	for (int round = 0; round < 50; round++)
	{
		values[0] = random_sparse(0);
		for (int i = 0; i < 20 && values[0].size > 100; i++)
			values[0].bytes[random_below(values[0].size / 2) + sizeof(SetHeader)] = random_word();
		if (round % 10 == 9)
			values[1].bytes[values[1].size - 1 - random_below(CHUNKS * sizeof(Entry))] =
				random_word();

		const Fault *fault = host_try(count_both, values);

		CHECK(fault == NULL || fault->kind == FAULT_DAMAGED);
	}
}

int
main(void)
{
	check_run("probing agrees with intersection", probing_agrees, 4);
	check_run("damaged sets are probed within bounds", damage_stays_in_bounds, 2);
	return check_done();
}
