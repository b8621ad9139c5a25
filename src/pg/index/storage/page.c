/*
 * page.c
 *		Reads and writes single pages.
 */
#include "postgres.h"

#include "access/xloginsert.h"
#include "miscadmin.h"
#include "storage/lmgr.h"
#include "storage/smgr.h"

#include "pg/index/storage/page.h"
#include "pg/runtime/buffer_hint.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Covers 2 GB of buffers; beyond that, some pages are checked more than once. */
#define REMEMBERED_CHECKSUMS (1 << 18)

StaticAssertDecl(sizeof(PageStamp) == 24 && META_BYTES == 240, "the format is fixed");

static bool reused;

BitmapIndex *
bitmap_index_of(Relation rel)
{
	BitmapIndex *index = palloc0(sizeof(BitmapIndex));

	index->rel = rel;
	columns_of_index(&index->columns, rel);
	return index;
}

IndexOptions
index_options(Relation rel)
{
	if (rel->rd_options)
		return *(IndexOptions *) rel->rd_options;
	return (IndexOptions){.segment_rows = SEGMENT_ROWS_MAX, .pending_rows = DEFAULT_PENDING_ROWS};
}

uint32
checksum_of(Span bytes, uint32 seed)
{
	return (uint32) XXH3_64bits_withSeed(bytes.bytes, bytes.size, seed);
}

void
page_format(Page page, PageStamp stamp, Span bytes)
{
	Assert(bytes.size <= STREAM_PAGE_BYTES);
	PageInit(page, BLCKSZ, 0);
	if (bytes.size > 0)
	{
		stamp.checksum = checksum_of(bytes, 0);
		memcpy(page + PAGE_BYTES_START, bytes.bytes, bytes.size);
	}
	*page_stamp(page) = stamp;
	((PageHeader) page)->pd_lower = PAGE_BYTES_START + bytes.size;
}

Buffer
page_take(Relation rel, ForkNumber fork, BlockNumber block)
{
	bool extends_shared = block == P_NEW && !RELATION_IS_LOCAL(rel);

	if (extends_shared)
		LockRelationForExtension(rel, ExclusiveLock);

	Buffer buffer = ReadBufferExtended(rel, fork, block, RBM_ZERO_AND_LOCK, NULL);

	if (extends_shared)
		UnlockRelationForExtension(rel, ExclusiveLock);
	return buffer;
}

BlockNumber
page_put(Relation rel, ForkNumber fork, Buffer buffer, PageStamp stamp, Span bytes)
{
	BlockNumber block = BufferGetBlockNumber(buffer);

	START_CRIT_SECTION();
	page_format(BufferGetPage(buffer), stamp, bytes);
	MarkBufferDirty(buffer);
	if (RelationNeedsWAL(rel) || fork == INIT_FORKNUM)
		log_newpage_buffer(buffer, true);
	END_CRIT_SECTION();
	UnlockReleaseBuffer(buffer);
	return block;
}

static void
fail_page(Relation rel, BlockNumber block, const char *flaw)
{
	blame_index(RelationGetRelationName(rel));
	fail_index(psprintf("block %u %s", block, flaw));
}

static bool
page_is_stamped(Page page, PageStamp expected)
{
	const PageStamp *stamp = page_stamp(page);

	return stamp->owner == expected.owner && stamp->position == expected.position &&
		   stamp->kind == expected.kind && page_bytes(page).size <= STREAM_PAGE_BYTES &&
		   ((PageHeader) page)->pd_upper == BLCKSZ;
}

/* The file's last block is cached as the relation's target block, which a truncation resets. */
static Buffer
read_block(Relation rel, BlockNumber block)
{
	BlockNumber last = RelationGetTargetBlock(rel);

	if (unlikely(!BlockNumberIsValid(last) || block > last))
	{
		BlockNumber count = RelationGetNumberOfBlocks(rel);

		if (block >= count)
			fail_page(rel, block, "is past its end");
		RelationSetTargetBlock(rel, count - 1);
	}
	return read_buffer_by_hint(rel, block);
}

/*
 * A checksum costs more than most uses of its page.  So this process remembers the last one that it
 * verified in each buffer, and trusts a page that claims the same.
 */
static bool
checksum_is_right(Buffer buffer, bool always)
{
	static uint32 remembered[REMEMBERED_CHECKSUMS];
	uint32 *known = &remembered[(uint32) buffer % REMEMBERED_CHECKSUMS];
	Page page = BufferGetPage(buffer);
	uint32 checksum = page_stamp(page)->checksum;

	if (likely(*known == checksum && checksum != 0 && !always))
		return true;
	if (checksum_of(page_bytes(page), 0) != checksum)
		return false;
	*known = checksum;
	return true;
}

