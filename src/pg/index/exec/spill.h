/*
 * spill.h
 *		Keys and their payloads on disk, in parts by their hashes, for what outgrows work_mem.
 */
#ifndef BITMAP_PG_SPILL_H
#define BITMAP_PG_SPILL_H

#include "index/batch.h"
#include "index/key_table.h"
#include "pg/index/exec/parallel/team.h"

typedef struct Spill Spill;

typedef struct SpilledBatch
{
	uint32 count;
	HashedKey keys[BATCH_ITEMS];
	Span payloads[BATCH_ITEMS];
} SpilledBatch;

typedef void SpillVisitor(void *context, const SpilledBatch *batch);

/*
 * Its buffers take about "memory".  Keys that share a part at one "level" are spread again at the
 * next.  It has a team if it is for spill_exchange(), and needs spill_end().
 */
extern Spill *spill_start(size_t memory, int level, Team *team);
extern void spill_end(Spill *spill);

extern int spill_part_count(const Spill *spill);
extern int spill_part_of(const Spill *spill, uint32 hash);
extern uint64 spill_part_bytes(const Spill *spill, int part);

extern void spill_add(Spill *spill, HashedKey key, Span payload);
extern void spill_add_to_part(Spill *spill, int part, HashedKey key, Span payload);

/* Every member of the team calls it, and gets the spills of all, which have the same parts. */
extern List *spill_exchange(Spill *own);

/* Nothing may be added once a part has been read.  A part may be read again. */
extern void spill_read(Spill *spill, int number, SpillVisitor *visit, void *context);

#endif
