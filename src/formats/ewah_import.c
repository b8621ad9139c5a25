/*
 * ewah_import.c
 *		Reads JavaEWAH's bytes.
 *
 * The words are expanded into one chunk's bitset at a time.  A fill skips the chunks that it
 * leaves empty and writes full ones as a run, so the cost follows the input and the result, not
 * the size in bits.  The index of the last marker is ignored: JavaEWAH's shift() leaves it wrong.
 */
#include "formats/ewah.h"

#include <inttypes.h>
#include <string.h>

#include "core/writer.h"

/* Markers that stand for nothing finish no chunk.  This many take well under a millisecond. */
#define MARKERS_BETWEEN_CANCEL_CHECKS 16384

typedef struct Expansion
{
	SetWriter writer;
	int64_t key;                 /* of the chunk being filled, or NO_CHUNK */
	uint64_t words[CHUNK_WORDS]; /* of that chunk */
} Expansion;

#define NO_CHUNK (-1)

static int32_t
header_field(const Foreign *input, size_t index)
{
	return (int32_t) __builtin_bswap32(((const Stored32 *) input->bytes)[index]);
}

bool
ewah_is_framed(const Foreign *input, EwahWidth width)
{
	if (!foreign_has(input, 0, EWAH_HEADER_SIZE, "the header"))
		return false;

	int32_t bits = header_field(input, 0);
	int32_t words = header_field(input, 1);

	if (bits < 0)
		return foreign_refuse(input, 0, "the size in bits is %" PRId32, bits);
	if (words < 1)
		return foreign_refuse(input, sizeof(bits), "the word count is %" PRId32, words);

	uint64_t size = (uint64_t) words * (width / 8);

	return foreign_has(input, EWAH_HEADER_SIZE, size, "the array of words") &&
		   foreign_has(input, EWAH_HEADER_SIZE + size, EWAH_TRAILER_SIZE,
					   "the index of the last marker") &&
		   foreign_ends_at(input, EWAH_HEADER_SIZE + size + EWAH_TRAILER_SIZE);
}

/* Writes the chunk being filled, if there is one, and begins an empty one. */
static void
turn_to_chunk(Expansion *expansion, int64_t key)
{
	if (expansion->key != NO_CHUNK)
	{
		Container container = container_of_words(expansion->words);

		writer_add_container(&expansion->writer, expansion->key, &container);
		host_check_cancel();
	}
	if (key != NO_CHUNK)
		memset(expansion->words, 0, CHUNK_BYTES);
	expansion->key = key;
}

static void
add_full_chunk(Expansion *expansion, int64_t key)
{
	static const Run everything = {0, CHUNK_IDS - 1};
	Container container = container_of_runs(&everything, 1);

	turn_to_chunk(expansion, NO_CHUNK);
	writer_add_container(&expansion->writer, key, &container);
}

/* Sets "count" words from "position" on to "literals", or to all ones if that is NULL. */
ALWAYS_INLINE void
expand(EwahWidth width, Expansion *expansion, size_t position, const uint8_t *literals,
	   size_t count)
{
	const size_t chunk_words = CHUNK_IDS / width;

	for (size_t done = 0, step; done < count; done += step)
	{
		int64_t key = (int64_t) ((position + done) / chunk_words);
		size_t at = (position + done) % chunk_words;

		step = LESSER(count - done, chunk_words - at);
		if (!literals && step == chunk_words)
		{
			add_full_chunk(expansion, key);
			continue;
		}
		if (UNLIKELY(key != expansion->key))
			turn_to_chunk(expansion, key);
		for (size_t i = 0; i < step; i++)
			ewah_store(width, expansion->words, at + i,
					   literals ? ewah_swap(width, ewah_load(width, literals, done + i))
								: UINT64_MAX);
	}
}

ALWAYS_INLINE bool
expand_markers(EwahWidth width, const Foreign *input, Expansion *expansion)
{
	const size_t word_size = width / 8;
	size_t bits = header_field(input, 0);
	size_t expected = (bits + width - 1) / width;
	size_t end = input->size - EWAH_TRAILER_SIZE;
	size_t position = 0;

	for (size_t at = EWAH_HEADER_SIZE, markers = 1; at < end; markers++)
	{
		uint64_t marker = ewah_swap(width, ewah_load(width, input->bytes + at, 0));
		size_t fill = marker >> EWAH_FILL_SHIFT & EWAH_FILL_MAX(width);
		size_t literals = marker >> EWAH_LITERALS_SHIFT(width);
		size_t next = at + (1 + literals) * word_size;

		if (UNLIKELY(next > end))
			return foreign_refuse(input, at, "a marker's %zu literals pass the last word",
								  literals);
		if (UNLIKELY(fill + literals > expected - position))
			return foreign_refuse(input, at, "a marker's words pass the stated size of %zu bits",
								  bits);
		if (marker & 1)
			expand(width, expansion, position, NULL, fill);
		expand(width, expansion, position + fill, input->bytes + at + word_size, literals);
		position += fill + literals;
		if (UNLIKELY(position == expected) && fill + literals > 0 && bits % width != 0)
		{
			size_t last = next - word_size;
			uint64_t word = literals > 0
								? ewah_swap(width, ewah_load(width, input->bytes + last, 0))
								: -(marker & 1);

			if (word >> bits % width != 0)
				return foreign_refuse(input, last, "bits are set past the stated size of %zu bits",
									  bits);
		}
		at = next;
		if (markers % MARKERS_BETWEEN_CANCEL_CHECKS == 0)
			host_check_cancel();
	}
	return position == expected ||
		   foreign_refuse(input, end, "the words end after %zu of the stated %zu bits",
						  position * width, bits);
}

bool
ewah_import(const Foreign *input, EwahWidth width, Blob *result)
{
	Expansion expansion;

	if (!ewah_is_framed(input, width))
		return false;
	writer_start(&expansion.writer, input->size + input->size / 2);
	expansion.key = NO_CHUNK;
	if (!(width == EWAH_64 ? expand_markers(EWAH_64, input, &expansion)
						   : expand_markers(EWAH_32, input, &expansion)))
		return false;
	turn_to_chunk(&expansion, NO_CHUNK);
	*result = writer_finish(&expansion.writer);
	return true;
}