Buffer
page_read(const BitmapIndex *index, BlockNumber block, PageStamp expected, int lock)
{
	Buffer buffer = read_block(index->rel, block);

	if (lock != BUFFER_LOCK_UNLOCK)
		LockBuffer(buffer, lock);
	if (unlikely(!page_is_stamped(BufferGetPage(buffer), expected)))
	{
		if (lock != BUFFER_LOCK_UNLOCK)
			UnlockReleaseBuffer(buffer);
		if (!index->unprotected || meta_read(index->rel).directory_owner == index->directory_owner)
			fail_page(index->rel, block, "is not the page that belongs there");
		reused = true;
		ereport(ERROR, errcode(ERRCODE_T_R_SERIALIZATION_FAILURE),
				errmsg("canceling statement due to conflict with recovery"),
				errdetail("The primary kept reusing the pages of index \"%s\" that the query read.",
						  RelationGetRelationName(index->rel)));
	}
	if (expected.kind != PAGE_LOG && !checksum_is_right(buffer, index->checks_every_read))
		fail_page(index->rel, block, "has the wrong checksum");
	return buffer;
}

bool
page_was_reused(void)
{
	bool was = reused;

	reused = false;
	return was;
}

static Span
meta_bytes(const Meta *meta)
{
	return (Span){(const uint8 *) meta, META_BYTES};
}

Buffer
meta_lock(Relation rel, int lock, Meta *meta)
{
	Buffer buffer = read_block(rel, META_BLOCK);

	LockBuffer(buffer, lock);

	Page page = BufferGetPage(buffer);

	if (!page_is_stamped(page, (PageStamp){.kind = PAGE_META}) || !checksum_is_right(buffer, true))
		fail_page(rel, META_BLOCK, "is not a sound metapage");
	memcpy(meta, page_bytes(page).bytes, META_BYTES);
	meta->order = page_stamp(page)->next;
	if (meta->version != FORMAT_OF_VALUES && meta->version != FORMAT_OF_DOCUMENTS)
		ereport(
			ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
			errmsg("index \"%s\" has format version %u, and this library reads up to version %d",
				   RelationGetRelationName(rel), meta->version, FORMAT_OF_DOCUMENTS),
			errhint("Install a newer library, or REINDEX it."));
	if (meta->spare_count > LOG_SPARES || meta->head.page_row > meta->tail.page_row)
		fail_page(rel, META_BLOCK, "contradicts itself");
	return buffer;
}

Meta
meta_read(Relation rel)
{
	Meta meta;

	UnlockReleaseBuffer(meta_lock(rel, BUFFER_LOCK_SHARE, &meta));
	return meta;
}

void
meta_change(GenericXLogState *record, Buffer buffer, const Meta *meta)
{
	Page page = GenericXLogRegisterBuffer(record, buffer, 0);

	memcpy(page + PAGE_BYTES_START, meta, META_BYTES);
	page_stamp(page)->checksum = checksum_of(meta_bytes(meta), 0);
	page_stamp(page)->next = meta->order;
}

static void
add_page(Relation rel, ForkNumber fork, PageKind kind, BlockNumber next, Span bytes)
{
	page_put(rel, fork, page_take(rel, fork, P_NEW), (PageStamp){.kind = kind, .next = next},
			 bytes);
}

uint32
format_of_index(const BitmapIndex *index)
{
	for (int i = 0; i < index->columns.count; i++)
		if (kind_is_document(index->columns.types[i].kind))
			return FORMAT_OF_DOCUMENTS;
	return FORMAT_OF_VALUES;
}

void
pages_initialize(const BitmapIndex *index, ForkNumber fork)
{
	Relation rel = index->rel;
	Meta meta = {.version = format_of_index(index),
				 .directory_block = InvalidBlockNumber,
				 .head.block = FIXED_BLOCKS,
				 .tail.block = FIXED_BLOCKS,
				 .log_pages = 1};

	if (BLCKSZ < PAGE_BYTES_START + STREAM_PAGE_BYTES + STREAM_SLACK)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a bitmap index needs pages of at least 8 kB"));
	add_page(rel, fork, PAGE_META, index->columns.order, meta_bytes(&meta));
	add_page(rel, fork, PAGE_GATE, InvalidBlockNumber, (Span){0});
	add_page(rel, fork, PAGE_GATE, InvalidBlockNumber, (Span){0});
	add_page(rel, fork, PAGE_LOG, InvalidBlockNumber, (Span){0});
}

void
pause_point(const char *name)
{
	static void **hook;

	if (!hook)
		hook = find_rendezvous_variable("bitmap_pause_hook");
	if (unlikely(*hook))
		((void (*)(const char *)) * hook)(name);
}
