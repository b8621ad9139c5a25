/*
 * narrow.h
 *		The way from values to rows: each call clears the marks of the rows that do not qualify.
 */
#ifndef BITMAP_INDEX_NARROW_H
#define BITMAP_INDEX_NARROW_H

#include "index/code_set.h"

/* Keeps the rows that have a code of the set, as their value or as one of their elements. */
extern void narrow_to_codes(Column *column, CodeSet codes, Word *marks);

/* The same for a plain column, given a mark for each code of the set, which it may change. */
extern void narrow_to_marked_codes(Column *column, Word *members, Word *marks);

/* Keeps the rows that have no code of the set. */
extern void narrow_from_codes(Column *column, CodeSet codes, Word *marks);

/* Keeps the rows of a multiple column whose list is NULL, or those whose list is not. */
extern void narrow_to_null_lists(Column *column, bool is_null, Word *marks);
extern void narrow_to_empty_lists(Column *column, Word *marks);

#endif
