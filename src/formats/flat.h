/*
 * flat.h
 *		Sets as plain strings of bits: Java's BitSet, Redis strings and SQL's bit strings.
 */
#ifndef BITMAP_FORMATS_FLAT_H
#define BITMAP_FORMATS_FLAT_H

#include "core/set.h"

/* Which bit of a byte stands for its smallest id. */
typedef enum BitOrder
{
	LOW_BIT_FIRST, /* java.util.BitSet */
	HIGH_BIT_FIRST /* Redis, and SQL's bit and bit varying */
} BitOrder;

/* Any bytes are valid. */
extern Blob flat_import(const uint8_t *bytes, size_t size, BitOrder order);

/* Fills all "size" bytes, which must reach the largest member.  No member may be negative. */
extern void flat_export(Set *set, BitOrder order, uint8_t *out, size_t size);

#endif
