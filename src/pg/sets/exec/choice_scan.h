/*
 * choice_scan.h
 *		The choice between two plans: what choice_path.c and choice_scan.c share.
 */
#ifndef BITMAP_PG_CHOICE_SCAN_H
#define BITMAP_PG_CHOICE_SCAN_H

#include "nodes/extensible.h"

#define CHOICE_SCAN_NAME "BitmapChoice"

/* A plan's custom_plans.  They lead to the same rows, in the same order if there is one. */
typedef enum Branch
{
	BRANCH_FEW, /* looks up the members of the sets */
	BRANCH_MANY /* finds the rows as PostgreSQL would have */
} Branch;

/* What a choice needs to know besides its branches.  The limits count the members of all sets. */
typedef struct Choice
{
	List *sets;      /* their expressions */
	List *filter;    /* the qual of BRANCH_MANY, if the choice evaluates it for that branch */
	int few_max;     /* up to this many members are looked up */
	int trial_max;   /* so are up to this many, unless a trial of BRANCH_MANY succeeds */
	int trial_rows;  /* how many rows a trial must find; 0 if there is no trial */
	int trial_worth; /* how many rows BRANCH_MANY reads in the time of trial_max lookups */
} Choice;

/* A Choice as a list of expressions: a path's custom_private, and a plan's custom_exprs. */
extern List *choice_encode(Choice choice);
extern Choice choice_decode(const List *encoded);

extern const CustomScanMethods choice_scan_methods;

#endif
