/*
 * roaring_export.c
 *		Writes portable Roaring bytes.
 *
 * Containers keep the form that they are stored in, so the result is as small as Roaring's own
 * after runOptimize(), except that a chunk of a few ids is always an array.  A bitmap's header
 * depends on all of its containers, so one walk measures each bitmap, from the directory alone,
 * and a second follows it and writes.  The size of the whole is known before it is allocated.
 */
#include "formats/roaring.h"

#include <string.h>

#include "core/cursor.h"

/* Above every 32-bit half of an id. */
#define BUCKET_END UINT64_MAX

/* Visits a set's chunks in Roaring's order: from id 0 upwards, and then the negative ones. */
typedef struct Walk
{
	SetCursor cursor;
	int64_t end_key;      /* KEY_END at first; 0 among the negative ids */
	uint32_t bucket_mask; /* 0 puts all ids in one bucket */
	uint64_t bucket;      /* of the current chunk */
} Walk;

/* What the header of a 32-bit bitmap depends on, and the bytes of its containers. */
typedef struct Shape
{
	uint32_t count;
	bool has_runs;
	size_t size;
} Shape;

static inline void
walk_settle(Walk *walk)
{
	SetCursor *cursor = &walk->cursor;

	if (UNLIKELY(cursor_done(cursor) && walk->end_key == KEY_END))
	{
		cursor_start(cursor, cursor->set);
		walk->end_key = 0;
	}
	walk->bucket = cursor->key < walk->end_key ? (cursor->key >> CHUNK_BITS) & walk->bucket_mask
											   : (int64_t) BUCKET_END;
}

static void
walk_start(Walk *walk, Set *set, uint32_t bucket_mask)
{
	set_load(set);
	cursor_start(&walk->cursor, set);
	cursor_seek(&walk->cursor, 0);
	walk->end_key = KEY_END;
	walk->bucket_mask = bucket_mask;
	walk_settle(walk);
}

static void
write_runs(const Container *container, uint8_t *out)
{
	const Run *runs = container->data;
	RoaringRun *written = (RoaringRun *) (out + sizeof(uint16_t));

	*(Stored16 *) out = container->run_count;
	for (uint32_t i = 0; i < container->run_count; i++)
		written[i] = (RoaringRun){runs[i].first, runs[i].last - runs[i].first};
}

/* Returns the size of the current chunk's container, and writes it unless "out" is NULL. */
static size_t
take_container(SetCursor *cursor, uint8_t *out)
{
	Container container = cursor_container(cursor);
	size_t size = container_size(&container);

	cursor_next(cursor);
	switch (container.kind)
	{
		case CONTAINER_ARRAY:
		case CONTAINER_BITSET:
			if (out)
				memcpy(out, container.data, size);
			return size;
		case CONTAINER_RUNS:
			if (out)
				write_runs(&container, out);
			return sizeof(uint16_t) + size;
	}
	__builtin_unreachable();
}

/* The same for any chunk, and it moves on.  "count" is set to the number of members. */
ALWAYS_INLINE size_t
walk_take(Walk *walk, uint8_t *out, uint32_t *count)
{
	SetCursor *cursor = &walk->cursor;
	size_t size;

	*count = cursor_block_count(cursor);
	if (cursor_in_list(cursor))
	{
		const int64_t *ids = cursor_list_ids(cursor);
		uint32_t taken = 0;

		for (; taken < *count && id_key(ids[taken]) == cursor->key; taken++)
			if (out)
				((Low *) out)[taken] = (uint16_t) ids[taken];
		cursor_list_skip(cursor, taken);
		*count = taken;
		size = taken * sizeof(Low);
	}
	else
		size = take_container(cursor, out);
	walk_settle(walk);
	return size;
}

/* Moves past the current bucket. */
ALWAYS_INLINE Shape
measure_bitmap(Walk *walk)
{
	Shape shape = {0};
	uint32_t members;

	for (uint64_t bucket = walk->bucket; bucket != BUCKET_END && walk->bucket == bucket;)
	{
		shape.has_runs |= walk->cursor.block.kind == CONTAINER_RUNS;
		shape.size += walk_take(walk, NULL, &members);
		if (UNLIKELY(++shape.count > CHUNK_IDS))
			fail_damaged("its chunks are out of order");
	}
	return shape;
}

static inline size_t
bitmap_size(Shape shape)
{
	return roaring_layout(shape.count, shape.has_runs).containers + shape.size;
}

/* Writes the bucket that was measured as "shape", and moves past it. */
ALWAYS_INLINE void
write_bitmap(Walk *walk, Shape shape, uint8_t *out)
{
	RoaringLayout layout = roaring_layout(shape.count, shape.has_runs);
	RoaringDescriptor *descriptors = (RoaringDescriptor *) (out + layout.descriptors);
	size_t at = layout.containers;

	if (shape.has_runs)
	{
		*(Stored32 *) out = COOKIE_RUNS | (shape.count - 1) << 16;
		memset(out + layout.flags, 0, layout.descriptors - layout.flags);
	}
	else
		*(Stored64 *) out = COOKIE_NO_RUNS | (uint64_t) shape.count << 32;
	for (uint32_t i = 0; i < shape.count; i++)
	{
		uint32_t members;

		if (walk->cursor.block.kind == CONTAINER_RUNS)
			out[layout.flags + i / 8] |= 1 << i % 8;
		if (layout.containers > layout.positions)
			((Stored32 *) (out + layout.positions))[i] = at;
		descriptors[i].key = (uint16_t) walk->cursor.key;
		at += walk_take(walk, out + at, &members);
		descriptors[i].count_less_one = members - 1;
	}
}

Blob
roaring_export(Set *set)
{
	Walk walk;

	walk_start(&walk, set, 0);

	Shape shape = measure_bitmap(&walk);
	Blob result = value_alloc(bitmap_size(shape));

	walk_start(&walk, set, 0);
	write_bitmap(&walk, shape, result.bytes);
	return result;
}

Blob
roaring64_export(Set *set)
{
	Walk ahead;
	Walk behind;
	uint64_t buckets = 0;
	size_t size = sizeof(buckets);

	for (walk_start(&ahead, set, UINT32_MAX); ahead.bucket != BUCKET_END; buckets++)
		size += sizeof(uint32_t) + bitmap_size(measure_bitmap(&ahead));

	Blob result = value_alloc(size);
	uint8_t *out = result.bytes + sizeof(buckets);

	*(Stored64 *) result.bytes = buckets;
	walk_start(&ahead, set, UINT32_MAX);
	walk_start(&behind, set, UINT32_MAX);
	for (; buckets > 0; buckets--)
	{
		Shape shape = measure_bitmap(&ahead);

		*(Stored32 *) out = (uint32_t) behind.bucket;
		write_bitmap(&behind, shape, out + sizeof(uint32_t));
		out += sizeof(uint32_t) + bitmap_size(shape);
	}
	return result;
}
