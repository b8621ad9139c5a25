/*
 * choice_path.h
 *		The planner's side of the choice between two plans.
 */
#ifndef BITMAP_PG_CHOICE_PATH_H
#define BITMAP_PG_CHOICE_PATH_H

#include "pg/sets/stats/scan_work.h"

/* A path's custom_private. */
#define SETS_OF(private) ((List *) linitial(private))
#define FIELDS_OF(private) ((List *) lsecond(private))

/* A way to the rows that looks up each member of some sets. */
typedef struct Lookups
{
	Path *path;
	LookupWork work;
	double ids_max; /* it must not be given more */
	List *sets;
	double ids; /* how many members those are estimated to have */
} Lookups;

/*
 * A path that runs the lookups if the sets are small, and otherwise "many", whose order it has.  It
 * takes over "many", which must then be in no list of paths.  NULL if no set could be so small.
 */
extern Path *create_choice_path(PlannerInfo *root, const Lookups *few, Path *many);

/*
 * The same with these ChoiceFields, for paths that have the same order.  It costs what "many" does.
 */
extern Path *make_choice_path(Path *few, Path *many, List *sets, List *fields);

#endif
