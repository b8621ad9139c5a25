/*
 * probe.h
 *		Probing a shared filter, which may track columns.
 */
#ifndef BITMAP_PG_SHARED_PROBE_H
#define BITMAP_PG_SHARED_PROBE_H

#include "pg/shared_filter/batch.h"

/* Answers as of the active snapshot.  "texts" has the keys as they were given, if they are text. */
extern void probe_filter(SharedTable *table, SharedTarget filter, const KeyBatch *batch,
						 const Datum *texts, Oid collation);

#endif
