/*
 * directory.c
 *		The directory as bytes, which are all varints, and streams on the pages that it lists.
 */
#include "postgres.h"

#include "miscadmin.h"

#include "pg/index/storage/directory.h"
#include "pg/runtime/buffer_hint.h"

typedef struct Input
{
	const uint8 *at;
	const uint8 *end;
} Input;

void
extents_add(Extents *extents, Extent extent)
{
	Extent *last = extents->count > 0 ? &extents->items[extents->count - 1] : NULL;

	if (last && last->first + last->count == extent.first)
	{
		last->count += extent.count;
		return;
	}
	MAKE_ROOM(extents->items, extents->room, extents->count + 1);
	extents->items[extents->count++] = extent;
}

void
directory_add(Directory *directory, SegmentEntry entry)
{
	MAKE_ROOM(directory->segments, directory->segment_room, directory->segment_count + 1);
	directory->segments[directory->segment_count++] = entry;
}

SegmentEntry *
directory_next(const Directory *directory, uint64 owner)
{
	SegmentEntry *next = NULL;

	for (size_t i = 0; i < directory->segment_count; i++)
	{
		SegmentEntry *entry = &directory->segments[i];

		if (entry->body.owner > owner && (!next || entry->body.owner < next->body.owner))
			next = entry;
	}
	return next;
}

SegmentEntry *
directory_find(const Directory *directory, uint64 owner)
{
	for (size_t i = 0; i < directory->segment_count; i++)
		if (directory->segments[i].body.owner == owner)
			return &directory->segments[i];
	fail_index("a segment is missing from its directory");
}

static uint64
read_number(Input *input, uint64 max)
{
	uint64 number = varint_read(&input->at, input->end);

	if (number > max)
		fail_index("its directory has a number out of range");
	return number;
}

static Extent
read_extent(Input *input)
{
	BlockNumber first = read_number(input, MaxBlockNumber);

	return (Extent){first, read_number(input, InvalidBlockNumber - first)};
}

static void
write_extent(RecordWriter *out, Extent extent)
{
	record_add_varint(out, extent.first);
	record_add_varint(out, extent.count);
}

static Placement
read_placement(Input *input)
{
	Placement placement = {.owner = read_number(input, PG_UINT64_MAX)};

	placement.size = read_number(input, PG_UINT32_MAX);
	for (uint64 pages = 0; pages < stream_page_count(placement.size);)
	{
		Extent extent = read_extent(input);

		extents_add(&placement.extents, extent);
		pages += extent.count;
	}
	return placement;
}

static void
write_placement(RecordWriter *out, const Placement *placement)
{
	record_add_varint(out, placement->owner);
	record_add_varint(out, placement->size);
	for (size_t i = 0; i < placement->extents.count; i++)
		write_extent(out, placement->extents.items[i]);
}

static void
parse_directory(Directory *directory, Input input)
{
	directory->segment_count = read_number(&input, input.end - input.at);
	MAKE_ROOM(directory->segments, directory->segment_room, directory->segment_count);
	for (size_t i = 0; i < directory->segment_count; i++)
	{
		SegmentEntry *entry = &directory->segments[i];

		entry->body = read_placement(&input);
		entry->dead = read_placement(&input);
		entry->rows = read_number(&input, SEGMENT_ROWS_MAX);
		entry->dead_rows = read_number(&input, entry->rows);
		entry->memory = read_number(&input, PG_UINT32_MAX);
		entry->origin = read_number(&input, entry->body.owner);
		if (entry->dead_rows == entry->rows)
			fail_index("its directory has a segment with no live row");
	}
	directory->retired_count = read_number(&input, input.end - input.at);
	MAKE_ROOM(directory->retired, directory->retired_room, directory->retired_count);
	for (size_t i = 0; i < directory->retired_count; i++)
	{
		directory->retired[i].extent = read_extent(&input);
		directory->retired[i].epoch = read_number(&input, PG_UINT64_MAX);
	}
}

Span
directory_bytes(const Directory *directory)
{
	RecordWriter out = {0};

	record_add_varint(&out, directory->segment_count);
	for (size_t i = 0; i < directory->segment_count; i++)
	{
		const SegmentEntry *entry = &directory->segments[i];

		write_placement(&out, &entry->body);
		write_placement(&out, &entry->dead);
		record_add_varint(&out, entry->rows);
		record_add_varint(&out, entry->dead_rows);
		record_add_varint(&out, entry->memory);
		record_add_varint(&out, entry->origin);
	}
	record_add_varint(&out, directory->retired_count);
	for (size_t i = 0; i < directory->retired_count; i++)
	{
		write_extent(&out, directory->retired[i].extent);
		record_add_varint(&out, directory->retired[i].epoch);
	}
	return record_span(&out);
}

