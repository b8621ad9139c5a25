/*
 * compare.c
 *		Equality, order and hash of sets.
 *
 * Indexes and partitions outlive storage formats, so all three depend on the members alone.  The
 * hash is part of the stored format: docs/format.md defines it, and it must never change.
 */
#include <string.h>

#include "core/cursor.h"

static bool
same_bytes(const Container *a, const Container *b)
{
	return a->kind == b->kind && container_size(a) == container_size(b) &&
		   memcmp(a->data, b->data, container_size(a)) == 0;
}

/* Finds the smallest id that only one of the sets has. */
static bool
first_difference(Set *left, Set *right, int64_t *id, bool *in_left)
{
	SetCursor a;
	SetCursor b;

	cursor_start(&a, left);
	cursor_start(&b, right);
	for (; !cursor_done(&a) || !cursor_done(&b); cursor_next(&a), cursor_next(&b))
	{
		int64_t key = LESSER(a.key, b.key);
		Container x = a.key == key ? cursor_container(&a) : container_of_lows(a.lows, 0);
		Container y = b.key == key ? cursor_container(&b) : container_of_lows(b.lows, 0);
		ContainerBuffer buffer;

		if (same_bytes(&x, &y))
			continue;

		Container difference = container_combine(BIT_XOR, &x, &y, &buffer);

		if (difference.count == 0)
			continue;

		uint16_t low = container_select(&difference, 0);

		*id = key_first_id(key) + low;
		*in_left = x.count > 0 && container_contains(&x, low);
		return true;
	}
	return false;
}

bool
set_equal(Set *a, Set *b)
{
	int64_t id;
	bool in_a;

	return a->cardinality == b->cardinality && !first_difference(a, b, &id, &in_a);
}

int
set_compare(Set *a, Set *b)
{
	int64_t id;
	bool in_a;

	if (!first_difference(a, b, &id, &in_a))
		return 0;

	/* The set that has the id comes first, unless the other has ended and so is its prefix. */
	Set *other = in_a ? b : a;
	bool other_ended = other->block_count == 0 || set_bounds(other).last < id;

	return in_a != other_ended ? -1 : 1;
}

/* SplitMix64's finalizer. */
static inline uint64_t
mix(uint64_t z)
{
	z = (z ^ (z >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
	z = (z ^ (z >> 27)) * UINT64_C(0x94D049BB133111EB);
	return z ^ (z >> 31);
}

/* A word's edges are the bits that differ from the one below: few for runs, cheap for bitsets. */
static inline uint64_t
hash_edges(uint64_t edges, uint32_t word_index)
{
	return edges ? mix(edges ^ mix(word_index + 1)) : 0;
}

static uint64_t
hash_words(const Word *words)
{
	uint64_t sum = 0;
	uint64_t carry = 0;

	for (uint32_t i = 0; i < CHUNK_WORDS; i++)
	{
		sum += hash_edges(words[i] ^ (words[i] << 1 | carry), i);
		carry = words[i] >> 63;
	}
	return sum;
}

static uint64_t
hash_runs(const Container *container)
{
	uint64_t sum = 0;
	uint64_t edges = 0;
	uint32_t word_index = 0;
	uint32_t position = 0;
	Run run;

	while (container_next_run(container, &position, &run))
	{
		uint32_t ends[] = {run.first, run.last + 1U};

		for (int i = 0; i < 2 && ends[i] < CHUNK_IDS; i++)
		{
			if (ends[i] / 64 != word_index)
			{
				sum += hash_edges(edges, word_index);
				edges = 0;
				word_index = ends[i] / 64;
			}
			edges |= UINT64_C(1) << (ends[i] % 64);
		}
	}
	return sum + hash_edges(edges, word_index);
}

uint64_t
set_hash(Set *set, uint64_t seed)
{
	uint64_t hash = mix(seed + UINT64_C(0x9E3779B97F4A7C15));
	SetCursor cursor;

	set_load(set);
	for (cursor_start(&cursor, set); !cursor_done(&cursor); cursor_next(&cursor))
	{
		Container container = cursor_container(&cursor);
		uint64_t chunk_hash =
			container.kind == CONTAINER_BITSET ? hash_words(container.data) : hash_runs(&container);

		hash = mix(mix(hash ^ (uint64_t) cursor.key) + chunk_hash);
	}
	return hash;
}
