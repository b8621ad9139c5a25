/*
 * positions.c
 *		Translates between the members of a set and their positions in it.
 *
 * A block of ids stands for a stretch of consecutive positions, which may straddle two chunks of
 * them; so both directions slide a window of two chunks along the positions.  A dense block is
 * the mask under which bits are packed or spread, 64 at a time.  A sparse one is walked, at a cost
 * that follows its members.
 */
#include "bsi/positions.h"

#include <string.h>

#include "bsi/packing.h"
#include "core/writer.h"

/* bits_extract() may write one word more. */
#define WINDOW_WORDS (2 * CHUNK_WORDS + 1)

typedef struct Marker
{
	SetCursor ids;
	uint32_t known_block; /* the block that the next two describe */
	int64_t block_position;
	uint32_t block_count;

	SetWriter writer;
	int64_t key; /* of the window's first chunk */
	uint64_t window[WINDOW_WORDS];
	uint64_t scratch[CHUNK_WORDS]; /* clear between uses */
} Marker;

/* Runs of few members are walked like an array. */
static Container
array_if_sparse(Container container, ContainerBuffer *buffer)
{
	if (container.kind != CONTAINER_RUNS || container.count > ARRAY_MAX)
		return container;
	return container_of_lows(buffer->lows, kernels.runs_to_lows(container.data, container.run_count,
																container.count, buffer->lows));
}

/* The position of the id that the cursor is at. */
static int64_t
cursor_position(Marker *marker)
{
	SetCursor *ids = &marker->ids;

	if (ids->index == marker->known_block + 1)
		marker->block_position += marker->block_count;
	else if (ids->index != marker->known_block)
	{
		int64_t first = cursor_in_list(ids) ? ids->list[0] : key_first_id(ids->key);

		marker->block_position = set_rank(ids->set, first) - set_contains(ids->set, first);
	}
	marker->known_block = ids->index;
	marker->block_count = ids->block.count;
	return marker->block_position + ids->list_at;
}

/* Writes out the chunks of the window that lie before "key", which becomes its first. */
static void
slide_window(Marker *marker, int64_t key)
{
	if (key < marker->key)
		fail_damaged("its counts do not add up");
	for (int i = 0; i < 2 && marker->key + i < key; i++)
	{
		Container marked = container_of_words(marker->window);

		writer_add_container(&marker->writer, marker->key + i, &marked);
		memcpy(marker->window, marker->window + CHUNK_WORDS, CHUNK_BYTES);
		memset(marker->window + CHUNK_WORDS, 0, CHUNK_BYTES);
	}
	marker->key = key;
}

/* Both cursors are in lists.  Moves to the end of one of them. */
static void
mark_list(Marker *marker, uint32_t at, SetCursor *wanted)
{
	const int64_t *a = cursor_list_ids(&marker->ids);
	const int64_t *b = cursor_list_ids(wanted);
	uint32_t a_count = cursor_block_count(&marker->ids);
	uint32_t b_count = cursor_block_count(wanted);
	uint32_t i = 0;
	uint32_t j = 0;

	while (i < a_count && j < b_count)
	{
		int64_t id = a[i];
		int64_t other = b[j];

		marker->window[(at + i) / 64] |= (uint64_t) (id == other) << ((at + i) % 64);
		i += id <= other;
		j += other <= id;
	}
	cursor_list_skip(&marker->ids, i);
	cursor_list_skip(wanted, j);
}

static void
mark_chunk(Marker *marker, uint32_t at, const Container *wanted)
{
	ContainerBuffer buffer;
	Container ids = array_if_sparse(cursor_container(&marker->ids), &buffer);
	const Word *words = wanted->kind == CONTAINER_BITSET ? wanted->data : marker->scratch;

	if (wanted->kind != CONTAINER_BITSET)
		container_apply(BIT_OR, marker->scratch, wanted);
	if (ids.kind == CONTAINER_ARRAY)
	{
		const Low *lows = ids.data;

		/* Each word is gathered in a register: setting bits in memory would wait on each store. */
		for (uint32_t i = 0; i < ids.count;)
		{
			uint32_t take = LESSER(ids.count - i, 64 - (at + i) % 64);
			uint64_t marks = 0;

			for (uint32_t back = take; back-- > 0;)
				marks = 2 * marks + bit_test(words, lows[i + back]);
			marker->window[(at + i) / 64] |= marks << ((at + i) % 64);
			i += take;
		}
	}
	else
		bits_extract(marker->window, at, words, container_words(&ids, buffer.words), CHUNK_WORDS);
	if (wanted->kind != CONTAINER_BITSET)
		container_apply(BIT_ANDNOT, marker->scratch, wanted);
}

