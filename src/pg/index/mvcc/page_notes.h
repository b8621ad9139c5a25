/*
 * page_notes.h
 *		What this process has learnt about the rows of table pages that are not all-visible.
 */
#ifndef BITMAP_PG_PAGE_NOTES_H
#define BITMAP_PG_PAGE_NOTES_H

#include "access/htup_details.h"
#include "storage/buf.h"
#include "utils/rel.h"
#include "utils/snapshot.h"

#include "bits/words.h"

#define NOTE_WORDS ((MaxHeapTuplesPerPage + 63) / 64)
#define NOTE_OFFSETS (NOTE_WORDS * 64)

/* It is true for every snapshot from "xmin" on, as long as the page's LSN is "lsn". */
typedef struct PageNote
{
	Oid table;
	Oid file; /* a copy of the table's file keeps the LSNs, and may be changed without WAL */
	BlockNumber block;
	TransactionId xmin;
	XLogRecPtr lsn;
	XLogRecPtr seen_at;       /* see wal_watch.c */
	bool is_complete;         /* no other offset leads to a visible row */
	Word visible[NOTE_WORDS]; /* bit i: the TID with offset i + 1 leads to a visible row */
} PageNote;

extern bool page_notes_are_kept(Relation heap);

/* NULL if there is none for this snapshot.  The page may have changed since. */
extern PageNote *page_note_find(Relation heap, BlockNumber block, Snapshot snapshot);

/* The same for whichever snapshot, and so only for an estimate. */
extern PageNote *page_note_latest(Relation heap, BlockNumber block);

/* Reads a locked page.  The note lasts until the next is taken. */
extern PageNote *page_note_take(Relation heap, Buffer buffer, Snapshot snapshot);

/* The page of a file in this database may have changed, so its note's "seen_at" is cleared. */
extern void page_note_doubt(Oid file, BlockNumber block);

extern uint32 page_note_count(void);

/* The same question for one TID of a locked page, without a note. */
extern bool tid_is_visible(Relation heap, Buffer buffer, OffsetNumber offset, Snapshot snapshot);

#endif
