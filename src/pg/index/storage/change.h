/*
 * change.h
 *		One change of an index's segments: it writes new pages, and then publishes them at once.
 *
 * One process at a time makes a change, while others read and append to the log.  If it fails or
 * the server crashes, nothing needs undoing: pages that the directory does not list are free.
 * Writers wait for changes, so each is short.  Long work is a rewrite, which rewrite.h describes.
 */
#ifndef BITMAP_PG_CHANGE_H
#define BITMAP_PG_CHANGE_H

#include "pg/index/storage/directory.h"

typedef struct Change
{
	const BitmapIndex *index;
	MemoryContext context; /* the current one, until change_end() */
	MemoryContext caller;

	Meta meta; /* as it was at the start */
	Directory directory;
	Extents free; /* ascending */
	BlockNumber blocks;
	BlockNumber used_end; /* every block from here on was free at the start */
	uint64 last_owner;

	/* What change_publish() is to do besides writing the directory. */
	bool sealed;     /* drop the log up to meta.tail */
	bool deleted;    /* tell readers that rows have died */
	bool moves_log;  /* start the sealed log on a new page, and give up its spares */
	bool all_sorted; /* record that every segment is in the order of the columns */
} Change;

/* Writes a stream to free pages. */
typedef struct PageWriter
{
	StreamWriter stream;
	Change *change;
	Placement placement;
} PageWriter;

/* False if another process is making a change, and "wait" is false. */
extern bool change_begin(Change *change, const BitmapIndex *index, bool wait);
extern void change_publish(Change *change);
extern void change_end(Change *change);

/* The two halves of change_end(), for a caller that goes on reading the change's directory. */
extern void change_unlock(Change *change);
extern void change_free(Change *change);

/* Adds a page to a stream, and returns its block.  Start the placement as all zeros. */
extern BlockNumber change_extend_stream(Change *change, Placement *placement, Span bytes);

extern void page_writer_start(PageWriter *writer, Change *change);

/* Gives up a stream's pages. */
extern void change_retire(Change *change, const Extents *extents);

/* Keeps pages from being free, though no segment has them yet. */
extern void change_stage(Change *change, const Extents *extents);

/* Ends that for all staged pages.  False if there were none. */
extern bool change_unstage(Change *change);

/* Lists a segment whose rows were in none before. */
extern void change_add_segment(Change *change, SegmentEntry entry);

/* Gives up a segment's pages, and takes it out of the directory, whose last entry moves there. */
extern void change_drop_segment(Change *change, SegmentEntry *entry);

/* How many pages below "end" are free. */
extern BlockNumber change_free_pages(const Change *change, BlockNumber end);

#endif
