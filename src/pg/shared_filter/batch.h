/*
 * batch.h
 *		Probing and changing a shared filter with any number of keys.
 */
#ifndef BITMAP_PG_SHARED_BATCH_H
#define BITMAP_PG_SHARED_BATCH_H

#include "pg/shared_filter/table.h"

/* So that a root and a position in the batch fit one bigint. */
#define BATCH_POSITION_BITS 30

typedef struct KeyBatch
{
	const SharedKey *keys;
	size_t count;
	bool *reported; /* set to whether the filter had each key before; may be NULL */
	bool removes;
	bool wait;

	/* The keys to remove were certainly added, even if the snapshot is too old to show it. */
	bool were_added;
} KeyBatch;

/* Answers as of the active snapshot.  With "removes", each true uses up a copy, in memory only. */
extern void shared_probe(SharedTable *table, const KeyBatch *batch);

extern void shared_change(SharedTable *table, const KeyBatch *batch);

#endif
