/*
 * directory.h
 *		The list of an index's segments and of the pages that they have, and reading those pages.
 */
#ifndef BITMAP_PG_DIRECTORY_H
#define BITMAP_PG_DIRECTORY_H

#include "pg/index/storage/page.h"

typedef struct Extent
{
	BlockNumber first;
	uint32 count;
} Extent;

/* Start one as all zeros. */
typedef struct Extents
{
	Extent *items;
	size_t count;
	size_t room;
} Extents;

/* Where a stream lies. */
typedef struct Placement
{
	uint64 owner;
	uint32 size;
	Extents extents;
} Placement;

typedef struct SegmentEntry
{
	Placement body;
	Placement dead; /* a mark for each dead row; empty while there is none */
	uint32 rows;
	uint32 dead_rows;
	uint32 memory; /* the bytes that building it took */
	uint64 origin; /* the least owner among the segments that its rows were first written to */
} SegmentEntry;

/*
 * Pages that belong to no segment, but are not free: a reader that began in "epoch" or earlier may
 * still read them.  With EPOCH_STAGED, they hold what an unfinished rewrite has written so far.
 */
#define EPOCH_STAGED PG_UINT64_MAX

typedef struct Retired
{
	Extent extent;
	uint64 epoch;
} Retired;

typedef struct Directory
{
	SegmentEntry *segments;
	size_t segment_count;
	size_t segment_room;
	Retired *retired;
	size_t retired_count;
	size_t retired_room;
	Extents own_pages;
} Directory;

/* A stream that keeps its last few pages pinned, or on a standby, copied. */
#define STREAM_SLOTS 8

typedef struct PageStream
{
	Stream stream;
	const BitmapIndex *index;
	const Placement *placement;
	uint32 next_slot;
	uint32 pages[STREAM_SLOTS];
	const uint8 *bytes[STREAM_SLOTS];
	Buffer buffers[STREAM_SLOTS];
	uint8 *copies;
} PageStream;

extern void extents_add(Extents *extents, Extent extent);

extern void directory_add(Directory *directory, SegmentEntry entry);

/* The segment whose body has the least owner after this one, or NULL. */
extern SegmentEntry *directory_next(const Directory *directory, uint64 owner);

/* The entry of the segment whose body has this owner.  There must be one. */
extern SegmentEntry *directory_find(const Directory *directory, uint64 owner);

/* The first is for readers, and refuses segments that may not be in the order of the columns. */
extern Directory directory_read(const BitmapIndex *index, const Meta *meta);
extern Directory directory_read_in_any_order(const BitmapIndex *index, const Meta *meta);

extern Span directory_bytes(const Directory *directory);

extern void page_stream_open(PageStream *pages, const BitmapIndex *index,
							 const Placement *placement);
extern void page_stream_close(PageStream *pages);

/* Unpins its pages.  It can still be read. */
extern void page_stream_release(PageStream *pages);

/* Opens a segment on "pages", which the caller closes, and returns marks for its live rows. */
extern Word *segment_entry_open(const BitmapIndex *index, const SegmentEntry *entry,
								PageStream *pages, Segment *segment);

#endif
