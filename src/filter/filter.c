/*
 * filter.c
 *		What Bloom and cuckoo filters have in common: parameters, batches and long loops.
 */
#include "filter/filter.h"

#include <math.h>
#include <string.h>

#include "bits/kernels.h"

/* Fresh memory fills at 1 GB/s or better, so a step takes about a millisecond. */
#define STEP_BYTES ((size_t) 1 << 20)
#define STEP_WORDS (STEP_BYTES / sizeof(Word))

size_t
filter_hash_batch(const Key *keys, size_t count, KeyHash hashes[HASH_BATCH])
{
	size_t batch = LESSER(count, HASH_BATCH);

	for (size_t i = 0; i < batch; i++)
		hashes[i] = key_hash(keys[i]);
	return batch;
}

bool
filter_check_parameters(double capacity, double fpp, double lowest_fpp, double highest_fpp,
						Fault *fault)
{
	if (!(fpp >= lowest_fpp && fpp <= highest_fpp))
	{
		fault_set(fault, FAULT_PARAMETER, "fpp must be from %g to %g, not %.15g", lowest_fpp,
				  highest_fpp, fpp);
		if (fpp >= 1 && capacity > 0 && capacity < 1)
			return fault_hint(fault, "The capacity comes first, then the rate.");
		return fpp >= 1 && fault_hint(fault, "The rate is a fraction: 1%% is 0.01.");
	}
	if (!(capacity >= 1 && isfinite(capacity)))
		return fault_set(fault, FAULT_PARAMETER,
						 "capacity must be a finite number of at least 1, not %.15g", capacity);
	return true;
}

bool
filter_check_size(double size, double capacity, double fpp, Fault *fault)
{
	if (size <= VALUE_MAX_SIZE)
		return true;
	fault_set(fault, FAULT_LIMIT,
			  "filter for %.15g keys at fpp %g needs %.6g MiB, which exceeds the limit of %zu MiB",
			  capacity, fpp, ceil(size / (1 << 20)), VALUE_MAX_SIZE >> 20);
	return fault_hint(fault, "Split the keys over several filters with bitmap_shard().");
}

void
bulk_clear(uint8_t *bytes, size_t size)
{
	for (size_t done = 0; done < size; done += STEP_BYTES)
	{
		host_check_cancel();
		memset(bytes + done, 0, LESSER(STEP_BYTES, size - done));
	}
}

void
bulk_move(uint8_t *to, const uint8_t *from, size_t size)
{
	while (size > 0)
	{
		size_t step = LESSER(STEP_BYTES, size);

		host_check_cancel();
		size -= step;
		memmove(to + size, from + size, step);
	}
}

uint64_t
bulk_count(const Word *words, size_t count)
{
	uint64_t ones = 0;

	for (size_t done = 0; done < count; done += STEP_WORDS)
	{
		host_check_cancel();
		ones += kernels.words_count(words + done, LESSER(STEP_WORDS, count - done));
	}
	return ones;
}

void
bulk_unite(Word *into, const Word *words, size_t count)
{
	for (size_t done = 0; done < count; done += STEP_WORDS)
	{
		host_check_cancel();
		kernels.words_apply(BIT_OR, into + done, into + done, words + done,
							LESSER(STEP_WORDS, count - done));
	}
}
