/*
 * writer.h
 *		Writes a set, one whole chunk after another in ascending order.
 *
 * The bytes that come out depend only on the members, not on how they were handed in.
 */
#ifndef BITMAP_CORE_WRITER_H
#define BITMAP_CORE_WRITER_H

#include "core/cursor.h"

/* It points into itself, so do not copy one. */
typedef struct SetWriter
{
	Blob value; /* its size is the room there is */
	size_t used;
	uint64_t cardinality;

	Entry *entries;
	uint32_t entry_count;
	uint32_t entry_room;
	Entry first_entries[64]; /* spares small sets an allocation */

	uint32_t list_count;
	int64_t list[LIST_MAX];
} SetWriter;

/* A good guess at the size saves regrowing; too large a one costs only address space. */
extern void writer_start(SetWriter *writer, size_t expected_size);

/*
 * Writes over a value.  Containers may lie in it, as long as each lies no earlier than it would if
 * all before it were bitsets, and there is room for that many and their directory.
 */
extern void writer_start_in(SetWriter *writer, Blob room);

/* The container may be empty. */
extern void writer_add_container(SetWriter *writer, int64_t key, const Container *container);

/* Strictly ascending, and all the ids of each chunk that they touch. */
extern void writer_add_ids(SetWriter *writer, const int64_t *ids, size_t count);

/* Copies from a cursor up to the chunk "key", or KEY_END, and leaves the cursor there. */
extern void writer_copy_before(SetWriter *writer, SetCursor *cursor, int64_t key);

extern Blob writer_finish(SetWriter *writer);

#endif
