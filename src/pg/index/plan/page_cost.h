/*
 * page_cost.h
 *		What a BitmapPage node costs, with the reading under it.
 */
#ifndef BITMAP_PG_PAGE_COST_H
#define BITMAP_PG_PAGE_COST_H

#include "pg/index/plan/rows_path.h"

extern Cost least_cost_of_page(void);

/* Sets the path's costs.  Its rows are those that it returns, after "offset" others. */
extern void cost_page(Path *path, const PagePlan *plan, const RowsPath *rows, double offset);

#endif
