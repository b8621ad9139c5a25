/*
 * pass.h
 *		Adds the rows of one segment to a query's groups.
 */
#ifndef BITMAP_PG_AGG_PASS_H
#define BITMAP_PG_AGG_PASS_H

#include "pg/index/exec/groups.h"
#include "pg/index/exec/part.h"

/*
 * The marked rows are visible, and meet the part's conditions.  "memory" is for FILTER's searches.
 */
extern void aggregate_segment(Groups *groups, const Part *part, Segment *segment, const Word *marks,
							  MemoryContext memory);

#endif
