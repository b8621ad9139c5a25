/*
 * pager.h
 *		Finds the rows of a page among a pipeline's items.
 *
 * Each segment gives only its own first rows, among those that come before the last row so far.
 * They are sorted with their places in the table, and a row is fetched when it is returned.
 *
 * For a deep offset a survey comes first.  It reads the segments once more, and counts rows by the
 * first key, which gives two values that the page lies between.  The rows before the first of those
 * are then counted, and not sorted.
 *
 * In a team, each member finds the first of its own rows, and one of them sorts all those.
 */
#ifndef BITMAP_PG_PAGER_H
#define BITMAP_PG_PAGER_H

#include "pg/index/exec/page_order.h"
#include "pg/index/exec/page_sort.h"
#include "pg/index/exec/pipeline.h"

/* If too few of a segment's first rows pass the checks, so many times more are tried next. */
#define TRIAL_GROWTH 8

#define SURVEYED_OFFSET_MIN 500

/* A segment reports to the survey about so many times before it reaches the page's end. */
#define SURVEY_STEPS 128

typedef struct Pager
{
	PagePlan plan;
	Pipeline *pipeline;
	List *terms; /* of the pipeline's outputs, which begin with the keys */
	PageOrder order;
	PageSort sort;
	TupleTableSlot *candidate;

	int64 offset;
	int64 end;     /* the offset plus the limit */
	int64 skipped; /* rows of the offset that were only counted */
	int64 total;

	/* The survey's first keys.  Either slot may be empty. */
	TupleTableSlot *lower;
	TupleTableSlot *upper;
	bool is_surveyable;
	int64 uncertainty; /* how many rows may lie before a value without having been reported */

	uint64 rows_sorted;
	uint64 rows_fetched;
} Pager;

/* The descriptor has the pipeline's outputs, then the fetched columns, and last the total. */
extern void pager_init(Pager *pager, PagePlan plan, Pipeline *pipeline, TupleDesc descriptor);
extern void pager_stop(Pager *pager);

/*
 * Neither number is above ALL_TUPLES, and the limit is positive.  The team may be NULL.  False if
 * another member has the page.
 */
extern bool pager_find(Pager *pager, int64 offset, int64 limit, Team *team);

/* False at the end.  The values last until the next call. */
extern bool pager_next(Pager *pager, Datum *values, bool *nulls);

#endif
