/*
 * slices.h
 *		One page of values while it is worked on, as plain bits.
 */
#ifndef BITMAP_BSI_SLICES_H
#define BITMAP_BSI_SLICES_H

#include "bsi/page.h"

/* Values enter and leave slices this many at a time: one byte of each slice. */
#define VALUE_GROUP 8

typedef struct Slices
{
	uint64_t *words;
	uint32_t stride; /* words from one slice to the next */
	int width;       /* slice "width" is the sign */
	int room;        /* slices allocated */
} Slices;

/* All zeros, and large enough for any page of a bsi of that many entries. */
extern void slices_start(Slices *slices, int64_t cardinality);
extern void slices_clear(Slices *slices);
extern void slices_free(Slices *slices);

/* Good until the slices widen. */
static inline uint64_t *
slices_bit(const Slices *slices, int bit)
{
	return slices->words + (size_t) LESSER(bit, slices->width) * slices->stride;
}

/* Gives them at least this width, and changes no value. */
extern void slices_widen(Slices *slices, int width);

extern void slices_load(Slices *slices, const BsiPage *page);

/* "At" is a multiple of VALUE_GROUP. */
extern void slices_put(Slices *slices, uint32_t at, const Sum values[VALUE_GROUP]);
extern void slices_get(const Slices *slices, uint32_t at, int64_t values[VALUE_GROUP]);

/* Adds the first "count" values of "addend" to those of "sum". */
extern void slices_add(Slices *sum, const Slices *addend, uint32_t count);

#endif
