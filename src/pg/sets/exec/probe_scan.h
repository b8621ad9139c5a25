/*
 * probe_scan.h
 *		The sequential scan for "key is in value": what probe_path.c and probe_scan.c share.
 */
#ifndef BITMAP_PG_PROBE_SCAN_H
#define BITMAP_PG_PROBE_SCAN_H

#include "nodes/extensible.h"

/* A plan's custom_exprs are the probe, and then the conditions that are checked before it. */
#define PROBE_SCAN_NAME "BitmapProbeScan"

extern const CustomScanMethods probe_scan_methods;

#endif
