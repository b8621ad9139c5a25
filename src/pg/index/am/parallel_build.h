/*
 * parallel_build.h
 *		Builds an index with the help of parallel workers.
 */
#ifndef BITMAP_PG_PARALLEL_BUILD_H
#define BITMAP_PG_PARALLEL_BUILD_H

#include "access/genam.h"
#include "nodes/execnodes.h"

#include "pg/index/storage/change.h"

/*
 * Adds segments with all of the table's rows to the change.  False, with nothing done, if the build
 * should have no worker or can get none.
 */
extern bool build_in_parallel(Relation heap, IndexInfo *info, Change *change,
							  IndexBuildResult *result);

#endif
