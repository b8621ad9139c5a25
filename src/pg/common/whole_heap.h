/*
 * whole_heap.h
 *		Says whether a custom scan may read a table's heap and indexes by itself.
 */
#ifndef BITMAP_PG_WHOLE_HEAP_H
#define BITMAP_PG_WHOLE_HEAP_H

#include "nodes/extensible.h"
#include "nodes/pathnodes.h"

static inline bool
is_custom(const Path *path, const char *name)
{
	return IsA(path, CustomPath) &&
		   strcmp(((const CustomPath *) path)->methods->CustomName, name) == 0;
}

/*
 * Are the relation's rows exactly those in its heap?  False for a parent of partitions or
 * children, so ask about each of them.  Call it after the hook that was there before, from
 * set_rel_pathlist_hook or any later hook.
 */
extern bool heap_is_whole_table(PlannerInfo *root, const RelOptInfo *rel);

#endif
