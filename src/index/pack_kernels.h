/*
 * pack_kernels.h
 *		The inner loops over packed codes, at the level that simd_use() chose.
 *
 * Codes come in groups of 64, so a group of "width" bits to a code takes "width" words, and one
 * word of marks goes with it.  Input may be read up to STREAM_SLACK bytes past its end, and output
 * needs PACK_SLACK codes of room past its end.  No code that comes out is above "max", whatever the
 * bytes are.
 */
#ifndef BITMAP_INDEX_PACK_KERNELS_H
#define BITMAP_INDEX_PACK_KERNELS_H

#include "bits/words.h"

/* With its offset in the first byte, such a code lies within four bytes. */
#define PACK_WIDTH_MAX 25

/* A set of such codes is one word. */
#define PACK_SET_WIDTH_MAX 6

#define PACK_SLACK 64

typedef struct PackedGroups
{
	const uint8_t *bytes;
	uint32_t count;
	uint32_t width;
	uint32_t max;
} PackedGroups;

typedef struct PackKernels
{
	void (*unpack)(PackedGroups in, uint32_t *out);

	/* Only the codes that are marked; returns how many. */
	uint32_t (*unpack_marked)(PackedGroups in, const Word *marks, uint32_t *out);

	/* These clear the marks of codes outside first..last, or not in "set". */
	void (*keep_range)(PackedGroups in, uint32_t first, uint32_t last, Word *marks);
	void (*keep_set)(PackedGroups in, uint64_t set, Word *marks);

	/* The same for codes of any width: "members" has a bit for each, up to "max". */
	void (*keep_members)(PackedGroups in, const Word *members, Word *marks);
} PackKernels;

extern const PackKernels *pack_kernels(void);

extern const PackKernels pack_kernels_avx2;
extern const PackKernels pack_kernels_avx512;

ALWAYS_INLINE uint32_t
pack_code_at(const uint8_t *bytes, uint32_t width, uint32_t index)
{
	uint32_t bit = index * width;

	return *(const Stored32 *) (bytes + bit / 8) >> bit % 8 & ((UINT32_C(1) << width) - 1);
}

#endif
