/*
 * toast_fetch.c
 *		Copies bytes of an uncompressed external value out of its TOAST table.
 *
 * Most operations on stored sets spend more time here than on the sets.  PostgreSQL's own loop
 * locks a page and fills a tuple slot for each chunk, and has several cache misses on each page.
 * This one locks each page once, and prefetches the next while it copies.
 *
 * For a small slice, searching the TOAST index costs several times as much as the copy.  So if this
 * process has read the value before, we first look where its chunks were then (toast_places.c).
 * Each chunk holds its value's id and its sequence number, so a wrong guess is noticed.  The index
 * then finds the rest.
 */
#include "postgres.h"

#include "access/genam.h"
#include "access/heapam.h"
#include "access/heaptoast.h"
#include "access/relscan.h"
#include "access/tableam.h"
#include "access/toast_internals.h"
#include "access/transam.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/fmgroids.h"
#include "utils/rel.h"

#include "pg/runtime/buffer_hint.h"
#include "pg/runtime/memory.h"
#include "pg/runtime/toast_fetch.h"
#include "pg/runtime/toast_places.h"

/* The first page of a batch is not prefetched.  This many chunks fill 64 pages. */
#define BATCH_CHUNKS 256

/* Expecting values of this size leaves at most 2 MB mapped for the next query's slices. */
#define REUSED_SIZE_MAX ((size_t) 256 << 10)

#define CACHE_LINE_SIZE 64

/* The columns of a TOAST table's index. */
enum
{
	CHUNK_ID = 1,
	CHUNK_SEQ
};

/* The part of a value that is still to be copied. */
typedef struct Fetch
{
	Relation table;
	Snapshot snapshot;
	Oid value;
	size_t at;
	size_t end;
	char *out;                /* where the byte "at" goes */
	const char *ahead;        /* the end of what is left to prefetch of the next page, or NULL */
	ItemPointerData previous; /* the place of the last chunk that the index found */
} Fetch;

/* A row of a TOAST table, in which no column is ever NULL. */
typedef struct ChunkRow
{
	Oid id;
	int32 sequence;
	char data[FLEXIBLE_ARRAY_MEMBER]; /* a bytea */
} ChunkRow;

static inline Chunk
next_chunk(const Fetch *fetch)
{
	return (Chunk){fetch->value, (int32) (fetch->at / TOAST_MAX_CHUNK_SIZE)};
}

static inline const ChunkRow *
row_of(const HeapTupleData *tuple)
{
	return (const ChunkRow *) GETSTRUCT(tuple);
}

/* Is there a row of the value at "t_self"?  The buffer is locked. */
static inline bool
find_row(const Fetch *fetch, Buffer buffer, HeapTuple tuple)
{
	Page page = BufferGetPage(buffer);
	OffsetNumber offset = ItemPointerGetOffsetNumber(&tuple->t_self);

	if (offset > PageGetMaxOffsetNumber(page) || !ItemIdIsNormal(PageGetItemId(page, offset)))
		return false;
	tuple->t_len = ItemIdGetLength(PageGetItemId(page, offset));
	tuple->t_tableOid = RelationGetRelid(fetch->table);
	tuple->t_data = (HeapTupleHeader) PageGetItem(page, PageGetItemId(page, offset));
	return row_of(tuple)->id == fetch->value;
}

/* A page is filled from its end, so prefetching starts there.  A short slice would not gain. */
static inline void
plan_prefetch(Fetch *fetch, const char *next_page)
{
	bool is_wanted = fetch->end - fetch->at > EXTERN_TUPLES_PER_PAGE * TOAST_MAX_CHUNK_SIZE;

	fetch->ahead = next_page && is_wanted ? next_page + BLCKSZ : NULL;
}

/*
 * Prefetches a cache line of the next page for each one copied.  All at once would stall the copy.
 */
static inline void
copy_bytes(Fetch *fetch, const char *from, size_t size)
{
	char *out = fetch->out;
	size_t done = 0;

	if (fetch->ahead)
	{
		const char *ahead = fetch->ahead -= BLCKSZ / EXTERN_TUPLES_PER_PAGE;

		for (; done + CACHE_LINE_SIZE <= size; done += CACHE_LINE_SIZE)
		{
			__builtin_prefetch(ahead + done, 0, 0);
			memcpy(out + done, from + done, CACHE_LINE_SIZE);
		}
		__builtin_prefetch(ahead + done, 0, 0);
	}
	memcpy(out + done, from + done, size - done);
	fetch->out += size;
	fetch->at += size;
}

