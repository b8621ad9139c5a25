/*
 * heap_check.c
 *		Looks at the tuples of a page, or at what was learnt of them the last time.
 *
 * One update makes a page's other rows need checking until the next VACUUM, and reading their
 * headers is a cache miss each.  Those rows are "settled": committed, and neither deleted nor
 * locked.  Only a change that is written to WAL can unsettle a row or add one, so while a page's
 * LSN is the same, so are they.  Each process therefore remembers the few that are not.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "common/hashfn.h"
#include "miscadmin.h"
#include "utils/snapmgr.h"

#include "pg/index/mvcc/heap_check.h"

/* 6 MB, for 2 GB of table.  Only the part that is used takes memory. */
#define VERDICTS (1 << 18)
#define UNSETTLED_MAX 4

/* Learning about a page reads all its rows, which is worth it when so many are wanted anyway. */
#define ROWS_WORTH_LEARNING 4

typedef struct Verdict
{
	XLogRecPtr lsn;
	Oid file;
	BlockNumber block;
	TransactionId newest; /* of those that inserted the settled rows */
	uint8 unsettled[UNSETTLED_MAX];
} Verdict;

static Verdict verdicts[VERDICTS];

/* Not the table's OID: a copy of its file keeps the LSNs, and may be changed without WAL. */
static inline Oid
file_of(Relation heap)
{
	return heap->rd_rel->relfilenode;
}

static inline Verdict *
verdict_of(Relation heap, BlockNumber block)
{
	return &verdicts[(murmurhash32(RelationGetRelid(heap)) + block) % VERDICTS];
}

static inline bool
verdict_holds(const HeapCheck *check, const Verdict *verdict, BlockNumber block, Page page)
{
	return verdict->block == block && verdict->file == file_of(check->heap) &&
		   verdict->lsn == PageGetLSN(page) && RelationNeedsWAL(check->heap) &&
		   TransactionIdPrecedes(verdict->newest, check->snapshot->xmin);
}

/* The transaction that inserted a settled row, or InvalidTransactionId if the row is not. */
static inline TransactionId
settled_by(Page page, ItemId item)
{
	const uint16 settled = HEAP_XMIN_COMMITTED | HEAP_XMAX_INVALID;
	HeapTupleHeader header = (HeapTupleHeader) PageGetItem(page, item);

	if ((header->t_infomask & settled) != settled || HeapTupleHeaderIsHeapOnly(header))
		return InvalidTransactionId;
	return HeapTupleHeaderGetXmin(header);
}

static void
learn_page(Relation heap, BlockNumber block, Page page)
{
	Verdict verdict = {PageGetLSN(page), file_of(heap), block, FrozenTransactionId, {0}};
	int count = 0;

	for (int offset = FirstOffsetNumber; offset <= (int) PageGetMaxOffsetNumber(page); offset++)
	{
		ItemId item = PageGetItemId(page, offset);

		if (!ItemIdIsNormal(item))
			continue;

		TransactionId inserter = settled_by(page, item);

		if (TransactionIdIsValid(inserter))
		{
			if (inserter != verdict.newest && TransactionIdFollows(inserter, verdict.newest))
				verdict.newest = inserter;
		}
		else if (count == UNSETTLED_MAX || offset > PG_UINT8_MAX)
			return;
		else
			verdict.unsettled[count++] = (uint8) offset;
	}
	if (verdict.lsn != InvalidXLogRecPtr && RelationNeedsWAL(heap))
		*verdict_of(heap, block) = verdict;
}

static inline bool
is_plainly_visible(const HeapCheck *check, const Verdict *known, Page page, uint32 offset)
{
	ItemId item = PageGetItemId(page, offset);

	if (!ItemIdIsNormal(item))
		return false;
	if (known)
		return (offset != known->unsettled[0]) & (offset != known->unsettled[1]) &
			   (offset != known->unsettled[2]) & (offset != known->unsettled[3]);

	TransactionId inserter = settled_by(page, item);

	return TransactionIdIsValid(inserter) && TransactionIdPrecedes(inserter, check->snapshot->xmin);
}

