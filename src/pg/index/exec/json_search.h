/*
 * json_search.h
 *		Answers the operators of jsonb, on a whole column or at a path, from the column's keys.
 */
#ifndef BITMAP_PG_JSON_SEARCH_H
#define BITMAP_PG_JSON_SEARCH_H

#include "pg/index/exec/search.h"

/* With so many times more elements to test than rows, it is the rows that are tested. */
#define ELEMENTS_PER_TESTED_ROW 8

/* Keeps the rows for which the search holds for some of its values, or those for which for none. */
extern void json_search_narrow(const Search *search, Column *keys, bool truth, Word *marks);

/*
 * How many objects and arrays a search for "part" tests one by one, since they are elements.  With
 * no "keys", it is 0 only if that is so in any segment.
 */
extern double json_elements_to_test(Column *keys, Span path, Datum part);

#endif
