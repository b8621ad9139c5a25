/*
 * node.h
 *		Custom Scan (BitmapAggregate): groups and aggregates from bitmap indexes.
 */
#ifndef BITMAP_PG_AGG_NODE_H
#define BITMAP_PG_AGG_NODE_H

#include "nodes/extensible.h"
#include "nodes/pathnodes.h"

#include "pg/index/storage/columns.h"

/*
 * The lists in custom_private.  custom_exprs has a list for each part: see part.h.  A part with
 * no index is read by the next of custom_plans, whose output is its columns.
 */
typedef enum PlanItem
{
	PLAN_SORT_OPERATORS,
	PLAN_SETS,
	PLAN_TABLES,
	PLAN_INDEXES
} PlanItem;

#define AGGREGATE_SCAN_NAME "BitmapAggregate"

extern const CustomScanMethods aggregate_scan_methods;

/* The settings bitmap.enable_index_aggregate and bitmap.explain_declined. */
extern bool enable_index_aggregate;
extern bool explain_declined;

/* path.c, for create_upper_paths_hook. */
extern void add_aggregate_path(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input,
							   RelOptInfo *output);

#endif
