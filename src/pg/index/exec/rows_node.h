/*
 * rows_node.h
 *		Custom Scan (BitmapRows): rows from a bitmap index, without reading the table.
 */
#ifndef BITMAP_PG_ROWS_NODE_H
#define BITMAP_PG_ROWS_NODE_H

#include "pg/index/exec/pipeline.h"

extern const CustomScanMethods rows_scan_methods;

/* NULL unless the node is a BitmapRows. */
extern Pipeline *pipeline_of_node(PlanState *node);

/* For the rescan of a node that runs its child's pipeline. */
extern void rescan_rows_node(PlanState *parent, PlanState *child);

#endif
