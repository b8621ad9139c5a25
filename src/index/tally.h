/*
 * tally.h
 *		Counts the marked rows of one segment by their codes in a few columns.
 *
 * Nothing here looks at a value.  A key's "class" is its code, or its bucket, and each combination
 * of classes has a "slot", which is found by arithmetic.  Whatever depends on those columns alone
 * can then be worked out once for each slot, and not for each row.
 */
#ifndef BITMAP_INDEX_TALLY_H
#define BITMAP_INDEX_TALLY_H

#include "index/batch.h"
#include "index/buckets.h"

/* Their counts take 8 MB. */
#define TALLY_SLOTS_MAX (1 << 21)

typedef struct TallyKey
{
	Column *column;
	const Buckets *buckets; /* or NULL */
} TallyKey;

typedef struct Tally
{
	const TallyKey *keys;
	uint32_t key_count;
	uint32_t slot_count;
	uint32_t *counts;
	uint32_t next_slot;
} Tally;

static inline uint32_t
class_count(TallyKey key)
{
	return key.buckets ? key.buckets->count : GREATER(key.column->code_count, 1);
}

/* False unless the zone of the batch shows that all its items have one class. */
extern bool batch_has_one_class(const Batch *batch, TallyKey key, uint32_t *class);

/* How many slots the keys need.  Any number above TALLY_SLOTS_MAX stands for too many. */
extern uint64_t tally_slot_count(const TallyKey *keys, uint32_t key_count);

/* Counts the items of a batch that has just been started, and so uses it up. */
extern Tally tally_count(const TallyKey *keys, uint32_t key_count, Batch *batch);

/*
 * Gives up to "limit" more of the slots that have items: for each key a code that stands for
 * the slot, and the number of items.  Returns how many, or 0 at the end.
 */
extern uint32_t tally_next(Tally *tally, uint32_t limit, uint32_t *const *codes, uint32_t *counts);

#endif
