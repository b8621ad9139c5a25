/*
 * packed.c
 *		Finding, reading and writing the groups of a packed array.
 */
#include "index/packed.h"

/* About as many cache misses as a processor can have under way. */
#define GATHER_AHEAD 32

static uint32_t
width_of(uint64_t max)
{
	return max == 0 ? 0 : 64 - __builtin_clzll(max);
}

/* Where a group begins, and how many lie on its page from there on. */
static inline uint64_t
group_offset(const Packed *packed, uint32_t group, uint32_t *on_page)
{
	if (group < packed->first_page_groups)
	{
		*on_page = packed->first_page_groups - group;
		return packed->offset + group * packed->width * 8;
	}

	uint32_t later = group - packed->first_page_groups;
	uint32_t within = later % packed->page_groups;
	uint64_t page = packed->offset / STREAM_PAGE_BYTES + 1 + later / packed->page_groups;

	*on_page = packed->page_groups - within;
	return page * STREAM_PAGE_BYTES + within * packed->width * 8;
}

void
packed_open(Packed *packed, Stream *stream, StoredPacked stored)
{
	uint32_t size = width_of(stored.max) * 8;
	uint32_t on_page;

	*packed = (Packed){stream, stored.count, size / 8, stored.max, stored.offset, 0, 0};
	if (size == 0 || stored.count == 0)
		return;
	packed->first_page_groups = (STREAM_PAGE_BYTES - stored.offset % STREAM_PAGE_BYTES) / size;
	packed->page_groups = STREAM_PAGE_BYTES / size;
	stream_check_range(stream, group_offset(packed, (stored.count - 1) / 64, &on_page), size);
}

PackedGroups
packed_groups(const Packed *packed, uint32_t first, uint32_t end)
{
	static const uint8_t zeros[STREAM_SLACK];
	uint32_t on_page;

	if (UNLIKELY((uint64_t) first * 64 >= packed->count))
		fail_index("a segment points past the end of an array");
	if (packed->width == 0)
		return (PackedGroups){zeros, end - first, 0, 0};

	uint32_t offset = (uint32_t) group_offset(packed, first, &on_page);
	const uint8_t *page = packed->stream->fetch(packed->stream, offset / STREAM_PAGE_BYTES);

	on_page = LESSER(on_page, (packed->count - 1) / 64 + 1 - first);
	return (PackedGroups){page + offset % STREAM_PAGE_BYTES, LESSER(on_page, end - first),
						  packed->width, (uint32_t) packed->max};
}

PackedGroups
packed_next_groups(const Packed *packed, uint32_t first, uint32_t end)
{
	PackedGroups groups = packed_groups(packed, first, end);
	uint32_t on_page;

	if (packed->width > 0)
		stream_read_ahead(packed->stream, group_offset(packed, first, &on_page),
						  groups.count * groups.width * 8);
	return groups;
}

uint64_t
packed_get(const Packed *packed, uint32_t index)
{
	uint32_t bit = index % 64 * packed->width;
	const Word *words = (const Word *) packed_groups(packed, index / 64, index / 64 + 1).bytes;
	unsigned __int128 both = (unsigned __int128) words[bit / 64 + 1] << 64 | words[bit / 64];
	uint64_t number = both >> bit % 64 & (((unsigned __int128) 1 << packed->width) - 1);

	return LESSER(number, packed->max);
}

size_t
packed_copy_size(const Packed *packed)
{
	return ((size_t) packed->count + 63) / 64 * packed->width * 8 + 2 * sizeof(uint64_t);
}

void
packed_copy(const Packed *packed, uint8_t *copy)
{
	for (uint32_t group = 0, end = (packed->count + 63) / 64; group < end;)
	{
		PackedGroups groups = packed_next_groups(packed, group, end);

		memcpy(copy, groups.bytes, groups.count * groups.width * 8);
		copy += groups.count * groups.width * 8;
		group += groups.count;
	}
	memset(copy, 0, 2 * sizeof(uint64_t));
}

void
packed_read(const Packed *packed, uint32_t first, uint32_t count, uint32_t *out)
{
	uint32_t end = (first + count + 63) / 64;

	HOST_ASSERT(first % 64 == 0 && packed->width <= PACK_WIDTH_MAX);
	for (uint32_t group = first / 64; group < end;)
	{
		PackedGroups groups = packed_next_groups(packed, group, end);

		pack_kernels()->unpack(groups, out + (group * 64 - first));
		group += groups.count;
	}
}

