/*
 * packing.h
 *		Packs together the bits that a mask selects, and spreads them out again.
 */
#ifndef BITMAP_BSI_PACKING_H
#define BITMAP_BSI_PACKING_H

#include "bits/words.h"

/*
 * Appends to "packed", from bit "at" on, the bits of "n" words that the mask selects.  It must be
 * clear from there on, and have a word to spare.
 */
extern void bits_extract(Word *packed, uint32_t at, const Word *words, const Word *mask,
						 uint32_t n);

/* The reverse, ORed into "words".  Nothing is read past the first "packed_words", at least one. */
extern void bits_deposit(const Word *packed, uint32_t at, uint32_t packed_words, Word *words,
						 const Word *mask, uint32_t n);

#endif