static inline void
copy_row(Fetch *fetch, HeapTuple tuple)
{
	const ChunkRow *row = row_of(tuple);
	size_t size = Min(TOAST_MAX_CHUNK_SIZE, fetch->end - fetch->at);

	if (row->sequence != next_chunk(fetch).sequence || HeapTupleHasNulls(tuple) ||
		VARATT_IS_EXTERNAL(row->data) || VARSIZE_ANY_EXHDR(row->data) != size)
		fail_damaged("a TOAST chunk is missing or has the wrong size");
	copy_bytes(fetch, VARDATA_ANY(row->data), size);
}

/*
 * A dead row may have outlived its index entry, and its value's id be in use again.  A row that is
 * committed and was never deleted is sure to be the one that the index would find.  The commit log
 * still has its transaction: VACUUM freezes or removes a row before that is truncated.
 */
static inline bool
is_surely_alive(HeapTupleHeader header)
{
	return (header->t_infomask & HEAP_XMAX_INVALID) &&
		   (HeapTupleHeaderXminCommitted(header) ||
			TransactionIdDidCommit(HeapTupleHeaderGetRawXmin(header)));
}

/* Copies the chunks that follow each other on one page; false if the first is not there. */
static bool
copy_from_place(Fetch *fetch, ItemPointerData place)
{
	BlockNumber block = ItemPointerGetBlockNumber(&place);
	Buffer buffer = read_buffer_if_hinted(fetch->table, block);
	HeapTupleData tuple = {.t_self = place};
	size_t start = fetch->at;

	if (buffer == InvalidBuffer)
		return false;
	LockBuffer(buffer, BUFFER_LOCK_SHARE);
	plan_prefetch(fetch, prefetch_hinted_page(fetch->table, block + 1, CACHE_LINE_SIZE));
	for (; fetch->at < fetch->end && find_row(fetch, buffer, &tuple) &&
		   row_of(&tuple)->sequence == next_chunk(fetch).sequence && is_surely_alive(tuple.t_data);
		 tuple.t_self.ip_posid++)
		copy_row(fetch, &tuple);
	UnlockReleaseBuffer(buffer);
	return fetch->at > start;
}

static void
copy_without_index(Fetch *fetch)
{
	ItemPointerData place;

	if (!recall_place(next_chunk(fetch), &place) && !estimate_place(next_chunk(fetch), &place))
		return;
	while (copy_from_place(fetch, place) && fetch->at < fetch->end)
	{
		CHECK_FOR_INTERRUPTS();
		if (!recall_place(next_chunk(fetch), &place))
			ItemPointerSet(&place, ItemPointerGetBlockNumber(&place) + 1, FirstOffsetNumber);
	}
}

/* Does "place" follow "previous", as copy_without_index() would guess? */
static inline bool
is_in_line(ItemPointer previous, ItemPointer place)
{
	bool is_first = ItemPointerGetOffsetNumber(place) == FirstOffsetNumber;

	return ItemPointerIsValid(previous) &&
		   ItemPointerGetBlockNumber(place) == ItemPointerGetBlockNumber(previous) + is_first &&
		   (is_first || place->ip_posid == previous->ip_posid + 1);
}

/* The buffer is locked.  A place that the index has kept from a dead value is passed over. */
static void
copy_chunk(Fetch *fetch, Buffer buffer, ItemPointerData place)
{
	HeapTupleData tuple = {.t_self = place};

	if (!find_row(fetch, buffer, &tuple) ||
		!HeapTupleSatisfiesVisibility(&tuple, fetch->snapshot, buffer))
		return;
	if (!is_in_line(&fetch->previous, &place))
		remember_place(next_chunk(fetch), place);
	fetch->previous = place;
	copy_row(fetch, &tuple);
}

