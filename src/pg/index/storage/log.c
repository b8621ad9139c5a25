/*
 * log.c
 *		Appends to the log, and reads it.
 *
 * A page's checksum is chained through its records, so that an append need not read the page.
 *
 * The parts of a long record are written under one exclusive lock on the metapage, each at the
 * start of a page, so nothing comes between them.  An error or a crash can leave the first parts
 * without the last, and so can a standby's view.  Readers pass over those, as the row was not
 * committed.
 */
#include "postgres.h"

#include "lib/stringinfo.h"
#include "miscadmin.h"

#include "pg/index/storage/log.h"

/* Each record on a page comes after two bytes, which have its size and these flags. */
#define HAS_NEXT_PART 0x8000
#define HAS_EARLIER_PART 0x4000
#define PART_FLAGS (HAS_NEXT_PART | HAS_EARLIER_PART)
#define LOG_RECORD_MAX (STREAM_PAGE_BYTES - sizeof(uint16))

typedef struct Part
{
	Span bytes;
	uint16 flags; /* none, for a whole record */
} Part;

static uint32
checksum_after(uint32 checksum, Part part)
{
	return checksum_of(part.bytes, checksum ^ part.flags);
}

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
add_record(Page page, Part part)
{
	PageHeader header = (PageHeader) page;
	Span record = part.bytes;

	*(Stored16 *) (page + header->pd_lower) = (uint16) record.size | part.flags;
	memcpy(page + header->pd_lower + sizeof(uint16), record.bytes, record.size);
	header->pd_lower += sizeof(uint16) + record.size;
	page_stamp(page)->checksum = checksum_after(page_stamp(page)->checksum, part);
	page_stamp(page)->rows++;
}

static void
add_to_tail(const BitmapIndex *index, Meta *meta, Buffer tail, Part part)
{
	GenericXLogState *wal = GenericXLogStart(index->rel);

	add_record(GenericXLogRegisterBuffer(wal, tail, 0), part);
	GenericXLogFinish(wal);
	meta->tail.rows = page_stamp(BufferGetPage(tail))->rows;
}

/* Links a new page after the full one, in the WAL record that also gives it its first row. */
static void
add_page(const BitmapIndex *index, Buffer meta_buffer, Meta *meta, Buffer full, Part part)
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
	add_record(page, part);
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
		add_page(index, meta_buffer, meta, tail, (Part){record, 0});
	UnlockReleaseBuffer(meta_buffer);
	if (fits)
		add_to_tail(index, meta, tail, (Part){record, 0});
	UnlockReleaseBuffer(tail);
	return fits || meta_mode == BUFFER_LOCK_EXCLUSIVE;
}

static void
append_parts(const BitmapIndex *index, Span record, Meta *meta)
{
	Buffer meta_buffer = meta_lock(index->rel, BUFFER_LOCK_EXCLUSIVE, meta);

	for (uint32 done = 0; done < record.size; done += LOG_RECORD_MAX)
	{
		Buffer tail = lock_log_page(index, meta->tail, BUFFER_LOCK_EXCLUSIVE);
		Part part = {{record.bytes + done, Min(record.size - done, LOG_RECORD_MAX)},
					 done > 0 ? HAS_EARLIER_PART : 0};

		part.flags |= done + part.bytes.size < record.size ? HAS_NEXT_PART : 0;
		if (page_stamp(BufferGetPage(tail))->rows == 0)
			add_to_tail(index, meta, tail, part);
		else
			add_page(index, meta_buffer, meta, tail, part);
		UnlockReleaseBuffer(tail);
	}
	UnlockReleaseBuffer(meta_buffer);
}

bool
log_takes(const BitmapIndex *index, size_t size)
{
	return size <= LOG_RECORD_MAX || (size <= LOG_PARTS_MAX * LOG_RECORD_MAX &&
									  format_of_index(index) == FORMAT_OF_DOCUMENTS);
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

	Assert(log_takes(index, record.size));
	if (record.size > LOG_RECORD_MAX)
		append_parts(index, record, &meta);
	else if (!try_append(index, record, BUFFER_LOCK_SHARE, &meta))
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

/* Returns the part at "*offset", and moves that past it. */
static Part
next_part(Span bytes, uint32 *offset)
{
	uint32 start = *offset + sizeof(uint16);
	uint16 head = start > bytes.size ? 0 : *(const Stored16 *) (bytes.bytes + *offset);

	*offset = start + (head & ~PART_FLAGS);
	if (*offset > bytes.size)
		fail_index("a row in its log is cut short");
	return (Part){{bytes.bytes + start, *offset - start}, head & PART_FLAGS};
}

/* It does not cut between the parts of a record. */
void
log_shorten(const BitmapIndex *index, Meta *meta, uint32 pages)
{
	const Meta whole = *meta;
	LogPlace place = meta->head;
	PGAlignedBlock copy;

	Assert(pages > LOG_PARTS_MAX);
	for (uint32 i = 0; whole.log_pages > pages && i <= pages; i++)
	{
		LogPlace start = place;

		if (!copy_and_advance(index, &whole, &place, copy.data) && i < pages)
			fail_index("its log is shorter than its metapage says");
		if (i > 0 && !(next_part(page_bytes(copy.data), &(uint32){0}).flags & HAS_EARLIER_PART))
		{
			meta->tail = start;
			meta->log_pages = i + 1;
		}
	}
}

static void
check_records(Page page)
{
	uint32 checksum = 0;
	uint32 offset = 0;

	for (int i = 0; i < page_stamp(page)->rows; i++)
		checksum = checksum_after(checksum, next_part(page_bytes(page), &offset));
	if (checksum != page_stamp(page)->checksum || offset != page_bytes(page).size)
		fail_index("a page of its log has the wrong checksum");
}

/* Returns the record that the part ends, or no bytes.  "earlier" has the parts before it. */
static Span
join_parts(StringInfo earlier, Part part)
{
	if (!(part.flags & HAS_EARLIER_PART))
		earlier->len = 0;
	else if (earlier->len == 0)
		fail_index("a row in its log has no beginning");
	if (part.flags == 0)
		return part.bytes;
	appendBinaryStringInfo(earlier, (const char *) part.bytes.bytes, (int) part.bytes.size);
	return part.flags & HAS_NEXT_PART ? (Span){0} : (Span){(uint8 *) earlier->data, earlier->len};
}

void
log_each_record(const BitmapIndex *index, const Meta *meta, RecordVisitor *visit, void *context)
{
	LogPlace place = meta->head;
	StringInfoData earlier;
	PGAlignedBlock copy;

	initStringInfo(&earlier);
	for (bool more = log_row(meta->head) < log_row(meta->tail); more;)
	{
		uint64 row = place.page_row;
		uint32 offset = 0;

		more = copy_and_advance(index, meta, &place, copy.data);
		check_records(copy.data);
		for (int i = 0; i < page_stamp(copy.data)->rows && row < log_row(meta->tail); i++, row++)
		{
			Part part = next_part(page_bytes(copy.data), &offset);
			Span record = row >= log_row(meta->head) ? join_parts(&earlier, part) : (Span){0};

			if (record.bytes)
				visit(context, record);
		}
	}
	pfree(earlier.data);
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
