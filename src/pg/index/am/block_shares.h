/*
 * block_shares.h
 *		Deals a table's blocks out to the processes of a build, in long runs.
 *
 * The server's parallel scan interleaves its processes' blocks finely.  Every segment would then
 * span a multiple of the blocks, and so of the times or ids, that a search could skip it by.
 */
#ifndef BITMAP_PG_BLOCK_SHARES_H
#define BITMAP_PG_BLOCK_SHARES_H

#include "storage/block.h"

typedef struct BlockRange
{
	BlockNumber first;
	BlockNumber end;
} BlockRange;

/* It lies in shared memory. */
typedef struct BlockShares BlockShares;

extern Size block_shares_size(int processes);
extern void block_shares_deal(BlockShares *shares, BlockNumber blocks, int processes);

/* The next blocks for a process to scan; false if it has finished. */
extern bool block_shares_next(BlockShares *shares, int process, BlockRange *step);

#endif
