/*
 * murmur3.c
 *		MurmurHash3, by Austin Appleby, who placed it in the public domain.  The constants are his.
 */
#include "filter/murmur3.h"

#include <string.h>

#define C1 UINT64_C(0x87C37B91114253D5)
#define C2 UINT64_C(0x4CF5AD432745937F)

static inline uint64_t
rotate(uint64_t word, int bits)
{
	return word << bits | word >> (64 - bits);
}

static inline uint64_t
scramble_first(uint64_t word)
{
	return rotate(word * C1, 31) * C2;
}

static inline uint64_t
scramble_second(uint64_t word)
{
	return rotate(word * C2, 33) * C1;
}

static inline uint64_t
avalanche(uint64_t word)
{
	word = (word ^ word >> 33) * UINT64_C(0xFF51AFD7ED558CCD);
	word = (word ^ word >> 33) * UINT64_C(0xC4CEB9FE1A85EC53);
	return word ^ word >> 33;
}

Murmur3
murmur3(const uint8_t *bytes, size_t length)
{
	const Stored64 *words = (const Stored64 *) bytes;
	uint64_t h1 = 0;
	uint64_t h2 = 0;
	uint64_t tail[2] = {0};

	for (size_t pairs = length / 16; pairs > 0; pairs--, words += 2)
	{
		h1 = (rotate(h1 ^ scramble_first(words[0]), 27) + h2) * 5 + 0x52DCE729;
		h2 = (rotate(h2 ^ scramble_second(words[1]), 31) + h1) * 5 + 0x38495AB5;
	}
	memcpy(tail, words, length % 16);
	h1 ^= scramble_first(tail[0]) ^ length;
	h2 ^= scramble_second(tail[1]) ^ length;
	h1 += h2;
	h2 = avalanche(h2 + h1);
	h1 = avalanche(h1) + h2;
	return (Murmur3){h1, h1 + h2};
}
