/*
 * buffer_hint.h
 *		Remembers which shared buffer a block was last found in.
 *
 * The index's check of changed heap pages touches thousands of pages and does little on each, so
 * much of its time would go to looking them up in the buffer mapping table.  A hint skips that
 * lookup.  It may be wrong, and ReadRecentBuffer() checks it.  A correct hint also proves that the
 * block exists, which toast_fetch.c relies on when it guesses where a chunk lies.
 */
#ifndef BITMAP_PG_BUFFER_HINT_H
#define BITMAP_PG_BUFFER_HINT_H

#include "storage/bufmgr.h"
#include "utils/rel.h"

/* As ReadBuffer(). */
extern Buffer read_buffer_by_hint(Relation rel, BlockNumber block);

/* The same if the hint is right, and else InvalidBuffer.  The block need not exist. */
extern Buffer read_buffer_if_hinted(Relation rel, BlockNumber block);

/* A guess, which takes no lock, at whether the block is still in the buffer where it was found. */
extern bool hint_looks_right(Relation rel, BlockNumber block);

/* For a block that was read in another way. */
extern void remember_buffer(Relation rel, BlockNumber block, Buffer buffer);

/*
 * Prefetches the block's buffer descriptor and its first bytes.  Returns the page's probable
 * address, or NULL.  The page is not pinned, so the address is good only for more prefetching.
 */
extern const char *prefetch_hinted_page(Relation rel, BlockNumber block, size_t bytes);

#endif
