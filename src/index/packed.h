/*
 * packed.h
 *		An array of numbers in a stream, each in as many bits as the largest needs.
 *
 * Numbers come in groups of 64, and no group crosses a page, so they are used where they lie.
 * Nothing that is read is above the array's "max": a number is safe to use as a subscript.
 */
#ifndef BITMAP_INDEX_PACKED_H
#define BITMAP_INDEX_PACKED_H

#include "index/pack_kernels.h"
#include "index/stream.h"

typedef struct StoredPacked
{
	uint32_t offset;
	uint32_t count;
	uint64_t max;
} StoredPacked;

typedef struct Packed
{
	Stream *stream;
	uint32_t count;
	uint32_t width;
	uint64_t max;
	uint32_t offset;
	uint32_t first_page_groups;
	uint32_t page_groups;
} Packed;

typedef struct PackedWriter
{
	StreamWriter *stream;
	StoredPacked stored;
	uint64_t group[64];
} PackedWriter;

extern void packed_open(Packed *packed, Stream *stream, StoredPacked stored);
extern uint64_t packed_get(const Packed *packed, uint32_t index);

/* Copies all the groups into one piece of memory, for packed_in_copy(). */
extern size_t packed_copy_size(const Packed *packed);
extern void packed_copy(const Packed *packed, uint8_t *copy);

static inline const uint8_t *
place_in_copy(const Packed *packed, const uint8_t *copy, uint32_t index)
{
	return copy + (uint64_t) index * packed->width / 8;
}

static inline uint64_t
packed_in_copy(const Packed *packed, const uint8_t *copy, uint32_t index)
{
	const Stored64 *words = (const Stored64 *) place_in_copy(packed, copy, index);
	uint32_t shift = index * packed->width % 8;
	uint64_t number = words[0] >> shift;

	if (packed->width > 56)
		number |= words[1] << 1 << (63 - shift);
	number &= packed->width == 0 ? 0 : UINT64_MAX >> (64 - packed->width);
	return LESSER(number, packed->max);
}

/* The rest need a width of at most PACK_WIDTH_MAX. */

/* The groups from "first" on that lie on one page, up to "end".  They last as a fetch does. */
extern PackedGroups packed_groups(const Packed *packed, uint32_t first, uint32_t end);

/* The same for a reader that goes on to the groups after them. */
extern PackedGroups packed_next_groups(const Packed *packed, uint32_t first, uint32_t end);

/* "first" is a multiple of 64.  "out" needs PACK_SLACK numbers of room to spare. */
extern void packed_read(const Packed *packed, uint32_t first, uint32_t count, uint32_t *out);
extern uint32_t *packed_read_all(const Packed *packed);

/* Of the numbers from "first" to "end", those with a mark; returns how many. */
extern uint32_t packed_read_marked(const Packed *packed, uint32_t first, uint32_t end,
								   const Word *marks, uint32_t *out);

/* The numbers at some places, which do not descend. */
extern void packed_gather(const Packed *packed, const uint32_t *places, uint32_t count,
						  uint32_t *out);

/* Nothing else may be written to the stream between start and finish. */
extern void packed_start(PackedWriter *writer, StreamWriter *stream, uint64_t max);
extern void packed_flush_group(PackedWriter *writer);
extern StoredPacked packed_finish(PackedWriter *writer);

static inline void
packed_add(PackedWriter *writer, uint64_t number)
{
	HOST_ASSERT(number <= writer->stored.max);
	writer->group[writer->stored.count++ % 64] = number;
	if (writer->stored.count % 64 == 0)
		packed_flush_group(writer);
}

extern StoredPacked packed_write(StreamWriter *stream, const uint32_t *numbers, uint32_t count);

#endif
