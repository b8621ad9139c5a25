/*
 * pairs.c
 *		Sorting keys that each carry a second number, by way of sort_ids().
 *
 * Each key is packed into one word with its index.  Where the keys span too many bits for that,
 * their lowest are left out, and the few pairs that then tie are sorted again by themselves.
 */
#include "bsi/pairs.h"

#include "bits/words.h"
#include "core/sort.h"
#include "host.h"

/* Up to here, insertion costs less than packing and unpacking. */
#define FEW_PAIRS 16

static inline void
check_cancel_at(size_t step)
{
	if (step % CHUNK_IDS == CHUNK_IDS - 1)
		host_check_cancel();
}

static void
insertion_sort(int64_t *keys, int64_t *payloads, size_t count)
{
	for (size_t i = 1; i < count; i++)
	{
		int64_t key = keys[i];
		int64_t payload = payloads[i];
		size_t at = i;

		for (; at > 0 && keys[at - 1] > key; at--)
		{
			keys[at] = keys[at - 1];
			payloads[at] = payloads[at - 1];
		}
		keys[at] = key;
		payloads[at] = payload;
	}
}

/* Puts both arrays in the order that the low bits of "order" give, and uses that up. */
static void
permute(int64_t *keys, int64_t *payloads, size_t count, int64_t *order, int index_bits)
{
	int64_t *spare = host_alloc(count * sizeof(int64_t));

	for (size_t i = 0; i < count; i++)
	{
		size_t from = order[i] & ((INT64_C(1) << index_bits) - 1);

		check_cancel_at(i);
		order[i] = keys[from];
		spare[i] = payloads[from];
	}
	for (size_t i = 0; i < count; i++)
	{
		check_cancel_at(i);
		keys[i] = order[i];
		payloads[i] = spare[i];
	}
	host_free(spare);
}

void
sort_pairs(int64_t *keys, int64_t *payloads, size_t count)
{
	if (count <= FEW_PAIRS)
	{
		insertion_sort(keys, payloads, count);
		return;
	}

	int64_t min = keys[0];
	int64_t max = keys[0];
	bool ascending = true;

	for (size_t i = 1; i < count; i++)
	{
		check_cancel_at(i);
		ascending &= keys[i] >= max;
		min = LESSER(min, keys[i]);
		max = GREATER(max, keys[i]);
	}
	if (ascending)
		return;

	uint64_t base = min;
	int index_bits = 64 - __builtin_clzll(count);
	int dropped = GREATER(index_bits + 1 - __builtin_clzll(max - base), 0);
	int64_t *order = host_alloc(count * sizeof(int64_t));

	for (size_t i = 0; i < count; i++)
	{
		check_cancel_at(i);
		order[i] = (int64_t) ((keys[i] - base) >> dropped << index_bits | i);
	}
	sort_ids(order, count);
	permute(keys, payloads, count, order, index_bits);
	host_free(order);
	for (size_t start = 0, end = 1; dropped > 0 && start < count; end++)
	{
		check_cancel_at(end);
		if (end < count && (keys[end] - base) >> dropped == (keys[start] - base) >> dropped)
			continue;
		sort_pairs(keys + start, payloads + start, end - start);
		start = end;
	}
}
