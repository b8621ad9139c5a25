/*
 * gap.h
 *		The rows that a transaction writes after it has itself turned off a tracking's trigger.
 */
#ifndef BITMAP_PG_SHARED_GAP_H
#define BITMAP_PG_SHARED_GAP_H

/* Call after a command that may have left a table, or its partitions, without a working trigger. */
extern void note_gaps(Oid top, Oid schema);

#endif
