/*
 * tracking.h
 *		What a table's triggers say about the filters that track it; passing its rows to one.
 *
 * The triggers of one tracking are named STEM_ROLE.  Their WHEN conditions name the filter and the
 * column.  Unlike arguments, a condition follows a rename, is adapted to each partition, and makes
 * PostgreSQL refuse to drop what it names.
 */
#ifndef BITMAP_PG_SHARED_TRACKING_H
#define BITMAP_PG_SHARED_TRACKING_H

#include "storage/buffile.h"
#include "utils/reltrigger.h"

#include "pg/shared_filter/table.h"

#define TRACK_FUNCTION "bitmap_track"

typedef struct Tracking
{
	char *stem;
	SharedTarget filter;
	AttrNumber column; /* invalid for a statement's trigger */
	bool is_inherited; /* from a partitioned table */
} Tracking;

extern char *trigger_name(const char *stem, const char *role);
extern bool has_trigger(Oid source, const char *stem, const char *role);

/* For a trigger of TRACK_FUNCTION. */
extern Tracking tracking_of_trigger(const Trigger *trigger);

/* The table's triggers of TRACK_FUNCTION, as a list of Tracking: all, or only those for INSERT. */
extern List *trackings_of(Relation rel, Oid schema, bool one_for_each);

/* The first in the list with that stem, or NULL. */
extern const Tracking *tracking_named(List *trackings, const char *stem);

/*
 * Adds the keys of a table's own rows, or, given a file, saves them there for removal.  The
 * caller's lock keeps writers out.
 */
extern void tracking_pass_rows(const Tracking *tracking, Relation source, BufFile *removals);
extern void tracking_remove_keys(SharedTarget filter, BufFile *removals);

#endif
