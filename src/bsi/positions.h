/*
 * positions.h
 *		Translates between the members of a set and their positions in it, counted from 0.
 */
#ifndef BITMAP_BSI_POSITIONS_H
#define BITMAP_BSI_POSITIONS_H

#include "core/cursor.h"

/* The positions in "ids" of the members that "wanted" has too.  Reads only the chunks in common. */
extern Blob positions_of_ids(Set *ids, Set *wanted);

extern Blob ids_at_positions(Set *ids, Set *positions);

/* Writes one chunk of positions as CHUNK_WORDS words; false if it has none.  Keys must ascend. */
extern bool positions_in_chunk(SetCursor *positions, int64_t key, Word *words);

#endif
