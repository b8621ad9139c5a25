/*
 * pass.h
 *		One pass over a segment's rows, which adds them to one table of groups.
 *
 * The aggregates of a grouping set that have the same FILTER share a pass.  If a pass reads only a
 * few columns with few values, their combinations are counted first, on the codes alone.  Keys,
 * lookups and arguments are then worked out once for each combination, and not for each row.
 */
#ifndef BITMAP_PG_PASS_H
#define BITMAP_PG_PASS_H

#include "pg/index/exec/bucketing.h"
#include "pg/index/exec/groups/group_finder.h"
#include "pg/index/exec/pipeline.h"

/* The tables of a query, which share one limit on their memory. */
typedef struct TablePool
{
	List *tables;
	size_t memory_limit;
	KeyBatch *batch;
} TablePool;

typedef struct Pass
{
	/* The caller sets these, and then calls pass_prepare(). */
	Pipeline *pipeline;
	TablePool *pool;
	int table;  /* in the pool */
	List *keys; /* terms */
	List *key_expressions;
	Term *filter;     /* or NULL */
	List *aggregates; /* their numbers in the table */
	int unnest;       /* a column that this pass alone unnests, or NO_COLUMN */

	Needs key_needs;
	GroupFinder finder;
	Bucketing *by_keys[COLUMNS_MAX];
	Bucketing *by_all[COLUMNS_MAX]; /* by the keys and the arguments */
} Pass;

/* "arguments" are the expressions of all its aggregates' arguments. */
extern void pass_prepare(Pass *pass, List *arguments);

/* The marked rows are those that the pipeline gave.  "few" may list them too. */
extern void pass_run(Pass *pass, const Word *marks, RowList few);

/* Spills the largest of the tables, if they have outgrown their memory. */
extern void pool_keep_within_memory(TablePool *pool);

#endif
