/*
 * track.h
 *		Creating and dropping the triggers that keep a shared filter current with a column.
 */
#ifndef BITMAP_PG_SHARED_TRACK_H
#define BITMAP_PG_SHARED_TRACK_H

#include "pg/shared_filter/table.h"

extern void track_column(SharedTarget filter, Oid source, const char *column);
extern void untrack_column(SharedTarget filter, Oid source, const char *column);

/* Completes a tracking whose row triggers are in place, in a table and all its partitions. */
extern void cover_partitions(SharedTarget filter, const char *stem, Oid top, bool fill);

/*
 * Completes the triggers that CREATE TRIGGER, ENABLE TRIGGER or version 1.1 has left on one table,
 * so that they fire under any session_replication_role and note their keys.  False if it has none.
 */
extern bool complete_triggers(Oid source, Oid schema);

/* After ENABLE TRIGGER: adds the keys of each table whose triggers were off until this command. */
extern void resume_trackings(Oid top, Oid schema);

/* Disables the filter's triggers for INSERT, so that every probe is true until it is filled again.
 */
extern void suspend_trackings(SharedTarget filter);

/* Drops the statement triggers that have lost their row triggers, there and in all partitions. */
extern void drop_idle_triggers(Oid top, Oid schema);

#endif
