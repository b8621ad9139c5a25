/*
 * page_order.h
 *		Narrows a segment's rows by the sort keys of a page, on codes and with no sorting.
 *
 * That works for the leading keys that are columns in the order of their dictionaries.  Values that
 * are equal but not identical, as 1.0 and 1.00 are, have several codes and still tie.
 */
#ifndef BITMAP_PG_PAGE_ORDER_H
#define BITMAP_PG_PAGE_ORDER_H

#include "index/ranking.h"
#include "pg/index/exec/scope.h"

typedef struct PageOrder
{
	const Scope *scope;
	const SortKeyPlan *keys;
	int coded_keys;
	bool may_cut_ties; /* among rows that tie on the coded keys, the first ones come first */
} PageOrder;

/* For the segment at hand. */
extern Ranking ranking_of_key(const PageOrder *order, int key);
extern NullableDatum value_of_key(const PageOrder *order, int key, uint32 code);

/* Drops the rows that come after a tuple's first "key_count" attributes. */
extern void drop_rows_after(const PageOrder *order, TupleTableSlot *bound, int key_count,
							Word *marks);

/* Drops the rows whose first key comes before the tuple's, and returns how many they were. */
extern uint32 drop_rows_before(const PageOrder *order, TupleTableSlot *bound, Word *marks);

/* Keeps the first "count" rows, and those that may tie with the last of them. */
extern void keep_first_rows(const PageOrder *order, int64 count, Word *marks);

#endif
