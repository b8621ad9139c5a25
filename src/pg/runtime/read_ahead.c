/*
 * read_ahead.c
 *		By a read stream from PostgreSQL 17 on, and before that by advice to the kernel.
 *
 * Either way effective_io_concurrency says how far ahead, and each block leaves a hint.
 */
#include "postgres.h"

#include "miscadmin.h"
#if PG_VERSION_NUM >= 170000
#include "storage/read_stream.h"
#endif
#include "utils/spccache.h"

#include "pg/runtime/buffer_hint.h"
#include "pg/runtime/read_ahead.h"

typedef struct BlockReader
{
	Relation rel;
	BufferAccessStrategy strategy;
	const BlockNumber *blocks;
	uint32 count;
	uint32 started;
#if PG_VERSION_NUM >= 170000
	ReadStream *stream;
#else
	uint32 distance;
#endif
} BlockReader;

#if PG_VERSION_NUM >= 170000

static BlockNumber
next_block(ReadStream *stream, void *context, void *per_buffer)
{
	BlockReader *reader = context;

	return reader->started < reader->count ? reader->blocks[reader->started++] : InvalidBlockNumber;
}

static void
begin_reading(BlockReader *reader)
{
	reader->stream = read_stream_begin_relation(READ_STREAM_DEFAULT, reader->strategy, reader->rel,
												MAIN_FORKNUM, next_block, reader, 0);
}

static Buffer
read_next(BlockReader *reader, uint32 position)
{
	return read_stream_next_buffer(reader->stream, NULL);
}

static void
end_reading(BlockReader *reader)
{
	read_stream_end(reader->stream);
}

#else

/* The kernel's own reading ahead covers a block that is this close to the one before. */
#define NEAR_BLOCKS 8

static void
begin_reading(BlockReader *reader)
{
	reader->distance = get_tablespace_io_concurrency(reader->rel->rd_rel->reltablespace);
	reader->started = 1;
}

static Buffer
read_next(BlockReader *reader, uint32 position)
{
	const BlockNumber *blocks = reader->blocks;

	for (; reader->started < Min(position + 1 + reader->distance, reader->count); reader->started++)
		if (reader->distance > 0 &&
			blocks[reader->started] - blocks[reader->started - 1] > NEAR_BLOCKS)
			PrefetchBuffer(reader->rel, MAIN_FORKNUM, blocks[reader->started]);
	return ReadBufferExtended(reader->rel, MAIN_FORKNUM, blocks[position], RBM_NORMAL,
							  reader->strategy);
}

static void
end_reading(BlockReader *reader)
{
}

#endif

void
read_blocks(Relation rel, const BlockNumber *blocks, uint32 count, BufferAccessStrategy strategy,
			BlockVisitor *visit, void *context)
{
	BlockReader reader = {.rel = rel, .strategy = strategy, .blocks = blocks, .count = count};

	begin_reading(&reader);
	for (uint32 position = 0; position < count; position++)
	{
		CHECK_FOR_INTERRUPTS();

		Buffer buffer = read_next(&reader, position);

		remember_buffer(rel, blocks[position], buffer);
		visit(context, position, buffer);
		ReleaseBuffer(buffer);
	}
	end_reading(&reader);
}
