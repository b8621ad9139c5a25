/*
 * builder.h
 *		Gathers ids and whole sets, in any order, into their union or their xor.
 */
#ifndef BITMAP_CORE_BUILDER_H
#define BITMAP_CORE_BUILDER_H

#include "core/set.h"

typedef struct SetBuilder
{
	int64_t *ids;
	size_t id_count;
	size_t id_room;

	IdRange *ranges;
	size_t range_count;

	BitOp op;
	int layer_count;
	Blob *layers;

	struct BitArray *bit_array;
	IdRange keys;        /* of everything in the layers and the bit array */
	size_t largest_size; /* of any set on the way */
	size_t credit;       /* bytes of input since the bit array last changed */
	size_t unseen;       /* bytes of input since the last snapshot */
	size_t unmeasured;   /* bytes of new layers since the result was last held against the limit */
	bool was_read;       /* no set has been added since the last result */
} SetBuilder;

/* "op" is BIT_OR or BIT_XOR. */
extern void builder_start(SetBuilder *builder, BitOp op);
extern void builder_add_set(SetBuilder *builder, Set *set);

/* The same, but the value becomes the builder's, which may spare it a copy. */
extern void builder_take_set(SetBuilder *builder, Blob value);

/* Single ids are for unions only.  A builder allocates only where this says there is no room. */
static inline bool
builder_has_room(const SetBuilder *builder)
{
	return builder->id_count < builder->id_room;
}

extern void builder_make_room(SetBuilder *builder);

static inline void
builder_add_id(SetBuilder *builder, int64_t id)
{
	if (UNLIKELY(!builder_has_room(builder)))
		builder_make_room(builder);
	builder->ids[builder->id_count++] = id;
}

/* The bytes of the plain bit array that it keeps dense members in, or 0. */
extern size_t builder_dense_size(const SetBuilder *builder);

/* The set so far.  It belongs to the builder, and lasts until more is added. */
extern Blob builder_result(SetBuilder *builder);

/*
 * For a caller who wants a copy of the set so far.  If the first returns true, the second makes one
 * straight from the working form and changes nothing.  If not, builder_result() is the cheaper way.
 */
extern bool builder_prepare_snapshot(SetBuilder *builder);
extern Blob builder_snapshot(const SetBuilder *builder);

/*
 * The same as builder_result(), but the set is the caller's, and the builder is as if just started.
 */
extern Blob builder_finish(SetBuilder *builder);

#endif
