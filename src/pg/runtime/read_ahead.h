/*
 * read_ahead.h
 *		Reads a list of blocks in turn, and starts on the next ones meanwhile.
 */
#ifndef BITMAP_PG_READ_AHEAD_H
#define BITMAP_PG_READ_AHEAD_H

#include "storage/bufmgr.h"
#include "utils/rel.h"

/* Gets each block's position in the list, and its buffer, which is pinned during the call. */
typedef void BlockVisitor(void *context, uint32 position, Buffer buffer);

/* The blocks must exist, and should ascend.  "strategy" may be NULL. */
extern void read_blocks(Relation rel, const BlockNumber *blocks, uint32 count,
						BufferAccessStrategy strategy, BlockVisitor *visit, void *context);

#endif