uint32_t *
packed_read_all(const Packed *packed)
{
	uint32_t *numbers = host_alloc(((size_t) packed->count + PACK_SLACK) * sizeof(uint32_t));

	packed_read(packed, 0, packed->count, numbers);
	return numbers;
}

uint32_t
packed_read_marked(const Packed *packed, uint32_t first, uint32_t end, const Word *marks,
				   uint32_t *out)
{
	uint32_t count = 0;

	HOST_ASSERT(first % 64 == 0 && packed->width <= PACK_WIDTH_MAX);
	for (uint32_t group = first / 64; group * 64 < end;)
	{
		PackedGroups groups = packed_next_groups(packed, group, (end + 63) / 64);

		count += pack_kernels()->unpack_marked(groups, marks + group, out + count);
		group += groups.count;
	}
	return count;
}

/* Asks for the numbers from "places[i]" on that lie on its page; returns the index after them. */
static uint32_t
prefetch_places(const Packed *packed, const uint32_t *places, uint32_t i, uint32_t count)
{
	uint32_t on_page;
	uint64_t offset = group_offset(packed, places[i] / 64, &on_page);
	const uint8_t *page = packed->stream->guess(packed->stream, offset / STREAM_PAGE_BYTES);
	uint32_t first = places[i] & ~63U;

	for (; page && i < count && places[i] - first < on_page * 64; i++)
		__builtin_prefetch(page + offset % STREAM_PAGE_BYTES +
						   (places[i] - first) * packed->width / 8);
	return page ? i : count;
}

void
packed_gather(const Packed *packed, const uint32_t *places, uint32_t count, uint32_t *out)
{
	HOST_ASSERT(packed->width <= PACK_WIDTH_MAX);

	bool is_scattered = packed->stream->guess && count > 0 && packed->width > 0 &&
						places[count - 1] - places[0] > packed->page_groups * 64;

	for (uint32_t i = 0, ahead = is_scattered ? 0 : count; i < count;)
	{
		while (ahead < LESSER(i + GATHER_AHEAD, count))
			ahead = prefetch_places(packed, places, ahead, count);

		PackedGroups groups = packed_groups(packed, places[i] / 64, (packed->count + 63) / 64);
		uint32_t first = places[i] & ~63U;
		uint32_t span = groups.count * 64;

		for (; i < count && places[i] - first < span; i++)
		{
			uint32_t code = pack_code_at(groups.bytes, groups.width, places[i] - first);

			out[i] = LESSER(code, groups.max);
		}
	}
}

void
packed_start(PackedWriter *writer, StreamWriter *stream, uint64_t max)
{
	stream_write(stream, NULL, -stream->size % sizeof(Word));
	writer->stream = stream;
	writer->stored = (StoredPacked){stream->size, 0, max};
}

void
packed_flush_group(PackedWriter *writer)
{
	uint32_t width = width_of(writer->stored.max);
	uint32_t left = STREAM_PAGE_BYTES - writer->stream->size % STREAM_PAGE_BYTES;
	uint64_t words[65];
	uint64_t word = 0;

	for (uint32_t i = 0, bit = 0; i < 64; i++, bit += width)
	{
		uint64_t number = writer->group[i];

		word |= number << bit % 64;
		words[bit / 64] = word;
		word = bit % 64 + width >= 64 ? number >> 1 >> (63 - bit % 64) : word;
		words[bit / 64 + 1] = word;
	}
	if (left < width * 8)
		stream_write(writer->stream, NULL, left);
	stream_write(writer->stream, words, width * 8);
}

StoredPacked
packed_finish(PackedWriter *writer)
{
	uint32_t used = writer->stored.count % 64;

	if (used > 0)
	{
		memset(writer->group + used, 0, (64 - used) * sizeof(uint64_t));
		packed_flush_group(writer);
	}
	return writer->stored;
}

StoredPacked
packed_write(StreamWriter *stream, const uint32_t *numbers, uint32_t count)
{
	PackedWriter writer;
	uint32_t max = 0;

	for (uint32_t i = 0; i < count; i++)
		max = GREATER(max, numbers[i]);
	packed_start(&writer, stream, max);
	for (uint32_t i = 0; i < count; i++)
		packed_add(&writer, numbers[i]);
	return packed_finish(&writer);
}
