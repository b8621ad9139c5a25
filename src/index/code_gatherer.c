/*
 * code_gatherer.c
 *		A bitset that is aligned with the chunks of a set, and so is written as one directly.
 */
#include "index/code_gatherer.h"

#include "core/writer.h"

static int64_t
first_key(const Column *column)
{
	return column->stored.base >> CHUNK_BITS;
}

static uint32_t
first_place(const Column *column)
{
	return (uint32_t) column->stored.base % CHUNK_IDS;
}

/* NULL's code has a place too. */
static uint32_t
chunk_count(const Column *column)
{
	return (first_place(column) + column->stored.value_count) / CHUNK_IDS + 1;
}

bool
gatherer_covers(const CodeGatherer *gatherer, const Column *column)
{
	return first_key(column) >= gatherer->first_key &&
		   first_key(column) + chunk_count(column) <= gatherer->first_key + gatherer->chunks;
}

void
gatherer_fit(CodeGatherer *gatherer, const Column *column)
{
	HOST_ASSERT(gatherer->items == 0);
	gatherer->first_key = first_key(column);
	if (gatherer->chunks == chunk_count(column))
		return;

	Word *words = alloc_zeroed((size_t) chunk_count(column) * CHUNK_BYTES);

	if (gatherer->words)
		host_free(gatherer->words);
	gatherer->words = words;
	gatherer->chunks = chunk_count(column);
}

void
gatherer_add(CodeGatherer *gatherer, const Column *column, const uint32_t *codes, uint32_t count)
{
	HOST_ASSERT(gatherer_covers(gatherer, column));

	Word *words = gatherer->words + (first_key(column) - gatherer->first_key) * CHUNK_WORDS;
	uint32_t first = first_place(column);
	uint32_t null = first + column->stored.value_count;

	/* In another segment, NULL's place may be a value's. */
	uint64_t null_was = words[null / 64] | ~(UINT64_C(1) << null % 64);

	for (uint32_t i = 0; i < count; i++)
		bit_set(words, first + codes[i]);
	words[null / 64] &= null_was;
	gatherer->items += count;
}

Blob
gatherer_take(CodeGatherer *gatherer)
{
	uint32_t chunks = gatherer->items > 0 ? gatherer->chunks : 0;
	SetWriter writer;

	writer_start(&writer,
				 LESSER(gatherer->items * sizeof(Low), (size_t) chunks * CHUNK_BYTES) + 1024);
	for (uint32_t chunk = 0; chunk < chunks; chunk++)
	{
		Word *words = gatherer->words + (size_t) chunk * CHUNK_WORDS;
		Container bitset = {
			.data = words, .count = marks_count(words, CHUNK_IDS), .kind = CONTAINER_BITSET};

		if (bitset.count == 0)
			continue;
		writer_add_container(&writer, gatherer->first_key + chunk, &bitset);
		marks_clear(words, CHUNK_IDS);
	}
	gatherer->items = 0;
	return writer_finish(&writer);
}
