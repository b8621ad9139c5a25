/*
 * code_gatherer.c
 *		A bitset that is aligned with the chunks of a set, and so is written as one directly.
 */
#include "index/code_gatherer.h"

#include "core/writer.h"

static uint32_t
first_place(const Column *column)
{
	return (uint32_t) column->stored.base % CHUNK_IDS;
}

static uint32_t
chunk_count(const Column *column)
{
	return (first_place(column) + column->stored.value_count) / CHUNK_IDS + 1;
}

void
gatherer_add(CodeGatherer *gatherer, const uint32_t *codes, uint32_t count)
{
	uint32_t first = first_place(gatherer->column);

	if (!gatherer->words)
		gatherer->words = alloc_zeroed((size_t) chunk_count(gatherer->column) * CHUNK_BYTES);
	gatherer->items += count;

	Word *words = gatherer->words;

	for (uint32_t i = 0; i < count; i++)
		bit_set(words, first + codes[i]);
}

Blob
gatherer_take(CodeGatherer *gatherer)
{
	const Column *column = gatherer->column;
	uint32_t chunks = gatherer->items > 0 ? chunk_count(column) : 0;
	SetWriter writer;

	if (chunks > 0)
		marks_remove(gatherer->words, first_place(column) + column->stored.value_count);
	writer_start(&writer,
				 LESSER(gatherer->items * sizeof(Low), (size_t) chunks * CHUNK_BYTES) + 1024);
	for (uint32_t chunk = 0; chunk < chunks; chunk++)
	{
		Word *words = gatherer->words + (size_t) chunk * CHUNK_WORDS;
		Container bitset = {
			.data = words, .count = marks_count(words, CHUNK_IDS), .kind = CONTAINER_BITSET};

		if (bitset.count == 0)
			continue;
		writer_add_container(&writer, (column->stored.base >> CHUNK_BITS) + chunk, &bitset);
		marks_clear(words, CHUNK_IDS);
	}
	gatherer->items = 0;
	return writer_finish(&writer);
}
