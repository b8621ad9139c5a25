/*
 * log.c
 *		Appends to the log, and reads it.
 *
 * A page's checksum is chained through its records, so that an append need not read the page.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "pg/index/storage/log.h"

static Buffer
lock_log_page(const BitmapIndex *index, LogPlace place, int lock)
{
	return page_read(index, place.block, (PageStamp){.kind = PAGE_LOG, .owner = place.page_row},
					 lock);
}

/* Generic WAL compares every used byte of a page for each append, so half of it is left empty. */
static bool
has_room(Buffer buffer, Span record)
{
	size_t used = page_bytes(BufferGetPage(buffer)).size;

	return used < BLCKSZ / 2 && used + record.size <= LOG_RECORD_MAX;
}

static void
add_record(Page page, Span record)
{
	PageHeader header = (PageHeader) page;

	*(Stored16 *) (page + header->pd_lower) = (uint16) record.size;
	memcpy(page + header->pd_lower + sizeof(uint16), record.bytes, record.size);
	header->pd_lower += sizeof(uint16) + record.size;
	page_stamp(page)->checksum = checksum_of(record, page_stamp(page)->checksum);
	page_stamp(page)->rows++;
}

/* Links a new page after the full one, in the WAL record that also gives it its first row. */
static void
add_page(const BitmapIndex *index, Buffer meta_buffer, Meta *meta, Buffer full, Span record)
{
	BlockNumber spare = meta->spare_count > 0 ? meta->spares[--meta->spare_count] : P_NEW;
	Buffer buffer = page_take(index->rel, MAIN_FORKNUM, spare);
	GenericXLogState *wal = GenericXLogStart(index->rel);

	/* Replay locks the pages in this order, and a standby's readers lock the metapage first. */
	GenericXLogRegisterBuffer(wal, meta_buffer, 0);

	PageStamp *before = page_stamp(GenericXLogRegisterBuffer(wal, full, 0));
	Page page = GenericXLogRegisterBuffer(wal, buffer, GENERIC_XLOG_FULL_IMAGE);

	before->next = BufferGetBlockNumber(buffer);
	meta->tail = (LogPlace){before->owner + before->rows, before->next, 0};
	meta->log_pages++;
	page_format(
		page,
		(PageStamp){.kind = PAGE_LOG, .owner = meta->tail.page_row, .next = InvalidBlockNumber},
		(Span){0});
	add_record(page, record);
	meta_change(wal, meta_buffer, meta);
	GenericXLogFinish(wal);
	UnlockReleaseBuffer(buffer);
	meta->tail.rows = 1;
}

/* False if it needs a new page, which takes an exclusive lock on the metapage. */
static bool
try_append(const BitmapIndex *index, Span record, int meta_mode, Meta *meta)
{
	Buffer meta_buffer = meta_lock(index->rel, meta_mode, meta);
	Buffer tail = lock_log_page(index, meta->tail, BUFFER_LOCK_EXCLUSIVE);
	bool fits = has_room(tail, record);

	if (!fits && meta_mode == BUFFER_LOCK_EXCLUSIVE)
		add_page(index, meta_buffer, meta, tail, record);
	UnlockReleaseBuffer(meta_buffer);
	if (fits)
	{
		GenericXLogState *wal = GenericXLogStart(index->rel);

		add_record(GenericXLogRegisterBuffer(wal, tail, 0), record);
		GenericXLogFinish(wal);
		meta->tail.rows = page_stamp(BufferGetPage(tail))->rows;
	}
	UnlockReleaseBuffer(tail);
	return fits || meta_mode == BUFFER_LOCK_EXCLUSIVE;
}

bool
log_is_long(const BitmapIndex *index, const Meta *meta)
{
	return meta->log_pages > LOG_PAGES_MAX || log_row(meta->tail) - log_row(meta->head) >=
												  (uint64) index_options(index->rel).pending_rows;
}

