/*
 * pairs.h
 *		Sorting keys that each carry a second number.
 */
#ifndef BITMAP_BSI_PAIRS_H
#define BITMAP_BSI_PAIRS_H

#include <stddef.h>
#include <stdint.h>

/* Stable, for under 2^31 pairs.  Takes as much memory again as the pairs meanwhile. */
extern void sort_pairs(int64_t *keys, int64_t *payloads, size_t count);

#endif
