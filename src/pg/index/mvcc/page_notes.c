/*
 * page_notes.c
 *		Notes which TIDs of a page lead to a visible row.
 *
 * One update makes all of a page's rows need checking until the next VACUUM.  But once every
 * transaction that wrote to the page is older than a snapshot's xmin, that snapshot and all those
 * with a later xmin see the same rows there.  Only a change that is written to WAL can end that.  A
 * page with a more recent writer gets an incomplete note, of the rows that this writer left alone.
 *
 * A note's xmin may be of any age.  If it has wrapped around it either looks too new, and the page
 * is read again, or it looks old, which it is.
 */
#include "postgres.h"

#include "access/heapam.h"
#include "access/parallel.h"
#include "common/hashfn.h"
#include "storage/bufmgr.h"

#include "pg/index/mvcc/page_notes.h"

/* 15 MB for 1.5 GB of changed pages, and 8 MB to find them in 16 GB.  Only used parts take room. */
#define NOTES (3 << 16)
#define SLOTS (1 << 21)

/* If every new note displaced one, a scan of more than NOTES pages would never find any. */
#define NOTES_PER_DISPLACEMENT 8

static PageNote notes[NOTES]; /* the first is for a page whose note is not kept */
static uint32 slots[SLOTS];   /* positions in "notes" */
static uint64 notes_wanted;

static inline Oid
file_of(Relation heap)
{
#if PG_VERSION_NUM >= 160000
	return heap->rd_locator.relNumber;
#else
	return heap->rd_node.relNode;
#endif
}

static inline uint32 *
slot_of(Oid file, BlockNumber block)
{
	return &slots[(murmurhash32(file) + block) % SLOTS];
}

static inline PageNote *
note_of(Oid file, BlockNumber block)
{
	uint32 position = *slot_of(file, block);
	PageNote *note = &notes[position];

	return position > 0 && note->file == file && note->block == block ? note : NULL;
}

PageNote *
page_note_latest(Relation heap, BlockNumber block)
{
	PageNote *note = note_of(file_of(heap), block);

	return note && note->table == RelationGetRelid(heap) ? note : NULL;
}

PageNote *
page_note_find(Relation heap, BlockNumber block, Snapshot snapshot)
{
	PageNote *note = page_note_latest(heap, block);

	return note && !NormalTransactionIdPrecedes(snapshot->xmin, note->xmin) ? note : NULL;
}

void
page_note_doubt(Oid file, BlockNumber block)
{
	PageNote *note = note_of(file, block);

	if (note)
		note->seen_at = InvalidXLogRecPtr;
}

uint32
page_note_count(void)
{
	return Min(notes_wanted, NOTES - 1);
}

/* Without WAL a change leaves the LSN alone.  A parallel worker does not live to use its notes. */
bool
page_notes_are_kept(Relation heap)
{
	return RelationNeedsWAL(heap) && !IsParallelWorker();
}

static PageNote *
place_for_note(Relation heap, BlockNumber block)
{
	if (!page_notes_are_kept(heap))
		return &notes[0];

	PageNote *old = note_of(file_of(heap), block);

	if (old)
		return old;

	uint64 position = ++notes_wanted;

	if (position >= NOTES)
	{
		if (position % NOTES_PER_DISPLACEMENT != 0)
			return &notes[0];
		position = 1 + position / NOTES_PER_DISPLACEMENT % (NOTES - 1);
	}
	*slot_of(file_of(heap), block) = position;
	return &notes[position];
}

static inline bool
has_ended(TransactionId xid, Snapshot snapshot)
{
	return !TransactionIdIsNormal(xid) || NormalTransactionIdPrecedes(xid, snapshot->xmin);
}

static inline bool
is_deleted_by_none(HeapTupleHeader header)
{
	return (header->t_infomask & HEAP_XMAX_INVALID) || HEAP_XMAX_IS_LOCKED_ONLY(header->t_infomask);
}

PageNote *
page_note_take(Relation heap, Buffer buffer, Snapshot snapshot)
{
	Page page = BufferGetPage(buffer);
	int last = Min(PageGetMaxOffsetNumber(page), MaxHeapTuplesPerPage);
	OffsetNumber unclear[MaxHeapTuplesPerPage];
	int unclear_count = 0;
	PageNote note = {.table = RelationGetRelid(heap),
					 .file = file_of(heap),
					 .block = BufferGetBlockNumber(buffer),
					 .xmin = snapshot->xmin,
					 .lsn = BufferGetLSNAtomic(buffer),
					 .is_complete = true};

	for (int offset = FirstOffsetNumber; offset <= last; offset++)
	{
		ItemId item = PageGetItemId(page, offset);

		if (unlikely(!ItemIdIsNormal(item)))
		{
			if (ItemIdIsRedirected(item))
				unclear[unclear_count++] = offset;
			continue;
		}

		HeapTupleHeader header = (HeapTupleHeader) PageGetItem(page, item);
		bool stays = is_deleted_by_none(header);

		if (!has_ended(HeapTupleHeaderGetXmin(header), snapshot) ||
			(!stays && !has_ended(HeapTupleHeaderGetUpdateXid(header), snapshot)))
			note.is_complete = false;
		else if (HeapTupleHeaderIsHeapOnly(header))
			continue;
		else if (stays && HeapTupleHeaderXminCommitted(header))
			bit_set(note.visible, offset - 1);
		else
			unclear[unclear_count++] = offset;
	}

	/* A chain of updates may lead to any row of the page, so all must be settled. */
	for (int i = 0; i < unclear_count && note.is_complete; i++)
		if (tid_is_visible(heap, buffer, unclear[i], snapshot))
			bit_set(note.visible, unclear[i] - 1);

	PageNote *place = place_for_note(heap, note.block);

	*place = note;
	return place;
}

bool
tid_is_visible(Relation heap, Buffer buffer, OffsetNumber offset, Snapshot snapshot)
{
	ItemPointerData pointer;
	HeapTupleData tuple;

	ItemPointerSet(&pointer, BufferGetBlockNumber(buffer), offset);
	return heap_hot_search_buffer(&pointer, heap, buffer, snapshot, &tuple, NULL, true);
}
