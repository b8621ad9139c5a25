/*
 * wal_watch.h
 *		Learns from the WAL which pages have changed, so that the others need no visit.
 */
#ifndef BITMAP_PG_WAL_WATCH_H
#define BITMAP_PG_WAL_WATCH_H

#include "pg/index/mvcc/page_notes.h"

/* What one snapshot has asked of the WAL.  Start it as all zeros. */
typedef struct WalRequest
{
	uint64 flush_cost; /* once a flush has been found necessary */
	bool is_met;
} WalRequest;

/*
 * Reads the WAL that the snapshot depends on, if that is possible, and cheaper than the "visits"
 * that it may spare, of which "reads" would not find their page in shared buffers.  Returns whether
 * the request is now met, so that wal_vouches_for() may be asked for this snapshot.
 */
extern bool wal_catch_up(WalRequest *request, Snapshot snapshot, uint32 visits, uint32 reads);

/* A guess at whether a wide query would now read the WAL. */
extern bool wal_may_catch_up(void);

/* Has the page been left alone, by every transaction that the snapshot sees, since its visit? */
extern bool wal_vouches_for(const PageNote *note);

/* The note's page is locked, and the note is true of it. */
extern void wal_watch_page(PageNote *note);

#endif
