/*
 * aggregate_node.h
 *		Custom Scan (BitmapAggregate): groups and aggregates of a BitmapRows node's items.
 */
#ifndef BITMAP_PG_AGGREGATE_NODE_H
#define BITMAP_PG_AGGREGATE_NODE_H

#include "nodes/extensible.h"

extern const CustomScanMethods aggregate_scan_methods;

#endif
