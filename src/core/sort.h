/*
 * sort.h
 *		Sorting ids, in linear time and cancellably.
 */
#ifndef BITMAP_CORE_SORT_H
#define BITMAP_CORE_SORT_H

#include <stddef.h>
#include <stdint.h>

/* Sorts ascending.  Takes as much memory again as the ids meanwhile. */
extern void sort_ids(int64_t *ids, size_t count);

/* Sorts, drops repeats, and returns how many are left. */
extern size_t sort_distinct_ids(int64_t *ids, size_t count);

#endif
