/*
 * byte_order.h
 *		Sorts strings as memcmp() orders them, in time that is linear in their bytes.
 */
#ifndef BITMAP_INDEX_BYTE_ORDER_H
#define BITMAP_INDEX_BYTE_ORDER_H

#include "index/interner.h"

/* Fills "order" with the numbers of all the strings, from the least to the greatest. */
extern void sort_by_bytes(const Interner *strings, uint32_t *order);

#endif
