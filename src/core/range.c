/*
 * range.c
 *		Sets from ranges of ids, and sets combined with a range.
 *
 * The work goes by chunks, never by ids.  Keeping or dropping a range does not build it, so it
 * may be as wide as bigint.
 */
#include "core/sort.h"
#include "core/writer.h"

/* The part of a range that lies in a chunk that it touches. */
static Run
run_in_chunk(IdRange range, int64_t key)
{
	return (Run){id_key(range.first) == key ? (uint16_t) range.first : 0,
				 id_key(range.last) == key ? (uint16_t) range.last : CHUNK_IDS - 1};
}

/*
 * Turns ranges into ascending ones that do not touch, as two arrays of ends, and returns how many.
 * The ends can be sorted apart: a gap lies wherever as many ranges have ended as have begun.
 */
static size_t
merge_ranges(const IdRange *ranges, size_t count, int64_t *firsts, int64_t *lasts)
{
	size_t merged = 0;

	for (size_t i = 0; i < count; i++)
	{
		firsts[i] = ranges[i].first;
		lasts[i] = ranges[i].last;
		if (i % CHUNK_IDS == 0)
			host_check_cancel();
	}
	sort_ids(firsts, count);
	sort_ids(lasts, count);
	for (size_t i = 0; i < count; i++)
	{
		if (merged == 0 || (lasts[merged - 1] < firsts[i] && lasts[merged - 1] + 1 < firsts[i]))
			firsts[merged++] = firsts[i];
		lasts[merged - 1] = lasts[i];
		if (i % CHUNK_IDS == 0)
			host_check_cancel();
	}
	return merged;
}

/* The runs of one chunk, on their way to a writer.  When they are many they move to words. */
typedef struct ChunkRuns
{
	int64_t key;
	uint32_t count;
	bool has_words;
	Run runs[RUNS_MAX];
	uint64_t words[CHUNK_WORDS];
} ChunkRuns;

static void
spill_runs(ChunkRuns *chunk)
{
	Container runs = container_of_runs(chunk->runs, chunk->count);

	if (chunk->has_words)
		container_apply(BIT_OR, chunk->words, &runs);
	else
		container_words(&runs, chunk->words);
	chunk->has_words = true;
	chunk->count = 0;
}

static void
write_runs(SetWriter *writer, ChunkRuns *chunk)
{
	if (chunk->has_words)
		spill_runs(chunk);

	Container container = chunk->has_words ? container_of_words(chunk->words)
										   : container_of_runs(chunk->runs, chunk->count);

	writer_add_container(writer, chunk->key, &container);
	chunk->count = 0;
	chunk->has_words = false;
	host_check_cancel();
}

static Blob
write_ranges(const int64_t *firsts, const int64_t *lasts, size_t count, size_t expected_size)
{
	SetWriter writer;
	ChunkRuns chunk;

	chunk.key = chunk.count = 0;
	chunk.has_words = false;
	writer_start(&writer, expected_size);
	for (size_t i = 0; i < count; i++)
		for (int64_t key = id_key(firsts[i]); key <= id_key(lasts[i]); key++)
		{
			if (key != chunk.key)
				write_runs(&writer, &chunk);
			else if (chunk.count == RUNS_MAX)
				spill_runs(&chunk);
			chunk.key = key;
			chunk.runs[chunk.count++] = run_in_chunk((IdRange){firsts[i], lasts[i]}, key);
		}
	write_runs(&writer, &chunk);
	return writer_finish(&writer);
}

bool
set_from_ranges(const IdRange *ranges, size_t count, Blob *result, Fault *fault)
{
	int64_t *firsts = host_alloc(2 * count * sizeof(int64_t));
	int64_t *lasts = firsts + count;
	uint64_t full_chunks = 0;

	count = merge_ranges(ranges, count, firsts, lasts);
	for (size_t i = 0; i < count; i++)
		full_chunks += GREATER(id_key(lasts[i]) - id_key(firsts[i]) - 1, 0);

	uint64_t least_size = full_chunks * sizeof(Run) + directory_size(full_chunks + 1);
	bool fits = value_check_size(least_size, fault);

	if (fits)
		*result = write_ranges(firsts, lasts, count, least_size);
	host_free(firsts);
	return fits;
}

/* Writes the chunk at one end of the range, if the set has it. */
static void
write_edge(BitOp op, SetWriter *writer, SetCursor *cursor, IdRange range, int64_t key)
{
	if (cursor->key != key)
		return;

	ContainerBuffer buffer;
	Run run = run_in_chunk(range, key);
	Container mask = container_of_runs(&run, 1);
	Container members = cursor_container(cursor);
	Container result = container_combine(op, &members, &mask, &buffer);

	writer_add_container(writer, key, &result);
	cursor_next(cursor);
}

/* Keeps the members inside the range (BIT_AND) or outside it (BIT_ANDNOT). */
static Blob
mask_by_range(BitOp op, Set *set, IdRange range)
{
	int64_t edges[] = {id_key(range.first), id_key(range.last)};
	SetWriter writer;
	SetCursor cursor;

	writer_start(&writer, op == BIT_AND ? 0 : set->size);
	cursor_start(&cursor, set);
	for (int edge = 0; edge < 2; edge++)
	{
		bool inside = edge == 1;

		if (inside == (op == BIT_AND))
			writer_copy_before(&writer, &cursor, edges[edge]);
		else
			cursor_seek(&cursor, edges[edge]);
		write_edge(op, &writer, &cursor, range, edges[edge]);
	}
	if (op == BIT_ANDNOT)
		writer_copy_before(&writer, &cursor, KEY_END);
	return writer_finish(&writer);
}

Blob
set_combine_range(BitOp op, Set *set, IdRange range)
{
	if (range.first > range.last)
		return op == BIT_AND ? set_empty() : value_copy(set_load(set), set->size);
	if (!op_keeps_right(op))
		return mask_by_range(op, set, range);

	Blob built;
	Fault fault;
	Set operand;

	if (!set_from_ranges(&range, 1, &built, &fault))
		host_raise(&fault);

	Blob result = set_combine(op, set, set_of_value(&operand, built));

	value_free(built);
	return result;
}

bool
set_next_absent(Set *set, int64_t start, int64_t *absent)
{
	IdRange rest = {start, INT64_MAX};
	SetCursor cursor;

	cursor_start(&cursor, set);
	cursor_seek(&cursor, id_key(start));
	for (int64_t key = id_key(start); key <= id_key(INT64_MAX); key++, cursor_next(&cursor))
	{
		Run run = run_in_chunk(rest, key);
		Container gaps = container_of_runs(&run, 1);
		ContainerBuffer buffer;

		if (cursor.key == key)
		{
			if (cursor_block_count(&cursor) == CHUNK_IDS)
				continue;

			Container wanted = gaps;
			Container members = cursor_container(&cursor);

			gaps = container_combine(BIT_ANDNOT, &wanted, &members, &buffer);
		}
		if (gaps.count > 0)
		{
			*absent = key_first_id(key) + container_select(&gaps, 0);
			return true;
		}
	}
	return false;
}
