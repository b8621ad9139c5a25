/*
 * page.c
 *		Opens a stored bsi and reads its pages.
 *
 * Opening reads two headers, and a page is found by one offset, so a lookup costs the same in a
 * bsi of any size.  This is where stored offsets and sizes are bounded: what comes out is safe to
 * read, however damaged.
 */
#include "bsi/page.h"

#include <string.h>

const _Alignas(64) uint64_t empty_slice[CHUNK_WORDS] = {0};

void
fill_bits(Word *words, uint32_t count)
{
	memset(words, 0xFF, words_for(count) * sizeof(Word));
	trim_bits(words, count);
}

const char *
bsi_find_pages(Bsi *bsi)
{
	uint64_t pages = ((uint64_t) bsi->ids.cardinality + CHUNK_IDS - 1) / CHUNK_IDS;
	uint64_t directory = pages > 0 ? (pages - 1) * sizeof(Stored32) : 0;
	size_t start = sizeof(BsiHeader) + bsi->ids.size;
	size_t rest = bsi->source->size - start;

	if (pages == 0 && rest > 0)
		return "there are values but no ids";
	if (directory + pages > rest)
		return "there are ids with no values";
	bsi->page_count = (uint32_t) pages;
	bsi->pages_start = (uint32_t) start;
	bsi->pages_end = (uint32_t) (bsi->source->size - directory);
	return NULL;
}

Bsi *
bsi_open(Bsi *bsi, Source *source)
{
	const BsiHeader *header = (const BsiHeader *) source_read(source, 0, sizeof(BsiHeader));

	if (header->tag != TAG_BSI)
		fail_damaged("it is not a bsi of a known version");
	if (header->ids_size > source->size - sizeof(BsiHeader))
		fail_damaged("its ids do not fit");
	bsi->source = source;
	bsi->width_max = BSI_WIDTH_MAX;
	set_open_within(&bsi->ids, source, sizeof(BsiHeader), header->ids_size);

	const char *flaw = bsi_find_pages(bsi);

	if (flaw)
		fail_damaged(flaw);
	return bsi;
}

Bsi *
bsi_open_wide(Bsi *bsi, const uint8_t *bytes, size_t size)
{
	bsi->own_source = source_of_bytes(bytes, size);
	bsi_open(bsi, &bsi->own_source)->width_max = SUM_WIDTH_MAX;
	return bsi;
}

void
bsi_load(Bsi *bsi)
{
	source_load(bsi->source);
	set_load(&bsi->ids);
}

/* Where a page begins, or the last one ends. */
static uint32_t
page_boundary(Bsi *bsi, uint32_t index)
{
	if (index == 0)
		return bsi->pages_start;
	if (index == bsi->page_count)
		return bsi->pages_end;
	return *(const Stored32 *) source_read(
		bsi->source, bsi->pages_end + (index - 1) * sizeof(Stored32), sizeof(Stored32));
}

static bool
size_suits_kind(uint32_t size, ContainerKind kind, uint32_t count)
{
	switch (kind)
	{
		case CONTAINER_ARRAY:
			return size <= CHUNK_BYTES && size % sizeof(Low) == 0;
		case CONTAINER_BITSET:
			return size == bytes_for(count);
		case CONTAINER_RUNS:
			return size <= CHUNK_BYTES && size % sizeof(Run) == 0;
	}
	return false; /* The stored number names no kind. */
}

const char *
page_read_header(BsiPage *page, Bsi *bsi, int64_t index)
{
	if (index < 0 || index >= bsi->page_count)
		return "there are ids with no values";

	uint32_t at = page_boundary(bsi, index);
	uint32_t end = page_boundary(bsi, index + 1);

	if (at >= end || end > bsi->pages_end)
		return "a page's extent is impossible";

	uint8_t first = *source_read(bsi->source, at++, 1);
	const Stored16 *forms = NULL;

	page->source = bsi->source;
	page->count = LESSER(bsi->ids.cardinality - index * CHUNK_IDS, CHUNK_IDS);
	page->width = first & ~PAGE_HAS_SIGN;
	page->slice_count = page->width + (first >= PAGE_HAS_SIGN);
	if (page->width > bsi->width_max)
		return "its values are wider than a bigint";
	if (page->count > PLAIN_PAGE_MAX)
	{
		uint32_t size = page->slice_count * sizeof(Stored16);

		if (size > end - at)
			return "a page is cut short";
		forms = (const Stored16 *) source_read(bsi->source, at, size);
		at += size;
	}
	for (int slice = 0; slice < page->slice_count; slice++)
	{
		uint32_t size = forms ? (uint32_t) forms[slice] >> FORM_KIND_BITS : bytes_for(page->count);

		page->kinds[slice] = forms ? forms[slice] % (1 << FORM_KIND_BITS) : CONTAINER_BITSET;
		if (!size_suits_kind(size, page->kinds[slice], page->count))
			return "a slice's size does not suit its kind";
		page->starts[slice] = at;
		at += size;
	}
	page->starts[page->slice_count] = at;
	return at == end ? NULL : "a page's size is not that of its slices";
}

void
page_open(BsiPage *page, Bsi *bsi, int64_t index)
{
	const char *flaw = page_read_header(page, bsi, index);

	if (flaw)
		fail_damaged(flaw);
	host_check_cancel();
}

Container
page_container(const BsiPage *page, int slice)
{
	uint32_t size = page->starts[slice + 1] - page->starts[slice];
	const void *data = source_read(page->source, page->starts[slice], size);

	switch (page->kinds[slice])
	{
		case CONTAINER_ARRAY:
			return container_of_lows(data, size / sizeof(Low));
		case CONTAINER_RUNS:
			return container_of_runs(data, size / sizeof(Run));
		case CONTAINER_BITSET:
			break; /* It ends with the page's last id, so callers read it themselves. */
	}
	__builtin_unreachable();
}

const Word *
page_slice(const BsiPage *page, int bit, Word *buffer)
{
	int slice = LESSER(bit, page->width);

	if (slice == page->slice_count || page->starts[slice] == page->starts[slice + 1])
		return empty_slice;
	if (page->kinds[slice] == CONTAINER_BITSET)
	{
		uint32_t size = bytes_for(page->count);
		const uint8_t *bits = source_read(page->source, page->starts[slice], size);

		if (page->count % 64 == 0)
			return (const Word *) bits;
		buffer[page->count / 64] = 0;
		memcpy(buffer, bits, size);
	}
	else
	{
		Container container = page_container(page, slice);

		container_words(&container, buffer);
	}
	trim_bits(buffer, page->count);
	return buffer;
}

static bool
page_bit(const BsiPage *page, int slice, uint16_t low)
{
	if (page->kinds[slice] == CONTAINER_BITSET)
		return (*source_read(page->source, page->starts[slice] + low / 8, 1) >> (low % 8)) & 1;

	Container container = page_container(page, slice);

	return container_contains(&container, low);
}

bool
bsi_get(Bsi *bsi, int64_t id, int64_t *value)
{
	if (!set_contains(&bsi->ids, id))
		return false;

	int64_t position = set_rank(&bsi->ids, id) - 1;
	uint64_t bits = 0;
	BsiPage page;

	page_open(&page, bsi, id_key(position));
	for (int slice = 0; slice < page.slice_count; slice++)
	{
		uint64_t is_set = page_bit(&page, slice, (uint16_t) position);

		bits |= (slice < page.width ? is_set : -is_set) << slice;
	}
	*value = (int64_t) bits;
	return true;
}
