/*
 * worker_choice.h
 *		Lets parallel workers aggregate the rows of a set that turns out large.
 */
#ifndef BITMAP_PG_WORKER_CHOICE_H
#define BITMAP_PG_WORKER_CHOICE_H

#include "nodes/pathnodes.h"

/* The arguments are those of create_upper_paths_hook, at UPPERREL_GROUP_AGG. */
extern void add_worker_choice(PlannerInfo *root, RelOptInfo *input, RelOptInfo *groups,
							  const GroupPathExtraData *extra);

#endif
