/*
 * flat.c
 *		Sets as plain strings of bits: Java's BitSet, Redis strings and SQL's bit strings.
 *
 * Every 8,192 bytes of such a string are a bitset container already, once the bits of each byte
 * are in our order.  Either way is therefore one pass, whose cost follows the length of the
 * string and not the number of members.
 */
#include "formats/flat.h"

#include <string.h>

#include "core/writer.h"

/* The widest vector that every platform has without asking. */
typedef uint64_t WordPair __attribute__((vector_size(16), aligned(1), may_alias));

/* Reverses the bits of each byte, in as many whole vectors of a chunk as cover "size" bytes. */
static void
mirror_bytes(Word *out, const Word *words, size_t size)
{
	for (size_t i = 0; i * sizeof(WordPair) < size; i++)
	{
		WordPair bits = ((const WordPair *) words)[i];

		bits = (bits >> 1 & 0x5555555555555555) | (bits & 0x5555555555555555) << 1;
		bits = (bits >> 2 & 0x3333333333333333) | (bits & 0x3333333333333333) << 2;
		bits = (bits >> 4 & 0x0F0F0F0F0F0F0F0F) | (bits & 0x0F0F0F0F0F0F0F0F) << 4;
		((WordPair *) out)[i] = bits;
	}
}

Blob
flat_import(const uint8_t *bytes, size_t size, BitOrder order)
{
	SetWriter writer;
	ContainerBuffer buffer;

	writer_start(&writer, size + directory_size(size / CHUNK_BYTES + 1));
	for (size_t at = 0; at < size; at += CHUNK_BYTES)
	{
		size_t length = LESSER(size - at, CHUNK_BYTES);
		const Word *words = (const Word *) (bytes + at);

		if (length < CHUNK_BYTES)
			words = memcpy(memset(buffer.words, 0, CHUNK_BYTES), words, length);

		Container container = container_of_words(words);

		if (order == HIGH_BIT_FIRST && container.count > 0)
		{
			mirror_bytes(buffer.words, words, length);
			container.data = buffer.words;
		}
		writer_add_container(&writer, (int64_t) (at / CHUNK_BYTES), &container);
		host_check_cancel();
	}
	return writer_finish(&writer);
}

void
flat_export(Set *set, BitOrder order, uint8_t *out, size_t size)
{
	SetCursor cursor;
	ContainerBuffer buffer;

	set_load(set);
	cursor_start(&cursor, set);
	for (size_t at = 0; at < size; at += CHUNK_BYTES)
	{
		size_t length = LESSER(size - at, CHUNK_BYTES);

		if (cursor.key != (int64_t) (at / CHUNK_BYTES))
		{
			memset(out + at, 0, length);
			host_check_cancel();
			continue;
		}

		Container container = cursor_container(&cursor);
		const Word *words = container_words(&container, buffer.words);

		if (order == HIGH_BIT_FIRST)
		{
			mirror_bytes(buffer.words, words, length);
			words = buffer.words;
		}
		memcpy(out + at, words, length);
		cursor_next(&cursor);
	}
}
