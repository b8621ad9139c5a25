/*
 * choice_path.h
 *		The planner's side of the choice between two plans.
 */
#ifndef BITMAP_PG_CHOICE_PATH_H
#define BITMAP_PG_CHOICE_PATH_H

#include "pg/sets/exec/choice_scan.h"
#include "pg/sets/stats/scan_work.h"

/* A path that looks up each member of some sets. */
typedef struct Lookups
{
	Path *path;
	LookupWork work;
	double ids_max; /* the most ids that it can take */
	List *sets;
	double ids; /* how many members those are estimated to have */

	/* The share of the table's rows that the lookups leave out, since a semi join would drop them.
	 */
	Selectivity dropped;
} Lookups;

/*
 * Makes a path for a table that runs the lookups if the sets are small, and otherwise "many", whose
 * order it has.  The caller must take "many" out of its pathlist.  Returns NULL if the lookups
 * would never be the better way.
 */
extern Path *create_choice_path(PlannerInfo *root, const Lookups *few, Path *many);

/* The same with given limits, for two paths in the same order.  It has the costs of "many". */
extern Path *make_choice_path(Path *few, Path *many, Choice choice);

#endif
