/*
 * row_comparison.h
 *		Spells a comparison of rows out, so that paging after a row takes only searches.
 */
#ifndef BITMAP_PG_ROW_COMPARISON_H
#define BITMAP_PG_ROW_COMPARISON_H

#include "nodes/primnodes.h"

/* (a, b) >= (x, y) becomes a > x OR (a = x AND b >= y).  Any other condition is left as it is. */
extern Expr *expand_row_comparison(Expr *condition);

#endif
