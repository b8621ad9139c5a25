/*
 * cuckoo_table.c
 *		Making room in a cuckoo table.
 *
 * The search is breadth first.  Unlike the usual random walk it finds the shortest chain of moves,
 * its cache misses overlap, and it changes nothing until it has succeeded.
 */
#include "filter/cuckoo_table.h"

/* Every chain of up to four moves: 2 + 8 + 32 + 128 + 512 buckets.  That fills a table to 96%. */
#define SEARCH_BUCKETS 682

/*
 * The buckets searched form two trees in one array, as a heap does.  Entry i's slots lead to the
 * entries from first_child(i) on.
 */
static inline unsigned
first_child(unsigned entry)
{
	return 2 + entry * BUCKET_SLOTS;
}

/* Shifts fingerprints along the chain that leads to "entry"; returns the slot freed at its root. */
static uint64_t
move_along(const Table *table, const uint32_t *buckets, unsigned entry, uint64_t vacant)
{
	for (; entry >= first_child(0); entry = (entry - 2) / BUCKET_SLOTS)
	{
		uint64_t parent = buckets[(entry - 2) / BUCKET_SLOTS];
		uint64_t from = parent * BUCKET_SLOTS + (entry - 2) % BUCKET_SLOTS;

		slot_set(table, vacant, slot_get(table, from));
		vacant = from;
	}
	return vacant;
}

uint64_t
table_vacate(const Table *given, Spot spot)
{
	const Table table = *given; /* which no store to a slot can alias */
	uint32_t buckets[SEARCH_BUCKETS];

	buckets[0] = spot.buckets[0];
	buckets[1] = spot.buckets[1];
	for (unsigned parent = 0; first_child(parent) < SEARCH_BUCKETS; parent++)
	{
		uint32_t *children = &buckets[first_child(parent)];
		unsigned vacancies = 0;

#pragma GCC unroll 4
		for (unsigned i = 0; i < BUCKET_SLOTS; i++)
		{
			uint64_t content = slot_get(&table, (uint64_t) buckets[parent] * BUCKET_SLOTS + i);

			children[i] = other_bucket(&table, buckets[parent], content & low_bits(table.width));
			vacancies |= match_at(&table, table.bytes, bucket_bit(&table, children[i]), 0)
						 << i * BUCKET_SLOTS;
		}
		if (vacancies)
		{
			unsigned child = __builtin_ctz(vacancies) / BUCKET_SLOTS;
			unsigned slot = __builtin_ctz(vacancies) % BUCKET_SLOTS;

			return move_along(&table, buckets, first_child(parent) + child,
							  (uint64_t) children[child] * BUCKET_SLOTS + slot);
		}
	}
	return NO_SLOT;
}
