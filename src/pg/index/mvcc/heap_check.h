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

typedef struct ChangedPages
{
	double noted; /* this process could now settle them without a visit */
	double others;
} ChangedPages;

/* For the planner.  It samples the table's "blocks", and reads only the visibility map. */
extern ChangedPages estimate_changed_pages(Relation heap, BlockNumber blocks);

#endif
