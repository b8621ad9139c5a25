/*
 * heap_check.h
 *		Checks the rows of table pages that are not all-visible against a snapshot.
 */
#ifndef BITMAP_PG_HEAP_CHECK_H
#define BITMAP_PG_HEAP_CHECK_H

#include "pg/index/mvcc/visibility.h"

/* Clears the marks of the blocks' rows that are not visible.  It overwrites "blocks". */
extern void check_changed_pages(Visibility *visibility, const TidMap *map, BlockRows *blocks,
								uint32 count, Word *marks);

/*
 * For the planner: how many of the table's changed pages this process could now settle without a
 * visit.  It looks at a sample of the table's "blocks", and reads only the visibility map.
 */
extern double pages_needing_no_visit(Relation heap, BlockNumber blocks);

#endif
