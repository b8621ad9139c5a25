/*
 * id_scan.h
 *		The custom scan for "id <@ set": what its planner (id_path.c) and executor share.
 */
#ifndef BITMAP_PG_ID_SCAN_H
#define BITMAP_PG_ID_SCAN_H

#include "nodes/extensible.h"

#define ID_SCAN_NAME "BitmapIdScan"

/*
 * A plan's custom_private is a list of Oids, since that can be copied and sent to workers.  Its
 * custom_exprs are the tests of membership, all of which a row must pass, and the comparisons that
 * bound the id, which the plan's qual has too.
 */
typedef enum IdScanField
{
	ID_SCAN_INDEX,      /* a B-tree whose first column is the id */
	ID_SCAN_COLUMN,     /* the id's number in the table */
	ID_SCAN_LOOKUP_MAX, /* for more ids than this, reading all rows is cheaper */
	ID_SCAN_DIRECTION   /* in the index, or NoMovementScanDirection if any order will do */
} IdScanField;

extern const CustomScanMethods id_scan_methods;

/* How many ids the scan would have to look up.  It then starts from its first row. */
extern int64 id_scan_count_members(PlanState *node);

#endif
