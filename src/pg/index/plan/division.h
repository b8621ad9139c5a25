/*
 * division.h
 *		Divides the reading of an index among the processes of a parallel plan.
 */
#ifndef BITMAP_PG_DIVISION_H
#define BITMAP_PG_DIVISION_H

#include "pg/index/plan/cost.h"

typedef struct Division
{
	RowsPath *rows; /* a partial path */
	double divisor;
	Cost filling;  /* the lookups' part of the serial path's cost */
	Cost overhead; /* what each process has in its place */
} Division;

/*
 * False if the rows cannot be divided, or if "work" is too little to gain by it.  If that is only a
 * share of the true estimate, the "discount", then the workers are charged at the same rate.
 */
extern bool divide_rows(const RowsPath *rows, Cost work, double discount, Division *division);

/*
 * The cost of visiting the pages that have changed since the table's statistics were taken.  No
 * path is charged for it, but processes that claim segments share it.  0 if that could not matter.
 */
extern Cost cost_of_unforeseen_visits(const RowsPath *rows);

/* "custom" is a copy of the serial path, or of one above it.  It becomes one process's. */
extern void make_partial(CustomPath *custom, const Division *division);

/*
 * For a partial path that gives finished rows, such as whole groups.  The Gather's own cost gets
 * the "discount" too, which one that the server makes above the same path does not.
 */
extern Path *make_gather_path(PlannerInfo *root, Path *partial, double rows, double discount);

extern void offer_partial_path(RelOptInfo *rel, Path *path);

#endif