static void
check_page(const HeapCheck *check, const PageCheck *wanted)
{
	Page page = BufferGetPage(wanted->buffer);

	LockBuffer(wanted->buffer, BUFFER_LOCK_SHARE);
#if PG_VERSION_NUM < 170000
	TestForOldSnapshot(check->snapshot, check->heap, page);
#endif
	if (!wanted->is_known && wanted->count >= ROWS_WORTH_LEARNING)
		learn_page(check->heap, wanted->block, page);

	Verdict verdict = *verdict_of(check->heap, wanted->block);
	const Verdict *known = verdict_holds(check, &verdict, wanted->block, page) ? &verdict : NULL;
	OffsetNumber last = PageGetMaxOffsetNumber(page);

	for (uint32 i = 0; i < wanted->count; i++)
	{
		uint32 offset = wanted->offsets[i];
		ItemPointerData pointer;
		HeapTupleData tuple;

		if (likely(offset <= last && is_plainly_visible(check, known, page, offset)))
			continue;
		ItemPointerSet(&pointer, wanted->block, offset);
		if (!heap_hot_search_buffer(&pointer, check->heap, wanted->buffer, check->snapshot, &tuple,
									NULL, true))
			marks_remove(check->marks, wanted->rows[i]);
	}
	UnlockReleaseBuffer(wanted->buffer);
}

/* The page is read without a lock here, since a wrong line pointer only wastes a prefetch. */
static inline void
prefetch_row(Page page, uint32 offset)
{
	if (offset - 1 < MaxHeapTuplesPerPage)
		__builtin_prefetch(page + ItemIdGetOffset(PageGetItemId(page, offset)) % BLCKSZ +
						   offsetof(HeapTupleHeaderData, t_ctid));
}

static void
prefetch_rows(const HeapCheck *check, PageCheck *wanted)
{
	Page page = BufferGetPage(wanted->buffer);
	const Verdict *verdict = verdict_of(check->heap, wanted->block);

	wanted->is_known = verdict_holds(check, verdict, wanted->block, page);
	for (uint32 i = 0; i < (wanted->is_known ? UNSETTLED_MAX : wanted->count); i++)
		prefetch_row(page, wanted->is_known ? verdict->unsettled[i] : wanted->offsets[i]);
}

HeapCheck *
heap_check_start(Relation heap, Snapshot snapshot, Word *marks)
{
	HeapCheck *check = palloc(sizeof(HeapCheck));

	memset(check, 0, offsetof(HeapCheck, pages));
	check->heap = heap;
	check->snapshot = snapshot;
	check->marks = marks;
	return check;
}

void
heap_check_flush(HeapCheck *check)
{
	CHECK_FOR_INTERRUPTS();
	for (int i = 0; i < check->count; i++)
		prefetch_hinted_page(
			check->heap, check->pages[i].block,
			SizeOfPageHeaderData +
				sizeof(ItemIdData) *
					Min(check->pages[i].offsets[check->pages[i].count - 1], MaxHeapTuplesPerPage));
	for (int i = 0; i < check->count; i++)
	{
		check->pages[i].buffer = read_buffer_by_hint(check->heap, check->pages[i].block);
		prefetch_rows(check, &check->pages[i]);
	}
	for (int i = 0; i < check->count; i++)
		check_page(check, &check->pages[i]);
	check->pages_checked += check->count;
	check->rows_checked += check->used;
	check->count = 0;
	check->used = 0;
}

void
heap_check_add(HeapCheck *check, const TidMap *map, BlockRows block)
{
	PageCheck *page = &check->pages[check->count];

	page->block = block.block;
	page->rows = check->rows + check->used;
	page->offsets = check->offsets + check->used;
	page->count = tid_map_offsets(map, block, check->marks, page->rows, page->offsets);
	if (page->count == 0)
		return;
	__builtin_prefetch(verdict_of(check->heap, block.block));
	check->used += page->count;
	if (++check->count == PAGES_AT_ONCE || check->used > BLOCK_ROWS_MAX)
		heap_check_flush(check);
}
