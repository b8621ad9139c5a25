/*
 * json_search.h
 *		Answers the operators of jsonb, on a whole column or at a path, from the column's keys.
 */
#ifndef BITMAP_PG_JSON_SEARCH_H
#define BITMAP_PG_JSON_SEARCH_H

#include "pg/index/exec/search.h"

/* Keeps the rows for which the search holds for some of its values, or those for which for none. */
extern void json_search_narrow(const Search *search, Column *keys, bool truth, Word *marks);

#endif
