/*
 * set_model.h
 *		The naive model that sets are tested against: an ascending array of ids.
 */
#ifndef BITMAP_TEST_SET_MODEL_H
#define BITMAP_TEST_SET_MODEL_H

#include "check.h"
#include "core/set.h"

typedef struct Members
{
	int64_t *ids;
	size_t count;
} Members;

#define FOR_EACH_OP(op) for (const BitOp *(op) = members_ops; (op) < members_ops + 4; (op)++)
extern const BitOp members_ops[4];

/* Any shape, anywhere in bigint.  It stops at the first chunk that takes it past "size" ids. */
extern Members members_random(size_t size);

/* A set that has much to do with the given one: equal, nearly so, a part, or interleaved. */
extern Members members_related(Members members);

/* A member, a neighbour of one, the edge of a member's chunk, or an extreme. */
extern int64_t members_probe(Members members);

extern Members members_of_range(IdRange range);
extern Members members_combine(BitOp op, Members a, Members b);
extern size_t members_below(Members members, int64_t id);
extern bool members_contain(Members members, int64_t id);
extern Members members_copy(Members members);
extern void members_shuffle(Members members);

extern Blob members_store(Members members);

/* Opens a copy with no spare room behind it, whole and unaligned or else in slices. */
extern Set *open_whole(Blob value);
extern Set *open_sliced(Blob value);
extern Set *open_somehow(Blob value);

/* Whether the value is valid, has these members, and has the bytes that they always have. */
extern bool value_holds(Blob value, Members members);

#endif
