/*
 * toast_places.h
 *		Guesses where a chunk lies in its TOAST table.  Any guess may be wrong, or past the end.
 */
#ifndef BITMAP_PG_TOAST_PLACES_H
#define BITMAP_PG_TOAST_PLACES_H

#include "storage/itemptr.h"

typedef struct Chunk
{
	Oid value;
	int32 sequence;
} Chunk;

/* For a chunk that the index had to find: a slice's first, or one that does not follow the last. */
extern void remember_place(Chunk chunk, ItemPointerData place);

/* False, with "place" left as it is, unless this very chunk is remembered. */
extern bool recall_place(Chunk chunk, ItemPointer place);

/* Otherwise, by counting pages from another chunk of the value. */
extern bool estimate_place(Chunk chunk, ItemPointer place);

#endif
