/*
 * buffer_hint.c
 *		Keeps a table of hints in each process.  Consecutive blocks have consecutive entries.
 */
#include "postgres.h"

#include "common/hashfn.h"
#include "executor/instrument.h"
#include "pgstat.h"
#include "storage/buf_internals.h"

#include "pg/runtime/buffer_hint.h"
#include "pg/runtime/memory.h"

#if PG_VERSION_NUM < 160000
#define rd_locator rd_node
#endif

/* Covers 4 GB of pages.  Only the part that is used takes memory. */
#define HINTS (1 << 19)

/*
 * ReadRecentBuffer() does not raise a buffer's usage count, so a page that is only read by hint
 * would be evicted.  While the count is below this, a read therefore goes through ReadBuffer().
 */
#define USAGE_COUNT_MIN 3

#define BUFFERS_MAPPED_AT_ONCE 32

static Buffer hints[HINTS];

static inline Buffer *
hint_of(Relation rel, BlockNumber block)
{
	return &hints[(murmurhash32(RelationGetRelid(rel)) + block) % HINTS];
}

/*
 * A new process has none of the shared buffers mapped, and reading a block into one takes two page
 * faults, which cost as much as the read.  The clock sweep hands buffers out in order, so while
 * this process gets most of them, it maps the next ones together.  One round of that is enough.
 */
static void
map_next_buffers(Buffer buffer)
{
	static Buffer previous;
	static Buffer mapped_to;
	static int mapped;
	bool is_next = buffer > previous && buffer <= previous + BUFFERS_MAPPED_AT_ONCE / 8;
	bool is_mapped = buffer < mapped_to && mapped_to - buffer < NBuffers / 2;

	previous = buffer;
	if (!is_next || mapped >= NBuffers || is_mapped)
		return;
	mapped_to = Min(buffer + BUFFERS_MAPPED_AT_ONCE, NBuffers);
	mapped += BUFFERS_MAPPED_AT_ONCE;
	map_shared_memory(BufferBlocks + (size_t) buffer * BLCKSZ,
					  (size_t) (mapped_to - buffer) * BLCKSZ);
}

void
remember_buffer(Relation rel, BlockNumber block, Buffer buffer)
{
	static int64 reads;

	if (BufferIsLocal(buffer))
		return;
	*hint_of(rel, block) = buffer;
	if (reads != pgBufferUsage.shared_blks_read)
		map_next_buffers(buffer);
	reads = pgBufferUsage.shared_blks_read;
}

const char *
prefetch_hinted_page(Relation rel, BlockNumber block, size_t bytes)
{
	Buffer buffer = *hint_of(rel, block);

	if (buffer == InvalidBuffer)
		return NULL;

	const char *page = BufferBlocks + (size_t) (buffer - 1) * BLCKSZ;

	__builtin_prefetch(GetBufferDescriptor(buffer - 1), 1);
	for (size_t at = 0; at < bytes; at += 64)
		__builtin_prefetch(page + at);
	return page;
}

bool
hint_looks_right(Relation rel, BlockNumber block)
{
	Buffer buffer = *hint_of(rel, block);

	return buffer != InvalidBuffer && GetBufferDescriptor(buffer - 1)->tag.blockNum == block;
}

/* A guess, like the hint itself, so it takes no lock. */
static inline bool
is_little_used(Buffer buffer)
{
	uint32 state = pg_atomic_read_u32(&GetBufferDescriptor(buffer - 1)->state);

	return BUF_STATE_GET_USAGECOUNT(state) < USAGE_COUNT_MIN;
}

static inline Buffer
read_and_remember(Relation rel, BlockNumber block)
{
	Buffer buffer = ReadBuffer(rel, block);

	remember_buffer(rel, block, buffer);
	return buffer;
}

static inline Buffer
pin_hinted(Relation rel, BlockNumber block)
{
	Buffer hint = *hint_of(rel, block);

	if (hint == InvalidBuffer || RelationUsesLocalBuffers(rel) ||
		!ReadRecentBuffer(rel->rd_locator, MAIN_FORKNUM, block, hint))
		return InvalidBuffer;
#if PG_VERSION_NUM < 150000
	/* Later versions count this hit themselves. */
	pgBufferUsage.shared_blks_hit++;
#endif
	pgstat_count_buffer_read(rel);
	pgstat_count_buffer_hit(rel);
	return hint;
}

/* Only the hint proves that the block exists, so a read that counts as a use is a second one. */
Buffer
read_buffer_if_hinted(Relation rel, BlockNumber block)
{
	Buffer buffer = pin_hinted(rel, block);

	if (buffer == InvalidBuffer || !is_little_used(buffer))
		return buffer;
	ReleaseBuffer(buffer);
	return read_and_remember(rel, block);
}

Buffer
read_buffer_by_hint(Relation rel, BlockNumber block)
{
	if (RelationUsesLocalBuffers(rel))
		return ReadBuffer(rel, block);

	Buffer hint = *hint_of(rel, block);
	Buffer buffer =
		hint == InvalidBuffer || is_little_used(hint) ? InvalidBuffer : pin_hinted(rel, block);

	return buffer != InvalidBuffer ? buffer : read_and_remember(rel, block);
}
