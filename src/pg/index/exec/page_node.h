/*
 * page_node.h
 *		Custom Scan (BitmapPage): ORDER BY with LIMIT, in place of a Sort and a Limit.
 */
#ifndef BITMAP_PG_PAGE_NODE_H
#define BITMAP_PG_PAGE_NODE_H

#include "nodes/extensible.h"

extern const CustomScanMethods page_scan_methods;

#endif
