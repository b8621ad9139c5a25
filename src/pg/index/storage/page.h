/*
 * page.h
 *		The pages of a bitmap index: their stamps and checksums, and the metapage.
 *
 * The README beside this file explains the whole, and docs/format.md has the bytes.
 */
#ifndef BITMAP_PG_PAGE_H
#define BITMAP_PG_PAGE_H

#include "access/generic_xlog.h"
#include "storage/bufmgr.h"
#include "utils/rel.h"

#include "pg/index/storage/columns.h"

/* Only an index with a column of keys has the second, so that 1.1's library reads all others. */
#define FORMAT_OF_VALUES 1
#define FORMAT_OF_DOCUMENTS 2

#define META_BLOCK 0

/* A gate is an empty page that readers pin to delay the reuse of pages.  Epochs alternate two. */
#define GATE_BLOCK(epoch) (1 + (BlockNumber) ((epoch) % 2))
#define FIXED_BLOCKS 3

/* The log is sealed at so many pages, if it has not reached its number of rows. */
#define LOG_PAGES_MAX 32
#define LOG_SPARES (LOG_PAGES_MAX + 4)

typedef enum PageKind
{
	PAGE_META = 0xB170,
	PAGE_GATE,
	PAGE_LOG,
	PAGE_DIRECTORY,
	PAGE_STREAM
} PageKind;

/* Follows the page header.  A reader checks the first three fields against those it expects. */
typedef struct PageStamp
{
	uint64 owner;    /* a stream or directory; on a log page, the number of its first row */
	uint32 position; /* among the owner's pages */
	uint16 kind;
	uint16 rows; /* on a log page */
	uint32 checksum;
	BlockNumber next; /* on a log or directory page; the metapage keeps Meta.order here */
} PageStamp;

#define PAGE_BYTES_START (SizeOfPageHeaderData + sizeof(PageStamp))

/* Rows are numbered as they enter the log. */
typedef struct LogPlace
{
	uint64 page_row; /* the first on the page */
	BlockNumber block;
	uint32 rows; /* that come before the place on the page */
} LogPlace;

typedef struct Meta
{
	uint32 version;
	BlockNumber directory_block; /* invalid while there is no directory */
	uint64 directory_owner;      /* also the last owner that was handed out */
	uint64 epoch;
	uint64 deletes; /* how often a bulk delete has published */

	/* Totals of the directory, for the planner. */
	uint64 rows;
	uint64 dead_rows;
	uint64 segments;

	LogPlace head;
	LogPlace tail; /* its "rows" is stored as 0, since the log's last page has the count */
	uint32 log_pages;
	uint32 spare_count;
	BlockNumber spares[LOG_SPARES]; /* free pages that are kept for the log */

	/* What the segments are sorted by; see order.h.  It is stored in the stamp, not with the rest.
	 */
	uint32 order;
} Meta;

#define META_BYTES offsetof(Meta, order)

typedef struct IndexOptions
{
	int32 vl_len_;
	int segment_rows;
	int pending_rows;
} IndexOptions;

#define DEFAULT_PENDING_ROWS 1024

typedef struct BitmapIndex
{
	Relation rel;
	Columns columns;

	/* On a standby no gate protects a reader.  Pages are reused once this directory is replaced. */
	bool unprotected;
	uint64 directory_owner;

	bool checks_every_read; /* otherwise a page's checksum is checked once in each process */
	bool any_order;         /* the reader does not rely on the order of dictionaries */
} BitmapIndex;

extern BitmapIndex *bitmap_index_of(Relation rel);
extern IndexOptions index_options(Relation rel);
extern uint32 format_of_index(const BitmapIndex *index);

static inline PageStamp *
page_stamp(Page page)
{
	return (PageStamp *) (page + SizeOfPageHeaderData);
}

static inline Span
page_bytes(Page page)
{
	return (Span){(const uint8 *) page + PAGE_BYTES_START,
				  ((PageHeader) page)->pd_lower - PAGE_BYTES_START};
}

extern uint32 checksum_of(Span bytes, uint32 seed);
extern void page_format(Page page, PageStamp stamp, Span bytes);

/* A block whose content does not matter, or P_NEW; returns it locked exclusively. */
extern Buffer page_take(Relation rel, ForkNumber fork, BlockNumber block);

/* Fills the buffer that page_take() gave, logs it, releases it, and returns its block. */
extern BlockNumber page_put(Relation rel, ForkNumber fork, Buffer buffer, PageStamp stamp,
							Span bytes);

/* Returns it locked as asked, or only pinned.  A log page's checksum is the caller's to check. */
extern Buffer page_read(const BitmapIndex *index, BlockNumber block, PageStamp expected, int lock);

/* Was the last error raised because a standby's page had been reused?  Asking resets it. */
extern bool page_was_reused(void);

/* Returns the metapage locked, and a copy of what it says. */
extern Buffer meta_lock(Relation rel, int lock, Meta *meta);
extern Meta meta_read(Relation rel);

/* Adds the change of the locked metapage to a WAL record. */
extern void meta_change(GenericXLogState *record, Buffer buffer, const Meta *meta);

/* Writes the pages of an index with no rows. */
extern void pages_initialize(const BitmapIndex *index, ForkNumber fork);

/*
 * Names a moment at which no buffer is locked, and at which a test may hold the process up or make
 * it fail.  A test's module sets the rendezvous variable "bitmap_pause_hook".
 */
extern void pause_point(const char *name);

#endif
