/*
 * visibility.h
 *		Which of an index's rows a snapshot sees: by the visibility map, or else by the heap.
 */
#ifndef BITMAP_PG_VISIBILITY_H
#define BITMAP_PG_VISIBILITY_H

#include "utils/snapshot.h"

#include "pg/index/mvcc/wal_watch.h"
#include "pg/index/storage/view.h"

typedef struct Visibility
{
	Relation heap;
	Snapshot snapshot;
	BlockNumber blocks;
	Word *map; /* a copy of the visibility map, with its two bits for each block */
	WalRequest wal;
	uint64 pages_checked;
	uint64 rows_checked;
} Visibility;

/* The bytes of "map" for a table of so many blocks. */
extern size_t visibility_map_size(BlockNumber blocks);

/* Opens a view, and copies the map as it stands for that view. */
extern void visibility_open(Visibility *visibility, IndexView *view, BitmapIndex *index,
							Relation heap, Snapshot snapshot);

/* Clears the marks of the rows that the snapshot does not see. */
extern void narrow_to_visible(Visibility *visibility, Segment *segment, Word *marks);

#endif
