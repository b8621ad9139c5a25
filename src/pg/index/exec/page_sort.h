/*
 * page_sort.h
 *		Keeps the first tuples of an order, and tells the last of them while tuples still come in.
 *
 * A bounded tuplesort does not tell its last tuple, and keeps no ties.  So this is an ordinary one,
 * which is sorted and cut back whenever it has doubled, and spills past work_mem.
 *
 * A tuple begins with the keys, and ends with a bigint that orders the ties.
 */
#ifndef BITMAP_PG_PAGE_SORT_H
#define BITMAP_PG_PAGE_SORT_H

#include "nodes/execnodes.h"
#include "utils/sortsupport.h"
#include "utils/tuplesort.h"

#include "pg/index/exec/description.h"
#include "pg/index/exec/parallel/team.h"

/* More tuples than there can be, and still far from overflow. */
#define ALL_TUPLES (PG_INT64_MAX / 4)

typedef struct PageSort
{
	const PagePlan *plan;
	SortSupport comparisons;
	MemoryContext memory;
	Tuplesortstate *tuples;
	TupleTableSlot *output;
	TupleTableSlot *received; /* from another member of a team */

	int64 wanted; /* it may be lowered at any time */
	int64 count;
	int64 kept; /* by the last cut */
	int64 position;

	/* No tuple is wanted that comes after the first "bound_keys" attributes of "bound". */
	TupleTableSlot *bound;
	int bound_keys;
} PageSort;

extern void page_sort_init(PageSort *sort, const PagePlan *plan, EState *estate,
						   TupleDesc descriptor);
extern void page_sort_start(PageSort *sort, int64 wanted);
extern void page_sort_stop(PageSort *sort);

extern void page_sort_set_bound(PageSort *sort, TupleTableSlot *tuple, int key_count);

/* Negative if the value comes before the bound's. */
static inline int
compare_with_bound(const PageSort *sort, int key, Datum value, bool is_null)
{
	return ApplySortComparator(value, is_null, sort->bound->tts_values[key],
							   sort->bound->tts_isnull[key], &sort->comparisons[key]);
}

/* The tuple has been deformed. */
extern void page_sort_add(PageSort *sort, TupleTableSlot *tuple);

/* Tightens the bound, if enough tuples have come in to pay for that. */
extern void page_sort_tighten(PageSort *sort);

/* Adds the wanted tuples of all the members to the sort of one.  False for the others. */
extern bool page_sort_gather(PageSort *sort, Team *team);

/* Ends the input.  Each tuple is deformed, and lasts until the next call; the last one is NULL. */
extern void page_sort_finish(PageSort *sort);
extern TupleTableSlot *page_sort_next(PageSort *sort);

#endif
