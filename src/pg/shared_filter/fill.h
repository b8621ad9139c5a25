/*
 * fill.h
 *		Passing all the rows of a table to a filter that tracks it.
 */
#ifndef BITMAP_PG_SHARED_FILL_H
#define BITMAP_PG_SHARED_FILL_H

#include "storage/buffile.h"

#include "pg/shared_filter/batch.h"
#include "pg/shared_filter/tracking.h"

/*
 * Adds the keys of a table's own rows, or, given a file, saves them there for removal.  The
 * caller's lock keeps writers out.  Rows that the snapshot "known" sees are skipped, unless it is
 * NULL.
 */
extern void tracking_pass_rows(const Tracking *tracking, Relation source, Snapshot known,
							   BufFile *removals);
extern void tracking_remove_keys(SharedTarget filter, BufFile *removals);

/*
 * Whether a cuckoo filter still has a copy of its own for the key of each tracked row, in the roots
 * from which a batch has removed something.  This reads all the tracked tables.
 */
extern bool has_copy_for_each_row(SharedTable *table, SharedTarget filter, const KeyBatch *removed);

/*
 * Adds the keys, or a cuckoo filter's copies, that the tracked rows need and the filter lacks.  The
 * caller's locks keep the tables' writers out.
 */
extern void add_missing_keys(SharedTarget filter);

#endif
