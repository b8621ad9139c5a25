/*
 * ewah_export.c
 *		Writes JavaEWAH's bytes: the same ones as calling set() for each member in ascending order.
 *
 * Each chunk that has members is spread into words, which are then compressed without branching on
 * their contents, since on middling densities no such branch can be predicted.  The gaps between
 * chunks, and full chunks, only lengthen a fill.
 */
#include "formats/ewah.h"

#include "core/cursor.h"

typedef struct Encoder
{
	uint8_t *words;
	size_t used;
	size_t marker_at;
	uint64_t marker; /* already stored at marker_at */
	uint64_t last;   /* the word before; a fill goes on only if the next is the same */
} Encoder;

ALWAYS_INLINE void
add_fill(EwahWidth width, Encoder *encoder, uint64_t word, size_t count)
{
	while (count > 0)
	{
		size_t room =
			EWAH_FILL_MAX(width) - (encoder->marker >> EWAH_FILL_SHIFT & EWAH_FILL_MAX(width));

		if (word != encoder->last || room == 0)
		{
			encoder->marker_at = encoder->used++;
			encoder->marker = word & 1;
			encoder->last = word;
			room = EWAH_FILL_MAX(width);
		}
		encoder->marker += LESSER(count, room) << EWAH_FILL_SHIFT;
		count -= LESSER(count, room);
		ewah_store(width, encoder->words, encoder->marker_at, ewah_swap(width, encoder->marker));
	}
}

/* It may write one word past those that it uses. */
ALWAYS_INLINE void
add_word(EwahWidth width, Encoder *encoder, uint64_t word, bool near_limit)
{
	uint64_t is_fill = ((word + 1) & EWAH_ONES(width)) <= 1;
	uint64_t opens = is_fill & (word != encoder->last);
	uint64_t literal = UINT64_C(1) << EWAH_LITERALS_SHIFT(width);

	if (near_limit && is_fill)
	{
		add_fill(width, encoder, word, 1);
		return;
	}
	if (near_limit && encoder->marker / literal == EWAH_LITERALS_MAX(width))
	{
		encoder->marker_at = encoder->used++;
		encoder->marker = 0;
	}
	encoder->marker_at += (encoder->used - encoder->marker_at) & -opens;
	encoder->marker = (encoder->marker & (opens - 1)) + (word & opens) + literal +
					  (((1 << EWAH_FILL_SHIFT) - literal) & -is_fill);
	ewah_store(width, encoder->words, encoder->used, ewah_swap(width, word));
	ewah_store(width, encoder->words, encoder->marker_at, ewah_swap(width, encoder->marker));
	encoder->used += opens | (is_fill ^ 1);
	encoder->last = word;
}

ALWAYS_INLINE void
add_words(EwahWidth width, Encoder *encoder, const Word *words, size_t count)
{
	size_t fill = encoder->marker >> EWAH_FILL_SHIFT & EWAH_FILL_MAX(width);
	size_t literals = encoder->marker >> EWAH_LITERALS_SHIFT(width);

	if (fill + count > EWAH_FILL_MAX(width) || literals + count > EWAH_LITERALS_MAX(width))
		for (size_t i = 0; i < count; i++)
			add_word(width, encoder, ewah_load(width, words, i), true);
	else
		for (size_t i = 0; i < count; i++)
			add_word(width, encoder, ewah_load(width, words, i), false);
}

/*
 * No word of the set makes more than one of output, and no byte of it does: a low or the end of a
 * run makes at most a marker and a literal.  Fills may then be cut where a marker is full, and the
 * first marker and the word that add_word() may spoil are extra.
 */
static size_t
most_words(EwahWidth width, const Set *set, size_t word_count)
{
	return LESSER(word_count, set->size) + word_count / EWAH_LITERALS_MAX(width) + 2;
}

ALWAYS_INLINE Blob
encode(EwahWidth width, Set *set, size_t bits)
{
	const size_t chunk_words = CHUNK_IDS / width;
	size_t word_count = (bits + width - 1) / width;
	Blob result = value_alloc(EWAH_HEADER_SIZE + most_words(width, set, word_count) * (width / 8) +
							  EWAH_TRAILER_SIZE);
	Encoder encoder = {.words = result.bytes + EWAH_HEADER_SIZE, .used = 1};
	size_t position = 0;
	SetCursor cursor;
	ContainerBuffer buffer;

	ewah_store(width, encoder.words, 0, 0);
	for (cursor_start(&cursor, set); !cursor_done(&cursor); cursor_next(&cursor))
	{
		size_t start = (size_t) cursor.key * chunk_words;

		if (start < position || start >= word_count)
			fail_damaged("its chunks are out of order");

		Container container = cursor_container(&cursor);
		size_t count = LESSER(chunk_words, word_count - start);
		const Word *words =
			container.count == CHUNK_IDS ? NULL : container_words(&container, buffer.words);

		/* The first marker is there already, and takes a fill of either kind. */
		if (start == 0 && (!words || ewah_load(width, words, 0) == EWAH_ONES(width)))
		{
			encoder.marker = 1;
			encoder.last = EWAH_ONES(width);
		}
		add_fill(width, &encoder, 0, start - position);
		if (words)
			add_words(width, &encoder, words, count);
		else
			add_fill(width, &encoder, EWAH_ONES(width), count);
		position = start + count;
	}

	size_t end = EWAH_HEADER_SIZE + encoder.used * (width / 8);

	((Stored32 *) result.bytes)[0] = __builtin_bswap32(bits);
	((Stored32 *) result.bytes)[1] = __builtin_bswap32(encoder.used);
	*(Stored32 *) (result.bytes + end) = __builtin_bswap32(encoder.marker_at);
	return (Blob){result.bytes, end + EWAH_TRAILER_SIZE};
}

Blob
ewah_export(Set *set, int64_t largest, EwahWidth width)
{
	set_load(set);
	return width == EWAH_64 ? encode(EWAH_64, set, largest + 1) : encode(EWAH_32, set, largest + 1);
}
