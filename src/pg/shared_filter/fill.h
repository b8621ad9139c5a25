/*
 * fill.h
 *		Passing all the rows of a table to a filter that tracks it.
 */
#ifndef BITMAP_PG_SHARED_FILL_H
#define BITMAP_PG_SHARED_FILL_H

#include "storage/buffile.h"

#include "pg/shared_filter/tracking.h"

/*
 * Adds the keys of a table's own rows, or, given a file, saves them there for removal.  The
 * caller's lock keeps writers out.
 */
extern void tracking_pass_rows(const Tracking *tracking, Relation source, BufFile *removals);
extern void tracking_remove_keys(SharedTarget filter, BufFile *removals);

#endif
