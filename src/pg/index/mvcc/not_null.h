/*
 * not_null.h
 *		Says whether a NOT NULL constraint can be trusted for the rows that a snapshot sees.
 */
#ifndef BITMAP_PG_NOT_NULL_H
#define BITMAP_PG_NOT_NULL_H

#include "utils/relcache.h"
#include "utils/snapshot.h"

/* With no snapshot, it says only whether the column has such a constraint now. */
extern bool column_is_never_null(Relation table, AttrNumber column, Snapshot snapshot);

#endif
