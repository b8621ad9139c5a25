/*
 * ewah.h
 *		The bytes of JavaEWAH's serialize(), with words of 64 bits or of 32.
 *
 * They are a size in bits, a word count, the words, and the index of the last marker, all
 * big-endian.  A marker word stands for a stretch of fill words, all zeros or all ones, and counts
 * the literal words that follow it.  From its lowest bit up it holds the fill's bit, the fill's
 * length in half a word, and that count.
 */
#ifndef BITMAP_FORMATS_EWAH_H
#define BITMAP_FORMATS_EWAH_H

#include "formats/foreign.h"

/* The bits in a word.  Nothing in the bytes states it. */
typedef enum EwahWidth
{
	EWAH_32 = 32,
	EWAH_64 = 64
} EwahWidth;

#define EWAH_HEADER_SIZE (2 * sizeof(int32_t))
#define EWAH_TRAILER_SIZE sizeof(int32_t)

/* The largest position that JavaEWAH's set() takes. */
#define EWAH_ID_MAX(width) (INT32_MAX - (width))

#define EWAH_FILL_SHIFT 1
#define EWAH_LITERALS_SHIFT(width) ((width) / 2 + 1)
#define EWAH_FILL_MAX(width) ((UINT64_C(1) << (width) / 2) - 1)
#define EWAH_LITERALS_MAX(width) (EWAH_FILL_MAX(width) >> 1)
#define EWAH_ONES(width) (UINT64_MAX >> (64 - (width)))

ALWAYS_INLINE uint64_t
ewah_load(EwahWidth width, const void *words, size_t index)
{
	return width == EWAH_64 ? ((const Stored64 *) words)[index] : ((const Stored32 *) words)[index];
}

ALWAYS_INLINE void
ewah_store(EwahWidth width, void *words, size_t index, uint64_t word)
{
	if (width == EWAH_64)
		((Stored64 *) words)[index] = word;
	else
		((Stored32 *) words)[index] = (uint32_t) word;
}

/* From big-endian, or to it. */
ALWAYS_INLINE uint64_t
ewah_swap(EwahWidth width, uint64_t word)
{
	return width == EWAH_64 ? __builtin_bswap64(word) : __builtin_bswap32((uint32_t) word);
}

/* ewah_import.c.  The first checks only that the header agrees with the length. */
extern bool ewah_is_framed(const Foreign *input, EwahWidth width);
extern bool ewah_import(const Foreign *input, EwahWidth width, Blob *result);

/* ewah_export.c.  The members lie from 0 to "largest", which is at most EWAH_ID_MAX. */
extern Blob ewah_export(Set *set, int64_t largest, EwahWidth width);

#endif