Directory
directory_read_in_any_order(const BitmapIndex *index, const Meta *meta)
{
	PageStamp expected = {.kind = PAGE_DIRECTORY, .owner = meta->directory_owner};
	Directory directory = {0};
	StringInfoData bytes;

	if (!BlockNumberIsValid(meta->directory_block))
		return directory;
	initStringInfo(&bytes);
	for (BlockNumber block = meta->directory_block; BlockNumberIsValid(block); expected.position++)
	{
		Buffer buffer = page_read(index, block, expected, BUFFER_LOCK_SHARE);
		Span part = page_bytes(BufferGetPage(buffer));

		appendBinaryStringInfo(&bytes, (const char *) part.bytes, (int) part.size);
		extents_add(&directory.own_pages, (Extent){block, 1});
		block = page_stamp(BufferGetPage(buffer))->next;
		UnlockReleaseBuffer(buffer);
	}
	blame_index(RelationGetRelationName(index->rel));
	parse_directory(&directory, (Input){(uint8 *) bytes.data, (uint8 *) bytes.data + bytes.len});
	pfree(bytes.data);
	return directory;
}

/* The planner leaves out such an index, so only a plan from before the change comes here. */
Directory
directory_read(const BitmapIndex *index, const Meta *meta)
{
	if (meta->order != index->columns.order && !index->any_order)
		ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
				errmsg("the order of a type in index \"%s\" has changed",
					   RelationGetRelationName(index->rel)),
				errhint("ANALYZE its table, which sorts the index again."));
	return directory_read_in_any_order(index, meta);
}

static BlockNumber
block_of_page(const Placement *placement, uint32 page)
{
	const Extent *extent = placement->extents.items;

	Assert(page < stream_page_count(placement->size));
	for (; page >= extent->count; extent++)
		page -= extent->count;
	return extent->first + page;
}

/*
 * On a primary nothing writes to a page that a reader can come to, so a pin is enough to read it.
 * On a standby, replay may.
 */
static pg_noinline const uint8 *
load_page(PageStream *pages, uint32 page)
{
	const uint32 copy_size = STREAM_PAGE_BYTES + STREAM_SLACK;
	uint32 slot = pages->next_slot++ % STREAM_SLOTS;
	PageStamp expected = {.kind = PAGE_STREAM, .owner = pages->placement->owner, .position = page};

	if (BufferIsValid(pages->buffers[slot]))
		ReleaseBuffer(pages->buffers[slot]);

	Buffer buffer = page_read(pages->index, block_of_page(pages->placement, page), expected,
							  pages->copies ? BUFFER_LOCK_SHARE : BUFFER_LOCK_UNLOCK);
	const uint8 *bytes = page_bytes(BufferGetPage(buffer)).bytes;

	if (pages->copies)
	{
		bytes = memcpy(pages->copies + slot * copy_size, bytes, copy_size);
		UnlockReleaseBuffer(buffer);
	}
	else
		pages->buffers[slot] = buffer;
	pages->pages[slot] = page;
	return pages->bytes[slot] = bytes;
}

static const uint8_t *
fetch_page(Stream *stream, uint32_t page)
{
	PageStream *pages = (PageStream *) stream;

	for (int slot = 0; slot < STREAM_SLOTS; slot++)
		if (pages->pages[slot] == page)
			return pages->bytes[slot];
	return load_page(pages, page);
}

/* Prefetches the page's stamp, which a fetch reads first, and says where its bytes probably are. */
static const uint8_t *
guess_page(Stream *stream, uint32_t page)
{
	const PageStream *pages = (PageStream *) stream;

	if (page >= stream_page_count(stream->size))
		return NULL;

	const char *start = prefetch_hinted_page(
		pages->index->rel, block_of_page(pages->placement, page), PAGE_BYTES_START);

	return start ? (const uint8 *) start + PAGE_BYTES_START : NULL;
}

void
page_stream_open(PageStream *pages, const BitmapIndex *index, const Placement *placement)
{
	*pages = (PageStream){{.fetch = fetch_page, .guess = guess_page, .size = placement->size},
						  .index = index,
						  .placement = placement};
	memset(pages->pages, 0xFF, sizeof(pages->pages));
	if (index->unprotected)
		pages->copies = palloc(STREAM_SLOTS * (STREAM_PAGE_BYTES + STREAM_SLACK));
	blame_index(RelationGetRelationName(index->rel));
}

void
page_stream_release(PageStream *pages)
{
	for (int slot = 0; slot < STREAM_SLOTS; slot++)
	{
		if (BufferIsValid(pages->buffers[slot]))
			ReleaseBuffer(pages->buffers[slot]);
		pages->buffers[slot] = InvalidBuffer;
	}
	memset(pages->pages, 0xFF, sizeof(pages->pages));
}

void
page_stream_close(PageStream *pages)
{
	page_stream_release(pages);
	if (pages->copies)
		pfree(pages->copies);
}

Word *
segment_entry_open(const BitmapIndex *index, const SegmentEntry *entry, PageStream *pages,
				   Segment *segment)
{
	Word *live = marks_all(entry->rows);

	if (entry->dead_rows > 0)
	{
		Word *dead = palloc(marks_bytes(entry->rows));

		page_stream_open(pages, index, &entry->dead);
		stream_copy(&pages->stream, 0, marks_bytes(entry->rows), dead);
		page_stream_close(pages);
		marks_apply(BIT_ANDNOT, live, dead, entry->rows);
		pfree(dead);
	}
	page_stream_open(pages, index, &entry->body);
	segment_open(segment, &pages->stream, index->columns.shapes, index->columns.count);
	if (segment->rows != entry->rows)
		fail_index("a segment and the directory disagree on its rows");
	return live;
}
