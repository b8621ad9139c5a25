/*
 * roaring_import.c
 *		Reads portable Roaring bytes.
 *
 * Roaring's containers are ours, but for the way a run is written, so they are checked and
 * copied.  A first pass follows the frame alone.  It proves that every part lies within the
 * input before anything is allocated, and finds where the negative ids begin, which is where the
 * second pass must start.
 *
 * The format says some things twice (a container's position, its count), and other readers trust
 * one or the other.  Here both must agree.
 */
#include "formats/roaring.h"

#include <inttypes.h>
#include <string.h>

#include "core/writer.h"

/* A bucket's upper half and an empty bitmap. */
#define BUCKET_MIN_SIZE (3 * sizeof(uint32_t))

/* Steps through the containers of one 32-bit bitmap. */
typedef struct Reader
{
	const Foreign *input;
	size_t start;
	RoaringLayout layout;
	uint32_t count;
	uint32_t index; /* of the next container */
	size_t at;      /* where that begins, or the bitmap ends */
} Reader;

/* A container that lies within the input, but whose contents are not checked yet. */
typedef struct Piece
{
	size_t start;
	uint16_t key;
	uint16_t run_count;
	uint32_t count;
	ContainerKind kind;
} Piece;

ALWAYS_INLINE bool
reader_start(Reader *reader, const Foreign *input, size_t start)
{
	const uint8_t *opening = input->bytes + start;

	*reader = (Reader){.input = input, .start = start};
	if (!foreign_has(input, start, sizeof(uint32_t), "the cookie"))
		return false;

	uint32_t cookie = *(const Stored32 *) opening;
	bool has_runs = (uint16_t) cookie == COOKIE_RUNS;

	if (has_runs)
		reader->count = (cookie >> 16) + 1;
	else if (cookie != COOKIE_NO_RUNS)
		return foreign_refuse(input, start, "the cookie is %" PRIu32 ", not %d or %d", cookie,
							  COOKIE_NO_RUNS, COOKIE_RUNS);
	else if (!foreign_has(input, start + sizeof(cookie), sizeof(uint32_t), "the container count"))
		return false;
	else
		reader->count = ((const Stored32 *) opening)[1];
	if (reader->count > CHUNK_IDS)
		return foreign_refuse(input, start + sizeof(cookie),
							  "%" PRIu32 " containers are more than there are keys", reader->count);
	reader->layout = roaring_layout(reader->count, has_runs);
	reader->at = start + reader->layout.containers;
	return foreign_has(input, start, reader->layout.containers, "the header");
}

static inline const RoaringDescriptor *
next_descriptor(const Reader *reader)
{
	const uint8_t *opening = reader->input->bytes + reader->start;

	return (const RoaringDescriptor *) (opening + reader->layout.descriptors) + reader->index;
}

ALWAYS_INLINE bool
reader_next(Reader *reader, Piece *piece)
{
	const Foreign *input = reader->input;
	const RoaringLayout *layout = &reader->layout;
	const uint8_t *opening = input->bytes + reader->start;
	const RoaringDescriptor *descriptor = next_descriptor(reader);
	uint32_t index = reader->index++;

	*piece = (Piece){reader->at, descriptor->key, 0, descriptor->count_less_one + 1U,
					 descriptor->count_less_one < ARRAY_MAX ? CONTAINER_ARRAY : CONTAINER_BITSET};
	if (index > 0 && descriptor->key <= descriptor[-1].key)
		return foreign_refuse(input, (const uint8_t *) descriptor - input->bytes,
							  "key %d follows key %d", descriptor->key, descriptor[-1].key);
	if (layout->containers > layout->positions)
	{
		const Stored32 *position = (const Stored32 *) (opening + layout->positions) + index;

		if (*position != reader->at - reader->start)
			return foreign_refuse(input, (const uint8_t *) position - input->bytes,
								  "the container at position %zu is said to be at %" PRIu32,
								  reader->at - reader->start, *position);
	}

	size_t size = piece->kind == CONTAINER_ARRAY ? piece->count * sizeof(Low) : CHUNK_BYTES;

	if (layout->descriptors > layout->flags &&
		(opening[layout->flags + index / 8] >> index % 8 & 1))
	{
		if (!foreign_has(input, reader->at, sizeof(uint16_t), "a run count"))
			return false;
		piece->kind = CONTAINER_RUNS;
		piece->run_count = *(const Stored16 *) (input->bytes + reader->at);
		size = sizeof(uint16_t) + piece->run_count * sizeof(RoaringRun);
	}
	reader->at += size;
	return foreign_has(input, piece->start, size, "a container");
}

/* Moves past the containers whose keys are below "bound". */
ALWAYS_INLINE bool
reader_skip_below(Reader *reader, uint32_t bound)
{
	Piece piece;

	while (reader->index < reader->count && next_descriptor(reader)->key < bound)
		if (!reader_next(reader, &piece))
			return false;
	return true;
}

