/*
 * id_path.h
 *		The planner's side of the id scan.
 */
#ifndef BITMAP_PG_ID_PATH_H
#define BITMAP_PG_ID_PATH_H

#include "nodes/pathnodes.h"

/* The B-trees through which an id scan can find the key. */
extern List *indexes_for_id_scan(const RelOptInfo *rel, const Node *key);

/*
 * The caller has found a clause that tests the index's first column for membership, among the
 * table's conditions or its joins to the "outer" relations.  With NoMovementScanDirection the rows
 * come in any order.
 */
extern Path *create_id_path(PlannerInfo *root, RelOptInfo *rel, IndexOptInfo *index, Relids outer,
							ScanDirection direction);

/* Can an id scan in that direction replace the index path, and read no more rows than it? */
extern bool id_path_covers(PlannerInfo *root, const IndexOptInfo *index, ScanDirection direction,
						   const Path *path);

#endif
