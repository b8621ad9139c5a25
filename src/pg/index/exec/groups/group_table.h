/*
 * group_table.h
 *		Groups by their keys, with a state for each of some aggregates, in bounded memory.
 *
 * When memory runs out, all the groups go to disk, in parts by their hashes, and the table starts
 * afresh.  At the end each part is read back, and the groups in it are combined.  A group is
 * written with only the states that have been added to, so a row is spilled about once, however
 * many aggregates there are.
 *
 * The members of a team hand on their groups in the same way.  Each then reads some of the parts,
 * from the spills of all.
 */
#ifndef BITMAP_PG_GROUP_TABLE_H
#define BITMAP_PG_GROUP_TABLE_H

#include "pg/index/exec/aggregates/aggregate.h"
#include "pg/index/exec/spill.h"

typedef struct GroupTable
{
	const KeyLayout *layout;
	List *aggregates;
	size_t state_bytes; /* of one group */
	size_t memory_limit;
	size_t spill_memory;

	MemoryContext memory;
	MemoryContext state_memory; /* of what the states point to */
	KeyTable keys;
	char **states; /* an array for each aggregate */
	size_t room;

	/* A group's number is good until this changes. */
	uint64 generation;
	uint64 keys_offered; /* in this generation */
	bool passes_through; /* hardly any keys repeat, so they go to disk without being looked up */

	/* If set, it takes the groups that do not fit, in place of the disk. */
	void (*drain)(void *context);
	void *drain_context;

	/* Until the exchange.  Groups whose first fields are alike, by "kin", go to one member. */
	Team *team;
	const KeyLayout *kin;

	Spill *spill; /* that is being written */
	int level;
	List *waiting; /* spills with parts to read, the one to read first at the end */
	bool is_read;
} GroupTable;

/* It lives in a context of its own below the current one, and needs group_table_end(). */
extern GroupTable *group_table_make(const KeyLayout *layout, List *aggregates, size_t memory_limit,
									size_t spill_memory);
extern void group_table_end(GroupTable *table);

/* Gives the number of each key's group, which is made if it is new. */
extern void group_table_find(GroupTable *table, const HashedKey *keys, uint32 count,
							 uint32 *groups);

/* The same for a table with no aggregates, which has no use for the numbers. */
extern void group_table_add(GroupTable *table, const HashedKey *keys, uint32 count);

static inline void *
group_state(const GroupTable *table, int aggregate, uint32 group)
{
	const Aggregate *which = list_nth(table->aggregates, aggregate);

	return table->states[aggregate] + (size_t) group * which->kind->state_size;
}

extern size_t group_table_memory(const GroupTable *table);
extern void group_table_spill(GroupTable *table);

/* After the last addition: has the aggregates put what they have held back into the states. */
extern void group_table_settle(GroupTable *table);

/* After the last addition, if there is a team: swaps its groups for this member's share of all. */
extern void group_table_exchange(GroupTable *table);

/* Brings all of that share into the table at once; false if it does not fit. */
extern bool group_table_gather(GroupTable *table);

/*
 * After the last addition, each call brings more of the groups into the table, whole and for the
 * only time.  False when there are no more.
 */
extern bool group_table_next_part(GroupTable *table);

#endif
