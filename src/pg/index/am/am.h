/*
 * am.h
 *		The callbacks of the access method "bitmap".
 */
#ifndef BITMAP_PG_AM_H
#define BITMAP_PG_AM_H

#include "access/amapi.h"
#include "nodes/execnodes.h"
#include "nodes/pathnodes.h"

/* handler.c */
extern void define_index_options(void);

/* insert.c */
extern IndexBuildResult *bitmap_am_build(Relation heap, Relation rel, IndexInfo *info);
extern void bitmap_am_build_empty(Relation rel);
extern bool bitmap_am_insert(Relation rel, Datum *values, bool *nulls, ItemPointer pointer,
							 Relation heap, IndexUniqueCheck unique, bool unchanged,
							 IndexInfo *info);

/* vacuum.c */
extern IndexBulkDeleteResult *bitmap_am_bulk_delete(IndexVacuumInfo *info,
													IndexBulkDeleteResult *stats,
													IndexBulkDeleteCallback is_dead, void *state);
extern IndexBulkDeleteResult *bitmap_am_vacuum_cleanup(IndexVacuumInfo *info,
													   IndexBulkDeleteResult *stats);

/* scan.c */
extern IndexScanDesc bitmap_am_begin_scan(Relation rel, int key_count, int order_count);
extern void bitmap_am_rescan(IndexScanDesc scan, ScanKey keys, int key_count, ScanKey orders,
							 int order_count);
extern int64 bitmap_am_get_bitmap(IndexScanDesc scan, TIDBitmap *tids);
extern void bitmap_am_end_scan(IndexScanDesc scan);

/* cost.c */
extern void bitmap_am_cost(PlannerInfo *root, IndexPath *path, double loop_count, Cost *startup,
						   Cost *total, Selectivity *selectivity, double *correlation,
						   double *pages);

static inline bool
plans_bitmap_index(const IndexOptInfo *info)
{
	return (void (*)(void)) info->amcostestimate == (void (*)(void)) bitmap_am_cost;
}

/* For get_relation_info_hook: lets the planner match each column with its own type's operators. */
extern void offer_btree_operators(RelOptInfo *rel);

/* What the planner asks an index about its state. */
typedef struct IndexSize
{
	double segments;
	double pending_rows;
} IndexSize;

extern IndexSize index_size(Oid index);

/* Of opening the index, and of testing so many conditions on all its rows. */
extern Cost cost_of_searching(const IndexOptInfo *info, IndexSize size, double conditions);

#endif
