/*
 * items.h
 *		Up to BATCH_ITEMS things that go through the node together.
 *
 * An item is a row of the segment, an element of a row, a row with an entry of a lookup, or a
 * combination of codes that stands for several rows.  Items are often picked from other items: by
 * a condition, by an arm of CASE, or by a join, which may pick one several times.  Their codes are
 * read when an expression first asks for them.
 */
#ifndef BITMAP_PG_ITEMS_H
#define BITMAP_PG_ITEMS_H

#include "index/batch.h"
#include "index/buckets.h"
#include "pg/index/exec/scope.h"

/* An axis gives each item a number: a column's code, a lookup's entry, or the segment's row. */
#define AXIS_OF_LOOKUP(lookup) (COLUMNS_MAX + (lookup))
#define AXIS_OF_ROWS (COLUMNS_MAX + LOOKUPS_MAX)
#define AXES (AXIS_OF_ROWS + 1)

typedef struct Items
{
	Scope *scope;
	uint32 count;
	const uint32 *weights; /* how many rows each stands for; NULL if one */

	const Batch *batch; /* the rows that they all come from, if they are rows */
	struct Items *parent;
	const uint32 *picks; /* for each, which of the parent's it is; NULL for all in order */

	/* For each column, or NULL: buckets in which all that will be evaluated stays the same. */
	Buckets *const *buckets;

	uint64 known_axes;
	const uint32 *axes[AXES];
	struct ItemBuffer *buffers;
} Items;

/* A value for each item.  Where it is NULL, the datum is anything. */
typedef struct Vector
{
	const Datum *values;
	const bool *nulls; /* NULL if none is */
} Vector;

typedef void ItemsVisitor(void *context, Items *items);

static inline bool
vector_is_null(Vector vector, uint32 i)
{
	return vector.nulls && vector.nulls[i];
}

static inline bool
vector_is_true(Vector vector, uint32 i)
{
	return DatumGetBool(vector.values[i]) & !vector_is_null(vector, i);
}

/*
 * In a vector an integer of any width is its value as 64 bits.  A datum from the server may not be:
 * hashtext() and a cast from oid leave the upper half zero.
 */
static inline Datum
sign_extended(Datum value, int length)
{
	int unused = 64 - length * BITS_PER_BYTE;

	return (Datum) ((int64) (value << unused) >> unused);
}

/* For a vector that has been filled. */
static inline const bool *
nulls_if_any(const bool *nulls, uint32 count)
{
	return memchr(nulls, true, count) ? nulls : NULL;
}

/* Each of these must be followed by items_end(). */
extern void items_of_batch(Items *items, Scope *scope, const Batch *batch);
extern void items_pick(Items *items, Items *parent, const uint32 *picks, uint32 count);

/* Items with nothing known of them.  The caller sets the axes that will be asked for. */
extern void items_start(Items *items, Scope *scope, uint32 count);

/* Picks those for which the vector is true. */
extern void items_pick_true(Items *items, Items *parent, Vector truths);

/* Of an array with a number for each of the parent's items, those of the picked ones. */
extern const uint32 *items_picked(Items *items, const uint32 *numbers);

/* Gives back their buffers, and so the vectors that were worked out for them. */
extern void items_end(Items *items);

/* Room for BATCH_ROOM words, on a cache line's boundary, until items_end(). */
extern void *items_buffer(Items *items);

static inline void
items_set_axis(Items *items, int axis, const uint32 *numbers)
{
	items->known_axes |= UINT64_C(1) << axis;
	items->axes[axis] = numbers;
}

extern const uint32 *items_axis(Items *items, int axis);

/* Calls "visit" for each batch of the marked rows, or of their elements in the column "unnest". */
extern void each_batch(Scope *scope, const Word *marks, int unnest, ItemsVisitor *visit,
					   void *context);

#endif
