/*
 * murmur3.h
 *		MurmurHash3, the 128-bit variant for x64 with seed 0, which Guava's filters use.
 */
#ifndef BITMAP_FILTER_MURMUR3_H
#define BITMAP_FILTER_MURMUR3_H

#include "bits/words.h"

typedef struct Murmur3
{
	uint64_t h1;
	uint64_t h2;
} Murmur3;

extern Murmur3 murmur3(const uint8_t *bytes, size_t length);

#endif
