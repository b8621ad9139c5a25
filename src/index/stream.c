/*
 * stream.c
 *		Copying bytes to and from pages.
 *
 * It uses memmove().  GCC would inline a memcpy() of at most a page as a string instruction, which
 * is slow to start, and most copies here are a few bytes.
 */
#include "index/stream.h"

void
stream_check_range(const Stream *stream, uint64_t offset, uint64_t size)
{
	if (offset > stream->size || size > stream->size - offset)
		fail_index("a segment points past its own end");
}

void
stream_copy(Stream *stream, uint64_t offset, uint32_t size, void *out)
{
	uint8_t *to = out;

	stream_check_range(stream, offset, size);
	while (size > 0)
	{
		uint32_t within = offset % STREAM_PAGE_BYTES;
		uint32_t part = LESSER(size, STREAM_PAGE_BYTES - within);

		memmove(to, stream->fetch(stream, offset / STREAM_PAGE_BYTES) + within, part);
		to += part;
		offset += part;
		size -= part;
	}
}

void
stream_write(StreamWriter *writer, const void *bytes, size_t size)
{
	HOST_ASSERT(size <= UINT32_MAX - writer->size);
	for (size_t done = 0; done < size;)
	{
		uint32_t within = writer->size % STREAM_PAGE_BYTES;
		uint32_t part = LESSER(size - done, STREAM_PAGE_BYTES - within);

		if (bytes)
			memmove(writer->page + within, (const uint8_t *) bytes + done, part);
		else
			memset(writer->page + within, 0, part);
		done += part;
		writer->size += part;
		if (within + part == STREAM_PAGE_BYTES)
		{
			writer->emit(writer, writer->page, STREAM_PAGE_BYTES);
			host_check_cancel();
		}
	}
}

void
stream_finish(StreamWriter *writer)
{
	if (writer->size % STREAM_PAGE_BYTES > 0)
		writer->emit(writer, writer->page, writer->size % STREAM_PAGE_BYTES);
}

static void
emit_to_memory(StreamWriter *writer, const uint8_t *bytes, uint32_t size)
{
	MemoryStream *memory = (MemoryStream *) writer;

	MAKE_ROOM(memory->bytes, memory->room, (size_t) writer->size + STREAM_SLACK);
	memcpy(memory->bytes + memory->stream.size, bytes, size);
	memory->stream.size += size;
}

static const uint8_t *
fetch_from_memory(Stream *stream, uint32_t page)
{
	MemoryStream *memory = (MemoryStream *) ((char *) stream - offsetof(MemoryStream, stream));

	return memory->bytes + (size_t) page * STREAM_PAGE_BYTES;
}

void
memory_stream_start(MemoryStream *memory)
{
	memory->writer.emit = emit_to_memory;
	memory->writer.size = 0;
	memory->stream = (Stream){.fetch = fetch_from_memory};
	memory->bytes = NULL;
	memory->room = 0;
}

void *
grow_array(void *items, size_t *room, size_t needed, size_t item_size)
{
	size_t larger = GREATER(GREATER(needed, *room * 2), 16);

	items = items ? host_realloc(items, larger * item_size) : host_alloc(larger * item_size);
	*room = larger;
	return items;
}
