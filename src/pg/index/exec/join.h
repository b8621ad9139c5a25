/*
 * join.h
 *		Joins items with a lookup.
 *
 * While no key has several entries, a lookup is a function of its keys.  The join is then only a
 * condition on the segment's rows, and an item's entry is found when one of its columns is wanted.
 * Otherwise the join makes an item for each pair.
 */
#ifndef BITMAP_PG_JOIN_H
#define BITMAP_PG_JOIN_H

#include "pg/index/exec/lookup_table.h"
#include "pg/index/exec/term.h"

typedef struct LookupJoin
{
	LookupAccess access;
	LookupTable table;
	int number; /* of the lookup */
	int gives;  /* JoinOutputs */
	List *keys; /* terms of the items' side */
	List *conditions;
	Needs key_needs;
	const Input *key_input; /* if the keys have just one, and it has classes */

	bool *matched; /* by entry, if the join gives entries */

	/* For each class of "key_input" in this segment, its entry plus one, or 0. */
	uint64 segment_number;
	uint32 *known_entries;
} LookupJoin;

/* The table's keys and columns are the expressions of "entries", in that order. */
extern LookupJoin *join_make(Scope *scope, int number, const StepPlan *plan, List *expressions,
							 List *entries);

/* Call it whenever the table has been filled, or holds another part. */
extern void join_forget_matches(LookupJoin *join);

/* Is it only a condition on rows?  Then join_narrow() may be used, and otherwise join_items(). */
extern bool join_is_condition(const LookupJoin *join);
extern bool join_is_blind(const LookupJoin *join);
extern void join_narrow(LookupJoin *join, Scope *scope, Word *marks);

/* Before join_items(): drops rows that can have no entry, where that is quick.  It is blind. */
extern void join_sieve(const LookupJoin *join, Scope *scope, Word *marks);

extern void join_items(LookupJoin *join, Items *items, ItemsVisitor *visit, void *context);

/* After all rows: gives the entries that it owes, each with the one item, which is all NULLs. */
extern void join_entries(LookupJoin *join, Items *nulls, ItemsVisitor *visit, void *context);

#endif
