/*
 * heap_check.h
 *		Checks rows against a snapshot in the heap, a few pages at a time.
 */
#ifndef BITMAP_PG_HEAP_CHECK_H
#define BITMAP_PG_HEAP_CHECK_H

#include "utils/snapshot.h"

#include "index/segment.h"
#include "pg/runtime/buffer_hint.h"

/* Checking a page is mostly waiting for memory, so several are asked for at once. */
#define PAGES_AT_ONCE 16

typedef struct PageCheck
{
	BlockNumber block;
	Buffer buffer;
	uint32 count;
	uint32 *rows;
	uint32 *offsets;
	bool is_known; /* its rows need not be read */
} PageCheck;

typedef struct HeapCheck
{
	Relation heap;
	Snapshot snapshot;
	Word *marks;
	uint64 pages_checked;
	uint64 rows_checked;

	int count;
	uint32 used;
	PageCheck pages[PAGES_AT_ONCE];
	uint32 rows[2 * BLOCK_ROWS_MAX];
	uint32 offsets[2 * BLOCK_ROWS_MAX];
} HeapCheck;

extern HeapCheck *heap_check_start(Relation heap, Snapshot snapshot, Word *marks);

/*
 * The marks of the block's rows that are not visible are cleared, at the latest by the next call.
 */
extern void heap_check_add(HeapCheck *check, const TidMap *map, BlockRows block);
extern void heap_check_flush(HeapCheck *check);

#endif
