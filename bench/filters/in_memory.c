/*
 * in_memory.c
 *		Filters without PostgreSQL, for the benchmark.
 *
 *	in_memory add|probe KEYS		milliseconds for a Bloom filter at 1%, as InMemory.java
 *	in_memory bloom|cuckoo CAPACITY KEYS FPP	the measured rate over the promised one
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "bits/simd.h"
#include "check.h"
#include "filter/bloom.h"
#include "filter/cuckoo.h"

#define URL_LENGTH 64
#define BATCH 256

/* Probing until this many false positives are allowed leaves a standard error of 1%. */
#define FALSE_POSITIVES 10000

/* A small filter's rate depends on its keys, so it is averaged over many: this many keys in all. */
#define KEYS_AVERAGED 30000000
#define FILTERS_MAX 1000

static double
now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double) now.tv_sec * 1e3 + (double) now.tv_nsec / 1e6;
}

static Key
key_at(const char *urls, int64_t n)
{
	if (!urls)
		return (Key){.kind = KEY_INTEGER, .integer = n};
	return (Key){
		.kind = KEY_BYTES, .length = URL_LENGTH, .bytes = (const uint8_t *) urls + n * URL_LENGTH};
}

static void
add_keys(Blob *filter, FilterEdit *add, const char *urls, int64_t first, int64_t count)
{
	for (int64_t done = 0; done < count;)
	{
		Key keys[BATCH];
		size_t batch = 0;

		while (batch < BATCH && done < count)
			keys[batch++] = key_at(urls, first + done++);
		add(filter, keys, batch);
	}
}

/* The keys probed are half present and half absent, one call each. */
static void
time_bloom(bool is_probe, int64_t keys)
{
	char *urls = host_alloc((keys + keys / 2) * URL_LENGTH + 1);
	int64_t found = 0;

	for (int64_t n = 0; n < keys + keys / 2; n++)
		snprintf(urls + n * URL_LENGTH, URL_LENGTH + 1, "https://www.example.com/articles/%031lld",
				 (long long) n);

	double start = now_ms();
	Blob filter = bloom_new((double) keys, 0.01, LAYOUT_NATIVE);

	add_keys(&filter, bloom_add, urls, 0, keys);

	Source source = source_of_value(filter);
	double added = now_ms();

	for (int64_t n = keys / 2; n < keys + keys / 2; n++)
		found += bloom_contains(&source, key_at(urls, n));
	printf("%f %s\n", is_probe ? now_ms() - added : added - start,
		   found >= keys / 2 && found < keys * 51 / 100 ? "right" : "wrong");
}

static void
measure_rate(bool is_bloom, double capacity, int64_t keys, double fpp)
{
	int64_t filters = GREATER(1, LESSER(FILTERS_MAX, KEYS_AVERAGED / keys));
	int64_t probes = (int64_t) ceil(FALSE_POSITIVES / fpp / (double) filters);
	int64_t found = 0;

	for (int64_t i = 0; i < filters; i++, host_reset())
	{
		Blob filter =
			is_bloom ? bloom_new(capacity, fpp, LAYOUT_NATIVE) : cuckoo_new(capacity, fpp);

		add_keys(&filter, is_bloom ? bloom_add : cuckoo_add, NULL, i * keys, keys);

		Source source = source_of_value(filter);

		for (int64_t n = 1; n <= probes; n++)
			found += (is_bloom ? bloom_contains : cuckoo_contains)(&source,
																   key_at(NULL, -i * probes - n));
	}
	printf("%f measured\n", (double) found / (double) (filters * probes) / fpp);
}

int
main(int count, char **arguments)
{
	simd_use(simd_best());
	if (count == 3)
		time_bloom(strcmp(arguments[1], "probe") == 0, strtoll(arguments[2], NULL, 10));
	else if (count == 5)
		measure_rate(strcmp(arguments[1], "bloom") == 0, strtod(arguments[2], NULL),
					 (int64_t) strtod(arguments[3], NULL), strtod(arguments[4], NULL));
	else
		return 2;
	host_reset();
	return 0;
}