static void
copy_batch(Fetch *fetch, ItemPointerData *places, int count)
{
	Buffer next = read_buffer_by_hint(fetch->table, ItemPointerGetBlockNumber(places));

	for (int first = 0, end = 0; first < count; first = end)
	{
		Buffer buffer = next;

		while (end < count &&
			   ItemPointerGetBlockNumber(&places[end]) == ItemPointerGetBlockNumber(&places[first]))
			end++;
		fetch->ahead = NULL;
		if (end < count)
		{
			next = read_buffer_by_hint(fetch->table, ItemPointerGetBlockNumber(&places[end]));
			__builtin_prefetch(BufferGetPage(next));
			plan_prefetch(fetch, BufferGetPage(next));
		}
		LockBuffer(buffer, BUFFER_LOCK_SHARE);
		for (int i = first; i < end; i++)
			copy_chunk(fetch, buffer, places[i]);
		UnlockReleaseBuffer(buffer);
	}
}

static void
copy_chunks(Fetch *fetch, IndexScanDesc scan)
{
	while (fetch->at < fetch->end)
	{
		size_t left = (fetch->end - fetch->at - 1) / TOAST_MAX_CHUNK_SIZE + 1;
		ItemPointerData places[BATCH_CHUNKS];
		int count = 0;

		CHECK_FOR_INTERRUPTS();
		do
		{
			ItemPointer place = index_getnext_tid(scan, ForwardScanDirection);

			/* In the server's words: a TRUNCATE under a cursor does this with no damage. */
			if (!place)
				ereport(ERROR, errcode(ERRCODE_DATA_CORRUPTED),
						errmsg_internal("missing chunk number %d for toast value %u in %s",
										(int) (fetch->at / TOAST_MAX_CHUNK_SIZE) + count,
										fetch->value, RelationGetRelationName(fetch->table)));
			places[count++] = *place;
		} while (count < (int) Min(left, BATCH_CHUNKS));
		copy_batch(fetch, places, count);
	}
}

static void
copy_by_index(Fetch *fetch, bool is_whole)
{
	Relation *indexes;
	int index_count;
	int valid = toast_open_indexes(fetch->table, AccessShareLock, &indexes, &index_count);
	ScanKeyData keys[3];

	ScanKeyInit(&keys[0], CHUNK_ID, BTEqualStrategyNumber, F_OIDEQ, ObjectIdGetDatum(fetch->value));
	ScanKeyInit(&keys[1], CHUNK_SEQ, BTGreaterEqualStrategyNumber, F_INT4GE,
				Int32GetDatum(next_chunk(fetch).sequence));

	/* Without an end, the index would collect a whole page of entries for a slice of one chunk. */
	ScanKeyInit(&keys[2], CHUNK_SEQ, BTLessEqualStrategyNumber, F_INT4LE,
				Int32GetDatum((int32) ((fetch->end - 1) / TOAST_MAX_CHUNK_SIZE)));

	SysScanDesc scan = systable_beginscan_ordered(fetch->table, indexes[valid], fetch->snapshot,
												  is_whole ? 1 : 3, keys);

	copy_chunks(fetch, scan->iscan);
	systable_endscan_ordered(scan);
	toast_close_indexes(indexes, index_count, AccessShareLock);
}

static void
fetch_from_heap(Relation table, Oid value, size_t start, size_t end, bool to_the_end, char *out)
{
#if PG_VERSION_NUM >= 180000
	Snapshot snapshot = get_toast_snapshot();
#else
	Snapshot snapshot = &(SnapshotData){0};

	init_toast_snapshot(snapshot);
#endif

	Fetch fetch = {
		.table = table, .snapshot = snapshot, .value = value, .at = start, .end = end, .out = out};

	copy_without_index(&fetch);
	if (fetch.at < end)
		copy_by_index(&fetch, fetch.at == 0 && to_the_end);
}

Blob
toast_fetch(const struct varatt_external *pointer, size_t start, size_t end, struct varlena *bytes)
{
	Relation table = table_open(pointer->va_toastrelid, AccessShareLock);

	expect_values_of_size(Min((size_t) pointer->va_rawsize, REUSED_SIZE_MAX));
	SET_VARSIZE(bytes, VARHDRSZ + end - start);
	if (table->rd_tableam == GetHeapamTableAmRoutine())
		fetch_from_heap(table, pointer->va_valueid, start, end,
						end == (size_t) pointer->va_rawsize - VARHDRSZ, VARDATA(bytes));
	else
		table_relation_fetch_toast_slice(table, pointer->va_valueid, pointer->va_rawsize - VARHDRSZ,
										 (int32) start, (int32) (end - start), bytes);
	table_close(table, AccessShareLock);
	return (Blob){(uint8_t *) VARDATA(bytes), end - start};
}
