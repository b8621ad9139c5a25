/*
 * log.h
 *		The rows that are not yet in a segment: a chain of pages of records.
 */
#ifndef BITMAP_PG_LOG_H
#define BITMAP_PG_LOG_H

#include "pg/index/storage/page.h"

/* In the format of documents, a record may be cut into parts on so many pages. */
#define LOG_PARTS_MAX 16

typedef void RecordVisitor(void *context, Span record);
typedef void BlockVisitor(void *context, BlockNumber block);

static inline uint64
log_row(LogPlace place)
{
	return place.page_row + place.rows;
}

/* Is a record of this size for the log? */
extern bool log_takes(const BitmapIndex *index, size_t size);

/* Returns whether the log is now long enough to be sealed. */
extern bool log_append(const BitmapIndex *index, Span record);

/* Like meta_lock(), but also counts the rows on the log's last page, into meta->tail.rows. */
extern Buffer log_lock_meta(const BitmapIndex *index, int lock, Meta *meta);

/* Does a log that log_lock_meta() described need sealing? */
extern bool log_is_long(const BitmapIndex *index, const Meta *meta);

/* Moves meta->tail back, if need be, so that the log seems to have at most so many full pages. */
extern void log_shorten(const BitmapIndex *index, Meta *meta, uint32 pages);

/* They visit from meta->head to meta->tail, with no buffer locked. */
extern void log_each_record(const BitmapIndex *index, const Meta *meta, RecordVisitor *visit,
							void *context);
extern void log_each_block(const BitmapIndex *index, const Meta *meta, BlockVisitor *visit,
						   void *context);

#endif
