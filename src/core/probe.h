/*
 * probe.h
 *		Intersects a sparse set with a large dense one, by testing each of its ids.
 */
#ifndef BITMAP_CORE_PROBE_H
#define BITMAP_CORE_PROBE_H

#include "core/writer.h"

/* Twice a common L2 cache.  In a smaller set there are no misses to overlap. */
#define PROBED_SIZE_MIN ((size_t) 2 << 20)

/* Starts to bring an id's bit into the cache, if the set is dense and in memory. */
extern void set_prefetch(Set *set, int64_t id);

extern bool has_only_few_ids_per_block(const Set *set);

/* Are both in memory, one with few ids in each block and the other nearly all bitsets? */
static inline bool
probing_suits(const Set *sparse, const Set *dense)
{
	return dense->size >= PROBED_SIZE_MIN && sparse->bytes && dense->bytes &&
		   dense->size / dense->block_count >= CHUNK_BYTES / 8 * 7 &&
		   has_only_few_ids_per_block(sparse);
}

/* Counts the common members of sets that it suits, and writes them if there is a writer. */
extern int64_t probe_all(Set *sparse, Set *dense, SetWriter *writer);

#endif
