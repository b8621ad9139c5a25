/*
 * buffer_hint.h
 *		Remembers which buffer a block was last found in.
 *
 * A query touches thousands of pages and does little on each, so looking them up in the server's
 * table would be a quarter of its time.  A hint may be wrong; the server checks it.
 */
#ifndef BITMAP_PG_BUFFER_HINT_H
#define BITMAP_PG_BUFFER_HINT_H

#include "storage/bufmgr.h"
#include "utils/rel.h"

/* As ReadBuffer(). */
extern Buffer read_buffer_by_hint(Relation rel, BlockNumber block);

/* The same if the hint is right, and else InvalidBuffer.  The block need not exist. */
extern Buffer read_buffer_if_hinted(Relation rel, BlockNumber block);

/*
 * Asks memory for what pinning the block will touch, and for its first bytes.  Returns where the
 * page is if the hint is right, or NULL: an address that is good for prefetching alone.
 */
extern const char *prefetch_hinted_page(Relation rel, BlockNumber block, size_t bytes);

#endif
