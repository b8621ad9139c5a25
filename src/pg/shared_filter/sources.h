/*
 * sources.h
 *		Where a shared filter's keys come from: the columns that it tracks, and a subscription.
 */
#ifndef BITMAP_PG_SHARED_SOURCES_H
#define BITMAP_PG_SHARED_SOURCES_H

#include "pg/shared_filter/table.h"

typedef struct FilterSources
{
	bool tracks;      /* some table has a trigger for it, if only a part of a tracking */
	List *key_types;  /* of the tracked columns, from compared_key_type(); NIL if there is none */
	Oid subscription; /* that writes the filter's rows, if one does */

	/* A column whose "=" is not that of bytes, which version 1.1 agreed to track. */
	Oid inexact_table;
	AttrNumber inexact_column;
} FilterSources;

/* The result is valid until the next call of a function of this file. */
extern const FilterSources *sources_of(SharedTarget filter);

/* Also says whether the filter, as a snapshot sees it, has the keys of the rows that it sees. */
extern const FilterSources *sources_for_probe(SharedTarget filter, Snapshot snapshot,
											  bool *is_complete);

/* The OIDs of the tables, each partition among them.  None is locked. */
extern List *tracked_tables(Oid filter);

/* A subscription would overwrite whatever was written here, so that keys would be lost. */
extern void require_not_subscribed(SharedTarget filter);

/* Copies of the rows of pg_subscription_rel, as a snapshot sees them, or as they are if it is NULL.
 */
extern List *subscribed_tables(Snapshot snapshot);

#endif
