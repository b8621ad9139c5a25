/*
 * trial.h
 *		Plans a statement as if its tables had bitmap indexes, and says what the plan takes of them.
 */
#ifndef BITMAP_PG_TRIAL_H
#define BITMAP_PG_TRIAL_H

#include "nodes/pathnodes.h"

#include "pg/index/advice/statement.h"
#include "pg/index/advice/table.h"

/* What a statement does with one table. */
typedef struct Use
{
	Table *table;
	Bitmapset *columns; /* that it takes from the index */
	Bitmapset *updated;
	const char *refusal; /* why the index cannot answer an aggregate or a page, or NULL */
} Use;

typedef struct Trial
{
	Cost cost;
	List *uses;
	bool hides_index;
	ErrorData *error; /* if it is set, the rest means nothing */
} Trial;

/*
 * With "with_indexes", each table has an index of its offered columns.  Its real bitmap indexes
 * are hidden either way, except partial ones.  Tables that are not yet in "tables" are added.
 */
extern Trial plan_trial(const Statement *statement, List **tables, bool with_indexes);

/* NULL if the statement does not name the table. */
extern Use *use_of_table(const Trial *trial, const Table *table);

/* For get_relation_info_hook.  It does nothing outside a trial. */
extern void add_trial_index(PlannerInfo *root, Oid table, bool is_parent, RelOptInfo *rel);

#endif