bool
log_append(const BitmapIndex *index, Span record)
{
	Meta meta;

	Assert(record.size <= LOG_RECORD_MAX);
	if (!try_append(index, record, BUFFER_LOCK_SHARE, &meta))
		try_append(index, record, BUFFER_LOCK_EXCLUSIVE, &meta);
	return log_is_long(index, &meta);
}

Buffer
log_lock_meta(const BitmapIndex *index, int lock, Meta *meta)
{
	Buffer meta_buffer = meta_lock(index->rel, lock, meta);
	Buffer tail = lock_log_page(index, meta->tail, BUFFER_LOCK_SHARE);

	meta->tail.rows = page_stamp(BufferGetPage(tail))->rows;
	UnlockReleaseBuffer(tail);
	return meta_buffer;
}

/* Copies the page at "place", and moves that to the next.  False if it was the last. */
static bool
copy_and_advance(const BitmapIndex *index, const Meta *meta, LogPlace *place, Page copy)
{
	Buffer buffer = lock_log_page(index, *place, BUFFER_LOCK_SHARE);
	const PageStamp *stamp = page_stamp(copy);

	memcpy(copy, BufferGetPage(buffer), ((PageHeader) BufferGetPage(buffer))->pd_lower);
	UnlockReleaseBuffer(buffer);
	CHECK_FOR_INTERRUPTS();
	blame_index(RelationGetRelationName(index->rel));
	if (place->block == meta->tail.block)
		return false;
	if (stamp->rows == 0 || stamp->owner + stamp->rows > meta->tail.page_row)
		fail_index("its log does not lead to its own end");
	*place = (LogPlace){stamp->owner + stamp->rows, stamp->next, 0};
	return true;
}

void
log_shorten(const BitmapIndex *index, Meta *meta, uint32 pages)
{
	LogPlace place = meta->head;
	PGAlignedBlock copy;

	if (meta->log_pages <= pages)
		return;
	for (uint32 i = 0; i < pages; i++)
		if (!copy_and_advance(index, meta, &place, copy.data))
			fail_index("its log is shorter than its metapage says");
	meta->tail = place;
	meta->log_pages = pages + 1;
}

/* Returns the record at "*offset", and moves that past it. */
static Span
next_record(Span bytes, uint32 *offset)
{
	uint32 start = *offset + sizeof(uint16);

	if (start > bytes.size || *(const Stored16 *) (bytes.bytes + *offset) > bytes.size - start)
		fail_index("a row in its log is cut short");
	*offset = start + *(const Stored16 *) (bytes.bytes + *offset);
	return (Span){bytes.bytes + start, *offset - start};
}

static void
check_records(Page page)
{
	uint32 checksum = 0;
	uint32 offset = 0;

	for (int i = 0; i < page_stamp(page)->rows; i++)
		checksum = checksum_of(next_record(page_bytes(page), &offset), checksum);
	if (checksum != page_stamp(page)->checksum || offset != page_bytes(page).size)
		fail_index("a page of its log has the wrong checksum");
}

void
log_each_record(const BitmapIndex *index, const Meta *meta, RecordVisitor *visit, void *context)
{
	LogPlace place = meta->head;
	PGAlignedBlock copy;

	for (bool more = log_row(meta->head) < log_row(meta->tail); more;)
	{
		uint64 row = place.page_row;
		uint32 offset = 0;

		more = copy_and_advance(index, meta, &place, copy.data);
		check_records(copy.data);
		for (int i = 0; i < page_stamp(copy.data)->rows && row < log_row(meta->tail); i++, row++)
		{
			Span record = next_record(page_bytes(copy.data), &offset);

			if (row >= log_row(meta->head))
				visit(context, record);
		}
	}
}

void
log_each_block(const BitmapIndex *index, const Meta *meta, BlockVisitor *visit, void *context)
{
	LogPlace place = meta->head;
	PGAlignedBlock copy;

	do
		visit(context, place.block);
	while (copy_and_advance(index, meta, &place, copy.data));
}
