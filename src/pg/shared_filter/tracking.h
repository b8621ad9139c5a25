/*
 * tracking.h
 *		What a table's triggers say about the filters that track it.
 *
 * The triggers of one tracking are named STEM_ROLE.  Their WHEN conditions name the filter and the
 * column.  Unlike arguments, a condition follows a rename, is adapted to each partition, and makes
 * PostgreSQL refuse to drop what it names.  For a new key, the condition also calls NOTE_FUNCTION.
 */
#ifndef BITMAP_PG_SHARED_TRACKING_H
#define BITMAP_PG_SHARED_TRACKING_H

#include "utils/reltrigger.h"

#include "pg/shared_filter/table.h"

#define TRACK_FUNCTION "bitmap_track"
#define NOTE_FUNCTION "bitmap_track_key"

typedef struct Tracking
{
	char *stem;
	SharedTarget filter;
	AttrNumber column; /* invalid for a statement's trigger */
	bool is_inherited; /* from a partitioned table */
	bool notes_keys;   /* the condition calls NOTE_FUNCTION */
	bool trims_keys;   /* the condition casts the column to bpchar; see compared_key_type() */
} Tracking;

/* A whole tracking has one for INSERT and one for UPDATE. */
#define ADDING_TRIGGERS 2

static inline bool
is_same_tracking(const Tracking *a, const Tracking *b)
{
	return a->filter.relid == b->filter.relid && a->column == b->column;
}

extern char *trigger_name(const char *stem, const char *role);
extern bool has_trigger(Oid source, const char *stem, const char *role);

extern Oid track_function(Oid schema);

/*
 * The type by whose rules the column's values become keys.  It is read from the conditions, since
 * the trackings that version 1.1 made of a varchar keep its trailing spaces.
 */
extern Oid tracking_key_type(const Tracking *tracking, Oid column_type);

/* For a trigger of TRACK_FUNCTION.  If it was made by hand, these return false or raise an error.
 */
extern bool read_tracking(const Trigger *trigger, Tracking *tracking);
extern Tracking tracking_of_trigger(const Trigger *trigger);

/* Whether this is a row trigger for INSERT or UPDATE, without which the filter would miss keys. */
extern bool trigger_adds_keys(const Trigger *trigger);

/* Whether it is disabled, or fires only for a replica. */
extern bool trigger_is_off(const Trigger *trigger);

/* Also true if it was enabled unseen by the event trigger, which would have made it fire always. */
extern bool trigger_is_in_doubt(const Trigger *trigger, const Tracking *tracking);

/* The table's triggers of TRACK_FUNCTION, as a list of Tracking: all, or only those for INSERT. */
extern List *trackings_of(Relation rel, Oid schema, bool one_for_each);

/* The first in the list with that stem, or NULL. */
extern const Tracking *tracking_named(List *trackings, const char *stem);

/* A row of pg_trigger.  Of "trigger", only what the functions above read is filled in. */
typedef struct TriggerRow
{
	Trigger trigger;
	Tracking tracking;
	HeapTuple version;
} TriggerRow;

/*
 * The table's triggers of TRACK_FUNCTION, or only those that add keys.  They are as a snapshot sees
 * them, or as they are now if it is NULL.  The table need not be locked.
 */
extern List *triggers_of(Oid source, Oid schema, Snapshot snapshot);
extern List *adding_triggers_of(Oid source, Oid schema, Snapshot snapshot);

/* The OIDs of at most "limit" triggers that depend on a table or a function. */
extern List *dependent_triggers(Oid catalog, Oid object, int limit);

/* The sorted OIDs of the tables of all those triggers.  None is locked. */
extern List *dependent_tables(Oid catalog, Oid object);

#endif
