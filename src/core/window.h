/*
 * window.h
 *		A plain bit array over consecutive chunks, which ids and sets are applied to in place.
 */
#ifndef BITMAP_CORE_WINDOW_H
#define BITMAP_CORE_WINDOW_H

#include "core/set.h"

typedef struct Window Window;

/* With its directory, it must be a value that could be stored. */
#define WINDOW_CHUNKS_MAX (VALUE_MAX_SIZE / (CHUNK_BYTES + 2 * sizeof(Entry)))

/* "op" is BIT_OR or BIT_XOR. */
extern Window *window_create(BitOp op);

/* Ranges are of chunk keys.  A window only widens. */
extern bool window_covers(const Window *window, IdRange keys);
extern void window_widen(Window *window, IdRange keys);

/* Adds the ids that lie in the window, moves the others to the front, and counts those. */
extern size_t window_add_ids(Window *window, int64_t *ids, size_t count);

/* The set is in memory, and the window covers it. */
extern void window_apply_set(Window *window, Set *set);

/* Frees the window. */
extern Blob window_finish(Window *window);

#endif
