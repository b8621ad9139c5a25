/*
 * size.h
 *		How large an index would be.
 */
#ifndef BITMAP_PG_SIZE_H
#define BITMAP_PG_SIZE_H

#include "pg/index/advice/table.h"

/* In bytes, roughly.  NaN if the table, or a partition that has rows, has no statistics. */
extern double estimate_index_size(const Table *table, const Bitmapset *columns);

#endif
