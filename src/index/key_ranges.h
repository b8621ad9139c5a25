/*
 * key_ranges.h
 *		Finds keys in a dictionary that is sorted by its bytes, and the rows that have them.
 *
 * A document is a list of such keys.  Those with one prefix have neighbouring codes.
 */
#ifndef BITMAP_INDEX_KEY_RANGES_H
#define BITMAP_INDEX_KEY_RANGES_H

#include "index/code_set.h"
#include "index/row_reader.h"

extern CodeRange codes_with_prefix(Column *keys, Span prefix);

/* At most one code. */
extern CodeRange codes_of_key(Column *keys, Span key);

/* They keep the rows that have any of the codes. */
extern void narrow_to_keys(Column *keys, CodeSet codes, Word *marks);
extern void narrow_to_range(Column *keys, CodeRange range, Word *marks);

/* The codes are in the row's order, and last until the visitor returns. */
typedef void RowKeysVisitor(void *context, uint32_t row, RowCodes codes);

/* Visits each marked row that has codes in either range, with those codes alone. */
extern void each_row_with_keys(Column *keys, const Word *marks, CodeRange one, CodeRange other,
							   RowKeysVisitor *visit, void *context);

#endif