/* Roaring's runs may touch, and may be so many that only a bitset of ours holds them. */
static bool
read_runs(const Foreign *input, const Piece *piece, ContainerBuffer *buffer, Container *container)
{
	size_t start = piece->start + sizeof(uint16_t);
	const RoaringRun *runs = (const RoaringRun *) (input->bytes + start);
	bool as_bitset = piece->run_count > RUNS_MAX;
	uint32_t kept = 0;
	uint32_t end = 0;

	if (as_bitset)
		memset(buffer->words, 0, CHUNK_BYTES);
	for (uint32_t i = 0; i < piece->run_count; i++)
	{
		uint32_t first = runs[i].first;
		uint32_t last = first + runs[i].length_less_one;
		Run run = {first, last};

		if (UNLIKELY(first < end || last >= CHUNK_IDS))
			return foreign_refuse(input, start + i * sizeof(RoaringRun),
								  "the run from %" PRIu32 " to %" PRIu32 " %s", first, last,
								  first < end ? "is not after the one before it"
											  : "passes the end of its container");
		if (as_bitset)
			kernels.runs_apply(BIT_OR, buffer->words, &run, 1);
		else if (UNLIKELY(first == end && i > 0))
			buffer->runs[kept - 1].last = last;
		else
			buffer->runs[kept++] = run;
		end = last + 1;
	}
	*container =
		as_bitset ? container_of_words(buffer->words) : container_of_runs(buffer->runs, kept);
	return container->count == piece->count ||
		   foreign_refuse(input, piece->start,
						  "runs of %" PRIu32 " members are said to have %" PRIu32, container->count,
						  piece->count);
}

ALWAYS_INLINE bool
read_container(const Foreign *input, const Piece *piece, ContainerBuffer *buffer,
			   Container *container)
{
	const char *flaw;

	switch (piece->kind)
	{
		case CONTAINER_ARRAY:
		case CONTAINER_BITSET:
			*container = (Container){
				.data = input->bytes + piece->start, .count = piece->count, .kind = piece->kind};
			flaw = container_flaw(container);
			return !flaw || foreign_refuse(input, piece->start, "%s", flaw);
		case CONTAINER_RUNS:
			return read_runs(input, piece, buffer, container);
	}
	__builtin_unreachable();
}

/* Adds the containers up to the one numbered "end", with "base" added to their keys. */
ALWAYS_INLINE bool
copy_containers(Reader *reader, uint32_t end, int64_t base, SetWriter *writer)
{
	const Foreign *input = reader->input;
	ContainerBuffer buffer;
	Piece piece;

	while (reader->index < end)
	{
		if (!reader_next(reader, &piece))
			return false;

		Container container;

		if (!read_container(input, &piece, &buffer, &container))
			return false;
		writer_add_container(writer, base + piece.key, &container);
		host_check_cancel();
	}
	return true;
}

bool
roaring_is_framed(const Foreign *input)
{
	Reader reader;

	return reader_start(&reader, input, 0) && reader_skip_below(&reader, CHUNK_IDS) &&
		   foreign_ends_at(input, reader.at);
}

/* Our directory takes at most half as much again as the smallest container and its header. */
static void
start_writer(SetWriter *writer, const Foreign *input)
{
	writer_start(writer, input->size + input->size / 2);
}

bool
roaring_import(const Foreign *input, bool is_signed, Blob *result)
{
	Reader positives;
	SetWriter writer;

	if (!roaring_is_framed(input) || !reader_start(&positives, input, 0))
		return false;

	Reader negatives = positives;

	if (!reader_skip_below(&negatives, is_signed ? CHUNK_IDS / 2 : CHUNK_IDS))
		return false;

	uint32_t positive_count = negatives.index;

	start_writer(&writer, input);
	if (!copy_containers(&negatives, negatives.count, -CHUNK_IDS, &writer) ||
		!copy_containers(&positives, positive_count, 0, &writer))
		return false;
	*result = writer_finish(&writer);
	return true;
}

/* "negatives" is set to where the buckets of negative ids begin. */
static bool
frame_buckets(const Foreign *input, size_t *negatives)
{
	size_t at = sizeof(uint64_t);
	int64_t previous = -1;

	*negatives = at;
	if (!foreign_has(input, 0, sizeof(uint64_t), "the bucket count"))
		return false;

	uint64_t count = *(const Stored64 *) input->bytes;

	if (count > (input->size - at) / BUCKET_MIN_SIZE)
		return foreign_refuse(input, 0, "the bucket count is %" PRIu64 ", but %zu bytes follow it",
							  count, input->size - at);
	for (; count > 0; count--)
	{
		Reader reader;

		if (!foreign_has(input, at, sizeof(uint32_t), "a bucket's key"))
			return false;

		int64_t upper = *(const Stored32 *) (input->bytes + at);

		if (upper <= previous)
			return foreign_refuse(input, at, "bucket %" PRId64 " follows bucket %" PRId64, upper,
								  previous);
		if (!reader_start(&reader, input, at + sizeof(uint32_t)) ||
			!reader_skip_below(&reader, CHUNK_IDS))
			return false;
		previous = upper;
		at = reader.at;
		if (upper <= INT32_MAX)
			*negatives = at;
		host_check_cancel();
	}
	return foreign_ends_at(input, at);
}

bool
roaring64_is_framed(const Foreign *input)
{
	size_t negatives;

	return frame_buckets(input, &negatives);
}

static bool
copy_buckets(const Foreign *input, size_t start, size_t end, SetWriter *writer)
{
	Reader reader;

	for (size_t at = start; at < end; at = reader.at)
	{
		uint32_t upper = *(const Stored32 *) (input->bytes + at);
		int64_t base = (int64_t) (int32_t) upper * CHUNK_IDS;

		if (!reader_start(&reader, input, at + sizeof(upper)) ||
			!copy_containers(&reader, reader.count, base, writer))
			return false;
		if (reader.count == 0)
			host_check_cancel();
	}
	return true;
}

bool
roaring64_import(const Foreign *input, Blob *result)
{
	SetWriter writer;
	size_t negatives;

	if (!frame_buckets(input, &negatives))
		return false;
	start_writer(&writer, input);
	if (!copy_buckets(input, negatives, input->size, &writer) ||
		!copy_buckets(input, sizeof(uint64_t), negatives, &writer))
		return false;
	*result = writer_finish(&writer);
	return true;
}
