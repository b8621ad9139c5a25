/*
 * index_paths.h
 *		The planner's hooks into the index's own nodes, and their settings.
 */
#ifndef BITMAP_PG_INDEX_PATHS_H
#define BITMAP_PG_INDEX_PATHS_H

#include "nodes/pathnodes.h"

/* The settings bitmap.enable_index_aggregate and bitmap.explain_declined. */
extern bool enable_index_aggregate;
extern bool explain_declined;

extern void add_index_scan_paths(PlannerInfo *root, RelOptInfo *rel);
extern void add_index_join_paths(PlannerInfo *root, RelOptInfo *join, RelOptInfo *outer,
								 RelOptInfo *inner, JoinType type, List *clauses);
extern void add_index_upper_paths(PlannerInfo *root, UpperRelationKind stage, RelOptInfo *input,
								  RelOptInfo *output, void *extra);

#endif
