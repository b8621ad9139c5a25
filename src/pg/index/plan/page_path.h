/*
 * page_path.h
 *		Offers a BitmapPage node for a query's ORDER BY and LIMIT.
 */
#ifndef BITMAP_PG_PAGE_PATH_H
#define BITMAP_PG_PAGE_PATH_H

#include "pg/index/plan/refusal.h"

/* "output" is the query's final relation.  False if it gets an ordinary plan that reads rows. */
extern bool add_page_path(PlannerInfo *root, RelOptInfo *output, const FinalPathExtraData *extra,
						  Refusal *refusal);

#endif