Blob
positions_of_ids(Set *ids, Set *wanted)
{
	Marker marker = {0};
	SetCursor other;

	cursor_start(&marker.ids, ids);
	cursor_start(&other, wanted);
	marker.block_count = marker.ids.block.count;
	writer_start(&marker.writer, LESSER(ids->size, wanted->size));
	while (!cursor_done(&other))
	{
		cursor_seek(&marker.ids, other.key);
		if (cursor_done(&marker.ids))
			break;

		int64_t position = cursor_position(&marker);

		cursor_seek(&other, marker.ids.key);
		if (other.key != marker.ids.key)
			continue;
		slide_window(&marker, id_key(position));
		if (cursor_in_list(&marker.ids) && cursor_in_list(&other))
			mark_list(&marker, (uint16_t) position, &other);
		else
		{
			Container container = cursor_container(&other);

			mark_chunk(&marker, (uint16_t) position, &container);
			cursor_next(&marker.ids);
			cursor_next(&other);
		}
	}
	slide_window(&marker, marker.key + 1 + (ids->cardinality > CHUNK_IDS));
	return writer_finish(&marker.writer);
}

bool
positions_in_chunk(SetCursor *positions, int64_t key, Word *words)
{
	memset(words, 0, CHUNK_BYTES);
	cursor_seek(positions, key);
	if (positions->key != key)
		return false;

	Container container = cursor_container(positions);

	container_apply(BIT_OR, words, &container);
	return true;
}

/* Writes the ids of the cursor's block whose bits are set in the window, from "at" on. */
static void
pick_block(SetWriter *writer, SetCursor *cursor, const Word *window, uint32_t at)
{
	uint32_t kept = 0;

	if (cursor_in_list(cursor))
	{
		int64_t ids[LIST_MAX];

		for (uint32_t i = 0; i < cursor_block_count(cursor); i++)
		{
			ids[kept] = cursor_list_ids(cursor)[i];
			kept += bit_test(window, at + i);
		}
		writer_add_ids(writer, ids, kept);
		return;
	}

	ContainerBuffer buffer;
	ContainerBuffer out;
	Container ids = array_if_sparse(cursor_container(cursor), &buffer);
	Container picked;

	if (ids.kind == CONTAINER_ARRAY)
	{
		for (uint32_t i = 0; i < ids.count; i++)
		{
			out.lows[kept] = ((const Low *) ids.data)[i];
			kept += bit_test(window, at + i);
		}
		picked = container_of_lows(out.lows, kept);
	}
	else
	{
		memset(out.words, 0, CHUNK_BYTES);
		bits_deposit(window, at, 2 * CHUNK_WORDS, out.words, container_words(&ids, buffer.words),
					 CHUNK_WORDS);
		picked = container_of_words(out.words);
	}
	writer_add_container(writer, cursor->key, &picked);
}

Blob
ids_at_positions(Set *ids, Set *positions)
{
	uint64_t window[2 * CHUNK_WORDS];
	SetCursor marks;
	SetCursor cursor;
	SetWriter writer;
	int64_t key = 0;
	uint32_t at = 0;

	writer_start(&writer, LESSER(ids->size, sizeof(int64_t) * positions->cardinality));
	cursor_start(&marks, positions);

	bool in_first = positions_in_chunk(&marks, key, window);
	bool in_second = positions_in_chunk(&marks, key + 1, window + CHUNK_WORDS);

	for (cursor_start(&cursor, ids); !cursor_done(&cursor);
		 cursor_enter_block(&cursor, cursor.index + 1))
	{
		if (at >= CHUNK_IDS)
		{
			at -= CHUNK_IDS;
			memcpy(window, window + CHUNK_WORDS, CHUNK_BYTES);
			in_first = in_second;
			in_second = positions_in_chunk(&marks, ++key + 1, window + CHUNK_WORDS);
		}
		if (in_first || in_second)
			pick_block(&writer, &cursor, window, at);
		at += cursor_block_count(&cursor);
	}
	return writer_finish(&writer);
}
