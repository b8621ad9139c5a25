/*
 * sample.c
 *		Sampling a set by the hashes of its ids.
 *
 * Whether an id is chosen depends on nothing but itself, so it stays in its group whatever set it
 * is in.  Every member is hashed, at a nanosecond or two each, and memory is one chunk's ids.
 */
#include "filter/sample.h"

#include <math.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "core/writer.h"

Blob
set_sample(Set *set, double low, double high, uint64_t seed)
{
	if (!(low >= 0 && low <= high && high <= 1))
		fail(FAULT_PARAMETER,
			 "sample bounds must satisfy 0 <= low <= high <= 1, not %.15g and %.15g", low, high);
	if (low == 0 && high == 1)
		return value_copy(set_load(set), set->size);

	/* Both products are exact.  A bound of 1 is 2^64, which wraps round to 0. */
	uint64_t first = low < 1 ? (uint64_t) ceil(low * 0x1p64) : 0;
	uint64_t width = (high < 1 ? (uint64_t) ceil(high * 0x1p64) : 0) - first;

	if (width == 0)
		return set_empty();

	size_t room = LESSER((uint64_t) set->cardinality, CHUNK_IDS);
	int64_t *ids = host_alloc(room * sizeof(int64_t));
	SetWriter writer;
	SetCursor cursor;

	set_load(set);
	writer_start(&writer, set->size);
	for (cursor_start(&cursor, set); !cursor_done(&cursor);)
	{
		uint32_t count = cursor_take_ids(&cursor, ids, room);
		size_t kept = 0;

		host_check_cancel();
		for (uint32_t i = 0; i < count; i++)
		{
			int64_t id = ids[i];

			ids[kept] = id;
			kept += XXH3_64bits_withSeed(&id, sizeof(id), seed) - first < width;
		}
		writer_add_ids(&writer, ids, kept);
	}
	host_free(ids);
	return writer_finish(&writer);
}
