/*
 * union_scan.h
 *		The union of a subquery's sets: what set_join.c and union_scan.c share.
 */
#ifndef BITMAP_PG_UNION_SCAN_H
#define BITMAP_PG_UNION_SCAN_H

#include "nodes/extensible.h"

/* A plan has the columns of its one child.  Its custom_private lists the position of the set. */
#define UNION_SCAN_NAME "BitmapUnion"

extern const CustomScanMethods union_scan_methods;

#endif
