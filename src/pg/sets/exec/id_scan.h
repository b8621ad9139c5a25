/*
 * id_scan.h
 *		The custom scan for "id <@ set": what its planner (id_path.c) and executor share.
 */
#ifndef BITMAP_PG_ID_SCAN_H
#define BITMAP_PG_ID_SCAN_H

#include "nodes/extensible.h"

#define ID_SCAN_NAME "BitmapIdScan"

/*
 * A plan's custom_exprs are the tests of membership, all of which a row must pass, and the
 * comparisons that bound the id, which are in its qual too.  This is the rest of the plan.
 */
typedef struct IdScanPlan
{
	Oid index;               /* a B-tree whose first column is the id */
	AttrNumber column;       /* the id's number in the table */
	int lookup_max;          /* for more ids than this, reading all rows is cheaper */
	ScanDirection direction; /* NoMovementScanDirection if any order will do */
} IdScanPlan;

/* An IdScanPlan as the custom_private of a path or a plan. */
extern List *id_scan_encode(IdScanPlan plan);
extern IdScanPlan id_scan_decode(const List *encoded);

extern const CustomScanMethods id_scan_methods;

/* How many ids the scan would have to look up.  Afterwards it starts from its first row. */
extern int64 id_scan_count_members(PlanState *node);

#endif
