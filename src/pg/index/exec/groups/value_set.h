/*
 * value_set.h
 *		Aggregates that need each of a group's values once: those with DISTINCT, and percentiles.
 *
 * Their argument is grouped by as if it were one more key, in a table of its own.  At the end that
 * table's groups are added to the real ones, and so both keep to work_mem in the same way.
 */
#ifndef BITMAP_PG_VALUE_SET_H
#define BITMAP_PG_VALUE_SET_H

#include "pg/index/exec/groups/pass.h"

typedef struct ValueSet
{
	KeyLayout layout; /* the grouping set's keys, and then the values */
	int group_key_count;
	int table; /* in the pool, as is the table of the real groups */
	int group_table;
	List *aggregates;          /* their numbers in that */
	const AggregatePlan *plan; /* of the first; the others have the same arguments and FILTER */

	/* How each field is sorted, if the values are wanted in order.  Their table then counts. */
	const KeyPlan **orders;

	struct Delivery *delivery; /* during a run */
} ValueSet;

/* After the pool's tables are made.  What it allocates is in a context below the current one. */
extern void value_set_start(ValueSet *set, TablePool *pool);
extern void value_set_stop(ValueSet *set);

/* Empties the values' table into the groups' table. */
extern void value_set_finish(ValueSet *set);

#endif
