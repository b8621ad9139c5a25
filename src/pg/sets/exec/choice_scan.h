/*
 * choice_scan.h
 *		The choice between two plans: what choice_path.c and choice_scan.c share.
 */
#ifndef BITMAP_PG_CHOICE_SCAN_H
#define BITMAP_PG_CHOICE_SCAN_H

#include "nodes/extensible.h"

#define CHOICE_SCAN_NAME "BitmapChoice"

/* A plan's custom_plans.  They give the same rows, in the same order if there is one. */
typedef enum Branch
{
	BRANCH_FEW, /* looks up the members of the sets */
	BRANCH_MANY /* finds rows in another way, and tests them */
} Branch;

/*
 * A plan's custom_exprs are the sets, and its custom_private is a list of these integers, which
 * count the members of all the sets.
 */
typedef enum ChoiceField
{
	CHOICE_FEW_MAX,    /* up to this many, they are looked up */
	CHOICE_TRIAL_MAX,  /* and up to this many, unless a trial of the other branch succeeds */
	CHOICE_TRIAL_ROWS, /* the rows that a trial must find */
	CHOICE_TRIAL_WORTH /* the rows that take it as long as CHOICE_TRIAL_MAX lookups */
} ChoiceField;

extern const CustomScanMethods choice_scan_methods;

#endif
