/*
 * am.h
 *		The callbacks of the access method "bitmap".
 */
#ifndef BITMAP_PG_AM_H
#define BITMAP_PG_AM_H

#include "access/amapi.h"
#include "nodes/execnodes.h"

/* handler.c */
extern void define_index_options(void);

/* build.c */
extern IndexBuildResult *bitmap_am_build(Relation heap, Relation rel, IndexInfo *info);
extern void bitmap_am_build_empty(Relation rel);

/* insert.c */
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

#endif
