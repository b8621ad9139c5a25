/*
 * probe_path.h
 *		The planner's side of the probe scan.
 */
#ifndef BITMAP_PG_PROBE_PATH_H
#define BITMAP_PG_PROBE_PATH_H

#include "nodes/pathnodes.h"

extern void add_probe_paths(PlannerInfo *root, RelOptInfo *rel);

#endif
